//! What the dispatcher last heard of each runner, and which to ask next.

use serde::{Deserialize, Serialize};

use super::{
    build::EVICTION_MS,
    messages::{State, Status},
};
use crate::model::Instant;

/// A silent runner keeps its place for this long. It is then asked again, and at every tick until it answers.
const SILENCE_MS: u64 = 5000;
/// For each runner that may take jobs, one more may be closed or away. So may these, which is as many runs as cron alone
/// can have alive.
const MORE_OBJECTS: u32 = 15;
/// A status that seems older than the last by more than this is from another machine's clock.
const OVERTAKING_US: u64 = 10_000_000;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Entry {
    state: State,
    /// Until when a runner is away, or keeps its place although it is silent.
    until: Option<Instant>,
    #[serde(skip)]
    stamp: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Roster {
    /// `D1Q_MAX_RUNS`.
    pub most: u32,
    /// By number.
    entries: Vec<Entry>,
}

impl Roster {
    pub fn heard(&mut self, number: u32, Status { state, stamp }: Status, now: Instant) {
        let last = self.entry(number).map_or(0, |entry| entry.stamp);
        if stamp > last || last.saturating_sub(stamp) > OVERTAKING_US {
            self.set(number, state, now);
            if let Some(entry) = self.entry(number) {
                entry.stamp = stamp;
            }
        }
    }

    pub fn set(&mut self, number: u32, state: State, now: Instant) {
        let Some(entry) = self.entry(number) else { return };
        entry.until = match state {
            State::Away => Some(now + EVICTION_MS),
            State::Silent if entry.state == State::Silent => entry.until,
            State::Silent => Some(now + SILENCE_MS),
            _ => None,
        };
        entry.state = state;
    }

    pub fn forget_all(&mut self) {
        self.entries.clear();
    }

    /// Ends the waits that are over, and gives the silent runners that should be asked again.
    pub fn expire(&mut self, now: Instant) -> Vec<u32> {
        let mut silent = Vec::new();
        for (number, entry) in (0..).zip(&mut self.entries) {
            match (entry.until.take_if(|until| now >= *until), entry.state) {
                (Some(_), State::Silent) => silent.push(number),
                (Some(_), _) => entry.state = State::Idle,
                (None, _) => {}
            }
        }
        silent
    }

    pub fn next_expiry(&self) -> Option<Instant> {
        self.entries.iter().filter_map(|entry| entry.until).min()
    }

    /// Those that may have a run.
    pub fn busy(&self) -> impl Iterator<Item = u32> {
        self.those(|state| !matches!(state, State::Idle | State::Away))
    }

    /// Those without a run that may be given one.
    pub fn idle(&self) -> impl Iterator<Item = u32> {
        self.those(|state| state == State::Idle).take(self.vacancies())
    }

    /// Those that could start any job. The ones at work come first, since they cost nothing more.
    pub fn with_room(&self) -> impl Iterator<Item = u32> {
        self.those(|state| state == State::Room).chain(self.idle())
    }

    /// The best one to poll. A cramped one closes, and so leaves its place to an idle one. Even a full one serves a
    /// tick, and lets an urgent job in between two steps.
    pub fn for_poll(&self) -> Option<u32> {
        let first = |wanted| self.those(move |state| state == wanted).next();
        let replaceable = || first(State::Idle).and(first(State::Cramped));
        self.with_room().next().or_else(replaceable).or_else(|| first(State::Spare)).or_else(|| first(State::Full))
    }

    /// Whether a job might find no slot for want of an object, although runners have fewer jobs than they may.
    pub fn is_exhausted(&self) -> bool {
        let has = |wanted| self.those(move |state| state == wanted).next().is_some();
        let has_slot = has(State::Room) || has(State::Spare) || has(State::Idle);
        self.for_poll().is_none() || !has_slot && (self.vacancies() > 0 || has(State::Cramped))
    }

    /// Those that should close because too many take jobs, as when closed ones have restarted.
    pub fn surplus(&self) -> Vec<u32> {
        let filled = self.those(|state| matches!(state, State::Spare | State::Cramped | State::Full));
        filled.skip((self.most as usize).saturating_sub(self.those(|state| state == State::Room).count())).collect()
    }

    /// How many more may take jobs.
    fn vacancies(&self) -> usize {
        let takes_jobs = |entry: &&Entry| match entry.state {
            State::Idle | State::Away | State::Closed => false,
            State::Silent => entry.until.is_some(),
            _ => true,
        };
        (self.most as usize).saturating_sub(self.entries.iter().filter(takes_jobs).count())
    }

    fn objects(&self) -> u32 {
        self.most.saturating_mul(2).saturating_add(MORE_OBJECTS)
    }

    fn those(&self, is_wanted: impl Fn(State) -> bool) -> impl Iterator<Item = u32> {
        let objects = self.objects();
        let state = |number: u32| self.entries.get(number as usize).map_or(State::Idle, |entry| entry.state);
        // Those that are left over from a higher `D1Q_MAX_RUNS` are followed until they end.
        let is_known = move |number: &u32| *number < objects || state(*number) != State::Idle;
        (0..objects.max(self.entries.len() as u32)).filter(is_known).filter(move |number| is_wanted(state(*number)))
    }

    fn entry(&mut self, number: u32) -> Option<&mut Entry> {
        let objects = number.saturating_add(1).min(self.objects()) as usize;
        self.entries.resize(self.entries.len().max(objects), Entry::default());
        self.entries.get_mut(number as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::at;

    fn roster(most: u32, states: &[State]) -> Roster {
        let mut roster = Roster { most, ..Roster::default() };
        (0..).zip(states).for_each(|(number, state)| roster.set(number, *state, at(0)));
        roster
    }

    #[test]
    fn a_closed_runner_leaves_its_place_to_another_while_there_are_objects() {
        use State::*;
        assert_eq!(roster(2, &[Full, Full]).idle().next(), None);
        assert_eq!(Vec::from_iter(roster(2, &[Closed, Full]).idle()), [2]);
        assert_eq!(roster(2, &[Closed; 19]).for_poll(), None);
    }

    #[test]
    fn a_status_that_was_overtaken_is_ignored() {
        let mut roster = roster(1, &[]);
        roster.heard(0, Status { state: State::Idle, stamp: 8 }, at(0));
        roster.heard(0, Status { state: State::Full, stamp: 7 }, at(0));
        assert_eq!(roster.busy().count(), 0);
    }

    #[test]
    fn a_silent_runner_keeps_its_place_for_a_while_and_is_never_forgotten() {
        let mut roster = roster(1, &[State::Silent]);
        let next = [0, 5000, 600_000].map(|ms| (roster.expire(at(ms)), roster.for_poll(), roster.busy().count()));
        assert_eq!(next, [(vec![], None, 1), (vec![0], Some(1), 1), (vec![], Some(1), 1)]);
    }

    #[test]
    fn full_runners_beyond_the_most_are_surplus() {
        use State::*;
        assert_eq!(roster(2, &[Full, Closed, Full, Room]).surplus(), [2]);
    }
}
