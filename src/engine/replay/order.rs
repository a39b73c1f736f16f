//! What passes between a handler and its replay.

use crate::model::{Backoff, NewJob, step::Sort};

/// What a handler wants of a step.
#[derive(Clone, Debug)]
pub enum Order {
    /// Runs work. What is not given is the job's.
    Do {
        /// How many attempts it may have.
        max_attempts: Option<u32>,
        /// The waits before its retries.
        backoff: Option<Backoff>,
        /// How long each attempt may take.
        timeout_ms: Option<u64>,
        /// The job that undoes it.
        undo: Option<Box<NewJob>>,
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
    /// Stores which of these branches has ended first. Its value is that branch's key.
    Race(Vec<String>),
    /// Names a branch for each of these keys. It stores nothing, and has no turns.
    Map(Vec<String>),
}

impl Order {
    pub(super) fn sort(&self) -> Sort {
        match self {
            Self::Do { .. } | Self::Race(_) | Self::Map(_) => Sort::Do,
            Self::Sleep(_) | Self::SleepUntil(_) => Sort::Sleep,
            Self::Event { .. } => Sort::Event,
            Self::Call(_) => Sort::Call,
        }
    }
}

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

/// A step's value as JSON, if it has one.
pub type StepResult = Result<Option<String>, StepFailure>;

/// Why a step has failed for good.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StepFailure {
    /// It does not name the step.
    pub error: String,
    /// What the work threw, as JSON.
    pub cause: Option<String>,
}

/// Whether a handler waits for a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Interest {
    /// It has begun the step, and will await it later. That is no reason to put the job to sleep.
    Later,
    /// It waits for the step, unless that has lost a race which could not be seen.
    Perhaps,
    /// It waits for the step.
    Now,
    /// It waits for the step or for something that is no step, whichever ends first.
    Racing,
    /// It has gone on without it. The step takes no event and wakes no job, but work that is under way goes on.
    Lost,
}

/// A mistake in a handler that would make a replay go wrong in silence. It fails the job.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Slip {
    /// The step was begun inside another's work.
    Nested,
    /// The step was begun inside a branch, on the steps of the code round it.
    Outer,
    /// Branches share the step's name, and may reach it in any order.
    Unordered,
    /// The step's value has a statement at this path.
    Statement(String),
}

impl Slip {
    pub(super) fn text(&self) -> String {
        match self {
            Self::Nested => {
                "it was begun inside another step, which a replay would skip: begin it from the handler".into()
            }
            Self::Outer => "it was begun inside a branch, but not as one of that branch's steps: use the argument that the branch is given".into(),
            Self::Unordered => {
                "branches that await more than steps share its name, so a replay could swap their values: \
                give each a name of its own, or use step.map"
                    .into()
            }
            Self::Statement(path) => {
                format!("{path} is a statement, which would be stored and never run: return done({{ effects: [..] }})")
            }
        }
    }
}
