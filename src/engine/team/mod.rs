//! What a runner's run does beyond an ordinary one: it takes requests while it works, watches for the next due time,
//! and calls in other runners.
//!
//! Every request for a look goes to runner 0, and one that cannot take it passes it to the next. The run that takes it
//! *watches*: it looks again at each due time, and when another run's lease ends. A run that was only called in to help
//! tells runner 0 of the due times that it makes, so that a delayed job wakes one runner and not all of them.

mod recruiting;

use super::{
    budget::Budget,
    jobs::{Held, Jobs, Load},
};
use crate::{
    db::Reply,
    model::{Error, Kind, Need, Reason, RunnerAnswer, Verdict},
    store::{
        Batch, Rows,
        runners::{self, BusyRunner, NextDue, Startable},
    },
};
use recruiting::Recruiting;

/// A burst of wakes shares a look.
const LOOK_GAP_MS: u64 = 25;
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
    pub looks: bool,
    /// It counts the jobs that others could start.
    pub counts: bool,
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
    /// What has been asked for and not yet looked for, and what the batch in flight is looking for.
    asked: Option<Need>,
    looking: Option<Need>,
    looked_at: u64,
    due_at: Option<u64>,
    /// When the run stopped claiming.
    closed_at: Option<u64>,
    /// What runner 0 has yet to be told, the last due time that it was told, and when it may next hear of a surplus.
    to_tell: Option<Need>,
    told_due_at: u64,
    may_tell_at: u64,
    recruiting: Recruiting,
    /// Why another runner could not be reached.
    pub error: Option<String>,
    pub rests_until: Option<u64>,
}

impl Team {
    #[inline(never)]
    pub fn new(seat: Seat) -> Self {
        Self {
            seat,
            watches: seat.number == 0,
            asked: None,
            looking: None,
            looked_at: 0,
            due_at: None,
            closed_at: None,
            to_tell: None,
            told_due_at: 0,
            may_tell_at: 0,
            recruiting: Recruiting::default(),
            error: None,
            rests_until: None,
        }
    }

    pub fn asked(&mut self, need: Need) {
        self.watches |= need.reason > Reason::Help;
        self.asked = Need::merge(self.asked, Some(need));
    }

    pub fn is_open(&self) -> bool {
        self.closed_at.is_none()
    }

    pub fn close(&mut self, now: u64) {
        self.closed_at.get_or_insert(now);
    }

    pub fn watches(&self) -> bool {
        self.watches
    }

    /// The next look that this run owes, unless someone else takes it over.
    pub fn owed(&self) -> Option<Need> {
        let due = self.due_at.filter(|_| self.watches).map(Need::wake);
        Need::merge(Need::merge(self.asked, self.looking), due)
    }

    fn look_at(&self) -> Option<u64> {
        self.owed().filter(|_| self.is_open()).map(|need| need.at.max(self.looked_at.saturating_add(LOOK_GAP_MS)))
    }

    fn count_at(&self, jobs: &Jobs) -> Option<u64> {
        let may_recruit = self.watches && self.is_open() && self.seat.runners > 1;
        Some(self.recruiting.next_count_at().filter(|_| may_recruit)?.max(jobs.full_of_slow_jobs_at()?))
    }

    /// Whether a look is owed so soon that ending the run for it would be a waste.
    pub fn is_about_to_look(&self, now: u64) -> bool {
        self.look_at().is_some_and(|moment| moment <= now.saturating_add(LOOK_GAP_MS))
    }

    pub fn work(&self, jobs: &Jobs, now: u64) -> TeamWork {
        let is_due = |moment: Option<u64>| moment.is_some_and(|moment| now >= moment);
        TeamWork { looks: is_due(self.look_at()), counts: is_due(self.count_at(jobs)) }
    }

    pub fn deadlines(&self, jobs: &Jobs) -> impl Iterator<Item = u64> + use<> {
        let hands_over_at = self.closed_at.map(|moment| moment.saturating_add(HANDOVER_MS));
        [self.look_at(), self.count_at(jobs), hands_over_at].into_iter().flatten()
    }

    /// A request that comes after this is not served by the batch, whose look may already be over.
    #[inline(never)]
    pub fn begin(&mut self, work: TeamWork, now: u64) {
        if work.looks {
            self.looking = Need::merge(self.looking, self.asked.take_if(|need| need.at <= now));
            self.looked_at = now;
        }
    }

    #[inline(never)]
    pub fn add_to(&self, batch: &mut Batch, reading: Reading, jobs: &Jobs, budget: &Budget) -> TeamRows {
        let Reading { work, load, kinds, run } = reading;
        let names = |wanted: &dyn Fn(&Kind) -> bool| {
            Vec::from_iter(kinds.iter().filter(|kind| wanted(kind)).map(|kind| &*kind.name))
        };
        let next_due = batch.read_repeatable(runners::next_due(&names(&|_| true), run, self.watches));
        let count = work.counts.then(|| {
            // With slots free, only the connections are short, and this run takes the other kinds itself.
            let kinds = names(&|kind| kind.fetches > 0 || jobs.slots.free() == 0);
            let up_to = self.recruiting.count_up_to(self.seat.runners.saturating_sub(1), jobs.slots.usable());
            let startable = runners::count_startable(&kinds, up_to, run, budget.writes.allowance().daily_writes);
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

    /// `left_jobs` says that the run's last claim got all that it asked for.
    #[inline(never)]
    pub fn landed(
        &mut self,
        work: TeamWork,
        rows: &TeamRows,
        reply: &Reply,
        left_jobs: bool,
        jobs: &Jobs,
        now: u64,
    ) -> Result<(), Error> {
        let NextDue { due_in_ms, runner_ms, day_left_ms } = rows.next_due.only(reply)?;
        if self.seat.daily_ms.is_some_and(|daily_ms| runner_ms >= daily_ms) {
            self.rests_until = Some(now.saturating_add(day_left_ms));
        }
        // A time that passed while the batch was on its way is no longer in the database's future.
        let missed = self.due_at.filter(|moment| *moment <= now && !(work.looks && *moment <= self.looked_at));
        let next = due_in_ms.map(|ms| now.saturating_add_signed(ms.max(0)));
        self.due_at = missed.filter(|_| self.watches).or(next);
        if work.looks {
            self.looking = None;
            self.recruiting.heard_of_jobs();
        }
        if let Some((startable, busy)) = &rows.count {
            let others = (0..self.seat.runners).filter(|runner| *runner != self.seat.number);
            self.recruiting.counted(startable.only(reply)?.jobs, &busy.all(reply)?, others, jobs.slots.usable(), now);
        } else if left_jobs {
            self.recruiting.suspect_more();
        }
        if rows.made_work && !(self.watches && self.is_open()) {
            self.tell_of_work(left_jobs, now);
        }
        Ok(())
    }

    fn tell_of_work(&mut self, left_jobs: bool, now: u64) {
        let has_surplus = !self.is_open() || left_jobs && now >= self.may_tell_at;
        let is_news = |due_at: &u64| self.told_due_at <= now || due_at.saturating_add(LOOK_GAP_MS) < self.told_due_at;
        if has_surplus {
            (self.to_tell, self.may_tell_at) = (Some(Need::wake(now)), now.saturating_add(TELL_GAP_MS));
        } else if let Some(due_at) = self.due_at.filter(is_news) {
            (self.to_tell, self.told_due_at) = (Need::merge(self.to_tell, Some(Need::wake(due_at))), due_at);
        }
    }

    /// Hands what it owes to runner 0, once the run has been closed for a while and still has jobs to see out.
    pub fn hand_over(&mut self, unserved: Option<Need>, now: u64) -> bool {
        let is_time = self.closed_at.is_some_and(|moment| now >= moment.saturating_add(HANDOVER_MS));
        if is_time && self.watches {
            self.to_tell = Need::merge(Need::merge(self.to_tell, unserved), self.owed());
            (self.asked, self.looking, self.watches) = (None, None, false);
        }
        is_time
    }

    /// The next request to send, and to which runner.
    #[inline(never)]
    pub fn next_request(&mut self, budget: &mut Budget, now: u64) -> Option<(u32, Need)> {
        let help = Need { reason: Reason::Help, at: now };
        if self.to_tell.is_some() && budget.pay_for_request(true) {
            return self.to_tell.take().map(|need| (0, need));
        }
        if !self.recruiting.to_ask.is_empty() && budget.pay_for_request(false) {
            return Some((self.recruiting.to_ask.remove(0), help));
        }
        None
    }

    #[inline(never)]
    pub fn answered(&mut self, runner: u32, answer: RunnerAnswer, now: u64) {
        if !matches!(answer, RunnerAnswer::Taken | RunnerAnswer::Untried) {
            self.recruiting.refused(runner, now);
        }
        if let RunnerAnswer::Broken(error) = answer {
            self.error = Some(format!("runner {runner}: {error}"));
        }
    }

    /// What is still owed as the run ends.
    pub fn leftover(&self) -> Option<Need> {
        Need::merge(self.owed(), self.to_tell)
    }
}

/// The batch that the team's reads go into.
pub struct Reading<'a> {
    pub work: TeamWork,
    pub load: Load,
    pub kinds: &'a [Kind],
    pub run: &'a str,
}
