//! How far a count goes when a person is waiting for it, which depends on the reads that the plan includes.

use crate::{Queue, model::settings::Plan};

/// Each is a number of jobs.
pub struct Allowance {
    /// The ready jobs of a page of queues.
    pub ready: u64,
    /// Each of the five places where jobs that are not ready wait.
    pub sample: u64,
    /// Those that a count of matches looks at. Their ids must fit in one value of D1's 2 MB.
    pub matches: usize,
}

impl Allowance {
    /// On Free, a request reads up to about 2% of the day's rows. On Paid the bound is time, since the database does
    /// nothing else while it counts.
    pub fn of(queue: &Queue) -> Self {
        match queue.settings.plan {
            Plan::Free => Self { ready: 30_000, sample: 2_000, matches: 10_000 },
            Plan::Paid => Self { ready: 300_000, sample: 25_000, matches: 50_000 },
        }
    }
}
