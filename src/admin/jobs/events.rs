//! Shows a job's events, and sends it one.

use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::Value as Json;

use super::{change::VALUE_BODY_BYTES, find, job_id, no_job, wrong_state};
use crate::{
    JobState, Queue,
    admin::{
        Answer, Problem, Request, Response, calls,
        columns::{Integer, nested},
    },
    db::flag,
    store::{Batch, Query, query},
};

const LISTED: usize = 50;

#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct JobEvent {
    id: Integer,
    r#type: String,
    /// Its first 2,000 characters.
    payload: String,
    created_at: Integer,
    taken_at: Option<Integer>,
    /// By the name of each wait that could not use it, the reason.
    #[serde(deserialize_with = "nested")]
    #[cfg_attr(test, ts(type = "Record<string, unknown> | null"))]
    passed_over: Json,
    /// Whether the one that was being sent is a repeat of it.
    #[serde(default, deserialize_with = "flag", skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    is_same: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct JobEvents {
    events: Vec<JobEvent>,
    /// Whether more may be waiting than are listed.
    more: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SentEvent {
    is_new: bool,
    /// Another event, which stands in place of this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    standing: Option<JobEvent>,
}

pub async fn list(queue: &Queue, id: &str) -> Answer {
    let (id, mut batch) = (job_id(id)?, Batch::default());
    let (job, events) = (batch.read(find(id)), batch.read::<JobEvent>(query!(list_events, id, rows = LISTED).into()));
    let reply = calls::read(queue, &batch).await?;
    job.optional(&reply)?.ok_or_else(no_job)?;
    let events = events.all(&reply)?;
    let more = events.iter().filter(|event| event.taken_at.is_none()).count() == LISTED;
    Ok(Response::json(200, &JobEvents { events, more }))
}

pub async fn send(queue: &Queue, request: &Request, id: &str) -> Answer {
    let id = job_id(id)?;
    let fields = request.fields_up_to(VALUE_BODY_BYTES)?.only(&["type", "payload", "idempotency_key", "wait"])?;
    if fields.is_blank("wait") {
        return Err(Problem::invalid("wait is blank: leave it out to send the event to any wait"));
    }
    let event_type = &fields.text("type")?.ok_or_else(|| Problem::invalid("type is required"))?;
    let (payload, key, wait) = (request.exact_field("payload")?, fields.text("idempotency_key")?, fields.text("wait")?);
    let (key, wait, mut batch) = (key.as_deref(), wait.as_deref(), Batch::default());
    let standing = batch.read::<JobEvent>(query!(standing_event, id, event_type, payload, key, wait).into());
    let added = batch.read(Query::<IgnoredAny>::from(query!(add_event, id, event_type, payload, key, wait)));
    let (job, open) = (batch.read(find(id)), batch.read::<IgnoredAny>(query!(find_wait, id, event_type, wait).into()));
    let reply = calls::write(queue, &batch).await?;
    let (is_new, standing) = (added.optional(&reply)?.is_some(), standing.optional(&reply)?);
    match job.optional(&reply)?.ok_or_else(no_job)?.state {
        _ if is_new || standing.is_some() => {}
        _ if wait.is_some() && open.optional(&reply)?.is_none() => {
            return Err(Problem::new(412, "changed", "the job has changed: that wait has ended"));
        }
        JobState::Succeeded => return Err(wrong_state("a succeeded job takes no events".into())),
        JobState::Cancelled => return Err(wrong_state("a cancelled job takes no events".into())),
        _ => {}
    }
    let sent = SentEvent { is_new, standing: standing.filter(|event| !event.is_same) };
    Ok(Response { wakes: !queue.settings.paused, ..Response::json(202, &sent) })
}
