//! How a run serves its jobs' steps: it gives them their permits, times them, and puts their commits in its batches.

use std::collections::{BTreeMap, VecDeque};

use super::{
    Action,
    jobs::{Execution, Held, HoldId, Jobs, Load, Outbox, PermitRequest, Resumable, Settlement},
    scheduler::{Permit, Scheduler},
    timetable::LONGEST_ATTEMPT_MS,
};
use crate::{
    model::{
        Failure, Instant, KindDefaults, Ticket, Verdict,
        step::{Afterwards, StepBatch, StepCommit, StepReply, StepRequest, StoredStep},
    },
    store::{Batch, steps},
};

/// How long a commit waits for those of other jobs that are about to finish a step too.
pub const LINGER_MS: u64 = 2;

/// The parts of a run that its steps need.
pub struct StepService<'a> {
    pub jobs: &'a mut Jobs,
    pub scheduler: &'a mut Scheduler,
    pub actions: &'a mut VecDeque<Action>,
    pub now: Instant,
}

impl StepService<'_> {
    #[inline(never)]
    pub fn request(self, id: HoldId, request: StepRequest, defaults: &KindDefaults) {
        let Self { jobs, scheduler, actions, now } = self;
        let Some(execution) = jobs.execution_mut(id) else { return };
        execution.restart_clock(now);
        match request {
            // The claim of a handler that its run has cut off is still good for the steps that it had finished.
            StepRequest::Commit(commit) if execution.was_cut_off() => {
                if let Some(Ok(settlement)) = settlement(execution, commit, defaults) {
                    jobs.outbox.push(settlement, Instant::LONG_AGO);
                }
            }
            _ if !execution.is_running() => {}
            StepRequest::Permit { step, timeout_ms, only_once, is_marked, has_undo } => {
                let timeout_ms = timeout_ms.unwrap_or(execution.timeout_ms).min(LONGEST_ATTEMPT_MS);
                execution.stepping.requests.push_back(PermitRequest {
                    step,
                    timeout_ms,
                    only_once,
                    is_marked,
                    has_undo,
                });
            }
            StepRequest::Rest => execution.stepping.is_committing = true,
            StepRequest::Began(step) => execution.stepping.began(step, now),
            StepRequest::Ended(step) if execution.stepping.take_back(step) => scheduler.take_back(execution, now),
            StepRequest::Ended(step) if execution.stepping.ended(step) => scheduler.steps_changed(execution, now),
            StepRequest::Ended(_) => {}
            StepRequest::Commit(commit) => match settlement(execution, commit, defaults) {
                Some(Ok(settlement)) => {
                    execution.stepping.is_committing = true;
                    let due_at = scheduler.results_due_at(execution.kind, !settlement.effects.is_empty(), now);
                    jobs.outbox.push(settlement, due_at.min(now + LINGER_MS));
                }
                Some(Err(failure)) => actions.push_back(Action::Resume(id, StepReply::Refused(failure))),
                None => {}
            },
        }
    }

    /// Ends the steps that are overdue, gives permits to those that can have one, and suspends the handlers that have
    /// nothing to do until their commit is answered.
    #[inline(never)]
    pub fn advance(self) {
        let Self { jobs, scheduler, actions, now } = self;
        let (mut connections, mut idle) = (jobs.slots.free_connections(), Vec::new());
        let overdue_at = if jobs.are_held { Instant::LONG_AGO } else { now };
        for execution in jobs.slots.iter_mut().filter(|execution| execution.stepping.is_busy()) {
            let (id, kept) = (execution.id, execution.connections());
            let replies = actions.len();
            while let Some((step, after_ms)) = execution.stepping.take_overdue(overdue_at) {
                scheduler.steps_changed(execution, now);
                actions.push_back(Action::Resume(id, StepReply::TimedOut { step, after_ms }));
            }
            while let Some(request) = execution.stepping.requests.front() {
                let free = connections.saturating_add(kept).saturating_sub(execution.connections());
                let (step, timeout_ms) = (request.step, request.timeout_ms);
                let reply = match scheduler.permit(execution, request, free, now) {
                    Permit::Later => break,
                    Permit::Denied => StepReply::Denied(step),
                    Permit::Granted => StepReply::Permitted { step, timeout_ms },
                };
                if let (Some(request), StepReply::Permitted { .. }) = (execution.stepping.requests.pop_front(), &reply)
                {
                    execution.stepping.permit(request, now);
                    scheduler.steps_changed(execution, now);
                }
                actions.push_back(Action::Resume(id, reply));
            }
            if actions.len() > replies {
                execution.restart_clock(now);
            }
            connections = connections.saturating_add(kept).saturating_sub(execution.connections());
            idle.extend(execution.can_be_suspended().then_some(id));
        }
        idle.into_iter().for_each(|id| scheduler.suspend(jobs, id, now));
    }

    /// A commit has been answered. A handler that is suspended hears of it once it has a slot again.
    pub fn answered(self, CommitAnswer { id, reply, makes_progress }: CommitAnswer) {
        let Some(execution) = self.jobs.execution_mut(id).filter(|execution| execution.is_running()) else { return };
        execution.jobs.iter_mut().filter(|_| makes_progress).for_each(Held::forgive);
        let resumable = Resumable {
            id,
            kind: execution.kind,
            reply,
            has_worked: execution.stepping.has_had_permit(),
            answered_at: self.now,
        };
        match self.jobs.suspended.get_mut(id) {
            Some(_) => self.jobs.suspended.answered(resumable),
            None => self.resume(resumable, false),
        }
    }

    /// Tells a handler that has a slot what became of its commit, and whether its job is to be handed back.
    pub fn resume(self, Resumable { id, kind, reply, .. }: Resumable, must_leave: bool) {
        let Some(execution) = self.jobs.slots.get_mut(id) else { return };
        execution.stepping.is_committing = false;
        execution.restart_clock(self.now);
        let must_leave = must_leave || !self.scheduler.allows_commits(kind, &execution.stepping);
        if must_leave {
            // It may have asked while it had no slot.
            execution.stepping.requests.clear();
        }
        let replies = [reply].into_iter().chain(must_leave.then_some(StepReply::Leave));
        self.actions.extend(replies.map(|reply| Action::Resume(id, reply)));
    }
}

fn settlement(
    execution: &mut Execution,
    mut commit: StepCommit,
    defaults: &KindDefaults,
) -> Option<Result<Settlement, Failure>> {
    commit.fill_children(defaults);
    let Execution { jobs, stepping, .. } = execution;
    stepping.calls_children = commit.batch.writes.iter().any(|write| write.child_key.is_some());
    let is_unpaid = !commit.batch.writes.is_empty() || commit.batch.poll.is_some();
    stepping.unpaid_commits = stepping.unpaid_commits.saturating_add(is_unpaid.into());
    stepping.written_bytes = stepping.written_bytes.saturating_add(commit.batch.written_bytes());
    let held = jobs.first_mut()?;
    held.has_steps = true;
    Some(Settlement::of_steps(held.copy_for_step(), commit, Afterwards::GoOn))
}

/// What became of one handler's commit.
pub struct CommitAnswer {
    id: HoldId,
    reply: StepReply,
    makes_progress: bool,
}

/// For the handlers whose commits were in `load`, which is still in the outbox. `found` has the rows that it read.
pub fn answers(outbox: &Outbox, load: Load, mut found: BTreeMap<i64, Vec<StoredStep>>) -> Vec<CommitAnswer> {
    let commits = outbox.items(load).filter(|item| item.verdict.keeps_claim()).map(|item| {
        let reply = match item.verdict {
            Verdict::StepsRefused(failure) => StepReply::Refused(failure.clone()),
            _ => StepReply::Committed(found.remove(&item.held.ticket().job_id).unwrap_or_default()),
        };
        CommitAnswer { id: item.held.id, reply, makes_progress: item.verdict.makes_progress() }
    });
    commits.collect()
}

/// The steps that `load` writes or reads.
pub fn in_load(outbox: &Outbox, load: Load) -> Vec<(&Ticket, &StepBatch, Afterwards)> {
    let of_steps = outbox.items(load).filter_map(|item| match item.verdict {
        Verdict::Steps { batch, afterwards } => Some((item.held.ticket(), batch, *afterwards)),
        _ => None,
    });
    of_steps.collect()
}

/// Adds what the verdicts of `load` mean for the steps of their jobs. It must follow those verdicts.
pub fn conclude(batch: &mut Batch, outbox: &Outbox, load: Load) {
    let jobs_with = |is_wanted: fn(&Verdict) -> bool| {
        let wanted = outbox.items(load).filter(|item| item.held.has_steps && is_wanted(item.verdict));
        Vec::from_iter(wanted.map(|item| item.held.ticket().job_id))
    };
    let finished = jobs_with(|verdict| matches!(verdict, Verdict::Succeed { .. } | Verdict::Checkpoint { .. }));
    let forgiven = outbox.items(load).filter(|item| item.held.has_failed() && item.verdict.makes_progress());
    batch.extend(steps::forgive(&Vec::from_iter(forgiven.map(|item| item.held.ticket().job_id))));
    batch.extend(steps::conclude(&finished, &jobs_with(|verdict| verdict.bad_end().is_some())));
}
