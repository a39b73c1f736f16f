//! What a JavaScript handler answered.

use std::time::Duration;

use d1q::{Done, Failure, Job, Outcome};
use serde::Deserialize;

use crate::{
    enqueue::JobToEnqueue,
    host::Host,
    json::{Maybe, Verbatim},
    statement::Sql,
    webhook::Delivery,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    Done(Commit),
    Retry { error: String, after: Option<u64> },
    Fail { error: String },
    Unknown { error: String },
    Send(Delivery),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Commit {
    result: Option<Verbatim>,
    checkpoint: Option<Verbatim>,
    after: Option<u64>,
    effects: Vec<Sql>,
    enqueue: Vec<JobToEnqueue>,
}

impl Answer {
    pub async fn into_outcome<P>(self, job: &Job<P>, host: &Host) -> Outcome {
        match self {
            Self::Done(commit) => Ok(commit.into()),
            Self::Retry { error, after } => Err(Failure::Retry { error, after: after.map(Duration::from_millis) }),
            Self::Fail { error } => Err(Failure::Fatal(error)),
            Self::Unknown { error } => Err(Failure::Unknown(error)),
            Self::Send(delivery) => delivery.send(job, &host.env()).await,
        }
    }
}

impl From<Commit> for Done {
    fn from(commit: Commit) -> Self {
        let done = (commit.checkpoint.as_ref().map_or_else(Self::new, Self::continue_from))
            .maybe(commit.result.as_ref(), Self::result)
            .maybe(commit.after.map(Duration::from_millis), Self::after);
        let done = commit.effects.into_iter().map(Into::into).fold(done, Self::with);
        commit.enqueue.into_iter().map(Into::into).fold(done, Self::enqueue)
    }
}
