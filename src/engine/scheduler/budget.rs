//! The run's part of the invocation's calls and fetches: what new work may have, and how the rest is made to last.

use super::estimates::{Demand, Estimates};
use crate::{
    meter::{Account, CALLS_KEPT, Measurement, Meter},
    model::{Kind, Usage},
};

/// With only this many calls free, a run claims nothing more.
const RESERVE: u32 = 150;
/// Jobs that have been claimed still start down to this many.
const RESERVE_AT_START: Usage = Usage::calls(100);
/// A last batch, the lookup that settles it if its reply is lost, and the same again.
const LAST_CALLS: u32 = 4;
/// What it takes to try one job's effects by themselves and, if they are rejected, to write its failure.
const TRIAL_CALLS: u32 = 2;
/// However high a kind's peak, new work leaves at most this part of the limit free for it.
const PEAK_PART: u32 = 3;

/// Whether an invocation has the calls for another run.
pub(crate) fn can_begin_run(meter: &Meter) -> bool {
    meter.free().calls > RESERVE
}

pub struct Budget {
    meter: Meter,
    estimates: Estimates,
    /// For the databases that the invocation will serve after this one.
    kept: Usage,
    /// The one-attempt jobs that have started and are not yet written. No other run could try their effects for them.
    only_starts: u32,
    has_reserved: bool,
}

impl Budget {
    /// `later_runs` are yet to begin in the same invocation.
    pub fn new(meter: Meter, kinds: &[Kind], later_runs: usize) -> Self {
        let (later, all) = (later_runs as u32, later_runs.saturating_add(meter.runs()) as u32);
        let kept = meter.free().minus(Usage::calls(RESERVE)).times(later).map(|sum| sum.checked_div(all).unwrap_or(0));
        Self { meter, estimates: Estimates::new(kinds), kept, only_starts: 0, has_reserved: false }
    }

    pub fn meter(&self) -> &Meter {
        &self.meter
    }

    pub fn estimates(&self) -> &Estimates {
        &self.estimates
    }

    pub fn recall(&mut self, stored: &str) {
        self.estimates.recall(stored);
    }

    pub fn allows_claims(&self) -> bool {
        self.free().minus(self.kept).calls > RESERVE
    }

    /// Progress reports may have batches to themselves only while half of the calls are left.
    pub fn allows_progress(&self) -> bool {
        self.free().minus(self.kept).calls > self.meter.most().calls / 2
    }

    /// This run's part of the calls that Cloudflare would still allow.
    pub fn calls_left(&self) -> u32 {
        self.own_part(self.meter.calls_left())
    }

    /// Its part of those that no work has reserved. Handlers may already have made the others, unseen.
    pub fn calls_to_spare(&self) -> u32 {
        self.own_part(self.meter.free().calls)
    }

    /// Whether a batch that is rejected could not be followed by another.
    pub fn is_spent(&self) -> bool {
        self.calls_left() < LAST_CALLS
    }

    /// The time between batches that makes the calls last for `work_ms`. It is 0 until only the reserve is left.
    pub fn gap_ms(&self, work_ms: u64) -> u64 {
        let batches = self.spare_batches().max(1);
        if self.unowed_calls() > RESERVE { 0 } else { work_ms.checked_div(batches.into()).unwrap_or(0) }
    }

    /// Whether each of so many jobs could have a batch to itself, and leave half of the reserve for heartbeats.
    pub fn has_a_batch_for_each(&self, jobs: usize) -> bool {
        self.spare_batches().saturating_sub(RESERVE / 2) as usize > jobs
    }

    /// What it would reserve for such work.
    pub fn reservation(&self, kind: usize, demand: Demand) -> Usage {
        self.estimates.need(kind, demand).0.min(self.meter.most())
    }

    /// How many such jobs or steps could start.
    pub fn fitting(&self, kind: usize, demand: Demand) -> u32 {
        let (reservation, (_, more)) = (self.reservation(kind, demand), self.estimates.need(kind, demand));
        let for_peak = more.min(self.meter.most().map(|most| most / PEAK_PART));
        let spare = self.free().minus(self.kept).minus(RESERVE_AT_START);
        let usual = if spare.calls > 0 { spare.minus(for_peak).fits(reservation) } else { 0 };
        // A run's first job may have all that handlers can, and so may one that needs most of that, or it would never start.
        let may_take_all = !self.has_reserved || !self.meter.most().map(|most| most / 2).covers(reservation);
        usual.max((may_take_all && self.meter.free().minus(Usage::calls(CALLS_KEPT)).covers(reservation)).into())
    }

    /// Whether the calls would cover the trial of one more one-attempt job.
    pub fn allows_only_start(&self) -> bool {
        self.only_starts < CALLS_KEPT / TRIAL_CALLS || self.free().calls > RESERVE_AT_START.calls
    }

    pub fn add_only_start(&mut self) {
        self.only_starts = self.only_starts.saturating_add(1);
    }

    pub fn count_only_starts(&mut self, jobs: usize) {
        self.only_starts = jobs.try_into().unwrap_or(u32::MAX);
    }

    /// Whether the calls that are left must go to the trials of one-attempt jobs, with some to spare for bad luck.
    pub fn has_only_trials_left(&self) -> bool {
        self.calls_left() < self.only_starts.saturating_mul(TRIAL_CALLS).saturating_add(2 * LAST_CALLS)
    }

    pub fn reserve(&mut self, account: Account, reservation: Usage) {
        self.meter.reserve(account, reservation);
        self.has_reserved = true;
    }

    /// Frees what the account's work has not used of its reservation. If it `is_typical`, its kind learns from it.
    pub fn settle(&mut self, account: Account, kind: usize, is_typical: bool) -> Option<Measurement> {
        let measurement = self.meter.settle(account, |is_unseen| self.estimates.assumed(kind, is_unseen))?;
        // What a greedy handler used says only where it was stopped.
        if is_typical && !self.meter.shortage(account).is_some_and(|shortage| shortage.is_greedy) {
            self.estimates.measure(kind, measurement.each);
        }
        Some(measurement)
    }

    /// What is neither reserved nor needed for trials. The calls that the meter keeps cover the first of those.
    fn free(&self) -> Usage {
        self.meter.free().minus(Usage::calls(self.only_starts.saturating_mul(TRIAL_CALLS).saturating_sub(CALLS_KEPT)))
    }

    fn unowed_calls(&self) -> u32 {
        self.free().calls.saturating_sub(self.meter.owed_to_lone_handler())
    }

    fn spare_batches(&self) -> u32 {
        self.own_part(self.unowed_calls()).saturating_sub(LAST_CALLS)
    }

    fn own_part(&self, calls: u32) -> u32 {
        calls.checked_div(self.meter.runs() as u32).unwrap_or(calls)
    }
}
