//! Statements that go in one call, with typed handles to the rows that they give.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use super::row::Row;
use crate::{
    db::{Reply, Statement},
    model::Error,
};

/// A statement whose rows are each a `T`.
pub struct Query<T>(Statement, PhantomData<T>);

impl<T> From<Statement> for Query<T> {
    fn from(statement: Statement) -> Self {
        Self(statement.with_rows(), PhantomData)
    }
}

/// One transaction, in the making.
#[derive(Default)]
pub struct Batch {
    statements: Vec<Statement>,
    queries: usize,
    /// Reads that stand in for a query's rows if the reply is lost, each with that query's place.
    rereads: Vec<(usize, Statement)>,
}

impl Batch {
    #[inline(never)]
    pub fn push(&mut self, statement: Statement) {
        self.statements.push(statement.without_rows());
    }

    pub fn extend(&mut self, statements: impl IntoIterator<Item = Statement>) {
        statements.into_iter().for_each(|statement| self.push(statement));
    }

    /// Adds a query, and gives the handle that finds its rows in the reply.
    pub fn read<T>(&mut self, query: Query<T>) -> Rows<T> {
        Rows { place: self.add_query(query.0, None), row: PhantomData }
    }

    /// As [`read`](Self::read), for rows that `again` can find if the batch is applied but its reply is lost.
    pub fn read_or<T>(&mut self, query: Query<T>, again: Query<T>) -> Rows<T> {
        Rows { place: self.add_query(query.0, Some(again.0)), row: PhantomData }
    }

    /// As [`read_or`](Self::read_or), for a query that writes nothing and so can stand in for itself.
    pub fn read_repeatable<T>(&mut self, query: Query<T>) -> Rows<T> {
        let again = query.0.clone().into();
        self.read_or(query, again)
    }

    /// Gives its place among the queries.
    fn add_query(&mut self, query: Statement, again: Option<Statement>) -> usize {
        let place = self.queries;
        self.queries = place.saturating_add(1);
        self.statements.push(query);
        if let Some(again) = again {
            self.rereads.push((place, again));
        }
        place
    }

    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    pub fn into_parts(self) -> (Vec<Statement>, Rereads) {
        (self.statements, Rereads { queries: self.queries, reads: self.rereads })
    }
}

/// What can be read again of a batch whose reply was lost.
#[derive(Default)]
pub struct Rereads {
    queries: usize,
    reads: Vec<(usize, Statement)>,
}

impl Rereads {
    /// Adds them to the end of `batch`.
    pub fn add_to(&self, batch: &mut Batch) {
        batch.statements.extend(self.reads.iter().map(|(_, read)| read.clone()));
    }

    /// Makes the reply to that batch into one that the lost batch's handles can read.
    pub fn stand_in(&self, mut reply: Reply) -> Reply {
        let mut rows = vec![String::new(); self.queries];
        for ((place, _), found) in self.reads.iter().rev().zip(reply.rows.drain(..).rev()) {
            if let Some(slot) = rows.get_mut(*place) {
                *slot = found;
            }
        }
        Reply { rows, ..Reply::default() }
    }
}

/// Where one query's rows are in the reply to its batch.
#[must_use = "without it the query's rows cannot be read"]
pub struct Rows<T> {
    place: usize,
    row: PhantomData<T>,
}

impl<T: DeserializeOwned> Rows<T> {
    pub fn all(&self, reply: &Reply) -> Result<Vec<T>, Error> {
        json_at(self.place, reply)?.map_or(Ok(Vec::new()), Self::parse)
    }

    #[inline(never)]
    fn parse(json: &str) -> Result<Vec<T>, Error> {
        let rows = serde_json::from_str::<Vec<Row<T>>>(json).map_err(unreadable)?;
        Ok(rows.into_iter().map(|Row(row)| row).collect())
    }

    /// For a query that gives at most one row.
    pub fn optional(&self, reply: &Reply) -> Result<Option<T>, Error> {
        Ok(self.all(reply)?.pop())
    }

    /// For a query that always gives one row.
    pub fn only(&self, reply: &Reply) -> Result<T, Error> {
        self.optional(reply)?.ok_or_else(|| Error::Database("a statement's row is missing from the reply".into()))
    }
}

/// `None` if the query gave no rows.
fn json_at(place: usize, reply: &Reply) -> Result<Option<&str>, Error> {
    let missing = || Error::Database("a statement's rows are missing from the reply".into());
    Ok(Some(reply.rows.get(place).ok_or_else(missing)?.as_str()).filter(|json| *json != "[]"))
}

fn unreadable(error: serde_json::Error) -> Error {
    Error::Database(format!("unreadable rows: {error}"))
}
