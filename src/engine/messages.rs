//! What passes between a run and its driver.

use super::{Exit, HoldId, Limits, Seat, Tasks, Timetable, jobs::Execution};
use crate::{
    db::{Reply, Statement},
    meter::Account,
    model::{
        Claimed, Ending, Error, Instant, Kind, KindDefaults, Settings, Source,
        alert::AlertRoutes,
        step::{StepReply, StepRequest},
    },
    store::{schedule::Declaration, upkeep::Allowance},
};

/// What a run is given, and never changes.
pub struct Setup {
    pub id: String,
    pub source: Source,
    pub time: Timetable,
    pub limits: Limits,
    /// How many runs its invocation has yet to begin.
    pub later_runs: usize,
    pub settings: Settings,
    pub kinds: Vec<Kind>,
    pub defaults: KindDefaults,
    pub alerts: AlertRoutes,
    pub declaration: Option<Declaration>,
    /// For a runner's run.
    pub seat: Option<Seat>,
    /// Why a tick or a wake makes it although runners are bound.
    pub runner_error: Option<String>,
}

impl Setup {
    pub(super) fn allowance(&self) -> Allowance {
        Allowance::of(&self.settings)
    }

    /// How many jobs the run can ever have running together.
    pub(super) fn most_at_once(&self) -> usize {
        let largest_batch = self.kinds.iter().map(|kind| kind.batch_size).fold(1, usize::max);
        self.settings.concurrency.saturating_mul(largest_batch)
    }
}

pub enum Event {
    /// D1 has answered the last [`Action::Send`].
    Answered(Result<Reply, String>),
    /// A handler has finished, or has stopped between steps.
    Exited(HoldId, Exit),
    /// A handler's steps need something.
    Stepped(HoldId, StepRequest),
    /// A handler has reported this JSON as a job's progress.
    Progressed(HoldId, String),
    /// A handler that was told to stop has done so.
    Stopped(HoldId),
    /// The other runners in the isolate now leave this many bytes of payload.
    IsolateAllows(usize),
    /// Whether handlers that are ready to go on are being held back, for want of memory. None times out meanwhile.
    HandlersHeld(bool),
    /// Its runner has been given these to do.
    Asked(Tasks),
    /// Its runner may claim no more.
    Close,
}

impl Event {
    /// About how much it gives the run to write.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Exited(_, Exit::Finished(outcomes)) => outcomes.bytes(),
            Self::Exited(_, Exit::Parked(commit, _)) | Self::Stepped(_, StepRequest::Commit(commit)) => {
                commit.work.iter().map(|(_, done)| done.bytes()).fold(commit.batch.bytes(), usize::saturating_add)
            }
            _ => 0,
        }
    }
}

pub enum Action {
    /// Send these as one batch. No other is sent until it is answered.
    Send(Vec<Statement>),
    Start(Start),
    /// Give this to a handler's steps.
    Resume(HoldId, StepReply),
    /// Tell this handler to stop, and say when it has.
    Stop(HoldId),
    Log(Notice),
    /// There is nothing to do until this moment, or until an event.
    WaitUntil(Instant),
    End(Result<(), Error>),
}

/// A handler to start.
pub struct Start {
    pub id: HoldId,
    /// Its kind's place in the run's list.
    pub kind: usize,
    /// One job, or several for a batch handler.
    pub jobs: Vec<(HoldId, Claimed)>,
    pub account: Account,
    pub deadline: Instant,
    /// Each step moves the deadline on by this much.
    pub timeout_ms: u64,
}

impl Start {
    pub(super) fn of(
        deadline: Instant,
        &Execution { id, kind, ref jobs, account, timeout_ms, .. }: &Execution,
    ) -> Self {
        Self {
            id,
            kind,
            jobs: jobs.iter().map(|held| (held.id, held.job.clone())).collect(),
            account,
            deadline,
            timeout_ms,
        }
    }
}

/// Something that a person should know of.
pub enum Notice {
    JobEnded { job: Claimed, state: Ending, error: String },
    ScheduleTaken { name: String },
    ScheduleRejected { name: String, error: String },
}
