//! Everything that can happen to a job. Each function gives the statement of the `.sql` file with its name.

pub mod claim;
pub mod lease;
pub mod ledger;
pub mod release;
pub mod settle;
mod template;
pub mod upkeep;

use std::rc::Rc;

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Statement, db::Value, text};
pub use claim::Claimed;
pub(crate) use template::{expand, query};

/// Proof of one claim on one job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub job_id: i64,
    pub token: i64,
    pub claimed_by: Rc<str>,
}

impl Serialize for Ticket {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.job_id, self.token, &self.claimed_by).serialize(serializer)
    }
}

/// `statement` with `tickets` as its first parameter, unless there are none.
fn on_tickets(statement: impl FnOnce() -> Statement, tickets: &[impl Serialize]) -> Option<Statement> {
    (!tickets.is_empty()).then(|| statement().bind(text::json(&tickets)))
}

pub fn enqueue(jobs: String, payload: Value) -> Statement {
    query!("enqueue.sql").bind(jobs).bind(payload)
}

/// Raises `label`, followed by a count and `;`, unless the statement before it changed `rows` rows.
pub fn expect_changes(label: String, rows: u32) -> Statement {
    query!("expect_changes.sql").bind(label).bind(rows)
}

/// What a guard raised after `label`. Labels hold an operation id, so no user's SQL can forge one.
pub fn raised<'a>(error: &'a str, label: &str) -> Option<&'a str> {
    Some(error.split_once(label)?.1.split_once(';')?.0)
}

/// SQLite has no booleans.
pub(crate) fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    Ok(i64::deserialize(deserializer)? != 0)
}
