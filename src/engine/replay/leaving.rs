//! When a job with steps leaves its run: to end, to sleep or to be handed back.

use super::{
    Advance, Replay,
    patience::Stay,
    races,
    step::{Step, StepPhase},
};
use crate::{
    engine::jobs::Exit,
    model::{
        Instant,
        step::{Afterwards, Sort, StepCommit, StepRequest, StepState},
    },
};

impl Replay {
    /// There is nothing to do until `moment`, or until a wait ends if that is sooner.
    pub(super) fn until(&self, moment: Option<Instant>, now: Instant) -> Advance {
        let wakes = self.steps.values().filter_map(|step| step.wait()?.wakes_at).filter(|at| *at > now);
        Advance::Until(wakes.chain(moment).min())
    }

    /// The handler is being stopped. Gives the work that it has done and not yet asked to commit, and takes back the
    /// marks of steps whose work has not begun.
    pub fn cut_off(&mut self, now: Instant) -> Option<StepCommit> {
        let in_flight = self.commits.in_flight.iter().flat_map(|flight| &flight.steps);
        let being_marked = in_flight.filter(|(id, _)| self.steps.get(id).is_some_and(Step::has_permit));
        let cleared = self.steps.values().filter(|step| matches!(step.phase, StepPhase::Cleared));
        let unmarks =
            Vec::from_iter(cleared.filter_map(|step| step.row.seq()).chain(being_marked.map(|(_, seq)| *seq)));
        let is_done = |step: &Step| {
            step.row.sort == Sort::Do && matches!(step.phase, StepPhase::Unwritten(_)) && !step.has_permit()
        };
        let done = Vec::from_iter(self.steps.iter().filter(|(_, step)| is_done(step)).map(|(id, _)| *id));
        let mut commit = self.commits.last(&mut self.steps, done, &self.rules.round, now);
        if !unmarks.is_empty() {
            commit.get_or_insert_default().batch.unmarks = unmarks;
        }
        commit
    }

    /// No step is at work, and no commit is in flight.
    pub(super) fn leave(&mut self, now: Instant, has_requests: impl Fn() -> bool) -> Advance {
        if let Some(exit) = self.forced_exit.take() {
            return Advance::Exit(exit);
        }
        self.commits.send_all();
        let unwritten = if self.is_closing { self.next_commit(now) } else { None };
        if let (None, Some(outcomes)) = (&unwritten, self.outcomes.take()) {
            return Advance::Exit(Exit::Finished(outcomes));
        }
        let is_deferred = self.steps.values().any(|step| step.is_wanted() && matches!(step.phase, StepPhase::Deferred));
        // A job that was only resting has nothing to be handed back for.
        let only_rested = || self.commits.was_resting() && self.steps.values().all(Step::is_idle);
        if self.is_closing && !only_rested() || is_deferred || unwritten.is_some() {
            return Advance::Exit(Exit::Parked(unwritten.unwrap_or_default(), Afterwards::HandBack));
        }
        let waits = Vec::from_iter(self.steps.values().filter(|step| step.wait().is_some() && step.is_awaited()));
        if waits.is_empty() && !self.is_closing {
            return self.until(None, now);
        }
        let stay = if self.is_closing {
            Stay::No
        } else {
            self.patience.stay(&waits, has_requests() || races::has_busy_branch(&self.steps), &self.rules.defaults, now)
        };
        match stay {
            Stay::No => return self.park(),
            Stay::Until(moment) => return self.until(Some(moment), now),
            Stay::Fail(failure) => return Advance::Exit(super::failed(failure)),
            Stay::PollNow => self.requests.push(StepRequest::Commit(self.commits.poll(&self.steps))),
            Stay::Rest(moment) => {
                self.commits.rest_until(moment);
                self.requests.push(StepRequest::Rest);
            }
        }
        self.until(self.commits.poll_at(), now)
    }

    /// Only the waits that the handler still wants may wake the job.
    fn park(&mut self) -> Advance {
        let mut commit = StepCommit::default();
        let begun = self.steps.values().map(|step| (step.row.clone(), step.is_wanted()));
        for (row, is_wanted) in begun.chain(self.matching.unmatched_rows().map(|row| (row, false))) {
            if row.is(if is_wanted { StepState::Abandoned } else { StepState::Waiting }) {
                commit.batch.writes.push(self.commits.set_waiting(&row, is_wanted));
            }
        }
        Advance::Exit(Exit::Parked(commit, Afterwards::Wait))
    }
}
