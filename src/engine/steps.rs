//! How a run serves its jobs' steps: it gives them leave to run, times them, and puts their commits in its batches.

use std::collections::{BTreeMap, VecDeque};

use super::{
    State,
    budget::{Budget, LONGEST_ATTEMPT_MS},
    jobs::{Held, HoldId, Jobs, Load, Outbox, Settlement, Slot, Wish},
};
use crate::{
    db::Reply,
    model::{
        Error, Failure, KindDefaults, Ticket, Verdict,
        step::{Afterwards, StepBatch, StepCommit, StepReply, StepRequest, StoredStep},
    },
    sorted,
    store::{Batch, Rows, steps},
};

/// How long a commit waits for those of other jobs that are about to finish a step too.
const LINGER_MS: u64 = 2;

/// Replies that handlers have yet to be given.
pub type Replies = VecDeque<(HoldId, StepReply)>;

#[inline(never)]
pub fn requested(id: HoldId, request: StepRequest, State { setup, jobs, budget, replies, .. }: &mut State, now: u64) {
    let Some(slot) = jobs.slots.running(id) else { return };
    slot.restart_clock(&budget.time, now);
    match request {
        StepRequest::Permit { step, timeout_ms, only_once } => {
            let timeout_ms = timeout_ms.unwrap_or(slot.timeout_ms).min(LONGEST_ATTEMPT_MS);
            slot.stepping.wishes.push_back(Wish { step, timeout_ms, only_once });
        }
        StepRequest::Began(step) => slot.stepping.began(step, now),
        StepRequest::Ended(step) => slot.stepping.ended(step),
        StepRequest::Commit(commit)
            if !budget.allows_step_commit(&commit, slot.stepping.permits(), slot.stepping.has_written) =>
        {
            replies.push_back((id, StepReply::Returned));
        }
        StepRequest::Commit(commit) => match settlement(slot, commit, &setup.defaults) {
            Some(Ok(settlement)) => {
                slot.stepping.is_committing = true;
                if !settlement.effects.is_empty() {
                    budget.writes.expect_effects(settlement.held.cost.kind);
                }
                jobs.outbox.push(settlement, now.saturating_add(LINGER_MS));
            }
            Some(Err(failure)) => replies.push_back((id, StepReply::Refused(failure))),
            None => {}
        },
    }
}

fn settlement(slot: &mut Slot, mut commit: StepCommit, defaults: &KindDefaults) -> Option<Result<Settlement, Failure>> {
    commit.fill_children(defaults);
    let held = slot.jobs.first_mut()?;
    held.has_steps = true;
    Some(Settlement::of_steps(held.copy_for_step(), commit, Afterwards::GoOn))
}

/// Ends the steps that are overdue, and gives leave to those that can have it. Gives the kinds that the run can no
/// longer afford.
#[inline(never)]
pub fn advance(jobs: &mut Jobs, budget: &mut Budget, replies: &mut Replies, now: u64) -> Vec<usize> {
    let (mut connections, mut unaffordable) = (jobs.slots.free_connections(), Vec::new());
    for slot in jobs.slots.iter_mut().filter(|slot| slot.stepping.is_busy()) {
        while let Some((step, after_ms)) = slot.stepping.take_overdue(now) {
            slot.restart_clock(&budget.time, now);
            replies.push_back((slot.id, StepReply::TimedOut { step, after_ms }));
        }
        let Some(cost) = slot.jobs.first().map(|held| held.cost) else { continue };
        while let Some(wish) = slot.stepping.wishes.front() {
            // The slot has one connection of its own.
            let takes_connection = cost.fetches > 0 && slot.stepping.steps_at_work() > 0;
            let is_paid = slot.stepping.permits() == 0;
            let starts_at = if is_paid { now } else { budget.next_step_at(now) };
            let has_time = budget.time.allows_step(wish.timeout_ms, wish.only_once, is_paid, starts_at);
            if has_time && (takes_connection && connections == 0 || now < starts_at) {
                break;
            }
            let Some(wish) = slot.stepping.wishes.pop_front() else { break };
            if has_time && (is_paid || budget.pay_for_step(cost)) {
                connections = connections.saturating_sub(takes_connection.into());
                replies.push_back((slot.id, StepReply::Permitted { step: wish.step, timeout_ms: wish.timeout_ms }));
                slot.stepping.permit(wish, now);
            } else {
                unaffordable.push(cost.kind);
                replies.push_back((slot.id, StepReply::Denied(wish.step)));
            }
            slot.restart_clock(&budget.time, now);
        }
    }
    unaffordable
}

/// When the commits in the outbox must go, if it has any. Their handlers wait for them.
pub fn commits_due_at(jobs: &Jobs) -> Option<u64> {
    if !jobs.slots.iter().any(|slot| slot.stepping.is_committing) {
        return None;
    }
    if jobs.slots.iter().all(|slot| slot.stepping.waits_for_commit()) { Some(0) } else { jobs.outbox.due_at() }
}

/// The steps that `load` writes or reads.
#[inline(never)]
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

/// Answers the handlers whose commits were in `load`, which has landed and is still in the outbox.
pub fn landed(
    State { jobs, budget, replies, .. }: &mut State,
    load: Load,
    rows: Option<&Rows<steps::StepRow>>,
    reply: &Reply,
    now: u64,
) -> Result<(), Error> {
    let mut found = rows.map_or(Ok(BTreeMap::new()), |rows| steps::found(rows, reply))?;
    let commits = jobs.outbox.items(load).filter(|item| item.verdict.keeps_claim());
    let mut answers: BTreeMap<_, _> = sorted::collect(
        commits.map(|item| (item.held.id, (answer(item.held, item.verdict, &mut found), item.verdict))),
    );
    for slot in jobs.slots.iter_mut() {
        if let Some((answer, verdict)) = answers.remove(&slot.id) {
            slot.jobs.iter_mut().filter(|_| verdict.makes_progress()).for_each(Held::forgive);
            slot.stepping.has_written |= matches!(verdict, Verdict::Steps { batch, .. } if !batch.writes.is_empty());
            slot.stepping.is_committing = false;
            slot.restart_clock(&budget.time, now);
            replies.push_back((slot.id, answer));
        }
    }
    Ok(())
}

fn answer(held: &Held, verdict: &Verdict, found: &mut BTreeMap<i64, Vec<StoredStep>>) -> StepReply {
    match verdict {
        Verdict::StepsRefused(failure) => StepReply::Refused(failure.clone()),
        _ => StepReply::Committed(found.remove(&held.ticket().job_id).unwrap_or_default()),
    }
}
