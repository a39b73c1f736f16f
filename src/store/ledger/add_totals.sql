-- ?1 is what the run has counted since it last came here. ?3 is how long ago it began, if cron began it.
INSERT INTO d1q_totals (
  id, day, rows_written, last_queue, last_tick_at,
  succeeded, retried, failed, unknown, lost_leases, reclaimed, uncertain_writes
)
VALUES (
  1, {now} / 86400000, ?1 ->> 'rows_written', ?2, {now} - ?3,
  ?1 ->> 'succeeded', ?1 ->> 'retried', ?1 ->> 'failed', ?1 ->> 'unknown', ?1 ->> 'lost_leases', ?1 ->> 'reclaimed',
  ?1 ->> 'uncertain_writes'
)
ON CONFLICT (id) DO UPDATE SET
  day = excluded.day,
  rows_written = excluded.rows_written + iif(day = excluded.day, rows_written, 0),
  last_queue = coalesce(excluded.last_queue, last_queue),
  last_tick_at = coalesce(max(excluded.last_tick_at, last_tick_at), excluded.last_tick_at, last_tick_at),
  succeeded = succeeded + excluded.succeeded,
  retried = retried + excluded.retried,
  failed = failed + excluded.failed,
  unknown = unknown + excluded.unknown,
  lost_leases = lost_leases + excluded.lost_leases,
  reclaimed = reclaimed + excluded.reclaimed,
  uncertain_writes = uncertain_writes + excluded.uncertain_writes
