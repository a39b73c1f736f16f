//! One step that a handler has begun, and where it has got to.

use super::order::{Interest, Order, StepFailure, StepResult};
use crate::model::{
    Done, Instant, NewJob,
    step::{Answer, Sort, StepName, StepState, StoredStep, UndoState},
};

/// Which step it is, and what the database has of it.
#[derive(Clone)]
pub struct StepRecord {
    pub name: StepName,
    pub sort: Sort,
    /// Its seq and state, once it has been written.
    pub stored: Option<(u32, StepState)>,
    pub attempts: u32,
    pub rewinds: u32,
    pub has_undo: bool,
}

impl StepRecord {
    pub fn of(&StoredStep { ref name, sort, seq, state, attempts, rewinds, undo, .. }: &StoredStep) -> Self {
        let has_undo = undo == Some(UndoState::Stored);
        Self { name: name.clone(), sort, stored: Some((seq, state)), attempts, rewinds, has_undo }
    }

    pub fn seq(&self) -> Option<u32> {
        self.stored.map(|(seq, _)| seq)
    }

    pub fn is(&self, state: StepState) -> bool {
        self.stored.is_some_and(|(_, stored)| stored == state)
    }

    pub fn key(&self, round: &str) -> String {
        self.name.key(round, self.rewinds)
    }
}

/// What is to be written to a step's row.
#[derive(Clone)]
pub struct Change {
    pub state: StepState,
    pub value: Option<String>,
    pub error: Option<String>,
    pub wakes_in_ms: Option<u64>,
    pub wakes_at: Option<i64>,
    pub event_type: Option<String>,
    pub child_key: Option<String>,
    /// What ends the wait. The database copies its value.
    pub answer: Option<Answer>,
    pub work: Option<Done>,
    pub undo: Option<Box<NewJob>>,
    /// In case `work` is refused.
    pub has_attempts_left: bool,
    /// It marks work that may start again, and so counts no attempt.
    pub is_repeatable: bool,
}

impl Change {
    pub fn to(state: StepState) -> Self {
        let (value, error, wakes_in_ms, wakes_at, event_type, child_key, answer, work, undo) = Default::default();
        let (has_attempts_left, is_repeatable) = Default::default();
        Self {
            state,
            value,
            error,
            wakes_in_ms,
            wakes_at,
            event_type,
            child_key,
            answer,
            work,
            undo,
            has_attempts_left,
            is_repeatable,
        }
    }

    /// What it adds to the size of the job's steps.
    pub fn bytes(&self) -> usize {
        let error = self.error.as_ref().filter(|_| self.state == StepState::Failed);
        self.value.iter().chain(error).map(String::len).fold(self.answer_bytes(), usize::saturating_add)
    }

    pub fn event_id(&self) -> Option<i64> {
        self.answer.as_ref()?.event_id
    }

    pub fn answer_bytes(&self) -> usize {
        self.answer.as_ref().map_or(0, |answer| answer.bytes)
    }

    /// Whether it has anything of the handler's that the database may refuse.
    pub fn has_work(&self) -> bool {
        self.work.is_some() || self.undo.is_some()
    }

    /// Whether only the database will know how the step stands afterwards.
    pub fn needs_read(&self, sort: Sort) -> bool {
        self.answer.is_some() || self.state == StepState::Waiting && matches!(sort, Sort::Sleep | Sort::Event)
    }
}

/// What a step waits for. Its times are by the run's clock.
#[derive(Clone, Default)]
pub struct Wait {
    /// When it was read. It knows of no later event.
    pub read_at: Instant,
    pub wakes_at: Option<Instant>,
    pub answer: Option<Answer>,
}

pub enum StepPhase {
    /// It has yet to be looked for among the stored steps.
    Unmatched,
    /// Its work needs leave to run.
    Ready,
    Asked,
    /// The run has denied it, so the job is handed back.
    Deferred,
    /// Its work may begin.
    Cleared,
    Running,
    /// It has one attempt, which an earlier run began.
    Interrupted,
    /// It is a race, and no branch has ended.
    Undecided,
    Unwritten(Change),
    /// What it waits for must be read again.
    Unread,
    /// A commit in flight writes or reads it.
    Committing(Option<Change>),
    Waiting(Wait),
    /// Its result waits for its turn.
    Ended(StepResult),
    HandedOver(StepResult),
    /// Nothing more will come of it.
    Void,
}

pub struct Step {
    pub row: StepRecord,
    pub order: Order,
    pub phase: StepPhase,
    /// How many results the handler had been given when it began this step.
    pub turn: u32,
    /// How many it had been given when it was last asked whether it still awaits this step, and when it last did.
    pub asked_turn: u32,
    pub wanted_turn: u32,
    pub began_at: Instant,
    pub interest: Interest,
    /// Its branch has lost a race.
    pub has_lost: bool,
    /// Its work has run out of time, and has yet to be told.
    pub must_stop: bool,
    /// How long its work may take, once the run has said.
    pub timeout_ms: u64,
    /// For a race: the branch that has ended first in this attempt.
    pub first_to_end: Option<String>,
}

impl Step {
    pub fn new(name: StepName, order: Order, turn: u32, now: Instant) -> Self {
        Self {
            row: StepRecord { name, sort: order.sort(), stored: None, attempts: 0, rewinds: 0, has_undo: false },
            order,
            phase: StepPhase::Unmatched,
            turn,
            asked_turn: turn,
            wanted_turn: turn,
            began_at: now,
            interest: Interest::Perhaps,
            has_lost: false,
            must_stop: false,
            timeout_ms: 0,
            first_to_end: None,
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.interest != Interest::Lost && !self.has_lost
    }

    pub fn is_awaited(&self) -> bool {
        self.is_wanted() && self.interest != Interest::Later
    }

    /// Whether the job can do nothing about it but wait.
    pub fn is_idle(&self) -> bool {
        !self.is_wanted() || matches!(self.phase, StepPhase::Waiting(_) | StepPhase::Undecided)
    }

    /// What it waits for, if that matters to the handler.
    pub fn wait(&self) -> Option<&Wait> {
        if let (StepPhase::Waiting(wait), true) = (&self.phase, self.is_wanted()) { Some(wait) } else { None }
    }

    /// Takes up what the database has of it.
    pub fn adopt(&mut self, stored: StoredStep, read_at: Instant) {
        self.row = StepRecord::of(&stored);
        let wakes_at = stored.wakes_in_ms.map(|ms| read_at.shifted(ms));
        self.phase = match stored.state {
            StepState::Succeeded | StepState::Failed => ended(stored.state, stored.value, stored.error),
            StepState::Started if stored.attempts > 0 => StepPhase::Interrupted,
            StepState::Waiting | StepState::Abandoned => {
                StepPhase::Waiting(Wait { read_at, wakes_at, answer: stored.answer })
            }
            StepState::Started | StepState::Reopened => StepPhase::Unmatched,
        };
    }

    /// `change` has been committed, and needs no read.
    pub fn written(&mut self, seq: u32, Change { state, value, error, wakes_in_ms, undo, .. }: Change, now: Instant) {
        self.row.stored = Some((seq, state));
        self.row.has_undo |= undo.is_some();
        self.phase = match state {
            StepState::Succeeded | StepState::Failed => ended(state, value, error),
            StepState::Started => StepPhase::Cleared,
            _ => StepPhase::Waiting(Wait { read_at: now, wakes_at: wakes_in_ms.map(|ms| now + ms), answer: None }),
        };
    }

    pub fn is_taking_event(&self) -> bool {
        matches!(&self.phase, StepPhase::Committing(Some(change)) if change.event_id().is_some())
    }

    /// Whether the run counts it as at work, or as waiting to be.
    pub fn has_permit(&self) -> bool {
        match &self.phase {
            StepPhase::Asked | StepPhase::Cleared | StepPhase::Running => true,
            StepPhase::Unwritten(change) | StepPhase::Committing(Some(change)) => change.state == StepState::Started,
            _ => false,
        }
    }
}

fn ended(state: StepState, value: Option<String>, error: Option<String>) -> StepPhase {
    let failure = |cause| StepFailure { error: error.unwrap_or_default(), cause };
    StepPhase::Ended(if state == StepState::Succeeded { Ok(value) } else { Err(failure(value)) })
}
