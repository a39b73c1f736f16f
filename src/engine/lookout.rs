//! What a runner's run does beyond an ordinary one: it polls when it is asked to, and says how it stands.

use serde::{Deserialize, Serialize};

use super::{
    Setup,
    jobs::{Held, Jobs, Load},
    scheduler::{Room, Scheduler},
    upkeep::Upkeep,
};
use crate::{
    db::Reply,
    model::{DeadRun, Error, Instant, Verdict},
    store::{
        Batch, Rows,
        runners::{self, Crowd, NextDue},
    },
};

/// A burst of wakes shares a poll.
const POLL_GAP_MS: u64 = 25;
/// A run that leaves a backlog without starting any of it is not followed at once, or the two might spin.
const FRUITLESS_PAUSE_MS: u64 = 1000;

/// A runner's place among the others.
#[derive(Clone)]
pub struct Seat {
    pub number: u32,
    /// `D1Q_MAX_RUNS`.
    pub runners: u32,
    /// How long all runners may work in a day.
    pub daily_ms: Option<u64>,
    /// Its earlier runs that may have left claims.
    pub dead_runs: Vec<DeadRun>,
}

/// What a runner's run is asked to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tasks {
    /// Look for jobs.
    pub polls: bool,
    /// Fire schedules and prune.
    pub ticks: bool,
    /// Renew every lease, and so stop the jobs that have been cancelled.
    pub checks: bool,
}

impl Tasks {
    pub fn add(&mut self, Self { polls, ticks, checks }: Self) {
        *self = Self { polls: self.polls || polls, ticks: self.ticks || ticks, checks: self.checks || checks };
    }
}

/// All that a run tells its runner.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    pub room: Room,
    /// How many jobs like its present ones it can run at once.
    pub slots: usize,
    /// From when another run could start jobs that this one may be leaving.
    pub backlog_at: Option<Instant>,
    /// Counts the batches that may have changed what others could start. The last of them saw `due_at`.
    pub changes: u64,
    pub due_at: Option<Instant>,
    pub has_jobs: bool,
    /// A batch has committed, and the last is on its way.
    pub has_begun: bool,
    pub is_ending: bool,
    pub owes_tick: bool,
    pub rests_until: Option<Instant>,
}

/// What a batch does, as far as the lookout cares.
#[derive(Clone, Copy)]
pub struct BatchWork {
    pub load: Load,
    /// It was asked to.
    pub polls: bool,
    pub admits: bool,
    pub claims: bool,
    pub uses_directory: bool,
}

/// What a batch reads for the lookout.
pub struct LookoutRows {
    /// How many requests for a poll it serves, with all before them.
    serves: Option<u64>,
    /// It wrote something that may start later, or that may let other jobs start now.
    made_work: bool,
    /// It had no claim to find that with.
    made_unclaimed_work: bool,
    /// It may have woken jobs, some of them for a little later.
    admits: bool,
    next_due: Option<Rows<NextDue>>,
    crowd: Option<Rows<Crowd>>,
}

pub struct Lookout {
    seat: Seat,
    began_at: Instant,
    /// How many polls have been asked for, how many of those have been served, and when the last was sent.
    asked: u64,
    served: u64,
    polled_at: Instant,
    changes: u64,
    due_at: Option<Instant>,
    had_backlog: bool,
    has_read_crowd: bool,
    rests_until: Option<Instant>,
}

impl Lookout {
    #[inline(never)]
    pub fn new(seat: Seat, now: Instant) -> Self {
        let (served, polled_at, changes, due_at, had_backlog, has_read_crowd, rests_until) = Default::default();
        Self {
            seat,
            began_at: now,
            asked: 1,
            served,
            polled_at,
            changes,
            due_at,
            had_backlog,
            has_read_crowd,
            rests_until,
        }
    }

    /// A run's only slot may be the spare one. A claim made before it knows would use up a rate, and be given back.
    pub fn must_read_crowd(&self, jobs: &Jobs) -> bool {
        !self.has_read_crowd && self.seat.runners > 1 && jobs.slots.size() == 1
    }

    pub fn ask(&mut self) {
        self.asked = self.asked.saturating_add(1);
    }

    /// When it should poll, if it owes a poll.
    pub fn poll_at(&self) -> Option<Instant> {
        (self.asked > self.served).then_some(self.polled_at + POLL_GAP_MS)
    }

    /// What goes before the first claim, so that it can take the jobs of the runner's dead runs.
    pub fn bury(&self, batch: &mut Batch) {
        batch.extend(self.seat.dead_runs.iter().flat_map(runners::bury));
    }

    #[inline(never)]
    pub fn add_to(
        &mut self,
        batch: &mut Batch,
        BatchWork { load, polls, admits, claims, uses_directory }: BatchWork,
        jobs: &Jobs,
        scheduler: &Scheduler,
        setup: &Setup,
        now: Instant,
    ) -> LookoutRows {
        self.polled_at = if polls { now } else { self.polled_at };
        let makes_work = |verdict: &Verdict| !matches!(verdict, Verdict::Succeed { .. });
        // A run that claims takes for itself the place that a job leaves under its queue's limit.
        let lets_others_start = |held: &Held| held.is_linked() || held.is_exclusive() && !claims;
        let mut settled = jobs.outbox.items(load).filter(|item| !item.verdict.keeps_claim());
        let made_work = load.effectful > 0
            || load.returned > 0
            || settled.any(|item| makes_work(item.verdict) || lets_others_start(item.held));
        let kinds = || Vec::from_iter(setup.kinds.iter().map(|kind| &*kind.name));
        // The last claim of a rate's period makes a due time too.
        let next_due =
            (polls || made_work || admits || claims).then(|| runners::next_due(&kinds(), polls, uses_directory));
        let crowd = (claims || load.returned > 0 || self.must_read_crowd(jobs))
            .then(|| runners::crowd(&setup.id, self.seat.runners, scheduler.usable_slots(jobs)));
        LookoutRows {
            serves: polls.then_some(self.asked),
            made_work,
            admits,
            made_unclaimed_work: made_work && !claims,
            next_due: next_due.map(|query| batch.read_repeatable(query)),
            crowd: crowd.map(|query| batch.read_repeatable(query)),
        }
    }

    #[inline(never)]
    pub fn committed(
        &mut self,
        rows: &LookoutRows,
        reply: &Reply,
        jobs: &mut Jobs,
        scheduler: &mut Scheduler,
        now: Instant,
    ) -> Result<(), Error> {
        self.served = rows.serves.unwrap_or(self.served);
        // A lone slot cannot be kept from anyone.
        if let Some(crowd) = rows.crowd.as_ref().filter(|_| self.seat.runners > 1 || jobs.slots.size() > 1) {
            self.has_read_crowd = true;
            scheduler.keep_spare(jobs, crowd.only(reply)?.queues());
        }
        if rows.made_unclaimed_work {
            scheduler.poll_now();
        }
        let has_new_backlog = scheduler.has_backlog() && !self.had_backlog;
        self.had_backlog = scheduler.has_backlog();
        let Some(next_due) = &rows.next_due else { return Ok(()) };
        let NextDue { due_in_ms, period_in_ms, runner_ms, day_left_ms } = next_due.only(reply)?;
        if self.seat.daily_ms.is_some_and(|daily_ms| runner_ms >= daily_ms) {
            self.rests_until = Some(now + day_left_ms);
            scheduler.close(now);
        }
        let may_be_due_sooner = period_in_ms.is_some() || rows.admits && due_in_ms.is_some();
        if rows.serves.is_some() || rows.made_work || has_new_backlog || may_be_due_sooner {
            self.changes = self.changes.saturating_add(1);
            self.due_at = due_in_ms.into_iter().chain(period_in_ms).min().map(|ms| now.shifted(ms.max(0)));
        }
        Ok(())
    }

    pub fn standing(
        &self,
        jobs: &Jobs,
        scheduler: &Scheduler,
        upkeep: &Upkeep,
        is_ending: bool,
        now: Instant,
    ) -> Standing {
        let outlook = scheduler.outlook(jobs, now);
        let leaves_jobs = outlook.leaves_jobs || self.poll_at().is_some() || upkeep.has_jobs_to_admit(outlook.starts);
        let backlog_at = if outlook.starts > 0 { Instant::LONG_AGO } else { self.began_at + FRUITLESS_PAUSE_MS };
        // With the day's writes spent, only ticks are worth a run.
        let may_work = outlook.has_writes_left;
        Standing {
            room: if leaves_jobs && outlook.room == Room::Free { Room::Unsettled } else { outlook.room },
            slots: scheduler.usable_slots(jobs),
            // Until the database's share allows work, another run could only poll.
            backlog_at: (leaves_jobs && may_work).then(|| backlog_at.max(outlook.new_work_at)),
            changes: self.changes,
            due_at: self.due_at.filter(|_| may_work),
            has_jobs: jobs.has_executions(),
            has_begun: !upkeep.is_first(),
            is_ending,
            owes_tick: upkeep.owes_tick() && may_work,
            rests_until: self.rests_until,
        }
    }
}
