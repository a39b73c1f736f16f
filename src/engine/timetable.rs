//! When a run stops claiming, working and living.

use crate::model::Source;

/// Fits in a cron invocation even for a job that starts as the run stops claiming.
pub const LONGEST_ATTEMPT_MS: u64 = 810_000;

#[derive(Clone, Copy)]
pub struct Timetable {
    pub claims_until: u64,
    /// No sooner than claiming stops, and late enough that a very short `D1Q_RUN_MS` still prunes.
    pub upkeep_until: u64,
    /// Handlers are stopped then, which leaves time to write their results.
    pub works_until: u64,
    pub lives_until: u64,
}

impl Timetable {
    /// For a run that begins `now` and claims for `run_ms`, in an invocation that began at `invoked_at`.
    pub fn new(source: Source, invoked_at: u64, run_ms: u64, now: u64) -> Self {
        let (claim_ms, work_ms, life_ms) = Self::spans(source);
        let last_claim_at = invoked_at.saturating_add(claim_ms);
        Self {
            claims_until: now.saturating_add(run_ms).min(last_claim_at),
            upkeep_until: now.saturating_add(run_ms.max(5000)).min(last_claim_at),
            works_until: invoked_at.saturating_add(work_ms),
            lives_until: invoked_at.saturating_add(life_ms),
        }
    }

    /// How far into its invocation a run may claim, run handlers and live.
    pub fn spans(source: Source) -> (u64, u64, u64) {
        match source {
            Source::Cron | Source::Runner => (840_000, 870_000, 895_000),
            Source::Wake => (15_000, 26_000, 29_500),
        }
    }

    /// How long a job that started now could run, if that is less than the longest attempt.
    pub fn short_time_left(&self, now: u64) -> Option<u64> {
        Some(self.works_until.saturating_sub(now)).filter(|ms| *ms <= LONGEST_ATTEMPT_MS)
    }
}
