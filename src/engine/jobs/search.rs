//! How far a run has got in its search for the job whose effects spoil a batch.

pub struct Search {
    /// How many jobs' effects a batch may carry. It halves when one is rejected and doubles when one lands.
    pub window: usize,
    /// After a blame, the next batch ends with the blamed job, so it is sure to land.
    pub stops_at_blame: bool,
    /// Effects may have spoilt a batch, and since then none has landed and no job has been blamed.
    pub is_open: bool,
    /// The error that the first job's effects last drew alone, and how often in a row.
    strikes: Option<(String, u32)>,
}

impl Search {
    pub fn new() -> Self {
        Self { window: usize::MAX, stops_at_blame: false, is_open: false, strikes: None }
    }

    /// Whether effects may have spoilt a batch at some time in this run.
    pub fn has_begun(&self) -> bool {
        self.window < usize::MAX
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

    pub fn landed(&mut self, had_effects: bool) {
        self.is_open = false;
        if had_effects {
            self.strikes = None;
            if !std::mem::take(&mut self.stops_at_blame) {
                self.window = self.window.saturating_mul(2);
            }
        }
    }

    /// Forgets the strikes against the first job, and gives their error.
    pub fn take_strikes(&mut self) -> Option<String> {
        self.strikes.take().map(|(error, _)| error)
    }
}
