//! The only code that knows what calls, fetches, time and writes a run has left. The rest of the engine asks.

mod calls;
mod database_time;
mod quota;
mod timetable;
mod writes;

use crate::{
    model::{Kind, Settings, step::StepCommit},
    store::upkeep::RemainingWork,
};
use calls::{Calls, FLOOR};
use database_time::DatabaseShare;
pub use quota::{Limits, RUNS_AT_ONCE, RunQuota};
pub use timetable::{LONGEST_ATTEMPT_MS, Timetable};
use writes::DailyWrites;

/// What it takes to start one job.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// Its kind's place in the run's list.
    pub kind: usize,
    pub fetches: u32,
    pub calls: u32,
    /// They come back if its handler waits for nothing.
    pub calls_are_a_guess: bool,
    pub bytes: usize,
    pub needs_mark: bool,
}

/// What a batch that landed was billed.
pub struct Bill {
    /// How many jobs it claimed or settled.
    pub jobs: usize,
    pub prepaid_ms: Option<f64>,
    pub rows_written: u64,
    /// For each job that it settled: its kind, and the rows that its effects wrote.
    pub effects: Vec<(usize, u64)>,
    /// `None` if its reply was lost.
    pub duration_ms: Option<f64>,
}

pub struct Budget {
    pub limits: Limits,
    pub time: Timetable,
    pub calls: Calls,
    pub writes: DailyWrites,
    pub share: DatabaseShare,
    jobs_left: usize,
    payload_bytes_left: u64,
    fetches_left: u32,
    /// The most fetches and calls that a job of this run has needed.
    costliest_job: Cost,
    /// The fewest fetches and calls that any kind needs. They bound a claim before a job has shown what it needs.
    cheapest_job: Cost,
    jobs_started: u64,
}

impl Budget {
    pub fn new(quota: &RunQuota, settings: &Settings, kinds: &[Kind], now: u64) -> Self {
        let limits = quota.limits;
        let fewest = |needs: fn(&Kind) -> u32| kinds.iter().map(needs).min().unwrap_or(0);
        Self {
            limits,
            time: Timetable::new(quota, now),
            calls: Calls::new(limits.calls, limits.reserve),
            writes: DailyWrites::new(settings, kinds),
            share: DatabaseShare::new(settings.database_share),
            jobs_left: limits.jobs,
            payload_bytes_left: limits.payload_bytes,
            fetches_left: limits.fetches,
            costliest_job: Cost::default(),
            cheapest_job: Cost {
                fetches: fewest(|kind| kind.fetches),
                calls: fewest(|kind| kind.calls),
                ..Cost::default()
            },
            jobs_started: 0,
        }
    }

    /// Whether the run could still take on new work before `deadline`, once its share of the database allows.
    pub fn allows_new_work_before(&self, deadline: u64, now: u64) -> bool {
        !self.calls.are_short() && self.writes.any_left() && now.max(self.share.free_at()) < deadline
    }

    /// How many more jobs to claim at most, given that `unstarted` ones have yet to be paid for, and that a
    /// handler takes `per_slot` of them.
    pub fn jobs_affordable(&self, unstarted: usize, per_slot: usize) -> usize {
        let covers = |left: u32, each: u32| left.checked_div(each).map_or(usize::MAX, |jobs| jobs as usize);
        let jobs_like =
            |job: &Cost| covers(self.fetches_left, job.fetches).min(covers(self.calls.above_reserve(), job.calls));
        // A first job may reach into the reserve of calls.
        let by_requests = jobs_like(&self.costliest_job).min(jobs_like(&self.cheapest_job).max(1));
        let by_cpu = self.jobs_left.div_ceil(if per_slot > 1 { 1 } else { self.weight(&self.costliest_job) });
        by_requests.saturating_mul(per_slot).min(by_cpu).min(self.writes.jobs_affordable()).saturating_sub(unstarted)
    }

    /// How many more bytes to claim at most, given that `unstarted` ones have yet to be paid for.
    pub fn bytes_affordable(&self, unstarted: usize) -> usize {
        self.payload_bytes_left.saturating_sub(unstarted as u64).try_into().unwrap_or(usize::MAX)
    }

    /// Pays for one job, unless that would leave too little to see it and its neighbours out.
    #[must_use]
    pub fn pay_for(&mut self, job: Cost) -> bool {
        let keeping = if job.calls == 0 { FLOOR } else { self.limits.calls_kept_at_start() };
        let is_affordable = self.jobs_left > 0 && self.fetches_left >= job.fetches && self.writes.can_pay(job.kind);
        if !(is_affordable && self.calls.lend(job.calls, keeping.saturating_add(job.needs_mark.into()))) {
            return false;
        }
        self.fetches_left = self.fetches_left.saturating_sub(job.fetches);
        self.jobs_left = self.jobs_left.saturating_sub(self.weight(&job));
        self.payload_bytes_left = self.payload_bytes_left.saturating_sub(job.bytes as u64);
        self.writes.promise(job.kind);
        self.costliest_job.fetches = self.costliest_job.fetches.max(job.fetches);
        self.costliest_job.calls = self.costliest_job.calls.max(job.calls);
        self.jobs_started = self.jobs_started.saturating_add(1);
        true
    }

    /// Takes back the calls of a job that was paid for and has made none.
    pub fn refund_calls(&mut self, job: Cost) {
        self.calls.take_back(job.calls);
    }

    /// Pays for a job that joins another in its batch, and so shares its calls and fetches.
    #[must_use]
    pub fn pay_for_companion(&mut self, job: Cost) -> bool {
        self.writes.can_pay(job.kind)
            && !self.writes.must_wait(job.kind)
            && self.pay_for(Cost { fetches: 0, calls: 0, ..job })
    }

    /// Pays for a step after a job's first, unless the run should take on nothing new.
    #[must_use]
    pub fn pay_for_step(&mut self, job: Cost) -> bool {
        !self.calls.are_short() && self.writes.any_left() && self.pay_for(Cost { bytes: 0, ..job })
    }

    /// Like other new work, a step waits for the database's share.
    pub fn next_step_at(&self, now: u64) -> u64 {
        now.max(self.share.free_at())
    }

    /// Whether there is a call for the steps of a job that has had so many `permits`, and perhaps `has_written` some.
    /// Its first step may reach into the reserve, so that a job that has started gets somewhere.
    pub fn allows_step_commit(&self, commit: &StepCommit, permits: u32, has_written: bool) -> bool {
        // A prelude reads steps, takes an event or marks a step. A hand-back cannot carry it, so it needs its own call.
        let is_prelude = commit.work.is_empty() && (commit.has_marks() || permits == 0 && !has_written);
        !self.calls.are_short()
            || permits <= 1 && self.calls.allow_effects_beside_jobs()
            || is_prelude && self.calls.allow_step_prelude()
    }

    /// Whether progress may have a batch to itself. It gets at most half the calls that new work could have had.
    pub fn allows_progress_batch(&self) -> bool {
        self.writes.any_left() && self.calls.above_reserve() > self.limits.calls.saturating_sub(self.limits.reserve) / 2
    }

    #[must_use]
    pub fn pay_for_call(&mut self, now: u64) -> bool {
        self.calls.send(now)
    }

    /// Pays for a request to another runner. One that `hands_over` a duty may reach into the reserve.
    #[must_use]
    pub fn pay_for_request(&mut self, hands_over: bool) -> bool {
        self.calls.lend(1, if hands_over { FLOOR } else { self.limits.reserve })
    }

    /// Takes in what a batch cost and what it found. `in_hand` has the kind of each job that has started and is not
    /// yet written.
    pub fn observe(&mut self, bill: &Bill, remaining: &RemainingWork, in_hand: impl Iterator<Item = usize>, now: u64) {
        self.writes.observe(remaining, bill.rows_written, &bill.effects, in_hand);
        self.share.observe(bill, remaining.busy_for_ms, now);
    }

    pub fn jobs_started(&self) -> u64 {
        self.jobs_started
    }

    fn weight(&self, job: &Cost) -> usize {
        if job.fetches == 0 && job.calls == 0 { 1 } else { self.limits.calling_job }
    }
}
