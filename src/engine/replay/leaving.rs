//! When a job with steps leaves its run: to end, to sleep or to be handed back.

use super::{
    Advance, Replay,
    step::{Interest, Step, StepPhase, Wait},
};
use crate::{
    engine::jobs::Exit,
    model::{
        Instant, Outcome,
        step::{Afterwards, Sort, StepCommit, StepState},
    },
};

/// How long a handler may be silent after a result, with a wait still open, before it is taken to be waiting for that.
/// It may instead have left the wait behind, and be busy outside any step.
const SILENCE_MS: u64 = 1000;

impl Replay {
    fn waits(&self) -> impl Iterator<Item = (&Step, &Wait)> {
        self.steps.values().filter(|step| step.is_wanted()).filter_map(|step| match &step.phase {
            StepPhase::Waiting(wait) => Some((step, wait)),
            _ => None,
        })
    }

    pub(super) fn until_a_wait_ends(&self, now: Instant) -> Advance {
        Advance::Until(self.waits().filter_map(|(_, wait)| wait.wakes_at).filter(|at| *at > now).min())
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
        let mut commit = self.commits.last(&mut self.steps, done.into_iter(), &self.rules.round, now);
        if !unmarks.is_empty() {
            commit.get_or_insert_default().batch.unmarks = unmarks;
        }
        commit
    }

    /// No step is at work, and no commit is in flight.
    pub(super) fn leave(&mut self, now: Instant) -> Advance {
        if let Some(failure) = self.fatal_error.take() {
            return Advance::Exit(Exit::Finished(Outcome::Err(failure).into()));
        }
        self.commits.send_all();
        let unwritten = if self.is_closing { self.next_commit(now) } else { None };
        if let (None, Some(outcomes)) = (&unwritten, self.outcomes.take()) {
            return Advance::Exit(Exit::Finished(outcomes));
        }
        let is_deferred = self.steps.values().any(|step| step.is_wanted() && matches!(step.phase, StepPhase::Deferred));
        if self.is_closing || is_deferred {
            return Advance::Exit(Exit::Parked(unwritten.unwrap_or_default(), Afterwards::HandBack));
        }
        if !self.waits().any(|(step, _)| step.interest == Interest::Now) {
            return self.until_a_wait_ends(now);
        }
        let may_be_busy = self.turn > self.last_begun_turn && self.waits().any(|(step, _)| step.row.sort != Sort::Call);
        let silent_until = self.turned_at + SILENCE_MS.min(self.rules.defaults.timeout_ms / 2);
        if may_be_busy && now < silent_until {
            return Advance::Until(Some(
                self.waits().filter_map(|(_, wait)| wait.wakes_at).fold(silent_until, Instant::min),
            ));
        }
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
