//! How each kind has fared in the last hour, from the runs' reports, and what it has at work now.

use serde::{Deserialize, Serialize};
use serde_json::Number;

use super::{
    RUNS,
    claims::{self, Held},
};
use crate::{
    Queue,
    admin::{Answer, Response, calls},
    store::{Batch, Query, query},
};

/// Times, calls and fetches are those of one attempt, and are null if none has ended.
#[derive(Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct KindCounts {
    kind: String,
    succeeded: u64,
    retried: u64,
    failed: u64,
    unknown: u64,
    /// Attempts that were under way when their run died.
    crashes: u64,
    /// Those of them that ran with no other job beside them, so that each is one run.
    lone_crashes: u64,
    mean_ms: Option<u64>,
    max_ms: Option<u64>,
    #[cfg_attr(test, ts(as = "Option<f64>"))]
    mean_calls: Option<Number>,
    max_calls: Option<u64>,
    #[cfg_attr(test, ts(as = "Option<f64>"))]
    mean_fetches: Option<Number>,
    max_fetches: Option<u64>,
    #[serde(default)]
    at_work: u64,
    /// Those at work that were claimed over a minute ago.
    #[serde(default)]
    long_running: u64,
    /// How long ago the oldest at work was claimed.
    longest_running_ms: Option<u64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Kinds {
    kinds: Vec<KindCounts>,
    since: u64,
}

#[derive(Deserialize)]
struct RunsRead {
    since: u64,
}

pub fn counts() -> Query<KindCounts> {
    query!(kind_counts, runs = RUNS).into()
}

/// Adds the jobs at work, and so the kinds of which no attempt has ended.
pub fn with_work(mut kinds: Vec<KindCounts>, held: &[Held]) -> Vec<KindCounts> {
    for held in held.iter().filter(|held| held.at_work > 0) {
        let Some(kind) = &held.kind else { continue };
        let is_its_kind = |known: &KindCounts| known.kind.eq_ignore_ascii_case(kind);
        if !kinds.iter().any(is_its_kind) {
            kinds.push(KindCounts { kind: kind.clone(), ..KindCounts::default() });
        }
        let Some(counts) = kinds.iter_mut().find(|known| is_its_kind(known)) else { continue };
        counts.at_work = counts.at_work.saturating_add(held.at_work);
        counts.long_running = counts.long_running.saturating_add(held.long_jobs.min(held.at_work));
        counts.longest_running_ms = counts.longest_running_ms.max(Some(held.held_ms));
    }
    kinds
}

pub async fn respond(queue: &Queue) -> Answer {
    let mut batch = Batch::default();
    let (kinds, held) = (batch.read(counts()), batch.read(claims::held(queue)));
    let read = batch.read::<RunsRead>(query!(runs_read, runs = RUNS).into());
    let reply = calls::read(queue, &batch).await?;
    let kinds = with_work(kinds.all(&reply)?, &claims::seat(held.all(&reply)?, queue));
    Ok(Response::json(200, &Kinds { kinds, since: read.only(&reply)?.since }))
}
