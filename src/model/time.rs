//! Moments, by a run's own clock. Lengths of time are plain milliseconds, and their names end in `_ms`.

use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

/// A moment. Its arithmetic saturates, so nothing comes after [`NEVER`](Self::NEVER) and no length is negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Instant(u64);

impl Instant {
    /// Before every other, so whatever is due then is due at once.
    pub const LONG_AGO: Self = Self(0);
    pub const NEVER: Self = Self(u64::MAX);

    pub const fn from_unix_ms(ms: u64) -> Self {
        Self(ms)
    }

    pub const fn unix_ms(self) -> u64 {
        self.0
    }

    /// So much later, or earlier if `ms` is negative.
    pub fn shifted(self, ms: i64) -> Self {
        Self(self.0.saturating_add_signed(ms))
    }
}

impl Add<u64> for Instant {
    type Output = Self;

    fn add(self, ms: u64) -> Self {
        Self(self.0.saturating_add(ms))
    }
}

impl Sub<u64> for Instant {
    type Output = Self;

    fn sub(self, ms: u64) -> Self {
        Self(self.0.saturating_sub(ms))
    }
}

impl Sub for Instant {
    type Output = u64;

    fn sub(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

#[cfg(test)]
pub const fn at(ms: u64) -> Instant {
    Instant(ms)
}
