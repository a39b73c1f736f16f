//! The seam under the SQL: statements go in, and rows or an error's text come out.

pub(crate) mod fault;
mod statement;
mod syntax;

use futures::future::LocalBoxFuture;

#[doc(hidden)]
pub use fault::Fault;
pub use statement::{Statement, Value, sql};

/// Starts a session from the latest state of the database.
pub(crate) const FIRST_PRIMARY: &str = "first-primary";

/// Reads a boolean, which SQLite gives as a number.
pub(crate) fn flag<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    Ok(<i64 as serde::Deserialize>::deserialize(deserializer)? != 0)
}

/// D1, or SQLite standing in for it. For tests, the feature `sqlite` has one ready.
pub trait Database {
    /// Runs the statements on the primary as one transaction. The error is D1's or SQLite's text. One
    /// that holds a code such as `SQLITE_CONSTRAINT` proves that nothing was applied; unfamiliar text proves nothing.
    fn batch<'a>(&'a self, statements: &'a [Statement]) -> LocalBoxFuture<'a, Result<Reply, String>>;

    /// As [`batch`](Self::batch), in a new session that starts from a bookmark or `first-primary`. A database
    /// without replicas needs no sessions.
    fn batch_in_session<'a>(
        &'a self,
        statements: &'a [Statement],
        _start: &'a str,
    ) -> LocalBoxFuture<'a, Result<Reply, String>> {
        self.batch(statements)
    }

    /// Where it is, as a location hint for Durable Objects such as `weur`.
    fn region(&self) -> LocalBoxFuture<'_, Result<Option<String>, String>> {
        Box::pin(std::future::ready(Ok(None)))
    }
}

/// What a batch returned.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// For each statement that [wants its rows](Statement::wants_rows), in order: a JSON array of objects.
    pub rows: Vec<String>,
    /// Rows read by the whole batch, as D1 bills them.
    pub rows_read: u64,
    /// Rows written by the whole batch, as D1 bills them.
    pub rows_written: u64,
    /// Those rows, for each statement in order.
    pub rows_written_by: Vec<u64>,
    /// How long the database worked on the batch, without the time on the way.
    pub duration_ms: f64,
    /// The session's bookmark afterwards, if the batch ran in one.
    pub bookmark: Option<String>,
}
