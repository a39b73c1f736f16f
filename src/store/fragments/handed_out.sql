-- What a run learns of a job, in one value because each column costs on the way. See `Details` and `ClaimExtras`.
json_array(
  d1q_claims.place, job.kind, job.queue, job.idempotency_key, job.attempts, job.max_attempts,
  iif(
    d1q_claims.limited OR d1q_claims.claim_token <> 1 OR job.watched OR job.steps OR job.priority OR coalesce(
      job.timeout_ms, job.slot, job.serial_key, job.group_key, job.after_group, job.checkpoint, job.error,
      job.expires_at, job.meta, job.retry_from, job.undoes
    ) IS NOT NULL OR job.seen_state IS NOT NULL AND {has_caller}
      -- Only a claim that was deleted by hand leaves steps and no other trace. The first test is made once.
      OR EXISTS (SELECT 1 FROM d1q_steps WHERE job_id >= -9007199254740991) AND EXISTS (SELECT 1 FROM d1q_steps WHERE job_id = job.id),
    json_set(
      json_object(
        'priority', job.priority, 'timeout_ms', job.timeout_ms, 'slot', job.slot, 'after_group', job.after_group,
        'checkpoint', job.checkpoint, 'steps', job.steps, 'crashes', job.crashes, 'limited', d1q_claims.limited > 0,
        'reclaimed', d1q_claims.reclaimed, 'died', d1q_claims.died, 'watched', job.watched OR d1q_claims.reclaimed,
        'serial', job.serial_key IS NOT NULL, 'member', job.group_key IS NOT NULL
      ),
      '$.blocked', {blocker} IS NOT NULL OR {has_due_undos},
      '$.is_called', {has_caller},
      '$.is_cancelled_above', iif({any_changed}, {is_cancelled_above} IS 1, 0),
      '$.retry_from', job.retry_from,
      -- As text it could double, and be too long for D1. An export turns its escaped line breaks into raw ones.
      '$.undoes', json(iif(job.undoes IS NULL, NULL, (
        SELECT iif(json_valid(facts), facts, NULL) FROM (SELECT replace(replace(job.undoes, char(10), '\n'), char(13), '\r') AS facts)
      ))),
      '$.meta', substr(job.meta, 1, 5000),
      '$.rounds', job.rounds,
      '$.needs', json(iif(job.history ->> '$[#-1].needs.version' IS job.version, job.history -> '$[#-1].needs', '[0,0]')),
      '$.journal', json((
        SELECT json_array(bytes, seq, round <> {round}) FROM d1q_steps WHERE job_id = job.id ORDER BY seq DESC LIMIT 1
      )),
      -- A job that has made progress no longer expires. Text means that the time cannot be read.
      '$.expires_in_ms', iif(
        job.expires_at IS NULL OR job.steps OR {has_steps}, NULL, coalesce({expires_at_ms} - {now}, 'unreadable')
      ),
      '$.ending', json(iif({awaits_on_failure},
        json_set(job.history -> '$[#-1].ending', '$.error', coalesce(job.error, '')), NULL
      ))
    ),
    NULL
  )
)
