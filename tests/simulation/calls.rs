//! Who waits for whom through calls: the trees that a cancel reaches, and circles.

use std::collections::BTreeSet;

use crate::state::State;

impl State {
    fn callers(&self, id: i64) -> impl Iterator<Item = i64> {
        self.stepping.calls.iter().filter(move |(_, child)| *child == id).map(|(caller, _)| *caller)
    }

    /// Whether a cancelled job is above this one, with only pending jobs between. No child of a storm has two callers.
    pub fn is_cancelled_above(&self, id: i64) -> bool {
        !self.reprieved.contains(&id) && self.has_cancelled_caller(id)
    }

    /// The jobs that have been revived below a cancelled one, which is to ask for them to run in spite of it.
    pub fn follow_reprieves(&mut self, before: &Self) {
        self.reprieved = before.reprieved.clone();
        let is_revived = |id: &i64| {
            let has_ended = before.jobs.get(id).is_some_and(|old| !old.is("pending"));
            before.reprieved.contains(id) || has_ended && self.jobs.get(id).is_some_and(|job| job.is("pending"))
        };
        let children = self.stepping.calls.iter().map(|(_, child)| *child);
        self.reprieved = children.filter(is_revived).filter(|id| self.has_cancelled_caller(*id)).collect();
    }

    fn has_cancelled_caller(&self, id: i64) -> bool {
        self.callers(id).any(|caller| {
            self.jobs[&caller].is("cancelled") || self.jobs[&caller].is("pending") && self.is_cancelled_above(caller)
        })
    }

    /// The pending jobs that `id` waits for. Its line and its group hold it back only once it is due.
    fn awaited_by(&self, id: i64, now: u64) -> impl Iterator<Item = i64> {
        let (links, is_due) = (&self.jobs[&id].links, self.jobs[&id].progress.due_at <= now as i64);
        let pending = self.jobs.iter().filter(|(_, job)| job.is("pending"));
        let awaited = pending.filter(move |(other, job)| {
            let is_ahead = **other < id && links.serial_key.is_some() && job.links.serial_key == links.serial_key;
            let is_member = links.after_group.is_some() && job.links.group_key == links.after_group;
            is_due && (is_ahead || is_member) || self.stepping.calls.contains(&(id, **other))
        });
        awaited.map(|(other, _)| *other)
    }

    /// All that `id` waits for, however indirectly.
    pub fn waits_of(&self, id: i64, now: u64) -> BTreeSet<i64> {
        let (mut found, mut next) = (BTreeSet::new(), vec![id]);
        while let Some(id) = next.pop() {
            next.extend(self.awaited_by(id, now).filter(|other| found.insert(*other)));
        }
        found
    }

    /// A caller and its child, where all that the child waits for waits for the caller. If it also waits for some job
    /// outside the circle, then it is not the circle that holds it.
    pub fn call_in_a_circle(&self, now: u64) -> Option<(i64, i64)> {
        self.stepping.calls.iter().copied().find(|(caller, child)| {
            if !self.jobs.get(child).is_some_and(|job| job.is("pending")) {
                return false;
            }
            let awaited = self.waits_of(*child, now);
            awaited.contains(caller) && awaited.iter().all(|id| self.waits_of(*id, now).contains(child))
        })
    }
}
