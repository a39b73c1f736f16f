//! What a run has done, and how much of that the database has heard.

use crate::model::{Instant, KindCounts, MinuteCounts, Report};

pub struct Counts {
    pub total: Report,
    pub by_kind: KindCounts,
    pub by_minute: MinuteCounts,
    /// The total as the database last heard it, and when that was.
    pub reported: Report,
    pub reported_at: Instant,
}

impl Counts {
    pub fn new(now: Instant) -> Self {
        let (total, by_kind, by_minute, reported) = Default::default();
        Self { total, by_kind, by_minute, reported, reported_at: now }
    }
}
