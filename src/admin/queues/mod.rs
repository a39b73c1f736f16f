//! Shows queues, and pauses, limits and removes them.

pub mod answers;
mod backlog;

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{
    Answer, Problem, Request, Response,
    allowance::Allowance,
    calls,
    columns::Row,
    response::{self, Count},
    seen,
};
use crate::{
    Queue, QueueChange, set_queue, sorted,
    store::{Batch, Query, query, queues::remove_queue},
    text,
};
use answers::{Described, Queues, Removal};
use backlog::{Backlog, Part, SAMPLE};

const PAGE: usize = 20;
/// How many names a search looks at. An exact count gives as many, since its next page would count everything again.
const WINDOW: usize = 500;
const SETTINGS: [&str; 4] = ["paused", "max_running", "rate_limit", "rate_period_ms"];
const LIMITS: [&str; 3] = ["max_running", "rate_limit", "rate_period_ms"];

#[derive(Deserialize)]
struct Named {
    name: String,
}

pub async fn list(queue: &Queue, request: &Request) -> Answer {
    let parameters = request.parameters().only(&["search", "exact", "thorough", "cursor"])?;
    let after = parameters.cursor()?.unwrap_or_default().to_ascii_lowercase();
    let search = parameters.text("search")?.unwrap_or_default().to_lowercase();
    let is_exact = parameters.switch("exact")?.unwrap_or_default();
    let allowance = parameters.switch("thorough")?.unwrap_or_default().then(|| Allowance::of(queue));
    let sample = allowance.as_ref().map_or(SAMPLE, |allowance| allowance.sample);
    let backlog = Backlog::read(queue, (!is_exact).then_some(sample)).await?;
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
    queues.iter_mut().for_each(|described| add_counts(described, &backlog, cap));
    if let (Some(cap), Some(allowance)) = (cap, allowance) {
        count_further(queue, &mut queues, &backlog, cap, allowance.ready).await?;
    }
    let (complete, jobs_at_most) = (backlog.is_complete(), backlog.jobs_at_most);
    Ok(Response::json(200, &Queues { queues, next_cursor, complete, jobs_at_most }))
}

/// Counts again the queues that had more ready jobs than `cap`, which share an allowance of `jobs` equally.
async fn count_further(
    queue: &Queue,
    queues: &mut [Described],
    backlog: &Backlog,
    cap: u64,
    jobs: u64,
) -> Result<(), Problem> {
    let long: Vec<_> = queues.iter().filter(|each| each.found > cap).map(|each| each.name.as_str()).collect();
    let Some(share) = jobs.checked_div(long.len() as u64) else { return Ok(()) };
    for mut again in calls::rows(queue, describe(&long, Some(share))).await? {
        add_counts(&mut again, backlog, Some(share));
        if let Some(first) = queues.iter_mut().find(|first| first.name.eq_ignore_ascii_case(&again.name)) {
            *first = again;
        }
    }
    Ok(())
}

pub async fn show(queue: &Queue, name: &str) -> Answer {
    answer_after(queue, None, name.trim()).await
}

pub async fn change(queue: &Queue, request: &Request, name: &str) -> Answer {
    let fields = request.fields()?.only(&[&SETTINGS[..], &["seen"]].concat())?;
    let mut changes = Row::new();
    changes.insert("paused".into(), fields.switch("paused")?.into());
    for limit in LIMITS.into_iter().filter(|limit| fields.has(limit)) {
        changes.insert(limit.into(), fields.number(limit, 1..=3_155_760_000_000)?.into());
    }
    let mut batch = guarded(request, name)?;
    batch.push(set_queue(name, QueueChange(changes)));
    answer_after(queue, Some(batch), name.trim()).await
}

/// The queue as it is once `change`, if there is one, has been made.
async fn answer_after(queue: &Queue, change: Option<Batch>, name: &str) -> Answer {
    // It is read first, so that no error can follow a change that was made.
    let backlog = Backlog::read(queue, Some(SAMPLE)).await?;
    let (cap, is_change) = (Some(cap(&[name])), change.is_some());
    let mut batch = change.unwrap_or_default();
    let described = batch.read(describe(&[name], cap));
    let reply = if is_change { calls::write(queue, &batch).await? } else { calls::read(queue, &batch).await? };
    let mut described = described.only(&reply)?;
    add_counts(&mut described, &backlog, cap);
    Ok(Response::json(200, &described))
}

pub async fn remove(queue: &Queue, request: &Request, name: &str) -> Answer {
    let mut batch = guarded(request, name)?;
    let removed = batch.read(Query::<Named>::from(remove_queue(name)));
    let removed = removed.optional(&calls::write(queue, &batch).await?)?.is_some();
    Ok(Response::json(200, &Removal { removed }))
}

/// A batch that fails unless the queue is as the sender saw it.
fn guarded(request: &Request, name: &str) -> Result<Batch, Problem> {
    let mut batch = Batch::default();
    if let Some(seen) = seen::read(request, &SETTINGS)? {
        batch.push(query!(require_seen_queue, name = name.trim(), seen, label = seen::LABEL));
    }
    Ok(batch)
}

/// How far each queue's ready jobs are counted, so that a page counts about 2,000 at most.
fn cap(names: &[&str]) -> u64 {
    if names.len() <= 2 { 1000 } else { 100 }
}

/// With no `cap`, ready jobs are not counted.
fn describe(names: &[&str], cap: Option<u64>) -> Query<Described> {
    query!(describe_queues, names = text::json(&names), cap = cap.map_or(0, |cap| cap.saturating_add(1))).into()
}

fn add_counts(queue: &mut Described, backlog: &Backlog, cap: Option<u64>) {
    let count = |part, found| {
        let Count { count, more } = response::count(found, cap.unwrap_or_default());
        Count {
            count: count.saturating_add(backlog.count(&queue.name, part)),
            more: more || backlog.may_have_more(part),
        }
    };
    (queue.ready, queue.scheduled, queue.blocked) =
        (count(Part::Ready, queue.found), count(Part::Scheduled, 0), count(Part::Blocked, 0));
}
