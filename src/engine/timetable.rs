//! When a run stops claiming, working and living.

use crate::model::{Instant, Source};

/// Fits in a cron invocation even for a job that starts as the run stops claiming.
pub const LONGEST_ATTEMPT_MS: u64 = 810_000;

#[derive(Clone, Copy)]
pub struct Timetable {
    pub claims_until: Instant,
    /// Until then it stays for `D1Q_POLL_MS`, a rate's next period or the database's share, though it has no job.
    pub polls_until: Instant,
    /// No sooner than claiming stops, and late enough that a very short `D1Q_RUN_MS` still prunes.
    pub upkeep_until: Instant,
    /// Handlers are stopped then, which leaves time to write their results.
    pub works_until: Instant,
    pub lives_until: Instant,
    /// It is a runner's, so a new run can take at once whatever this one cannot start or finish.
    pub is_replaceable: bool,
}

impl Timetable {
    /// For a run that begins `now` and claims for `run_ms`, in an invocation that began at `invoked_at`. A runner's
    /// claims for as long as it can, and only polls for that long.
    pub fn new(source: Source, invoked_at: Instant, run_ms: u64, now: Instant) -> Self {
        let (claim_ms, work_ms, life_ms) = Self::spans(source);
        let last_claim_at = invoked_at + claim_ms;
        let is_replaceable = source == Source::Runner;
        let until = |ms: u64| if is_replaceable { last_claim_at } else { (now + ms).min(last_claim_at) };
        Self {
            claims_until: until(run_ms),
            polls_until: (now + run_ms).min(last_claim_at),
            upkeep_until: until(run_ms.max(5000)),
            is_replaceable,
            works_until: invoked_at + work_ms,
            lives_until: invoked_at + life_ms,
        }
    }

    /// How far into its invocation a run may claim, run handlers and live.
    pub fn spans(source: Source) -> (u64, u64, u64) {
        match source {
            Source::Cron | Source::Runner => (840_000, 870_000, 895_000),
            Source::Wake => (15_000, 26_000, 29_500),
        }
    }

    /// How long a job that started now could run, if that is less than the longest attempt and the run goes on
    /// claiming all the same.
    pub fn short_time_left(&self, now: Instant) -> Option<u64> {
        Some(self.works_until - now).filter(|ms| *ms <= LONGEST_ATTEMPT_MS && !self.is_replaceable)
    }
}
