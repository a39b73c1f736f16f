//! What a runner is asked, and what it answers.

use serde::{Deserialize, Serialize};

use super::Instant;

/// Why a runner should poll for jobs. Each reason asks for all that those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Another runner has more slow jobs in sight than it has slots.
    Help,
    /// A job was enqueued or has come due. Whoever takes this also calls in help, and watches for the next due time.
    Wake,
    /// Cron has fired, so schedules and pruning are due too.
    Tick,
}

/// A poll for jobs that is owed, at a moment by this invocation's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunRequest {
    pub reason: Reason,
    pub at: Instant,
}

impl RunRequest {
    pub fn wake(at: Instant) -> Self {
        Self { reason: Reason::Wake, at }
    }

    /// One request that serves both. The later time is dropped, since the earlier poll reads it from the database again.
    pub fn merge(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        first.into_iter().chain(second).reduce(|a, b| Self { reason: a.reason.max(b.reason), at: a.at.min(b.at) })
    }
}

/// What a queue's own run would see to. A runner takes a request only if its run would see to all of that.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Duties {
    /// Tells the queue's databases from others that go by the same names.
    pub identity: Option<String>,
    pub kinds: Vec<String>,
    /// A digest of the names of its declared schedules.
    pub schedules: Option<String>,
    pub alert_kind: Option<String>,
}

impl Duties {
    /// What a run with these duties would leave undone of the `asker`'s, in words.
    pub fn shortfall(&self, asker: &Self) -> Option<String> {
        let lacks = |own: &Option<String>, asked: &Option<String>| asked.is_some() && own != asked;
        let is_handled = |kind: &String| self.kinds.iter().any(|own| own.eq_ignore_ascii_case(kind));
        if self.identity != asker.identity {
            Some("may be on another database".into())
        } else if let Some(kind) = asker.kinds.iter().find(|kind| !is_handled(kind)) {
            Some(format!("lacks the kind {kind:?}"))
        } else if lacks(&self.schedules, &asker.schedules) {
            Some("does not declare the same schedules".into())
        } else {
            lacks(&self.alert_kind, &asker.alert_kind).then(|| "does not have the same alert kind".into())
        }
    }
}

/// A [`RunRequest`] on its way to a runner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunnerMessage {
    pub database: String,
    pub number: u32,
    pub asker: Duties,
    pub reason: Reason,
    /// From now, since the two clocks may differ.
    pub in_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunnerAnswer {
    Taken,
    /// It has taken the tick, but none of its runs has yet found the schema that this release needs.
    Untried,
    /// It cannot help now.
    Full,
    /// Runners have had their part of the day's Durable Object duration.
    Resting,
    /// It could not be reached, its runs do not happen, or it belongs to another queue.
    Broken(String),
}
