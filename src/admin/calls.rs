//! The routes' calls to the database.

use serde::de::DeserializeOwned;

use super::Problem;
use crate::{
    Error, Queue,
    db::{Fault, Reply},
    store::{Batch, Query, schema},
};

pub async fn read(queue: &Queue, batch: &Batch) -> Result<Reply, Error> {
    schema::send(&*queue.db, batch).await
}

/// The rows of one query.
pub async fn rows<T: DeserializeOwned>(queue: &Queue, query: Query<T>) -> Result<Vec<T>, Error> {
    let mut batch = Batch::default();
    let rows = batch.read(query);
    rows.all(&read(queue, &batch).await?)
}

/// Sends a change once. It is never replayed: the person who asked can look, and decide.
pub async fn write(queue: &Queue, batch: &Batch) -> Result<Reply, Problem> {
    schema::send(&*queue.db, batch).await.map_err(|error| {
        let Error::Database(cause) = &error else { return error.into() };
        if let Some(refusal) = super::seen::refusal(cause) {
            return refusal;
        }
        if Fault::of(cause).leaves_outcome_unknown() {
            let message = format!("the change may have been made, or may yet be: look before repeating it ({cause})");
            return Problem::new(504, "unknown_outcome", message);
        }
        match cause.split_once("CHECK constraint failed: ") {
            Some((_, check)) => Problem::invalid(check.split_once(": SQLITE_").map_or(check, |(name, _)| name)),
            None => error.into(),
        }
    })
}
