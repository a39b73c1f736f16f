//! One invocation: its settings, what it has spent, and what was done to it.

use std::rc::Rc;

use d1q::Plan;

use crate::{invocation, subrequests::Subrequests};

#[derive(Debug)]
pub struct RunRecord {
    pub plan: Plan,
    pub is_wake: bool,
    /// The runner whose alarm it is.
    pub runner: Option<String>,
    pub concurrency: usize,
    pub began_at: u64,
    /// `D1Q_RUN_MS`.
    pub run_ms: u64,
    pub poll_ms: u64,
    pub is_alive: bool,
    /// It has come to its end by itself, and well.
    pub has_returned: bool,
    pub subrequests: Rc<Subrequests>,
    /// When it first met an error, since it last heard that a write of its own had landed.
    pub failing_since: Option<u64>,
    pub trouble: Trouble,
    /// All its calls are dropped for now, while those of other runs get through.
    pub is_isolated: bool,
    /// Its calls that it will never see a reply to.
    pub unheard: Vec<usize>,
}

/// What was done to a run.
#[derive(Debug, Default, PartialEq)]
pub struct Trouble {
    /// Errors of the sort that a replay mends.
    pub transient_errors: u32,
    /// Errors that look like the fault of a job's effects.
    pub suspicious_errors: u32,
    /// Errors that really were.
    pub unsendable_batches: u32,
    /// A refusal, a call that was never answered, or a kill.
    pub was_cut_off: bool,
    /// A stall or a slow call.
    pub was_delayed: bool,
    pub was_restored: bool,
}

impl RunRecord {
    /// A cron run on Free that has yet to do anything.
    pub fn new(began_at: u64) -> Self {
        Self {
            plan: Plan::Free,
            is_wake: false,
            runner: None,
            concurrency: 0,
            began_at,
            run_ms: 0,
            poll_ms: 0,
            is_alive: true,
            has_returned: false,
            subrequests: Subrequests::new(Plan::Free),
            failing_since: None,
            trouble: Trouble::default(),
            is_isolated: false,
            unheard: Vec::new(),
        }
    }

    pub fn works_until(&self) -> u64 {
        self.began_at + invocation::working_ms(self.is_wake)
    }

    pub fn is_untroubled(&self) -> bool {
        self.trouble == Trouble::default()
    }
}
