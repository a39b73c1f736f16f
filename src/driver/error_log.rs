//! Logs the errors that are to be retried. Nothing else would show them until their job had failed for good.

use std::{cell::RefCell, rc::Rc};

use serde_json::json;

use super::runtime::{Level, Runtime};
use crate::{
    model::{Claimed, Failure, Outcome, Outcomes},
    text,
};

/// Workers keep 256 KB of an invocation's logs, and the run's own line comes last.
const LINES_FOR_A_KIND: usize = 10;
const MAX_ERROR_BYTES: usize = 2000;

/// The kind of each line that one run has logged.
#[derive(Clone, Default)]
pub(crate) struct ErrorLog(Rc<RefCell<Vec<Rc<str>>>>);

impl ErrorLog {
    /// An outcome that several jobs share is logged once, for the first of them.
    pub fn handler_ended(&self, runtime: &dyn Runtime, jobs: &[Claimed], outcomes: &Outcomes) {
        let mut shared = outcomes.shared.as_ref();
        for (place, job) in jobs.iter().enumerate() {
            if let Some(outcome) = outcomes.each.get(place).and_then(Option::as_ref).or_else(|| shared.take()) {
                self.attempt_ended(runtime, job, job.attempts.saturating_add(1), outcome);
            }
        }
    }

    /// `attempt` is the job's, or its step's.
    #[inline(never)]
    pub fn attempt_ended(&self, runtime: &dyn Runtime, job: &Claimed, attempt: u32, outcome: &Outcome) {
        let Err(Failure::Retry { error, .. }) = outcome else { return };
        let mut logged = self.0.borrow_mut();
        if logged.iter().filter(|kind| kind.eq_ignore_ascii_case(&job.kind)).count() >= LINES_FOR_A_KIND {
            return;
        }
        logged.push(job.kind.clone());
        let line = json!({
            "event": "handler_threw", "job": job.ticket.job_id, "kind": job.kind, "attempt": attempt,
            "error": text::cut(error, MAX_ERROR_BYTES),
        });
        runtime.log(Level::Error, &line.to_string());
    }
}
