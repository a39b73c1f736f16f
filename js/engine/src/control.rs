//! Statements for the caller's own batch, and the calls that add and read a job.

use std::time::Duration;

use d1q::{JobRef, NewEvent, QueueChange, Schedule, Statement};
use serde::{Deserialize, Deserializer};
use wasm_bindgen::prelude::*;
use worker::js_sys::Promise;

use crate::{
    enqueue::{Implied, JobToEnqueue},
    host::{DeclaredSchedule, Host},
    json::{self, Maybe, Verbatim},
    statement,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Wanted {
    Enqueue(Implied, Vec<JobToEnqueue>),
    Cancel(JobRef),
    Retry(JobRef, Option<String>),
    SetQueue(String, Limits),
    SetSchedule(Implied, DeclaredSchedule),
    RemoveSchedule(String),
    SendEvent { job: String, r#type: String, payload: Verbatim, key: Option<String> },
}

/// A limit that is absent stays as it is, and one that is null is lifted.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "QueueChange", optional_fields))]
pub struct Limits {
    paused: Option<bool>,
    #[serde(deserialize_with = "given")]
    /// How many of its jobs may run at once. `null` lifts the limit.
    max_running: Option<Option<u32>>,
    #[serde(deserialize_with = "given")]
    /// How many of its jobs may start in each `ratePeriod`. `null` lifts the limit.
    rate_limit: Option<Option<u32>>,
    #[serde(deserialize_with = "given")]
    #[cfg_attr(test, ts(optional, type = "Duration | null"))]
    rate_period: Option<Option<u64>>,
}

fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl From<Limits> for QueueChange {
    fn from(limits: Limits) -> Self {
        Self::new()
            .maybe(limits.paused, Self::paused)
            .maybe(limits.max_running, Self::max_running)
            .maybe(limits.rate_limit, Self::rate_limit)
            .maybe(limits.rate_period.map(|ms| ms.map(Duration::from_millis)), Self::rate_period)
    }
}

impl Wanted {
    fn statements(self) -> Result<Vec<Statement>, d1q::Error> {
        Ok(vec![match self {
            Self::Enqueue(implied, jobs) => return Ok(implied.enqueue_all(jobs)),
            Self::Cancel(job) => d1q::cancel(job),
            Self::Retry(job, None) => d1q::retry(job),
            Self::Retry(job, Some(step)) => d1q::retry_from(job, &step),
            Self::SetQueue(name, limits) => d1q::set_queue(&name, limits.into()),
            Self::SetSchedule(implied, schedule) => implied.enqueuer().set_schedule(Schedule::from(schedule))?,
            Self::RemoveSchedule(name) => d1q::remove_schedule(&name),
            Self::SendEvent { job, r#type, payload, key } => {
                d1q::send_event(NewEvent::new(&job, &r#type, &payload).maybe(key.as_deref(), NewEvent::idempotency_key))
            }
        }])
    }
}

#[wasm_bindgen]
pub fn statements(wanted: &str) -> Result<String, JsError> {
    let statements: Result<Vec<_>, _> =
        json::read::<Wanted>(wanted)?.statements()?.iter().map(statement::to_json).collect();
    Ok(serde_json::to_string(&statements.map_err(|problem| JsError::new(&format!("d1q: {problem}")))?)?)
}

#[wasm_bindgen]
pub fn add(host: &Host, job: &str) -> Result<Promise, JsError> {
    let (queue, (implied, job)) = (host.single_queue()?, json::read::<(Implied, JobToEnqueue)>(job)?);
    Ok(host.promise(async move { Ok(implied.enqueuer().add(&queue, job.into()).await?) }))
}

#[wasm_bindgen]
pub fn result(host: &Host, job: &str, timeout_ms: f64) -> Result<Promise, JsError> {
    let (queue, job) = (host.single_queue()?, json::read::<JobRef>(job)?);
    Ok(host.promise(async move { Ok(queue.result(job, Duration::from_millis(timeout_ms as u64)).await?) }))
}
