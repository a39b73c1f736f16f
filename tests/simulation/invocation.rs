//! What the docs say that one invocation gets, written down apart from the engine's own figures.

use d1q::Plan;

/// No attempt gets more, whatever its timeout.
pub const LONGEST_ATTEMPT_MS: u64 = 810_000;
/// How long a handler that ignores its stop is still counted.
const GRACE_MS: u64 = 30_000;
/// How far that may reach past the invocation's working time.
const LAST_GRACE_MS: u64 = 1000;

/// A run claims nothing more once it has only so many calls left.
pub const RESERVE: u32 = 150;
/// The requests that can wait for their headers at once.
pub const CONNECTIONS: usize = 6;
pub const CPU_MS: u64 = 30_000;

pub fn calls_and_fetches(plan: Plan) -> (u32, u32) {
    (1000, if plan == Plan::Free { 50 } else { 10_000 })
}

/// The calls and fetches that one attempt or step may make.
pub fn most_for_an_attempt(plan: Plan) -> (u32, u32) {
    (940, calls_and_fetches(plan).1)
}

/// Its handlers are stopped after this long.
pub fn working_ms(is_wake: bool) -> u64 {
    if is_wake { 26_000 } else { 870_000 }
}

pub fn life_ms(is_wake: bool) -> u64 {
    if is_wake { 30_000 } else { 900_000 }
}

/// Until when a stopped handler counts against limits, if it goes on until `returns_at`.
pub fn counted_until(stopped_at: u64, returns_at: u64, works_until: u64) -> u64 {
    returns_at.min(stopped_at + GRACE_MS).min(works_until + LAST_GRACE_MS)
}

/// How many runners may be alive, with those that only see their last jobs out.
pub fn most_runners(max_runs: usize) -> usize {
    2 * max_runs + 15
}
