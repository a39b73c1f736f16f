//! One call of a handler, from its slot to its exit, and every change of its phase.
//!
//! ```text
//! Marking ─marked─▶ Cleared ─start─▶ Running ─stop─▶ Stopping
//!         (a job that needs no mark begins at Cleared, and any phase can be the last)
//! ```

use std::collections::BTreeSet;

use super::{
    fairness::QueueId,
    held::{Held, HoldId, Lease},
    stepping::Stepping,
};
use crate::{
    meter::Account,
    model::{Instant, Shortage, StopCause, Usage},
};

/// How long a handler that ignores its stop keeps its slot, its line and its place under its queue's limit.
const STOPPING_MS: u64 = 30_000;
/// The same at the end of the invocation, which ends the handler too.
const LAST_STOPPING_MS: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It starts once the database knows that it will.
    Marking,
    /// It may start.
    Cleared,
    Running {
        deadline: Instant,
    },
    /// Its handler has been told to stop, and has not yet returned.
    Stopping {
        reason: StopReason,
        until: Instant,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    TimedOut,
    /// It needs more calls or fetches than any run has.
    Greedy(Shortage),
    /// It goes back through no fault of its own.
    Interrupted(StopCause),
}

/// It has one job, or several for a batch handler.
pub struct Execution {
    /// That of its first job, like its kind, its queue and its priority.
    pub id: HoldId,
    pub jobs: Vec<Held>,
    pub kind: usize,
    pub queue: QueueId,
    pub priority: i32,
    pub account: Account,
    pub timeout_ms: u64,
    pub stepping: Stepping,
    /// When it last took a slot, whether it keeps a connection there, and whether it has had a slot before.
    pub seated_at: Instant,
    pub needs_connection: bool,
    pub was_suspended: bool,
    works_until: Instant,
    phase: Phase,
}

impl Execution {
    pub fn new(first: Held, others: Vec<Held>, account: Account, works_until: Instant) -> Self {
        let (id, kind, queue, priority, timeout_ms) =
            (first.id, first.kind, first.queue, first.priority(), first.timeout_ms);
        let jobs = Vec::from_iter([first].into_iter().chain(others));
        let phase = if jobs.iter().any(|held| held.needs_mark) { Phase::Marking } else { Phase::Cleared };
        Self {
            id,
            jobs,
            kind,
            queue,
            priority,
            account,
            timeout_ms,
            stepping: Stepping::default(),
            seated_at: Instant::LONG_AGO,
            needs_connection: false,
            was_suspended: false,
            works_until,
            phase,
        }
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn has_started(&self) -> bool {
        !matches!(self.phase, Phase::Marking | Phase::Cleared)
    }

    pub fn is_running(&self) -> bool {
        matches!(self.phase, Phase::Running { .. })
    }

    /// Steps that run together take one each.
    pub fn connections(&self) -> usize {
        if self.needs_connection { self.stepping.steps_at_work().max(1) } else { 0 }
    }

    /// Whether it can do without its slot until its steps' commit is answered. The limit of a queue counts on a run's
    /// slots, and a suspect must stay alone.
    pub fn can_be_suspended(&self) -> bool {
        self.stepping.only_commits() && !self.jobs.iter().any(|held| held.job.extras.limited || held.is_suspect())
    }

    /// What its handler holds of its steps' values.
    pub fn step_bytes(&self) -> usize {
        self.jobs.first().map_or(0, Held::journal_bytes).saturating_add(self.stepping.written_bytes)
    }

    /// When time alone moves it on.
    pub fn expires_at(&self) -> Instant {
        match self.phase {
            Phase::Marking => self.works_until,
            Phase::Cleared => {
                self.jobs.iter().map(|held| held.too_late_at(self.works_until)).fold(Instant::NEVER, Instant::min)
            }
            Phase::Running { deadline } => {
                let deadline = if self.stepping.is_busy() { self.works_until } else { deadline };
                let may_be_undone = self.stepping.may_be_undone();
                let exclusive = self.jobs.iter().filter(|held| (may_be_undone || held.is_exclusive()) && !held.is_lost);
                exclusive.map(|held| held.lease.ends_at()).fold(deadline, Instant::min)
            }
            Phase::Stopping { until, .. } => until,
        }
    }

    /// The latest moment at which it can still be in its slot.
    pub fn over_at(&self, now: Instant) -> Instant {
        match self.phase {
            Phase::Marking | Phase::Cleared => self.stopping_until(now + self.timeout_ms),
            Phase::Running { deadline } => self.stopping_until(self.stepping.deadlines().fold(deadline, Instant::max)),
            Phase::Stopping { until, .. } => until,
        }
    }

    /// The database has marked those of its jobs that it still had. The others are about to be `lost`, and keep their old leases.
    pub fn marked(&mut self, lease: Lease, lost: &BTreeSet<HoldId>) {
        if self.phase == Phase::Marking {
            self.phase = Phase::Cleared;
            self.jobs.iter_mut().filter(|held| !lost.contains(&held.id)).for_each(|held| held.lease = lease);
        }
    }

    /// Gives the attempt's deadline.
    pub fn start(&mut self, now: Instant) -> Instant {
        let deadline = (now + self.timeout_ms).min(self.works_until);
        self.phase = Phase::Running { deadline };
        self.jobs.iter_mut().for_each(|held| held.started_at = Some(now));
        deadline
    }

    /// Its handler has returned, or been given up on, and was seen to use so much.
    pub fn finish(&mut self, used: Usage, now: Instant) {
        for held in &mut self.jobs {
            (held.took_ms, held.used) = (held.started_at.map(|moment| now - moment), used);
        }
    }

    /// A kind's timeout is for each step, and for what its handler does between two.
    pub fn restart_clock(&mut self, now: Instant) {
        if let Phase::Running { deadline } = &mut self.phase {
            *deadline = (now + self.timeout_ms).min(self.works_until);
        }
    }

    /// Why it must stop, once it has expired.
    pub fn stop_reason(&self, now: Instant) -> StopReason {
        let deadline = match self.phase {
            Phase::Running { deadline } if !self.stepping.is_busy() => deadline,
            _ => self.works_until,
        };
        match deadline {
            _ if now < deadline => StopReason::Interrupted(StopCause::LeaseLapsed),
            _ if deadline < self.works_until => StopReason::TimedOut,
            _ => StopReason::Interrupted(StopCause::InvocationEnded),
        }
    }

    /// Gives whether its handler was running, and so must now be told.
    #[must_use]
    pub fn stop(&mut self, reason: StopReason, now: Instant) -> bool {
        let was_running = self.is_running();
        if was_running {
            self.phase = Phase::Stopping { reason, until: self.stopping_until(now) };
            if self.was_cut_off() && self.stepping.is_busy() {
                // Its handler waits for steps, which have marks of their own, so to resume it is no second start.
                self.jobs.iter_mut().for_each(|held| held.is_unrepeatable = false);
            }
            self.stepping.clear();
        }
        was_running
    }

    /// Whether it was stopped because its run had no more to give, so that its claim is still good.
    pub fn was_cut_off(&self) -> bool {
        matches!(self.phase, Phase::Stopping { reason: StopReason::Interrupted(cause), .. } if cause.leaves_claim_sound())
    }

    fn stopping_until(&self, stopped_at: Instant) -> Instant {
        (stopped_at + STOPPING_MS).min(self.works_until + LAST_STOPPING_MS)
    }
}
