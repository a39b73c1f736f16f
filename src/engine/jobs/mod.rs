//! The jobs that a run holds. Each is in one place at a time, and moves only by the functions of this module:
//!
//! ```text
//! claim ─▶ prefetched ─▶ a slot ─▶ outbox ─▶ written
//!              └────────────┴────────▲  given back, if it waited too long or was lost
//! ```

pub mod bad_effects;
mod conclusions;
mod fairness;
mod held;
mod losses;
mod outbox;
mod pace;
mod prefetched;
mod search;
mod settlement;
mod slots;
mod stepping;

use std::cell::LazyCell;

use super::budget::{Budget, Timetable};
use crate::model::{
    Claimed, Kind, KindDefaults, Outcomes, Settings,
    step::{Afterwards, StepCommit},
};
use fairness::Fairness;
pub use held::{Held, HoldId, Lease};
pub use losses::lose;
pub use outbox::{Load, Outbox};
pub use pace::{MOST_JOBS, Pace};
use prefetched::Prefetched;
use settlement::Backoff;
pub use settlement::Settlement;
pub use slots::{Phase, Slot};
use slots::{Slots, StopReason};
pub use stepping::Wish;

/// The most payload that the runs of one invocation hold, give or take one job each.
const HELD_BYTES: usize = 4_000_000;
/// What a run's record of one job counts for beside its payload, where runners share an isolate.
pub const RECORD_BYTES: usize = 400;
/// How long a batch waits for the claim that fills it. Its jobs must start within a second.
const FILL_MS: u64 = 800;

/// A handler to start.
pub struct Start {
    pub id: HoldId,
    /// Its kind's place in the run's list.
    pub kind: usize,
    /// One job, or several for a batch handler.
    pub jobs: Vec<(HoldId, Claimed)>,
    pub deadline: u64,
    /// Each step moves the deadline on by this much, up to `works_until`.
    pub timeout_ms: u64,
    pub works_until: u64,
}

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

/// What claims will soon bring.
#[derive(Clone, Copy)]
pub struct Expected {
    pub jobs: bool,
    /// More jobs of this kind, for a batch that is not yet full.
    pub batch_of: Option<usize>,
}

/// What became of the next job in line.
pub enum Next {
    Start(Start),
    /// It took a slot, and waits for its mark or is about to start.
    Seated,
    /// The budget has no room for it, nor so for others of its kind.
    Unaffordable {
        kind: usize,
    },
}

pub struct Jobs {
    pub prefetched: Prefetched,
    pub slots: Slots,
    pub outbox: Outbox,
    pub fairness: Fairness,
    pub pace: Pace,
    /// The most payload to hold.
    pub most_bytes: usize,
    /// For a runner, what the others in its isolate leave it.
    pub isolate_allows: Option<usize>,
    /// Handlers that have yet to be told to stop.
    pub stops: Vec<HoldId>,
    /// How many jobs were taken from this run while it held them.
    pub lost: u64,
    backoff: Backoff,
    last_id: u64,
}

impl Jobs {
    pub fn new(settings: &Settings, seed: u64) -> Self {
        Self {
            prefetched: Prefetched::new(),
            slots: Slots::new(settings.concurrency, connections(1)),
            outbox: Outbox::new(),
            fairness: Fairness::default(),
            pace: Pace::new(),
            most_bytes: HELD_BYTES,
            isolate_allows: None,
            stops: Vec::new(),
            lost: 0,
            backoff: Backoff::new(settings.backoff_ms, seed),
            last_id: 0,
        }
    }

    /// The invocation's connections and memory are now shared by `runs` runs.
    pub fn share_among(&mut self, runs: usize) {
        self.slots.connections = connections(runs);
        self.most_bytes = HELD_BYTES.checked_div(runs).unwrap_or(HELD_BYTES);
    }

    /// Whether it holds no job at all. Callers skip their work then, so that an idle tick never has it compiled.
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.prefetched.iter().len() == 0 && self.outbox.is_empty() && self.stops.is_empty()
    }

    /// The jobs that have yet to finish.
    pub fn unfinished(&self) -> impl Iterator<Item = &Held> {
        self.slots.jobs().chain(self.prefetched.iter())
    }

    /// The kind of each job that has started and is not yet written.
    pub fn started_kinds(&self) -> impl Iterator<Item = usize> {
        let started = self.slots.jobs().chain(self.outbox.left_behind(Load::default()));
        started.map(|held| held.cost.kind)
    }

    #[inline(never)]
    pub fn held_bytes(&self) -> usize {
        let jobs = self.unfinished().chain(self.outbox.left_behind(Load::default()));
        jobs.map(|held| held.cost.bytes.saturating_add(RECORD_BYTES)).fold(self.outbox.bytes(), usize::saturating_add)
    }

    /// From when the slots are full of slow jobs, if they stay as they are.
    pub fn full_of_slow_jobs_at(&self) -> Option<u64> {
        let last_taken_at = self.slots.iter().map(|slot| slot.taken_at).max().filter(|_| self.slots.are_full());
        last_taken_at.map(|moment| self.pace.slow_from(moment))
    }

    /// The latest moment at which a slot can still be taken.
    pub fn over_at(&self, time: &Timetable, now: u64) -> u64 {
        self.slots.iter().map(|slot| slot.over_at(time, now)).fold(now, u64::max)
    }

    /// Takes each job with its kind, and the moment by which it must start.
    #[inline(never)]
    pub fn receive<'a>(
        &mut self,
        jobs: impl Iterator<Item = ((Claimed, (usize, &'a Kind)), u64)>,
        lease: Lease,
        time: &Timetable,
    ) {
        let mut startable = Vec::new();
        for ((job, kind), deadline) in jobs {
            self.last_id = self.last_id.saturating_add(1);
            let queue = self.fairness.id_of(&job.queue);
            let mut held = Held::new(HoldId(self.last_id), job, kind, queue, lease);
            held.start_before(deadline);
            match Settlement::without_start(held, &mut self.backoff) {
                Ok(settlement) => self.outbox.push(settlement, 0),
                Err(held) if held.job.extras.blocked => self.outbox.give_back_unstarted(&held),
                Err(held) => startable.push(held),
            }
        }
        self.prefetched.extend(startable, time);
    }

    /// Moves one job towards its start, if any can move.
    #[inline(never)]
    pub fn advance(&mut self, budget: &mut Budget, expected: Expected, now: u64) -> Option<Next> {
        if let Some(slot) = self.slots.iter_mut().find(|slot| slot.phase() == Phase::Cleared) {
            let deadline = slot.start(&budget.time, now);
            let (kind, jobs) = (slot.jobs.first()?.cost.kind, slot.jobs.iter().map(|held| (held.id, held.job.clone())));
            let (timeout_ms, works_until) = (slot.timeout_ms, budget.time.works_until);
            return Some(Next::Start(Start {
                id: slot.id,
                kind,
                jobs: jobs.collect(),
                deadline,
                timeout_ms,
                works_until,
            }));
        }
        let held = self.next_in_line(budget, expected, now)?;
        if !budget.pay_for(held.cost) {
            // Each suspect waits for an empty outbox, so one by one they would cost a call each.
            let suspects = if held.is_suspect() { self.prefetched.remove(Held::is_suspect) } else { Vec::new() };
            [&held].into_iter().chain(&suspects).for_each(|held| self.outbox.give_back_unstarted(held));
            return Some(Next::Unaffordable { kind: held.cost.kind });
        }
        self.fairness.took_slot(&held);
        let others = self.prefetched.take_companions(&held, |other| budget.pay_for_companion(other.cost));
        self.slots.take(held, others, now);
        Some(Next::Seated)
    }

    fn next_in_line(&mut self, budget: &Budget, expected: Expected, now: u64) -> Option<Held> {
        if self.slots.free() == 0 || self.slots.has_suspect() || self.is_backed_up() {
            return None;
        }
        let has_connection = self.slots.has_free_connection();
        let has_memory = || self.slots.jobs().map(Held::step_bytes).fold(0, usize::saturating_add) < self.most_bytes;
        let has_memory = LazyCell::new(has_memory);
        let can_start = |held: &Held| {
            (has_connection || !held.needs_connection())
                && (!held.has_steps || *has_memory)
                && !budget.writes.must_wait(held.cost.kind)
        };
        let (place, held) = self.prefetched.choose(can_start, |held| self.fairness.slots_contested(held.queue))?;
        let waits_to_be_alone = held.is_suspect() && !(self.slots.is_empty() && self.outbox.is_empty());
        let waits_for_batch =
            expected.batch_of == Some(held.cost.kind) && now < held.lease.confirmed_at.saturating_add(FILL_MS);
        if waits_to_be_alone || waits_for_batch || expected.jobs && self.fairness.must_yield(held, now) {
            return None;
        }
        self.prefetched.take(place)
    }

    /// Whether handlers have made results and effects faster than the database takes them.
    fn is_backed_up(&self) -> bool {
        self.outbox.is_full() || self.outbox.whole().effectful >= self.pace.batch_effects().saturating_mul(2)
    }

    /// A handler has returned: with its exit, unless it had been stopped.
    #[inline(never)]
    pub fn returned(&mut self, id: HoldId, exit: Option<Exit>, budget: &mut Budget, now: u64) {
        let Some(mut slot) = self.slots.vacate(id) else { return };
        if !slot.has_started() {
            budget.refund_calls(slot.cost);
        }
        slot.stop_clock(now);
        self.pace.job_took(now.saturating_sub(slot.taken_at), slot.jobs.iter().any(|held| held.job.extras.limited));
        self.fairness.left_slot(&slot, self.pace.horizon_ms(), now);
        match (slot.phase(), exit) {
            (Phase::Stopping { reason, .. }, _) => {
                conclusions::stopped(slot, reason, &mut self.outbox, &mut self.backoff)
            }
            (_, Some(Exit::Parked(commit, afterwards))) => {
                conclusions::parked(slot.jobs, commit, afterwards, &mut self.outbox)
            }
            (_, Some(Exit::Finished(outcomes))) => {
                conclusions::finished(slot.jobs, outcomes, &mut self.outbox, &mut self.backoff, budget, now)
            }
            (_, None) => slot.jobs.iter().for_each(|held| self.outbox.give_back_unstarted(held)),
        }
        if self.is_backed_up() {
            self.outbox.send_by(now);
        }
        if self.outbox.is_full() {
            // What is claimed beyond this would wait too long to start.
            self.pace.hold_to(self.outbox.whole().settled());
        }
    }

    /// Stops or gives back what has run out of time. Gives whether any had.
    #[inline(never)]
    pub fn expire(&mut self, budget: &mut Budget, now: u64) -> bool {
        let stale = self.prefetched.expire(&budget.time, now);
        stale.iter().for_each(|held| self.outbox.give_back_unstarted(held));
        let (time, mut over) = (budget.time, Vec::new());
        for slot in self.slots.iter_mut().filter(|slot| now >= slot.expires_at(&time)) {
            let reason = slot.stop_reason(&time, now);
            if slot.stop(reason, &time, now) {
                self.lost = self.lost.saturating_add((reason == StopReason::LeaseLapsed).into());
                self.stops.push(slot.id);
            } else {
                over.push(slot.id);
            }
        }
        over.iter().for_each(|id| self.returned(*id, None, budget, now));
        !(stale.is_empty() && over.is_empty())
    }

    /// The next moment at which time alone moves a job.
    #[inline(never)]
    pub fn next_deadline(&self, time: &Timetable, now: u64) -> Option<u64> {
        let yields_until = self.prefetched.next_expiry().and(self.fairness.any_quick_until());
        let fills_until = self.prefetched.unfilled_batch().map(|held| held.lease.confirmed_at.saturating_add(FILL_MS));
        let of_slots =
            self.slots.iter().map(|slot| slot.expires_at(time)).chain(fills_until.filter(|moment| *moment > now));
        let of_steps = self.slots.iter().flat_map(|slot| slot.stepping.deadlines());
        of_slots
            .chain(of_steps)
            .chain(self.prefetched.next_expiry())
            .chain(yields_until.filter(|moment| *moment > now))
            .min()
    }

    /// Gives back the jobs that wait for their marks, for when no calls are left to mark them and see them out.
    #[inline(never)]
    pub fn give_back_unmarked(&mut self, budget: &mut Budget, now: u64) {
        let unmarked: Vec<_> = self.slots.in_phase(Phase::Marking).map(|slot| slot.id).collect();
        unmarked.into_iter().for_each(|id| self.returned(id, None, budget, now));
    }
}

/// The runtime lets six connections wait for headers. One must stay free for heartbeats, and among several runs a
/// second, since a call that hangs cannot be cancelled.
fn connections(runs: usize) -> usize {
    match runs {
        0 | 1 => 5,
        2 => 2,
        _ => 1,
    }
}
