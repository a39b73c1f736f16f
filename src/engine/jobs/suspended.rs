//! The handlers that have left their slots to wait for their steps' commit, and then wait for a slot again.

use std::collections::{BTreeMap, VecDeque};

use super::{execution::Execution, held::HoldId};
use crate::model::{Instant, step::StepReply};

/// Each keeps its handler's memory.
pub const MOST_SUSPENDED: usize = 1000;

/// A handler whose commit has been answered.
pub struct Resumable {
    pub id: HoldId,
    pub kind: usize,
    pub reply: StepReply,
    /// Whether a step of it has run under this claim.
    pub has_worked: bool,
    pub answered_at: Instant,
}

pub struct Suspended {
    all: BTreeMap<HoldId, Execution>,
    /// Oldest first.
    resumable: VecDeque<Resumable>,
    /// None expires before this, so that they need not all be looked at before each start.
    next_expiry: Instant,
    step_bytes: usize,
    last_answered_at: Instant,
}

impl Suspended {
    pub fn new() -> Self {
        Self {
            all: BTreeMap::new(),
            resumable: VecDeque::new(),
            next_expiry: Instant::NEVER,
            step_bytes: 0,
            last_answered_at: Instant::LONG_AGO,
        }
    }

    pub fn insert(&mut self, execution: Execution) {
        self.next_expiry = self.next_expiry.min(execution.expires_at());
        self.step_bytes = self.step_bytes.saturating_add(execution.step_bytes());
        self.all.insert(execution.id, execution);
    }

    pub fn remove(&mut self, id: HoldId) -> Option<Execution> {
        let execution = self.all.remove(&id)?;
        self.step_bytes = self.step_bytes.saturating_sub(execution.step_bytes());
        while self.resumable.front().is_some_and(|next| !self.all.contains_key(&next.id)) {
            self.resumable.pop_front();
        }
        Some(execution)
    }

    pub fn answered(&mut self, resumable: Resumable) {
        self.last_answered_at = resumable.answered_at;
        self.resumable.push_back(resumable);
    }

    pub fn last_answered_at(&self) -> Instant {
        self.last_answered_at
    }

    pub fn next(&self) -> Option<&Resumable> {
        self.resumable.front()
    }

    pub fn take_next(&mut self) -> Option<(Resumable, Execution)> {
        let next = self.resumable.pop_front()?;
        self.remove(next.id).map(|execution| (next, execution))
    }

    /// Those whose time has run out.
    pub fn expired(&mut self, now: Instant) -> Vec<HoldId> {
        if now < self.next_expiry {
            return Vec::new();
        }
        let (expired, rest): (Vec<_>, Vec<_>) = self.all.values().partition(|execution| now >= execution.expires_at());
        self.next_expiry = rest.iter().map(|execution| execution.expires_at()).fold(Instant::NEVER, Instant::min);
        expired.iter().map(|execution| execution.id).collect()
    }

    pub fn next_expiry(&self) -> Option<Instant> {
        (!self.all.is_empty()).then_some(self.next_expiry)
    }

    pub fn get(&self, id: HoldId) -> Option<&Execution> {
        self.all.get(&id)
    }

    pub fn get_mut(&mut self, id: HoldId) -> Option<&mut Execution> {
        self.all.get_mut(&id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Execution> {
        self.all.values()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Execution> {
        self.all.values_mut()
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn step_bytes(&self) -> usize {
        self.step_bytes
    }
}
