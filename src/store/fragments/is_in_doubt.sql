-- The job called child was cancelled, and may have taken an effect that it must not take twice.
(child.state = 'cancelled' AND (child.history ->> '$[#-1].in_doubt' IS 1 OR child.max_attempts = 1 AND child.attempts > 0))
