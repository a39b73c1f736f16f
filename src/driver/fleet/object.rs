//! One Durable Object. Its first message makes it a dispatcher or a runner.

use std::cell::{OnceCell, RefCell};

use super::{
    dispatcher::DispatcherDriver,
    runner::RunnerDriver,
    storage::{RunnerStorage, Storage, Stored},
};
use crate::{
    driver::DatabaseContext,
    fleet::{Answer, Message, Request},
    model::Error,
    text,
};

pub struct Object {
    storage: Storage,
    /// What its storage held when it started, until a driver takes that over.
    stored: OnceCell<RefCell<Option<Stored>>>,
    database: OnceCell<String>,
    dispatcher: OnceCell<DispatcherDriver>,
    runner: OnceCell<RunnerDriver>,
}

impl Object {
    pub fn new(storage: Box<dyn RunnerStorage>) -> Self {
        let (stored, database, dispatcher, runner) = Default::default();
        Self { storage: Storage::new(storage), stored, database, dispatcher, runner }
    }

    /// The database that it serves, if it has ever been asked.
    pub async fn database(&self) -> Result<Option<&str>, Error> {
        if self.stored.get().is_none() {
            let stored = self.storage.load().await?;
            if let Some(Stored::Dispatcher(name, _) | Stored::Runner(name, _)) = &stored {
                self.database.get_or_init(|| name.clone());
            }
            self.stored.get_or_init(|| stored.into());
        }
        Ok(self.database.get().map(String::as_str))
    }

    pub async fn asked(&self, database: &DatabaseContext, message: Message) -> Result<String, Error> {
        // The storage is read first, so that nothing else happens between a decision and what follows it.
        self.database().await?;
        self.database.get_or_init(|| database.name.to_string());
        let storage = &self.storage;
        Ok(match message {
            Message::Request(request) => {
                text::json(&self.dispatcher(database).requested(database, storage, request).await?)
            }
            Message::Wake => {
                let request =
                    Request { is_tick: false, identity: database.identity.as_deref().map(Into::into), build: None };
                text::json(&self.dispatcher(database).requested(database, storage, request).await?)
            }
            Message::Report(report) => {
                text::json(&self.dispatcher(database).reported(database, storage, report).await?)
            }
            Message::Order(order) => text::json(&self.runner(database).ordered(database, storage, order).await?),
            Message::Probe => text::json(&database.build().digest()),
        })
    }

    /// If it fails, the runtime rings the alarm again.
    pub async fn alarm(&self, database: &DatabaseContext) -> Result<(), Error> {
        let was_runner = self.stored.get().is_some_and(|stored| matches!(*stored.borrow(), Some(Stored::Runner(..))));
        if was_runner || self.runner.get().is_some() {
            self.runner(database).alarm(database, &self.storage).await
        } else {
            self.dispatcher(database).alarm(database, &self.storage).await
        }
    }

    fn dispatcher(&self, database: &DatabaseContext) -> &DispatcherDriver {
        self.dispatcher.get_or_init(|| match self.stored.get().and_then(RefCell::take) {
            Some(Stored::Dispatcher(_, dispatcher)) => DispatcherDriver::new(dispatcher, database),
            _ => DispatcherDriver::new(Default::default(), database),
        })
    }

    fn runner(&self, database: &DatabaseContext) -> &RunnerDriver {
        self.runner.get_or_init(|| match self.stored.get().and_then(RefCell::take) {
            Some(Stored::Runner(_, record)) => RunnerDriver::new(record, database),
            _ => RunnerDriver::new(Default::default(), database),
        })
    }
}

pub fn of_another_queue(shortfall: &str) -> Answer {
    Answer::Broken(format!(
        "the runners belong to another queue, which {shortfall}: export the class from this queue, \
        or keep this queue from them with `runners: false` or `without_runners`"
    ))
}
