//! Lets the wakes of one isolate share runs.
//!
//! One request cannot wait on another's I/O, so a wake never joins a run that has begun. It relies on one that is yet
//! to begin, or else books the next. Either way its jobs are looked for after it was called.

use super::Timetable;
use crate::model::{Instant, Source};

/// The time between runs. It grows with those still alive, since each has slots and connections of its own.
const GAP_MS: u64 = 100;
/// A run that is this late in beginning has lost its invocation, and is no longer relied on.
const LATEST_START_MS: u64 = 1000;
/// A wake that waited longer would have little time left for its handlers.
const LONGEST_WAIT_MS: u64 = 10_000;
/// How far the database's clock may be from the Worker's.
const CLOCK_SKEW_MS: u64 = 100;

#[derive(Default)]
pub struct Wakes {
    /// When the run that is yet to begin will.
    booked_for: Option<Instant>,
    last_began_at: Option<Instant>,
    /// When each live run began. One that is killed never says so, and is forgotten when its time is up.
    alive: Vec<Instant>,
}

impl Wakes {
    /// Gives how long this wake should wait before it makes a run, which may not begin before `earliest`. `None` if
    /// another wake will make it.
    pub fn book(&mut self, earliest: Instant, now: Instant) -> Option<u64> {
        if self.booked_for.is_some_and(|moment| now < moment + LATEST_START_MS) {
            return None;
        }
        self.alive.retain(|began_at| may_be_alive(*began_at, now));
        let gap_ms = GAP_MS.saturating_mul((self.alive.len() as u64).max(1));
        let wait_ms = self.last_began_at.map_or(0, |last| last + gap_ms - now).min(gap_ms).max(earliest - now);
        self.booked_for = Some(now + wait_ms);
        Some(wait_ms)
    }

    /// Whether it could be forgotten without changing what any later wake does.
    pub fn is_idle(&self, now: Instant) -> bool {
        !self.booked_for.into_iter().chain(self.last_began_at).any(|moment| may_be_alive(moment, now))
    }

    pub fn begin(&mut self, now: Instant) {
        (self.booked_for, self.last_began_at) = (None, Some(now));
        self.alive.push(now);
    }

    pub fn end(&mut self, began_at: Instant) {
        if let Some(place) = self.alive.iter().position(|moment| *moment == began_at) {
            self.alive.swap_remove(place);
        }
    }
}

/// When a run finds the jobs that were enqueued until `now` with this `max_wait_ms`, unless that is too late for a wake.
pub fn gathered_at(max_wait_ms: u64, now: Instant) -> Option<Instant> {
    let latest = now + CLOCK_SKEW_MS;
    let left_ms = max_wait_ms.saturating_sub(latest.unix_ms().checked_rem(max_wait_ms)?);
    (max_wait_ms <= LONGEST_WAIT_MS).then(|| latest + left_ms + CLOCK_SKEW_MS)
}

fn may_be_alive(began_at: Instant, now: Instant) -> bool {
    let (_, _, life_ms) = Timetable::spans(Source::Wake);
    now < began_at + life_ms
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::at;

    #[test]
    fn a_wake_relies_only_on_a_run_that_has_not_begun() {
        let mut wakes = Wakes::default();
        assert_eq!([wakes.book(at(0), at(0)), wakes.book(at(0), at(0))], [Some(0), None]);
        wakes.begin(at(0));
        assert_eq!([wakes.book(at(0), at(30)), wakes.book(at(0), at(99))], [Some(70), None]);
    }

    #[test]
    fn the_wakes_of_one_period_share_a_run_just_after_its_end() {
        let moments = [0, 2899, 2900].map(|now| gathered_at(3000, at(now)));
        assert_eq!(moments, [3100, 3100, 6100].map(|ms| Some(at(ms))));
        assert_eq!([0, 10_001].map(|ms| gathered_at(ms, at(5))), [None, None]);
        let mut wakes = Wakes::default();
        assert_eq!([wakes.book(at(3100), at(0)), wakes.book(at(3100), at(2899))], [Some(3100), None]);
    }

    #[test]
    fn a_booking_whose_invocation_was_killed_is_not_relied_on_for_ever() {
        let mut wakes = Wakes::default();
        assert_eq!(
            [wakes.book(at(0), at(0)), wakes.book(at(0), at(999)), wakes.book(at(0), at(1000))],
            [Some(0), None, Some(0)]
        );
    }

    #[test]
    fn runs_that_stay_alive_widen_the_gap_until_they_end_or_must_have() {
        let mut wakes = Wakes::default();
        [0, 100, 200].map(at).into_iter().for_each(|now| wakes.begin(now));
        wakes.end(at(100));
        assert_eq!(wakes.book(at(0), at(200)), Some(200));
        wakes.begin(at(40_000));
        assert_eq!(wakes.book(at(0), at(40_000)), Some(100));
    }
}
