//! When a run stops claiming, working and living.

use super::RunQuota;
use crate::model::Source;

/// Fits in a cron invocation even for a job that starts as the run stops claiming.
pub const LONGEST_ATTEMPT_MS: u64 = 810_000;
/// For the mark of a one-attempt step on a busy database. If its run ended meanwhile, the step would count as cut off.
const MARK_MS: u64 = 5000;

#[derive(Clone, Copy)]
pub struct Timetable {
    pub claims_until: u64,
    /// No sooner than claiming stops, and late enough that a very short `D1Q_RUN_MS` still prunes.
    pub tidies_until: u64,
    /// Handlers are stopped then, which leaves time to settle.
    pub works_until: u64,
    pub lives_until: u64,
}

impl Timetable {
    pub fn new(quota: &RunQuota, now: u64) -> Self {
        let (claim_ms, work_ms, life_ms) = Self::spans(quota.source);
        let invoked_at = now.saturating_sub(quota.late_ms);
        let last_claim_at = invoked_at.saturating_add(claim_ms);
        Self {
            claims_until: now.saturating_add(quota.run_ms).min(last_claim_at),
            tidies_until: now.saturating_add(quota.run_ms.max(5000)).min(last_claim_at),
            works_until: invoked_at.saturating_add(work_ms),
            lives_until: invoked_at.saturating_add(life_ms),
        }
    }

    /// Takes on nothing new from now on.
    pub fn close(&mut self, now: u64) {
        (self.claims_until, self.tidies_until) = (self.claims_until.min(now), self.tidies_until.min(now));
    }

    /// How far into its invocation a run may claim, run handlers and live.
    pub fn spans(source: Source) -> (u64, u64, u64) {
        match source {
            Source::Cron | Source::Runner => (840_000, 870_000, 895_000),
            Source::Wake => (15_000, 26_000, 29_500),
        }
    }

    /// Whether a step may start. One that could be cut short starts only where a new job would, and never if it runs
    /// `only_once`.
    pub fn allows_step(&self, timeout_ms: u64, only_once: bool, is_first: bool, now: u64) -> bool {
        let needs_ms = timeout_ms.saturating_add(if only_once { MARK_MS } else { 0 });
        now.saturating_add(needs_ms) < self.works_until || !only_once && (is_first || now < self.claims_until)
    }

    /// How long a job that started now could run, if that is less than the longest attempt.
    pub fn short_time_left(&self, now: u64) -> Option<u64> {
        Some(self.works_until.saturating_sub(now)).filter(|ms| *ms <= LONGEST_ATTEMPT_MS)
    }
}
