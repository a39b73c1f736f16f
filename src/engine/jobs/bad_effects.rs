//! What becomes of jobs whose effects spoil their batches, or may do so.

use super::{Jobs, Settlement, conclusions, settlement::verdict_on, slots::StopReason};
use crate::{
    engine::budget::Timetable,
    model::{Failure, StopCause, Verdict},
};

/// How many jobs a failed search for bad effects leaves to run alone. Each will cost two calls.
const MOST_SUSPECTS: usize = 16;

/// Fails the job at `place` among those in the outbox that have effects.
pub fn blame(jobs: &mut Jobs, place: usize, failure: Failure) {
    jobs.outbox.blame(place, |Settlement { held, verdict, .. }, tied| match verdict {
        _ if verdict.keeps_claim() => Verdict::StepsRefused(failure.clone()),
        Verdict::Steps { batch, afterwards } => {
            Verdict::Steps { batch: batch.clone().refused(&failure), afterwards: *afterwards }
        }
        _ => verdict_on(held, failure.clone(), tied, &mut jobs.backoff),
    });
}

/// As [`blame`], for effects whose batches went missing with `error`. That may be D1's fault.
pub fn blame_for_absence(jobs: &mut Jobs, place: usize, error: &str) {
    blame(jobs, place, Failure::retry(format!("its effects were not applied: {error}")));
}

/// Drops the effects that might yet spoil a batch, for when no calls are left to find out.
#[inline(never)]
pub fn drop_unproven_effects(jobs: &mut Jobs, time: &Timetable, now: u64) {
    // Given back for nothing, it would spend the next run's calls in the same way, and so on for ever.
    if let Some((place, error)) = jobs.outbox.take_suspect() {
        blame_for_absence(jobs, place, &error);
    }
    let suspects = if jobs.outbox.search.has_begun() { MOST_SUSPECTS } else { 0 };
    for (place, Settlement { held, verdict, .. }) in jobs.outbox.remove_unproven().into_iter().enumerate() {
        let cause = if place < suspects { StopCause::EffectsSuspected } else { StopCause::EffectsUnproven };
        if !verdict.keeps_claim() {
            conclusions::give_back_started(held, cause, &mut jobs.outbox);
        } else if jobs
            .slots
            .running(held.id)
            .is_some_and(|slot| slot.stop(StopReason::EffectsDropped(cause), time, now))
        {
            jobs.stops.push(held.id);
        }
    }
}
