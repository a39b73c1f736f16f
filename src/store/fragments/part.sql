-- Whether a pending job is running, ready, scheduled or blocked.
iif(job.state = 'pending' AND {running}, 'running', {idle_part})
