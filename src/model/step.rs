//! What passes between a job's steps, the run and the database.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

pub use super::step_name::{Branch, SharedName, StepName};
use super::{Done, Failure, KindDefaults, NewJob, limits};
use crate::text;

/// Names one step within one attempt at its job.
pub type StepId = u32;

/// Every seq.
pub const ALL_STEPS: RangeInclusive<u32> = 0..=u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Sort {
    Do,
    Sleep,
    Event,
    Call,
}

impl Sort {
    pub fn words(self) -> &'static str {
        match self {
            Self::Do => "work",
            Self::Sleep => "a sleep",
            Self::Event => "a wait for an event",
            Self::Call => "a call of a child",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum StepState {
    /// Its work has begun. If the row counts an attempt, that was its only one.
    Started,
    /// For its time, its event, its child or its next attempt.
    Waiting,
    /// It was waiting, and the handler went on without it.
    Abandoned,
    Succeeded,
    Failed,
    /// It ended its job, and runs again if the job does.
    Reopened,
}

/// How far a step's undo has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UndoState {
    Stored,
    /// The job has ended badly.
    Due,
    /// A retry goes back to this step.
    Enqueued,
    /// It was enqueued when the step's branch lost a race.
    Lost,
}

/// What a claim says of a job's steps.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Journal {
    pub bytes: usize,
    pub last_seq: u32,
    /// They are of an earlier round, and no longer count.
    #[serde(deserialize_with = "crate::db::flag")]
    pub is_stale: bool,
}

impl Journal {
    /// About what it takes to hold them.
    pub fn held_bytes(self) -> usize {
        if self.is_stale { 0 } else { self.bytes.saturating_add((self.last_seq as usize).saturating_mul(100)) }
    }
}

/// A row of `d1q_steps`, as `read_steps.sql` gives it.
#[derive(Clone, Debug, Deserialize)]
pub struct StoredStep {
    pub seq: u32,
    pub name: StepName,
    pub sort: Sort,
    pub state: StepState,
    pub attempts: u32,
    pub rewinds: u32,
    pub undo: Option<UndoState>,
    pub error: Option<String>,
    /// By the database's clock. It is not above 0 if the time has come.
    pub wakes_in_ms: Option<i64>,
    pub answer: Option<Answer>,
    /// For a step that has failed, it is the cause.
    #[serde(skip)]
    pub value: Option<String>,
}

/// An event that a step could take, or its child's outcome.
#[derive(Clone, Debug, Deserialize)]
pub struct Answer {
    pub event_id: Option<i64>,
    /// When it came, counted from the read.
    pub came_in_ms: i64,
    pub bytes: usize,
    pub error: Option<String>,
}

/// A step's new row, or a change to its old one.
#[derive(Clone, Debug, PartialEq)]
pub struct StepWrite {
    pub old_seq: Option<u32>,
    pub seq: u32,
    pub name: StepName,
    pub rewinds: u32,
    pub sort: Sort,
    pub state: StepState,
    pub attempts: u32,
    /// Of all the job's steps so far.
    pub bytes: usize,
    /// How long ago it began.
    pub took_ms: u64,
    pub wakes_in_ms: Option<u64>,
    pub wakes_at: Option<i64>,
    pub event_type: Option<String>,
    /// The event that it takes.
    pub event_id: Option<i64>,
    /// The child that it calls now.
    pub child_key: Option<String>,
    pub error: Option<String>,
    pub value: Option<String>,
    /// Effects or children commit with it.
    pub has_work: bool,
    pub has_attempts_left: bool,
}

/// What a job's open waits are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Poll {
    Events,
    EventsAndChildren,
}

/// What one job writes and then reads of its steps, in one transaction under its fence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepBatch {
    /// The seqs of steps that were marked as started, and never began.
    pub unmarks: Vec<u32>,
    /// The steps of an earlier round go first.
    pub clears: bool,
    pub writes: Vec<StepWrite>,
    /// By seq.
    pub reads: Vec<RangeInclusive<u32>>,
    /// It also reads the waits that can end.
    pub poll: Option<Poll>,
    /// About what the reads will bring.
    pub read_bytes: usize,
}

impl StepBatch {
    /// What to write when its effects or children cannot commit, and its handler has gone. Each step that had any
    /// has failed an attempt, since no calls are left to find out which is to blame.
    pub fn refused(mut self, failure: &Failure) -> Self {
        let (Failure::Retry { error, .. } | Failure::Fatal(error) | Failure::Unknown(error)) = failure;
        let is_alone = self.writes.iter().filter(|write| write.has_work).count() == 1;
        let is_final = is_alone && matches!(failure, Failure::Fatal(_));
        for write in self.writes.iter_mut().filter(|write| write.has_work) {
            let retries = write.has_attempts_left && !is_final;
            write.state = if retries { StepState::Waiting } else { StepState::Failed };
            (write.wakes_in_ms, write.value, write.child_key) = (retries.then_some(0), None, None);
            write.error = Some(text::storable(error, limits::ERROR_BYTES));
        }
        self
    }

    pub fn makes_progress(&self) -> bool {
        self.writes.iter().any(|write| write.state == StepState::Succeeded)
    }

    /// About what it takes on its way there and back.
    pub fn bytes(&self) -> usize {
        self.written_bytes().saturating_add(self.read_bytes)
    }

    pub fn written_bytes(&self) -> usize {
        let texts = self.writes.iter().flat_map(|write| [&write.value, &write.error]).flatten().map(String::len);
        texts.fold(self.writes.len().saturating_mul(100), usize::saturating_add)
    }
}

/// A [`StepBatch`], and what it does to other jobs and tables.
#[derive(Debug, Default)]
pub struct StepCommit {
    pub batch: StepBatch,
    /// Effects and children, each with its step's key.
    pub work: Vec<(String, Done)>,
    pub undos: Vec<Undo>,
    pub given_up: GivenUp,
    pub rewind: Option<Rewind>,
}

impl StepCommit {
    pub fn fill_children(&mut self, defaults: &KindDefaults) {
        self.work.iter_mut().for_each(|(_, done)| done.fill_children(defaults));
        self.undos.iter_mut().for_each(|undo| undo.job = defaults.fill(std::mem::take(&mut undo.job)));
    }
}

/// The job to store with the mark of a step.
#[derive(Debug)]
pub struct Undo {
    pub seq: u32,
    pub step_key: String,
    pub job: NewJob,
}

/// The seqs of steps that the job goes on without. Their children are cancelled, and their undos are enqueued.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GivenUp {
    pub calls: Vec<u32>,
    pub undos: Vec<u32>,
}

/// Has the steps from `first_seq` on run again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rewind {
    pub first_seq: u32,
    /// How often the job has then gone back.
    pub rewinds: u32,
}

/// What becomes of a job once its steps are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Afterwards {
    /// Its handler goes on, under the same claim.
    GoOn,
    /// It sleeps until one of its steps can end.
    Wait,
    /// The run can take it no further, so it is due at once.
    HandBack,
}

/// What a job's steps ask of their run.
#[derive(Debug)]
pub enum StepRequest {
    /// One at a time, for each job.
    Commit(StepCommit),
    /// The job needs no slot until its next commit has been answered.
    Rest,
    /// Leave to run a step's work. The clock of one that `is_marked` waits for [`Began`](Self::Began).
    Permit {
        step: StepId,
        timeout_ms: Option<u64>,
        only_once: bool,
        is_marked: bool,
        has_undo: bool,
    },
    Began(StepId),
    /// Its work has ended, or is no longer wanted.
    Ended(StepId),
}

#[derive(Debug)]
pub enum StepReply {
    /// With the rows that it read.
    Committed(Vec<StoredStep>),
    /// Its effects or children could not commit, so nothing did.
    Refused(Failure),
    /// The run takes the job no further. Finished steps that are not yet written go with it, as it is handed back.
    Leave,
    Permitted {
        step: StepId,
        timeout_ms: u64,
    },
    /// The run has no time or budget left for this step.
    Denied(StepId),
    TimedOut {
        step: StepId,
        after_ms: u64,
    },
}
