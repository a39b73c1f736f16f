//! The directory of lanes, which leads a claim to the queues that have both work and room once a kind has many.
//!
//! Jobs and limits change by plain SQL, with no trigger, so the directory follows them from the traces that they leave.
//! Its entries are hints. The claim checks every limit itself, and an entry that is wrong is corrected when it is met.

use std::collections::BTreeSet;

use super::{Batch, query, survey};
use crate::{db::Statement, text};

/// The part of the directory that a claim needs.
#[derive(Clone, Copy)]
pub struct Front<'a> {
    /// A JSON array.
    pub kinds: &'a str,
    pub last_queue: Option<&'a str>,
    /// How many lanes of each kind.
    pub lanes: usize,
    /// As in the claim's `Ask`.
    pub slots_held: &'a str,
    pub slow_queues: &'a str,
}

/// Enters the lanes that have gained work or room. The batch has ended its claims on jobs of the `released` queues.
#[inline(never)]
pub fn follow(batch: &mut Batch, released: &BTreeSet<&str>, opens_tick: bool, daily_writes: u64) {
    let surveyed = if opens_tick { survey::LANES_A_TICK } else { 0 };
    batch.push(query!(enter_lanes, released = text::json(released), surveyed, daily_writes));
    batch.extend([query!(watch_queues, daily_writes), query!(acknowledge_queues, daily_writes)]);
    batch.push(query!(forget_deleted_queues));
}

/// Goes between [`follow`] and a claim for so many `jobs`.
pub(super) fn choose(
    Front { kinds, last_queue, lanes, slots_held, slow_queues }: Front,
    jobs: usize,
) -> [Statement; 4] {
    [
        query!(restart_scan),
        query!(scan_lanes, kinds, jobs),
        query!(reopen_lanes),
        query!(choose_lanes, kinds, last_queue, lanes, slots_held, slow_queues),
    ]
}

/// Goes after the claim, so that no later one passes the same wrong entries.
pub(super) fn correct(Front { kinds, last_queue, lanes, slots_held, slow_queues }: Front) -> [Statement; 2] {
    [
        query!(move_lanes, kinds, last_queue, lanes, slots_held, slow_queues),
        query!(drop_lanes, kinds, last_queue, lanes, slots_held, slow_queues),
    ]
}

/// For a change that leaves no trace.
pub(super) fn forget_position() -> Statement {
    query!(forget_position)
}
