//! The database's time that a storm's runs have taken, by the simulator's own count.

/// Runs may keep this part of their share for bursts, and must have no less than the rest.
const STEADY_PART: f64 = 0.75;
/// A pause of this long earns a burst that no run waits for.
const BURST_MS: u64 = 1000;

#[derive(Default)]
pub struct Share {
    /// When all that has been taken will have been earned.
    earned_at: u64,
    spent_until: u64,
}

impl Share {
    pub fn take(&mut self, duration_ms: f64, share: f64, now: u64) {
        self.earned_at = self.earned_at.max(now - BURST_MS) + (duration_ms / (share * STEADY_PART)).ceil() as u64;
        if self.earned_at > now {
            self.spent_until = self.earned_at;
        }
    }

    pub fn was_spent_after(&self, moment: u64) -> bool {
        self.spent_until > moment
    }
}
