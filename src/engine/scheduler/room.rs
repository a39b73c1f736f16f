//! Whether a run could start another job, and what it still asks for when it could not.

use super::{ClaimSize, claim_size::Purpose, memory::Memory};
use crate::{engine::jobs::Jobs, model::Instant};

/// The moments say from when the jobs in its slots count as slow. Until then, another runner would be no help.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Room {
    /// It is about to find out.
    #[default]
    Unsettled,
    Free,
    /// It has only the slot that it keeps for a queue which holds none.
    Spare(Instant),
    /// It has a free slot, but a few jobs have taken its connections or its memory.
    Cramped(Instant),
    Full(Instant),
    /// It claims no more.
    Closed,
}

impl Room {
    /// For a run that still claims. `slow_from` is that of the last job to take a slot.
    pub(super) fn of(jobs: &Jobs, memory: Memory, slow_from: Instant) -> Self {
        let slots = &jobs.slots;
        let lacks_memory = !memory.has_room_for_steps(jobs) || memory.room_for_payloads(jobs) == 0;
        if lacks_memory && slots.is_empty() {
            Self::Unsettled
        } else if slots.any_is_untaken() && (lacks_memory || slots.are_full() && slots.few_keep_the_connections()) {
            Self::Cramped(slow_from)
        } else if slots.are_full() {
            if slots.spare_is_free() { Self::Spare(slow_from) } else { Self::Full(slow_from) }
        } else if slots.free() > jobs.suspended.len() {
            Self::Free
        } else {
            Self::Unsettled
        }
    }
}

/// A claim of one job for the spare slot.
pub(super) fn claim_for_spare(usual: ClaimSize) -> ClaimSize {
    narrowed(usual, 1, Purpose::Spare { is_the_only: usual.jobs == 0 })
}

/// A claim for jobs that outrank a handler which is between two steps, if there is one.
pub(super) fn claim_for_rivals(usual: ClaimSize, jobs: &Jobs) -> Option<ClaimSize> {
    // A claim reads only as many queues as it asks for jobs, and those that hold slots come first as often as not.
    let rank = jobs.weakest_suspended()?;
    Some(narrowed(usual, jobs.queues_at_work().len().saturating_add(1), Purpose::Rivals(rank)))
}

fn narrowed(usual: ClaimSize, jobs: usize, purpose: Purpose) -> ClaimSize {
    let is_urgent = matches!(purpose, Purpose::Spare { .. });
    ClaimSize {
        jobs,
        limited_for_slots: 1,
        limited_ahead: 0,
        per_slot: 1,
        expects_to_fit: false,
        is_urgent,
        purpose,
        ..usual
    }
}
