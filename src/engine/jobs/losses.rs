//! What becomes of jobs that were reclaimed, cancelled, edited or deleted while the run held them.

use std::collections::BTreeSet;

use super::{HoldId, Jobs, Outbox, Settlement, StopReason, conclusions::give_back_started};
use crate::model::{Death, Instant, Return, StopCause};

/// Stops and gives back jobs that are no longer ours, wherever they have got to. A batch handler is stopped only
/// once all its jobs are lost.
#[inline(never)]
pub fn lose(jobs: &mut Jobs, ids: &BTreeSet<HoldId>, now: Instant) {
    if ids.is_empty() {
        return;
    }
    let (mut unstarted, mut all_lost) = (jobs.prefetched.remove(|held| ids.contains(&held.id)), Vec::new());
    for execution in jobs.slots.iter_mut().chain(jobs.suspended.iter_mut()) {
        execution.jobs.iter_mut().for_each(|held| held.is_lost |= ids.contains(&held.id));
        if !execution.has_started() {
            unstarted.extend(execution.jobs.extract_if(.., |held| held.is_lost));
            jobs.to_end.extend(execution.jobs.is_empty().then_some(execution.id));
        } else if execution.jobs.iter().all(|held| held.is_lost) {
            all_lost.push(execution.id);
        }
    }
    unstarted.iter().for_each(|held| jobs.outbox.give_back_unstarted(held));
    all_lost.into_iter().for_each(|id| jobs.stop(id, StopReason::Interrupted(StopCause::Lost), now));
    let counted_before = lose_verdicts(ids, &mut jobs.outbox);
    jobs.lost = jobs.lost.saturating_add(ids.len().saturating_sub(counted_before) as u64);
}

/// The fence has refused the verdicts of `ids`. Gives how many of them had been lost once already.
fn lose_verdicts(ids: &BTreeSet<HoldId>, outbox: &mut Outbox) -> usize {
    let mut lost_before = 0_usize;
    // A job whose steps were refused is given back when its handler stops.
    let removed = outbox.remove(|held| ids.contains(&held.id)).into_iter().filter(|job| !job.verdict.keeps_claim());
    for Settlement { held, despite_edits, .. } in removed {
        let was_marked_by_a_dead_run = held.job.extras.died != Death::None;
        lost_before = lost_before.saturating_add((despite_edits && !was_marked_by_a_dead_run).into());
        if despite_edits || was_marked_by_a_dead_run {
            outbox.give_back(&held, Return::Abandon);
        } else if held.started_at.is_none() {
            outbox.give_back_unstarted(&held);
        } else {
            let cause = if ids.contains(&held.id) { StopCause::Lost } else { StopCause::BatchSpoilt };
            give_back_started(held, cause, outbox);
        }
    }
    lost_before
}
