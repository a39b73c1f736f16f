//! Retention, in slices of `rows`.

use super::query;
use crate::Statement;

/// Only deletes, so that it lands in a full database too.
pub fn delete_expired(rows: usize, keep_ms: u64) -> [Statement; 4] {
    [query!("prompt_jobs.sql"), query!("listed_jobs.sql"), query!("operations.sql"), query!("rejections.sql")]
        .map(|statement| statement.bind(rows).bind(keep_ms))
}

/// Follows [`delete_expired`], so that the next slice does not look at the same rows.
pub fn pass_the_rest(rows: usize, keep_ms: u64) -> [Statement; 3] {
    [query!("keep_followed.sql"), query!("list_passed.sql"), query!("advance_cursor.sql")]
        .map(|statement| statement.bind(rows).bind(keep_ms))
}

pub fn old_runs(rows: usize) -> Statement {
    query!("runs.sql").bind(rows)
}
