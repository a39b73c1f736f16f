-- Leaves a line in the history of jobs that started and go back with no verdict. A ticket's data is the reason, whether
-- the invocation's end was the cause, and what the job needs if it ran short. That holds until its version moves.
WITH {fenced}
UPDATE d1q_jobs SET history = iif(
  {awaits_on_failure},
  -- Its last line holds its ending, and must stay last.
  json_replace(history, '$[#-1]', json_patch(history -> '$[#-1]', {needs})),
  json_insert({recent_history}, '$[#]', json_patch(
    json_patch({history_line}, {needs}), json_object('interrupted', iif(ticket.data ->> 1, json('true'), NULL))
  ))
)
FROM fenced AS ticket WHERE id = ticket.job_id
