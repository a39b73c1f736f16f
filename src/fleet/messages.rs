//! What Workers, the dispatcher and runners say to each other. Times are from now, since their clocks may differ.

use serde::{Deserialize, Serialize};

use super::Build;
use crate::engine::Tasks;

#[derive(Serialize, Deserialize)]
pub struct Envelope {
    /// The name of the database's binding.
    pub database: String,
    pub message: Message,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// To the dispatcher, which gives an [`Answer`].
    Request(Request),
    /// As a wake's `Request`, from a client, which knows nothing of the queue. `js/src/client/wake.ts` sends it.
    Wake,
    /// To a runner, which gives its [`Status`].
    Order(Order),
    /// To the dispatcher, which gives an [`Answer`].
    Report(Report),
    /// To an object that is not in memory, and so starts on the newest code. It gives the digest of its [`Build`].
    Probe,
}

/// A tick or a wake.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub is_tick: bool,
    /// As in [`Duties`](super::Duties).
    pub identity: Option<String>,
    /// A handler's wake has none, since its run may be from before the last deploy.
    pub build: Option<Build>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Taken,
    /// It has taken the tick, but no run has yet found the schema that this release needs.
    Untried,
    /// No runner can help now.
    Full,
    /// Runs fail or do not happen, or the runners belong to another queue.
    Broken(String),
}

/// Which runner an object is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The database's, as a location hint. An object never moves, so this is part of its name.
    pub region: Option<String>,
    pub number: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub place: Place,
    pub tasks: Tasks,
    /// The digest of the newest build, and how long the dispatcher has known of it.
    pub build: String,
    pub build_age_ms: u64,
    /// It may not claim: all runners are paused or resting, or it is one too many.
    pub must_close: bool,
}

/// Whether a runner could start a job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It has no run.
    #[default]
    Idle,
    Room,
    /// It has only the last slot of all the runners, which it keeps for a queue that holds none.
    Spare,
    /// It has a free slot, but its jobs have taken its connections or its memory. Asked to poll, it closes.
    Cramped,
    /// Its slots are full of slow jobs. It claims again as they end.
    Full,
    /// It sees its jobs out, and claims no more.
    Closed,
    /// It has no run and will make none for now: it has old code, or its alarm does not ring.
    Away,
    /// It did not answer, so it may or may not be at work.
    Silent,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Status {
    pub state: State,
    /// Rises with each status of one runner, since an answer and a report can overtake each other.
    pub stamp: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    pub place: Place,
    pub status: Status,
    /// How many jobs like its own a runner takes at once.
    pub slots: usize,
    /// From when another runner could start jobs that this one leaves.
    pub backlog_in_ms: Option<u64>,
    /// When time alone next lets a job start.
    pub due_in_ms: Option<u64>,
    /// It was given a tick, and has closed without serving it.
    pub returns_tick: bool,
    /// Runners have had their part of the day's Durable Object duration.
    pub rests_for_ms: Option<u64>,
    /// Why its run could not even begin.
    pub error: Option<String>,
}
