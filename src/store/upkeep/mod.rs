use serde::Deserialize;

use super::{Query, query};
use crate::{
    db::{Statement, flag},
    model::Settings,
    text,
};

/// Waiting jobs are admitted, and a commit calls children, at most this part of the day's allowance at a time.
const AHEAD_PART: u64 = 50;
/// A child with its index entries, and the step that calls it with its own.
const WRITES_PER_CHILD: u64 = 11;

/// What the day allows, in numbers that D1 can bind.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub daily_writes: u64,
    /// How many more jobs may be admitted in a day than have started.
    pub most_ahead: u64,
}

impl Allowance {
    pub fn of(settings: &Settings) -> Self {
        Self { daily_writes: settings.daily_writes(), most_ahead: (settings.daily_writes() / AHEAD_PART).max(10) }
    }

    /// How many children one commit may call.
    pub fn most_children(self) -> usize {
        self.most_ahead.div_ceil(WRITES_PER_CHILD).try_into().unwrap_or(usize::MAX)
    }
}

/// The bounds on one slice of upkeep.
#[derive(Clone, Copy)]
pub struct Slice {
    pub rows: usize,
    /// How many waiting jobs, and how many changed ones, it takes even when the allowance says to wait.
    pub fewest: usize,
    pub fewest_edits: usize,
    /// Whether [`find_overtakers`] comes before it.
    pub has_searched: bool,
}

/// Wakes the jobs that waited for changed ones, then moves due jobs into the claim's index or behind a blocker.
pub fn admit(slice: Slice, Allowance { daily_writes, most_ahead }: Allowance) -> [Statement; 4] {
    let Slice { rows, fewest, fewest_edits, has_searched } = slice;
    [
        query!(unblock, rows, fewest_edits, daily_writes),
        query!(acknowledge, rows, fewest_edits, daily_writes),
        query!(watch_blockers, rows, fewest, has_searched, daily_writes, most_ahead),
        query!(admit, rows, fewest, has_searched, daily_writes, most_ahead),
    ]
}

#[inline(never)]
pub fn find_overtakers(window: usize, rows: usize) -> Statement {
    query!(find_overtakers, window, rows)
}

pub fn drop_orphans() -> [Statement; 3] {
    [query!(keep_orphan_tokens), query!(drop_orphans), query!(sweep_claims)]
}

/// What is left to do after a batch.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct RemainingWork {
    pub writes_left: u64,
    /// Those of them that pruning and other work that can wait may use.
    pub spare_writes: u64,
    pub admissions_left: u64,
    pub busy_for_ms: i64,
    pub first_claim_ms: Option<f64>,
    /// A JSON object: the rows that one job's effects write, by kind.
    pub effect_writes: Option<String>,
    /// A JSON object: the calls and fetches that an attempt makes, by kind.
    pub kind_usage: Option<String>,
    /// It is false only if the run might have to wait for its share, and would then find no job.
    #[serde(deserialize_with = "flag")]
    pub has_unclaimed: bool,
    /// How many jobs the last search found.
    pub overtakers: Option<usize>,
    #[serde(deserialize_with = "flag")]
    pub changed: bool,
    /// An event has come or a child has ended, and a job may be asleep that waits for it. Or an undo is due.
    #[serde(deserialize_with = "flag")]
    pub unnoticed: bool,
    /// Some job is blocked, and some job waits for a child.
    #[serde(deserialize_with = "flag")]
    pub may_have_circles: bool,
    #[serde(deserialize_with = "flag")]
    pub unadmitted: bool,
    #[serde(deserialize_with = "flag")]
    pub unsearched: bool,
    #[serde(deserialize_with = "flag")]
    pub expired: bool,
    /// When a rate limit next lets one of this run's kinds start.
    pub next_period_in_ms: Option<u64>,
    /// One of those kinds has so many lanes that a claim needs the directory.
    #[serde(deserialize_with = "flag")]
    pub has_many_lanes: bool,
    #[serde(deserialize_with = "flag")]
    pub any_to_survey: bool,
}

impl RemainingWork {
    /// Whether admitting, claiming and the survey would all find nothing to do.
    pub fn is_idle(&self) -> bool {
        !(self.any_to_survey || self.changed)
    }
}

pub fn remaining_work(
    allowance: Allowance,
    keep_ms: u64,
    kinds: &[&str],
    uses_directory: bool,
) -> Query<RemainingWork> {
    let Allowance { daily_writes, most_ahead } = allowance;
    query!(remaining_work, daily_writes, most_ahead, keep_ms, kinds = text::json(&kinds), uses_directory).into()
}
