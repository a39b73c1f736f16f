//! The steps of one attempt at a job, as a state machine. It matches them with the stored ones, hands their results
//! over in their first order, and decides what runs, what is written and when the job leaves its run.

mod commits;
mod leaving;
mod matching;
mod rules;
mod step;
mod waits;

use std::collections::{BTreeMap, BTreeSet};

use super::jobs::Exit;
use crate::{
    model::{
        Claimed, Failure, Instant, Outcome, Outcomes,
        step::{Sort, StepCommit, StepId, StepReply, StepRequest, StepState, StoredStep},
    },
    sorted,
};
use commits::Commits;
use matching::Matching;
use rules::Rules;
pub use rules::{StepDefaults, step_error};
use step::{Change, Step, StepPhase};
pub use step::{Interest, Order, StepResult};

/// What a step is told.
#[derive(Debug)]
pub enum Turn {
    /// Run its work.
    Run {
        /// The same in every attempt.
        key: String,
        /// From 1.
        attempt: u32,
        /// How long it may take.
        timeout_ms: u64,
    },
    /// Its work has run out of time. Another turn follows.
    Stop,
    /// It is over, and committed.
    Ended(StepResult),
}

pub enum Advance {
    /// Steps have turns to take, or there is nothing to do until this moment or a reply.
    Until(Option<Instant>),
    Exit(Exit),
}

pub struct Replay {
    rules: Rules,
    matching: Matching,
    commits: Commits,
    /// Those whose results the handler has not taken.
    steps: BTreeMap<StepId, Step>,
    /// Those whose results wait for their turn, by seq.
    ended: BTreeSet<(u32, StepId)>,
    /// How many results have been handed over, when the last was, and how many had been when a step last began.
    turn: u32,
    turned_at: Instant,
    last_begun_turn: u32,
    /// What the handler returned.
    outcomes: Option<Outcomes>,
    /// Ends the job, whatever the handler makes of it.
    fatal_error: Option<Failure>,
    /// The run takes the job no further, so its handler is told nothing more.
    is_closing: bool,
    /// For the run.
    pub requests: Vec<StepRequest>,
    /// Steps that have a turn to take.
    pub woken: Vec<StepId>,
}

impl Replay {
    pub fn new(job: Claimed, defaults: StepDefaults, seed: u64) -> Self {
        let (matching, commits) =
            (Matching::new(job.extras.journal), Commits::new(job.extras.journal, defaults.most_children));
        let (steps, ended, outcomes, fatal_error, requests, woken) = Default::default();
        let (rules, turn, turned_at, last_begun_turn) = (Rules::new(job, defaults, seed), 0, Instant::LONG_AGO, 0);
        Self {
            rules,
            matching,
            commits,
            steps,
            ended,
            turn,
            turned_at,
            last_begun_turn,
            outcomes,
            fatal_error,
            is_closing: false,
            requests,
            woken,
        }
    }

    pub fn begin(&mut self, name: &str, order: Order, now: Instant) -> StepId {
        let (id, row) = self.matching.begin(name.trim(), order.sort());
        if let Some(defect) = rules::defect(&row.name, &order).or_else(|| self.matching.excess(&row.name)) {
            self.fail(Failure::Fatal(defect));
        }
        let (phase, turn) = (StepPhase::Unmatched, self.turn);
        self.steps.insert(
            id,
            Step { row, order, phase, turn, began_at: now, interest: Interest::Now, must_stop: false, timeout_ms: 0 },
        );
        self.last_begun_turn = turn;
        id
    }

    pub fn take_turn(&mut self, id: StepId) -> Option<Turn> {
        let step = self.steps.get_mut(&id)?;
        if std::mem::take(&mut step.must_stop) {
            return Some(Turn::Stop);
        }
        match step.phase {
            StepPhase::Cleared => {
                step.phase = StepPhase::Running;
                Some(Turn::Run {
                    key: step.row.key(&self.rules.round),
                    attempt: step.row.attempts,
                    timeout_ms: step.timeout_ms,
                })
            }
            StepPhase::HandedOver(_) => match self.steps.remove(&id)?.phase {
                StepPhase::HandedOver(result) => Some(Turn::Ended(result)),
                _ => None,
            },
            _ => None,
        }
    }

    /// A step's work has ended.
    pub fn finish(&mut self, id: StepId, outcome: Outcome) {
        if self.steps.get(&id).is_some_and(|step| matches!(step.phase, StepPhase::Running)) {
            self.requests.push(StepRequest::Ended(id));
            self.conclude(id, outcome);
        }
    }

    pub fn set_interest(&mut self, id: StepId, interest: Interest) {
        self.steps.entry(id).and_modify(|step| step.interest = interest);
    }

    /// The handler has dropped a step, and its work.
    pub fn forget(&mut self, id: StepId) {
        self.set_interest(id, Interest::Lost);
        self.revoke(id);
    }

    /// Has every wait read again, as a resumed job would.
    pub fn reread_waits(&mut self) {
        let waits =
            self.steps.values_mut().filter(|step| step.is_wanted() && matches!(step.phase, StepPhase::Waiting(_)));
        waits.for_each(|step| step.phase = StepPhase::Unread);
    }

    pub fn key_of(&self, name: &str, nth: u32) -> String {
        step::key(&self.rules.round, name, nth)
    }

    /// Ends the job, once the steps at work are done.
    pub fn fail(&mut self, failure: Failure) {
        self.fatal_error.get_or_insert(failure);
    }

    pub fn handler_returned(&mut self, outcomes: Outcomes) {
        self.outcomes = Some(outcomes);
    }

    pub fn reply(&mut self, reply: StepReply, now: Instant) {
        match reply {
            StepReply::Committed(rows) => self.committed(rows, now),
            StepReply::Refused(failure) => match self.commits.take_back(&mut self.steps).as_slice() {
                [] => self.fail(failure),
                [culprit] => self.conclude(*culprit, Err(failure)),
                suspects => self.commits.send_fewer_than(suspects.len()),
            },
            StepReply::Leave => self.is_closing = true,
            StepReply::Permitted { step: id, timeout_ms } => {
                let Some(step) = self.steps.get_mut(&id).filter(|step| matches!(step.phase, StepPhase::Asked)) else {
                    return;
                };
                (step.timeout_ms, step.row.attempts) = (timeout_ms, step.row.attempts.saturating_add(1));
                let is_marked = self.rules.runs_only_once(step);
                step.phase =
                    if is_marked { StepPhase::Unwritten(Change::to(StepState::Started)) } else { StepPhase::Cleared };
                self.woken.push(id);
            }
            StepReply::Denied(id) => self.revoke(id),
            StepReply::TimedOut { step: id, after_ms } => {
                let Some(step) = self.steps.get_mut(&id).filter(|step| step.has_permit()) else { return };
                step.must_stop = matches!(step.phase, StepPhase::Running);
                let failure = if self.rules.runs_only_once(step) { Failure::unknown } else { Failure::retry };
                self.woken.push(id);
                self.conclude(id, Err(failure(format!("timed out after {after_ms} ms"))));
            }
        }
    }

    /// Does the next thing. The handler must have had its say on all that it has been told.
    pub fn advance(&mut self, now: Instant) -> Advance {
        let is_over = self.outcomes.is_some() || self.fatal_error.is_some();
        if !is_over && !self.is_closing {
            if let Some(journal) = self.matching.unloaded() {
                if self.commits.in_flight.is_none() {
                    self.requests.push(StepRequest::Commit(self.commits.load(journal)));
                }
                return Advance::Until(None);
            }
            if let Err(failure) = self.matching.match_new(&mut self.steps, &mut self.ended, &self.rules) {
                self.fail(failure);
                return self.advance(now);
            }
            if self.hand_over(now) {
                return Advance::Until(None);
            }
            waits::ripen(&mut self.steps, now);
            self.ask_for_permits();
        }
        if self.is_closing || self.outcomes.is_some() || self.fatal_error.is_some() {
            let has_yet_to_begin = |step: &Step| matches!(step.phase, StepPhase::Asked | StepPhase::Unwritten(_));
            let unbegun = self.steps.iter().filter(|(_, step)| has_yet_to_begin(step)).map(|(id, _)| *id);
            Vec::from_iter(unbegun).into_iter().for_each(|id| self.revoke(id));
        }
        if self.commits.in_flight.is_none() && !self.is_closing {
            let commit = self.next_commit(now);
            self.requests.extend(commit.map(StepRequest::Commit));
        }
        if self.commits.in_flight.is_some() || self.steps.values().any(Step::has_permit) {
            return self.until_a_wait_ends(now);
        }
        self.leave(now)
    }

    /// One result at a time, so that the handler begins its next steps in the same order in every replay.
    fn hand_over(&mut self, now: Instant) -> bool {
        while let Some((_, id)) = self.ended.pop_first() {
            let Some(step) = self.steps.get_mut(&id) else { continue };
            if let StepPhase::Ended(result) = std::mem::replace(&mut step.phase, StepPhase::Void) {
                step.phase = StepPhase::HandedOver(result);
                (self.turn, self.turned_at) = (self.turn.saturating_add(1), now);
                self.woken.push(id);
                return true;
            }
        }
        false
    }

    fn ask_for_permits(&mut self) {
        let wanted = || self.steps.values().filter(|step| step.is_wanted());
        if let Some(step) = wanted().find(|step| matches!(step.phase, StepPhase::Interrupted)) {
            let error = "it has one attempt, which began and was cut off, so whether it took effect is not known";
            return self.fail(Failure::Unknown(step_error(&step.row.name, error)));
        }
        for (id, step) in
            self.steps.iter_mut().filter(|(_, step)| step.is_wanted() && matches!(step.phase, StepPhase::Ready))
        {
            let timeout_ms = if let Order::Do { timeout_ms, .. } = step.order { timeout_ms } else { None };
            self.requests.push(StepRequest::Permit {
                step: *id,
                timeout_ms,
                only_once: self.rules.runs_only_once(step),
            });
            step.phase = StepPhase::Asked;
        }
    }

    /// Gives up the leave that a step has, or has asked for.
    fn revoke(&mut self, id: StepId) {
        if let Some(step) = self.steps.get_mut(&id).filter(|step| step.has_permit()) {
            step.phase = StepPhase::Deferred;
            self.requests.push(StepRequest::Ended(id));
        }
    }

    fn conclude(&mut self, id: StepId, outcome: Outcome) {
        let Some(step) = self.steps.get_mut(&id) else { return };
        match self.rules.conclude(step, outcome) {
            Ok(change) => step.phase = StepPhase::Unwritten(change),
            Err(failure) => {
                step.phase = StepPhase::Void;
                self.fail(failure);
            }
        }
    }

    fn next_commit(&mut self, now: Instant) -> Option<StepCommit> {
        let is_over = self.outcomes.is_some() || self.fatal_error.is_some();
        // Once the job is over or leaving, only work that has been done is worth writing.
        let is_written = |step: &Step| step.row.sort == Sort::Do || step.is_wanted() && !is_over && !self.is_closing;
        let is_pending =
            |step: &Step| matches!(step.phase, StepPhase::Unwritten(_) | StepPhase::Unread) && is_written(step);
        let mut ids: Vec<_> = self.steps.iter().filter(|(_, step)| is_pending(step)).map(|(id, _)| *id).collect();
        if !is_over && !self.is_closing {
            ids.splice(..0, waits::end(&mut self.steps, self.last_begun_turn, now));
        }
        self.commits.next(&mut self.steps, ids.into_iter(), &self.rules.round, now).unwrap_or_else(|failure| {
            self.fail(failure);
            self.next_commit(now)
        })
    }

    fn committed(&mut self, rows: Vec<StoredStep>, now: Instant) {
        let steps = self.commits.committed();
        if self.matching.unloaded().is_some() {
            return self.matching.loaded(rows, now);
        }
        let mut rows: BTreeMap<_, _> = sorted::collect(rows.into_iter().map(|row| (row.seq, row)));
        for (id, seq) in steps {
            let Some(step) = self.steps.get_mut(&id) else { continue };
            let StepPhase::Committing(change) = &mut step.phase else { continue };
            let change = change.take();
            let taken_event = change.as_ref().and_then(|change| change.answer.as_ref()?.event_id);
            match (rows.remove(&seq), change.filter(|change| !change.needs_read(step.row.sort))) {
                (Some(row), _) => step.adopt(row, now),
                (None, Some(change)) => step.written(seq, change, now),
                (None, None) => step.phase = StepPhase::Unmatched,
            }
            match step.phase {
                StepPhase::Ended(_) => drop(self.ended.insert((seq, id))),
                StepPhase::Cleared => {
                    self.requests.push(StepRequest::Began(id));
                    self.woken.push(id);
                }
                StepPhase::Unmatched => self.fail(Failure::retry("its steps were changed by hand while it ran")),
                _ => {}
            }
            taken_event.into_iter().for_each(|event_id| waits::withdraw(&mut self.steps, event_id));
        }
    }
}
