//! Gathers what a job's steps have to write and read into commits, one at a time.

use std::{collections::BTreeMap, ops::RangeInclusive};

use super::step::{Change, Step, StepPhase, StepRecord};
use crate::model::{
    Failure, Instant, limits,
    step::{ALL_STEPS, Journal, StepBatch, StepCommit, StepId, StepState, StepWrite},
};

/// The commit in flight.
pub struct InFlight {
    /// Each step, with the seq that it will have.
    pub steps: Vec<(StepId, u32)>,
    bytes: usize,
    /// Those of them that have effects or children.
    pub with_work: Vec<StepId>,
}

pub struct Commits {
    pub in_flight: Option<InFlight>,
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
        Self { in_flight: None, last_seq, bytes, clears, most_work: usize::MAX, most_children }
    }

    /// The commit that reads every step.
    pub fn load(&mut self, journal: Journal) -> StepCommit {
        self.in_flight = Some(InFlight { steps: Vec::new(), bytes: self.bytes, with_work: Vec::new() });
        let batch = StepBatch { reads: vec![ALL_STEPS], read_bytes: journal.held_bytes(), ..StepBatch::default() };
        StepCommit { batch, work: Vec::new() }
    }

    /// The commit for what is unwritten or unread among `ids`, in their order. It fails if the steps have grown too large.
    pub fn next(
        &mut self,
        steps: &mut BTreeMap<StepId, Step>,
        ids: impl Iterator<Item = StepId>,
        round: &str,
        now: Instant,
    ) -> Result<Option<StepCommit>, Failure> {
        let (mut commit, mut flight) =
            (StepCommit::default(), InFlight { steps: Vec::new(), bytes: self.bytes, with_work: Vec::new() });
        for id in ids {
            let Some(step) = steps.get_mut(&id) else { continue };
            let (seq, change) = match (std::mem::replace(&mut step.phase, StepPhase::Void), step.row.seq()) {
                (StepPhase::Unread, Some(seq)) if step.is_wanted() => (seq, None),
                (StepPhase::Unwritten(change), _)
                    if flight.bytes.saturating_add(change.bytes()) > limits::STEPS_BYTES =>
                {
                    if flight.steps.is_empty() {
                        return Err(Failure::Fatal(limits::steps_bytes_error(&step.row.name)));
                    }
                    step.phase = StepPhase::Unwritten(change);
                    break;
                }
                (StepPhase::Unwritten(change), _) if self.has_room_for(&change, flight.with_work.len()) => {
                    flight.bytes = flight.bytes.saturating_add(change.bytes());
                    commit.batch.writes.push(self.write(&step.row, &change, flight.bytes, now - step.began_at));
                    commit.batch.read_bytes = commit.batch.read_bytes.saturating_add(change.answer_bytes());
                    commit.work.extend(change.work.clone().map(|work| (step.row.key(round), work)));
                    flight.with_work.extend(change.work.is_some().then_some(id));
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
        commit.batch.clears = self.clears;
        self.in_flight = Some(flight).filter(|flight| !flight.steps.is_empty());
        Ok(self.in_flight.is_some().then_some(commit))
    }

    /// As [`next`](Self::next), for a commit that cannot wait for the one in flight.
    pub fn last(
        &mut self,
        steps: &mut BTreeMap<StepId, Step>,
        ids: impl Iterator<Item = StepId>,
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
        self.next(steps, ids, round, now).ok().flatten()
    }

    /// Whether `change` can join a commit in which so many steps have effects or children.
    fn has_room_for(&self, change: &Change, with_work: usize) -> bool {
        let most = if change.child_key.is_some() { self.most_work.min(self.most_children) } else { self.most_work };
        change.work.is_none() || with_work < most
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
            nth: row.nth,
            sort: row.sort,
            state: change.state,
            attempts: row.attempts,
            bytes,
            took_ms,
            wakes_in_ms: change.wakes_in_ms,
            wakes_at: change.wakes_at,
            event_type: change.event_type.clone(),
            event_id: change.answer.as_ref().and_then(|answer| answer.event_id),
            child_key: change.child_key.clone(),
            error: change.error.clone(),
            value: change.value.clone(),
            has_work: change.work.is_some(),
            has_attempts_left: change.has_attempts_left,
        }
    }

    /// The commit in flight has committed. Gives its steps.
    pub fn committed(&mut self) -> Vec<(StepId, u32)> {
        let Some(InFlight { steps, bytes, .. }) = self.in_flight.take() else { return Vec::new() };
        (self.bytes, self.clears, self.most_work) = (bytes, false, self.most_work.saturating_mul(2));
        steps
    }

    /// It has not been applied, so its steps are as they were. Gives those that had effects or children.
    pub fn take_back(&mut self, steps: &mut BTreeMap<StepId, Step>) -> Vec<StepId> {
        let Some(flight) = self.in_flight.take() else { return Vec::new() };
        for (id, _) in flight.steps {
            if let Some(Step { phase: phase @ StepPhase::Committing(_), .. }) = steps.get_mut(&id) {
                let change = if let StepPhase::Committing(change) = phase { change.take() } else { None };
                // An event is taken alone, and other steps may have ended by the next commit.
                let change =
                    change.filter(|change| change.answer.as_ref().is_none_or(|answer| answer.event_id.is_none()));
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

fn add_read(reads: &mut Vec<RangeInclusive<u32>>, seq: u32) {
    match reads.last_mut() {
        Some(last) if last.end().checked_add(1) == Some(seq) => *last = *last.start()..=seq,
        _ => reads.push(seq..=seq),
    }
}
