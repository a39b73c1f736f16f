//! Shows jobs, and changes them under their versions.

pub mod bulk;
pub mod change;
pub mod events;
pub mod job;
pub mod payload;
mod precondition;
pub mod relatives;
pub mod steps;
mod waiting;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Answer, Problem, Request, Response, response, search::Search};
use crate::{
    JobState, Queue,
    store::{Query, query},
};
pub use change::Change;
use job::{Job, JobSummary};

const LIST_PARAMETERS: [&str; 10] =
    ["state", "kind", "queue", "key", "debounce_key", "serial_key", "group_key", "search", "cursor", "limit"];

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Jobs {
    jobs: Vec<JobSummary>,
    next_cursor: Option<String>,
}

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
    let jobs = JobSummary::read_all(queue, &ids).await?;
    Ok(Response::json(200, &Jobs { jobs, next_cursor: page.next.as_deref().map(response::cursor) }))
}

pub async fn show(queue: &Queue, id: &str) -> Answer {
    Ok(Job::read(queue, job_id(id)?).await?.response())
}

#[derive(Deserialize)]
struct Found {
    state: JobState,
}

/// It gives no row if there is no such job.
fn find(id: i64) -> Query<Found> {
    query!(job_state, id).into()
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
