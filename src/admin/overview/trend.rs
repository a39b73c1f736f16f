//! Whether pending jobs are growing or shrinking, from what came and what went. Counting them would read every one.

use serde::{Deserialize, Serialize};

use super::RUNS;
use crate::{
    admin::response::{self, Count},
    store::{Query, query},
    text,
};

/// The short span shows a turn soon, and the long one is steadier.
const SPANS_MS: [u64; 2] = [180_000, 900_000];
const CAP: u64 = 100;

#[derive(Deserialize)]
pub struct SpanRow {
    since: u64,
    enqueued: u64,
    ended: u64,
    cancelled: u64,
}

/// The jobs that came and went since a moment.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Span {
    since: u64,
    enqueued: u64,
    ended: u64,
    cancelled: Count,
}

pub fn spans() -> Query<SpanRow> {
    query!(trend, spans = text::json(&SPANS_MS), runs = RUNS, cap = CAP).into()
}

impl From<SpanRow> for Span {
    fn from(SpanRow { since, enqueued, ended, cancelled }: SpanRow) -> Self {
        Self { since, enqueued, ended, cancelled: response::count(cancelled, CAP) }
    }
}
