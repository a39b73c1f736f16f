//! The handlers that are at work, of which there may be `D1Q_CONCURRENCY`.

use super::{
    execution::{Execution, Phase},
    held::{Held, HoldId},
};
use crate::model::Instant;

/// What a run that has its invocation to itself leaves its handlers. The sixth is for its own calls.
pub const CONNECTIONS: usize = 5;

pub struct Slots {
    size: usize,
    /// How many connections they may keep between them.
    pub connections: usize,
    taken: Vec<Execution>,
    /// While every other runner is full, the queues whose jobs they hold. One slot and its connection are then *spare*:
    /// they count as taken, and only a queue that holds no slot anywhere may have them.
    crowd: Option<Vec<String>>,
}

impl Slots {
    pub fn new(size: usize) -> Self {
        Self { size, connections: size, taken: Vec::new(), crowd: None }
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
        self.usual(self.size).saturating_sub(self.taken.len())
    }

    /// Whether one is free, if only the spare one.
    pub fn any_is_untaken(&self) -> bool {
        self.taken.len() < self.size
    }

    pub fn keep_spare(&mut self, crowd: Option<Vec<String>>) {
        self.crowd = crowd;
    }

    pub fn spare_is_free(&self) -> bool {
        self.crowd.is_some() && self.any_is_untaken() && self.kept_connections() < self.connections
    }

    pub fn queues_elsewhere(&self) -> impl Iterator<Item = &str> {
        self.crowd.iter().flatten().map(String::as_str)
    }

    /// Whether fewer handlers keep connections than could, if each had only one.
    pub fn few_keep_the_connections(&self) -> bool {
        self.connected().count() < self.kept_connections().min(CONNECTIONS)
    }

    /// Whether the slots, or the connections, are all taken.
    pub fn are_full(&self) -> bool {
        self.free() == 0 || self.free_connections() == 0
    }

    pub fn has_suspect(&self) -> bool {
        self.taken.first().and_then(|execution| execution.jobs.first()).is_some_and(Held::is_suspect)
    }

    /// The latest moment at which one can still be taken.
    pub fn over_at(&self, now: Instant) -> Instant {
        self.taken.iter().map(|execution| execution.over_at(now)).fold(now, Instant::max)
    }

    pub fn kept_connections(&self) -> usize {
        self.kept_by(|_| true)
    }

    pub fn free_connections(&self) -> usize {
        self.usual(self.connections).saturating_sub(self.kept_connections())
    }

    /// Whether every connection has been taken since before `moment`.
    pub fn connections_stuck_since(&self, moment: Instant) -> bool {
        self.kept_by(|execution| execution.seated_at < moment) >= self.usual(self.connections)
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
            let slots = self.usual(self.size).saturating_sub(self.taken.iter().filter(keeps).count());
            let connections = self.usual(self.connections).saturating_sub(self.kept_by(keeps));
            if need_connections { slots.min(connections) } else { slots }
        };
        (left_by(&|_| true), left_by(&|execution| execution.seated_at < moment))
    }

    /// So many slots or connections, less the spare one.
    fn usual(&self, all: usize) -> usize {
        all.saturating_sub(self.crowd.is_some().into())
    }

    fn kept_by(&self, is_counted: impl Fn(&&Execution) -> bool) -> usize {
        self.taken.iter().filter(is_counted).map(Execution::connections).fold(0, usize::saturating_add)
    }

    fn connected(&self) -> impl Iterator<Item = &Execution> {
        self.taken.iter().filter(|execution| execution.needs_connection)
    }
}
