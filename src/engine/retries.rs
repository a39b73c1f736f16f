//! What a run does when a batch did not commit: find the job at fault, or wait and send less.

use super::{
    Setup,
    batch::Sent,
    jobs::{self, Jobs, Load, Phase, bad_effects},
    scheduler::{Mode, Scheduler},
};
use crate::{
    db::Fault,
    model::{Error, Failure, Instant, OperationId, pause_ms},
    store,
};

/// How many batches in a row may go missing before a run that holds no job gives up on the database.
const MOST_MISSING: u32 = 10;

pub struct RetryPolicy {
    /// Set from the first error until D1 answers. Until then, the jobs in hand are worth another try.
    patient_until: Option<Instant>,
    /// The pause that makes the calls last until then.
    least_pause_ms: u64,
    /// It shrinks as a started job's lease nears its end, so that the lease does not lapse after D1 is back.
    longest_pause_ms: u64,
    /// How many batches have gone missing in a row, and the end of the pause after the last.
    missing: u32,
    resume_at: Instant,
    jitter: fastrand::Rng,
}

impl RetryPolicy {
    pub fn new(seed: u64) -> Self {
        Self {
            patient_until: None,
            least_pause_ms: 0,
            longest_pause_ms: u64::MAX,
            missing: 0,
            resume_at: Instant::LONG_AGO,
            jitter: fastrand::Rng::with_seed(seed),
        }
    }

    pub fn resume_at(&self) -> Instant {
        self.resume_at
    }

    pub fn succeeded(&mut self) {
        (self.patient_until, self.missing) = (None, 0);
    }

    /// D1 has refused a batch, so it is up, and an outage that follows is a new one.
    pub fn was_answered(&mut self) {
        self.patient_until = None;
    }

    /// A call has drawn an error. A run that holds jobs goes on trying for as long as a lease lasts.
    pub fn failed(&mut self, setup: &Setup, jobs: &Jobs, scheduler: &Scheduler, now: Instant) {
        let patience_ms = if jobs.is_empty() { 0 } else { setup.settings.lease_ms };
        let until = *self.patient_until.get_or_insert((now + patience_ms).min(setup.time.lives_until));
        // Each try can take a batch and the lookup of its fate.
        let tries = u64::from(scheduler.calls_to_spare() / 2).max(1);
        self.least_pause_ms = (until - now).checked_div(tries).unwrap_or(0);
        let lease_ends = jobs.started().map(|held| held.lease.ends_at()).filter(|at| *at > now);
        let lapses_at = lease_ends.fold(Instant::NEVER, Instant::min);
        self.longest_pause_ms = ((lapses_at - now) / 3).max(setup.settings.lease_ms / 50);
    }

    /// How long to leave the database alone after `failures` in a row. `None` means to give up, which takes `most`.
    pub fn pause_ms(&mut self, fault: Fault, failures: u32, most: u32, now: Instant) -> Option<u64> {
        let goes_on = failures < most || self.patient_until.is_some_and(|until| now < until);
        // The first few tries are quick, since most errors pass at once.
        let least_ms = if failures < most / 2 { 0 } else { self.least_pause_ms };
        goes_on.then(|| pause_ms(fault, failures, self.jitter.u64(..)).min(self.longest_pause_ms).max(least_ms))
    }

    /// The ledger says that the batch was not applied, and D1 did not say why.
    #[inline(never)]
    pub fn went_missing(
        &mut self,
        sent: &Sent,
        fault: Fault,
        error: String,
        jobs: &mut Jobs,
        scheduler: &mut Scheduler,
        now: Instant,
    ) -> Result<(), Error> {
        let Some(pause_ms) = self.pause_ms(fault, self.missing, MOST_MISSING, now) else {
            return Err(Error::Database(error));
        };
        (self.resume_at, self.missing) = (now + pause_ms, self.missing.saturating_add(1));
        let load = sent.plan.load;
        if matches!(fault, Fault::Overloaded | Fault::TooLarge) {
            scheduler.overloaded(sent.plan.claim.jobs.max(load.plain).max(load.effectful));
        }
        // A deferred foreign key or `OR ROLLBACK` draws an internal error every time, under a new reference.
        let may_be_sql = fault != Fault::Transient || error.contains("internal error") && self.missing > 1;
        if may_be_sql && has_effects(jobs, load) && suspect_effects(jobs, load, fault, &error) {
            // The search has moved on, which it can do only so often.
            self.missing = 1;
        }
        shed(jobs, scheduler, now);
        Ok(())
    }
}

/// Narrows the search to the effects that may have kept a batch from committing. Gives whether it got any further.
fn suspect_effects(jobs: &mut Jobs, load: Load, fault: Fault, error: &str) -> bool {
    let error = error.split_once("; reference").map_or(error, |(text, _)| text);
    // Some mistakes in SQL carry no code, and some SQL is too slow for D1. An outage looks the same at first.
    let strikes_needed = match fault {
        Fault::TooLarge => 1,
        Fault::Overloaded | Fault::Transient => 5,
        _ => 3,
    };
    match jobs.outbox.narrow(load, error) {
        Some((_, strikes)) if strikes < strikes_needed => return false,
        // It may be D1's fault, so the job is tried again.
        Some((place, _)) => {
            bad_effects::blame(jobs, place, Failure::retry(format!("its effects were not applied: {error}")))
        }
        None => {}
    }
    true
}

/// D1 refused the batch. A guard may say which job is the cause, and otherwise the effects are halved until one is.
#[inline(never)]
pub fn rejected(sent: &Sent, error: String, jobs: &mut Jobs, scheduler: &Scheduler, now: Instant) -> Result<(), Error> {
    let load = sent.plan.load;
    if let Some(places) = lost_places(&sent.operation, &error) {
        let lost = jobs.outbox.items(load).enumerate().filter(|(place, _)| places.contains(place));
        let lost = lost.map(|(_, item)| item.held.id).collect();
        jobs::lose(jobs, &lost, now);
    } else if let Some((place, conflict)) = conflict(&sent.operation, &error) {
        bad_effects::blame(jobs, place, Failure::Fatal(conflict));
    } else if !has_effects(jobs, load) {
        return Err(Error::Database(error));
    } else if let Some((place, _)) = jobs.outbox.narrow(load, &error) {
        // Should the fault be d1q's own, the batch that carries this blame is rejected too, and the tick fails.
        bad_effects::blame(jobs, place, Failure::Fatal(store::steps::refused_circle(&error).unwrap_or(error)));
    }
    shed(jobs, scheduler, now);
    Ok(())
}

/// Failed batches are the one cost that a run cannot foresee. If they have taken nearly all of its calls, it gives back
/// what could take the rest: first the effects of jobs that can run again, and then all effects and unwritten marks.
fn shed(jobs: &mut Jobs, scheduler: &Scheduler, now: Instant) {
    let is_closing = scheduler.mode(now) == Mode::Closing;
    if is_closing || jobs.outbox.bisection.is_under_way() && scheduler.has_only_trials_left() {
        bad_effects::give_back_untried(jobs, |held| is_closing || !held.is_unrepeatable, now);
    }
    if is_closing {
        jobs.to_end.extend(jobs.slots.in_phase(Phase::Marking).map(|execution| execution.id));
    }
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
