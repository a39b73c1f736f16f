//! `D1Q_DATABASE_SHARE`: a token bucket that all runs on a database pay into, kept in `d1q_totals`.

use super::Bill;
use crate::store::ledger::DatabaseTime;

/// Of the share of any ten seconds, this part is earned steadily. The rest is for a burst after a pause, and for
/// batches that were on their way when the bucket ran dry.
const STEADY_PART: f64 = 0.8;
/// The pause that earns a whole burst.
const BURST_MS: u64 = 700;
/// One very slow batch stops claims for no longer than this.
const LONGEST_WAIT_MS: u64 = 60_000;
/// The most that a batch pays in advance. A claim and its results each aim at less than half of it.
const MOST_PREPAID_MS: f64 = 300.0;

/// A batch's duration is known only from its reply. So that other runs need not wait to hear of it, each batch pays an
/// estimate in advance, and the next one pays the difference.
pub struct DatabaseShare {
    /// How long claims wait for each millisecond that a batch took. It is 0 if the share is lifted.
    price: f64,
    /// The database's time for each job of the last batch.
    ms_per_job: f64,
    /// What the last batch cost beyond its estimate.
    owed_ms: f64,
    free_at: u64,
    /// Its last claim was held back. What it had paid in advance booked it the turn that comes at `free_at`.
    has_turn: bool,
}

impl DatabaseShare {
    pub fn new(thousandths: u32) -> Self {
        let price = if thousandths >= 1000 { 0.0 } else { 1000.0 / (f64::from(thousandths) * STEADY_PART) };
        Self { price, ms_per_job: 0.0, owed_ms: 0.0, free_at: 0, has_turn: false }
    }

    pub fn is_lifted(&self) -> bool {
        self.price == 0.0
    }

    /// When the run may next claim or tidy. Heartbeats and results never wait for this.
    pub fn free_at(&self) -> u64 {
        self.free_at
    }

    /// What a batch that counts for `jobs` pays in advance, unless the share is lifted.
    pub fn advance(&self, jobs: usize) -> Option<f64> {
        (self.price > 0.0).then(|| (self.ms_per_job * jobs.max(1) as f64).min(MOST_PREPAID_MS) * self.price)
    }

    /// Whether the next claim must check in the database that other runs have left it any time.
    pub fn must_check(&self) -> bool {
        !self.has_turn
    }

    pub fn claimed(&mut self, was_held_back: bool) {
        self.has_turn = was_held_back;
    }

    /// A run that `leaves_idle` before its turn has come pays nothing more. If it did, a stream of wakes could push
    /// every turn beyond the time that any run can wait.
    pub fn payment(&self, jobs: usize, leaves_idle: bool) -> DatabaseTime {
        let busy_ms = self.owed_ms + self.advance(jobs).unwrap_or(0.0);
        let busy_ms = if leaves_idle && self.has_turn { busy_ms.min(0.0) } else { busy_ms };
        DatabaseTime { busy_ms, burst_ms: BURST_MS, longest_wait_ms: LONGEST_WAIT_MS }
    }

    /// A batch has landed, and left the bucket empty for `busy_for_ms`. If its reply was lost, it has no duration and
    /// its estimate stands.
    pub(super) fn observe(&mut self, bill: &Bill, busy_for_ms: i64, now: u64) {
        let Some(prepaid_ms) = bill.prepaid_ms else { return };
        self.owed_ms = bill.duration_ms.map_or(0.0, |ms| ms * self.price - prepaid_ms);
        if let (Some(ms), 1..) = (bill.duration_ms, bill.jobs) {
            self.ms_per_job = ms / bill.jobs as f64;
        }
        let wait_ms = (busy_for_ms as f64).max(-(BURST_MS as f64)) + self.owed_ms;
        self.free_at = now.saturating_add((wait_ms as u64).min(LONGEST_WAIT_MS));
    }
}
