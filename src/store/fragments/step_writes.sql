-- The writes in :steps, each a `StepWrite` after its job's id. A guard earlier in the batch has checked the fence.
-- A large value comes in :large_value, so that it is not escaped.
writes AS NOT MATERIALIZED (
  SELECT
    value ->> 0 AS job_id, value ->> 1 AS old_seq, value ->> 2 AS new_seq, value ->> 3 AS new_state,
    value ->> 4 AS new_attempts, value ->> 5 AS new_bytes, value ->> 6 AS new_error,
    coalesce(:large_value, value ->> 7) AS new_value,
    iif(value ->> 3 IN ('succeeded', 'failed'), {now}, NULL) AS new_finished_at,
    min(max(coalesce({now} + (value ->> 8), value ->> 9), {first_moment}), {last_moment}) AS new_wakes_at,
    {now} - (value ->> 10) AS new_started_at, value ->> 11 AS new_name, value ->> 12 AS new_nth, value ->> 13 AS new_sort,
    value ->> 14 AS new_event_type, value ->> 15 AS new_child_key, value ->> 16 AS event_id, value ->> 17 AS new_branch,
    value ->> 18 AS new_rewinds
  FROM json_each(:steps)
)
