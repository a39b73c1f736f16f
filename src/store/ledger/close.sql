-- Takes batch :seq's number, if it is still free, so that the batch can never commit. A late copy of this matches nothing.
UPDATE d1q_runs SET seq = :seq, voided = :seq WHERE id = :run AND seq = :seq - 1 AND voided = :voided
