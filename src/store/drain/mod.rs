//! Skips time, for the `drain` of tests.

use serde::Deserialize;

use super::{Batch, Rows, directory, flag, query};

/// A job that keeps a drain going.
#[derive(Deserialize)]
pub struct Left {
    pub id: i64,
    pub kind: String,
    #[serde(deserialize_with = "flag")]
    pub running: bool,
}

/// Skips the time that jobs of `kinds` would wait, and gives one that is [`Left`], if any is.
pub fn skip_ahead(batch: &mut Batch, kinds: &str) -> Rows<Left> {
    batch.extend([query!(end_periods), query!(end_pattern_periods), directory::forget_position()]);
    batch.extend([query!(skip_step_waits, kinds), query!(skip_delays, kinds)]);
    left(batch, kinds)
}

/// A job of `kinds` that can run with no time passing, if there is one.
pub fn left(batch: &mut Batch, kinds: &str) -> Rows<Left> {
    batch.read(query!(left, kinds).into())
}

/// How long until a delay or a rate period ends, if any is going on.
#[derive(Deserialize)]
pub struct Wait {
    pub ms: Option<u64>,
}

pub fn next_wait(batch: &mut Batch) -> Rows<Wait> {
    batch.read(query!(next_wait).into())
}

/// Makes it as if `ms` had passed.
pub fn age(batch: &mut Batch, ms: u64) {
    batch.extend([query!(age_jobs, ms), query!(age_step_waits, ms)]);
    batch.extend([query!(age_periods, ms), query!(age_pattern_periods, ms), directory::forget_position()]);
}
