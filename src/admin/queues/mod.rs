//! Shows queues, and pauses, limits and removes them.

mod backlog;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{
    Answer, Problem, Request, Response,
    calls::{self, Row},
    response,
};
use crate::{
    Queue, QueueChange, set_queue, sorted,
    store::{Batch, Query, query, queues::remove_queue},
};
use backlog::{Backlog, Part};

const PAGE: usize = 20;
/// How many names a search looks at. An exact count gives as many, since its next page would count everything again.
const WINDOW: usize = 500;
const LIMITS: [&str; 3] = ["max_running", "rate_limit", "rate_period_ms"];

#[derive(Deserialize)]
struct Named {
    name: String,
}

pub async fn list(queue: &Queue, request: &Request) -> Answer {
    let parameters = request.parameters().only(&["search", "exact", "cursor"])?;
    let after = parameters.cursor()?.unwrap_or_default().to_ascii_lowercase();
    let search = parameters.text("search")?.unwrap_or_default().to_lowercase();
    let backlog = Backlog::read(queue, parameters.switch("exact")?.unwrap_or_default()).await?;
    let page = if backlog.is_exact { WINDOW } else { PAGE };
    let window = if search.is_empty() { page } else { WINDOW };

    let indexed: Vec<Named> =
        calls::rows(queue, query!(names, after = &after, rows = window.saturating_add(1)).into()).await?;
    let known = backlog.names().chain(indexed.iter().map(|row| row.name.as_str()));
    let known: BTreeMap<_, _> =
        sorted::collect(known.map(|name| (name.to_ascii_lowercase(), name)).filter(|(key, _)| *key > after));
    let (mut names, mut last) = (Vec::new(), None);
    for name in known.values().copied().take(window) {
        if names.len() == page {
            break;
        }
        names.extend(name.to_lowercase().contains(&search).then_some(name));
        last = Some(name);
    }
    let next_cursor = last.filter(|name| known.values().next_back() != Some(name)).map(response::cursor);

    let cap = if backlog.is_exact { None } else { Some(cap(&names)) };
    let mut queues = calls::rows(queue, describe(&names, cap)).await?;
    queues.iter_mut().for_each(|row| present(row, &backlog, cap));
    let (complete, jobs_at_most) = (backlog.is_complete(), backlog.jobs_at_most);
    let answer =
        json!({ "queues": queues, "next_cursor": next_cursor, "complete": complete, "jobs_at_most": jobs_at_most });
    Ok(Response::json(200, &answer))
}

pub async fn change(queue: &Queue, request: &Request, name: &str) -> Answer {
    let fields = request.fields()?.only(&[&["paused"], &LIMITS[..]].concat())?;
    let mut changes = Row::new();
    changes.insert("paused".into(), fields.switch("paused")?.into());
    for limit in LIMITS.into_iter().filter(|limit| fields.has(limit)) {
        changes.insert(limit.into(), fields.number(limit, 1..=3_155_760_000_000)?.into());
    }
    let name = name.trim();
    // It is read first, so that no error can follow a change that was made.
    let backlog = Backlog::read(queue, false).await?;
    let cap = Some(cap(&[name]));
    let mut batch = Batch::default();
    batch.push(set_queue(name, QueueChange(changes)));
    let described = batch.read(describe(&[name], cap));
    let mut row = described.only(&calls::write(queue, &batch).await?)?;
    present(&mut row, &backlog, cap);
    Ok(Response::json(200, &row))
}

pub async fn remove(queue: &Queue, name: &str) -> Answer {
    let mut batch = Batch::default();
    let removed = batch.read(Query::<Row>::from(remove_queue(name)));
    let removed = removed.optional(&calls::write(queue, &batch).await?)?.is_some();
    Ok(Response::json(200, &json!({ "removed": removed })))
}

/// How far each queue's ready jobs are counted, so that a page counts about 2,000 at most.
fn cap(names: &[&str]) -> u64 {
    if names.len() <= 2 { 1000 } else { 100 }
}

/// With no `cap`, ready jobs are not counted.
fn describe(names: &[&str], cap: Option<u64>) -> Query<Row> {
    query!(describe_queues, names = json!(names).to_string(), cap = cap.map_or(0, |cap| cap.saturating_add(1))).into()
}

fn present(row: &mut Row, backlog: &Backlog, cap: Option<u64>) {
    calls::to_boolean(row, "paused");
    calls::to_boolean(row, "has_row");
    calls::to_boolean(row, "is_pattern");
    calls::unquote(row, "in_effect");
    let name = row.get("name").and_then(Json::as_str).unwrap_or_default().to_owned();
    for (column, part) in [("ready", Part::Ready), ("scheduled", Part::Scheduled), ("blocked", Part::Blocked)] {
        let (found, cap) = (row.get(column).and_then(Json::as_u64).unwrap_or_default(), cap.unwrap_or_default());
        let count = found.min(cap).saturating_add(backlog.count(&name, part));
        row.insert(column.into(), json!({ "count": count, "more": found > cap || backlog.may_have_more(part) }));
    }
}
