//! The handlers that are at work, of which there may be `D1Q_CONCURRENCY`.

use super::{
    execution::{Execution, Phase},
    held::{Held, HoldId},
};
use crate::model::Instant;

pub struct Slots {
    size: usize,
    /// How many connections they may keep between them.
    pub connections: usize,
    taken: Vec<Execution>,
}

impl Slots {
    pub fn new(size: usize) -> Self {
        Self { size, connections: size, taken: Vec::new() }
    }

    pub fn take(&mut self, execution: Execution) {
        self.taken.push(execution);
    }

    pub fn vacate(&mut self, id: HoldId) -> Option<Execution> {
        Some(self.taken.remove(self.taken.iter().position(|execution| execution.id == id)?))
    }

    pub fn get_mut(&mut self, id: HoldId) -> Option<&mut Execution> {
        self.taken.iter_mut().find(|execution| execution.id == id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Execution> {
        self.taken.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Execution> {
        self.taken.iter_mut()
    }

    pub fn in_phase(&self, phase: Phase) -> impl Iterator<Item = &Execution> {
        self.taken.iter().filter(move |execution| execution.phase() == phase)
    }

    pub fn is_empty(&self) -> bool {
        self.taken.is_empty()
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn free(&self) -> usize {
        self.size.saturating_sub(self.taken.len())
    }

    /// Whether the slots, or the connections, are all taken.
    pub fn are_full(&self) -> bool {
        self.free() == 0 || self.free_connections() == 0
    }

    /// How many jobs like the present ones can run at once.
    pub fn usable(&self) -> usize {
        if self.free_connections() > 0 { self.size } else { self.size.min(self.connections) }
    }

    pub fn has_suspect(&self) -> bool {
        self.taken.first().and_then(|execution| execution.jobs.first()).is_some_and(Held::is_suspect)
    }

    /// The latest moment at which one can still be taken.
    pub fn over_at(&self, now: Instant) -> Instant {
        self.taken.iter().map(|execution| execution.over_at(now)).fold(now, Instant::max)
    }

    pub fn kept_connections(&self) -> usize {
        self.taken.iter().map(Execution::connections).fold(0, usize::saturating_add)
    }

    pub fn free_connections(&self) -> usize {
        self.connections.saturating_sub(self.kept_connections())
    }

    /// Whether every connection has been taken since before `moment`.
    pub fn connections_stuck_since(&self, moment: Instant) -> bool {
        self.connected().filter(|execution| execution.seated_at < moment).count() >= self.connections
    }

    /// When the last connection was taken, if that has left slots that only jobs which need none can use.
    pub fn connections_ran_out_at(&self) -> Option<Instant> {
        let last_taken_at = self.connected().map(|execution| execution.seated_at).max();
        last_taken_at.filter(|_| self.free() > 0 && self.free_connections() == 0)
    }

    /// How many slots are worth claiming for: those that are free, and those together with the ones that were taken
    /// since `moment` and so may soon be. Jobs that `need_connections` have only those, and the rest would go back unrun.
    pub fn free_and_moving_since(&self, moment: Instant, need_connections: bool) -> (usize, usize) {
        let need_connections = need_connections && !self.connections_stuck_since(moment);
        let left_by = |keeps: &dyn Fn(&&Execution) -> bool| {
            let slots = self.size.saturating_sub(self.taken.iter().filter(keeps).count());
            let connections = self.connections.saturating_sub(self.connected().filter(keeps).count());
            if need_connections { slots.min(connections) } else { slots }
        };
        (left_by(&|_| true), left_by(&|execution| execution.seated_at < moment))
    }

    fn connected(&self) -> impl Iterator<Item = &Execution> {
        self.taken.iter().filter(|execution| execution.needs_connection)
    }
}
