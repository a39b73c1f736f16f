-- Matching `voided` too notices a restore after which a batch that this run had given up for lost has landed.
UPDATE d1q_runs SET seq = ?2, alive_until = {now} + ?4, ended_at = iif(?5, {now}, NULL), report = ?6
WHERE id = ?1 AND seq = ?2 - 1 AND voided = ?3
