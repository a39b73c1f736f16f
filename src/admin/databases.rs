//! Which databases a request is about.

use futures::{
    FutureExt,
    future::{LocalBoxFuture, join_all},
};
use serde::Serialize;

use super::{Answer, Problem, Request, Response};
use crate::{Error, Queue, driver::runtime::within};

/// Well within the timeouts of monitors and scrapers.
const ANSWER_TIMEOUT_MS: u64 = 5000;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Databases {
    databases: Vec<String>,
}

pub fn list(queue: &Queue) -> Answer {
    let databases = queue.in_each_database().iter().map(|each| each.database().into()).collect();
    Ok(Response::json(200, &Databases { databases }))
}

/// `queue`, in the database that `?database=` names.
pub fn chosen(queue: &Queue, request: &Request) -> Result<Queue, Problem> {
    let Some(name) = request.database() else { return Ok(queue.clone()) };
    // Routes that were given the queue in one database serve no other.
    let named = queue.in_each_database().into_iter().find(|each| each.database() == name);
    named.ok_or_else(|| Problem::invalid(format!("no database here is called {name:?}")))
}

/// Reads from all of `queues` at once. One of several that hangs is given up, so that it cannot hide the others.
pub async fn read_each<'a, T: 'a>(
    queues: &'a [Queue],
    read: impl Fn(&'a Queue) -> LocalBoxFuture<'a, Result<T, Error>>,
) -> Vec<Result<T, Error>> {
    let silence = || Err(Error::Database(format!("no answer came in {ANSWER_TIMEOUT_MS} ms")));
    let bounded = |queue: &'a Queue| match queue.label() {
        None => read(queue),
        Some(_) => within(&*queue.runtime, ANSWER_TIMEOUT_MS, read(queue))
            .map(move |read| read.unwrap_or_else(silence))
            .boxed_local(),
    };
    join_all(queues.iter().map(bounded)).await
}
