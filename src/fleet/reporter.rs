//! What a runner has yet to tell the dispatcher about its run, and when that is worth a request.

use super::messages::State;
use crate::{
    engine::{Room, Standing},
    model::Instant,
};

/// The least time between two reports, and between two of a backlog.
const GAP_MS: u64 = 100;
const BACKLOG_GAP_MS: u64 = 500;
/// The same once no runner has room, and after a report that failed.
const SATURATED_GAP_MS: u64 = 5000;
const FAILED_GAP_MS: u64 = 2000;
/// A due time is told this long before it comes, unless another report has carried it by then.
const LEAD_MS: u64 = 500;
/// A run that lasts this long after a tick says that it is alive. A shorter one says so by ending.
const SIGN_OF_LIFE_MS: u64 = 5000;

/// What one report carries besides the run's standing.
#[derive(Clone, Copy, Default)]
pub struct Untold {
    /// A batch may have left jobs for others.
    pub has_changed: bool,
    pub due_at: Option<Instant>,
    ticked_at: Option<Instant>,
}

impl Untold {
    fn add(&mut self, other: Self) {
        let earliest = |a: Option<Instant>, b| a.into_iter().chain(b).min();
        self.has_changed |= other.has_changed;
        (self.due_at, self.ticked_at) =
            (earliest(self.due_at, other.due_at), earliest(self.ticked_at, other.ticked_at));
    }
}

#[derive(Default)]
pub struct Reporter {
    /// What the dispatcher takes the runner's state to be.
    pub told: State,
    standing: Standing,
    untold: Untold,
    /// What the report in flight carries.
    sending: Untold,
    free_at: Instant,
    backlog_free_at: Instant,
}

impl Reporter {
    /// For a new run.
    pub fn new(told: State) -> Self {
        Self { told, ..Self::default() }
    }

    pub fn standing(&self) -> &Standing {
        &self.standing
    }

    pub fn observe(&mut self, standing: Standing) {
        if standing.changes != self.standing.changes {
            self.untold.add(Untold { has_changed: true, due_at: standing.due_at, ticked_at: None });
        }
        self.standing = standing;
    }

    pub fn took_tick(&mut self, now: Instant) {
        self.untold.ticked_at.get_or_insert(now);
    }

    /// The run's state, or the last one while that is about to change. Slots count as taken only by slow jobs.
    pub fn state(&self, now: Instant) -> State {
        let (state, from) = self.next_state();
        if now >= from { state } else { self.told }
    }

    pub fn due_at(&self) -> Option<Instant> {
        let (Standing { has_jobs, has_begun, backlog_at, .. }, (state, from)) = (self.standing, self.next_state());
        let leaves_jobs = backlog_at.is_some() && state != State::Room && self.untold.has_changed;
        // A run without jobs is about to get some or to end, and its last report says all.
        let of_jobs = [(state != self.told).then_some(from), leaves_jobs.then(|| from.max(self.backlog_free_at))];
        let of_times =
            [self.untold.due_at.map(|at| at - LEAD_MS), self.untold.ticked_at.map(|at| at + SIGN_OF_LIFE_MS)];
        let moments = of_jobs.into_iter().filter(|_| has_jobs).chain(of_times).flatten();
        moments.min().filter(|_| has_begun).map(|at| at.max(self.free_at))
    }

    /// A report of `state` is being sent.
    pub fn send(&mut self, state: State) -> Untold {
        self.sending.add(std::mem::take(&mut self.untold));
        self.told = state;
        self.sending
    }

    /// The dispatcher has it, and says whether any runner has room.
    pub fn delivered(&mut self, any_has_room: bool, now: Instant) {
        self.sending = Untold::default();
        self.free_at = now + GAP_MS;
        self.backlog_free_at = now + if any_has_room { BACKLOG_GAP_MS } else { SATURATED_GAP_MS };
    }

    pub fn failed(&mut self, now: Instant) {
        self.untold.add(std::mem::take(&mut self.sending));
        (self.told, self.free_at) = (State::Silent, now + FAILED_GAP_MS);
    }

    fn next_state(&self) -> (State, Instant) {
        match self.standing.room {
            Room::Unsettled if matches!(self.told, State::Idle | State::Silent) => (State::Room, Instant::LONG_AGO),
            Room::Unsettled => (self.told, Instant::LONG_AGO),
            Room::Free => (State::Room, Instant::LONG_AGO),
            Room::Spare(from) => (State::Spare, from),
            Room::Cramped(from) => (State::Cramped, from),
            Room::Full(from) => (State::Full, from),
            Room::Closed => (State::Closed, Instant::LONG_AGO),
        }
    }
}
