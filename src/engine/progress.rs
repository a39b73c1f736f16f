//! Writes what handlers report of their progress, about once a second.

use std::collections::BTreeMap;

use super::jobs::{HoldId, Jobs, Load};
use crate::{
    model::{Instant, limits},
    sorted,
    store::{Batch, lease},
};

const GAP_MS: u64 = 1000;
/// With the largest progress, escaped, this many fit in one parameter.
const JOBS_A_STATEMENT: usize = 400;
/// Twice what the largest batch handler has. Any more of the largest reports would make a batch too large.
const JOBS_A_BATCH: usize = 2 * limits::BATCH_JOBS;

#[derive(Default)]
pub struct Progress {
    /// The latest of each job that has not been sent.
    unsent: BTreeMap<HoldId, String>,
    /// What the last batch carried.
    sent: BTreeMap<HoldId, String>,
    sent_at: Instant,
}

impl Progress {
    pub fn report(&mut self, id: HoldId, json: String) {
        self.unsent.insert(id, json);
    }

    pub fn is_empty(&self) -> bool {
        self.unsent.is_empty() && self.sent.is_empty()
    }

    /// The last batch was not applied. Its reports go again, unless there are later ones.
    #[inline(never)]
    pub fn put_back(&mut self) {
        self.sent.extend(std::mem::take(&mut self.unsent));
        self.unsent = std::mem::take(&mut self.sent);
    }

    /// When it would like a batch of its own.
    pub fn due_at(&self) -> Option<Instant> {
        (!self.unsent.is_empty()).then(|| self.sent_at + GAP_MS)
    }

    /// How many verdicts with effects, and how many without, a batch may carry so that their last reports fit in it.
    pub fn most_verdicts(&self) -> usize {
        if self.unsent.len() > JOBS_A_BATCH { JOBS_A_BATCH / 2 } else { usize::MAX }
    }

    /// Picks the reports for the batch that carries `load`. A job's last report goes with its verdict.
    #[inline(never)]
    pub fn choose(&mut self, jobs: &Jobs, load: Load, has_writes_left: bool, now: Instant) {
        if self.unsent.is_empty() {
            return self.sent.clear();
        }
        let is_time = now >= self.sent_at + GAP_MS && has_writes_left;
        let settled = jobs.outbox.items(load).filter(|item| !item.verdict.keeps_claim()).map(|item| item.held);
        let wanted = settled.chain(jobs.executing().filter(|_| is_time));
        let reports = wanted.filter_map(|held| self.unsent.remove_entry(&held.id));
        self.sent = sorted::collect(reports.take(JOBS_A_BATCH.max(load.settled())));
        if is_time {
            self.sent_at = now;
            let still_held = jobs.executing().chain(jobs.outbox.left_behind(load));
            self.unsent = sorted::collect(still_held.filter_map(|held| self.unsent.remove_entry(&held.id)));
        }
    }

    /// Adds the reports that were [chosen](Self::choose).
    pub fn add_to(&self, batch: &mut Batch, jobs: &Jobs) {
        let held = jobs.started().take_while(|_| !self.sent.is_empty());
        let reports = Vec::from_iter(held.filter_map(|held| Some((held.ticket(), self.sent.get(&held.id)?.as_str()))));
        batch.extend(reports.chunks(JOBS_A_STATEMENT).filter_map(|part| lease::report_progress(part.iter().copied())));
    }
}
