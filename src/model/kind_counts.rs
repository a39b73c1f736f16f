//! A run's outcomes, durations and requests for each kind, which ride in its row of the ledger.

use serde::{Serialize, Serializer};

use super::{ClaimExtras, Death, MinuteCounts, Report, Usage, Verdict};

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
    /// Jobs that it took over from a run that had died while they ran, and those of them that had run alone.
    #[serde(skip_serializing_if = "is_zero")]
    crashes: u64,
    #[serde(skip_serializing_if = "is_zero")]
    lone_crashes: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl KindCounts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn lone_crashes(&self) -> u64 {
        self.0.iter().map(|(_, counts)| counts.lone_crashes).fold(0, u64::saturating_add)
    }

    pub fn count(&mut self, kind: &str, job: &ClaimExtras, verdict: &Verdict, attempt: Option<(u64, Usage)>) {
        let (took_ms, used) = attempt.unwrap_or_default();
        let has_crashed = job.died != Death::None;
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
            crashes: counts.crashes.saturating_add(has_crashed.into()),
            lone_crashes: counts.lone_crashes.saturating_add((has_crashed && job.is_suspect()).into()),
        };
    }
}

/// What `d1q_runs.report` holds.
#[derive(Serialize)]
pub struct StoredReport<'a> {
    #[serde(flatten)]
    counts: Report,
    #[serde(skip_serializing_if = "KindCounts::is_empty")]
    kinds: &'a KindCounts,
    #[serde(skip_serializing_if = "MinuteCounts::is_empty")]
    minutes: &'a MinuteCounts,
    /// Of all kinds, since `/health` cannot afford to read each.
    #[serde(skip_serializing_if = "is_zero")]
    lone_crashes: u64,
}

impl<'a> StoredReport<'a> {
    pub fn new(counts: Report, kinds: &'a KindCounts, minutes: &'a MinuteCounts) -> Self {
        Self { counts, kinds, minutes, lone_crashes: kinds.lone_crashes() }
    }
}
