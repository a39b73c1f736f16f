-- Matching `voided` too notices a restore after which a batch that this run had given up for lost has committed.
UPDATE d1q_runs SET seq = :seq, alive_until = {now} + :alive_ms, ended_at = iif(:ends_run, {now}, NULL), report = :report
WHERE id = :run AND seq = :seq - 1 AND voided = :voided
