-- Takes batch ?2's number, if it is still free, so that the batch can never land. A late copy of this matches nothing.
UPDATE d1q_runs SET seq = ?2, voided = ?2 WHERE id = ?1 AND seq = ?2 - 1 AND voided = ?3
