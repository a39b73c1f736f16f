//! The jobs that a run has claimed ahead, in the order in which they should start.

use std::{cmp::Reverse, collections::VecDeque};

use super::held::Held;
use crate::{
    engine::Timetable,
    model::{Instant, Usage},
};

/// A claim gives the queues turns, so a queue that holds fewer slots has a job this near the front, if it has any.
const CANDIDATES: usize = 64;

pub struct Prefetched {
    jobs: VecDeque<Held>,
    time: Timetable,
    /// No job expires before this, so that they need not all be looked at before each start.
    next_expiry: Instant,
    /// Whether any has been for a batch handler, which spares most runs another look before each start.
    has_had_batches: bool,
}

impl Prefetched {
    pub fn new(time: Timetable) -> Self {
        Self { jobs: VecDeque::new(), time, next_expiry: Instant::NEVER, has_had_batches: false }
    }

    pub fn extend(&mut self, jobs: Vec<Held>) {
        self.next_expiry = jobs.iter().map(|held| expires_at(held, self.time)).fold(self.next_expiry, Instant::min);
        self.has_had_batches |= jobs.iter().any(|held| held.batch_size > 1);
        self.jobs.extend(jobs);
        // A job that has run short before goes ahead of all others, while the run still has what it needs.
        self.jobs
            .make_contiguous()
            .sort_by_key(|held| (held.job.extras.needs == Usage::NONE, Reverse(held.priority())));
    }

    /// The next job and its place: of those that `can_start` at the highest priority, the first of the queue that
    /// holds fewest slots.
    pub fn choose(
        &self,
        can_start: impl Fn(&Held) -> bool,
        slots_held: impl Fn(&Held) -> usize,
    ) -> Option<(usize, &Held)> {
        let mut candidates = self.jobs.iter().enumerate().filter(|(_, held)| can_start(held)).take(CANDIDATES);
        let mut best = candidates.next()?;
        while slots_held(best.1) > 0 {
            let Some(next) = candidates.next().filter(|(_, held)| held.priority() == best.1.priority()) else { break };
            best = std::cmp::min_by_key(best, next, |(_, held)| slots_held(held));
        }
        Some(best)
    }

    pub fn take(&mut self, place: usize) -> Option<Held> {
        self.jobs.remove(place)
    }

    /// The first job whose batch handler could take more than are here.
    pub fn unfilled_batch(&self) -> Option<&Held> {
        self.has_had_batches.then(|| self.first_unfilled())?
    }

    #[inline(never)]
    fn first_unfilled(&self) -> Option<&Held> {
        let first = self.jobs.iter().take(CANDIDATES).find(|held| held.batch_size > 1)?;
        let jobs = self.jobs.iter().filter(|held| first.shares_batch_with(held)).take(first.batch_size).count();
        (jobs < first.batch_size).then_some(first)
    }

    /// Takes the jobs that can join `first` in its batch, for as long as `is_paid_for` says so.
    pub fn take_companions(&mut self, first: &Held, mut is_paid_for: impl FnMut(&Held) -> bool) -> Vec<Held> {
        let mut room = first.batch_size.saturating_sub(1);
        if room == 0 {
            return Vec::new();
        }
        self.remove(|held| {
            let joins = room > 0 && first.shares_batch_with(held) && is_paid_for(held);
            room = room.saturating_sub(joins.into());
            joins
        })
    }

    /// Takes out the jobs that have waited too long to start.
    pub fn expire(&mut self, now: Instant) -> Vec<Held> {
        let time = self.time;
        if now < self.next_expiry {
            return Vec::new();
        }
        let expired = self.remove(|held| now >= expires_at(held, time));
        self.next_expiry = self.jobs.iter().map(|held| expires_at(held, time)).fold(Instant::NEVER, Instant::min);
        expired
    }

    pub fn next_expiry(&self) -> Option<Instant> {
        (!self.jobs.is_empty()).then_some(self.next_expiry)
    }

    pub fn remove(&mut self, unwanted: impl FnMut(&Held) -> bool) -> Vec<Held> {
        let (removed, kept): (Vec<_>, Vec<_>) = self.jobs.drain(..).partition(unwanted);
        self.jobs = kept.into();
        removed
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Held> {
        self.jobs.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Held> {
        self.jobs.iter_mut()
    }
}

fn expires_at(held: &Held, time: Timetable) -> Instant {
    let too_late_at = held.too_late_at(time.works_until);
    if time.is_replaceable {
        too_late_at.min(time.works_until - held.timeout_ms)
    } else if held.is_suspect() {
        // It waits for an empty run, and its mark confirms it.
        too_late_at.max(time.claims_until)
    } else {
        too_late_at
    }
}
