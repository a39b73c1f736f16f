//! What a runner does with a request, and when it sets its alarm. Its runs happen in the alarm, which has the time.

use serde::{Deserialize, Serialize};

use crate::model::{Instant, MIGRATION_NAMES, Reason, RunRequest, RunnerAnswer};

/// A tick makes the run itself once no runner has served one for this long.
const PATIENCE_MS: u64 = 180_000;
/// An alarm that is this late is set again, in case it has been given up.
const LATE_ALARM_MS: u64 = 5000;

/// All that a runner stores. None of it is about jobs, so losing it loses nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stored {
    pub database: String,
    pub number: u32,
    /// When the oldest tick that has not been served asked.
    tick_asked_at: Option<Instant>,
    /// Why the last run could not even begin.
    error: Option<String>,
    /// The latest version of the schema that one of its runs has found.
    schema: usize,
    rests_until: Instant,
}

/// How a runner's live run stands.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunStatus {
    /// It still claims.
    pub is_open: bool,
    pub has_room: bool,
    /// It has jobs to see out, and so may live for minutes yet.
    pub has_jobs: bool,
    pub owes_tick: bool,
}

/// How a run left things.
#[derive(Default)]
pub struct RunOutcome {
    /// It left a backlog, and the runner should go on in a new alarm.
    pub goes_on: Option<RunRequest>,
    /// What runner 0 must see to.
    pub leftover: Option<RunRequest>,
    pub owes_tick: bool,
    pub rests_until: Option<Instant>,
    pub error: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Handling {
    /// Give it to the live run.
    Deliver,
    /// Pass it to the runner of this number, and give that one's answer.
    Forward(u32),
    /// It has been noted for the next run.
    Keep,
    Refuse(RunnerAnswer),
}

pub struct RunnerState {
    pub stored: Stored,
    /// What the next run is for.
    pending: Option<RunRequest>,
}

impl RunnerState {
    pub fn new(stored: Stored) -> Self {
        Self { stored, pending: None }
    }

    /// `runners` is `D1Q_MAX_RUNS`.
    pub fn asked(&mut self, request: RunRequest, live: Option<RunStatus>, runners: u32, now: Instant) -> Handling {
        if now < self.stored.rests_until {
            return Handling::Refuse(RunnerAnswer::Resting);
        }
        if live.is_some_and(|run| !run.owes_tick) && self.pending.is_none_or(|request| request.reason < Reason::Tick) {
            self.stored.tick_asked_at = None;
        }
        let next = self.stored.number.saturating_add(1);
        let handling = match live {
            Some(run) if request.reason == Reason::Help && run.has_jobs && !(run.is_open && run.has_room) => {
                return Handling::Refuse(RunnerAnswer::Full);
            }
            Some(run) if run.is_open => Handling::Deliver,
            Some(run) if run.has_jobs && next < runners => return Handling::Forward(next),
            _ => Handling::Keep,
        };
        if request.reason == Reason::Tick {
            self.stored.tick_asked_at.get_or_insert(now);
        }
        if handling == Handling::Keep {
            self.keep(request);
        }
        handling
    }

    /// Notes `request` for the next run.
    pub fn keep(&mut self, request: RunRequest) {
        self.pending = RunRequest::merge(self.pending, Some(request));
    }

    /// The answer to a request that it has taken.
    pub fn answer(&self, is_running: bool, now: Instant) -> RunnerAnswer {
        let waited_ms = self.stored.tick_asked_at.map_or(0, |moment| now - moment);
        match &self.stored.error {
            Some(error) if !is_running => RunnerAnswer::Broken(format!("its last run failed: {error}")),
            _ if waited_ms < PATIENCE_MS => RunnerAnswer::Taken,
            // The last runner is seeing a long job out, and there is nobody to pass the tick to.
            _ if is_running => RunnerAnswer::Full,
            _ => RunnerAnswer::Broken(format!("it has made no run in the {} s since a tick asked", waited_ms / 1000)),
        }
    }

    /// Whether the tick that asks should check the schema itself, since it will not hear how the run ends.
    pub fn is_untried(&self) -> bool {
        self.stored.number == 0 && self.stored.schema < MIGRATION_NAMES.len()
    }

    /// The time to set the alarm to, unless the one that is `set` will do.
    pub fn alarm(&self, set: Option<Instant>, now: Instant) -> Option<Instant> {
        let wanted = self.pending?.at.max(now);
        set.is_none_or(|set| set > wanted || set + LATE_ALARM_MS < now).then_some(wanted)
    }

    /// The alarm has rung. Gives what the run is for. If nobody is known to have asked, a run may have died, so this
    /// one watches.
    pub fn begin(&mut self, now: Instant) -> RunRequest {
        let reason = self.pending.take().map_or(Reason::Wake, |request| request.reason);
        let reason = if self.stored.tick_asked_at.is_some() { Reason::Tick } else { reason };
        RunRequest { reason, at: now }
    }

    /// The run has ended. Gives what to ask runner 0 for.
    pub fn end(&mut self, outcome: RunOutcome) -> Option<RunRequest> {
        let RunOutcome { goes_on, leftover, owes_tick, rests_until, error } = outcome;
        let keeps_leftover = self.stored.number == 0 || goes_on.is_some_and(|request| request.reason > Reason::Help);
        let hands_tick_on = !keeps_leftover && leftover.is_some_and(|request| request.reason == Reason::Tick);
        let owes_tick = owes_tick && !hands_tick_on;
        if !owes_tick && self.pending.is_none_or(|request| request.reason < Reason::Tick) || rests_until.is_some() {
            self.stored.tick_asked_at = None;
        }
        if error.is_none() {
            self.stored.schema = MIGRATION_NAMES.len();
        }
        (self.stored.error, self.stored.rests_until) = (error, rests_until.unwrap_or(Instant::LONG_AGO));
        if rests_until.is_some() {
            self.pending = None;
            return None;
        }
        self.pending = RunRequest::merge(self.pending, goes_on);
        if keeps_leftover {
            self.pending = RunRequest::merge(self.pending, leftover);
        }
        leftover.filter(|_| !keeps_leftover)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::at;

    const TICK: RunRequest = RunRequest { reason: Reason::Tick, at: at(0) };
    const HELP: RunRequest = RunRequest { reason: Reason::Help, at: at(0) };
    const DRAINING: Option<RunStatus> =
        Some(RunStatus { is_open: false, has_room: true, has_jobs: true, owes_tick: false });

    fn runner(number: u32) -> RunnerState {
        RunnerState::new(Stored { number, ..Stored::default() })
    }

    #[test]
    fn an_alarm_is_only_ever_moved_earlier_unless_it_is_overdue() {
        let mut runner = runner(0);
        assert_eq!(runner.asked(RunRequest::wake(at(20_000)), None, 4, at(10_000)), Handling::Keep);
        let alarms = [None, Some(30_000), Some(15_000), Some(1000)].map(|set| runner.alarm(set.map(at), at(10_000)));
        assert_eq!(alarms, [Some(20_000), Some(20_000), None, Some(20_000)].map(|ms| ms.map(at)));
    }

    #[test]
    fn a_runner_that_only_sees_a_long_job_out_passes_requests_on_and_the_last_keeps_them() {
        assert_eq!(runner(0).asked(TICK, DRAINING, 2, at(0)), Handling::Forward(1));
        assert_eq!(runner(1).asked(TICK, DRAINING, 2, at(0)), Handling::Keep);
        assert_eq!(runner(0).asked(HELP, DRAINING, 2, at(0)), Handling::Refuse(RunnerAnswer::Full));
    }

    #[test]
    fn a_runner_whose_alarm_never_rings_says_so_after_three_minutes() {
        let mut runner = runner(0);
        let answers =
            [0, 60_000, 180_000].map(at).map(|now| (runner.asked(TICK, None, 4, now), runner.answer(false, now)).1);
        assert!(matches!(answers, [RunnerAnswer::Taken, RunnerAnswer::Taken, RunnerAnswer::Broken(_)]));
    }

    #[test]
    fn a_tick_is_still_owed_after_a_restart() {
        let mut before = runner(0);
        before.asked(TICK, None, 4, at(0));
        assert_eq!(RunnerState::new(before.stored).begin(at(0)), TICK);
    }

    #[test]
    fn a_tick_that_goes_to_the_first_runner_is_no_longer_owed_by_another() {
        let mut other = runner(1);
        other.asked(TICK, Some(RunStatus { is_open: true, ..RunStatus::default() }), 4, at(0));
        assert_eq!(
            other.end(RunOutcome { leftover: Some(TICK), owes_tick: true, ..RunOutcome::default() }),
            Some(TICK)
        );
        assert_eq!(other.answer(false, at(2 * PATIENCE_MS)), RunnerAnswer::Taken);
    }

    #[test]
    fn only_the_first_runner_sets_an_alarm_for_a_due_time() {
        let outcome = || RunOutcome { leftover: Some(RunRequest::wake(at(9000))), ..RunOutcome::default() };
        let (mut first, mut other) = (runner(0), runner(3));
        assert_eq!((first.end(outcome()), first.alarm(None, at(0))), (None, Some(at(9000))));
        assert_eq!((other.end(outcome()), other.alarm(None, at(0))), (Some(RunRequest::wake(at(9000))), None));
    }
}
