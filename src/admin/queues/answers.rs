//! What the routes of queues answer.

use serde::{Deserialize, Serialize};
use serde_json::Number;

use crate::{
    admin::{columns::nested, response::Count},
    store::flag,
};

/// Its `paused` and its limits are those of its own row.
#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Queue"))]
pub struct Described {
    pub name: String,
    #[serde(deserialize_with = "flag")]
    has_row: bool,
    #[serde(deserialize_with = "flag")]
    is_pattern: bool,
    #[serde(deserialize_with = "flag")]
    paused: bool,
    // Plain SQL can store a limit that D1 rounds to more than an `i64` holds.
    #[cfg_attr(test, ts(type = "number | null"))]
    max_running: Option<Number>,
    #[cfg_attr(test, ts(type = "number | null"))]
    rate_limit: Option<Number>,
    rate_period_ms: Option<i64>,
    #[serde(deserialize_with = "nested")]
    in_effect: InEffect,
    running: u64,
    /// How many of its jobs the statement met in the ready index.
    #[serde(skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    pub found: u64,
    #[serde(skip_deserializing)]
    pub ready: Count,
    #[serde(skip_deserializing)]
    pub scheduled: Count,
    #[serde(skip_deserializing)]
    pub blocked: Count,
}

/// What all the rows that match a queue make of it, with the names of those rows.
#[derive(Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct InEffect {
    paused_by: Vec<String>,
    max_running: Option<i64>,
    max_running_from: Option<String>,
    rate_limit: Option<i64>,
    rate_period_ms: Option<i64>,
    rate_from: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Queues {
    pub queues: Vec<Described>,
    pub next_cursor: Option<String>,
    /// False if a queue may be missing because counting stopped.
    pub complete: bool,
    pub jobs_at_most: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Removal {
    /// False if the queue had no row.
    pub removed: bool,
}
