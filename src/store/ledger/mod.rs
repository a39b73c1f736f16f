use serde::Deserialize;

use super::{Query, expect_changes, query};
use crate::{
    db::Statement,
    model::{KindCounts, MinuteCounts, Origin, Report, Source, StoredReport},
    text,
};

const ERROR_BYTES: usize = 1000;

/// Where a run's row in the ledger stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Position {
    pub seq: u32,
    pub voided: u32,
}

/// A run's next batch, as the ledger sees it.
pub struct Entry<'a> {
    pub run: &'a str,
    pub origin: &'a Origin,
    /// The position that the run last saw.
    pub after: Position,
    pub alive_ms: u64,
}

impl Entry<'_> {
    pub fn seq(&self) -> u32 {
        self.after.seq.saturating_add(1)
    }

    /// Takes this batch's number, or aborts the batch: with `label`, unless it is the first.
    pub fn advance(&self, ends_run: bool, report: &StoredReport, label: String) -> Vec<Statement> {
        let Self { run, alive_ms, after: Position { voided, .. }, .. } = *self;
        if self.after.seq == 0 {
            let Origin { source, runner, runner_error } = self.origin.clone();
            return vec![query!(open, run, source = source.name(), runner, runner_error, alive_ms)];
        }
        let advance = query!(advance, run, seq = self.seq(), voided, alive_ms, ends_run, report = text::json(report));
        vec![advance, expect_changes(label, 1)]
    }

    /// Makes sure that this batch cannot commit from now on. The [`position`] after it says whether it has.
    pub fn close(&self) -> Statement {
        let Self { run, alive_ms, after: Position { voided, .. }, .. } = *self;
        let Origin { source, runner, runner_error } = self.origin.clone();
        match self.after.seq {
            0 => query!(close_first, run, source = source.name(), runner, runner_error, alive_ms),
            _ => query!(close, run, seq = self.seq(), voided),
        }
    }
}

/// Aborts its batch with `label` if the day's writes are spent.
pub fn require_writes(daily_writes: u64, label: String) -> Statement {
    query!(require_writes, daily_writes, label)
}

pub fn record_error(run: &str, source: Source, error: &str) -> Statement {
    query!(record_error, run, source = source.name(), error = text::storable(error, ERROR_BYTES))
}

pub fn position(run: &str) -> Query<Position> {
    query!(position, run).into()
}

/// What a run has to add to the totals that all runs share.
pub struct Totals<'a> {
    pub counts: Report,
    pub last_queue: Option<&'a str>,
    pub tick_age_ms: Option<u64>,
    pub database_time: DatabaseTime,
    /// New estimates for kinds' effects. It is a JSON object, in which null forgets one.
    pub effect_writes: &'a str,
    /// The same for the calls and fetches of kinds' attempts.
    pub kind_usage: String,
    /// Jobs admitted from a flood, less jobs started.
    pub admitted_ahead: i64,
    pub runner_error: Option<&'a str>,
    /// How long this runner has been at work.
    pub runner_ms: u64,
}

/// A payment into the token bucket of `D1Q_DATABASE_SHARE`.
pub struct DatabaseTime {
    pub busy_ms: f64,
    /// For runs that have yet to make a claim to go by.
    pub first_claim_ms: Option<f64>,
    pub burst_ms: u64,
    pub longest_wait_ms: u64,
}

pub fn add_totals(totals: &Totals) -> Statement {
    let Totals { last_queue, tick_age_ms, admitted_ahead, runner_error, runner_ms, .. } = *totals;
    let DatabaseTime { busy_ms, first_claim_ms, burst_ms, longest_wait_ms } = totals.database_time;
    let counts = text::json(&StoredReport::new(totals.counts, &KindCounts::default(), &MinuteCounts::default()));
    query!(
        add_totals,
        counts,
        last_queue,
        tick_age_ms,
        busy_ms,
        first_claim_ms,
        burst_ms,
        longest_wait_ms,
        effect_writes = totals.effect_writes,
        kind_usage = &totals.kind_usage,
        admitted_ahead,
        runner_error,
        runner_ms,
    )
}
