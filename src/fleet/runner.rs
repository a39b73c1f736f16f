//! What a runner does with an order, and when it sets its alarm. Its runs happen in the alarm, which has the time.

use serde::{Deserialize, Serialize};

use super::{
    Build, LATE_ALARM_MS,
    messages::{Answer, Order, Place, Report, State, Status},
    reporter::Reporter,
};
use crate::{
    engine::{Room, Standing, Tasks},
    model::{DeadRun, Error, Instant},
};

/// Runs that die before their first batch hold nothing, so the oldest and the newest of these matter most.
const MOST_UNENDED: usize = 4;

/// All that a runner stores. Losing it only leaves a dead run's jobs to wait for their leases.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunnerRecord {
    pub place: Place,
    /// The ids of its runs that began and did not end well, each with its Worker's version.
    unended: Vec<(String, Option<String>)>,
}

pub struct Runner {
    pub record: RunnerRecord,
    started_at: Instant,
    /// It may not claim: it has old code, or has been told to close.
    is_barred: bool,
    /// What its run has yet to be given, and from when. Without a run, that is when the alarm should ring.
    pending: Option<(Tasks, Instant)>,
    /// The latest that its run can last. One that is terminated never says that it has ended.
    runs_until: Instant,
    must_close: bool,
    reporter: Reporter,
    stamp: u64,
}

impl Runner {
    pub fn new(record: RunnerRecord, now: Instant) -> Self {
        let (is_barred, pending, runs_until, must_close, reporter, stamp) = Default::default();
        Self { record, started_at: now, is_barred, pending, runs_until, must_close, reporter, stamp }
    }

    pub fn ordered(&mut self, order: Order, own: &Build, now: Instant) -> Status {
        // An object that started after the dispatcher last heard of a deploy has code that is at least as new.
        let is_outdated = order.build != own.digest() && now - self.started_at >= order.build_age_ms;
        (self.record.place, self.is_barred) = (order.place, is_outdated || own.is_paused || order.must_close);
        let is_stuck = self.pending.is_some_and(|(_, since)| now > since + LATE_ALARM_MS);
        let (state, tasks) = if now < self.runs_until {
            let state = self.reporter.state(now);
            self.must_close |= self.is_barred || is_stuck || order.tasks.polls && state == State::Cramped;
            match state {
                _ if self.is_closed() => (State::Closed, Tasks { checks: order.tasks.checks, ..Tasks::default() }),
                State::Idle | State::Silent => (State::Room, order.tasks),
                state => (state, order.tasks),
            }
        } else if self.is_barred || is_stuck {
            // A pause can be lifted at any moment, but old code goes only once the object has been left alone.
            (if is_outdated || !order.must_close { State::Away } else { State::Idle }, Tasks::default())
        } else if order.tasks.polls || self.pending.is_some() || !self.record.unended.is_empty() {
            (State::Room, Tasks { polls: true, ..order.tasks })
        } else {
            (State::Idle, Tasks::default())
        };
        self.keep(tasks, now);
        self.reporter.told = state;
        self.status(state, now)
    }

    /// When the alarm should ring.
    pub fn next_run_at(&self, now: Instant) -> Option<Instant> {
        self.pending.filter(|(tasks, _)| tasks.polls && now >= self.runs_until && !self.is_barred).map(|(_, at)| at)
    }

    /// The alarm has rung. Unless the runner is barred, run `id` begins, and is given those that died before it.
    pub fn begin(&mut self, id: &str, version: Option<&str>, lives_until: Instant) -> Option<Vec<DeadRun>> {
        if self.is_barred {
            self.pending = None;
            return None;
        }
        // The runtime rings again for an alarm that failed, and the dispatcher may not know of that.
        self.reporter = Reporter::new(if self.pending.is_some() { self.reporter.told } else { State::Idle });
        if self.pending.is_none() || !self.record.unended.is_empty() {
            // Whatever the last instance or the last run was asked for may be undone.
            self.keep(Tasks { polls: true, ticks: true, checks: false }, Instant::LONG_AGO);
        }
        (self.runs_until, self.must_close) = (lives_until, false);
        let unended = &mut self.record.unended;
        let as_dead =
            |(id, old): &(String, Option<String>)| DeadRun { id: id.clone(), was_deployed: old.as_deref() != version };
        let dead = unended.iter().map(as_dead).collect();
        if unended.len() >= MOST_UNENDED {
            unended.remove(1);
        }
        unended.push((id.into(), version.map(Into::into)));
        Some(dead)
    }

    /// What the run has been told since it last asked, and whether it must close. One that is ending takes nothing.
    pub fn take_orders(&mut self, now: Instant) -> (Option<Tasks>, bool) {
        let is_ending = self.reporter.standing().is_ending;
        let tasks = self.pending.take_if(|_| !is_ending).map(|(tasks, _)| tasks);
        if tasks.is_some_and(|tasks| tasks.ticks) {
            self.reporter.took_tick(now);
        }
        (tasks, self.must_close && self.reporter.standing().room != Room::Closed)
    }

    /// Gives when the next report is due.
    pub fn observe(&mut self, standing: Standing) -> Option<Instant> {
        self.reporter.observe(standing);
        self.next_report_at()
    }

    pub fn next_report_at(&self) -> Option<Instant> {
        self.reporter.due_at()
    }

    pub fn report(&mut self, now: Instant) -> Report {
        let state = if self.is_closed() { State::Closed } else { self.reporter.state(now) };
        let report = self.report_of(state, now);
        Report { backlog_in_ms: report.backlog_in_ms.filter(|_| state != State::Room), ..report }
    }

    /// Gives the last report of the run.
    pub fn end(&mut self, standing: Standing, error: Option<&Error>, now: Instant) -> Report {
        self.reporter.observe(standing);
        self.runs_until = Instant::LONG_AGO;
        self.pending.take_if(|(tasks, _)| !tasks.polls);
        let unended = &mut self.record.unended;
        match error {
            None => unended.clear(),
            Some(_) if standing.has_begun => drop(unended.drain(..unended.len().saturating_sub(1))),
            Some(_) => {}
        }
        // After an error, the runtime rings the alarm again, with its own backoff.
        let goes_on = !self.is_barred && (error.is_some() || self.pending.is_some());
        let report = self.report_of(if goes_on { State::Room } else { State::Idle }, now);
        Report {
            backlog_in_ms: report.backlog_in_ms.filter(|_| !goes_on),
            returns_tick: standing.owes_tick && error.is_none(),
            error: error.filter(|_| !standing.has_begun).map(Error::to_string),
            ..report
        }
    }

    /// The dispatcher has answered `report`, or has not. If the run is over, the runner then sees to the rest itself.
    pub fn reported(&mut self, report: &Report, answer: Option<Answer>, now: Instant) {
        match answer {
            Some(answer) => self.reporter.delivered(answer == Answer::Taken, now),
            None if now < self.runs_until => self.reporter.failed(now),
            None => {
                let tasks = Tasks { polls: true, ticks: report.returns_tick, ..Tasks::default() };
                let in_ms = report.backlog_in_ms.into_iter().chain(report.due_in_ms).min();
                if let Some(ms) = in_ms {
                    self.keep(tasks, now + ms);
                }
            }
        }
    }

    fn is_closed(&self) -> bool {
        self.must_close || self.reporter.standing().room == Room::Closed
    }

    fn keep(&mut self, tasks: Tasks, at: Instant) {
        if tasks != Tasks::default() {
            let (kept, since) = self.pending.get_or_insert((tasks, at));
            kept.add(tasks);
            *since = at.min(*since);
        }
    }

    fn status(&mut self, state: State, now: Instant) -> Status {
        self.stamp = self.stamp.saturating_add(1).max(now.unix_ms().saturating_mul(1000));
        Status { state, stamp: self.stamp }
    }

    fn report_of(&mut self, state: State, now: Instant) -> Report {
        let (was_closed, standing) = (self.reporter.told == State::Closed, *self.reporter.standing());
        let untold = self.reporter.send(state);
        Report {
            place: self.record.place.clone(),
            status: self.status(state, now),
            slots: standing.slots,
            // A closed run has been replaced for the backlog that it had then.
            backlog_in_ms: standing
                .backlog_at
                .filter(|_| untold.has_changed || !was_closed || state != State::Closed)
                .map(|at| at - now),
            due_in_ms: untold.due_at.map(|at| at - now),
            returns_tick: standing.owes_tick && state == State::Closed && !was_closed,
            rests_for_ms: standing.rests_until.map(|at| at - now),
            error: None,
        }
    }
}
