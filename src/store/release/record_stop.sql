-- Leaves a line in the history of jobs that started and go back with no verdict. A ticket's data is the reason, whether
-- the invocation's end was the cause, and whether the job is suspected. Its next verdict moves the version and clears that.
WITH {fenced}
UPDATE d1q_jobs SET history = iif(
  {awaits_on_failure},
  -- Its last line holds its ending, and must stay last.
  json_set(history, '$[#-1].suspected', version),
  json_insert({recent_history}, '$[#]', json_patch({history_line}, json_object(
    'interrupted', iif(ticket.data ->> 1, json('true'), NULL), 'suspected', iif(ticket.data ->> 2, version, NULL)
  )))
)
FROM fenced AS ticket WHERE id = ticket.job_id
