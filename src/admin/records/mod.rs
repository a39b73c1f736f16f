//! What can only be read: runs and operations.

use serde_json::json;

use super::{
    Answer, Problem, Request, Response,
    calls::{self, Row},
    response,
};
use crate::{
    Queue, Statement,
    store::{
        ledger::{self, Position},
        query,
    },
};

const PAGE: usize = 50;

pub async fn runs(queue: &Queue, request: &Request) -> Answer {
    let (mut runs, next_cursor) = page(queue, request, |first, rows| query!(list_runs, first, rows), "id").await?;
    runs.iter_mut().for_each(|run| calls::unquote(run, "report"));
    Ok(Response::json(200, &json!({ "runs": runs, "next_cursor": next_cursor })))
}

/// A page of `list`, and the `key` of the row that begins the next.
pub async fn page(
    queue: &Queue,
    request: &Request,
    list: fn(Option<String>, usize) -> Statement,
    key: &str,
) -> Result<(Vec<Row>, Option<String>), Problem> {
    let from = request.parameters().only(&["cursor"])?.cursor()?;
    let mut rows: Vec<Row> = calls::rows(queue, list(from, PAGE + 1).into()).await?;
    let next_cursor = rows.get(PAGE).and_then(|row| row.get(key)?.as_str()).map(response::cursor);
    rows.truncate(PAGE);
    Ok((rows, next_cursor))
}

pub async fn operation(queue: &Queue, id: &str) -> Answer {
    // As with the other reads, a request that names no database is about the first.
    let each = queue.in_each_database();
    let queue = each.first().unwrap_or(queue);
    let (applied, result, created_at) = match queue.look_up(id).await? {
        Some(receipt) => (Some(true), Some(receipt.json), Some(receipt.applied_at)),
        None => (batch_applied(queue, id.trim()).await?, None, None),
    };
    Ok(Response::json(200, &json!({ "id": id, "applied": applied, "result": result, "created_at": created_at })))
}

/// The ledger keeps only a run's last batch and the last that it voided. A later batch may yet commit, and one from
/// before the voided one may have been voided too.
async fn batch_applied(queue: &Queue, id: &str) -> Result<Option<bool>, Problem> {
    let batch = id.split_once('.').and_then(|(run, number)| Some((run, number.parse::<u32>().ok()?)));
    let Some((run, number @ 1..)) = batch else { return Ok(None) };
    let position = calls::rows(queue, ledger::position(run)).await?.pop();
    Ok(position.and_then(|Position { seq, voided }| (voided..=seq).contains(&number).then_some(number != voided)))
}
