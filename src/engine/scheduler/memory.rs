//! How many bytes of jobs a run may hold.

use crate::engine::jobs::{Jobs, RECORD_BYTES};

/// The most payload that the runs of one invocation hold, give or take one job each. Steps' values may take as much.
const HELD_BYTES: usize = 4_000_000;
/// A claim can go over its bytes by one job, whose payload, checkpoint and `meta` may be this large.
const LARGEST_JOB_BYTES: usize = 1_105_000;

#[derive(Clone, Copy)]
pub struct Memory {
    /// How many runs share the invocation.
    pub runs: usize,
    /// For a runner, what the others in its isolate leave it.
    pub isolate_allows: Option<usize>,
}

impl Memory {
    /// The most that a claim for `jobs` and `bytes` can add to what the run holds.
    pub fn of_claim(jobs: usize, bytes: usize) -> usize {
        bytes.saturating_add(LARGEST_JOB_BYTES).saturating_add(jobs.saturating_mul(RECORD_BYTES))
    }

    pub fn room_for_payloads(self, jobs: &Jobs) -> usize {
        jobs.unfinished().map(|held| held.bytes).fold(self.most_bytes(), usize::saturating_sub)
    }

    pub fn has_room_for_steps(self, jobs: &Jobs) -> bool {
        jobs.step_bytes() < self.most_bytes()
    }

    pub fn is_full_of_suspended(self, jobs: &Jobs) -> bool {
        jobs.suspended.step_bytes() >= self.most_bytes()
    }

    /// For a runner, what it and the others in its isolate leave for a claim.
    pub fn room_in_isolate(self, jobs: &Jobs) -> Option<usize> {
        Some(self.isolate_allows?.saturating_sub(jobs.held_bytes()).saturating_sub(LARGEST_JOB_BYTES))
    }

    fn most_bytes(self) -> usize {
        HELD_BYTES.checked_div(self.runs).unwrap_or(HELD_BYTES)
    }
}
