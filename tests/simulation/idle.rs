//! Idle queues: so many that claims need the directory of lanes, each with one job, and all paused for good.

use d1q::{Statement, sql};

use crate::support::Sqlite;

/// Leaves out their jobs, which are costly to read after every batch, unless a run has wrongly touched them.
pub const ALL_OTHER_JOBS: &str =
    "d1q_jobs WHERE queue NOT GLOB 'idle *' OR state <> 'pending' OR id IN (SELECT job_id FROM d1q_claims)";

pub fn add_queues(count: u32, kind: &str, payload: &str) -> [Statement; 2] {
    const JOBS: &str = "
        WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
        INSERT INTO d1q_jobs (kind, payload, queue) SELECT ?, ?, 'idle ' || n FROM numbers";
    [sql("INSERT INTO d1q_queues (name, paused) VALUES ('idle *', 1)"), sql(JOBS).bind(count).bind(kind).bind(payload)]
}

pub fn has_used_the_directory(sqlite: &Sqlite) -> bool {
    sqlite.select("SELECT EXISTS (SELECT 1 FROM d1q_directory)", |row| row.get(0))[0]
}
