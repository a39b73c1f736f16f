//! What a runner's run does beyond an ordinary one: it takes requests while it works, watches for the next due time,
//! and calls in other runners.
//!
//! Every request for a poll goes to runner 0, and one that cannot take it passes it to the next. The run that takes it
//! *watches*: it polls again at each due time, and when another run's lease ends. A run that was only called in to help
//! tells runner 0 of the due times that it makes, so that a delayed job wakes one runner and not all of them.

mod recruiting;
mod standing;

use super::{
    Setup,
    jobs::{Held, Jobs, Load},
    scheduler::Scheduler,
};
use crate::{
    db::Reply,
    model::{Error, Instant, Reason, RunRequest, RunnerAnswer, Verdict},
    store::{
        Batch, Rows,
        runners::{self, BusyRunner, NextDue, Startable},
    },
};
use recruiting::Recruiting;
pub use standing::Standing;

/// A burst of wakes shares a poll.
const POLL_GAP_MS: u64 = 25;
/// A run that can no longer claim keeps its duties this long, in case it is about to end.
const HANDOVER_MS: u64 = 300;
/// How often a helper tells runner 0 that it has made more jobs than it can start.
const TELL_GAP_MS: u64 = 5000;

/// A runner's place among the others.
#[derive(Clone, Copy)]
pub struct Seat {
    pub number: u32,
    /// `D1Q_MAX_RUNS`.
    pub runners: u32,
    /// How long all runners may work in a day.
    pub daily_ms: Option<u64>,
}

/// What a batch does for the team.
#[derive(Clone, Copy, Default)]
pub struct TeamWork {
    /// It admits and claims because it was asked to, or because a due time has come.
    pub polls: bool,
    /// It counts the jobs that others could start.
    pub counts: bool,
}

/// When each of those is next due.
#[derive(Clone, Copy, Default)]
pub struct TeamDue {
    polls_at: Option<Instant>,
    counts_at: Option<Instant>,
}

impl TeamDue {
    pub fn earliest(self) -> Option<Instant> {
        self.polls_at.into_iter().chain(self.counts_at).min()
    }

    pub fn work(self, now: Instant) -> TeamWork {
        let is_due = |moment: Option<Instant>| moment.is_some_and(|moment| now >= moment);
        TeamWork { polls: is_due(self.polls_at), counts: is_due(self.counts_at) }
    }
}

pub struct TeamRows {
    next_due: Rows<NextDue>,
    count: Option<(Rows<Startable>, Rows<BusyRunner>)>,
    /// The batch wrote something that may start later, or that may let other jobs start now.
    made_work: bool,
}

pub struct Team {
    pub seat: Seat,
    watches: bool,
    /// What has been asked for and not yet polled for, and what the batch in flight is polling for.
    asked: Option<RunRequest>,
    polling: Option<RunRequest>,
    polled_at: Instant,
    due_at: Option<Instant>,
    /// When the run stopped claiming.
    closed_at: Option<Instant>,
    /// What runner 0 has yet to be told, the last due time that it was told, and when it may next hear of a surplus.
    to_tell: Option<RunRequest>,
    told_due_at: Instant,
    may_tell_at: Instant,
    recruiting: Recruiting,
    /// Why another runner could not be reached.
    pub error: Option<String>,
    pub rests_until: Option<Instant>,
}

impl Team {
    #[inline(never)]
    pub fn new(seat: Seat) -> Self {
        Self {
            seat,
            watches: seat.number == 0,
            asked: None,
            polling: None,
            polled_at: Instant::LONG_AGO,
            due_at: None,
            closed_at: None,
            to_tell: None,
            told_due_at: Instant::LONG_AGO,
            may_tell_at: Instant::LONG_AGO,
            recruiting: Recruiting::default(),
            error: None,
            rests_until: None,
        }
    }

    pub fn asked(&mut self, request: RunRequest) {
        self.watches |= request.reason > Reason::Help;
        self.asked = RunRequest::merge(self.asked, Some(request));
    }

    pub fn is_open(&self) -> bool {
        self.closed_at.is_none()
    }

    pub fn close(&mut self, now: Instant) {
        self.closed_at.get_or_insert(now);
    }

    pub fn watches(&self) -> bool {
        self.watches
    }

    /// The next poll that this run owes, unless someone else takes it over.
    pub fn owed(&self) -> Option<RunRequest> {
        let due = self.due_at.filter(|_| self.watches).map(RunRequest::wake);
        RunRequest::merge(RunRequest::merge(self.asked, self.polling), due)
    }

    fn poll_at(&self) -> Option<Instant> {
        self.owed().filter(|_| self.is_open()).map(|request| request.at.max(self.polled_at + POLL_GAP_MS))
    }

    /// Whether a poll is owed so soon that ending the run for it would be a waste.
    pub fn is_about_to_poll(&self, now: Instant) -> bool {
        self.poll_at().is_some_and(|moment| moment <= now + POLL_GAP_MS)
    }

    /// It counts the jobs that others could start only once its own slots are `full_of_slow_jobs_at` some moment.
    pub fn due_at(&self, full_of_slow_jobs_at: Option<Instant>) -> TeamDue {
        let may_recruit = self.watches && self.is_open() && self.seat.runners > 1;
        let counts_at = self.recruiting.next_count_at().zip(full_of_slow_jobs_at).filter(|_| may_recruit);
        TeamDue { polls_at: self.poll_at(), counts_at: counts_at.map(|(counts_at, full_at)| counts_at.max(full_at)) }
    }

    pub fn hands_over_at(&self) -> Option<Instant> {
        self.closed_at.map(|moment| moment + HANDOVER_MS)
    }

    #[inline(never)]
    pub fn add_to(
        &mut self,
        batch: &mut Batch,
        reading: Reading,
        jobs: &Jobs,
        scheduler: &Scheduler,
        now: Instant,
    ) -> TeamRows {
        let Reading { work, load, setup, run } = reading;
        if work.polls {
            // A request that comes after this is not served by the batch, whose poll may already be over.
            self.polling = RunRequest::merge(self.polling, self.asked.take_if(|request| request.at <= now));
            self.polled_at = now;
        }
        let names = |wanted: &dyn Fn(usize) -> bool| {
            let kinds = setup.kinds.iter().enumerate().filter(|(place, _)| wanted(*place));
            Vec::from_iter(kinds.map(|(_, kind)| &*kind.name))
        };
        let next_due = batch.read_repeatable(runners::next_due(&names(&|_| true), run, self.watches));
        let count = work.counts.then(|| {
            // With slots free, only the connections are short, and this run takes the other kinds itself.
            let kinds = names(&|kind| scheduler.needs_connection(kind) || jobs.slots.free() == 0);
            let up_to = self.recruiting.count_up_to(self.seat.runners.saturating_sub(1), jobs.slots.usable());
            let startable = runners::count_startable(&kinds, up_to, run, setup.settings.daily_writes());
            (batch.read_repeatable(startable), batch.read_repeatable(runners::busy_runners()))
        });
        let makes_work = |verdict: &Verdict| !matches!(verdict, Verdict::Succeed { .. });
        // An open run takes for itself the place that a job leaves under its queue's limit.
        let lets_others_start = |held: &Held| held.is_linked() || held.is_exclusive() && !self.is_open();
        let mut settled = jobs.outbox.items(load).filter(|item| !item.verdict.keeps_claim());
        let made_work = load.effectful > 0
            || load.returned > 0
            || settled.any(|item| makes_work(item.verdict) || lets_others_start(item.held));
        TeamRows { next_due, count, made_work }
    }

    /// `has_backlog` says that the run's last claim got all that it asked for.
    #[inline(never)]
    pub fn committed(
        &mut self,
        work: TeamWork,
        rows: &TeamRows,
        reply: &Reply,
        has_backlog: bool,
        jobs: &Jobs,
        now: Instant,
    ) -> Result<(), Error> {
        let NextDue { due_in_ms, runner_ms, day_left_ms } = rows.next_due.only(reply)?;
        if self.seat.daily_ms.is_some_and(|daily_ms| runner_ms >= daily_ms) {
            self.rests_until = Some(now + day_left_ms);
        }
        // A time that passed while the batch was on its way is no longer in the database's future.
        let missed = self.due_at.filter(|moment| *moment <= now && !(work.polls && *moment <= self.polled_at));
        let next = due_in_ms.map(|ms| now.shifted(ms.max(0)));
        self.due_at = missed.filter(|_| self.watches).or(next);
        if work.polls {
            self.polling = None;
            self.recruiting.heard_of_jobs();
        }
        if let Some((startable, busy)) = &rows.count {
            let others = (0..self.seat.runners).filter(|runner| *runner != self.seat.number);
            self.recruiting.counted(startable.only(reply)?.jobs, &busy.all(reply)?, others, jobs.slots.usable(), now);
        } else if has_backlog {
            self.recruiting.suspect_more();
        }
        if rows.made_work && !(self.watches && self.is_open()) {
            self.tell_of_work(has_backlog, now);
        }
        Ok(())
    }

    fn tell_of_work(&mut self, has_backlog: bool, now: Instant) {
        let has_surplus = !self.is_open() || has_backlog && now >= self.may_tell_at;
        let is_news = |due_at: &Instant| self.told_due_at <= now || *due_at + POLL_GAP_MS < self.told_due_at;
        if has_surplus {
            (self.to_tell, self.may_tell_at) = (Some(RunRequest::wake(now)), now + TELL_GAP_MS);
        } else if let Some(due_at) = self.due_at.filter(is_news) {
            (self.to_tell, self.told_due_at) =
                (RunRequest::merge(self.to_tell, Some(RunRequest::wake(due_at))), due_at);
        }
    }

    /// Hands what it owes to runner 0, once the run has been closed for a while and still has jobs to see out.
    pub fn hand_over(&mut self, unserved: Option<RunRequest>, now: Instant) -> bool {
        let is_time = self.hands_over_at().is_some_and(|moment| now >= moment);
        if is_time && self.watches {
            self.to_tell = RunRequest::merge(RunRequest::merge(self.to_tell, unserved), self.owed());
            (self.asked, self.polling, self.watches) = (None, None, false);
        }
        is_time
    }

    /// The next request to send, and to which runner.
    #[inline(never)]
    pub fn next_request(&mut self, scheduler: &mut Scheduler, now: Instant) -> Option<(u32, RunRequest)> {
        let help = RunRequest { reason: Reason::Help, at: now };
        if self.to_tell.is_some() && scheduler.pay_for_request(true) {
            return self.to_tell.take().map(|request| (0, request));
        }
        if !self.recruiting.to_ask.is_empty() && scheduler.pay_for_request(false) {
            return Some((self.recruiting.to_ask.remove(0), help));
        }
        None
    }

    #[inline(never)]
    pub fn answered(&mut self, runner: u32, answer: RunnerAnswer, now: Instant) {
        if !matches!(answer, RunnerAnswer::Taken | RunnerAnswer::Untried) {
            self.recruiting.refused(runner, now);
        }
        if let RunnerAnswer::Broken(error) = answer {
            self.error = Some(format!("runner {runner}: {error}"));
        }
    }

    /// What is still owed as the run ends.
    pub fn leftover(&self) -> Option<RunRequest> {
        RunRequest::merge(self.owed(), self.to_tell)
    }
}

/// The batch that the team's reads go into.
pub struct Reading<'a> {
    pub work: TeamWork,
    pub load: Load,
    pub setup: &'a Setup,
    pub run: &'a str,
}
