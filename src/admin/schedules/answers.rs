//! What the routes of schedules answer.

use serde::{Deserialize, Serialize};
use serde_json::Number;

use crate::{JobState, admin::columns::nested, model::Calendar, store::flag};

#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Schedule {
    pub name: String,
    cron: Option<String>,
    timezone: Option<String>,
    kind: Option<String>,
    queue: Option<String>,
    #[serde(deserialize_with = "flag")]
    skip_if_pending: bool,
    #[serde(deserialize_with = "flag")]
    paused: bool,
    /// Null until a tick has seen a new `cron` or `timezone`.
    next_at: Option<i64>,
    // Plain SQL can store a time that D1 rounds to more than an `i64` holds.
    #[cfg_attr(test, ts(type = "number | null"))]
    last_slot: Option<Number>,
    /// What is wrong with the row as it now is.
    error: Option<String>,
    /// The present, if a tick has rejected the row.
    #[serde(skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    recheck_at: Option<i64>,
    #[serde(deserialize_with = "flag")]
    declared: bool,
    #[serde(deserialize_with = "nested")]
    last_job: Option<LastJob>,
}

impl Schedule {
    /// Judges a rejected row that has been edited since, as the next tick will. SQL cannot read a cron expression.
    pub fn recheck(&mut self) {
        if let (None, Some(now), Some(cron), Some(zone)) = (&self.error, self.recheck_at, &self.cron, &self.timezone) {
            self.error = Calendar::new(cron, zone, now).and_then(|calendar| calendar.next()).err();
        }
    }
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LastJob {
    id: i64,
    state: JobState,
    slot: i64,
    attempts: i64,
    finished_at: Option<i64>,
    error: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Schedules {
    pub schedules: Vec<Schedule>,
    pub next_cursor: Option<String>,
}

/// What came of running a schedule by hand.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Firing {
    pub is_new: bool,
    /// The job that this request made.
    pub job_id: Option<i64>,
    pub schedule: Schedule,
}
