//! What goes into the outbox for jobs that have started, however that ended.

use super::{
    held::Held,
    outbox::Outbox,
    settlement::{Backoff, Settlement},
    slots::{Slot, StopReason},
};
use crate::{
    engine::budget::Budget,
    model::{
        Done, Outcomes, Return, StopCause, Verdict,
        step::{Afterwards, StepCommit},
    },
};

/// Their handler has finished by itself.
pub fn finished(
    jobs: Vec<Held>,
    outcomes: Outcomes,
    outbox: &mut Outbox,
    backoff: &mut Backoff,
    budget: &mut Budget,
    now: u64,
) {
    let mut push = |outbox: &mut Outbox, settlement: Settlement| {
        let is_measured = !settlement.effects.is_empty() && budget.writes.expect_effects(settlement.held.cost.kind);
        // Another job may be waiting for this one's place, or to learn what its effects cost.
        let linger_ms = if settlement.held.is_exclusive() || is_measured { 0 } else { budget.limits.linger_ms };
        outbox.push(settlement, now.saturating_add(linger_ms));
    };
    let Outcomes { each, shared } = outcomes.for_count(jobs.len());
    let mut sharing = jobs;
    if !each.is_empty() {
        for (held, own) in std::mem::take(&mut sharing).into_iter().zip(each) {
            match own {
                Some(_) if held.is_lost => give_back_started(held, StopCause::Lost, outbox),
                Some(outcome) => push(outbox, Settlement::of(held, outcome, backoff)),
                None => sharing.push(held),
            }
        }
    }
    let Some(outcome) = shared else { return };
    // Effects that were meant for all of the jobs commit with all or none.
    let is_spoilt = sharing.iter().any(|held| held.is_lost) && outcome.as_ref().is_ok_and(Done::writes);
    for held in sharing.extract_if(.., |held| held.is_lost || is_spoilt) {
        let cause = if held.is_lost { StopCause::Lost } else { StopCause::BatchSpoilt };
        give_back_started(held, cause, outbox);
    }
    Settlement::of_shared(sharing, outcome, backoff, |settlement| push(outbox, settlement));
}

/// Its handler has stopped between steps.
pub fn parked(mut jobs: Vec<Held>, commit: StepCommit, afterwards: Afterwards, outbox: &mut Outbox) {
    let Some(mut held) = jobs.pop() else { return };
    held.has_steps = true;
    let batch = commit.batch.clone();
    let settlement = Settlement::of_steps(held.clone(), commit, afterwards);
    let refused = |failure| Settlement::plain(Verdict::Steps { batch: batch.refused(&failure), afterwards }, held);
    outbox.push(settlement.unwrap_or_else(refused), 0);
}

/// Their handler was told to stop, and has done so or been given up on.
pub fn stopped(slot: Slot, reason: StopReason, outbox: &mut Outbox, backoff: &mut Backoff) {
    for held in slot.jobs {
        match reason {
            _ if held.is_lost && reason != StopReason::TimedOut => give_back_started(held, StopCause::Lost, outbox),
            StopReason::TimedOut => outbox.push(Settlement::of_timeout(held, slot.timeout_ms, backoff), 0),
            StopReason::Lost => give_back_started(held, StopCause::Lost, outbox),
            StopReason::LeaseLapsed => give_back_started(held, StopCause::LeaseLapsed, outbox),
            StopReason::InvocationEnded => give_back_started(held, StopCause::InvocationEnded, outbox),
            StopReason::EffectsDropped(cause) => give_back_started(held, cause, outbox),
        }
    }
}

pub fn give_back_started(held: Held, cause: StopCause, outbox: &mut Outbox) {
    match held.ending().cloned() {
        Some(ending) if cause == StopCause::InvocationEnded => {
            outbox.push(Settlement::of_stopped_on_failure(held, ending), 0)
        }
        // The last line of its history holds its ending, so no other is added. record_stop.sql marks that one as suspected.
        Some(_) if cause != StopCause::EffectsSuspected => {
            outbox.give_back(held.ticket().clone(), held.lease, Return::Again)
        }
        None if held.is_unrepeatable => outbox.push(Settlement::of_only_start(held), 0),
        _ => outbox.give_back(held.ticket().clone(), held.lease, Return::Stopped(cause)),
    }
}
