//! The search for the due job that has waited longest, which each tick carries on and `/health` reports.

use super::query;
use crate::db::Statement;

pub const LANES_A_TICK: u32 = 30;
const UNADMITTED_JOBS_A_TICK: u32 = 100;

/// For a tick's first batch, after its claim, so that the jobs which are about to start do not count as waiting.
pub fn survey() -> Statement {
    query!(survey, surveyed = LANES_A_TICK, jobs = UNADMITTED_JOBS_A_TICK)
}
