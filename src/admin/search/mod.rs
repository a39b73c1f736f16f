//! Finds jobs by state, kind, queue and key, a bounded window at a time, through whichever indexes hold them.

mod key;

use serde::Deserialize;
use serde_json::Value as Json;

use super::{Problem, calls, request::Fields};
use crate::{
    Queue,
    store::{Query, flag, query},
};
use key::{Column, Key};

/// How many jobs one request looks at.
const WINDOW: usize = 600;

const STATES: &[(&str, &str)] = &[
    ("pending", "pending"),
    ("ready", "ready"),
    ("running", "running"),
    ("scheduled", "scheduled"),
    ("backoff", "backoff"),
    ("blocked", "blocked"),
    ("succeeded", "succeeded"),
    ("failed", "failed"),
    ("cancelled", "cancelled"),
    ("canceled", "cancelled"),
    ("unknown", "unknown"),
];

pub struct Search {
    /// A state, or a part of `pending`.
    state: Option<&'static str>,
    kind: Option<String>,
    queue: Option<String>,
    pub key: Option<Key>,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    List,
    Cancel,
    /// Passes over pending jobs that have failed since this time, which may have been retried already.
    Retry {
        failed_by: i64,
    },
}

#[derive(Default)]
pub struct Page {
    /// Ids and versions.
    pub jobs: Vec<(i64, i64)>,
    /// The place of a source, and the position in it, from which to go on.
    pub next: Option<String>,
}

#[derive(Default)]
pub struct Remaining {
    /// Ids and versions.
    pub jobs: Vec<(i64, i64)>,
    /// False if there were too many jobs to look at.
    pub is_all: bool,
}

#[derive(Deserialize)]
struct Entry {
    id: i64,
    version: i64,
    position: String,
    #[serde(deserialize_with = "flag")]
    is_wanted: bool,
}

/// An index, or the table itself, with the statement that goes through it.
#[derive(Clone, Copy)]
enum Source {
    Ready,
    Running,
    Changed,
    Waiting,
    Blocked,
    Awaiting,
    Ended,
    ById,
    ByName,
    ByPrefix,
    InGroup,
    InLine,
}

impl Search {
    pub fn read(fields: &Fields) -> Result<Self, Problem> {
        let words = "pending, ready, running, scheduled, backoff, blocked, succeeded, failed, cancelled or unknown";
        let state = fields.word("state", words, STATES)?;
        let (kind, queue) = (fields.text("kind")?, fields.text("queue")?);
        Ok(Self { state, kind, queue, key: Key::read(fields)?, purpose: Purpose::List })
    }

    /// The `state` column of every job that it finds.
    pub fn state(&self) -> Option<&'static str> {
        match self.state {
            Some("ready" | "running" | "scheduled" | "backoff" | "blocked") => Some("pending"),
            state => state,
        }
    }

    pub async fn page(&self, queue: &Queue, from: Option<&str>, limit: usize) -> Result<Page, Problem> {
        let from = from.map_or(Some((0, None)), position);
        let from = from.ok_or_else(|| Problem::invalid("cursor must be a next_cursor of the same search"))?;
        let mut page = Page::default();
        let mut window_left = WINDOW;
        for (place, (source, is_sparse)) in self.sources().into_iter().enumerate().skip(from.0) {
            // The pending jobs of a line cost a few rows, so the walk for its others waits to be asked for.
            if place > from.0 && self.line().is_some() {
                page.next = Some(format!("{place} "));
                break;
            }
            // One more than fits shows whether there is another page.
            let room = limit.saturating_sub(page.jobs.len()).saturating_add(1);
            let window = if is_sparse { window_left } else { room.min(window_left) };
            let mut position = from.1.clone().filter(|_| place == from.0);
            let entries = calls::rows(queue, self.entries(source, position.as_deref(), window)).await?;
            window_left = window_left.saturating_sub(entries.len());

            let mut has_more = entries.len() == window;
            for entry in entries {
                if entry.is_wanted && page.jobs.len() == limit {
                    has_more = true;
                    break;
                }
                page.jobs.extend(entry.is_wanted.then_some((entry.id, entry.version)));
                position = Some(entry.position);
            }
            if has_more {
                page.next = Some(format!("{place} {}", position.unwrap_or_default()));
                break;
            }
        }
        Ok(page)
    }

    /// The matches whose ids go up to `last_id`, as they are at one moment, among the first `most` jobs of their state.
    /// It needs a state that has an index, which `succeeded` has not.
    pub async fn remaining(&self, queue: &Queue, last_id: i64, most: usize) -> Result<Remaining, Problem> {
        #[derive(Deserialize)]
        struct Look {
            looked_at: usize,
            matches: String,
        }
        let window = most.saturating_add(1);
        let (kind, name, state, line) = (self.kind.as_ref(), self.queue.as_ref(), self.state, self.line());
        let statement = match self.sources().first() {
            Some((Source::InGroup | Source::InLine, _)) => {
                let (stored_state, group, failed_by) = (self.state(), self.key_of(Column::Group), None::<i64>);
                query!(
                    remaining_by_key,
                    kind,
                    queue = name,
                    state,
                    stored_state,
                    line,
                    group,
                    failed_by,
                    last_id,
                    window
                )
            }
            Some((Source::Running, _)) => query!(remaining_running, kind, queue = name, state, last_id, window),
            _ => query!(remaining, kind, queue = name, state, line, last_id, window),
        };
        let look = calls::rows(queue, Query::<Look>::from(statement)).await?.pop();
        let found = look.and_then(|look| {
            Some(Remaining { jobs: serde_json::from_str(&look.matches).ok()?, is_all: look.looked_at < window })
        });
        Ok(found.unwrap_or_default())
    }

    fn key_of(&self, column: Column) -> Option<&str> {
        self.key.as_ref()?.of(column)
    }

    /// The serial key that every match has.
    fn line(&self) -> Option<&str> {
        self.key.as_ref().filter(|key| key.column == Column::Serial)?.of(Column::Serial)
    }

    /// The next `window` entries of `source`, from the position `after`.
    fn entries(&self, source: Source, after: Option<&str>, window: usize) -> Query<Entry> {
        let (kind, queue, state) = (self.kind.as_ref(), self.queue.as_ref(), self.state);
        let (key, id) = (self.key.as_ref().map(|key| &key.text), self.key.as_ref().and_then(Key::id));
        let (line, is_any_key) = (self.line(), self.key_of(Column::Any).is_some());
        let failed_by = match self.purpose {
            Purpose::Retry { failed_by } if self.state() == Some("pending") => Some(failed_by),
            _ => None,
        };
        Query::from(match source {
            Source::Ready => query!(ready, after, kind, queue, state, window),
            Source::Running => query!(running, after, kind, queue, state, window),
            Source::Changed => query!(changed, after, kind, queue, state, window),
            Source::Waiting => query!(waiting, after, kind, queue, state, failed_by, window),
            Source::Blocked => query!(blocked, after, kind, queue, state, window),
            Source::Awaiting => query!(awaiting, after, kind, queue, state, window),
            Source::Ended => query!(ended, after, kind, queue, state, line, window),
            Source::ById => query!(by_id, after, kind, queue, state, line, window),
            Source::ByName => {
                let (idempotency_key, debounce_key) = (self.key_of(Column::Idempotency), self.key_of(Column::Debounce));
                query!(by_name, after, kind, queue, state, line, failed_by, id, idempotency_key, debounce_key, window)
            }
            Source::ByPrefix => query!(by_prefix, after, kind, queue, state, line, failed_by, id, key, window),
            Source::InGroup => {
                let stored_state = self.state();
                query!(in_group, after, kind, queue, state, stored_state, line, failed_by, id, key, is_any_key, window)
            }
            Source::InLine => query!(in_line, after, kind, queue, state, line, failed_by, id, key, is_any_key, window),
        })
    }

    /// The sources that between them give each job once, and whether each also gives jobs that are not wanted.
    fn sources(&self) -> Vec<(Source, bool)> {
        let is_narrowed = self.kind.is_some() || self.queue.is_some();
        if let Some(key) = &self.key {
            return self.sources_of(key, is_narrowed || self.state != self.state());
        }
        let ready = (Source::Ready, self.queue.is_some() || self.state == Some("ready"));
        let by_id = (Source::ById, is_narrowed || self.state.is_some());
        match self.state {
            // Jobs go before those that hold them up, or the cancel itself would let them start.
            Some("pending") if self.purpose == Purpose::Cancel => {
                vec![(Source::Blocked, is_narrowed), (Source::Changed, true), (Source::Waiting, is_narrowed), ready]
            }
            // Ready comes before waiting, so a bulk retry does not meet the jobs that it has moved.
            Some("pending") => {
                vec![ready, (Source::Changed, true), (Source::Waiting, is_narrowed), (Source::Blocked, is_narrowed)]
            }
            Some("ready") => vec![ready, (Source::Changed, true), (Source::Waiting, true)],
            Some("running") => vec![(Source::Running, true)],
            Some("scheduled") => vec![(Source::Waiting, is_narrowed)],
            Some("backoff") => vec![(Source::Waiting, true)],
            Some("blocked") => {
                vec![(Source::Blocked, is_narrowed), (Source::Awaiting, is_narrowed), (Source::Waiting, true)]
            }
            None if is_narrowed => vec![ready, by_id],
            None | Some("succeeded") => vec![by_id],
            Some(_) => vec![(Source::Ended, is_narrowed)],
        }
    }

    fn sources_of(&self, key: &Key, is_narrowed: bool) -> Vec<(Source, bool)> {
        match (key.column, self.state()) {
            (Column::Idempotency | Column::Debounce, _) => vec![(Source::ByName, true)],
            (Column::Group, _) => vec![(Source::InGroup, is_narrowed)],
            // Only pending jobs are in the index of lines.
            (Column::Serial, Some("pending")) => vec![(Source::InLine, is_narrowed)],
            (Column::Serial, None) => vec![(Source::InLine, is_narrowed), (Source::ById, true)],
            (Column::Serial, Some("succeeded")) => vec![(Source::ById, true)],
            (Column::Serial, Some(_)) => vec![(Source::Ended, true)],
            (Column::Any, state) => {
                let prefix = key.is_telling_prefix().then_some(Source::ByPrefix);
                let sources = [Source::ByName, Source::InGroup, Source::InLine].into_iter().chain(prefix);
                sources.map(|source| (source, is_narrowed || state.is_some())).collect()
            }
        }
    }
}

fn position(cursor: &str) -> Option<(usize, Option<String>)> {
    let (place, position) = cursor.split_once(' ')?;
    let position = Some(position).filter(|position| !position.is_empty());
    let is_sound = position.is_none_or(|json| serde_json::from_str(json).is_ok_and(|json: Json| json.is_array()));
    is_sound.then_some((place.parse().ok()?, position.map(Into::into)))
}
