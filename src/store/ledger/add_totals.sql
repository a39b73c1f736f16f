-- Adds what a run has done since it last came here. :tick_age_ms is how long ago a tick asked for it, if one did.
INSERT INTO d1q_totals (
  id, day, rows_written, last_queue, last_tick_at, busy_until, effect_writes, kind_usage, admitted_ahead, runner_error,
  runner_ms, first_claim_ms, succeeded, retried, failed, unknown, lost_leases, reclaimed, uncertain_writes
)
VALUES (
  1, {now} / 86400000, :counts ->> 'rows_written', :last_queue, {now} - :tick_age_ms,
  {now} + min(:busy_ms - :burst_ms, :longest_wait_ms), json_patch('{}', :effect_writes), :kind_usage,
  max(0, :admitted_ahead), :runner_error, :runner_ms, :first_claim_ms,
  :counts ->> 'succeeded', :counts ->> 'retried', :counts ->> 'failed', :counts ->> 'unknown', :counts ->> 'lost_leases',
  :counts ->> 'reclaimed', :counts ->> 'uncertain_writes'
)
ON CONFLICT (id) DO UPDATE SET
  day = excluded.day,
  rows_written = excluded.rows_written + iif(day = excluded.day, rows_written, 0),
  last_queue = coalesce(excluded.last_queue, last_queue),
  last_tick_at = coalesce(max(excluded.last_tick_at, last_tick_at), excluded.last_tick_at, last_tick_at),
  -- A token bucket as one time: each batch moves it on, and idleness earns at most :burst_ms.
  busy_until = min(max(busy_until, {now} - :burst_ms) + :busy_ms, {now} + :longest_wait_ms),
  first_claim_ms = coalesce(:first_claim_ms, first_claim_ms),
  effect_writes = json_patch(effect_writes, :effect_writes),
  kind_usage = json_patch(kind_usage, :kind_usage),
  admitted_ahead = max(0, iif(day = excluded.day, admitted_ahead, 0) + :admitted_ahead),
  -- Each tick finds out afresh whether the runners work.
  runner_error = coalesce(:runner_error, iif(:tick_age_ms IS NULL, runner_error, NULL)),
  runner_ms = :runner_ms + iif(day = excluded.day, runner_ms, 0),
  succeeded = succeeded + excluded.succeeded,
  retried = retried + excluded.retried,
  failed = failed + excluded.failed,
  unknown = unknown + excluded.unknown,
  lost_leases = lost_leases + excluded.lost_leases,
  reclaimed = reclaimed + excluded.reclaimed,
  uncertain_writes = uncertain_writes + excluded.uncertain_writes
