-- For a cancel, which calls off an end that waits for onFailure. The new run_at fences out a run that holds the job for
-- that end, even if the job is then set to pending by hand.
run_at = iif(state = 'pending' AND {awaits_on_failure}, {now} + (run_at IS {now}), run_at)
