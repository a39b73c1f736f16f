//! What holds a job back, worked out from the columns that users write and from no bookkeeping of d1q's.

use crate::{limits::Limits, state::State};

#[derive(Clone, Debug, PartialEq)]
pub struct Links {
    pub serial_key: Option<String>,
    pub group_key: Option<String>,
    pub after_group: Option<String>,
    pub despite_failures: bool,
}

/// The job that another waits for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blocker {
    AheadInLine(i64),
    Member(i64),
    /// An undo, or a child, that a retry waits for before it goes back.
    Rewind(i64),
}

impl State {
    pub fn limits(&self, queue: &str) -> Limits {
        self.queues.limits(queue)
    }

    pub fn blocker(&self, id: i64) -> Option<Blocker> {
        let Links { serial_key, after_group, despite_failures, .. } = &self.jobs.get(&id)?.links;
        let ahead = (self.jobs.range(..id))
            .find(|(_, job)| serial_key.is_some() && job.links.serial_key == *serial_key && job.is("pending"));
        let member = (self.jobs.iter())
            .filter(|(_, job)| after_group.is_some() && job.links.group_key == *after_group)
            .find(|(_, job)| job.is("pending") || !despite_failures && (job.is("failed") || job.is("unknown")));
        let linked = ahead.map(|(id, _)| Blocker::AheadInLine(*id)).or(member.map(|(id, _)| Blocker::Member(*id)));
        linked.or_else(|| self.unfinished_undos(id).next().or_else(|| self.holder_of_rewind(id)).map(Blocker::Rewind))
    }

    /// Whether a pending job follows the group of this one.
    pub fn is_followed(&self, id: i64) -> bool {
        let group = &self.jobs[&id].links.group_key;
        group.is_some() && self.jobs.values().any(|job| job.is("pending") && job.links.after_group == *group)
    }

    /// Whether a limit, or a live claim on it or its line, may keep a run from a job for now.
    pub fn may_be_taken_up(&self, id: i64, now: u64) -> bool {
        let (job, mut live) = (&self.jobs[&id], self.claims.iter().filter(|(_, it)| it.lease_until >= now as i64));
        let (limits, line) = (self.limits(&job.queue), &job.links.serial_key);
        limits.max_running.is_some()
            || limits.rate.is_some()
            || live.any(|(claimed, claim)| *claimed == id || line.is_some() && claim.line == *line)
    }

    /// Brings up to date what no single state shows: periods, and claims that have been blocked all their life.
    pub fn follow_claims(&mut self, before: &Self, now: u64) {
        let claimed: Vec<_> = self.claimed_since(before).map(|(id, _)| id).collect();
        for id in &claimed {
            let (queue, claim) = (&self.jobs[id].queue, self.claims.get_mut(id).unwrap());
            let Some(holder) = &mut claim.holder else { continue };
            holder.limits = self.queues.limits(queue);
            holder.period = self.queues.charge(queue, (*id, claim.token), now);
        }
        let unproven = self.claims.keys().filter(|id| claimed.contains(id) || before.held_up.contains_key(id));
        self.held_up = unproven.filter_map(|id| Some((*id, self.blocker(*id)?))).collect();
        let unproven = self.claims.keys().filter(|id| claimed.contains(id) || before.doomed.contains(id));
        self.doomed = unproven.copied().filter(|id| self.is_cancelled_above(*id)).collect();
    }
}
