//! A run's outcomes by the minute in which it wrote them. A run can last a quarter of an hour.

use serde::{Deserialize, Serialize};

use super::{Instant, Report};

pub const MINUTE_MS: u64 = 60_000;

/// Each entry is a minute since 1970, and then the attempts that succeeded, were retried, failed and ended unknown.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct MinuteCounts(pub Vec<[u64; 5]>);

impl MinuteCounts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn count(&mut self, added: &Report, now: Instant) {
        let (minute, outcomes) =
            (now.unix_ms() / MINUTE_MS, [added.succeeded, added.retried, added.failed, added.unknown]);
        if outcomes == [0; 4] {
            return;
        }
        if self.0.last().is_none_or(|[last, ..]| *last != minute) {
            self.0.push([minute, 0, 0, 0, 0]);
        }
        let Some([_, counts @ ..]) = self.0.last_mut() else { return };
        counts.iter_mut().zip(outcomes).for_each(|(count, more)| *count = count.saturating_add(more));
    }
}
