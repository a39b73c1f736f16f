//! What becomes of jobs whose effects spoil their batches, or may do so.

use std::collections::BTreeSet;

use super::{Held, Jobs, Settlement, StopReason, conclusions, settlement::verdict_on};
use crate::{
    model::{Failure, Instant, StopCause, Verdict},
    sorted,
};

/// Fails the job at `place` among those in the outbox that have effects.
pub fn blame(jobs: &mut Jobs, place: usize, failure: Failure) {
    jobs.outbox.blame(place, |Settlement { held, verdict, .. }, tied| match verdict {
        _ if verdict.keeps_claim() => Verdict::StepsRefused(failure.clone()),
        Verdict::Steps { batch, afterwards } => {
            Verdict::Steps { batch: batch.clone().refused(&failure), afterwards: *afterwards }
        }
        _ => verdict_on(held, failure.clone(), tied, &mut jobs.delays),
    });
}

/// Gives back the jobs with effects that `is_chosen` picks, for when no calls are left to find out which are bad.
#[inline(never)]
pub fn give_back_untried(jobs: &mut Jobs, is_chosen: impl Fn(&Held) -> bool, now: Instant) {
    let untried = jobs.outbox.untried_effects().filter(|held| is_chosen(held));
    let ids: BTreeSet<_> = sorted::collect(untried.map(|held| held.id));
    for Settlement { held, verdict, .. } in jobs.outbox.remove(|held| ids.contains(&held.id)) {
        if verdict.keeps_claim() {
            jobs.stop(held.id, StopReason::Interrupted(StopCause::EffectsUntried), now);
        } else {
            conclusions::give_back_started(held, StopCause::EffectsUntried, &mut jobs.outbox);
        }
    }
}
