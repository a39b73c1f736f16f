//! The dispatcher: it notes what is needed, and gives runners their orders in rounds, one for each of its alarms.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Build,
    messages::{Answer, Order, Place, Report, Request, State, Status},
    roster::Roster,
};
use crate::{engine::Tasks, model::Instant, store::runners::Survey};

/// A tick makes the run itself once no runner has been heard from for this long after one asked.
const LONGEST_SILENCE_MS: u64 = 180_000;
/// If no runner can take a poll for this long, it is left to the next tick.
const RETRY_MS: u64 = 60_000;
/// A burst of wakes shares a poll.
const POLL_GAP_MS: u64 = 25;
/// The least time between surveys: for a backlog, and for cancelled jobs alone.
const BACKLOG_SURVEY_GAP_MS: u64 = 200;
const CANCEL_GAP_MS: u64 = 1000;
const MOST_COUNTED: usize = 2500;
/// Each order is one of the alarm's 1,000 calls.
const MOST_ORDERS: usize = 500;

/// All of it is stored, apart from what only matters for moments. Losing it costs time, and never a job.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Dispatcher {
    build: Build,
    build_at: Instant,
    is_paused: bool,
    rests_until: Instant,
    /// `None` until the database has been asked. It is asked again after each deploy.
    location: Option<Location>,
    is_located: bool,
    roster: Roster,
    /// When one runner should poll. A later time is dropped, since that poll reads it from the database again.
    poll_at: Option<Instant>,
    owes_tick: bool,
    orders: BTreeMap<u32, Tasks>,
    /// A runner has left jobs that others may be able to start, at so many each.
    has_backlog: bool,
    slots: usize,
    /// There has been a tick or a wake since runners last began jobs, so one of those may have been cancelled.
    may_have_cancels: bool,
    /// When the first tick asked that no runner has been heard from since.
    unheard_since: Option<Instant>,
    has_had_run: bool,
    /// Why the last run could not even begin.
    error: Option<String>,
    #[serde(skip)]
    times: Times,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Location {
    region: Option<String>,
}

/// When each thing last happened.
#[derive(Default)]
struct Times {
    message: Instant,
    poll: Instant,
    survey: Instant,
}

/// What one alarm sends.
#[derive(Default)]
pub struct Round {
    pub orders: Vec<Order>,
    /// It asks the database for its region.
    pub locates: bool,
    /// It reads who holds cancelled jobs, and counts up to so many that could start.
    pub surveys: Option<usize>,
}

impl Dispatcher {
    /// The object has just started, and so has the newest code. It may have been restarted with all the runners.
    pub fn started(&mut self, own: &Build, now: Instant) {
        self.adopt(own, now);
        self.times.message = now;
        self.call_roll();
    }

    pub fn build(&self) -> &Build {
        &self.build
    }

    /// `build` is the newest.
    pub fn adopt(&mut self, build: &Build, now: Instant) {
        if self.build != *build {
            (self.build, self.build_at, self.roster.most) = (build.clone(), now, build.runners);
            (self.is_located, self.has_had_run, self.error) = (false, false, None);
            (self.is_paused, self.rests_until) = (build.is_paused, Instant::LONG_AGO);
            self.call_roll();
        }
    }

    pub fn requested(&mut self, request: &Request, now: Instant) -> Answer {
        self.note_message(now);
        let was_paused = self.is_paused;
        if let Some(build) = &request.build {
            // A wake may have been on its way since before the pause.
            let may_lift = request.is_tick || *build == self.build;
            self.is_paused = build.is_paused || was_paused && !may_lift;
        }
        self.may_have_cancels |= self.roster.busy().next().is_some();
        if request.is_tick || self.is_paused != was_paused {
            self.call_roll();
        }
        if self.is_halted(now) {
            self.unheard_since = None;
            return if self.is_paused { Answer::Taken } else { Answer::Full };
        }
        self.owe(Tasks { polls: true, ticks: request.is_tick, ..Tasks::default() });
        self.unheard_since = self.unheard_since.or(request.is_tick.then_some(now));
        let unheard_ms = self.unheard_since.map_or(0, |moment| now - moment);
        match &self.error {
            Some(error) => Answer::Broken(format!("the last run of a runner failed: {error}")),
            None if unheard_ms >= LONGEST_SILENCE_MS => {
                Answer::Broken(format!("no runner has made a run in the {} s since a tick asked", unheard_ms / 1000))
            }
            None if self.roster.is_exhausted() => Answer::Full,
            None if request.is_tick && !self.has_had_run => Answer::Untried,
            None => Answer::Taken,
        }
    }

    /// The answer says whether any runner has room.
    pub fn reported(&mut self, report: Report, now: Instant) -> Answer {
        let Report { place, status, slots, backlog_in_ms, due_in_ms, returns_tick, rests_for_ms, error } = report;
        self.note_message(now);
        if self.location == Some(Location { region: place.region }) {
            self.roster.heard(place.number, status, now);
            self.ask(self.roster.surplus());
        }
        (self.has_had_run, self.error, self.unheard_since) = (self.has_had_run || error.is_none(), error, None);
        if let Some(ms) = rests_for_ms.filter(|_| now >= self.rests_until) {
            self.rests_until = now + ms;
            self.call_roll();
        }
        if let Some(due_in_ms) = due_in_ms {
            self.poll_by(now + due_in_ms);
        }
        if returns_tick {
            self.owe(Tasks { polls: true, ticks: true, ..Tasks::default() });
        }
        match (backlog_in_ms, status.state) {
            (None, _) => {}
            (Some(ms @ 1..), _) => self.poll_by(now + ms),
            (Some(_), State::Idle | State::Closed | State::Away) => self.replace_runner(now),
            (Some(_), _) => (self.has_backlog, self.slots) = (true, slots),
        }
        if self.roster.with_room().next().is_some() { Answer::Taken } else { Answer::Full }
    }

    /// When the alarm should next ring.
    pub fn next_round_at(&self, now: Instant) -> Option<Instant> {
        let poll_at = self.poll_at.filter(|_| !self.is_halted(now)).and_then(|at| match self.roster.for_poll() {
            None if at <= now => self.roster.next_expiry().filter(|_| self.is_retrying(now)),
            _ => Some(at.max(self.times.poll + POLL_GAP_MS)),
        });
        let orders_at = (!self.orders.is_empty()).then_some(now);
        [orders_at, poll_at, self.survey_at(now)].into_iter().flatten().min()
    }

    pub fn round(&mut self, now: Instant) -> Round {
        if self.poll_at.is_some_and(|at| at > self.times.message && now >= at) {
            // A due time is worth as many tries as a wake.
            self.times.message = now;
        }
        self.expire(now);
        let Some(Location { region }) = self.location.clone() else {
            return Round { locates: true, ..Round::default() };
        };
        let is_halted = self.is_halted(now);
        if let Some(number) = self.roster.for_poll().filter(|_| !is_halted && self.poll_at.is_some_and(|at| now >= at))
        {
            self.order(number, Tasks { polls: true, ticks: self.owes_tick, ..Tasks::default() }, now);
            (self.poll_at, self.owes_tick, self.times.poll) = (None, false, now);
        }
        let (build, build_age_ms) = (self.build.digest(), now - self.build_at);
        let surplus = self.roster.surplus();
        let orders = std::iter::from_fn(|| self.orders.pop_first()).take(MOST_ORDERS).map(|(number, tasks)| Order {
            place: Place { region: region.clone(), number },
            tasks,
            build: build.clone(),
            build_age_ms,
            must_close: is_halted || surplus.contains(&number),
        });
        let orders = orders.collect();
        let surveys = self.survey_at(now).is_some_and(|at| now >= at).then(|| self.begin_survey(now));
        let locates = !self.is_located;
        self.is_located = true;
        Round { orders, surveys, locates }
    }

    pub fn has_region(&self) -> bool {
        self.location.is_some()
    }

    pub fn located(&mut self, region: Option<String>) {
        let location = Some(Location { region });
        if self.location != location {
            // The runners of another region are other objects.
            self.roster.forget_all();
        }
        (self.location, self.is_located) = (location, true);
    }

    /// A runner has answered `order`, or has failed to.
    pub fn answered(&mut self, &Order { ref place, tasks, .. }: &Order, status: Option<Status>, now: Instant) {
        match status {
            Some(status) => self.roster.heard(place.number, status, now),
            None => self.roster.set(place.number, State::Silent, now),
        }
        let is_full = status.is_some_and(|status| matches!(status.state, State::Spare | State::Full));
        let has_room = status.is_some_and(|status| status.state == State::Room);
        if !tasks.polls || has_room {
            return;
        }
        if is_full && self.roster.with_room().next().is_none() {
            self.has_backlog = true;
        } else if self.is_retrying(now) {
            // A full runner still serves the tick.
            self.owe(Tasks { ticks: tasks.ticks && !is_full, ..tasks });
        }
    }

    /// The survey has been answered, or has failed. Then one more runner finds out for itself whether there are jobs.
    pub fn surveyed(&mut self, survey: Option<Survey>, most: usize, now: Instant) {
        self.may_have_cancels |= survey.is_none() && self.is_retrying(now);
        let Survey { startable, holding_cancelled } =
            survey.unwrap_or(Survey { startable: most.min(1), holding_cancelled: Vec::new() });
        for number in Vec::from_iter(self.roster.busy().filter(|number| holding_cancelled.contains(number))) {
            self.order(number, Tasks { checks: true, ..Tasks::default() }, now);
        }
        for number in Vec::from_iter(self.roster.with_room().take(startable.div_ceil(self.slots.max(1)))) {
            self.order(number, Tasks { polls: true, ..Tasks::default() }, now);
        }
    }

    fn is_halted(&self, now: Instant) -> bool {
        self.is_paused || now < self.rests_until
    }

    fn is_retrying(&self, now: Instant) -> bool {
        now < self.times.message + RETRY_MS
    }

    fn note_message(&mut self, now: Instant) {
        self.times.message = now;
        self.expire(now);
    }

    fn expire(&mut self, now: Instant) {
        let silent = self.roster.expire(now);
        self.ask(silent);
    }

    /// Has every runner that may be at work say how it stands, and hear of a deploy or a pause.
    fn call_roll(&mut self) {
        self.ask(self.roster.busy().collect());
    }

    /// Gives these an order with no task.
    fn ask(&mut self, numbers: Vec<u32>) {
        for number in numbers {
            self.orders.entry(number).or_default();
        }
    }

    fn owe(&mut self, tasks: Tasks) {
        self.owes_tick |= tasks.ticks;
        self.poll_by(Instant::LONG_AGO);
    }

    fn poll_by(&mut self, moment: Instant) {
        self.poll_at = Some(self.poll_at.map_or(moment, |sooner| sooner.min(moment)));
    }

    fn order(&mut self, number: u32, tasks: Tasks, now: Instant) {
        if tasks.polls && self.roster.idle().any(|idle| idle == number) {
            self.roster.set(number, State::Room, now);
        }
        self.orders.entry(number).or_default().add(tasks);
    }

    /// A run that has closed leaves jobs. They may need a whole run's time or calls, so an idle runner is best.
    fn replace_runner(&mut self, now: Instant) {
        let idle = self.roster.idle().next();
        match idle.filter(|_| !self.is_halted(now)) {
            Some(number) => self.order(number, Tasks { polls: true, ..Tasks::default() }, now),
            None => self.poll_by(Instant::LONG_AGO),
        }
    }

    fn can_recruit(&self, now: Instant) -> bool {
        self.has_backlog && !self.is_halted(now) && self.roster.with_room().next().is_some()
    }

    fn survey_at(&self, now: Instant) -> Option<Instant> {
        let gap_ms =
            self.can_recruit(now).then_some(BACKLOG_SURVEY_GAP_MS).or(self.may_have_cancels.then_some(CANCEL_GAP_MS));
        gap_ms.map(|ms| self.times.survey + ms)
    }

    /// Gives how far to count.
    fn begin_survey(&mut self, now: Instant) -> usize {
        let runners = if self.can_recruit(now) { self.roster.with_room().count() } else { 0 };
        (self.has_backlog, self.may_have_cancels, self.times.survey) = (self.has_backlog && runners == 0, false, now);
        runners.saturating_mul(self.slots.max(1)).min(MOST_COUNTED)
    }
}
