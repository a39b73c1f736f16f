//! A runner: a Durable Object that makes a queue's runs, or tells the others when to.

use super::Queue;
use crate::{
    driver::{
        DatabaseContext,
        fleet::{Object, RunnerStorage, of_another_queue},
    },
    fleet::{Answer, Envelope},
    model::Error,
    text,
};

/// One runner, for as long as its Durable Object is in memory. In a Worker, the `runner!` macro makes these.
pub struct Runner(Object);

impl std::fmt::Debug for Runner {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Runner").finish_non_exhaustive()
    }
}

impl Runner {
    /// A runner that keeps its alarm, and a few words about itself, in `storage`.
    pub fn new(storage: impl RunnerStorage + 'static) -> Self {
        Self(Object::new(Box::new(storage)))
    }

    /// Answers a message from [`Runners::ask`](crate::Runners::ask), at once even in the middle of a run.
    pub async fn asked(&self, queue: &Queue, message: &str) -> Result<String, Error> {
        // It is from another release, which must do without this object while a deploy spreads.
        let Ok(Envelope { database, message }) = serde_json::from_str(message) else {
            return Ok(text::json(&Answer::Full));
        };
        match context(queue, &database)? {
            Some(database) => self.0.asked(&database, message).await,
            None => Ok(text::json(&of_another_queue(&format!("lacks the database {database}")))),
        }
    }

    /// The Durable Object's alarm handler. An error must fail the alarm, so that it rings again.
    pub async fn alarm(&self, queue: &Queue) -> Result<(), Error> {
        match self.0.database().await?.map(|database| context(queue, database)).transpose()?.flatten() {
            Some(database) => self.0.alarm(&database).await,
            None => Ok(()),
        }
    }
}

fn context(queue: &Queue, database: &str) -> Result<Option<DatabaseContext>, Error> {
    queue.check()?;
    Ok(queue.in_database(database).ok().as_ref().map(Queue::context))
}
