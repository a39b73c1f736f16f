//! When a runner whose slots are full of slow jobs calls in others, and which.
//!
//! It counts the jobs that could start, and reads from the claims which runners have room. So it keeps no list of
//! runners that could go stale, and a queue at its limit, where nothing could start, calls in none.

use std::collections::BTreeMap;

use crate::{model::Instant, sorted, store::runners::BusyRunner};

/// How soon to count again: after a wake or a refusal, while there is more to hand out, and while all are full.
const AFTER_NEWS_MS: u64 = 200;
const USUAL_GAP_MS: u64 = 1000;
const SATURATED_GAP_MS: u64 = 5000;
/// How long to leave alone a runner that could not help.
const REFUSAL_MS: u64 = 5000;
const MOST_COUNTED: usize = 1000;

#[derive(Default)]
pub struct Recruiting {
    /// Whether there may be jobs that no runner has been called in for.
    suspects_more: bool,
    counted_at: Instant,
    gap_ms: u64,
    refused_until: BTreeMap<u32, Instant>,
    /// The runners that have yet to be asked.
    pub to_ask: Vec<u32>,
}

impl Recruiting {
    pub fn suspect_more(&mut self) {
        self.suspects_more = true;
    }

    pub fn next_count_at(&self) -> Option<Instant> {
        self.suspects_more.then_some(self.counted_at + self.gap_ms)
    }

    /// Jobs were enqueued or came due. If every runner is full, one of them takes those when it has room.
    pub fn heard_of_jobs(&mut self) {
        self.suspects_more = true;
        if self.gap_ms < SATURATED_GAP_MS {
            self.gap_ms = self.gap_ms.min(AFTER_NEWS_MS);
        }
    }

    pub fn refused(&mut self, runner: u32, now: Instant) {
        self.refused_until.insert(runner, now + REFUSAL_MS);
        (self.suspects_more, self.gap_ms) = (true, AFTER_NEWS_MS);
    }

    /// How far to count, for `others` runners that each take `slots` jobs.
    pub fn count_up_to(&self, others: u32, slots: usize) -> usize {
        (others as usize).saturating_mul(slots).min(MOST_COUNTED)
    }

    /// Picks enough of `others` for `startable` jobs: first those that are at work and have room, which cost nothing
    /// more, and then idle ones by number.
    pub fn counted(
        &mut self,
        startable: usize,
        busy: &[BusyRunner],
        others: impl Iterator<Item = u32>,
        slots: usize,
        now: Instant,
    ) {
        self.refused_until.retain(|_, until| now < *until);
        let held: BTreeMap<_, _> = sorted::collect(busy.iter().map(|busy| (busy.runner, busy.jobs)));
        let room = |runner: &u32| slots.saturating_sub(held.get(runner).copied().unwrap_or(0));
        let mut candidates: Vec<_> =
            others.filter(|runner| room(runner) > 0 && !self.refused_until.contains_key(runner)).collect();
        candidates.sort_by_key(|runner| !held.contains_key(runner));
        self.gap_ms = if startable > 0 && candidates.is_empty() { SATURATED_GAP_MS } else { USUAL_GAP_MS };
        (self.counted_at, self.suspects_more) = (now, startable > 0);
        let mut left = startable;
        self.to_ask.clear();
        for runner in candidates {
            if left == 0 {
                break;
            }
            left = left.saturating_sub(room(&runner));
            self.to_ask.push(runner);
        }
    }
}
