//! Shows a job's steps, and sends it events.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::{job_id, no_job, wrong_state};
use crate::{
    Queue,
    admin::{
        Answer, Problem, Request, Response,
        calls::{self, Row},
        response,
    },
    model::limits,
    store::{Batch, Query, query},
};

/// How much of each value a list shows.
const EXCERPT_CHARACTERS: usize = 2000;
/// The largest payload, and room for the other fields.
const EVENT_BODY_BYTES: usize = limits::STEP_VALUE_BYTES + 10_000;

#[derive(Deserialize)]
struct JobState {
    state: String,
}

pub async fn list(queue: &Queue, request: &Request, id: &str) -> Answer {
    let fields = request.parameters().only(&["cursor", "limit"])?;
    let limit = fields.number("limit", 1..=100)?.unwrap_or(50) as usize;
    let first = fields.cursor()?.map_or(Ok(0), |seq| seq.parse());
    let first = first.map_err(|_| Problem::invalid("cursor must be a next_cursor of the same list"))?;
    let mut steps = read(queue, job_id(id)?, first, limit.saturating_add(1), EXCERPT_CHARACTERS).await?;
    let next_cursor = steps.get(limit).and_then(|step| step.get("seq")).map(|seq| response::cursor(&seq.to_string()));
    steps.truncate(limit);
    Ok(Response::json(200, &json!({ "steps": steps, "next_cursor": next_cursor })))
}

pub async fn show(queue: &Queue, id: &str, seq: &str) -> Answer {
    let no_step = || Problem::new(404, "not_found", "this job has no step with this seq");
    let seq: u32 = seq.trim().parse().map_err(|_| no_step())?;
    let step = read(queue, job_id(id)?, seq, 1, limits::STEP_VALUE_BYTES).await?.pop();
    let step = step.filter(|step| step.get("seq").is_some_and(|found| *found == seq)).ok_or_else(no_step)?;
    Ok(Response::json(200, &step))
}

pub async fn send_event(queue: &Queue, request: &Request, id: &str) -> Answer {
    let id = job_id(id)?;
    let fields = request.fields_up_to(EVENT_BODY_BYTES)?.only(&["type", "payload", "idempotency_key"])?;
    let event_type = fields.text("type")?.ok_or_else(|| Problem::invalid("type is required"))?;
    let (payload, key) = (request.exact_field("payload")?, fields.text("idempotency_key")?);
    let mut batch = Batch::default();
    let added = batch.read(Query::<IgnoredAny>::from(query!(add_event, id, event_type, payload, key)));
    let job = batch.read(state_of(id));
    let reply = calls::write(queue, &batch).await?;
    let JobState { state } = job.optional(&reply)?.ok_or_else(no_job)?;
    if ["succeeded", "cancelled"].contains(&state.as_str()) {
        return Err(wrong_state(format!("a {state} job takes no events")));
    }
    let answer = json!({ "is_new": added.optional(&reply)?.is_some() });
    Ok(Response { wakes: !queue.settings.paused, ..Response::json(202, &answer) })
}

async fn read(queue: &Queue, id: i64, first: u32, rows: usize, characters: usize) -> Result<Vec<Row>, Problem> {
    let mut batch = Batch::default();
    let job = batch.read(state_of(id));
    let steps = batch.read(Query::<Row>::from(query!(list_steps, id, first, rows, characters)));
    let reply = calls::read(queue, &batch).await?;
    job.optional(&reply)?.ok_or_else(no_job)?;
    let mut steps = steps.all(&reply)?;
    steps.iter_mut().for_each(|step| calls::to_boolean(step, "is_current"));
    Ok(steps)
}

fn state_of(id: i64) -> Query<JobState> {
    query!(job_state, id).into()
}
