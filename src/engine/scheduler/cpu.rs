//! The invocation's CPU time, which a Worker cannot read.
//!
//! A deployed clock stands still while code computes, and catches up at the next I/O. So work that waited for nothing
//! is timed by D1's next reply: whatever the round trip does not explain, that work took.

use super::Limits;
use crate::{
    engine::jobs::FRESH_MS,
    model::{Instant, Usage},
};

/// What may be computed between two replies by the jobs that were marked, and again by the others. Heartbeats,
/// timeouts and pauses are late by as much.
const SLICE_MS: f64 = 500.0;
/// A round trip varies by this much by itself, which says nothing of what a job costs.
const JITTER_MS: f64 = 30.0;
/// Once a run has sent the batches that its CPU time allows, it sees its jobs out with one this often.
const SPENT_GAP_MS: u64 = 15_000;
/// A slow round trip must not hide what later jobs take, so whatever is longer than this counts in the run's total.
const LONGEST_TRAVEL_MS: f64 = 200.0;
/// A few quick jobs prove little, so a kind may run only this many times as many as have been timed.
pub const TRUST: usize = 32;
/// How many jobs may run between two replies, of kinds that have never been timed.
const FIRST_JOBS: usize = 5;

#[derive(Clone, Copy, Default)]
struct KindTime {
    /// No less than one of them takes, as far as is known.
    each_ms: f64,
    timed: usize,
    untimed: usize,
    has_started: bool,
}

impl KindTime {
    /// It may compute for any time. A kind that has started and waited is never timed, and is taken to compute little.
    fn is_unknown(&self) -> bool {
        !self.has_started || self.timed == 0 && self.untimed > 0
    }
}

pub struct Cpu {
    left_ms: f64,
    /// The runs of an invocation take turns on one thread, so each has a part of these.
    slice_ms: f64,
    first_jobs: usize,
    /// The database took so long over the last batch that a job which waited for the next reply would go stale.
    is_database_slow: bool,
    /// By the kind's place in the run's list.
    kinds: Vec<KindTime>,
    /// When the first work that has yet to be timed ended, and how long all of it is thought to have taken.
    untimed_since: Option<Instant>,
    untimed_ms: f64,
    /// The least that a batch has spent on its way there and back.
    travel_ms: f64,
    /// Over all the work that the last reply timed.
    mean_ms: f64,
    jobs_left: usize,
    /// How many batches the run has sent, and how many it may.
    batches: (u32, u32),
    payload_bytes_left: u64,
    requesting_job: usize,
}

impl Cpu {
    pub fn new(limits: &Limits, kinds: usize, runs: usize) -> Self {
        Self {
            left_ms: limits.cpu_ms as f64,
            slice_ms: SLICE_MS / runs as f64,
            first_jobs: FIRST_JOBS.div_ceil(runs.max(1)),
            is_database_slow: false,
            kinds: vec![KindTime::default(); kinds],
            untimed_since: None,
            untimed_ms: 0.0,
            travel_ms: LONGEST_TRAVEL_MS,
            mean_ms: 0.0,
            jobs_left: limits.jobs,
            batches: (0, limits.batches),
            payload_bytes_left: limits.payload_bytes,
            requesting_job: limits.requesting_job,
        }
    }

    pub fn allows_batches(&self) -> bool {
        self.left_ms > 0.0 && self.batches.0 < self.batches.1
    }

    pub fn allows_progress(&self) -> bool {
        self.batches.0 < self.batches.1 / 2
    }

    /// The least time between batches while jobs are at work.
    pub fn gap_ms(&self) -> u64 {
        if self.batches.0 < self.batches.1 { 0 } else { SPENT_GAP_MS }
    }

    pub fn allows_start(&self) -> bool {
        self.left_ms > 0.0 && self.jobs_left > 0
    }

    /// Whether work of `kind` has to wait for a reply to tell the time.
    pub fn must_wait(&self, kind: usize) -> bool {
        let of_new_kinds = || self.kinds.iter().filter(|kind| kind.timed == 0).map(|kind| kind.untimed).sum::<usize>();
        let is_untrusted = |kind: &KindTime| match kind.timed {
            0 => of_new_kinds() >= self.first_jobs && !self.is_database_slow,
            timed => kind.untimed >= timed.saturating_mul(TRUST),
        };
        self.untimed_ms >= self.slice_ms || self.kinds.get(kind).is_some_and(is_untrusted)
    }

    /// Whether a job of `kind` may wait for its mark beside jobs of the kinds in `marking`. They will all start on one
    /// reply, with nothing between them to tell the time.
    pub fn allows_mark(&self, kind: usize, marking: impl Iterator<Item = usize>) -> bool {
        let (mut ms, mut of_new_kinds) = (0.0, 0_usize);
        for other in marking.filter_map(|kind| self.kinds.get(kind)) {
            ms += other.each_ms;
            of_new_kinds = of_new_kinds.saturating_add(other.is_unknown().into());
        }
        ms < self.slice_ms && (of_new_kinds < FIRST_JOBS || self.kinds.get(kind).is_some_and(|kind| !kind.is_unknown()))
    }

    pub fn started(&mut self, kind: usize) {
        self.kinds.get_mut(kind).into_iter().for_each(|kind| kind.has_started = true);
    }

    /// How many more jobs it allows that each make `requests`.
    pub fn jobs_left(&self, requests: Usage) -> usize {
        self.jobs_left.div_ceil(self.weight(requests))
    }

    /// How many attempts or steps like the last ones can be computed in `ms`.
    pub fn work_within(&self, ms: u64) -> usize {
        ((ms as f64).min(self.slice_ms) / self.mean_ms).ceil() as usize
    }

    pub fn bytes_left(&self) -> usize {
        self.payload_bytes_left.try_into().unwrap_or(usize::MAX)
    }

    pub fn pay_for_start(&mut self, requests: Usage, bytes: usize) {
        self.jobs_left = self.jobs_left.saturating_sub(self.weight(requests));
        self.payload_bytes_left = self.payload_bytes_left.saturating_sub(bytes as u64);
    }

    pub fn pay_for_batch(&mut self) {
        self.batches.0 = self.batches.0.saturating_add(1);
    }

    /// So many attempts or steps of `kind` have ended without waiting for anything.
    pub fn computed(&mut self, kind: usize, pieces: u32, now: Instant) {
        let Some(kind) = self.kinds.get_mut(kind) else { return };
        kind.untimed = kind.untimed.saturating_add(pieces as usize);
        self.untimed_ms += kind.each_ms * f64::from(pieces);
        self.untimed_since.get_or_insert(now);
    }

    /// A batch has been answered. The run had let its results wait at most `linger_ms`, and the database took
    /// `duration_ms` over it. Without that figure, nothing can be learnt.
    pub fn replied(&mut self, sent_at: Instant, linger_ms: u64, duration_ms: Option<f64>, now: Instant) {
        let elapsed_ms = |since: Instant| duration_ms.map(|duration_ms| (now - since) as f64 - duration_ms);
        self.travel_ms = elapsed_ms(sent_at).map_or(self.travel_ms, |ms| ms.clamp(0.0, self.travel_ms));
        self.is_database_slow = duration_ms.is_some_and(|ms| ms >= FRESH_MS as f64);
        let Some(since) = self.untimed_since.take() else { return };
        let expected_ms = std::mem::take(&mut self.untimed_ms);
        let Some(most_ms) = elapsed_ms(since) else {
            self.kinds.iter_mut().for_each(|kind| kind.untimed = 0);
            self.left_ms -= expected_ms;
            return;
        };
        let (idle_ms, waited_ms) = ((sent_at - since).min(linger_ms) as f64, most_ms - self.travel_ms);
        // Work that took longer than the results' wait left none of it idle.
        let spent_ms = if waited_ms > idle_ms + JITTER_MS { waited_ms } else { waited_ms - idle_ms };
        self.left_ms -= spent_ms.max(expected_ms);
        // The round trip may itself have been measured with work in it, so it counts in what each job is thought to cost.
        self.learn_costs((most_ms - idle_ms - JITTER_MS).max(0.0), most_ms);
    }

    /// All the work that has yet to be timed took about `likely_ms`, and no more than `most_ms`.
    fn learn_costs(&mut self, likely_ms: f64, most_ms: f64) {
        self.mean_ms = likely_ms / self.kinds.iter().map(|kind| kind.untimed).fold(0, usize::saturating_add) as f64;
        for kind in self.kinds.iter_mut().filter(|kind| kind.untimed > 0) {
            let pieces = std::mem::take(&mut kind.untimed);
            // Among other kinds, this one may have taken all of the time, unless it is known to take less.
            kind.each_ms = match kind.timed {
                0 => likely_ms / pieces as f64,
                _ => kind.each_ms.min(most_ms / pieces as f64).max(self.mean_ms),
            };
            kind.timed = kind.timed.saturating_add(pieces);
        }
    }

    fn weight(&self, requests: Usage) -> usize {
        match requests.calls.max(requests.fetches) as usize {
            0 => 1,
            requests => requests.max(self.requesting_job),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Plan, at};

    /// Computes jobs of `job_ms` under a clock that stands still, for as long as it may. Gives how many.
    fn slice(cpu: &mut Cpu, job_ms: u64, now: &mut Instant) -> u64 {
        let mut jobs = 0;
        while !cpu.must_wait(0) {
            cpu.computed(0, 1, *now);
            jobs += 1;
        }
        let sent_at = std::mem::replace(now, *now + jobs * job_ms + 25);
        cpu.replied(sent_at, 0, Some(5.0), *now);
        jobs
    }

    fn after_a_claim() -> (Cpu, Instant) {
        let mut cpu = Cpu::new(&Limits::of(Plan::Paid), 2, 1);
        cpu.replied(at(0), 0, Some(5.0), at(25));
        (cpu, at(25))
    }

    #[test]
    fn jobs_that_take_no_time_are_trusted_ever_more() {
        let (mut cpu, mut now) = after_a_claim();
        assert_eq!([(); 3].map(|()| slice(&mut cpu, 0, &mut now)), [5, 160, 5280]);
    }

    #[test]
    fn a_slow_first_round_trip_does_not_hide_what_jobs_take() {
        let (mut cpu, mut now) = (Cpu::new(&Limits::of(Plan::Paid), 1, 1), at(2000));
        cpu.replied(at(0), 0, Some(5.0), now);
        assert_eq!([(); 2].map(|()| slice(&mut cpu, 30, &mut now)), [5, 18]);
    }

    #[test]
    fn a_costly_kind_does_not_look_cheap_among_the_jobs_of_another() {
        let (mut cpu, mut now) = after_a_claim();
        [0, 1, 1, 1, 1].into_iter().for_each(|kind| cpu.computed(kind, 1, now));
        cpu.replied(now, 0, Some(5.0), now + 225);
        now = now + 225;
        assert_eq!(slice(&mut cpu, 200, &mut now), 3);
    }

    #[test]
    fn jobs_that_start_on_one_mark_are_five_at_first_and_then_about_half_a_second() {
        let most = |cpu: &Cpu| (0..100).find(|jobs| !cpu.allows_mark(0, std::iter::repeat_n(0, *jobs)));
        let (mut cpu, mut now) = after_a_claim();
        assert_eq!(most(&cpu), Some(5));
        cpu.started(0);
        assert_eq!(most(&cpu), None, "jobs that wait for something are not held back");
        slice(&mut cpu, 100, &mut now);
        assert_eq!(most(&cpu), Some(6));
    }

    #[test]
    fn jobs_that_compute_get_about_half_a_second_between_replies_and_twenty_in_all() {
        let (mut cpu, mut now) = after_a_claim();
        let slices = Vec::from_iter(std::iter::from_fn(|| cpu.allows_start().then(|| slice(&mut cpu, 100, &mut now))));
        assert_eq!((slices.iter().max(), slices.iter().sum::<u64>()), (Some(&6), 203));
    }
}
