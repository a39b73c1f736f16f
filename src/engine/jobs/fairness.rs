//! How the queues share a run's slots.
//!
//! A free slot goes to the queue that holds fewest. That alone would not protect a queue of quick jobs from one whose
//! jobs hang, since the quick one runs out of prefetched jobs between claims. So while it has more, a slot waits for
//! it, and a slow queue's jobs are claimed only for slots that they can get.

use std::collections::BTreeMap;

use super::{execution::Execution, held::Held};
use crate::model::Instant;

/// A queue's place among those that a run has met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueueId(usize);

#[derive(Default)]
pub struct Fairness {
    /// Names in lower case, since the column ignores case.
    ids: BTreeMap<String, QueueId>,
    queues: Vec<QueueUse>,
    /// The queue and priority of the last job that finished quickly.
    last_quick: Option<(QueueId, i32)>,
    /// The queue whose turn came last in a claim.
    last_claimed: Option<QueueId>,
}

struct QueueUse {
    name: String,
    slots: usize,
    /// It counts as a queue of quick jobs until then.
    quick_until: Instant,
    /// A job of it has recently left its slot after a long time, and that counts until then.
    slow_until: Instant,
}

impl Fairness {
    pub fn id_of(&mut self, name: &str) -> QueueId {
        // A plain backlog has one queue, and is spared the lookup.
        if self.queues.first().is_some_and(|first| first.name == name) {
            return QueueId(0);
        }
        *self.ids.entry(name.to_ascii_lowercase()).or_insert_with(|| {
            self.queues.push(QueueUse {
                name: name.into(),
                slots: 0,
                quick_until: Instant::LONG_AGO,
                slow_until: Instant::LONG_AGO,
            });
            QueueId(self.queues.len().saturating_sub(1))
        })
    }

    pub fn name(&self, queue: QueueId) -> &str {
        self.queues.get(queue.0).map_or("", |queue| &queue.name)
    }

    pub fn claimed_last(&mut self, name: &str) {
        self.last_claimed = Some(self.id_of(name));
    }

    pub fn last_claimed(&self) -> Option<&str> {
        self.last_claimed.map(|queue| self.name(queue))
    }

    pub fn slots(&self, queue: QueueId) -> usize {
        self.queues.get(queue.0).map_or(0, |queue| queue.slots)
    }

    /// The slots that it holds and another queue might want.
    pub fn slots_contested(&self, queue: QueueId) -> usize {
        if self.is_contested() { self.slots(queue) } else { 0 }
    }

    pub fn is_contested(&self) -> bool {
        self.queues.len() > 1
    }

    pub fn took_slot(&mut self, queue: QueueId) {
        if let Some(queue) = self.queues.get_mut(queue.0) {
            queue.slots = queue.slots.saturating_add(1);
        }
    }

    /// A job is quick if it left its slot within `horizon_ms`.
    pub fn left_slot(&mut self, execution: &Execution, horizon_ms: u64, now: Instant) {
        let Some(queue) = self.queues.get_mut(execution.queue.0) else { return };
        let until = now + horizon_ms;
        queue.slots = queue.slots.saturating_sub(1);
        if now - execution.seated_at <= horizon_ms {
            (queue.quick_until, self.last_quick) = (until, Some((execution.queue, execution.priority)));
        } else {
            queue.slow_until = until;
        }
    }

    /// Until when some queue counts as quick.
    pub fn any_quick_until(&self) -> Option<Instant> {
        self.last_quick.map(|(queue, _)| self.quick_until(queue))
    }

    /// Whether `held` should leave a free slot to a quick queue that holds fewer, and whose jobs are yet to be claimed.
    pub fn must_yield(&self, held: &Held, now: Instant) -> bool {
        self.last_quick.is_some_and(|(quick, priority)| {
            let is_contest = now < self.quick_until(quick) && now >= self.quick_until(held.queue);
            is_contest && priority >= held.priority() && self.slots(quick) < self.slots(held.queue)
        })
    }

    /// The queues that are slow beside a quick one, among those that hold slots or recently did.
    pub fn slow_queues(&self, now: Instant) -> impl Iterator<Item = QueueId> {
        let is_contest = self.any_quick_until().is_some_and(|until| now < until);
        let is_slow = move |queue: &QueueUse| now >= queue.quick_until && (queue.slots > 0 || now < queue.slow_until);
        let queues = self.queues.iter().enumerate().take_while(move |_| is_contest);
        queues.filter(move |(_, queue)| is_slow(queue)).map(|(place, _)| QueueId(place))
    }

    fn quick_until(&self, queue: QueueId) -> Instant {
        self.queues.get(queue.0).map_or(Instant::LONG_AGO, |queue| queue.quick_until)
    }
}
