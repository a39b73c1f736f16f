//! The sorts of backlog.

/// What the backlog's jobs set, as columns and values in terms of `n`, and what comes before them.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub columns: &'static str,
    pub values: &'static str,
    pub first: &'static str,
    /// What comes after them.
    pub then: &'static [&'static str],
    /// Their priority, if the seed may not choose it.
    pub priority: Option<&'static str>,
    pub has_many_queues: bool,
    /// Whether fresh jobs must start ahead of them.
    pub gives_way: bool,
}

const fn shape(columns: &'static str, values: &'static str, first: &'static str) -> Shape {
    Shape { columns, values, first, then: &[], priority: None, has_many_queues: false, gives_way: false }
}

/// A queue for each job or two.
const fn tenants(values: &'static str, then: &'static [&'static str]) -> Shape {
    Shape { then, has_many_queues: true, gives_way: true, ..shape("kind, queue", values, NOTHING) }
}

const NOTHING: &str = "SELECT 1";
const PAUSE: &str = "INSERT INTO d1q_queues (name, paused) VALUES ('held', 1)";
const ONE_AT_A_TIME: &str = "INSERT INTO d1q_queues (name, max_running) VALUES ('held', 1)";
const TWO_A_DAY: &str = "INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('held', 2, 86400000)";
const LATE_HEAD: &str = "INSERT INTO d1q_jobs (kind, serial_key, run_at) VALUES ('sleep', 'line', '2030-01-01')";
const LATE_MEMBER: &str = "INSERT INTO d1q_jobs (kind, group_key, run_at) VALUES ('sleep', 'g', '2030-01-01')";
const FAILED_MEMBER: &str = "INSERT INTO d1q_jobs (kind, group_key, state) VALUES ('sleep', 'g', 'failed')";
const FOLLOWER: &str = "INSERT INTO d1q_jobs (kind, after_group) VALUES ('sleep', 'g')";

const ONE_EACH: &str = "'sleep', 'tenant ' || n";
const TWO_EACH: &str = "'sleep', 'tenant ' || ((n + 1) / 2)";
const PAUSE_EACH: &str = "INSERT INTO d1q_queues (name, paused) SELECT DISTINCT queue, 1 FROM d1q_jobs";
const PAUSE_ALL: &str = "INSERT INTO d1q_queues (name, paused) VALUES ('tenant *', 1)";
const SPEND_OWN_RATES: &str = "
    INSERT INTO d1q_queues (name, rate_limit, rate_period_ms, period_started_at, period_used)
    SELECT DISTINCT queue, 1, 86400000, unixepoch() * 1000, 1 FROM d1q_jobs";
const ONE_A_DAY_FOR_ALL: &str =
    "INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('tenant *', 1, 86400000)";
const SPEND_PATTERN_RATES: &str = "
    INSERT INTO d1q_periods (queue, started_at, used, ends_at)
    SELECT DISTINCT queue, unixepoch() * 1000, 1, unixepoch() * 1000 + 86400000 FROM d1q_jobs";
const ONE_AT_A_TIME_FOR_EACH: &str =
    "INSERT INTO d1q_queues (name, max_running) SELECT DISTINCT queue, 1 FROM d1q_jobs";
const ONE_AT_A_TIME_FOR_ALL: &str = "INSERT INTO d1q_queues (name, max_running) VALUES ('tenant *', 1)";
const CLAIM_ONE_OF_EACH: &str = "
    INSERT INTO d1q_claims (job_id, claimed_by, claim_token, lease_until, claimed_at, limited, queue, kind, run_at, payload)
    SELECT min(id), 'elsewhere.1', 1, (unixepoch() + 900) * 1000, unixepoch() * 1000, 1, queue, kind, run_at, payload
    FROM d1q_jobs GROUP BY queue";

pub const SHAPES: &[Shape] = &[
    shape("kind", "'sleep'", NOTHING),
    shape("kind", "'unhandled'", NOTHING),
    shape("kind, run_at", "'sleep', unixepoch() + 86400 + n", NOTHING),
    shape("kind, run_at", "'sleep', unixepoch() + 30", NOTHING),
    shape("kind, queue", "'sleep', 'held'", PAUSE),
    shape("kind, queue, serial_key", "'sleep', 'held', 'line ' || n", PAUSE),
    shape("kind, queue", "'sleep', 'held'", ONE_AT_A_TIME),
    shape("kind, queue", "'sleep', 'held'", TWO_A_DAY),
    shape("kind, serial_key", "'sleep', 'line'", NOTHING),
    shape("kind, serial_key", "'sleep', 'line'", LATE_HEAD),
    shape("kind, serial_key", "'sleep', 'line ' || (n % 7)", NOTHING),
    shape("kind, serial_key", "'sleep', 'line ' || n", NOTHING),
    shape("kind, serial_key", "'unhandled', 'line ' || (n / 2)", NOTHING),
    shape("kind, after_group", "'sleep', 'g'", LATE_MEMBER),
    shape("kind, after_group", "'sleep', 'g'", FAILED_MEMBER),
    shape("kind, group_key", "'sleep', 'g'", FOLLOWER),
    shape("kind, group_key, after_group", "'sleep', 'g' || (n + 1), 'g' || n", NOTHING),
    tenants(ONE_EACH, &[PAUSE_EACH]),
    tenants(TWO_EACH, &[PAUSE_ALL]),
    tenants(TWO_EACH, &[SPEND_OWN_RATES]),
    tenants(ONE_EACH, &[ONE_A_DAY_FOR_ALL, SPEND_PATTERN_RATES]),
    tenants(TWO_EACH, &[ONE_AT_A_TIME_FOR_EACH, CLAIM_ONE_OF_EACH]),
    tenants(TWO_EACH, &[ONE_AT_A_TIME_FOR_ALL, CLAIM_ONE_OF_EACH]),
    Shape { priority: Some("-1 - n % 3"), ..tenants(ONE_EACH, &[]) },
    Shape { gives_way: false, ..tenants(ONE_EACH, &[]) },
];
