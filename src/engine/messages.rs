//! What passes between a run and its driver.

use super::{Exit, HoldId, RunQuota, Seat, Start};
use crate::{
    db::{Reply, Statement},
    model::{
        Claimed, Ending, Error, Kind, KindDefaults, Need, RunnerAnswer, Settings,
        alert::AlertRoutes,
        step::{StepReply, StepRequest},
    },
    store::schedule::Declaration,
};

/// What a run is given, and never changes.
pub struct Setup {
    pub id: String,
    pub quota: RunQuota,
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
    Exited { id: HoldId, exit: Exit, has_waited: bool },
    /// A handler's steps need something.
    Stepped(HoldId, StepRequest),
    /// A handler has reported this JSON as a job's progress.
    Progressed(HoldId, String),
    /// A handler that was told to stop has done so.
    Stopped(HoldId),
    /// This many runs now share the invocation's connections and memory.
    ActiveRuns(usize),
    /// The other runners in the isolate now leave this many bytes of payload.
    IsolateAllows(usize),
    /// Its runner has been asked to look for jobs.
    Asked(Need),
    /// This runner has answered an [`Action::Ask`].
    Replied(u32, RunnerAnswer),
}

pub enum Action {
    /// Send these as one batch. No other is sent until it is answered.
    Send(Vec<Statement>),
    Start(Start),
    /// Give this to a handler's steps.
    Resume(HoldId, StepReply),
    /// Tell this handler to stop, and say when it has.
    Stop(HoldId),
    /// Send a request to the runner of this number.
    Ask(u32, Need),
    Log(Notice),
    /// There is nothing to do until this moment, or until an event.
    WaitUntil(u64),
    End(Result<(), Error>),
}

/// Something that a person should know of.
pub enum Notice {
    JobEnded { job: Claimed, state: Ending, error: String },
    ScheduleTaken { name: String },
    ScheduleRejected { name: String, error: String },
}
