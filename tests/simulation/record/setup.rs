//! What a storm's seed fixes for all its runs.

#[derive(Clone, Copy, Debug, Default)]
pub struct Setup {
    pub lease_ms: u64,
    pub latency_ms: u64,
    pub backoff_ms: u64,
    pub keep_ms: u64,
    pub daily_writes: Option<u64>,
    /// Whether half of its runs poll.
    pub polls: bool,
    /// `D1Q_MAX_RUNS`, if it has runners.
    pub runners: Option<usize>,
    /// Of every kind. At 1 they have plain handlers.
    pub batch_size: usize,
    pub has_steps: bool,
    /// Whether those have undos, races, maps and children with links.
    pub has_sagas: bool,
    pub has_on_failure: bool,
    pub reports_progress: bool,
    pub outside: Outside,
    /// How long the database works on a row. Only where this is not 0 does its share bind.
    pub row_ms: f64,
    pub share: f64,
}

/// The kind that works outside the database.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outside {
    /// The calls and fetches that it declares, and makes unseen. Without these, its jobs make their own in sight of the meter.
    pub declared: Option<(u32, u32)>,
    pub wakes: bool,
}

impl Setup {
    /// Of every kind.
    pub fn timeout_ms(&self) -> u64 {
        self.lease_ms * 2
    }
}
