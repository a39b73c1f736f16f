//! How a runner's run stands towards its runner and the other runners.

use super::Team;
use crate::{
    engine::{
        jobs::Jobs,
        runner::{RunOutcome, RunStatus},
        scheduler::{Outlook, Scheduler},
        upkeep::Upkeep,
    },
    model::{Error, Instant, Reason, RunRequest},
};

/// A run that left a backlog without starting any of it is not followed at once, or the two might spin.
const FRUITLESS_PAUSE_MS: u64 = 1000;

pub struct Standing<'a> {
    pub team: &'a mut Team,
    pub jobs: &'a Jobs,
    pub scheduler: &'a mut Scheduler,
    pub upkeep: &'a mut Upkeep,
}

impl Standing<'_> {
    /// Closes a run that could not start whatever it is asked for, and hands its duties over if it lives on.
    #[inline(never)]
    pub fn review(self, now: Instant) {
        let has_suspect = self.jobs.slots.has_suspect();
        let can_start_anything = self.scheduler.outlook(now).can_start_anything && !has_suspect;
        if !self.upkeep.is_first() && !can_start_anything || self.team.rests_until.is_some() {
            self.team.close(now);
            // What the jobs at work have reserved may yet come back.
            if has_suspect || !self.jobs.has_executions() || self.team.rests_until.is_some() {
                self.scheduler.close(now);
            }
        }
        if has_suspect {
            // It closes with time and calls to spare, so another run must take up its polling.
            self.scheduler.poll_now();
        }
        let outlook = self.scheduler.outlook(now);
        let backlog = (self.leaves_work(&outlook) && outlook.has_writes_left).then_some(RunRequest::wake(now));
        let unserved = RunRequest::merge(backlog, self.owed_tick(now));
        if self.jobs.has_executions() && self.team.hand_over(unserved, now) {
            self.upkeep.forget_owed_tick();
        }
    }

    pub fn status(self, is_ending: bool) -> RunStatus {
        RunStatus {
            is_open: !is_ending && self.team.is_open(),
            has_room: !self.jobs.slots.are_full(),
            has_jobs: self.jobs.has_executions(),
            owes_tick: self.upkeep.owes_tick(),
        }
    }

    #[inline(never)]
    pub fn outcome(self, error: Option<&Error>, now: Instant) -> RunOutcome {
        let (Self { team, upkeep, .. }, outlook) = (&self, self.scheduler.outlook(now));
        if let Some(error) = error {
            // The runtime rings the alarm again, with its own backoff.
            let error = upkeep.is_first().then(|| error.to_string());
            return RunOutcome { owes_tick: upkeep.owes_tick(), error, ..RunOutcome::default() };
        }
        // An open run ends with jobs to admit only if it has used all its slices of upkeep.
        let was_cut_short =
            if team.is_open() { upkeep.has_jobs_to_admit(outlook.starts) } else { self.leaves_work(&outlook) };
        let reason = if team.watches() { Reason::Wake } else { Reason::Help };
        let at = if outlook.starts > 0 { now } else { now + FRUITLESS_PAUSE_MS };
        // Until the database's share allows work, the next run could only poll.
        let at = at.max(outlook.new_work_at);
        // When the share has kept a run from all work, runner 0 is enough to wait for it.
        let stands_down = team.seat.number > 0 && outlook.starts == 0 && outlook.new_work_at > now;
        let backlog = (was_cut_short && stands_down).then_some(RunRequest::wake(at));
        // With the day's writes spent, only ticks are worth a run.
        let may_work = outlook.has_writes_left;
        RunOutcome {
            goes_on: (was_cut_short && !stands_down && may_work).then_some(RunRequest { reason, at }),
            leftover: RunRequest::merge(RunRequest::merge(team.leftover(), backlog), self.owed_tick(now))
                .filter(|_| may_work),
            owes_tick: upkeep.owes_tick() && may_work,
            rests_until: team.rests_until,
            error: None,
        }
    }

    /// Whether a run that can no longer claim may leave jobs that another could start.
    fn leaves_work(&self, outlook: &Outlook) -> bool {
        outlook.leaves_jobs || self.upkeep.has_jobs_to_admit(outlook.starts)
    }

    fn owed_tick(&self, now: Instant) -> Option<RunRequest> {
        self.upkeep.owes_tick().then_some(RunRequest { reason: Reason::Tick, at: now })
    }
}
