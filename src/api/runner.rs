//! A runner: a Durable Object that makes a queue's runs.

use super::Queue;
use crate::{
    driver::{
        DatabaseContext,
        runner::{RunnerDriver, RunnerStorage},
    },
    model::{Error, RunnerAnswer, RunnerMessage},
    text,
};

/// One runner, for as long as its Durable Object is in memory. In a Worker, the `runner!` macro makes these.
pub struct Runner(RunnerDriver);

impl Runner {
    /// A runner that keeps its alarm, and a few words about itself, in `storage`.
    pub fn new(storage: impl RunnerStorage + 'static) -> Self {
        Self(RunnerDriver::new(Box::new(storage)))
    }

    /// Answers a message from [`Runners::ask`](crate::Runners::ask), at once even in the middle of a run.
    pub async fn asked(&self, queue: &Queue, message: &str) -> Result<String, Error> {
        let message: RunnerMessage = text::parse(message).map_err(Error::Runner)?;
        let answer = match context(queue, &message.database)? {
            Some(database) => match database.duties().shortfall(&message.asker) {
                Some(shortfall) => of_another_queue(&shortfall),
                None => self.0.asked(&database, &message).await?,
            },
            None => of_another_queue(&format!("lacks the database {}", message.database)),
        };
        Ok(text::json(&answer))
    }

    /// The Durable Object's alarm handler, which makes one run. An error must fail the alarm, so that it rings again.
    pub async fn alarm(&self, queue: &Queue) -> Result<(), Error> {
        let Some(database) = self.0.database().await?.filter(|_| !queue.settings.paused) else { return Ok(()) };
        match context(queue, &database)? {
            Some(database) => self.0.alarm(&database).await,
            None => Ok(()),
        }
    }
}

fn of_another_queue(shortfall: &str) -> RunnerAnswer {
    RunnerAnswer::Broken(format!(
        "the runners belong to another queue, which {shortfall}: export the class from this queue, \
        or keep this queue from them with `runners: false` or `without_runners`"
    ))
}

fn context(queue: &Queue, database: &str) -> Result<Option<DatabaseContext>, Error> {
    queue.check()?;
    Ok(queue.in_database(database).ok().as_ref().map(Queue::context))
}
