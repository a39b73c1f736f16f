//! What can only be read: runs and operations.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Answer, Problem, Request, Response, calls, columns::nested, response};
use crate::{
    Queue,
    store::{
        ledger::{self, Position},
        query,
    },
};

const PAGE: usize = 50;

#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Run {
    id: String,
    source: String,
    runner: Option<u32>,
    runner_error: Option<String>,
    error: Option<String>,
    #[cfg_attr(test, ts(type = r#""running" | "ended" | "dead""#))]
    status: String,
    started_at: u64,
    ended_at: Option<u64>,
    /// Its counts so far. Earlier releases stored fewer.
    #[serde(deserialize_with = "nested")]
    #[cfg_attr(test, ts(type = "Partial<Report> | null"))]
    report: Json,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Runs {
    runs: Vec<Run>,
    next_cursor: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Operation {
    id: String,
    /// Null unless a record proves it.
    applied: Option<bool>,
    /// JSON text.
    result: Option<String>,
    created_at: Option<i64>,
}

pub async fn runs(queue: &Queue, request: &Request) -> Answer {
    let first = request.parameters().only(&["cursor"])?.cursor()?;
    let mut runs: Vec<Run> = calls::rows(queue, query!(list_runs, first, rows = PAGE + 1).into()).await?;
    let next_cursor = runs.get(PAGE).map(|run| response::cursor(&run.id));
    runs.truncate(PAGE);
    Ok(Response::json(200, &Runs { runs, next_cursor }))
}

pub async fn operation(queue: &Queue, id: &str) -> Answer {
    // As with the other reads, a request that names no database is about the first.
    let each = queue.in_each_database();
    let queue = each.first().unwrap_or(queue);
    let (applied, result, created_at) = match queue.look_up(id).await? {
        Some(receipt) => (Some(true), Some(receipt.json), Some(receipt.applied_at)),
        None => (batch_applied(queue, id.trim()).await?, None, None),
    };
    Ok(Response::json(200, &Operation { id: id.into(), applied, result, created_at }))
}

/// The ledger keeps only a run's last batch and the last that it voided. A later batch may yet commit, and one from
/// before the voided one may have been voided too.
async fn batch_applied(queue: &Queue, id: &str) -> Result<Option<bool>, Problem> {
    let batch = id.split_once('.').and_then(|(run, number)| Some((run, number.parse::<u32>().ok()?)));
    let Some((run, number @ 1..)) = batch else { return Ok(None) };
    let position = calls::rows(queue, ledger::position(run)).await?.pop();
    Ok(position.and_then(|Position { seq, voided }| (voided..=seq).contains(&number).then_some(number != voided)))
}
