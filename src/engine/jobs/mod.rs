//! The jobs that a run holds. Each is in one place at a time. This module moves them, and the scheduler says when.
//!
//! ```text
//!                      suspended
//!                        ▲  ▼        while its steps commit
//! claim ─▶ prefetched ─▶ a slot ─▶ outbox ─▶ written
//!              └────────────────────▲  given back, if it waited too long or was lost
//! ```

pub mod bad_effects;
mod bisection;
mod conclusions;
mod execution;
mod fairness;
mod held;
mod losses;
mod outbox;
mod prefetched;
mod rivalry;
mod settlement;
mod slots;
mod stepping;
mod suspended;

use super::Timetable;
use crate::model::{
    Claimed, Instant, Kind, KindDefaults, Outcomes, Settings, StopCause,
    step::{Afterwards, StepCommit},
};
pub use execution::{Execution, Phase, StopReason};
use fairness::Fairness;
pub use held::{FRESH_MS, Held, HoldId, Lease};
pub use losses::lose;
pub use outbox::{Load, Outbox};
use prefetched::Prefetched;
pub use rivalry::Rank;
use settlement::RetryDelays;
pub use settlement::Settlement;
pub use slots::CONNECTIONS;
use slots::Slots;
pub use stepping::{PermitRequest, Stepping};
use suspended::Suspended;
pub use suspended::{MOST_SUSPENDED, Resumable};

/// What a run's record of one job counts for beside its payload, where runners share an isolate.
pub const RECORD_BYTES: usize = 400;

/// How a handler has left its slot by itself.
pub enum Exit {
    Finished(Outcomes),
    /// Between steps, with those that it has yet to write.
    Parked(StepCommit, Afterwards),
}

impl Exit {
    /// Gives its children their kinds' defaults.
    pub fn fill_children(&mut self, defaults: &KindDefaults) {
        match self {
            Self::Finished(outcomes) => outcomes.fill_children(defaults),
            Self::Parked(commit, _) => commit.fill_children(defaults),
        }
    }
}

pub struct Jobs {
    pub prefetched: Prefetched,
    pub slots: Slots,
    pub suspended: Suspended,
    pub outbox: Outbox,
    pub fairness: Fairness,
    /// Handlers that have yet to be told to stop.
    pub to_stop: Vec<HoldId>,
    /// Executions that will not exit by themselves: they never started, or have ignored their stop for too long.
    pub to_end: Vec<HoldId>,
    /// How many jobs were taken from this run while it held them.
    pub lost: u64,
    /// Handlers that may have finished are being held back, so none times out.
    pub are_held: bool,
    delays: RetryDelays,
    last_id: u64,
}

impl Jobs {
    pub fn new(settings: &Settings, time: Timetable, seed: u64) -> Self {
        Self {
            prefetched: Prefetched::new(time),
            slots: Slots::new(settings.concurrency),
            suspended: Suspended::new(),
            outbox: Outbox::new(),
            fairness: Fairness::default(),
            to_stop: Vec::new(),
            to_end: Vec::new(),
            lost: 0,
            are_held: false,
            delays: RetryDelays::new(settings.backoff_ms, seed),
            last_id: 0,
        }
    }

    /// Whether it holds no job at all. Callers skip their work then, so that an idle tick never has it compiled.
    pub fn is_empty(&self) -> bool {
        !self.has_executions() && self.prefetched.iter().len() == 0 && self.outbox.is_empty()
    }

    pub fn has_executions(&self) -> bool {
        !self.slots.is_empty() || self.suspended.len() > 0
    }

    pub fn executions(&self) -> impl Iterator<Item = &Execution> {
        self.slots.iter().chain(self.suspended.iter())
    }

    pub fn execution_mut(&mut self, id: HoldId) -> Option<&mut Execution> {
        self.slots.get_mut(id).or_else(|| self.suspended.get_mut(id))
    }

    /// The jobs that have a handler.
    pub fn executing(&self) -> impl Iterator<Item = &Held> {
        self.executions().flat_map(|execution| &execution.jobs)
    }

    /// The jobs that have yet to finish.
    pub fn unfinished(&self) -> impl Iterator<Item = &Held> {
        self.executing().chain(self.prefetched.iter())
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Held> {
        let executing =
            self.slots.iter_mut().chain(self.suspended.iter_mut()).flat_map(|execution| &mut execution.jobs);
        executing.chain(self.prefetched.iter_mut()).chain(self.outbox.iter_mut())
    }

    /// The jobs that have started and are not yet written.
    pub fn started(&self) -> impl Iterator<Item = &Held> {
        self.executing().chain(self.outbox.left_behind(Load::default()))
    }

    #[inline(never)]
    pub fn held_bytes(&self) -> usize {
        let jobs = self.unfinished().chain(self.outbox.left_behind(Load::default()));
        jobs.map(|held| held.bytes.saturating_add(RECORD_BYTES)).fold(self.outbox.bytes(), usize::saturating_add)
    }

    pub fn step_bytes(&self) -> usize {
        self.slots.iter().map(Execution::step_bytes).fold(self.suspended.step_bytes(), usize::saturating_add)
    }

    /// Takes each job with its kind, and the moment by which it must start.
    #[inline(never)]
    pub fn receive<'a>(&mut self, jobs: impl Iterator<Item = ((Claimed, (usize, &'a Kind)), Instant)>, lease: Lease) {
        let mut startable = Vec::new();
        for ((job, kind), deadline) in jobs {
            self.last_id = self.last_id.saturating_add(1);
            let queue = self.fairness.id_of(&job.queue);
            let mut held = Held::new(HoldId(self.last_id), job, kind, queue, lease);
            held.start_before(deadline);
            match Settlement::without_start(held, &mut self.delays) {
                Ok(settlement) => self.outbox.push(settlement, Instant::LONG_AGO),
                Err(held) if held.job.extras.blocked => self.outbox.give_back_unstarted(&held),
                Err(held) => startable.push(held),
            }
        }
        self.prefetched.extend(startable);
    }

    pub fn seat(&mut self, mut execution: Execution, needs_connection: bool, now: Instant) {
        (execution.seated_at, execution.needs_connection) = (now, needs_connection);
        execution.restart_clock(now);
        self.fairness.took_slot(execution.queue);
        self.slots.take(execution);
    }

    /// Puts what has become of an execution's jobs in the outbox.
    #[inline(never)]
    pub fn conclude(&mut self, execution: Execution, exit: Option<Exit>) {
        let Self { outbox, delays, .. } = self;
        match (execution.phase(), exit) {
            (Phase::Stopping { reason, .. }, _) => conclusions::stopped(execution, reason, outbox, delays),
            (_, Some(Exit::Parked(commit, afterwards))) => {
                conclusions::parked(execution.jobs, commit, afterwards, outbox)
            }
            (_, Some(Exit::Finished(outcomes))) => conclusions::finished(execution.jobs, outcomes, outbox, delays),
            (_, None) => execution.jobs.iter().for_each(|held| outbox.give_back_unstarted(held)),
        }
    }

    /// Has its handler told to stop, if it is running. Until that has returned it is at work, and so takes a slot.
    pub fn stop(&mut self, id: HoldId, reason: StopReason, now: Instant) {
        self.suspended.remove(id).into_iter().for_each(|execution| self.seat(execution, false, now));
        if self.slots.get_mut(id).is_some_and(|execution| execution.stop(reason, now)) {
            self.to_stop.push(id);
        }
    }

    /// Stops or gives back what has run out of time. Gives whether that leaves room for other jobs.
    #[inline(never)]
    pub fn expire(&mut self, now: Instant) -> bool {
        let stale = self.prefetched.expire(now);
        stale.iter().for_each(|held| self.outbox.give_back_unstarted(held));
        let mut expired = self.suspended.expired(now);
        expired
            .extend(self.slots.iter().filter(|execution| now >= execution.expires_at()).map(|execution| execution.id));
        let are_held = self.are_held;
        for id in expired {
            match self.execution_mut(id).filter(|execution| execution.is_running()).map(|it| it.stop_reason(now)) {
                Some(StopReason::TimedOut) if are_held => {}
                Some(reason) => {
                    let is_lost = reason == StopReason::Interrupted(StopCause::LeaseLapsed);
                    self.lost = self.lost.saturating_add(is_lost.into());
                    self.stop(id, reason, now);
                }
                None => self.to_end.push(id),
            }
        }
        !(stale.is_empty() && self.to_end.is_empty())
    }

    /// The next moment at which a job or a step runs out of time.
    pub fn next_expiry(&self) -> Option<Instant> {
        let in_slots =
            self.slots.iter().flat_map(|execution| execution.stepping.deadlines().chain([execution.expires_at()]));
        in_slots.chain(self.prefetched.next_expiry()).chain(self.suspended.next_expiry()).min()
    }
}
