-- The claims that a tick has yet to look at. It goes backwards, so that new claims cannot keep it from the end.
d1q_claims WHERE job_id < coalesce((SELECT swept_claim FROM d1q_totals WHERE id = 1), 1 << 53) ORDER BY job_id DESC
