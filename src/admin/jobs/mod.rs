//! Shows jobs, and changes them under their versions.

pub mod bulk;
pub mod payload;
mod precondition;
pub mod relatives;
pub mod steps;
mod waiting;

use std::cmp::Reverse;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value as Json, json};

use super::{
    Answer, Problem, Request, Response,
    calls::{self, Row},
    response,
    search::Search,
};
use crate::{
    Queue,
    store::{
        Batch, Query,
        edit::{self, Seen},
        query,
    },
    text,
};
use precondition::Precondition;
use waiting::{Circumstances, Step, Wait};

/// Lists leave out the large columns, and those that are stored after them.
const LARGE_COLUMNS: [&str; 13] = [
    "unique_key",
    "undoes",
    "mended_child_id",
    "payload",
    "result",
    "history",
    "checkpoint",
    "progress",
    "meta",
    "expires_at",
    "started_at",
    "took_ms",
    "claimed_at",
];
const LIST_PARAMETERS: [&str; 10] =
    ["state", "kind", "queue", "key", "debounce_key", "serial_key", "group_key", "search", "cursor", "limit"];

pub async fn list(queue: &Queue, request: &Request) -> Answer {
    let fields = request.parameters().only(&LIST_PARAMETERS)?;
    let limit = fields.number("limit", 1..=100)?.unwrap_or(50);
    let mut search = Search::read(&fields)?;
    if let Some(key) = &mut search.key {
        key.drop_stray_spaces(queue).await?;
    }
    let page = search.page(queue, fields.cursor()?.as_deref(), limit as usize).await?;
    let mut ids: Vec<_> = page.jobs.iter().map(|(id, _)| *id).collect();
    if search.key.is_none() && matches!(search.state(), None | Some("pending")) {
        ids.sort_unstable_by_key(|id| Reverse(*id));
    }
    let mut jobs = calls::rows(queue, describe(queue, &ids, false)).await?;
    for job in &mut jobs {
        job.retain(|column, _| !LARGE_COLUMNS.contains(&column.as_str()));
        explain(queue, job);
    }
    Ok(Response::json(200, &json!({ "jobs": jobs, "next_cursor": page.next.as_deref().map(response::cursor) })))
}

pub async fn show(queue: &Queue, id: &str) -> Answer {
    Ok(Job::read(queue, job_id(id)?).await?.into_response())
}

#[derive(Clone, Copy)]
pub enum Change {
    Cancel,
    Retry,
    Resolve(&'static str),
}

impl Change {
    pub fn resolve(request: &Request) -> Result<Self, Problem> {
        let states = [("succeeded", "succeeded"), ("failed", "failed")];
        let state = request.fields()?.only(&["state"])?.word("state", "succeeded or failed", &states)?;
        state.map(Self::Resolve).ok_or_else(|| Problem::invalid("state must be succeeded or failed"))
    }

    /// The write, if the state in which the jobs were seen allows it.
    fn query(self, seen: Seen, is_bulk: bool) -> Result<Query<IgnoredAny>, Problem> {
        let state = seen.state;
        match (self, state) {
            (Self::Cancel, "pending" | "failed" | "unknown") => Ok(edit::cancel_seen(seen)),
            (Self::Cancel, _) => Err(wrong_state(format!("a {state} job cannot be cancelled"))),
            (Self::Resolve(ending), "unknown") => Ok(edit::resolve(seen, ending)),
            (Self::Resolve(_), _) => {
                Err(wrong_state(format!("only an unknown job can be resolved, not a {state} one")))
            }
            (Self::Retry, "pending") => Ok(edit::retry_pending(seen, !is_bulk)),
            (Self::Retry, _) => Ok(edit::retry_ended(seen)),
        }
    }
}

pub async fn change(queue: &Queue, request: &Request, id: &str, change: Change) -> Answer {
    change_as_seen(queue, request, id, |_, seen| change.query(seen, false)).await
}

/// Makes a write to one job, unless the job changes first.
async fn change_as_seen(
    queue: &Queue,
    request: &Request,
    id: &str,
    write: impl FnOnce(&Job, Seen) -> Result<Query<IgnoredAny>, Problem>,
) -> Answer {
    let (id, expected) = (job_id(id)?, Precondition::of(request)?);
    let before = Job::read(queue, id).await?;
    let jobs = [(id, before.version())];
    let lost_race = |job: &Job| {
        let message = format!("the job has changed: it is now {}, at version {}", job.text("state"), job.version());
        Problem::new(if expected.is_some() { 412 } else { 409 }, "changed", message)
    };
    if expected.is_some_and(|expected| !expected.holds(before.version(), before.text("state"))) {
        return Err(lost_race(&before));
    }
    let mut batch = Batch::default();
    let changed = batch.read(write(&before, Seen { jobs: &jobs, state: before.text("state") })?);
    let described = batch.read(describe(queue, &[id], true));
    let reply = calls::write(queue, &batch).await?;
    let has_won = changed.optional(&reply)?.is_some();
    match Job::of(queue, described.optional(&reply)?)? {
        after if has_won => Ok(after.into_response()),
        after if after.version() == before.version() && after.text("state") == before.text("state") => {
            Err(wrong_state("the job is running: cancel it first".into()))
        }
        after => Err(lost_race(&after)),
    }
}

/// One job, with all its columns.
struct Job(Row);

impl Job {
    async fn read(queue: &Queue, id: i64) -> Result<Self, Problem> {
        Self::of(queue, calls::rows(queue, describe(queue, &[id], true)).await?.pop())
    }

    fn of(queue: &Queue, row: Option<Row>) -> Result<Self, Problem> {
        let mut row = row.ok_or_else(no_job)?;
        calls::unquote(&mut row, "history");
        calls::unquote(&mut row, "undoes");
        explain(queue, &mut row);
        Ok(Self(row))
    }

    fn text(&self, column: &str) -> &str {
        self.0.get(column).and_then(Json::as_str).unwrap_or_default()
    }

    fn version(&self) -> i64 {
        self.0.get("version").and_then(Json::as_i64).unwrap_or_default()
    }

    fn into_response(self) -> Response {
        let tag = format!("\"{}\"", self.version());
        Response::json(200, &self.0).with("etag", &tag)
    }
}

fn describe(queue: &Queue, ids: &[i64], in_full: bool) -> Query<Row> {
    query!(describe, ids = text::json(&ids), in_full, daily_writes = queue.settings.daily_writes()).into()
}

/// Puts the reason for a pending job's wait in place of its circumstances.
fn explain(queue: &Queue, job: &mut Row) {
    calls::unquote(job, "step");
    calls::to_boolean(job, "may_have_taken_effect");
    let found = job.remove("circumstances").and_then(|json| serde_json::from_str::<Circumstances>(json.as_str()?).ok());
    let Some(circumstances) = found else { return };
    let kind = job.get("kind").and_then(Json::as_str).unwrap_or_default();
    let step = job.get("step").and_then(|step| Step::deserialize(step).ok());
    let Wait { reason, detail, blocker, limited_by } = circumstances.explain(queue, kind, step);
    job.insert("waiting_reason".into(), reason.into());
    job.insert("waiting_detail".into(), detail.into());
    job.extend(blocker.map(|id| ("blocked_by".into(), id.into())));
    job.extend(limited_by.map(|row| ("limited_by".into(), row.into())));
}

fn job_id(text: &str) -> Result<i64, Problem> {
    text.trim().parse().map_err(|_| no_job())
}

fn no_job() -> Problem {
    Problem::new(404, "not_found", "no job has this id")
}

fn wrong_state(message: String) -> Problem {
    Problem::new(409, "wrong_state", message)
}
