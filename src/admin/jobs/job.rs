//! A job as the API shows it.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{
    no_job,
    waiting::{Circumstances, Wait},
};
use crate::{
    JobState, Queue,
    admin::{
        Problem, Response, calls,
        columns::{Integer, nested},
    },
    db::{Reply, flag},
    model::step::{Sort, StepState},
    store::{Batch, Query, Rows, query},
    text,
};

/// A job in a list.
#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct JobSummary {
    pub id: i64,
    pub kind: String,
    queue: String,
    pub state: JobState,
    priority: Integer,
    idempotency_key: String,
    debounce_key: Option<String>,
    max_attempts: Integer,
    timeout_ms: Option<Integer>,
    serial_key: Option<String>,
    group_key: Option<String>,
    after_group: Option<String>,
    despite_failures: Integer,
    attempts: Integer,
    pub version: i64,
    claim_token: Integer,
    slot: Option<Integer>,
    created_at: Integer,
    #[cfg_attr(test, ts(type = "number | string | null"))]
    run_at: Json,
    /// Null while its steps wait for an event or a child, and for no time.
    due_at: Option<Integer>,
    finished_at: Option<Integer>,
    error: Option<String>,
    payload_start: String,
    /// Null unless it is pending.
    #[cfg_attr(test, ts(type = r#""ready" | "running" | "scheduled" | "blocked" | null"#))]
    part: Option<String>,
    #[serde(deserialize_with = "flag")]
    may_have_taken_effect: bool,
    /// The job that waits for it now.
    parent_id: Option<Integer>,
    #[serde(deserialize_with = "nested")]
    step: Option<CurrentStep>,
    #[serde(deserialize_with = "nested", skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    circumstances: Option<Circumstances>,
    #[serde(flatten, skip_deserializing)]
    wait: Wait,
}

/// A step that waits, or else the last that was stored.
#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CurrentStep {
    seq: u32,
    tag: String,
    pub name: String,
    pub sort: Sort,
    pub state: StepState,
    attempts: u32,
    wakes_at: Option<Integer>,
    pub event_type: Option<String>,
    pub child_id: Option<i64>,
}

/// What a list leaves out.
#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct JobDetails {
    pub payload: String,
    result: Option<String>,
    checkpoint: Option<String>,
    progress: Option<String>,
    meta: Option<String>,
    /// Anyone can write this column, so an entry may be any JSON.
    #[serde(deserialize_with = "nested")]
    #[cfg_attr(test, ts(type = "unknown[]"))]
    history: Vec<Json>,
    unique_key: Option<String>,
    expires_at: Option<Integer>,
    started_at: Option<Integer>,
    took_ms: Option<Integer>,
    claimed_at: Option<Integer>,
    #[serde(deserialize_with = "nested")]
    #[cfg_attr(test, ts(type = "{ job?: { id: number }, step: string } | null"))]
    undoes: Json,
    #[serde(deserialize_with = "nested")]
    parent: Option<Parent>,
    /// The step that failed it or, if it is unknown, its first step in doubt.
    pub cause_seq: Option<u32>,
    mended_child_id: Option<Integer>,
}

/// The job that called another.
#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Parent {
    id: Integer,
    kind: String,
    state: JobState,
}

/// One job, with all its columns.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Job {
    #[serde(flatten)]
    pub summary: JobSummary,
    #[serde(flatten)]
    pub details: JobDetails,
}

impl JobSummary {
    pub async fn read_all(queue: &Queue, ids: &[i64]) -> Result<Vec<Self>, Problem> {
        Ok(calls::rows(queue, describe(queue, ids, false)).await?.into_iter().map(|job| job.explained(queue)).collect())
    }

    /// Its state as the column has it.
    pub fn state_name(&self) -> &'static str {
        match self.state {
            JobState::Pending => "pending",
            JobState::Succeeded => "succeeded",
            JobState::Failed => "failed",
            JobState::Cancelled => "cancelled",
            JobState::Unknown => "unknown",
        }
    }

    pub fn blames_a_step(&self) -> bool {
        self.error.as_ref().is_some_and(|error| error.starts_with("step \""))
    }

    /// Works out why it waits, if it is pending.
    fn explained(mut self, queue: &Queue) -> Self {
        self.wait = self
            .circumstances
            .take()
            .map(|found| found.explain(queue, &self.kind, self.step.as_ref()))
            .unwrap_or_default();
        self
    }
}

/// The handle to a job that a batch reads.
pub struct JobRows(Rows<JobSummary>, Rows<JobDetails>);

impl JobRows {
    pub fn add_to(batch: &mut Batch, queue: &Queue, id: i64) -> Self {
        Self(batch.read(describe(queue, &[id], true)), batch.read(query!(describe_details, id).into()))
    }

    pub fn read(&self, queue: &Queue, reply: &Reply) -> Result<Job, Problem> {
        let (summary, details) = self.0.optional(reply)?.zip(self.1.optional(reply)?).ok_or_else(no_job)?;
        Ok(Job { summary: summary.explained(queue), details })
    }
}

impl Job {
    pub async fn read(queue: &Queue, id: i64) -> Result<Self, Problem> {
        let mut batch = Batch::default();
        JobRows::add_to(&mut batch, queue, id).read(queue, &calls::read(queue, &batch).await?)
    }

    pub fn response(&self) -> Response {
        Response::json(200, self).with("etag", &format!("\"{}\"", self.summary.version))
    }
}

fn describe(queue: &Queue, ids: &[i64], in_full: bool) -> Query<JobSummary> {
    query!(describe, ids = text::json(&ids), in_full, daily_writes = queue.settings.daily_writes()).into()
}
