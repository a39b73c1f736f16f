//! How many jobs are in each state.

use serde::{Deserialize, Serialize};

use super::claims::{self, Claims};
use crate::{
    Queue,
    admin::{
        Answer, Request, Response, calls,
        response::{Count, count},
    },
    model::Plan,
    store::{Batch, Query, query},
};

/// Each is over its cap if it stopped early.
#[derive(Clone, Copy, Deserialize)]
pub struct Found {
    pub ready: u64,
    pub scheduled: u64,
    pub blocked: u64,
    pub failed: u64,
    pub unknown: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Counts {
    ready: Count,
    /// All that live runs hold.
    running: Count,
    scheduled: Count,
    blocked: Count,
    failed: Count,
    unknown: Count,
}

/// Counts ready jobs up to `ready_cap`, and the others up to `cap`.
pub fn find(ready_cap: u64, cap: u64) -> Query<Found> {
    query!(counts, due_cap = ready_cap.saturating_add(1), cap = cap.saturating_add(1)).into()
}

impl Counts {
    pub fn new(Found { ready, scheduled, blocked, failed, unknown }: Found, claims: Claims, cap: u64) -> Self {
        let [ready, running, scheduled, blocked, failed, unknown] =
            [ready, claims.of_live_runs(), scheduled, blocked, failed, unknown].map(|found| count(found, cap));
        Self { ready, running, scheduled, blocked, failed, unknown }
    }
}

/// Counts much further than the overview, which is polled.
pub async fn respond(queue: &Queue, request: &Request) -> Answer {
    request.parameters().only(&[])?;
    // On Free, one count may take 2% of the day's reads. On Paid, all end well within the 30 seconds that D1 allows.
    let cap = if queue.settings.plan == Plan::Free { 100_000 } else { 1_000_000 };
    let mut batch = Batch::default();
    let (found, held) = (batch.read(find(cap, cap)), batch.read(claims::held(queue)));
    let reply = calls::read(queue, &batch).await?;
    Ok(Response::json(200, &Counts::new(found.only(&reply)?, Claims::of(&held.all(&reply)?), cap)))
}
