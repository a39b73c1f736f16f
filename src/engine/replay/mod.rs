//! The steps of one attempt at a job, as a state machine. It matches them with the stored ones, hands their results
//! over in their first order, and decides what runs, what is written and when the job leaves its run.

mod commits;
mod leaving;
mod matching;
mod naming;
mod order;
mod patience;
mod permits;
mod races;
mod rewind;
mod rules;
mod step;
mod turns;
mod waits;

use std::collections::BTreeMap;

use super::jobs::Exit;
use crate::{
    model::{
        Claimed, Failure, Instant, Outcome, Outcomes,
        step::{Afterwards, Branch, Sort, StepCommit, StepId, StepName, StepReply, StepRequest, StepState, StoredStep},
    },
    sorted,
};
use commits::Commits;
use matching::Matching;
pub use naming::Counts;
use naming::Naming;
pub use order::{Interest, Order, Slip, StepFailure, Turn};
use patience::Patience;
use races::Races;
use rules::Rules;
pub use rules::StepDefaults;
use step::{Change, Step, StepPhase, StepRecord};
use turns::Turns;

pub enum Advance {
    /// Steps have turns to take, or there is nothing to do until this moment or a reply.
    Until(Option<Instant>),
    Exit(Exit),
}

pub struct Replay {
    rules: Rules,
    naming: Naming,
    matching: Matching,
    commits: Commits,
    races: Races,
    turns: Turns,
    patience: Patience,
    /// Those whose results the handler has not taken.
    steps: BTreeMap<StepId, Step>,
    /// The last that has been looked for among the stored steps.
    matched: StepId,
    /// What the handler returned.
    outcomes: Option<Outcomes>,
    /// How the job leaves, whatever the handler makes of it.
    forced_exit: Option<Exit>,
    /// The run takes the job no further, so its handler is told nothing more.
    is_closing: bool,
    /// For the run.
    pub requests: Vec<StepRequest>,
    /// Steps that have a turn to take.
    pub woken: Vec<StepId>,
}

/// What the handler says.
impl Replay {
    pub fn new(job: Claimed, defaults: StepDefaults, seed: u64) -> Self {
        let (journal, matching) = (job.extras.journal, Matching::new(job.extras.journal));
        let unknown_step = job.extras.retry_from.as_deref().filter(|_| matching.unloaded().is_none());
        Self {
            forced_exit: unknown_step.map(|name| failed(rewind::no_such_step(name))),
            rules: Rules::new(job, defaults, seed),
            naming: Naming::new(),
            matching,
            commits: Commits::new(journal, defaults.most_children),
            races: Races::default(),
            patience: Patience::default(),
            steps: BTreeMap::new(),
            matched: 0,
            turns: Turns::default(),
            outcomes: None,
            is_closing: false,
            requests: Vec::new(),
            woken: Vec::new(),
        }
    }

    pub fn begin(&mut self, branch: &Branch, name: &str, order: Order, now: Instant) -> (StepId, StepName) {
        let (name, is_ordered) = self.naming.begin(branch, name.trim(), &self.steps);
        let id = self.naming.begun();
        if let Some(defect) =
            rules::defect(id, &name.name, &order).or_else(|| (!is_ordered).then(|| Slip::Unordered.text()))
        {
            self.fail(Failure::Fatal(name.error(&defect)));
        }
        if !matches!(order, Order::Map(_)) {
            let step =
                Step { has_lost: self.races.has_lost(branch), ..Step::new(name.clone(), order, self.turns.now, now) };
            self.steps.insert(id, step);
            (self.turns.last_begun, self.patience.may_have_moved_on) = (self.turns.now, false);
        }
        (id, name)
    }

    pub fn take_turn(&mut self, id: StepId) -> Option<Turn> {
        let step = self.steps.get_mut(&id)?;
        if std::mem::take(&mut step.must_stop) {
            return Some(Turn::Stop);
        }
        match step.phase {
            StepPhase::Cleared if !step.has_lost => {
                step.phase = StepPhase::Running;
                let key = step.row.key(&self.rules.round);
                Some(Turn::Run { key, attempt: step.row.attempts, timeout_ms: step.timeout_ms })
            }
            StepPhase::HandedOver(_) => self.turns.take(id, self.steps.remove(&id)?).map(Turn::Ended),
            _ => None,
        }
    }

    /// The step's future has been polled. If that was to ask whether the handler still awaits it, it does.
    pub fn polled(&mut self, id: StepId) {
        self.steps.entry(id).and_modify(|step| step.wanted_turn = step.asked_turn);
    }

    /// A step's work has ended. `cause` is what it threw.
    pub fn finish(&mut self, id: StepId, outcome: Outcome, cause: Option<String>) {
        if self.steps.get(&id).is_some_and(|step| matches!(step.phase, StepPhase::Running)) {
            self.conclude(id, outcome, cause);
        }
    }

    /// A branch of the race `id` has ended. Unless another has won already, it wins.
    pub fn branch_ended(&mut self, id: StepId, key: &str) {
        if let Some(race) = self.steps.get_mut(&id) {
            race.first_to_end.get_or_insert_with(|| key.into());
            self.races.decide(id, &mut self.steps);
        }
    }

    pub fn map_failed(&mut self, map: &StepName) {
        self.races.map_failed(map);
    }

    /// The event that the wait `id` has just given does not fit.
    pub fn pass_over(&mut self, id: StepId, problem: &str) {
        self.steps.extend(self.turns.pass_over(id, problem, |seq| self.matching.went_past(seq)).map(|step| (id, step)));
        self.patience.may_have_moved_on = false;
        self.woken.push(id);
    }

    pub fn set_interest(&mut self, id: StepId, interest: Interest) {
        self.steps.entry(id).and_modify(|step| step.interest = interest);
    }

    /// The handler has dropped a step, and its work.
    pub fn forget(&mut self, id: StepId) {
        self.set_interest(id, Interest::Lost);
        self.requests.extend(self.steps.get_mut(&id).and_then(|step| permits::revoke(id, step)));
    }

    /// Ends the job, once the steps at work are done.
    pub fn slip(&mut self, id: StepId, name: &StepName, slip: &Slip) {
        self.forget(id);
        self.fail(Failure::Fatal(name.error(&slip.text())));
    }

    pub fn handler_returned(&mut self, outcomes: Outcomes) {
        self.outcomes = Some(outcomes);
    }

    pub fn counts(&self) -> Counts {
        self.naming.counts()
    }

    /// A step of `counts` that the handler has yet to begin. The losers of a race need not get as far as they did.
    pub fn first_missing(&self, counts: &Counts) -> Option<StepName> {
        self.naming.missing(counts).find(|name| !self.races.has_lost(&name.branch))
    }

    pub fn key_of(&self, name: &StepName) -> String {
        name.key(&self.rules.round, 0)
    }

    /// Has every wait read again, as a resumed job would.
    pub fn reread_waits(&mut self) {
        self.steps.values_mut().filter(|step| step.wait().is_some()).for_each(|step| step.phase = StepPhase::Unread);
    }
}

/// What the run says, and what happens next.
impl Replay {
    pub fn reply(&mut self, reply: StepReply, now: Instant) {
        match reply {
            StepReply::Committed(rows) if self.matching.unloaded().is_some() => self.loaded(rows, now),
            StepReply::Committed(rows) => self.committed(rows, now),
            StepReply::Refused(failure) => match self.commits.take_back(&mut self.steps).as_slice() {
                [] => self.fail(failure),
                [culprit] => self.conclude(*culprit, Err(failure), None),
                suspects => self.commits.send_fewer_than(suspects.len()),
            },
            StepReply::Leave => self.is_closing = true,
            StepReply::Permitted { step: id, timeout_ms } => {
                let Some(step) = self.steps.get_mut(&id).filter(|step| matches!(step.phase, StepPhase::Asked)) else {
                    return;
                };
                (step.timeout_ms, step.row.attempts) = (timeout_ms, step.row.attempts.saturating_add(1));
                step.phase = self.rules.mark(step).map_or(StepPhase::Cleared, StepPhase::Unwritten);
                self.woken.push(id);
            }
            StepReply::Denied(id) => {
                self.requests.extend(self.steps.get_mut(&id).and_then(|step| permits::revoke(id, step)))
            }
            StepReply::TimedOut { step: id, after_ms } => {
                let Some(step) = self.steps.get_mut(&id).filter(|step| step.has_permit()) else { return };
                step.must_stop = matches!(step.phase, StepPhase::Running);
                let failure = if self.rules.runs_only_once(step) { Failure::unknown } else { Failure::retry };
                self.woken.push(id);
                self.conclude(id, Err(failure(format!("timed out after {after_ms} ms"))), None);
            }
        }
    }

    /// Does the next thing. The handler must have had its say on all that it has been told. It `has_requests` if one of
    /// its own has yet to be answered.
    pub fn advance(&mut self, now: Instant, has_requests: impl Fn() -> bool) -> Advance {
        self.naming.paused();
        if self.goes_on() {
            if let Some(journal) = self.matching.unloaded() {
                self.requests.extend(self.commits.load(journal).map(StepRequest::Commit));
                return Advance::Until(None);
            }
            self.match_new();
        }
        if self.goes_on() {
            if self.hand_over(now) || waits::ask(&mut self.steps, &self.turns, &mut self.woken) {
                return Advance::Until(None);
            }
            waits::ripen(&mut self.steps, now);
        }
        let goes_on = self.goes_on();
        permits::revoke_unbegun(&mut self.steps, goes_on, &mut self.requests);
        if !self.commits.is_busy() && !self.is_closing {
            let commit = self.next_commit(now);
            self.requests.extend(commit.map(StepRequest::Commit));
        }
        if self.goes_on() {
            permits::ask(&mut self.steps, &self.rules, self.turns.now, &mut self.requests)
                .unwrap_or_else(|failure| self.fail(failure));
        }
        self.requests.extend(self.commits.due_poll(&self.steps, now).map(StepRequest::Commit));
        if self.commits.is_busy() || self.steps.values().any(Step::has_permit) {
            return self.until(self.commits.poll_at(), now);
        }
        self.leave(now, has_requests)
    }

    fn goes_on(&self) -> bool {
        self.outcomes.is_none() && self.forced_exit.is_none() && !self.is_closing
    }

    fn fail(&mut self, failure: Failure) {
        self.forced_exit.get_or_insert_with(|| failed(failure));
    }

    fn loaded(&mut self, rows: Vec<StoredStep>, now: Instant) {
        self.commits.committed();
        match rewind::commit(&rows, self.rules.job.extras.retry_from.as_deref()) {
            Ok(Some(commit)) => drop(self.forced_exit.get_or_insert(Exit::Parked(commit, Afterwards::HandBack))),
            Ok(None) => {}
            Err(failure) => self.fail(failure),
        }
        rows.iter().filter(|row| row.undo.is_some()).for_each(|row| self.races.note(&StepRecord::of(row)));
        self.matching.loaded(rows, now);
        self.patience.committed(false, now);
    }

    /// Gives each step that has begun since the last time its row, or opens it.
    fn match_new(&mut self) {
        while self.matched < self.naming.begun() {
            self.matched = self.matched.saturating_add(1);
            let Some(step) = self.steps.get_mut(&self.matched) else { continue };
            if let Err(failure) = self.matching.find_row(step) {
                return self.fail(failure);
            }
            self.moved(self.matched);
        }
    }

    /// Acts on the phase that the database has just given a step.
    fn moved(&mut self, id: StepId) {
        let Some(step) = self.steps.get_mut(&id) else { return };
        self.races.note(&step.row);
        match step.phase {
            StepPhase::Unmatched => {
                self.rules.open(step);
                self.races.decide(id, &mut self.steps);
            }
            StepPhase::Cleared => {
                self.requests.push(StepRequest::Began(id));
                self.woken.push(id);
            }
            StepPhase::Ended(_) => {
                self.turns.ended(id, step);
                self.races.ended(id, &mut self.steps).unwrap_or_else(|failure| self.fail(failure));
            }
            _ => {}
        }
    }

    fn hand_over(&mut self, now: Instant) -> bool {
        let Some(id) = self.turns.next(&mut self.steps) else { return false };
        self.steps.get(&id).into_iter().for_each(|step| self.patience.handed_over(step, now));
        self.naming.handed_over();
        self.woken.push(id);
        true
    }

    fn conclude(&mut self, id: StepId, outcome: Outcome, cause: Option<String>) {
        let Some(step) = self.steps.get_mut(&id) else { return };
        self.requests.extend(permits::revoke(id, step));
        match self.rules.conclude(step, outcome, cause) {
            Ok(change) => step.phase = StepPhase::Unwritten(change),
            Err(failure) => {
                step.phase = self.rules.record_doubt(step).map_or(StepPhase::Void, StepPhase::Unwritten);
                self.fail(failure);
            }
        }
    }

    fn next_commit(&mut self, now: Instant) -> Option<StepCommit> {
        let goes_on = self.goes_on();
        // Once the job is over or leaving, only work that has been done is worth writing. So is a call that has been
        // refused, which the next run would otherwise have to find out again.
        let has_failed = |step: &Step| matches!(&step.phase, StepPhase::Unwritten(it) if it.state == StepState::Failed);
        let is_written = |step: &Step| {
            step.row.sort == Sort::Do || step.is_wanted() && (goes_on || self.is_closing && has_failed(step))
        };
        let is_pending =
            |step: &Step| matches!(step.phase, StepPhase::Unwritten(_) | StepPhase::Unread) && is_written(step);
        let mut ids: Vec<_> = self.steps.iter().filter(|(_, step)| is_pending(step)).map(|(id, _)| *id).collect();
        if goes_on {
            ids.splice(..0, waits::end(&mut self.steps, self.turns.last_begun, now));
        }
        let given_up = self.races.next_given_up(&self.steps, goes_on);
        self.commits.next(&mut self.steps, ids, given_up, &self.rules.round, now).unwrap_or_else(|failure| {
            self.fail(failure);
            self.next_commit(now)
        })
    }

    fn committed(&mut self, rows: Vec<StoredStep>, now: Instant) {
        let Some(flight) = self.commits.committed() else { return };
        self.races.gave_up(&flight.given_up, &mut self.steps);
        let mut rows: BTreeMap<_, _> = sorted::collect(rows.into_iter().map(|row| (row.seq, row)));
        let mut has_ended_call = false;
        for (id, seq) in flight.steps {
            let Some(step) = self.steps.get_mut(&id) else { continue };
            let StepPhase::Committing(change) = &mut step.phase else { continue };
            let change = change.take();
            let taken_event = change.as_ref().and_then(Change::event_id);
            match (rows.remove(&seq), change.filter(|change| !change.needs_read(step.row.sort))) {
                (Some(row), _) => step.adopt(row, now),
                (None, Some(change)) => step.written(seq, change, now),
                (None, None) => {
                    step.phase = StepPhase::Void;
                    self.fail(Failure::retry("its steps were changed by hand while it ran"));
                    continue;
                }
            }
            has_ended_call |= step.row.sort == Sort::Call && matches!(step.phase, StepPhase::Ended(_));
            self.moved(id);
            taken_event.into_iter().for_each(|event_id| waits::withdraw(&mut self.steps, event_id));
        }
        waits::answer(&mut self.steps, rows, now).into_iter().for_each(|id| self.moved(id));
        self.patience.committed(has_ended_call, now);
    }
}

fn failed(failure: Failure) -> Exit {
    Exit::Finished(Outcome::Err(failure).into())
}
