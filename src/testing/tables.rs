//! Stands in for the tables of steps and events, and for the job's children.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use serde_json::Value as Json;

use super::{Child, Commit};
use crate::{
    Done, Failure, Statement,
    model::step::{
        Answer, Journal, SharedName, Sort, StepCommit, StepName, StepState, StepWrite, StoredStep, UndoState,
    },
};

/// A step that a [`TestJob`](super::TestJob) has begun.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TestStep {
    /// Its name.
    pub name: String,
    /// The races and maps that it is in, such as `"resize"/"7"`. It is empty for the handler's own steps.
    pub branch: String,
    /// How often its work ran, or its child was called.
    pub attempts: u32,
    /// Its value, its event's payload, its child's result or the winner of its race.
    pub value: Option<Json>,
    /// Its last error, unless it has succeeded.
    pub error: Option<String>,
    /// What would commit with it.
    pub effects: Vec<Statement>,
    /// The jobs that it would enqueue or call.
    pub children: Vec<Child>,
    /// The job that would undo it.
    pub undo: Option<Child>,
}

/// The steps of a [`TestJob`](super::TestJob).
#[derive(Clone, Debug, Default)]
pub struct StepLog(Rc<RefCell<BTreeMap<u32, Row>>>);

impl StepLog {
    /// In the order in which they ended, or began to wait.
    pub fn all(&self) -> Vec<TestStep> {
        self.0.borrow().values().map(|row| row.shown.clone()).collect()
    }
}

/// Gives a child's result, or the error with which it fails. `None` is a child that never ends.
pub(super) type Children = Box<dyn Fn(&Child) -> Option<Result<Json, String>>>;

#[derive(Debug, Default)]
pub(super) struct Event {
    pub event_type: String,
    pub payload: String,
    pub taken_by: Option<StepName>,
    pub passed_over_by: Vec<SharedName>,
}

#[derive(Default)]
pub(super) struct Tables {
    pub events: Vec<Event>,
    pub children: Vec<Children>,
    pub log: StepLog,
}

impl std::fmt::Debug for Tables {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.events.fmt(formatter)
    }
}

#[derive(Debug)]
struct Row {
    written: StepWrite,
    wakes_at: Option<u64>,
    child_outcome: Option<Result<Json, String>>,
    undo: Option<UndoState>,
    shown: TestStep,
}

impl Tables {
    pub fn journal(&self) -> Option<Journal> {
        let rows = self.log.0.borrow();
        rows.last_key_value().map(|(seq, row)| Journal { bytes: row.written.bytes, last_seq: *seq, is_stale: false })
    }

    /// `key_of` gives the key under which the commit has a step's work.
    pub fn commit(
        &mut self,
        commit: StepCommit,
        key_of: impl Fn(&StepName) -> String,
        now: u64,
    ) -> Result<Vec<StoredStep>, Failure> {
        let StepCommit { batch, work, undos, given_up, .. } = commit;
        let work = work.into_iter().map(|(key, done)| Ok((key, Commit::try_from(done)?)));
        let mut work = work.collect::<Result<BTreeMap<_, _>, Failure>>()?;
        let undos = undos.into_iter().map(|undo| Ok((undo.seq, Commit::try_from(Done::new().enqueue(undo.job))?)));
        let mut undos = undos.collect::<Result<BTreeMap<_, _>, Failure>>()?;
        for write in batch.writes {
            let undo = undos.remove(&write.seq).and_then(|mut undo| undo.children.pop());
            let work = work.remove(&key_of(&write.name));
            self.write(write, work, undo, now);
        }
        let mut rows = self.log.0.borrow_mut();
        for seq in given_up.calls {
            rows.entry(seq).and_modify(|row| row.written.state = StepState::Abandoned);
        }
        for seq in given_up.undos {
            rows.entry(seq).and_modify(|row| row.undo = Some(UndoState::Lost));
        }
        let polled = rows.values().filter(|row| batch.poll.is_some() && row.written.state == StepState::Waiting);
        let answered = polled.map(|row| self.read(row, now)).filter(|row| row.answer.is_some());
        Ok(batch
            .reads
            .into_iter()
            .flat_map(|seqs| rows.range(seqs))
            .map(|(_, row)| self.read(row, now))
            .chain(answered)
            .collect())
    }

    fn write(&mut self, mut written: StepWrite, work: Option<Commit>, undo: Option<Child>, now: u64) {
        let mut rows = self.log.0.borrow_mut();
        let old = written.old_seq.and_then(|seq| rows.remove(&seq));
        let (event_type, old_wakes_at, mut child_outcome, undo_state, mut shown) = old
            .map(|row| (row.written.event_type, row.wakes_at, row.child_outcome, row.undo, row.shown))
            .unwrap_or_default();
        if let Some(Commit { effects, children, .. }) = work {
            let called = children.first().filter(|_| written.sort == Sort::Call);
            child_outcome = called.and_then(|child| self.children.iter().find_map(|answer| answer(child)));
            (shown.effects, shown.children) = (effects, children);
        }
        let has_succeeded = written.state == StepState::Succeeded;
        let misfit = self.events.iter_mut().find(|event| event.taken_by.as_ref() == Some(&written.name));
        misfit
            .into_iter()
            .for_each(|event| event.passed_over_by.extend(event.taken_by.take().map(|wait| (wait.branch, wait.name))));
        let event = written.event_id.and_then(|id| self.events.get_mut(usize::try_from(id).ok()?)).map(|event| {
            event.taken_by = Some(written.name.clone());
            event.payload.clone()
        });
        let result = || child_outcome.clone()?.ok().filter(|result| has_succeeded && !result.is_null());
        written.value = event.or(written.value).or_else(|| Some(result()?.to_string()));
        written.event_type = written.event_type.or(event_type);
        shown.value =
            written.value.as_deref().filter(|_| has_succeeded).and_then(|json| serde_json::from_str(json).ok());
        (shown.name, shown.branch) = (written.name.name.to_string(), written.name.branch.path().into());
        (shown.attempts, shown.error) = (written.attempts, written.error.clone());
        let undo_state = undo.is_some().then_some(UndoState::Stored).or(undo_state);
        shown.undo = undo.or(shown.undo);
        let wakes_at = written.wakes_in_ms.map(|ms| now.saturating_add(ms));
        let wakes_at = wakes_at.or(written.wakes_at.map(|moment| moment.try_into().unwrap_or(0))).or(old_wakes_at);
        rows.insert(written.seq, Row { written, wakes_at, child_outcome, undo: undo_state, shown });
    }

    fn read(&self, Row { written, wakes_at, child_outcome, undo, .. }: &Row, now: u64) -> StoredStep {
        let answer = |event_id, error| Answer { event_id, came_in_ms: -1, bytes: 0, error };
        let is_wanted = |event: &Event| {
            let is_of_type =
                written.event_type.as_ref().is_some_and(|wanted| wanted.eq_ignore_ascii_case(&event.event_type));
            is_of_type
                && event.taken_by.is_none()
                && !event.passed_over_by.contains(&(written.name.branch.clone(), written.name.name.clone()))
        };
        let of_event = self.events.iter().position(is_wanted).map(|id| answer(id.try_into().ok(), None));
        let failure =
            |outcome: &Result<Json, String>| outcome.as_ref().err().map(|error| format!("its child failed: {error}"));
        let StepWrite { seq, sort, state, attempts, rewinds, .. } = *written;
        StoredStep {
            seq,
            name: written.name.clone(),
            sort,
            state,
            attempts,
            rewinds,
            undo: *undo,
            error: written.error.clone(),
            wakes_in_ms: wakes_at.map(|moment| moment.cast_signed().saturating_sub_unsigned(now)),
            answer: of_event.or_else(|| child_outcome.as_ref().map(|outcome| answer(None, failure(outcome)))),
            value: written.value.clone(),
        }
    }

    /// The next moment after `now` at which a wait ends.
    pub fn next_wake(&self, now: u64) -> Option<u64> {
        let rows = self.log.0.borrow();
        let waiting = rows.values().filter(|row| row.written.state == StepState::Waiting);
        waiting.filter_map(|row| row.wakes_at).filter(|moment| *moment > now).min()
    }

    pub fn last_wait(&self) -> Option<StepName> {
        let rows = self.log.0.borrow();
        rows.values().rev().find(|row| row.written.state == StepState::Waiting).map(|row| row.written.name.clone())
    }
}
