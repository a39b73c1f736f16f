/// The most jobs that a run claims ahead, or settles in one batch.
const MOST_JOBS: usize = 1000;
const FEWEST_JOBS: usize = 8;

/// How fast jobs and the database are going, and so how much to claim ahead.
pub struct Pace {
    finished: usize,
    mean_job_ms: f64,
    round_trip_ms: u64,
    batch_jobs: usize,
}

impl Pace {
    pub fn new() -> Self {
        Self { finished: 0, mean_job_ms: 0.0, round_trip_ms: 0, batch_jobs: MOST_JOBS }
    }

    pub fn job_took(&mut self, ms: u64) {
        self.finished = self.finished.saturating_add(1);
        self.mean_job_ms += (ms as f64 - self.mean_job_ms) / self.finished.min(16) as f64;
    }

    pub fn batch_took(&mut self, ms: u64) {
        self.round_trip_ms = ms;
        self.batch_jobs = self.batch_jobs.saturating_add(self.batch_jobs / 8).min(MOST_JOBS);
    }

    /// The database struggled with a batch of `jobs`.
    pub fn send_less_than(&mut self, jobs: usize) {
        self.hold_to(jobs.min(self.batch_jobs) / 2);
    }

    pub fn hold_to(&mut self, jobs: usize) {
        self.batch_jobs = jobs.max(FEWEST_JOBS).min(self.batch_jobs);
    }

    pub fn batch_jobs(&self) -> usize {
        self.batch_jobs
    }

    /// How far ahead to claim: enough to cover a round trip, and well within the second that a claim stays fresh.
    pub fn horizon_ms(&self) -> u64 {
        self.round_trip_ms.saturating_mul(2).clamp(300, 700)
    }

    /// How many jobs `slots` will get through within the horizon. A few quick jobs prove little, so trust grows.
    pub fn lookahead(&self, slots: usize) -> usize {
        let expected = slots as f64 * self.horizon_ms() as f64 / self.mean_job_ms.max(0.001);
        (expected as usize).min(self.finished.saturating_mul(32))
    }
}
