//! Gathers a run's failures into one alert.
//!
//! The alert is enqueued with the first failure, so a run that dies has still raised it. It waits while later batches
//! add theirs, and is released when the run has nothing else to do.

use std::time::Duration;

use super::jobs::{Load, Outbox};
use crate::{
    model::{
        Instant,
        alert::{AlertRoutes, Failures},
    },
    store::{self, Batch, alert},
};

/// How long an alert gathers failures. It is due a little later, so that no run has it yet.
const GATHERS_MS: u64 = 55_000;
const DUE_IN: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub struct Alerts {
    /// The alert that is gathering, and when it was enqueued.
    open: Option<(Failures, Instant)>,
    /// How many this run has enqueued.
    raised: u32,
}

impl Alerts {
    /// Whether an alert will be waiting for its release once `load` is written.
    pub fn will_wait(&self, routes: &AlertRoutes, outbox: &Outbox, load: Load, now: Instant) -> bool {
        routes.any() && (self.gathering(now).is_some() || outbox.items(load).any(|item| item.to_alert().is_some()))
    }

    /// Adds what alerts of the failures in `load`. Gives the alerts as they will stand if the batch is applied.
    #[inline(never)]
    pub fn add_to(&self, batch: &mut Batch, routes: &AlertRoutes, run: &str, failed: Failed, now: Instant) -> Self {
        let Failed { outbox, load, releases } = failed;
        let gathering = self.gathering(now);
        let mut jobs = outbox.items(load).filter_map(|item| item.to_alert()).peekable();
        if jobs.peek().is_none() && !(releases && gathering.is_some()) {
            return self.clone();
        }
        let (mut failures, opened_at) = gathering.cloned().unwrap_or((Failures::default(), now));
        failures.extend(jobs);
        let raised = self.raised.saturating_add(gathering.is_none().into());
        batch.extend(routes.about_jobs(run, raised, &failures).into_iter().map(|job| match (gathering, releases) {
            (Some(_), _) => alert::revise(job, releases),
            (None, true) => store::enqueue(job),
            (None, false) => store::enqueue(job.delay(DUE_IN)),
        }));
        Self { open: (!releases).then_some((failures, opened_at)), raised }
    }

    fn gathering(&self, now: Instant) -> Option<&(Failures, Instant)> {
        self.open.as_ref().filter(|(_, opened_at)| now < *opened_at + GATHERS_MS)
    }
}

/// The jobs that a batch settles, and whether it releases the alert.
pub struct Failed<'a> {
    pub outbox: &'a Outbox,
    pub load: Load,
    pub releases: bool,
}
