//! Counts and changes all the jobs that match a search, a slice at a time.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::Change;
use crate::{
    Queue,
    admin::{
        Answer, Problem, Request, Response,
        allowance::Allowance,
        calls,
        request::Fields,
        response::{self, Count},
        search::{Purpose, Search},
    },
    store::{Batch, Query, edit::Seen, query},
    text,
};

/// How many jobs one request changes.
const SLICE: usize = 200;
/// How many more jobs the last request of a cancel looks at.
const LAST_WINDOW: usize = 5000;
const MOST_COUNTED: u64 = 500;
const FIELDS: [&str; 6] = ["state", "kind", "queue", "serial_key", "group_key", "cursor"];

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Matching {
    jobs: Count,
    /// The other pending jobs that follow their groups, which a cancel would let start.
    followers: Count,
    /// Begins a change that covers no job enqueued after this count.
    cursor: String,
}

/// What one request of a bulk change did.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Slice {
    changed: usize,
    next_cursor: Option<String>,
    /// True if it has ended, and can have missed no job.
    complete: bool,
}

/// The newest job and the time when a change began. They keep it from chasing new jobs and new failures for ever.
#[derive(Clone, Copy, Deserialize, Serialize)]
struct Start {
    last_id: i64,
    at: i64,
}

#[derive(Deserialize, Serialize)]
struct Cursor {
    start: Start,
    position: Option<String>,
}

impl Cursor {
    async fn read(queue: &Queue, fields: &Fields) -> Result<Self, Problem> {
        let cursor = match fields.cursor()? {
            Some(text) => serde_json::from_str(&text).ok(),
            None => {
                let start = calls::rows(queue, Query::from(query!(bulk_start))).await?.pop();
                start.map(|start| Self { start, position: None })
            }
        };
        cursor.ok_or_else(|| Problem::invalid("cursor must be a next_cursor of the same change"))
    }

    fn encode(&self) -> String {
        response::cursor(&text::json(self))
    }
}

pub async fn count(queue: &Queue, request: &Request) -> Answer {
    #[derive(Deserialize)]
    struct Found {
        followers: u64,
    }
    let fields = request.parameters().only(&["state", "kind", "queue", "serial_key", "group_key", "thorough"])?;
    let search = Search::read(&fields)?;
    let is_thorough = fields.switch("thorough")?.unwrap_or_default();
    let cursor = Cursor::read(queue, &fields).await?;
    let (jobs, more) = if is_thorough && !matches!(search.state(), None | Some("succeeded")) {
        let found = search.remaining(queue, cursor.start.last_id, Allowance::of(queue).matches).await?;
        (found.jobs, !found.is_all)
    } else {
        let page = search.page(queue, None, MOST_COUNTED as usize).await?;
        (page.jobs, page.next.is_some())
    };
    let ids: Vec<_> = jobs.iter().map(|(id, _)| *id).collect();
    let followers = query!(count_followers, ids = text::json(&ids), most = MOST_COUNTED.saturating_add(1) as usize);
    let followers = calls::rows(queue, Query::<Found>::from(followers)).await?.pop().map_or(0, |found| found.followers);
    let (jobs, followers) = (Count { count: ids.len() as u64, more }, response::count(followers, MOST_COUNTED));
    Ok(Response::json(200, &Matching { jobs, followers, cursor: cursor.encode() }))
}

pub async fn change(queue: &Queue, request: &Request, change: Change) -> Answer {
    let fields = request.fields()?.only(&FIELDS)?;
    // A script's unset variable would otherwise widen the change to every job.
    if let Some(name) = ["kind", "queue", "serial_key", "group_key"].into_iter().find(|name| fields.is_blank(name)) {
        return Err(Problem::invalid(format!("{name} is blank: leave it out to match any")));
    }
    let mut search = Search::read(&fields)?;
    let state = search.state().ok_or_else(|| Problem::invalid("state is required for a change to many jobs"))?;
    let Cursor { start, position } = Cursor::read(queue, &fields).await?;
    let is_cancel = matches!(change, Change::Cancel);
    search.purpose = if is_cancel { Purpose::Cancel } else { Purpose::Retry { failed_by: start.at } };

    let mut page = search.page(queue, position.as_deref(), SLICE).await?;
    page.jobs.retain(|(id, _)| *id <= start.last_id);
    let is_last_look = is_cancel && page.next.is_none();
    let mut has_seen_all = true;
    if is_last_look {
        // Runs move jobs to where the search has already been.
        let remaining = search.remaining(queue, start.last_id, LAST_WINDOW).await?;
        has_seen_all = remaining.is_all;
        page.jobs.extend(remaining.jobs);
        page.jobs.sort_unstable_by_key(|job| Reverse(*job));
        page.jobs.dedup_by_key(|(id, _)| *id);
    }
    let jobs = page.jobs.get(..SLICE).unwrap_or(&page.jobs);
    let mut batch = Batch::default();
    let changed = batch.read(change.query(Seen { jobs, state }, true)?);
    let changed = if jobs.is_empty() { 0 } else { changed.all(&calls::write(queue, &batch).await?)?.len() };

    // If the last look found more than was changed, the search starts again.
    let is_done = page.next.is_none() && (!is_last_look || changed == page.jobs.len());
    let next_cursor = (!is_done).then(|| Cursor { start, position: page.next }.encode());
    let complete = is_done && has_seen_all;
    Ok(Response::json(200, &Slice { changed, next_cursor, complete }))
}
