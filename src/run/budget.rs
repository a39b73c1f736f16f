use super::share::Share;
use crate::{Error, Kind, Plan};

/// What began a run, which decides how long it may live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Cron,
    Wake,
    /// A tick whose last run left a backlog.
    Further,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cron => "cron",
            Self::Wake => "wake",
            Self::Further => "further",
        }
    }
}

/// What one invocation may spend on a plan.
#[derive(Clone, Copy)]
pub struct Limits {
    pub calls: u32,
    /// Calls kept back from claiming, for heartbeats, settling and finding a bad effect.
    pub reserve: u32,
    pub fetches: u32,
    /// Stands in for the limit on CPU, which a Worker cannot measure. `npm run free-cpu` gives the figures for Free.
    pub jobs: usize,
    /// How many of `jobs` one counts as if it fetches or makes calls of its own.
    pub calling_job: usize,
    /// Payloads and checkpoints cost CPU too. The job that passes this limit still starts, so any size can run.
    pub payload_bytes: u64,
    pub upkeep_rows: usize,
    pub upkeep_slices: u32,
    /// Schedules in a slice: this many that are due, and as many that are new or edited.
    pub schedule_rows: usize,
    pub schedule_slices: u32,
    /// How long a finished job may wait for others to share its batch.
    pub linger_ms: u64,
}

impl Limits {
    pub fn of(plan: Plan) -> &'static Self {
        match plan {
            Plan::Free => &Self {
                calls: 50,
                reserve: 16,
                fetches: 50,
                jobs: 55,
                calling_job: 5,
                payload_bytes: 100_000,
                upkeep_rows: 500,
                upkeep_slices: 3,
                schedule_rows: 10,
                schedule_slices: 3,
                linger_ms: 500,
            },
            Plan::Paid => &Self {
                calls: 1000,
                reserve: 60,
                fetches: 10_000,
                jobs: 200_000,
                calling_job: 1,
                payload_bytes: u64::MAX,
                upkeep_rows: 2000,
                upkeep_slices: 500,
                schedule_rows: 500,
                schedule_slices: 100,
                linger_ms: 100,
            },
        }
    }
}

/// The time, fetches, jobs and payload that a run has left. The ledger counts its calls.
pub struct Budget {
    pub limits: Limits,
    pub began_at: u64,
    pub claims_until: u64,
    /// No sooner than claiming stops, and late enough that a very short `D1Q_RUN_MS` still prunes.
    pub tidies_until: u64,
    /// Handlers are stopped then, which leaves time to settle.
    pub works_until: u64,
    pub lives_until: u64,
    jobs_left: usize,
    payload_bytes_left: u64,
    fetches_left: u32,
    /// The most fetches and calls that a job of this run has needed.
    dearest: (u32, u32),
}

impl Budget {
    pub fn new(share: &Share, now: u64) -> Self {
        let (claim_ms, work_ms, life_ms) = match share.source {
            Source::Cron | Source::Further => (840_000, 870_000, 895_000),
            Source::Wake => (15_000, 26_000, 29_500),
        };
        let (limits, invoked_at) = (share.limits, now.saturating_sub(share.late_ms));
        let last_claim_at = invoked_at.saturating_add(claim_ms);
        Self {
            limits,
            began_at: now,
            claims_until: now.saturating_add(share.run_ms).min(last_claim_at),
            tidies_until: now.saturating_add(share.run_ms.max(5000)).min(last_claim_at),
            works_until: invoked_at.saturating_add(work_ms),
            lives_until: invoked_at.saturating_add(life_ms),
            jobs_left: limits.jobs,
            payload_bytes_left: limits.payload_bytes,
            fetches_left: limits.fetches,
            dearest: (0, 0),
        }
    }

    /// Refuses a kind whose jobs could never start.
    pub fn check(&self, kind: &Kind) -> Result<(), Error> {
        let calls = self.limits.calls.saturating_sub(self.limits.reserve);
        if kind.fetches <= self.limits.fetches && kind.calls <= calls {
            return Ok(());
        }
        let (name, fetches) = (&kind.name, self.limits.fetches);
        Err(Error::Configuration(format!(
            "kind {name:?} needs more than the {fetches} fetches or {calls} calls that D1Q_PLAN gives a run"
        )))
    }

    /// How many more jobs to hold at most, given that `unstarted` ones have yet to be paid for.
    pub fn jobs_affordable(&self, calls_left: u32, unstarted: usize) -> usize {
        let Some(spare_calls) = calls_left.checked_sub(self.limits.reserve) else { return 0 };
        let covers = |left: u32, each: u32| left.checked_div(each).map_or(usize::MAX, |jobs| jobs as usize);
        let covered = covers(self.fetches_left, self.dearest.0).min(covers(spare_calls, self.dearest.1));
        covered.min(self.jobs_left.div_ceil(self.weight(self.dearest))).saturating_sub(unstarted)
    }

    /// How many more bytes to claim at most, given that `unstarted` ones have yet to be paid for.
    pub fn bytes_affordable(&self, unstarted: usize) -> usize {
        self.payload_bytes_left.saturating_sub(unstarted as u64).try_into().unwrap_or(usize::MAX)
    }

    fn weight(&self, fetches_and_calls: (u32, u32)) -> usize {
        if fetches_and_calls == (0, 0) { 1 } else { self.limits.calling_job }
    }

    /// Pays for one job of `kind`, if the budget allows. The caller charges its calls to the ledger.
    pub fn spend(&mut self, kind: &Kind, bytes: usize, calls_left: u32) -> bool {
        let has_calls = kind.calls == 0 || calls_left.saturating_sub(kind.calls) >= self.limits.reserve / 2;
        if !has_calls || self.jobs_left == 0 || self.fetches_left < kind.fetches {
            return false;
        }
        self.fetches_left = self.fetches_left.saturating_sub(kind.fetches);
        self.jobs_left = self.jobs_left.saturating_sub(self.weight((kind.fetches, kind.calls)));
        self.payload_bytes_left = self.payload_bytes_left.saturating_sub(bytes as u64);
        self.dearest = (self.dearest.0.max(kind.fetches), self.dearest.1.max(kind.calls));
        true
    }
}
