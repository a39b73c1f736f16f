//! Which job or step gets to work next, and what its end teaches.

use super::{Admission, Scheduler, estimates::Demand};
use crate::{
    engine::jobs::{
        CONNECTIONS, Execution, FRESH_MS, Held, HoldId, Jobs, MOST_SUSPENDED, PermitRequest, Phase, Resumable,
        Stepping, StopReason,
    },
    model::{Instant, StopCause, Usage},
};

/// How long a batch handler's jobs wait for the claim that fills their batch. They must start within a second.
const FILL_MS: u64 = 800;
/// For the mark of a one-attempt step on a busy database. If its run ended meanwhile, the step would count as cut off.
const MARK_MS: u64 = 5000;
/// However short of calls its run is, a job gets far enough to take an event.
const FREE_COMMITS: u32 = 8;

/// What the scheduler has done about a free slot.
pub enum Seating {
    /// A prefetched job has taken it, or has gone back because the run cannot afford it.
    Moved,
    /// A suspended handler has taken it.
    Resumed(Resumable),
    /// A suspended handler is not going to get it, and must hand its job back.
    Dismissed(Resumable),
}

pub enum Permit {
    Granted,
    Later,
    Denied,
}

impl Scheduler {
    /// Gives a free slot to the job whose turn it is, if any can have it. A handler that is suspended goes first,
    /// unless a rival is waiting.
    #[inline(never)]
    pub fn fill_slot(&mut self, jobs: &mut Jobs, now: Instant) -> Option<Seating> {
        let may_seat = !jobs.slots.has_suspect() && !self.is_backed_up(jobs);
        let has_slot = may_seat && jobs.slots.free() > 0;
        if let Some(next) = jobs.suspended.next().filter(|next| !(has_slot && self.must_make_way(next, jobs, now))) {
            let holds_too_much = jobs.suspended.len() > jobs.slots.size() && self.memory().is_full_of_suspended(jobs);
            // One that has only read its steps would do the same again in the next run.
            let must_leave = now >= self.stale_at(next) || holds_too_much && next.has_worked;
            let has_room = has_slot && (jobs.slots.free_connections() > 0 || !self.needs_connection(next.kind));
            // If the spare slot is a runner's only one, this handler has had it.
            let can_resume = has_room || may_seat && jobs.slots.is_empty();
            if must_leave || can_resume {
                let (next, execution) = jobs.suspended.take_next()?;
                if must_leave {
                    // It only leaves, so it may sit in a slot that is not there.
                    jobs.seat(execution, false, now);
                    return Some(Seating::Dismissed(next));
                }
                self.seat(jobs, execution, now);
                return Some(Seating::Resumed(next));
            }
        }
        if jobs.slots.is_empty() && jobs.slots.free() == 0 {
            // Its only slot is the spare one. While it held jobs that may not have that, it would look full to the others.
            let barred =
                Vec::from_iter(jobs.prefetched.iter().filter(|held| !jobs.may_have_spare(held)).map(|held| held.id));
            jobs.prefetched
                .remove(|held| barred.contains(&held.id))
                .iter()
                .for_each(|held| jobs.outbox.give_back_unstarted(held));
        }
        let place = (has_slot || may_seat && jobs.slots.spare_is_free()).then(|| self.next_in_line(jobs, now))??;
        let first = jobs.prefetched.take(place)?;
        let demand = Demand { runs_only_once: first.is_unrepeatable, at_least: first.job.extras.needs };
        let Some(reservation) = self.admission.admit(first.kind, demand, first.bytes) else {
            // Each suspect waits for an empty outbox, so one by one they would cost a call each.
            let suspects = if first.is_suspect() { jobs.prefetched.remove(Held::is_suspect) } else { Vec::new() };
            [&first].into_iter().chain(&suspects).for_each(|held| jobs.outbox.give_back_unstarted(held));
            return Some(Seating::Moved);
        };
        let account = self.meter().open();
        self.admission.budget.reserve(account, reservation);
        let others = jobs.prefetched.take_companions(&first, |other| self.admission.admit_companion(other));
        let execution = Execution::new(first, others, account, self.time.works_until);
        self.last_seated = Some(execution.kind);
        self.seat(jobs, execution, now);
        Some(Seating::Moved)
    }

    /// Whether the next step of `execution` may work, when the slots have so many connections free.
    pub fn permit(
        &mut self,
        execution: &Execution,
        request: &PermitRequest,
        connections: usize,
        now: Instant,
    ) -> Permit {
        let is_prepaid = !execution.stepping.has_had_permit();
        let is_beside_others = execution.stepping.steps_at_work() > 0;
        let starts_at = if is_prepaid { now } else { now.max(self.share.free_at()) };
        if !self.has_time_for(request, is_prepaid, starts_at) {
            self.admission.give_up(execution.kind);
            return Permit::Denied;
        }
        let lacks_connection = execution.needs_connection && is_beside_others && connections == 0;
        if lacks_connection || now < starts_at || !is_prepaid && self.admission.cpu.must_wait(execution.kind) {
            return Permit::Later;
        }
        if is_prepaid {
            let is_covered =
                !request.only_once || self.admission.admit_as_only_start(execution.account, execution.kind);
            return if is_covered { Permit::Granted } else { Permit::Denied };
        }
        let at_least = execution.jobs.first().map_or(Usage::NONE, |held| held.job.extras.needs);
        let demand = Demand { runs_only_once: request.only_once, at_least };
        match self.admission.is_open().then(|| self.admission.admit(execution.kind, demand, 0)).flatten() {
            Some(reservation) => {
                self.admission.budget.reserve(execution.account, reservation);
                Permit::Granted
            }
            // Those that are at work may leave enough of what they have reserved.
            None if is_beside_others => Permit::Later,
            None => Permit::Denied,
        }
    }

    /// Steps of `execution` have begun work, or have ended it.
    pub fn steps_changed(&mut self, execution: &Execution, now: Instant) {
        self.meter().keep_connections(execution.account, execution.connections());
        if execution.stepping.steps_at_work() == 0 {
            self.measure(execution, now);
        }
    }

    /// A step of `execution` has given up its permit unused. What the job's start reserved stays for its next step.
    pub fn take_back(&mut self, execution: &Execution, now: Instant) {
        if execution.stepping.has_had_permit() {
            self.meter().withdraw(execution.account);
            self.steps_changed(execution, now);
        } else {
            self.meter().keep_connections(execution.account, execution.connections());
        }
    }

    /// Frees the slot of a handler that only waits for its steps' commit.
    pub fn suspend(&mut self, jobs: &mut Jobs, id: HoldId, now: Instant) {
        let Some(mut execution) = self.vacate(jobs, id, now) else { return };
        (execution.was_suspended, execution.needs_connection) = (true, false);
        self.meter().keep_connections(execution.account, 0);
        jobs.suspended.insert(execution);
    }

    /// Takes out an execution that is over, and frees all that it had.
    pub fn release(&mut self, jobs: &mut Jobs, id: HoldId, now: Instant) -> Option<Execution> {
        let mut execution = self.vacate(jobs, id, now)?;
        if execution.has_started() {
            self.measure(&execution, now);
        }
        execution.finish(self.meter().close(execution.account), now);
        Some(execution)
    }

    /// When a result or a commit of `kind` should be written. If it `has_effects` whose cost is not yet known, other
    /// jobs wait to hear of that.
    pub fn results_due_at(&mut self, kind: usize, has_effects: bool, now: Instant) -> Instant {
        if has_effects && self.admission.writes.expect_effects(kind) { now } else { now + self.limits.linger_ms }
    }

    /// Has the outbox sent at once if handlers have made results and effects faster than the database takes them.
    pub fn relieve(&mut self, jobs: &mut Jobs, now: Instant) {
        if self.is_backed_up(jobs) {
            jobs.outbox.send_by(now);
        }
        if jobs.outbox.is_full() {
            // What is claimed beyond this would wait too long to start.
            self.sizer.hold_to(jobs.outbox.whole().settled());
        }
    }

    /// Whether a job of `kind` may go on with steps that ask for no permit. Children take the day's writes, and each
    /// wait for an event takes calls.
    pub fn allows_commits(&self, kind: usize, stepping: &Stepping) -> bool {
        let Admission { budget, writes, .. } = &self.admission;
        (!stepping.calls_children || writes.any_left() && !writes.must_wait(kind))
            && (stepping.unpaid_commits < FREE_COMMITS || budget.allows_claims())
    }

    pub fn release_all(&self, jobs: &Jobs) {
        for execution in jobs.executions() {
            self.stopping(execution);
            self.meter().close(execution.account);
        }
    }

    /// Brings the jobs up to date with the meter. It stops the handlers that were refused a request, whatever they
    /// have made of that, and tells the slots how many connections they have.
    pub fn read_meter(&mut self, jobs: &mut Jobs, now: Instant) {
        let meter = self.admission.budget.meter();
        // Among several runs, each has a part. A run can always have one, which it may have to wait for.
        let part = [CONNECTIONS, 2].get(meter.runs().saturating_sub(1)).copied().unwrap_or(1);
        jobs.slots.connections = jobs.slots.kept_connections().saturating_add(meter.free_connections()).clamp(1, part);
        if std::mem::replace(&mut self.meter_version, meter.version()) == self.meter_version {
            return;
        }
        let refused =
            jobs.executions().filter_map(|execution| Some((execution.id, meter.shortage(execution.account)?)));
        for (id, shortage) in Vec::from_iter(refused) {
            let short = StopReason::Interrupted(StopCause::Short(shortage));
            jobs.stop(id, if shortage.is_greedy { StopReason::Greedy(shortage) } else { short }, now);
        }
    }

    /// The handler of `execution` is being called.
    pub fn starting(&mut self, execution: &Execution) {
        self.admission.cpu.started(execution.kind);
    }

    /// The handler of `execution` is being told to stop.
    pub fn stopping(&self, execution: &Execution) {
        self.meter().drop_held(execution.account);
    }

    /// The next moment at which time alone lets a job or a step move.
    pub fn next_move_at(&self, jobs: &Jobs, now: Instant) -> Option<Instant> {
        let yields_until = jobs.prefetched.next_expiry().and(jobs.fairness.any_quick_until());
        let fills_until = jobs.prefetched.unfilled_batch().map(|held| held.lease.confirmed_at + FILL_MS);
        let moments = [yields_until, fills_until, jobs.suspended.next().map(|next| self.stale_at(next))];
        moments.into_iter().flatten().chain([self.share.free_at()]).filter(|moment| *moment > now).min()
    }

    fn must_make_way(&self, next: &Resumable, jobs: &Jobs, now: Instant) -> bool {
        let (Some(first), Some(suspended)) = (jobs.prefetched.iter().next(), jobs.suspended.get(next.id)) else {
            return false;
        };
        let is_rival = |place| jobs.prefetched.iter().nth(place).is_some_and(|held| jobs.is_rival(held, suspended));
        (first.priority() > suspended.priority || jobs.fairness.is_contested())
            && self.next_in_line(jobs, now).is_some_and(is_rival)
    }

    /// The place of the prefetched job that should have the free slot.
    fn next_in_line(&self, jobs: &Jobs, now: Instant) -> Option<usize> {
        if jobs.suspended.len() >= MOST_SUSPENDED {
            return None;
        }
        let (has_connection, has_memory) = (jobs.slots.free_connections() > 0, self.memory().has_room_for_steps(jobs));
        let has_slot = |held: &Held| jobs.slots.free() > 0 && (has_connection || !self.needs_connection(held.kind));
        let can_start = |held: &Held| {
            (has_slot(held) || jobs.may_have_spare(held))
                && (has_memory || !held.has_steps && jobs.suspended.len() == 0)
                && !self.admission.writes.must_wait(held.kind)
        };
        let (place, held) = jobs.prefetched.choose(can_start, |held| jobs.fairness.slots_contested(held.queue))?;
        let waits_to_be_alone = held.is_suspect() && (jobs.has_executions() || !jobs.outbox.is_empty());
        // A job of another kind may be slow, and must not take the last slot that suspended handlers take turns in.
        let outranks = |suspended: &Execution| suspended.kind != held.kind && !jobs.is_rival(held, suspended);
        let waits_for_suspended = jobs.slots.free() == 1 && jobs.suspended.iter().next().is_some_and(outranks);
        let is_filling = || self.forecast.batch_to_fill(jobs).is_some_and(|first| first.kind == held.kind);
        let waits_for_batch = now < held.lease.confirmed_at + FILL_MS && is_filling();
        let waits_for_claim = (waits_for_batch || jobs.fairness.must_yield(held, now))
            && self.polling.has_backlog
            && self.is_open_until(self.time.claims_until, now);
        let (cpu, marking) = (&self.admission.cpu, jobs.slots.in_phase(Phase::Marking).map(|other| other.kind));
        let waits_for_time = cpu.must_wait(held.kind) || held.needs_mark && !cpu.allows_mark(held.kind, marking);
        (!(waits_to_be_alone || waits_for_suspended || waits_for_claim || waits_for_time)).then_some(place)
    }

    fn is_backed_up(&self, jobs: &Jobs) -> bool {
        jobs.outbox.is_full() || jobs.outbox.whole().effectful >= self.sizer.most_effects().saturating_mul(2)
    }

    fn seat(&self, jobs: &mut Jobs, execution: Execution, now: Instant) {
        let needs_connection = self.needs_connection(execution.kind);
        self.meter().keep_connections(execution.account, needs_connection.into());
        jobs.seat(execution, needs_connection, now);
    }

    fn vacate(&mut self, jobs: &mut Jobs, id: HoldId, now: Instant) -> Option<Execution> {
        let execution = jobs.slots.vacate(id)?;
        let is_limited = execution.jobs.iter().any(|held| held.job.extras.limited);
        self.sizer.slot_was_held(now - execution.seated_at, !execution.was_suspended, is_limited);
        jobs.fairness.left_slot(&execution, self.sizer.horizon_ms(), now);
        Some(execution)
    }

    fn measure(&mut self, execution: &Execution, now: Instant) {
        // A replay in which no step ran says nothing of what a step costs.
        let is_typical = execution.stepping.has_had_permit() || !execution.jobs.iter().any(|held| held.has_steps);
        let Some(work) = self.admission.budget.settle(execution.account, execution.kind, is_typical) else { return };
        // A handler can seem to wait when it only awaits its own promises, but then a deployed clock has not moved.
        if !work.has_waited || now == execution.seated_at {
            self.admission.cpu.computed(execution.kind, work.pieces, now);
        }
    }

    /// A step that could be cut short starts only where a new job would, and never if it runs only once.
    fn has_time_for(&self, request: &PermitRequest, is_first: bool, now: Instant) -> bool {
        let needs_ms = request.timeout_ms.saturating_add(if request.only_once { MARK_MS } else { 0 });
        let may_be_cut_short = !request.only_once && !self.time.is_replaceable;
        now + needs_ms < self.time.works_until || may_be_cut_short && (is_first || now < self.time.claims_until)
    }

    /// When a suspended handler has waited so long for a slot that another run should have its job.
    fn stale_at(&self, resumable: &Resumable) -> Instant {
        resumable.answered_at.max(self.share.free_at()) + FRESH_MS
    }
}
