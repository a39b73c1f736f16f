use std::{collections::VecDeque, rc::Rc};

use super::{
    held::{Held, Phase},
    share::Crowd,
};

/// The jobs that a run has yet to finish: those in its slots, and those in line for one.
pub struct Slots {
    size: usize,
    pub crowd: Crowd,
    last_job_fetches: bool,
    pub taken: Vec<Rc<Held>>,
    pub prefetched: VecDeque<Rc<Held>>,
}

impl Slots {
    pub fn new(size: usize, crowd: Crowd) -> Self {
        Self { size, crowd, last_job_fetches: false, taken: Vec::new(), prefetched: VecDeque::new() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Rc<Held>> {
        self.taken.iter().chain(&self.prefetched)
    }

    pub fn is_empty(&self) -> bool {
        self.taken.is_empty() && self.prefetched.is_empty()
    }

    pub fn free(&self) -> usize {
        self.size.saturating_sub(self.taken.len())
    }

    /// The slots that are free, or were taken after `moment` and so may soon be.
    pub fn moving_since(&self, moment: u64) -> usize {
        self.size.saturating_sub(self.taken.iter().filter(|job| job.slotted_at.get() < moment).count())
    }

    /// Whether every connection has been taken since before `moment`.
    pub fn connections_stuck_since(&self, moment: u64) -> bool {
        self.taken.iter().filter(|job| job.fetches() && job.slotted_at.get() < moment).count()
            >= self.crowd.fetching_jobs()
    }

    /// The most slots worth claiming for. Jobs that fetch have only the connections, and the rest would go back unrun.
    pub fn usable_since(&self, moment: u64) -> usize {
        if self.last_job_fetches && !self.connections_stuck_since(moment) {
            self.crowd.fetching_jobs()
        } else {
            self.size
        }
    }

    pub fn in_phase(&self, phase: Phase) -> impl Iterator<Item = &Rc<Held>> {
        self.taken.iter().filter(move |job| job.phase.get() == phase)
    }

    /// Takes the next job out of line, if it may have a slot. A suspect waits until all else is `settled`.
    pub fn next_in_line(&mut self, settled: bool) -> Option<Rc<Held>> {
        if self.free() == 0 || self.taken.first().is_some_and(|job| job.is_suspect()) {
            return None;
        }
        let may_fetch = self.taken.iter().filter(|job| job.fetches()).count() < self.crowd.fetching_jobs();
        let place = self.prefetched.iter().position(|job| may_fetch || !job.fetches())?;
        let must_wait = self.prefetched.get(place)?.is_suspect() && !(settled && self.taken.is_empty());
        self.last_job_fetches = self.prefetched.get(place)?.fetches();
        if must_wait { None } else { self.prefetched.remove(place) }
    }

    pub fn vacate(&mut self, job: &Rc<Held>) {
        self.taken.retain(|taken| !Rc::ptr_eq(taken, job));
    }

    /// Takes out the jobs that `unwanted` picks.
    pub fn remove(&mut self, unwanted: impl Fn(&Held) -> bool) -> Vec<Rc<Held>> {
        let removed: Vec<_> = self.iter().filter(|job| unwanted(job)).cloned().collect();
        if !removed.is_empty() {
            self.taken.retain(|job| !unwanted(job));
            self.prefetched.retain(|job| !unwanted(job));
        }
        removed
    }
}
