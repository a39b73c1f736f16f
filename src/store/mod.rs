//! Everything that can happen to a job. Each function gives the statement of the `.sql` file with its name.

pub mod claim;
pub mod drain;
mod guard;
pub mod lease;
pub mod ledger;
pub mod operation;
#[cfg(test)]
mod plans;
pub mod prune;
pub mod release;
pub mod schedule;
pub mod settle;
pub mod statistics;
pub mod upkeep;

use std::rc::Rc;

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Statement, db::Value, text};
pub use claim::Claimed;
pub use guard::{conflict, expect_changes, guarded, raised};

/// The statement in a `.sql` file, as `build.rs` has expanded it.
macro_rules! query {
    ($file:literal) => {
        $crate::sql(include_str!(concat!(env!("OUT_DIR"), "/sql/", $file)))
    };
}
pub(crate) use query;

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

/// SQLite has no booleans.
pub(crate) fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    Ok(i64::deserialize(deserializer)? != 0)
}
