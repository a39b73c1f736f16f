-- What remains of the day's allowance, which is ?1.
max(0, CAST(?1 AS INTEGER) - coalesce((SELECT rows_written FROM d1q_totals WHERE id = 1 AND day = {now} / 86400000), 0))
