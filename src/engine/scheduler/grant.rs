//! What the scheduler tells its run, and what it is told.

use super::{ClaimSize, Prepayment, Room};
use crate::{engine::jobs::Load, model::Instant, store::ledger::DatabaseTime};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// The run takes on new work.
    Open,
    /// It sees out what it holds. It opens again if that leaves it enough.
    Draining,
    /// It has calls only for its last batch or two. If one fails, it gives back whatever could spoil the next.
    Closing,
}

/// What the run's next batch may do.
pub struct Grant {
    pub mode: Mode,
    /// Claims and upkeep wait until then for the database's share.
    pub new_work_at: Instant,
    /// The places of the kinds that a claim may ask for.
    pub kinds: Vec<usize>,
    pub claim: ClaimSize,
    /// When the claim is reason enough for a batch, and whether one is owed before the run stops claiming.
    pub claim_at: Option<Instant>,
    pub will_poll: bool,
    /// Whether even a batch of nothing but steps should carry it.
    pub polls_between_steps: bool,
    /// How many jobs and steps have been paid for.
    pub starts: u64,
    pub allows_upkeep: bool,
    /// How many rows each statement of a slice of pruning may delete.
    pub pruning_rows: usize,
    /// Whether progress reports may go with a batch, and whether they may have one to themselves.
    pub carries_progress: bool,
    pub allows_progress: bool,
    /// What it writes of the outbox, and from when that may have a batch to itself.
    pub load: Load,
    pub results_at: Instant,
    pub lease_ms: u64,
    /// A run that is silent for a whole lease is taken for dead, even if it only waits for its share or for a period.
    pub sign_of_life_at: Instant,
    /// When time alone may change this grant.
    pub ask_again_at: Instant,
}

/// What a batch that committed has cost, and what it did.
#[derive(Default)]
pub struct Bill {
    pub sent_at: Instant,
    pub prepayment: Option<Prepayment>,
    /// `None` if its reply was lost.
    pub duration_ms: Option<f64>,
    pub rows_written: u64,
    /// `None` if it had no claim.
    pub claimed: Option<usize>,
    /// How many jobs it wrote a verdict for, and how many it gave back.
    pub settled: usize,
    pub returned: usize,
    /// Whether any job went back that could go on at once, between its steps or otherwise.
    pub has_given_back: bool,
    /// For each job that it settled: its kind, and the rows that its effects wrote.
    pub effects: Vec<(usize, u64)>,
    /// Beyond what every run's first batch does.
    pub did_upkeep: bool,
    /// Whether what it wrote may have made other jobs startable.
    pub may_have_made_work: bool,
    /// How many kinds the run could claim when it was sent.
    pub kinds: usize,
    /// Whether its results may have waited for those of other jobs.
    pub may_have_lingered: bool,
}

/// What a batch adds to `d1q_totals` for other runs' schedulers.
pub struct Lessons<'a> {
    pub prepayment: Option<Prepayment>,
    pub database_time: DatabaseTime,
    pub effect_writes: &'a str,
    pub kind_usage: String,
}

/// How the run stands, as its runner needs to know.
pub struct Outlook {
    pub room: Room,
    /// Whether there seem to be jobs that a new run could start.
    pub leaves_jobs: bool,
    pub has_writes_left: bool,
    pub starts: u64,
    pub new_work_at: Instant,
}
