//! How far a run has got in its search for the job whose effects spoil a batch.

pub struct Bisection {
    /// How many jobs' effects a batch may carry. It halves when one is rejected and doubles when one commits.
    pub window: usize,
    /// After a blame, the next batch ends with the blamed job, so it is sure to commit.
    pub stops_at_blame: bool,
    /// Effects may have spoilt a batch, and since then none has committed and no job has been blamed.
    pub is_open: bool,
    /// The error that the first job's effects last drew alone, and how often in a row.
    strikes: Option<(String, u32)>,
}

impl Bisection {
    pub fn new() -> Self {
        Self { window: usize::MAX, stops_at_blame: false, is_open: false, strikes: None }
    }

    /// The effects of so many `jobs`, from the place `first` on, drew `error`. If it was one job, gives how many times
    /// in a row that has happened.
    pub fn narrow(&mut self, first: usize, jobs: usize, error: &str) -> Option<u32> {
        (self.is_open, self.window) = (true, first.saturating_add((jobs / 2).max(1)));
        if jobs > 1 {
            return None;
        }
        let earlier = self.strikes.take().filter(|(last, _)| last == error).map_or(0, |(_, strikes)| strikes);
        Some(self.strikes.insert((error.into(), earlier.saturating_add(1))).1)
    }

    pub fn blamed(&mut self) {
        (self.is_open, self.stops_at_blame) = (false, true);
    }

    /// A batch has committed. It `is_progress` unless it left all of the outbox's effects behind.
    pub fn committed(&mut self, is_progress: bool) {
        self.is_open = false;
        if is_progress {
            self.forget_strikes();
            if !std::mem::take(&mut self.stops_at_blame) {
                self.window = self.window.saturating_mul(2);
            }
        }
    }

    pub fn forget_strikes(&mut self) {
        self.strikes = None;
    }
}
