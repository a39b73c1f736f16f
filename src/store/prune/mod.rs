//! Retention, in slices of `rows`.

use super::query;
use crate::db::Statement;

/// Only deletes, so that it commits in a full database too. Each statement takes about `rows`.
///
/// A cascade has no limit, so a job's steps and events go first, and the next slice takes the job. Jobs that have none
/// are gone before those statements look.
#[inline(never)]
pub fn delete_expired(rows: usize, keep_ms: u64) -> [Statement; 8] {
    [
        query!(prompt_jobs, rows, keep_ms),
        query!(listed_jobs, rows, keep_ms),
        query!(spent_steps, rows, keep_ms),
        query!(job_events, rows, keep_ms),
        query!(unfinished_jobs, rows, keep_ms),
        query!(operations, rows, keep_ms),
        query!(rejections, rows, keep_ms),
        query!(events, rows, keep_ms),
    ]
}

/// Goes before [`delete_expired`], so that the jobs which must stay for a follower do not fill its slice.
pub fn pass_followed(rows: usize, keep_ms: u64) -> Statement {
    query!(pass_followed, rows, keep_ms)
}

/// Follows [`delete_expired`], so that the next slice does not look at the same rows.
#[inline(never)]
pub fn pass_the_rest(rows: usize, keep_ms: u64) -> [Statement; 4] {
    [
        query!(retire_unfinished, rows, keep_ms),
        query!(list_passed, rows, keep_ms),
        query!(advance_cursor, rows, keep_ms),
        query!(adopt_events, rows, keep_ms),
    ]
}

pub fn old_periods(rows: usize) -> Statement {
    query!(periods, rows)
}

pub fn old_runs(rows: usize) -> Statement {
    query!(runs, rows)
}
