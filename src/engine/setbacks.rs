//! What a run does when a batch was not applied: find the job at fault, or wait and send less.

use super::{
    batch::Sent,
    budget::Budget,
    jobs::{self, Jobs, Load, bad_effects},
};
use crate::{
    db::Fault,
    model::{Error, Failure, OperationId, pause_ms},
    store,
};

/// How many batches in a row may go missing before the run gives up on the database.
const MAX_FAILURES: u32 = 10;

pub struct Setbacks {
    /// How many batches have gone missing in a row, and the end of the pause after the last.
    failures: u32,
    resume_at: u64,
    jitter: fastrand::Rng,
}

impl Setbacks {
    pub fn new(seed: u64) -> Self {
        Self { failures: 0, resume_at: 0, jitter: fastrand::Rng::with_seed(seed) }
    }

    pub fn resume_at(&self) -> u64 {
        self.resume_at
    }

    pub fn clear(&mut self) {
        self.failures = 0;
    }

    /// The ledger says that the batch was not applied, and D1 did not say why.
    #[inline(never)]
    pub fn went_missing(
        &mut self,
        sent: &Sent,
        fault: Fault,
        error: String,
        jobs: &mut Jobs,
        now: u64,
    ) -> Result<(), Error> {
        if self.failures >= MAX_FAILURES {
            return Err(Error::Database(error));
        }
        let load = sent.plan.load;
        self.resume_at = now.saturating_add(pause_ms(fault, self.failures, self.jitter.u64(..)));
        self.failures = self.failures.saturating_add(1);
        if matches!(fault, Fault::Overloaded | Fault::TooLarge) {
            jobs.pace.send_less_than(sent.plan.capacity.jobs.max(load.plain).max(load.effectful));
        }
        // A deferred foreign key or `OR ROLLBACK` draws an internal error every time, under a new reference.
        let may_be_sql = fault != Fault::Transient || error.contains("internal error") && self.failures > 1;
        if !may_be_sql || !has_effects(jobs, load) {
            return Ok(());
        }
        let error = error.split_once("; reference").map_or(&*error, |(text, _)| text);
        // Some mistakes in SQL carry no code, and some SQL is too slow for D1. An outage looks the same at first.
        let strikes_needed = match fault {
            Fault::TooLarge => 1,
            Fault::Overloaded | Fault::Transient => 5,
            _ => 3,
        };
        match jobs.outbox.narrow(load, error) {
            Some((place, strikes)) if strikes >= strikes_needed => bad_effects::blame_for_absence(jobs, place, error),
            Some(_) => return Ok(()),
            None => {}
        }
        // The search has moved on, which it can do only so often.
        self.failures = 1;
        Ok(())
    }
}

/// D1 refused the batch. A guard may say which job is the cause, and otherwise the effects are halved until one is.
#[inline(never)]
pub fn rejected(sent: &Sent, error: String, jobs: &mut Jobs, budget: &mut Budget, now: u64) -> Result<(), Error> {
    let load = sent.plan.load;
    if let Some(places) = lost_places(&sent.operation, &error) {
        let lost = jobs.outbox.items(load).enumerate().filter(|(place, _)| places.contains(place));
        let lost = lost.map(|(_, item)| item.held.id).collect();
        jobs::lose(jobs, &lost, budget, now);
    } else if let Some((place, conflict)) = conflict(&sent.operation, &error) {
        bad_effects::blame(jobs, place, Failure::Fatal(conflict));
    } else if !has_effects(jobs, load) {
        return Err(Error::Database(error));
    } else if let Some((place, _)) = jobs.outbox.narrow(load, &error) {
        // Should the fault be d1q's own, the batch that carries this blame is rejected too, and the tick fails.
        bad_effects::blame(jobs, place, Failure::Fatal(error));
    }
    Ok(())
}

/// The places, among the batch's jobs, of those that the fence found to be no longer ours.
fn lost_places(operation: &OperationId, error: &str) -> Option<Vec<usize>> {
    store::raised(error, &operation.label("lost"))?.split(',').map(|place| place.parse().ok()).collect()
}

/// The place of the job whose `expect_changes` did not hold, and the error for it.
fn conflict(operation: &OperationId, error: &str) -> Option<(usize, String)> {
    let (place, raised) = store::raised(error, &operation.label("conflict"))?.split_once(',')?;
    Some((place.parse().ok()?, store::conflict(raised)?))
}

fn has_effects(jobs: &Jobs, load: Load) -> bool {
    jobs.outbox.items(load).any(|item| !item.effects.is_empty())
}
