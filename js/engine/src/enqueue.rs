//! Jobs to enqueue.

use std::time::Duration;

use chrono::{DateTime, Utc};
use d1q::{Enqueuer, Kind, NewJob, Statement};
use serde::Deserialize;

use crate::{
    host::DeclaredKind,
    json::{Maybe, Verbatim},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "EnqueueOptions", optional_fields))]
pub struct JobToEnqueue {
    #[cfg_attr(test, ts(skip))]
    kind: String,
    #[cfg_attr(test, ts(skip))]
    payload: Verbatim,
    /// The unit of pausing and limiting.
    queue: Option<String>,
    /// Higher starts first.
    priority: Option<i32>,
    /// Not before this moment.
    #[cfg_attr(test, ts(optional, type = "Date"))]
    run_at: Option<i64>,
    /// Not before this long after the enqueue, by the database's clock. `runAt` overrides it.
    #[cfg_attr(test, ts(optional, type = "Duration"))]
    delay: Option<u64>,
    /// No attempt starts after this moment.
    #[cfg_attr(test, ts(optional, type = "Date"))]
    expires_at: Option<i64>,
    /// No attempt starts later than this after the job is due. `expiresAt` overrides it.
    #[cfg_attr(test, ts(optional, type = "Duration"))]
    expires_in: Option<u64>,
    /// A small JSON object that the handler can read and children inherit. Its fields go over the queue's `meta`.
    #[cfg_attr(test, ts(optional, type = "object"))]
    meta: Option<Verbatim>,
    /// While a job with this key is kept, enqueueing another does nothing.
    idempotency_key: Option<String>,
    /// Takes the place of the last job with this key.
    debounce_key: Option<String>,
    /// While a job with this key is pending or running, enqueueing another does nothing.
    unique_key: Option<String>,
    /// With 1, the job starts at most once.
    max_attempts: Option<u32>,
    /// How long an attempt may run, in place of its kind's timeout.
    #[cfg_attr(test, ts(optional, type = "Duration"))]
    timeout: Option<u64>,
    /// Jobs that share this key run one at a time, in order.
    serial_key: Option<String>,
    /// Makes the job a member of a group.
    group_key: Option<String>,
    /// Waits while a member of this group is pending, failed or unknown.
    after_group: Option<String>,
    /// Makes `afterGroup` wait only for pending members.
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
            .maybe(job.expires_at.map(moment), Self::expires_at)
            .maybe(job.expires_in.map(Duration::from_millis), Self::expires_in)
            .maybe(job.meta.as_ref(), Self::meta)
            .maybe(job.idempotency_key.as_deref(), Self::idempotency_key)
            .maybe(job.debounce_key.as_deref(), Self::debounce_key)
            .maybe(job.unique_key.as_deref(), Self::unique_key)
            .maybe(job.max_attempts, Self::max_attempts)
            .maybe(job.timeout.map(Duration::from_millis), Self::timeout)
            .maybe(job.serial_key.as_deref(), Self::serial_key)
            .maybe(job.group_key.as_deref(), Self::group_key)
            .maybe(job.after_group.as_deref(), Self::after_group)
            .maybe(job.despite_failures.filter(|&on| on), |job, _| job.despite_failures())
    }
}

/// What `defineQueue` adds to the jobs that are enqueued through it.
#[derive(Default, Deserialize)]
pub struct Implied {
    kinds: Vec<DeclaredKind>,
    meta: Option<Verbatim>,
}

impl Implied {
    pub fn enqueuer(self) -> Enqueuer {
        Enqueuer::new(&Vec::from_iter(self.kinds.into_iter().map(Kind::from)), &self.meta)
    }

    pub fn enqueue_all(self, jobs: Vec<JobToEnqueue>) -> Vec<Statement> {
        self.enqueuer().enqueue_all(jobs.into_iter().map(NewJob::from))
    }
}
