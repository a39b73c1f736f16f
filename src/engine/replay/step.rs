//! One step that a handler has begun, and where it has got to.

use crate::{
    model::{
        Done, Instant, NewJob,
        step::{Answer, Sort, StepState, StoredStep},
    },
    text,
};

/// What a handler wants of a step.
#[derive(Clone, Debug)]
pub enum Order {
    /// Runs work. What is not given is the job's.
    Do {
        /// How many attempts it may have.
        max_attempts: Option<u32>,
        /// The delay before its first retry.
        backoff_ms: Option<u64>,
        /// How long each attempt may take.
        timeout_ms: Option<u64>,
    },
    /// Sleeps for so many milliseconds.
    Sleep(u64),
    /// Sleeps until this moment, in Unix milliseconds.
    SleepUntil(i64),
    /// Waits for an event.
    Event {
        /// If it is not given, it is the step's name.
        event_type: Option<String>,
        /// With none, it waits for good.
        timeout_ms: Option<u64>,
    },
    /// Enqueues a child, and waits for its result.
    Call(NewJob),
}

impl Order {
    pub(super) fn sort(&self) -> Sort {
        match self {
            Self::Do { .. } => Sort::Do,
            Self::Sleep(_) | Self::SleepUntil(_) => Sort::Sleep,
            Self::Event { .. } => Sort::Event,
            Self::Call(_) => Sort::Call,
        }
    }
}

/// A step's value as JSON, if it has one, or else its error.
pub type StepResult = Result<Option<String>, String>;

/// Which step it is, and what the database has of it.
#[derive(Clone)]
pub struct StepRecord {
    pub name: String,
    pub nth: u32,
    pub sort: Sort,
    /// Its seq and state, once it has been written.
    pub stored: Option<(u32, StepState)>,
    pub attempts: u32,
}

impl StepRecord {
    pub fn of(StoredStep { name, nth, sort, seq, state, attempts, .. }: &StoredStep) -> Self {
        Self { name: name.clone(), nth: *nth, sort: *sort, stored: Some((*seq, *state)), attempts: *attempts }
    }

    pub fn seq(&self) -> Option<u32> {
        self.stored.map(|(seq, _)| seq)
    }

    pub fn is(&self, state: StepState) -> bool {
        self.stored.is_some_and(|(_, stored)| stored == state)
    }

    /// The same in every attempt, and across a restore. `round` names the job and its round.
    pub fn key(&self, round: &str) -> String {
        key(round, &self.name, self.nth)
    }
}

pub fn key(round: &str, name: &str, nth: u32) -> String {
    text::digest(&text::json(&(round, name, nth)))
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
    /// In case `work` is refused.
    pub has_attempts_left: bool,
}

impl Change {
    pub fn to(state: StepState) -> Self {
        let (value, error, wakes_in_ms, wakes_at, event_type, child_key, answer, work) = Default::default();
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
            has_attempts_left: false,
        }
    }

    /// What it adds to the size of the job's steps.
    pub fn bytes(&self) -> usize {
        let error = self.error.as_ref().filter(|_| self.state == StepState::Failed);
        self.value.iter().chain(error).map(String::len).fold(self.answer_bytes(), usize::saturating_add)
    }

    pub fn answer_bytes(&self) -> usize {
        self.answer.as_ref().map_or(0, |answer| answer.bytes)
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

/// Whether a handler waits for a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Interest {
    /// It has begun the step, and will await it later. That is no reason to put the job to sleep.
    Later,
    /// It waits for the step.
    Now,
    /// It has gone on without it. The step takes no event and wakes no job, but work that is under way goes on.
    Lost,
}

pub struct Step {
    pub row: StepRecord,
    pub order: Order,
    pub phase: StepPhase,
    /// How many results the handler had been given when it began this step.
    pub turn: u32,
    pub began_at: Instant,
    pub interest: Interest,
    /// Its work has run out of time, and has yet to be told.
    pub must_stop: bool,
    /// How long its work may take, once the run has said.
    pub timeout_ms: u64,
}

impl Step {
    pub fn is_wanted(&self) -> bool {
        self.interest != Interest::Lost
    }

    /// Takes up what the database has of it.
    pub fn adopt(&mut self, stored: StoredStep, read_at: Instant) {
        self.row = StepRecord::of(&stored);
        let wakes_at = stored.wakes_in_ms.map(|ms| read_at.shifted(ms));
        self.phase = match stored.state {
            StepState::Succeeded => StepPhase::Ended(Ok(stored.value)),
            StepState::Failed => StepPhase::Ended(Err(stored.error.unwrap_or_default())),
            StepState::Started => StepPhase::Interrupted,
            StepState::Waiting | StepState::Abandoned => {
                StepPhase::Waiting(Wait { read_at, wakes_at, answer: stored.answer })
            }
            StepState::Reopened => StepPhase::Unmatched,
        };
    }

    /// `change` has been committed, and needs no read.
    pub fn written(&mut self, seq: u32, Change { state, value, error, wakes_in_ms, .. }: Change, now: Instant) {
        self.row.stored = Some((seq, state));
        self.phase = match state {
            StepState::Succeeded => StepPhase::Ended(Ok(value)),
            StepState::Failed => StepPhase::Ended(Err(error.unwrap_or_default())),
            StepState::Started => StepPhase::Cleared,
            _ => StepPhase::Waiting(Wait { read_at: now, wakes_at: wakes_in_ms.map(|ms| now + ms), answer: None }),
        };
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
