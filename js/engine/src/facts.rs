//! What a handler is told, as arrays, which cross sooner than objects. `js/src/engine/facts.ts` reads them.

use d1q::{Failure, JobFailure};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::attempt::AnyJob;

/// Its id, queue, key, token, attempt, most attempts and extras.
#[derive(Serialize)]
pub struct JobFacts<'a>(i64, &'a str, &'a str, i64, u32, u32, Extras<'a>);

/// What most jobs do not have.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Extras<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    meta: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after_group: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    slot: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checkpoint: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    undoes: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

impl<'a> JobFacts<'a> {
    pub fn of(job: &'a AnyJob, failure: Option<&'a JobFailure>) -> Result<Self, Failure> {
        let extras = Extras {
            meta: job.raw_meta().and_then(|meta| serde_json::from_str(meta).ok()),
            after_group: job.after_group(),
            slot: job.slot(),
            checkpoint: job.checkpoint()?,
            undoes: job.raw_undoes().map(serde_json::from_str).transpose()?,
            state: failure.map(|failure| failure.state),
            error: failure.map(|failure| &*failure.error),
        };
        let (key, token) = (job.idempotency_key(), job.claim_token());
        Ok(Self(job.id(), job.queue(), key, token, job.attempt(), job.max_attempts(), extras))
    }
}

/// The facts of an attempt at `jobs`, of which `first` is the first, as JSON.
pub fn of_attempt(first: &AnyJob, jobs: &[JobFacts]) -> serde_json::Result<String> {
    let time_left_ms = first.time_left().as_millis().try_into().unwrap_or(u64::MAX);
    serde_json::to_string(&(first.kind(), first.database(), time_left_ms, jobs))
}
