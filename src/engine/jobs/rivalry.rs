//! Who may have a slot when none is to be had in turn. A queue that holds none may have the spare one. And between two
//! steps a job makes way for a rival: one of a higher priority, or of a queue that holds fewer slots.

use std::collections::BTreeSet;

use super::{Execution, Held, Jobs, fairness::QueueId};

/// With more suspended handlers than this, their steps are quick, and slots come free without anyone making way.
const SAMPLE: usize = 64;

/// What a job must beat to take a suspended handler's slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank {
    pub priority: i32,
    /// How many slots its queue holds.
    pub slots: usize,
}

impl Jobs {
    /// The queues that have a handler.
    pub fn queues_at_work(&self) -> BTreeSet<QueueId> {
        self.slots.iter().chain(self.suspended.iter().take(SAMPLE)).map(|execution| execution.queue).collect()
    }

    /// The slots that `queue` has, and the free ones that its suspended handlers are about to take back.
    pub fn slots_held_by(&self, queue: QueueId) -> usize {
        let suspended = self.suspended.iter().take(SAMPLE).filter(|execution| execution.queue == queue);
        self.fairness.slots(queue).saturating_add(suspended.take(self.slots.free()).count())
    }

    pub fn may_have_spare(&self, held: &Held) -> bool {
        self.slots.spare_is_free()
            && self.fairness.slots(held.queue) == 0
            && !self.suspended.iter().take(SAMPLE).any(|execution| execution.queue == held.queue)
            && !self.slots.queues_elsewhere().any(|name| name.eq_ignore_ascii_case(&held.job.queue))
    }

    pub fn weakest_suspended(&self) -> Option<Rank> {
        let weakest = self.suspended.iter().take(SAMPLE).min_by_key(|execution| execution.priority)?;
        let peers = self.suspended.iter().take(SAMPLE).filter(|execution| execution.priority == weakest.priority);
        let queues = BTreeSet::from_iter(peers.map(|execution| execution.queue));
        Some(Rank {
            priority: weakest.priority,
            slots: queues.into_iter().map(|queue| self.slots_held_by(queue)).max()?,
        })
    }

    pub fn is_rival(&self, held: &Held, suspended: &Execution) -> bool {
        let holds_fewer = || self.slots_held_by(held.queue).saturating_add(1) < self.slots_held_by(suspended.queue);
        held.priority() > suspended.priority
            || held.priority() == suspended.priority && held.queue != suspended.queue && holds_fewer()
    }
}
