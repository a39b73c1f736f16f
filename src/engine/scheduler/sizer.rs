//! How fast jobs and the database are going, and so how much to claim ahead and to send at once.

use super::{Bill, cpu::TRUST};
use crate::model::Instant;

/// The most jobs that a run claims ahead, or settles in one batch.
const MOST_JOBS: usize = 5000;
const FEWEST_JOBS: usize = 8;
/// The application's own queries wait while a batch runs.
const BATCH_AIM_MS: f64 = 100.0;
/// About how many jobs a moving mean remembers.
const SAMPLES: usize = 16;

/// How long jobs have recently kept a slot.
#[derive(Default)]
struct SlotTimes {
    jobs: usize,
    mean_ms: f64,
}

impl SlotTimes {
    /// A job with steps takes a slot many times, and they all count towards that one job.
    fn add(&mut self, ms: u64, is_first_time: bool) {
        self.jobs = self.jobs.saturating_add(is_first_time.into());
        let replaced_ms = if is_first_time { self.mean_ms } else { 0.0 };
        self.mean_ms += (ms as f64 - replaced_ms) / self.jobs.clamp(1, SAMPLES) as f64;
    }

    /// How many jobs `slots` will get through in `ms`.
    fn jobs_within(&self, ms: u64, slots: usize) -> usize {
        let expected = slots as f64 * ms as f64 / self.mean_ms.max(0.001);
        (expected as usize).min(self.jobs.saturating_mul(TRUST))
    }
}

pub struct BatchSizer {
    of_all: SlotTimes,
    of_limited: SlotTimes,
    round_trip_ms: u64,
    /// The jobs whose claims or effects fit in the time that a batch aims at.
    window: usize,
    /// It halves when the database is overloaded, and recovers slowly.
    largest_safe_batch: usize,
}

impl BatchSizer {
    pub fn new() -> Self {
        let (of_all, of_limited) = Default::default();
        Self { of_all, of_limited, round_trip_ms: 0, window: MOST_JOBS, largest_safe_batch: MOST_JOBS }
    }

    pub fn slot_was_held(&mut self, ms: u64, is_first_time: bool, is_limited: bool) {
        self.of_all.add(ms, is_first_time);
        if is_limited {
            self.of_limited.add(ms, is_first_time);
        }
    }

    /// A batch whose reply was lost teaches nothing.
    pub fn learn(&mut self, bill: &Bill, did_upkeep: bool, now: Instant) {
        let Some(ms) = bill.duration_ms else { return };
        self.round_trip_ms = now - bill.sent_at;
        self.largest_safe_batch = self.largest_safe_batch.saturating_add(self.largest_safe_batch / 8).min(MOST_JOBS);
        let jobs = bill.settled.max(bill.claimed.unwrap_or(0));
        let effects = bill.effects.iter().filter(|(_, rows)| *rows > 0).count();
        // Effects are the likelier cause of a slow batch.
        let cause = if effects > 0 && ms > BATCH_AIM_MS { effects } else { jobs };
        let fitting = ((cause as f64 * BATCH_AIM_MS / ms.max(0.001)) as usize).clamp(1, MOST_JOBS);
        // Upkeep may have taken nearly all the time, so its batch shows only that at least this many jobs fit.
        let is_lower_bound = jobs == 0 || did_upkeep && effects == 0;
        self.window = if is_lower_bound { self.window.max(fitting) } else { fitting };
    }

    /// The database is busy, and the run has yet to learn how long its jobs take there.
    pub fn start_small(&mut self) {
        self.window = FEWEST_JOBS;
    }

    /// The database struggled with a batch of `jobs`.
    pub fn halve(&mut self, jobs: usize) {
        self.hold_to(jobs.min(self.largest_safe_batch) / 2);
    }

    pub fn hold_to(&mut self, jobs: usize) {
        self.largest_safe_batch = jobs.max(FEWEST_JOBS).min(self.largest_safe_batch);
    }

    /// Plain results are not split to shorten a batch: they would queue behind other runs for longer than a wake lives.
    pub fn most_results(&self) -> usize {
        self.largest_safe_batch
    }

    pub fn most_claimed(&self) -> usize {
        self.most_effects().max(FEWEST_JOBS)
    }

    pub fn most_effects(&self) -> usize {
        self.largest_safe_batch.min(self.window)
    }

    /// How far ahead to claim: enough to cover a round trip, and well within the second that a claim stays fresh. A job
    /// that has held its slot for longer is not expected to leave it soon.
    pub fn horizon_ms(&self) -> u64 {
        self.round_trip_ms.saturating_mul(2).clamp(300, 700)
    }

    /// From when a job that took its slot at `taken_at` counts as slow: it waits on something besides the database.
    pub fn slow_from(&self, taken_at: Instant) -> Instant {
        let slow_ms = self.round_trip_ms.saturating_mul(2).max(100);
        if self.of_all.mean_ms >= slow_ms as f64 { taken_at } else { taken_at + slow_ms }
    }

    /// How many jobs to claim ahead of `slots`.
    pub fn lookahead(&self, slots: usize) -> usize {
        self.of_all.jobs_within(self.horizon_ms(), slots)
    }

    /// The same for limited queues, whose jobs hold places that other runs could use. It covers one round trip, and
    /// is nothing if that and the claim's own would pass the horizon.
    pub fn limited_lookahead(&self, slots: usize) -> usize {
        let is_in_time = self.round_trip_ms.saturating_mul(2) <= self.horizon_ms();
        if is_in_time { self.of_limited.jobs_within(self.round_trip_ms.max(1), slots) } else { 0 }
    }
}
