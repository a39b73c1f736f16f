//! A run as a state machine: [`Event`]s and the time go in, and [`Action`]s come out.
//!
//! Nothing here waits, reads a clock or writes a log, and the same events give the same actions.

mod alerts;
mod batch;
mod budget;
mod claims;
mod heartbeats;
mod held_part;
mod jobs;
mod landing;
mod ledger;
mod messages;
mod plan;
mod progress;
pub mod replay;
pub mod runner;
mod schedules;
mod setbacks;
mod standing;
mod steps;
mod team;
#[cfg(test)]
mod tests;
mod upkeep;
pub mod wakes;

use std::collections::VecDeque;

use crate::{
    db::{Fault, Reply, Statement},
    model::{Error, KindCounts, Origin, Reason, Report, Source},
};
use alerts::Alerts;
use batch::Sent;
use budget::Budget;
pub use budget::{Limits, RUNS_AT_ONCE, RunQuota, Timetable};
use claims::{ClaimCapacity, Claims};
pub use jobs::{Exit, HoldId, Start};
use jobs::{Jobs, Next};
use ledger::{Fate, Ledger};
pub use messages::{Action, Event, Notice, Setup};
use progress::Progress;
use runner::{Parting, RunStatus};
use setbacks::Setbacks;
pub use team::Seat;
use team::Team;
use upkeep::Upkeep;

/// What a run knows. Each part has one job, and `plan`, `batch` and `landing` are functions over them.
struct State {
    setup: Setup,
    budget: Budget,
    jobs: Jobs,
    claims: Claims,
    upkeep: Upkeep,
    alerts: Alerts,
    progress: Progress,
    replies: steps::Replies,
    /// What it has yet to log.
    notices: VecDeque<Notice>,
    /// For a runner's run.
    team: Option<Team>,
    counts: Report,
    kind_counts: KindCounts,
    /// The counts as the database last heard them, and when that was.
    reported: Report,
    reported_at: u64,
}

pub struct Run {
    state: State,
    ledger: Ledger,
    /// The batch whose fate is open.
    sent: Option<Sent>,
    setbacks: Setbacks,
    /// The run does not end before its requests are answered, since that would cancel them.
    open_requests: usize,
    /// How it has ended, until [`poll`](Self::poll) has said so.
    ending: Option<Result<(), Error>>,
}

impl Run {
    pub fn new(setup: Setup, seed: u64, now: u64) -> Self {
        let Setup { id, quota, settings, kinds, seat, runner_error, .. } = &setup;
        let origin =
            Origin { source: quota.source, runner: seat.map(|seat| seat.number), runner_error: runner_error.clone() };
        let mut seeds = fastrand::Rng::with_seed(seed);
        let budget = Budget::new(quota, settings, kinds, now);
        let ledger = Ledger::new(id.clone(), origin, &quota.limits, settings.keep_ms, seeds.u64(..));
        let (mut upkeep, team) = (Upkeep::new(&budget), seat.map(Team::new));
        if quota.source == Source::Cron {
            upkeep.expect_tick(now);
        }
        let (jobs, claims) = (Jobs::new(settings, seeds.u64(..)), Claims::new(kinds, quota.source));
        let state = State {
            setup,
            budget,
            jobs,
            claims,
            upkeep,
            alerts: Alerts::default(),
            progress: Progress::default(),
            replies: steps::Replies::new(),
            notices: VecDeque::new(),
            team,
            reported_at: now,
            counts: Report::default(),
            kind_counts: KindCounts::default(),
            reported: Report::default(),
        };
        Self { state, ledger, sent: None, setbacks: Setbacks::new(seeds.u64(..)), open_requests: 0, ending: None }
    }

    pub fn handle(&mut self, event: Event, now: u64) {
        let State { jobs, budget, upkeep, progress, team, .. } = &mut self.state;
        match event {
            Event::Answered(answer) => {
                if let Err(error) = self.answered(answer, now) {
                    self.ending = Some(Err(error));
                }
            }
            Event::Exited { id, exit, has_waited } => self.exited(id, exit, has_waited, now),
            Event::Stepped(id, request) => steps::requested(id, request, &mut self.state, now),
            Event::Progressed(id, json) => progress.report(id, json),
            Event::Stopped(id) => jobs.returned(id, None, budget, now),
            Event::ActiveRuns(runs) => jobs.share_among(runs),
            Event::IsolateAllows(bytes) => jobs.isolate_allows = Some(bytes),
            Event::Asked(need) => {
                team.iter_mut().for_each(|team| team.asked(need));
                if need.reason == Reason::Tick {
                    upkeep.expect_tick(now);
                }
            }
            Event::Replied(runner, answer) => {
                self.open_requests = self.open_requests.saturating_sub(1);
                team.iter_mut().for_each(|team| team.answered(runner, answer.clone(), now));
            }
        }
    }

    /// The next thing to do. Call it until it says to wait.
    pub fn poll(&mut self, now: u64) -> Action {
        if let Some(notice) = self.state.notices.pop_front() {
            return Action::Log(notice);
        }
        if let Some(ending) = self.ending.take() {
            return Action::End(ending);
        }
        let has_jobs = !(self.state.jobs.is_empty() && self.state.replies.is_empty());
        if let Some(action) = has_jobs.then(|| self.move_jobs(now)).flatten().or_else(|| self.next_request(now)) {
            return action;
        }
        match self.next_call(now) {
            Ok(Some(statements)) => Action::Send(statements),
            Ok(None) => Action::WaitUntil(self.next_deadline(now)),
            Err(error) => Action::End(Err(error)),
        }
    }

    pub fn report(&self) -> Report {
        Report {
            lost_leases: self.state.jobs.lost,
            uncertain_writes: self.ledger.uncertain_writes,
            ..self.state.counts
        }
    }

    /// Whether its invocation can still afford a call, now that it has ended.
    pub fn has_spare_call(&self, now: u64) -> bool {
        self.state.budget.calls.any() && now < self.state.budget.time.works_until
    }

    pub fn status(&self) -> RunStatus {
        standing::status(&self.state, self.is_ending())
    }

    /// What its runner must see to, now that it has ended.
    pub fn parting(&self, error: Option<&Error>, now: u64) -> Parting {
        standing::parting(&self.state, error, now)
    }

    /// The payloads, results and effects that it holds, and what the claim in flight may add.
    pub fn bytes_in_use(&self) -> usize {
        let claim = self.sent.as_ref().map(|sent| sent.plan.capacity).filter(|capacity| capacity.jobs > 0);
        let claiming = claim.map_or(0, ClaimCapacity::most_bytes);
        self.state.jobs.held_bytes().saturating_add(claiming)
    }

    /// The latest that its invocation can last.
    pub fn alive_until(&self) -> u64 {
        self.state.budget.time.lives_until
    }

    #[inline(never)]
    fn exited(&mut self, id: HoldId, mut exit: Exit, has_waited: bool, now: u64) {
        let State { setup, jobs, budget, .. } = &mut self.state;
        // A handler that has waited for nothing has had no answer to a call.
        if let Some(slot) = jobs.slots.running(id).filter(|slot| !has_waited && slot.cost.calls_are_a_guess) {
            budget.refund_calls(slot.cost);
        }
        exit.fill_children(&setup.defaults);
        jobs.returned(id, Some(exit), budget, now);
    }

    /// Answers a step, stops what has run out of time, or else starts the next job.
    #[inline(never)]
    fn move_jobs(&mut self, now: u64) -> Option<Action> {
        let State { jobs, budget, claims, replies, .. } = &mut self.state;
        if replies.is_empty() {
            steps::advance(jobs, budget, replies, now).into_iter().for_each(|kind| claims.give_up_kind(kind));
        }
        if let Some((id, reply)) = replies.pop_front() {
            return Some(Action::Resume(id, reply));
        }
        loop {
            if jobs.expire(budget, now) {
                claims.look_now();
            }
            if let Some(id) = jobs.stops.pop() {
                return Some(Action::Stop(id));
            }
            let expected = claims.expected(jobs, budget, now);
            match jobs.advance(budget, expected, now)? {
                Next::Start(start) => return Some(Action::Start(start)),
                Next::Unaffordable { kind } => claims.give_up_kind(kind),
                Next::Seated => {}
            }
        }
    }

    fn next_request(&mut self, now: u64) -> Option<Action> {
        self.state.team.as_ref()?;
        standing::review(&mut self.state, now);
        let is_ending = self.is_ending();
        let (runner, need) =
            self.state.team.as_mut().filter(|_| !is_ending)?.next_request(&mut self.state.budget, now)?;
        self.open_requests = self.open_requests.saturating_add(1);
        Some(Action::Ask(runner, need))
    }

    fn is_ending(&self) -> bool {
        self.sent.as_ref().is_some_and(|sent| sent.plan.ends_run)
    }

    fn next_call(&mut self, now: u64) -> Result<Option<Vec<Statement>>, Error> {
        if now >= self.state.budget.time.lives_until {
            return Err(self.ledger.unknown("D1 had not answered by the end of the invocation".into()));
        }
        let call = if self.ledger.is_idle() {
            self.next_batch(now)
        } else if self.ledger.is_in_flight() {
            None
        } else {
            self.ledger.follow_up(self.state.budget.calls.any(), now)?
        };
        if call.is_some() {
            if !self.state.budget.pay_for_call(now) {
                return Err(Error::Database("Too many API requests: this run has spent D1Q_PLAN's calls".into()));
            }
            self.state.counts.calls = self.state.counts.calls.saturating_add(1);
        }
        Ok(call)
    }

    fn next_batch(&mut self, now: u64) -> Option<Vec<Statement>> {
        if now < self.setbacks.resume_at() {
            return None;
        }
        if !self.state.budget.calls.allow_unproven_effects() {
            jobs::bad_effects::drop_unproven_effects(&mut self.state.jobs, &self.state.budget.time, now);
        }
        if !self.state.budget.calls.allow_heartbeat() {
            self.state.jobs.give_back_unmarked(&mut self.state.budget, now);
        }
        self.state.upkeep.take_up_tick(self.state.setup.declaration.as_ref(), &self.state.budget, now);
        let plan = plan::next(&self.state, self.open_requests == 0, now)?;
        let counts = self.report();
        let State { jobs, budget, progress, .. } = &mut self.state;
        if !progress.is_empty() {
            progress.choose(jobs, plan.load, budget, now);
        }
        let (statements, sent) = batch::compose(plan, &self.state, &mut self.ledger, counts, now);
        self.state.jobs.outbox.sent(plan.load);
        self.state.upkeep.begin(plan.chores);
        self.state.team.iter_mut().for_each(|team| team.begin(plan.team, now));
        self.sent = Some(sent);
        Some(statements)
    }

    fn answered(&mut self, answer: Result<Reply, String>, now: u64) -> Result<(), Error> {
        if let (Ok(reply), counts) = (&answer, &mut self.state.counts) {
            counts.rows_read = counts.rows_read.saturating_add(reply.rows_read);
            counts.rows_written = counts.rows_written.saturating_add(reply.rows_written);
        }
        let Some(fate) = self.ledger.answered(answer, now)? else { return Ok(()) };
        let Some(sent) = self.sent.take() else { return Ok(()) };
        let State { jobs, budget, progress, .. } = &mut self.state;
        if !matches!(fate, Fate::Applied(_) | Fate::Recovered(_)) {
            jobs.outbox.send_by(0);
            progress.put_back();
        }
        match fate {
            Fate::Applied(reply) => self.landed(&sent, &reply, true, now),
            Fate::Recovered(reply) => self.landed(&sent, &reply, false, now),
            Fate::NotApplied { fault: Fault::Rejected, error } => setbacks::rejected(&sent, error, jobs, budget, now),
            Fate::NotApplied { fault, error } => self.setbacks.went_missing(&sent, fault, error, jobs, now),
            Fate::Deferred => Ok(()),
        }
    }

    fn landed(&mut self, sent: &Sent, reply: &Reply, is_whole: bool, now: u64) -> Result<(), Error> {
        self.setbacks.clear();
        landing::landed(&mut self.state, sent, reply, is_whole, now)?;
        self.ending = sent.plan.ends_run.then_some(Ok(()));
        Ok(())
    }

    /// The next moment at which time alone changes what to do.
    fn next_deadline(&self, now: u64) -> u64 {
        let State { jobs, budget, team, .. } = &self.state;
        let of_batches =
            self.ledger.is_idle().then(|| plan::deadlines(&self.state, now).chain([self.setbacks.resume_at()]));
        let moments = of_batches
            .into_iter()
            .flatten()
            .chain((!jobs.is_empty()).then(|| jobs.next_deadline(&budget.time, now)).flatten());
        moments
            .chain(self.ledger.next_deadline())
            .chain(team.iter().flat_map(|team| team.deadlines(jobs)))
            .filter(|moment| *moment > now)
            .fold(budget.time.lives_until, u64::min)
    }
}
