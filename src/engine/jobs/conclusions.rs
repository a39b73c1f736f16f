//! What goes into the outbox for jobs that have started, however that ended.

use super::{
    execution::{Execution, StopReason},
    held::Held,
    outbox::Outbox,
    settlement::{RetryDelays, Settlement},
};
use crate::model::{
    Done, Failure, Instant, Outcomes, Return, StopCause, Verdict,
    step::{Afterwards, StepCommit},
};

/// Their handler has finished by itself.
pub fn finished(jobs: Vec<Held>, outcomes: Outcomes, outbox: &mut Outbox, delays: &mut RetryDelays) {
    let push = |outbox: &mut Outbox, settlement: Settlement| {
        // Another job may be waiting for this one's place. Otherwise the scheduler says when it is due.
        let due_at = if settlement.held.is_exclusive() { Instant::LONG_AGO } else { Instant::NEVER };
        outbox.push(settlement, due_at);
    };
    let Outcomes { each, shared } = outcomes.for_count(jobs.len());
    let mut sharing = jobs;
    if !each.is_empty() {
        for (held, own) in std::mem::take(&mut sharing).into_iter().zip(each) {
            match own {
                Some(_) if held.is_lost => give_back_started(held, StopCause::Lost, outbox),
                Some(outcome) => push(outbox, Settlement::of(held, outcome, delays)),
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
    Settlement::of_shared(sharing, outcome, delays, |settlement| push(outbox, settlement));
}

/// Its handler has stopped between steps.
pub fn parked(mut jobs: Vec<Held>, commit: StepCommit, afterwards: Afterwards, outbox: &mut Outbox) {
    let Some(mut held) = jobs.pop() else { return };
    held.has_steps = true;
    let batch = commit.batch.clone();
    let settlement = Settlement::of_steps(held.clone(), commit, afterwards);
    let refused = |failure| Settlement::plain(Verdict::Steps { batch: batch.refused(&failure), afterwards }, held);
    outbox.push(settlement.unwrap_or_else(refused), Instant::LONG_AGO);
}

/// Their handler was told to stop, and has done so or been given up on.
pub fn stopped(execution: Execution, reason: StopReason, outbox: &mut Outbox, delays: &mut RetryDelays) {
    for held in execution.jobs {
        match reason {
            StopReason::TimedOut => {
                outbox.push(Settlement::of_timeout(held, execution.timeout_ms, delays), Instant::LONG_AGO)
            }
            _ if held.is_lost => give_back_started(held, StopCause::Lost, outbox),
            StopReason::Greedy(shortage) => {
                outbox.push(Settlement::of(held, Err(Failure::Fatal(shortage.text())), delays), Instant::LONG_AGO)
            }
            StopReason::Interrupted(cause) => give_back_started(held, cause, outbox),
        }
    }
}

pub fn give_back_started(held: Held, cause: StopCause, outbox: &mut Outbox) {
    match held.ending().cloned() {
        Some(ending) if cause == StopCause::InvocationEnded => {
            outbox.push(Settlement::of_stopped_on_failure(held, ending), Instant::LONG_AGO)
        }
        None if held.is_unrepeatable => outbox.push(Settlement::of_only_start(held, Some(cause)), Instant::LONG_AGO),
        _ => outbox.give_back(&held, Return::Stopped(cause)),
    }
}
