//! A run's outcomes, durations and requests for each kind, which ride in its row of the ledger.

use serde::{Serialize, Serializer};

use super::{Report, Usage, Verdict};

/// In the order of their names.
#[derive(Clone, Default)]
pub struct KindCounts(Vec<(String, Counts)>);

impl Serialize for KindCounts {
    #[inline(never)]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(kind, counts)| (kind, counts)))
    }
}

#[derive(Clone, Copy, Default, Serialize)]
struct Counts {
    succeeded: u64,
    retried: u64,
    failed: u64,
    unknown: u64,
    /// How many times a handler was timed, and for how long in all and at most.
    timed: u64,
    total_ms: u64,
    max_ms: u64,
    /// What those handlers were seen to make, in all and at most.
    calls: u64,
    fetches: u64,
    max_calls: u32,
    max_fetches: u32,
}

impl KindCounts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn count(&mut self, kind: &str, verdict: &Verdict, attempt: Option<(u64, Usage)>) {
        let (took_ms, used) = attempt.unwrap_or_default();
        let mut one = Report::default();
        one.count(verdict);
        let found = self.0.binary_search_by(|(name, _)| name.as_str().cmp(kind));
        let place = found
            .inspect_err(|place| self.0.insert(*place, (kind.into(), Counts::default())))
            .unwrap_or_else(|place| place);
        let Some((_, counts)) = self.0.get_mut(place) else { return };
        *counts = Counts {
            succeeded: counts.succeeded.saturating_add(one.succeeded),
            retried: counts.retried.saturating_add(one.retried),
            failed: counts.failed.saturating_add(one.failed),
            unknown: counts.unknown.saturating_add(one.unknown),
            timed: counts.timed.saturating_add(attempt.is_some().into()),
            total_ms: counts.total_ms.saturating_add(took_ms),
            max_ms: counts.max_ms.max(took_ms),
            calls: counts.calls.saturating_add(used.calls.into()),
            fetches: counts.fetches.saturating_add(used.fetches.into()),
            max_calls: counts.max_calls.max(used.calls),
            max_fetches: counts.max_fetches.max(used.fetches),
        };
    }
}

/// What `d1q_runs.report` holds.
#[derive(Serialize)]
pub struct StoredReport<'a> {
    #[serde(flatten)]
    pub counts: Report,
    #[serde(skip_serializing_if = "KindCounts::is_empty")]
    pub kinds: &'a KindCounts,
}
