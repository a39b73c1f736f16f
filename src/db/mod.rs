//! The seam under the SQL: statements go in, and rows or an error's text come out.

mod fault;
mod statement;

use futures::future::LocalBoxFuture;
use serde::de::DeserializeOwned;

use crate::Error;
pub use fault::Fault;
pub use statement::{Statement, Value, sql};

/// D1, or SQLite standing in for it.
pub trait Database {
    /// Runs the statements on the primary as one transaction. The error is D1's text: see [`Fault`].
    fn batch<'a>(&'a self, statements: &'a [Statement]) -> LocalBoxFuture<'a, Result<Reply, String>>;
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
}

impl Reply {
    /// Takes the rows of the next statement that wanted them.
    pub(crate) fn take<T: DeserializeOwned>(&mut self) -> Result<Vec<T>, Error> {
        if self.rows.is_empty() {
            return Err(Error::Database("a statement's rows are missing from the reply".into()));
        }
        serde_json::from_str(&self.rows.remove(0)).map_err(|error| Error::Database(format!("unreadable rows: {error}")))
    }

    /// As [`take`](Self::take), for a statement that gives at most one row.
    pub(crate) fn take_one<T: DeserializeOwned>(&mut self) -> Result<Option<T>, Error> {
        Ok(self.take()?.pop())
    }
}
