-- ?3 is the schedules, and ?4 the payload of one that goes alone. ?5 is the kinds that the Worker handles or declares.
INSERT INTO d1q_schedules (name, cron, timezone, kind, queue, skip_if_pending, payload, declared_defect, declared_by)
SELECT
  value ->> 'name', value ->> 'cron', value ->> 'timezone', value ->> 'kind', value ->> 'queue',
  value ->> 'skip_if_pending', coalesce(?4, value ->> 'payload'), value ->> 'defect', ?2
FROM json_each(?3)
WHERE {writes_left} > 0
ON CONFLICT (name) DO UPDATE SET
  cron = excluded.cron, timezone = excluded.timezone, kind = excluded.kind, queue = excluded.queue,
  skip_if_pending = excluded.skip_if_pending, payload = excluded.payload, declared_defect = excluded.declared_defect,
  declared_by = excluded.declared_by
WHERE (cron, timezone, kind, queue, skip_if_pending, payload, declared_defect, declared_by) IS NOT (
    excluded.cron, excluded.timezone, excluded.kind, excluded.queue, excluded.skip_if_pending, excluded.payload,
    excluded.declared_defect, excluded.declared_by
  )
  -- The second case is a Worker that has taken a name, or changed the kind of its only schedule.
  AND ({our_schedule} OR unicode(declared_by) = 91 AND lower(kind) IN (SELECT value FROM json_each(?5)))
