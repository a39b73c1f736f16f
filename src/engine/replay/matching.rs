//! Matches the steps that a handler begins with the stored ones, by name. A repeated name is counted.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    rules::{Rules, step_error},
    step::{Step, StepPhase, StepRecord},
};
use crate::{
    model::{
        Failure, Instant, limits,
        step::{Journal, Sort, StepId, StoredStep},
    },
    sorted,
};

pub struct Matching {
    /// The stored steps, until they have been read.
    unloaded: Option<Journal>,
    /// Those that the handler has not begun, by name and count.
    stored: BTreeMap<(String, u32), StoredStep>,
    read_at: Instant,
    /// How often each name has been begun.
    counts: BTreeMap<String, u32>,
    begun: StepId,
    matched: StepId,
}

impl Matching {
    pub fn new(journal: Option<Journal>) -> Self {
        let unloaded = journal.filter(|journal| !journal.is_stale);
        Self {
            unloaded,
            stored: BTreeMap::new(),
            read_at: Instant::LONG_AGO,
            counts: BTreeMap::new(),
            begun: 0,
            matched: 0,
        }
    }

    pub fn unloaded(&self) -> Option<Journal> {
        self.unloaded
    }

    pub fn loaded(&mut self, rows: Vec<StoredStep>, now: Instant) {
        self.stored = sorted::collect(rows.into_iter().map(|row| ((row.name.clone(), row.nth), row)));
        (self.unloaded, self.read_at) = (None, now);
    }

    pub fn begin(&mut self, name: &str, sort: Sort) -> (StepId, StepRecord) {
        let count = self.counts.entry(name.into()).or_default();
        let nth = std::mem::replace(count, count.saturating_add(1));
        self.begun = self.begun.saturating_add(1);
        (self.begun, StepRecord { name: name.into(), nth, sort, stored: None, attempts: 0 })
    }

    /// The job's error, if the step that has just begun is one too many.
    pub fn excess(&self, name: &str) -> Option<String> {
        let error =
            || format!("a job may have at most {} steps: go on in a child, or after a checkpoint", limits::STEPS);
        (self.begun as usize > limits::STEPS).then(|| step_error(name, &error()))
    }

    /// Gives each step that has begun since the last time its row, or opens it. Those that had ended go into `ended`.
    pub fn match_new(
        &mut self,
        steps: &mut BTreeMap<StepId, Step>,
        ended: &mut BTreeSet<(u32, StepId)>,
        rules: &Rules,
    ) -> Result<(), Failure> {
        let first = std::mem::replace(&mut self.matched, self.begun).saturating_add(1);
        for (id, step) in steps.range_mut(first..) {
            if let Some(stored) = self.stored.remove(&(step.row.name.clone(), step.row.nth)) {
                if stored.sort != step.row.sort {
                    let (was, is) = (stored.sort.words(), step.row.sort.words());
                    let error = format!("it was stored as {was} and is now {is}: give the new step another name");
                    return Err(Failure::Fatal(step_error(&stored.name, &error)));
                }
                step.adopt(stored, self.read_at);
            }
            match step.phase {
                StepPhase::Unmatched => rules.open(step),
                StepPhase::Ended(_) => ended.extend(step.row.seq().map(|seq| (seq, *id))),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn unmatched_rows(&self) -> impl Iterator<Item = StepRecord> {
        self.stored.values().map(StepRecord::of)
    }
}
