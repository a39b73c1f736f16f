//! One round trip: its statements in their order, and what the run must remember of them.

use std::rc::Rc;

use super::{
    Report,
    held::Held,
    outbox::{Load, Outbox},
    schedules::Turn,
};
use crate::{
    Statement,
    store::{self, release, settle},
};

pub struct Batch {
    pub statements: Vec<Statement>,
    /// Reads that stand in for the claim's and the outlook's rows, should the reply be lost.
    pub rereads: Vec<Statement>,
    pub contents: Contents,
}

pub struct Contents {
    pub labels: Labels,
    pub sent_at: u64,
    pub lease_ms: u64,
    pub load: Load,
    pub renewals: Vec<Rc<Held>>,
    pub marks: Vec<Rc<Held>>,
    /// How many jobs it asks for.
    pub asked: usize,
    pub admits: bool,
    pub prunes: bool,
    pub schedules: Turn,
    pub ends_run: bool,
    /// The run's counts as they stand in the database once it is applied.
    pub reported: Report,
}

/// The texts that a batch's guards raise.
pub struct Labels {
    pub operation: Rc<str>,
}

/// What a guard said when it aborted a batch.
pub enum Raised {
    /// The places, among the batch's items, of jobs that are no longer ours.
    Lost(Vec<usize>),
    Conflict {
        item: usize,
        error: String,
    },
}

impl Labels {
    pub fn behind(&self) -> String {
        self.label("behind")
    }

    pub fn scans(&self) -> String {
        self.label("scans")
    }

    fn label(&self, name: &str) -> String {
        format!("d1q {} {name} ", self.operation)
    }

    pub fn read(&self, error: &str) -> Option<Raised> {
        if let Some(places) = store::raised(error, &self.label("lost")) {
            return places.split(',').map(|place| place.parse().ok()).collect::<Option<_>>().map(Raised::Lost);
        }
        let (item, conflict) = store::raised(error, &self.label("conflict"))?.split_once(',')?;
        Some(Raised::Conflict { item: item.parse().ok()?, error: store::conflict(conflict)? })
    }
}

/// The statements that write `load`: the guard, the verdicts, the end of the claims, and then the effects.
pub fn settling(outbox: &Outbox, load: Load, labels: &Labels) -> Vec<Statement> {
    let tickets: Vec<_> = outbox.items(load).map(|item| item.job.ticket()).collect();
    let mut statements = Vec::from_iter(settle::guard(&tickets, labels.label("lost")));
    statements.extend(settle::settle(outbox.items(load).map(|item| (item.job.ticket(), item.verdict))));
    statements.extend(release::release(&tickets, outbox.returned(load)));
    for (item, effects) in outbox.items(load).map(|item| item.effects).enumerate().take(load.effectful) {
        statements.extend(store::guarded(effects, &format!("{}{item},", labels.label("conflict"))));
    }
    statements
}
