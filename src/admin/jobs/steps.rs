//! Shows a job's steps.

use serde::{Deserialize, Deserializer, Serialize};

use super::{find, job_id, no_job};
use crate::{
    JobState, Queue,
    admin::{
        Answer, Problem, Request, Response, calls,
        columns::{Integer, nested},
        response,
    },
    db::flag,
    model::{
        limits,
        step::{Sort, StepName, StepState},
    },
    store::{Batch, query},
};

/// How much of each value a list shows.
const EXCERPT_CHARACTERS: usize = 2000;

#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Step {
    seq: u32,
    tag: String,
    branch: Option<String>,
    name: String,
    nth: u32,
    sort: Sort,
    /// What its work is given, unless it has no work or is of an earlier round.
    #[serde(deserialize_with = "key_of_parts")]
    key: Option<String>,
    state: StepState,
    #[cfg_attr(test, ts(type = r#"StepState | "unknown" | "stopped""#))]
    status: String,
    #[cfg_attr(test, ts(type = r#""stored" | "due" | "enqueued" | "lost" | null"#))]
    undo_state: Option<String>,
    attempts: u32,
    started_at: Integer,
    finished_at: Option<Integer>,
    wakes_at: Option<Integer>,
    event_type: Option<String>,
    /// These four are of its child or of its undo.
    child_key: Option<String>,
    child_id: Option<Integer>,
    child_kind: Option<String>,
    child_state: Option<JobState>,
    #[serde(deserialize_with = "flag")]
    is_current: bool,
    error: Option<String>,
    value: Option<String>,
    value_bytes: Option<u32>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Steps {
    steps: Vec<Step>,
    next_cursor: Option<String>,
}

fn key_of_parts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let parts: Option<(StepName, u32, String, String, i64)> = nested(deserializer)?;
    Ok(parts.map(|(name, rewinds, job_key, kind, rounds)| name.key(&StepName::round(&job_key, &kind, rounds), rewinds)))
}

pub async fn list(queue: &Queue, request: &Request, id: &str) -> Answer {
    let fields = request.parameters().only(&["cursor", "limit"])?;
    let limit = fields.number("limit", 1..=100)?.unwrap_or(50) as usize;
    let first = fields.cursor()?.map_or(Ok(0), |seq| seq.parse());
    let first = first.map_err(|_| Problem::invalid("cursor must be a next_cursor of the same list"))?;
    let mut steps = read(queue, job_id(id)?, first, limit.saturating_add(1), EXCERPT_CHARACTERS).await?;
    let next_cursor = steps.get(limit).map(|step| response::cursor(&step.seq.to_string()));
    steps.truncate(limit);
    Ok(Response::json(200, &Steps { steps, next_cursor }))
}

pub async fn show(queue: &Queue, id: &str, seq: &str) -> Answer {
    let no_step = || Problem::new(404, "not_found", "this job has no step with this seq");
    let seq: u32 = seq.trim().parse().map_err(|_| no_step())?;
    let step = read(queue, job_id(id)?, seq, 1, limits::STEP_VALUE_BYTES).await?.pop();
    let step = step.filter(|step| step.seq == seq).ok_or_else(no_step)?;
    Ok(Response::json(200, &step))
}

async fn read(queue: &Queue, id: i64, first: u32, rows: usize, characters: usize) -> Result<Vec<Step>, Problem> {
    let mut batch = Batch::default();
    let (job, steps) = (batch.read(find(id)), batch.read(query!(list_steps, id, first, rows, characters).into()));
    let reply = calls::read(queue, &batch).await?;
    job.optional(&reply)?.ok_or_else(no_job)?;
    Ok(steps.all(&reply)?)
}
