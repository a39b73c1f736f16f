DELETE FROM sqlite_stat1 WHERE tbl IN ('d1q_jobs', 'd1q_claims')
