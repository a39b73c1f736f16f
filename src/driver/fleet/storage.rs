//! An object's one stored text and its alarm. Each write is billed, so none is made that would change nothing.

use std::cell::{Cell, RefCell};

use futures::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};

use crate::{
    fleet::{Dispatcher, LATE_ALARM_MS, RunnerRecord},
    model::{Error, Instant},
    text,
};

/// What a runner needs of its Durable Object's storage. No other request may be delivered while a call is open.
pub trait RunnerStorage {
    /// What was last saved.
    fn load(&self) -> LocalBoxFuture<'_, Result<Option<String>, String>>;
    /// Keeps one short text.
    fn save<'a>(&'a self, text: &'a str) -> LocalBoxFuture<'a, Result<(), String>>;
    /// When the alarm will ring, in Unix milliseconds.
    fn alarm(&self) -> LocalBoxFuture<'_, Result<Option<u64>, String>>;
    /// Replaces the alarm.
    fn set_alarm(&self, at: u64) -> LocalBoxFuture<'_, Result<(), String>>;
}

/// What an object is, with the name of its database. Any other text counts as none.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stored<D = Dispatcher, R = RunnerRecord> {
    Dispatcher(String, D),
    Runner(String, R),
}

pub struct Storage {
    storage: Box<dyn RunnerStorage>,
    saved: RefCell<Option<String>>,
    /// When this instance last set the alarm for.
    set_for: Cell<Option<Instant>>,
}

impl Storage {
    pub fn new(storage: Box<dyn RunnerStorage>) -> Self {
        Self { storage, saved: RefCell::default(), set_for: Cell::default() }
    }

    pub async fn load(&self) -> Result<Option<Stored>, Error> {
        self.saved.replace(self.storage.load().await.map_err(Error::Runner)?);
        Ok(self.saved.borrow().as_deref().and_then(|text| serde_json::from_str(text).ok()))
    }

    pub fn text_of(stored: &Stored<&Dispatcher, &RunnerRecord>) -> String {
        text::json(stored)
    }

    /// Saves `text`, and sees that the alarm rings no later than `alarm_at`.
    pub async fn store(&self, text: String, alarm_at: Option<Instant>, now: Instant) -> Result<(), Error> {
        if self.saved.borrow().as_ref() != Some(&text) {
            self.storage.save(&text).await.map_err(Error::Runner)?;
            self.saved.replace(Some(text));
        }
        let Some(wanted) = alarm_at.map(|at| at.max(now)) else { return Ok(()) };
        let set = self.storage.alarm().await.map_err(Error::Runner)?.map(Instant::from_unix_ms);
        // One that an earlier instance was handling rings again only after the runtime's backoff.
        let is_overdue = |set: Instant| set + if self.set_for.get() == Some(set) { LATE_ALARM_MS } else { 0 } < now;
        if set.is_none_or(|set| set > wanted || is_overdue(set)) {
            self.set_for.set(Some(wanted));
            self.storage.set_alarm(wanted.unix_ms()).await.map_err(Error::Runner)?;
        }
        Ok(())
    }
}
