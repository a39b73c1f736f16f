//! What a plan gives an invocation, and each run's part of that.

use crate::{
    meter::{CALLS_KEPT, Meter},
    model::{Error, Kind, Plan, Usage},
};

/// Each run needs a connection to fetch with, and two of the runtime's six stay free for their calls.
pub const RUNS_AT_ONCE: usize = 4;
const CALLS: u32 = 1000;
/// The most that one attempt or step may make.
const MOST_CALLS: u32 = 940;
/// What runs spend before their first job starts: their first batches, and that job's mark.
const OPENING_CALLS: u32 = 12;

#[derive(Clone, Copy)]
pub struct Limits {
    pub(super) plan: Plan,
    /// Two thirds of Cloudflare's 30 seconds, since it is an estimate.
    pub(super) cpu_ms: u64,
    /// Free's 10 ms of CPU are too short to measure, so these three stand in. `npm run free-cpu` gives their figures.
    pub(super) jobs: usize,
    pub(super) batches: u32,
    /// The job that passes this limit still starts, so any size can run.
    pub(super) payload_bytes: u64,
    /// The least that a job which makes requests counts as, of `jobs`.
    pub(super) requesting_job: usize,
    /// How long a finished job may wait for others to share its batch.
    pub(super) linger_ms: u64,
    /// How many databases one invocation serves.
    pub(super) databases: usize,
    pub(super) slices: Slices,
}

/// How much upkeep one batch does, and how many such batches a run sends.
#[derive(Clone, Copy)]
pub struct Slices {
    pub upkeep_rows: usize,
    pub upkeep_slices: u32,
    /// This many schedules that are due, and as many that are new or edited.
    pub schedule_rows: usize,
    pub schedule_slices: u32,
}

impl Limits {
    /// For a tick or a wake.
    pub fn of(plan: Plan) -> Self {
        match plan {
            Plan::Free => Self {
                jobs: 55,
                batches: 40,
                payload_bytes: 100_000,
                requesting_job: 5,
                linger_ms: 500,
                databases: RUNS_AT_ONCE,
                slices: Slices { upkeep_rows: 500, upkeep_slices: 3, schedule_rows: 10, schedule_slices: 3 },
                ..Self::of_runner(plan)
            },
            Plan::Paid => Self::of_runner(plan),
        }
    }

    /// A runner has 30 seconds of CPU on either plan.
    pub fn of_runner(plan: Plan) -> Self {
        Self {
            plan,
            cpu_ms: 20_000,
            jobs: 200_000,
            batches: u32::MAX,
            payload_bytes: u64::MAX,
            requesting_job: 1,
            linger_ms: 100,
            databases: usize::MAX,
            slices: Slices { upkeep_rows: 2000, upkeep_slices: 500, schedule_rows: 500, schedule_slices: 100 },
        }
    }

    /// The meter of an invocation that has spent, or must keep, `other_calls` that are no run's.
    pub(crate) fn meter(&self, other_calls: usize) -> Meter {
        let calls = CALLS.saturating_sub(other_calls.try_into().unwrap_or(CALLS));
        let most = self.most().min(Usage { calls: calls.saturating_sub(CALLS_KEPT + OPENING_CALLS), ..self.most() });
        Meter::new(self.plan, Usage { calls, ..most }, most)
    }

    /// Refuses a kind whose jobs could never start.
    pub fn check(&self, kinds: &[Kind]) -> Result<(), Error> {
        let Some(Kind { name, .. }) = kinds.iter().find(|kind| !self.most().covers(kind.assumed(false))) else {
            return Ok(());
        };
        let Usage { calls, fetches } = self.most();
        Err(Error::Configuration(format!(
            "kind {name:?} needs more than the {fetches} fetches or {calls} calls that D1Q_PLAN gives a run"
        )))
    }

    /// How many of `databases` one invocation serves.
    pub fn databases_served(&self, databases: usize) -> usize {
        self.databases.min(databases)
    }

    /// An equal part of the CPU time, for each of `runs`. Calls and fetches are not divided: they share the meter.
    pub fn divided(self, runs: usize) -> Self {
        let part = |whole: u64| whole.checked_div(runs as u64).unwrap_or(whole);
        // In whole jobs, since a run rounds up.
        let requesting_jobs = self.jobs.checked_div(runs.saturating_mul(self.requesting_job)).unwrap_or(0);
        Self {
            cpu_ms: part(self.cpu_ms),
            jobs: requesting_jobs.max(1).saturating_mul(self.requesting_job),
            payload_bytes: part(self.payload_bytes),
            ..self
        }
    }

    pub fn slices(&self) -> Slices {
        self.slices
    }

    fn most(&self) -> Usage {
        Usage { calls: MOST_CALLS, fetches: if self.plan == Plan::Free { 50 } else { 10_000 } }
    }
}
