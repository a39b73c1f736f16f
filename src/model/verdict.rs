//! What a run writes when it is done with a job.

use super::{
    Failure, Shortage, Usage,
    step::{Afterwards, StepBatch},
};

/// What is written to a job when an attempt is over.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Succeed {
        result: Option<String>,
    },
    Checkpoint {
        position: String,
        delay_ms: u64,
    },
    Retry {
        error: String,
        delay_ms: u64,
    },
    CountCrash {
        error: String,
        delay_ms: u64,
    },
    End {
        state: Ending,
        error: String,
        spends_attempt: bool,
    },
    /// Its end is decided, and waits for its kind's `on_failure`.
    AwaitOnFailure {
        ending: PendingEnd,
        was_interrupted: bool,
    },
    Steps {
        batch: StepBatch,
        afterwards: Afterwards,
    },
    /// Written in place of steps whose effects cannot commit. It changes nothing, and their handler is told.
    StepsRefused(Failure),
}

/// The end that a job will have once `on_failure` has run.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
pub struct PendingEnd {
    pub state: Ending,
    pub error: String,
    pub spends_attempt: bool,
    /// The job's version when this was stored, which no other of its ends has.
    pub version: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// It expired, or its parent was cancelled.
    Cancelled,
    Failed,
    Unknown,
}

impl Ending {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cancelled => "cancelled",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
        }
    }
}

impl Verdict {
    /// The state and the error, if it ends the job in a way that someone should hear of.
    pub fn bad_end(&self) -> Option<(Ending, &str)> {
        match self {
            Self::End { state: state @ (Ending::Failed | Ending::Unknown), error, .. } => Some((*state, error)),
            _ => None,
        }
    }

    /// Whether the job's handler goes on, and waits to hear that this has committed.
    pub fn keeps_claim(&self) -> bool {
        matches!(self, Self::Steps { afterwards: Afterwards::GoOn, .. } | Self::StepsRefused(_))
    }

    pub fn ends_job(&self) -> bool {
        matches!(self, Self::Succeed { .. } | Self::End { .. })
    }

    pub fn makes_progress(&self) -> bool {
        matches!(self, Self::Steps { batch, .. } if batch.makes_progress())
    }

    /// The most that its text can take in a JSON parameter.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Succeed { result } => result.as_ref().map_or(0, String::len).saturating_mul(2),
            Self::Checkpoint { position, .. } => position.len().saturating_mul(2),
            Self::AwaitOnFailure { ending: PendingEnd { error, .. }, .. }
            | Self::Retry { error, .. }
            | Self::CountCrash { error, .. }
            | Self::End { error, .. } => error.len().saturating_mul(6),
            Self::Steps { batch, .. } => batch.bytes(),
            Self::StepsRefused(_) => 0,
        }
    }
}

/// Why a run gives up a claim with no verdict. No attempt is spent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Return {
    /// It never started, and its queue has a limit that it was charged to.
    Refund,
    /// It has gained a blocker.
    Blocked,
    /// It never started, or someone else has changed it since.
    Again,
    /// It started and may start again. Its history says so.
    Stopped(StopCause),
    /// It had its one start, or nothing is known of it.
    Abandon,
}

/// Why a job that had started goes back through no fault of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopCause {
    InvocationEnded,
    LeaseLapsed,
    /// The database would not renew or settle it. If it is still edited or is another run's, the fence keeps the line out.
    Lost,
    /// It was refused a call or a fetch that a fresh run could have given it.
    Short(Shortage),
    /// The run spent its calls on other jobs' bad effects, before it had tried this one's.
    EffectsUntried,
    /// It shared effects with a job that was lost.
    BatchSpoilt,
}

impl StopCause {
    /// Whether its run had no more to give, so that nothing is wrong with the job or its claim.
    pub fn leaves_claim_sound(self) -> bool {
        matches!(self, Self::InvocationEnded | Self::Short(_) | Self::EffectsUntried)
    }

    /// What its next run must reserve for it.
    pub fn needs(self) -> Option<Usage> {
        if let Self::Short(shortage) = self { Some(shortage.next_reservation()) } else { None }
    }

    pub fn text(self) -> String {
        let text = match self {
            Self::Short(shortage) => return shortage.text(),
            Self::InvocationEnded => "stopped because its invocation was ending; a tick will start it again",
            Self::LeaseLapsed => "stopped because its lease could not be renewed in time",
            Self::Lost => "not committed, because its lease had lapsed or it had been edited",
            Self::BatchSpoilt => "not committed, because another job of its batch was cancelled, edited or lost",
            Self::EffectsUntried => "not committed, because the run spent its calls on batches that failed",
        };
        text.into()
    }
}

impl Ending {
    /// A retry of the parent looks for this text: see `with_its_parent.sql`.
    pub const WITH_ITS_PARENT: &str = "cancelled with its parent";
}
