//! Matches the steps that a handler begins with the stored ones, by name.

use std::collections::BTreeMap;

use super::step::{Step, StepRecord};
use crate::{
    model::{
        Failure, Instant,
        step::{Journal, StepName, StepState, StoredStep},
    },
    sorted,
};

pub struct Matching {
    /// The stored steps, until they have been read.
    unloaded: Option<Journal>,
    /// Those that the handler has not begun.
    stored: BTreeMap<StepName, StoredStep>,
    read_at: Instant,
    /// How often the job has gone back to an earlier step.
    rewinds: u32,
}

impl Matching {
    pub fn new(journal: Option<Journal>) -> Self {
        let unloaded = journal.filter(|journal| !journal.is_stale);
        Self { unloaded, stored: BTreeMap::new(), read_at: Instant::LONG_AGO, rewinds: 0 }
    }

    pub fn unloaded(&self) -> Option<Journal> {
        self.unloaded
    }

    pub fn loaded(&mut self, rows: Vec<StoredStep>, now: Instant) {
        self.rewinds = rows.iter().map(|row| row.rewinds).max().unwrap_or(0);
        self.stored = sorted::collect(rows.into_iter().map(|row| (row.name.clone(), row)));
        (self.unloaded, self.read_at) = (None, now);
    }

    /// Gives a step that has just begun its row, if it has one.
    pub fn find_row(&mut self, step: &mut Step) -> Result<(), Failure> {
        let Some(stored) = self.stored.remove(&step.row.name) else {
            step.row.rewinds = self.rewinds;
            return Ok(());
        };
        if stored.sort != step.row.sort {
            let (was, is) = (stored.sort.words(), step.row.sort.words());
            let error = format!("it was stored as {was} and is now {is}: give the new step another name");
            return Err(Failure::Fatal(stored.name.error(&error)));
        }
        step.adopt(stored, self.read_at);
        Ok(())
    }

    pub fn unmatched_rows(&self) -> impl Iterator<Item = StepRecord> {
        self.stored.values().map(StepRecord::of)
    }

    /// Whether an earlier attempt went on from the step with this seq to another.
    pub fn went_past(&self, seq: u32) -> bool {
        self.stored.values().any(|row| row.seq > seq && row.state != StepState::Reopened)
    }
}
