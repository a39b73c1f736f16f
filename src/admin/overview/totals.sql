SELECT
  succeeded, retried, failed, unknown, lost_leases, reclaimed, uncertain_writes,
  iif(day = {now} / 86400000, rows_written, 0) AS written_today
FROM d1q_totals WHERE id = 1
