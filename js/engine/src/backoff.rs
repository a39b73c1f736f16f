//! The waits before retries, for kinds and steps alike.

use std::time::Duration;

use d1q::Backoff;
use serde::Deserialize;

use crate::json::Maybe;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Backoff", optional_fields))]
pub struct Waits {
    /// The wait before the first retry.
    #[cfg_attr(test, ts(type = "Duration"))]
    delay: u64,
    /// How many times longer each wait is than the last: 2 by default, and 1 for a fixed wait.
    factor: Option<f64>,
    /// The longest wait. The default is six hours, or `delay` if that is longer.
    #[cfg_attr(test, ts(optional, type = "Duration"))]
    max: Option<u64>,
}

impl From<Waits> for Backoff {
    fn from(Waits { delay, factor, max }: Waits) -> Self {
        Self::new(Duration::from_millis(delay))
            .maybe(factor, Self::factor)
            .maybe(max.map(Duration::from_millis), Self::max)
    }
}
