use std::time::Duration;

use super::millis;
use crate::db::Fault;

const USUAL_MAX_MS: u64 = 6 * 3_600_000;
pub const MAX_DELAY_MS: u64 = 100 * 365 * 86_400_000;

/// How long a job or a step waits before each retry. A `Duration` converts to one that doubles.
///
/// Each wait is up to a quarter shorter, at random, so that retries spread out.
///
/// ```
/// use std::time::Duration;
///
/// use d1q::{Backoff, Kind};
///
/// let minute = Duration::from_secs(60);
/// let every_minute = Kind::new("poll").backoff(Backoff::new(minute).factor(1.0));
/// let up_to_an_hour = Kind::new("sync").backoff(Backoff::new(minute).max(minute * 60));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Backoff {
    delay_ms: u64,
    factor: f64,
    max_ms: u64,
}

impl Backoff {
    /// Waits `delay` before the first retry, and twice as long before each one after.
    pub fn new(delay: Duration) -> Self {
        Self::doubling(millis(delay))
    }

    /// How many times longer each wait is than the last. It must be at least 1, which keeps them alike.
    pub fn factor(self, factor: f64) -> Self {
        Self { factor, ..self }
    }

    /// The longest wait. The default is six hours, or the first delay if that is longer.
    pub fn max(self, max: Duration) -> Self {
        Self { max_ms: millis(max), ..self }
    }

    pub(crate) fn doubling(delay_ms: u64) -> Self {
        Self { delay_ms, factor: 2.0, max_ms: delay_ms.max(USUAL_MAX_MS) }
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        if self.factor >= 1.0 { Ok(()) } else { Err("the factor of its backoff must be at least 1") }
    }

    /// The wait after `failures` earlier ones.
    pub(crate) fn wait_ms(&self, failures: u32, random: u64) -> u64 {
        let growth = self.factor.powi(failures.try_into().unwrap_or(i32::MAX));
        let full = ((self.delay_ms as f64 * growth) as u64).min(self.max_ms);
        full.saturating_sub(random.checked_rem(full / 4).unwrap_or(0))
    }
}

impl From<Duration> for Backoff {
    fn from(delay: Duration) -> Self {
        Self::new(delay)
    }
}

/// How long to leave the database alone after `failures` earlier ones in a row.
pub fn pause_ms(fault: Fault, failures: u32, random: u64) -> u64 {
    let delay_ms = if fault == Fault::Overloaded { 250 } else { 25 };
    Backoff { delay_ms, factor: 2.0, max_ms: 4000 }.wait_ms(failures, random)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_grow_by_the_factor_until_the_max() {
        let waits = |backoff: Backoff| [0, 1, 2, u32::MAX].map(|failures| backoff.wait_ms(failures, 0));
        let backoff = Backoff::doubling(1000);
        assert_eq!(waits(backoff), [1000, 2000, 4000, USUAL_MAX_MS]);
        assert_eq!(waits(backoff.factor(1.0)), [1000; 4]);
        assert_eq!(waits(backoff.factor(1.5).max(Duration::from_secs(2))), [1000, 1500, 2000, 2000]);
        assert_eq!(waits(Backoff::doubling(USUAL_MAX_MS * 4)), [USUAL_MAX_MS * 4; 4]);
        assert_eq!(waits(Backoff::doubling(0)), [0; 4]);
    }
}
