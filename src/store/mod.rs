//! Everything that can happen to a job. Each function gives the statement of the `.sql` file with its name.

pub mod alert;
mod batch;
pub mod claim;
pub mod directory;
pub mod drain;
pub mod edit;
pub(crate) mod enqueue;
mod guard;
pub mod lease;
pub mod ledger;
pub mod operation;
#[cfg(test)]
mod plans;
pub mod prune;
pub mod queues;
pub mod read;
pub mod release;
mod row;
pub mod runners;
pub mod schedule;
pub mod schema;
pub mod settle;
pub mod statistics;
pub mod steps;
pub mod survey;
pub mod tickets;
pub mod undos;
pub mod upkeep;

use serde::Serialize;

pub(crate) use crate::db::flag;
use crate::text;
pub use batch::{Batch, Query, Rereads, Rows};
pub use enqueue::{enqueue, enqueue_all, enqueue_all_under, enqueue_under};
pub use guard::{conflict, expect_changes, guarded, raised};

/// The `.sql` files, as `codegen/` has made them into structs.
#[allow(non_camel_case_types, reason = "each is named after its file")]
pub mod statements {
    use crate::db::{Statement, Value};

    include!(concat!(env!("OUT_DIR"), "/statements.rs"));
}

/// The statement in `name.sql`, with a value for each of its parameters: `query!(name, rows, keep_ms = 1000)`.
macro_rules! query {
    ($name:ident $(, $parameter:ident $(= $value:expr)?)* $(,)?) => {
        $crate::store::statements::$name { $($parameter: $crate::store::query!(@ $parameter $($value)?).into()),* }.statement()
    };
    (@ $parameter:ident) => {
        $parameter
    };
    (@ $parameter:ident $value:expr) => {
        $value
    };
}
pub(crate) use query;

/// A list as one parameter. A statement over an empty one is not worth sending.
fn json_unless_empty(list: &[impl Serialize]) -> Option<String> {
    (!list.is_empty()).then(|| text::json(&list))
}
