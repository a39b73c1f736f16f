//! Gathers what a job's steps have to write and read into commits, one at a time.

use std::{collections::BTreeMap, ops::RangeInclusive};

use super::step::{Change, Step, StepPhase, StepRecord};
use crate::model::{
    Failure, Instant, NewJob, limits,
    step::{ALL_STEPS, GivenUp, Journal, Poll, Sort, StepBatch, StepCommit, StepId, StepState, StepWrite, Undo},
};

/// The commit in flight.
#[derive(Default)]
pub struct InFlight {
    /// Each step, with the seq that it will have.
    pub steps: Vec<(StepId, u32)>,
    bytes: usize,
    /// Those of them that have effects, children or an undo.
    pub with_work: Vec<StepId>,
    pub given_up: GivenUp,
}

pub struct Commits {
    pub in_flight: Option<InFlight>,
    /// When the job will poll, if it is resting. The run waits for that commit, so no other comes before it.
    poll_at: Option<Instant>,
    /// The last commit was that poll.
    was_resting: bool,
    last_seq: u32,
    bytes: usize,
    /// The steps of an earlier round have yet to be dropped.
    clears: bool,
    /// How many steps' effects a commit may carry. It halves when they are refused, until one step is to blame.
    most_work: usize,
    /// How many children it may call.
    most_children: usize,
}

impl Commits {
    pub fn new(journal: Option<Journal>, most_children: usize) -> Self {
        let current = journal.filter(|journal| !journal.is_stale);
        let (last_seq, bytes) = current.map_or((0, 0), |journal| (journal.last_seq, journal.bytes));
        let clears = journal.is_some_and(|journal| journal.is_stale);
        Self {
            in_flight: None,
            poll_at: None,
            was_resting: false,
            last_seq,
            bytes,
            clears,
            most_work: usize::MAX,
            most_children,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.in_flight.is_some() || self.poll_at.is_some()
    }

    pub fn poll_at(&self) -> Option<Instant> {
        self.poll_at
    }

    pub fn was_resting(&self) -> bool {
        self.was_resting
    }

    pub fn rest_until(&mut self, moment: Instant) {
        self.poll_at = Some(moment);
    }

    /// The commit that reads every step, unless it is in flight.
    pub fn load(&mut self, journal: Journal) -> Option<StepCommit> {
        let batch = StepBatch { reads: vec![ALL_STEPS], read_bytes: journal.held_bytes(), ..StepBatch::default() };
        self.in_flight.is_none().then(|| self.only_read(batch))
    }

    /// The commit that only reads the waits which can end.
    pub fn poll(&mut self, steps: &BTreeMap<StepId, Step>) -> StepCommit {
        self.only_read(StepBatch { poll: poll_for(steps).or(Some(Poll::Events)), ..StepBatch::default() })
    }

    /// That commit, if a rest is over.
    pub fn due_poll(&mut self, steps: &BTreeMap<StepId, Step>, now: Instant) -> Option<StepCommit> {
        self.poll_at.take_if(|moment| now >= *moment)?;
        let commit = self.poll(steps);
        self.was_resting = true;
        Some(commit)
    }

    fn only_read(&mut self, batch: StepBatch) -> StepCommit {
        (self.in_flight, self.was_resting) = (Some(InFlight { bytes: self.bytes, ..InFlight::default() }), false);
        StepCommit { batch, ..StepCommit::default() }
    }

    /// The commit for what is unwritten or unread among `ids`, in their order. It fails if the steps have grown too large.
    pub fn next(
        &mut self,
        steps: &mut BTreeMap<StepId, Step>,
        ids: Vec<StepId>,
        given_up: GivenUp,
        round: &str,
        now: Instant,
    ) -> Result<Option<StepCommit>, Failure> {
        let mut flight = InFlight { bytes: self.bytes, given_up: given_up.clone(), ..InFlight::default() };
        let mut commit = StepCommit { given_up, ..StepCommit::default() };
        for id in ids {
            let Some(step) = steps.get_mut(&id) else { continue };
            let (seq, change) = match (std::mem::replace(&mut step.phase, StepPhase::Void), step.row.seq()) {
                (StepPhase::Unread, Some(seq)) if step.is_wanted() => (seq, None),
                (StepPhase::Unwritten(change), _)
                    if flight.bytes.saturating_add(change.bytes()) > limits::STEPS_BYTES =>
                {
                    if flight.steps.is_empty() {
                        return Err(Failure::Fatal(step.row.name.error(&limits::steps_bytes_error())));
                    }
                    step.phase = StepPhase::Unwritten(change);
                    break;
                }
                (StepPhase::Unwritten(change), _) if self.has_room_for(&change, flight.with_work.len()) => {
                    let path_bytes = if step.row.stored.is_none() { step.row.name.branch.path().len() } else { 0 };
                    flight.bytes = flight.bytes.saturating_add(change.bytes()).saturating_add(path_bytes);
                    commit.batch.writes.push(self.write(&step.row, &change, flight.bytes, now - step.began_at));
                    commit.batch.read_bytes = commit.batch.read_bytes.saturating_add(change.answer_bytes());
                    commit.work.extend(change.work.clone().map(|work| (step.row.key(round), work)));
                    let undo =
                        |job: &NewJob| Undo { seq: self.last_seq, step_key: step.row.key(round), job: job.clone() };
                    commit.undos.extend(change.undo.as_deref().map(undo));
                    flight.with_work.extend(change.has_work().then_some(id));
                    (self.last_seq, Some(change))
                }
                (phase, _) => {
                    step.phase = phase;
                    continue;
                }
            };
            if change.as_ref().is_none_or(|change| change.needs_read(step.row.sort)) {
                add_read(&mut commit.batch.reads, seq);
            }
            step.phase = StepPhase::Committing(change);
            flight.steps.push((id, seq));
        }
        if flight.steps.is_empty() && flight.given_up == GivenUp::default() {
            return Ok(None);
        }
        (commit.batch.clears, commit.batch.poll) = (self.clears, poll_for(steps));
        (self.in_flight, self.was_resting) = (Some(flight), false);
        Ok(Some(commit))
    }

    /// As [`next`](Self::next), for a commit that cannot wait for the one in flight.
    pub fn last(
        &mut self,
        steps: &mut BTreeMap<StepId, Step>,
        ids: Vec<StepId>,
        round: &str,
        now: Instant,
    ) -> Option<StepCommit> {
        match &self.in_flight {
            // Both would drop the earlier round, and the second would take the first's steps with it.
            Some(_) if self.clears => return None,
            Some(flight) => self.bytes = flight.bytes,
            None => {}
        }
        self.send_all();
        self.next(steps, ids, GivenUp::default(), round, now).ok().flatten()
    }

    /// Whether `change` can join a commit in which so many steps have effects or children.
    fn has_room_for(&self, change: &Change, with_work: usize) -> bool {
        let most = if change.child_key.is_some() { self.most_work.min(self.most_children) } else { self.most_work };
        !change.has_work() || with_work < most
    }

    /// A write that only says whether the job waits for `row`.
    pub fn set_waiting(&mut self, row: &StepRecord, is_waiting: bool) -> StepWrite {
        self.write(row, &Change::to(if is_waiting { StepState::Waiting } else { StepState::Abandoned }), self.bytes, 0)
    }

    fn write(&mut self, row: &StepRecord, change: &Change, bytes: usize, took_ms: u64) -> StepWrite {
        self.last_seq = self.last_seq.saturating_add(1);
        StepWrite {
            old_seq: row.seq(),
            seq: self.last_seq,
            name: row.name.clone(),
            rewinds: row.rewinds,
            sort: row.sort,
            state: change.state,
            attempts: if change.is_repeatable { 0 } else { row.attempts },
            bytes,
            took_ms,
            wakes_in_ms: change.wakes_in_ms,
            wakes_at: change.wakes_at,
            event_type: change.event_type.clone(),
            event_id: change.event_id(),
            child_key: change.child_key.clone(),
            error: change.error.clone(),
            value: change.value.clone(),
            has_work: change.has_work(),
            has_attempts_left: change.has_attempts_left,
        }
    }

    /// The commit in flight has committed.
    pub fn committed(&mut self) -> Option<InFlight> {
        let flight = self.in_flight.take()?;
        (self.bytes, self.clears, self.most_work) = (flight.bytes, false, self.most_work.saturating_mul(2));
        Some(flight)
    }

    /// It has not been applied, so its steps are as they were. Gives those that had effects or children.
    pub fn take_back(&mut self, steps: &mut BTreeMap<StepId, Step>) -> Vec<StepId> {
        let Some(flight) = self.in_flight.take() else { return Vec::new() };
        for (id, _) in flight.steps {
            if let Some(Step { phase: phase @ StepPhase::Committing(_), .. }) = steps.get_mut(&id) {
                let change = if let StepPhase::Committing(change) = phase { change.take() } else { None };
                // An event must come first, and other steps may have ended by the next commit.
                let change = change.filter(|change| change.event_id().is_none());
                *phase = change.map_or(StepPhase::Unread, StepPhase::Unwritten);
            }
        }
        flight.with_work
    }

    pub fn send_fewer_than(&mut self, steps_with_work: usize) {
        self.most_work = (steps_with_work / 2).max(1);
    }

    /// For the last commit, which no other can follow.
    pub fn send_all(&mut self) {
        self.most_work = usize::MAX;
    }
}

/// Every commit also finds out whether the job's other waits can end.
fn poll_for(steps: &BTreeMap<StepId, Step>) -> Option<Poll> {
    let unanswered = steps.values().filter(|step| step.wait().is_some_and(|wait| wait.answer.is_none()));
    let poll = |step: &Step| match step.row.sort {
        Sort::Event => Some(Poll::Events),
        Sort::Call => Some(Poll::EventsAndChildren),
        Sort::Do | Sort::Sleep => None,
    };
    unanswered.filter_map(poll).max()
}

fn add_read(reads: &mut Vec<RangeInclusive<u32>>, seq: u32) {
    match reads.last_mut() {
        Some(last) if last.end().checked_add(1) == Some(seq) => *last = *last.start()..=seq,
        _ => reads.push(seq..=seq),
    }
}
