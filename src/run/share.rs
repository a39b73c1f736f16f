//! What one run may use of the limits that it shares with others.

use std::{cell::Cell, rc::Rc};

use super::budget::{Limits, Source};
use crate::Settings;

/// Each run needs a connection to fetch with, and two of the runtime's six stay free for their calls.
pub const RUNS_AT_ONCE: usize = 4;
/// The fewest calls that a run can do useful work with, and how many of them it keeps back.
const FEWEST_CALLS: u32 = 12;
const SMALLEST_RESERVE: u32 = 6;
/// The most payload that the runs of a tick hold, give or take one job each.
const HELD_BYTES: usize = 4_000_000;

#[derive(Clone)]
pub struct Share {
    pub source: Source,
    pub limits: Limits,
    /// How long to claim for.
    pub run_ms: u64,
    /// How much of the invocation's time had gone before the run began.
    pub late_ms: u64,
    pub crowd: Crowd,
}

impl Share {
    /// How many databases one invocation has the calls for.
    pub fn most_databases(settings: &Settings) -> usize {
        (Self::spendable(settings).calls / FEWEST_CALLS).max(1) as usize
    }

    /// An equal part of one invocation, for each of `runs`.
    pub fn equal(settings: &Settings, source: Source, runs: usize) -> Self {
        let (all, parts) = (Self::spendable(settings), u32::try_from(runs).unwrap_or(u32::MAX));
        let part = |whole: u32| whole.checked_div(parts).unwrap_or(whole);
        // In whole jobs, since a run rounds up.
        let calling_jobs = all.jobs.checked_div(runs.saturating_mul(all.calling_job)).unwrap_or(0);
        let limits = Limits {
            calls: part(all.calls),
            reserve: part(all.reserve).max(SMALLEST_RESERVE),
            fetches: part(all.fetches),
            jobs: calling_jobs.max(1).saturating_mul(all.calling_job),
            payload_bytes: all.payload_bytes.checked_div(parts.into()).unwrap_or(all.payload_bytes),
            ..all
        };
        // Those that wait for a place still get their part of the time.
        let run_ms = settings.run_ms.checked_div(runs.div_ceil(RUNS_AT_ONCE) as u64).unwrap_or(0).max(1);
        Self { source, limits, run_ms, late_ms: 0, crowd: Crowd::of(runs) }
    }

    /// Starting a further run is a subrequest, which may be counted with either calls or fetches.
    fn spendable(settings: &Settings) -> Limits {
        let (all, further) = (*Limits::of(settings.plan), settings.max_runs.saturating_sub(1));
        Limits { calls: all.calls.saturating_sub(further), fetches: all.fetches.saturating_sub(further), ..all }
    }
}

/// How many databases a tick has yet to finish with. It only falls, so no run ever has more than its share.
#[derive(Clone)]
pub struct Crowd(Rc<Cell<usize>>);

impl Crowd {
    pub fn of(runs: usize) -> Self {
        Self(Rc::new(runs.into()))
    }

    pub fn leave(&self) {
        self.0.set(self.0.get().saturating_sub(1));
    }

    pub fn alive(&self) -> usize {
        self.0.get().clamp(1, RUNS_AT_ONCE)
    }

    /// The runtime lets six connections wait for headers. One must stay free for heartbeats, and among several runs
    /// a second, since a call that hangs cannot be cancelled.
    pub fn fetching_jobs(&self) -> usize {
        match self.alive() {
            1 => 5,
            2 => 2,
            _ => 1,
        }
    }

    pub fn held_bytes(&self) -> usize {
        HELD_BYTES.checked_div(self.alive()).unwrap_or(0)
    }
}
