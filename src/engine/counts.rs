//! What a run has done, and how much of that the database has heard.

use crate::model::{Instant, KindCounts, Report};

pub struct Counts {
    pub total: Report,
    pub by_kind: KindCounts,
    /// The total as the database last heard it, and when that was.
    pub reported: Report,
    pub reported_at: Instant,
}

impl Counts {
    pub fn new(now: Instant) -> Self {
        Self { total: Report::default(), by_kind: KindCounts::default(), reported: Report::default(), reported_at: now }
    }
}
