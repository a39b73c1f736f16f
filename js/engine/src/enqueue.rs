//! Statements that enqueue, for the caller's own batch.

use std::time::Duration;

use chrono::{DateTime, Utc};
use d1q::NewJob;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::{
    json::{self, Maybe, Verbatim},
    statement,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobToEnqueue {
    kind: String,
    payload: Verbatim,
    queue: Option<String>,
    priority: Option<i32>,
    run_at: Option<i64>,
    delay: Option<u64>,
    idempotency_key: Option<String>,
    debounce_key: Option<String>,
    max_attempts: Option<u32>,
    timeout: Option<u64>,
    serial_key: Option<String>,
    group_key: Option<String>,
    after_group: Option<String>,
    despite_failures: Option<bool>,
}

impl From<JobToEnqueue> for NewJob {
    fn from(job: JobToEnqueue) -> Self {
        // A moment beyond chrono's range must be refused by the column, and not run now.
        let moment = |ms| DateTime::from_timestamp_millis(ms).unwrap_or(DateTime::<Utc>::MAX_UTC);
        Self::new(job.kind, &job.payload)
            .maybe(job.queue.as_deref(), Self::queue)
            .maybe(job.priority, Self::priority)
            .maybe(job.run_at.map(moment), Self::run_at)
            .maybe(job.delay.map(Duration::from_millis), Self::delay)
            .maybe(job.idempotency_key.as_deref(), Self::idempotency_key)
            .maybe(job.debounce_key.as_deref(), Self::debounce_key)
            .maybe(job.max_attempts, Self::max_attempts)
            .maybe(job.timeout.map(Duration::from_millis), Self::timeout)
            .maybe(job.serial_key.as_deref(), Self::serial_key)
            .maybe(job.group_key.as_deref(), Self::group_key)
            .maybe(job.after_group.as_deref(), Self::after_group)
            .maybe(job.despite_failures.filter(|&on| on), |job, _| job.despite_failures())
    }
}

#[wasm_bindgen]
pub fn enqueue(jobs: &str) -> Result<String, JsError> {
    let statements = d1q::enqueue_all(json::read::<Vec<JobToEnqueue>>(jobs)?.into_iter().map(NewJob::from));
    let statements: Result<Vec<_>, _> = statements.iter().map(statement::to_json).collect();
    Ok(serde_json::to_string(&statements.map_err(|problem| JsError::new(&format!("d1q: {problem}")))?)?)
}
