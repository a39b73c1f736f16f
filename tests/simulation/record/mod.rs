//! What really happened, as the simulator saw it. No restore rewinds this.

mod attempt;
mod run;
mod setup;
mod share;

use std::collections::{BTreeMap, BTreeSet};

use d1q::{Error, Report, db::Reply};

pub use self::{
    attempt::{Attempt, Ending, Role, Writes},
    run::{RunRecord, Trouble},
    setup::{Outside, Setup},
    share::Share,
};
use crate::{
    invocation,
    requests::Refusal,
    state::State,
    steps::{Play, Told, Work},
    support::DAY_MS,
    workloads::once::Answer,
};

pub type Tally = BTreeMap<&'static str, u64>;

/// The moments at which the checkers run.
pub enum Event<'a> {
    /// A call of `run` has committed. The record holds the state after it.
    Landed { run: usize, call: usize, before: &'a State },
    /// A handler has begun.
    Started(&'a Attempt),
    /// A handler has been dropped before it returned.
    Stopped(&'a Attempt),
    /// A step's work has begun.
    Worked(&'a Work),
    /// A handler has been given a step's result.
    Told { attempt: usize, told: &'a Told },
    /// A run has come to its end by itself.
    Returned { run: usize, result: &'a Result<Report, Error> },
    /// The application has enqueued this many jobs.
    Enqueued { count: usize, before: &'a State },
    /// A call to `once` has returned.
    Answered(&'a Answer),
    /// Faults have stopped, and runners have had twenty minutes since a tick. No request has been nested deeper.
    LongAfterTick { deepest: u32 },
    /// The last phase is over.
    AtRest,
}

#[derive(Default)]
pub struct Record {
    pub setup: Setup,
    pub now: u64,
    pub state: State,
    pub runs: BTreeMap<usize, RunRecord>,
    pub attempts: Vec<Attempt>,
    /// By attempt, for jobs with steps.
    pub plays: BTreeMap<usize, Play>,
    pub works: Vec<Work>,
    pub restores: usize,
    pub kind_edits: usize,
    /// By job key, how often a user has asked for another start.
    pub extra_starts: BTreeMap<String, usize>,
    /// By job id, when a user last changed it.
    pub touched_at: BTreeMap<i64, u64>,
    /// The jobs whose queue or kind a user has edited by hand.
    pub moved: BTreeSet<i64>,
    /// By the last call that landed.
    pub rows_just_written: u64,
    /// When the database will have done with that call, and send its reply.
    pub replies_at: u64,
    pub share: Share,
    pub tally: Tally,
}

impl Record {
    pub fn new(setup: Setup) -> Self {
        Self { setup, ..Self::default() }
    }

    pub fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    /// Takes in what a call that has just landed cost.
    pub fn bill(&mut self, reply: &Reply) {
        self.rows_just_written = reply.rows_written;
        self.replies_at = self.replies_at.max(self.now) + reply.duration_ms.round() as u64;
        self.share.take(reply.duration_ms, self.setup.share, self.now);
        if self.share.was_spent_after(self.now) {
            self.count("calls that left the share spent");
        }
    }

    pub fn run_mut(&mut self, run: usize) -> &mut RunRecord {
        self.runs.get_mut(&run).unwrap()
    }

    /// The attempt, if any, that `run` made at `job` under the claim which the job has in `state`.
    pub fn attempt_under_claim(&self, state: &State, job: i64, run: usize) -> Option<&Attempt> {
        let token = state.claims.get(&job)?.token;
        self.attempts.iter().rfind(|attempt| (attempt.run, attempt.job, attempt.token) == (run, job, token))
    }

    /// How often finished steps may have been forgotten.
    pub fn rewinds(&self) -> usize {
        self.restores + self.kind_edits
    }

    /// How often any step may have been given another start. A revival can reach a job's children.
    pub fn fresh_starts(&self) -> usize {
        self.rewinds() + self.extra_starts.values().sum::<usize>()
    }

    /// Whether any fault or edit has come yet.
    pub fn has_been_disturbed(&self) -> bool {
        self.restores > 0
            || !self.touched_at.is_empty()
            || self.runs.values().any(|run| !run.is_untroubled())
            || self.attempts.iter().any(|attempt| attempt.ending == Ending::KilledItsRun)
    }

    /// Whether a user has changed `job` since `run` began.
    pub fn was_edited_during(&self, job: i64, run: usize) -> bool {
        self.touched_at.get(&job).is_some_and(|at| *at >= self.runs[&run].began_at)
    }

    /// Whether `job` may be in a lane that the directory has no way to know of until a tick's survey gets there.
    pub fn may_await_the_survey(&self, job: i64) -> bool {
        self.state.has_directory
            && self.moved.contains(&job)
            && self.state.jobs.get(&job).is_some_and(|it| it.queue != "default")
    }

    /// The gravest refusal of a request that `attempt` made, in its steps or not.
    pub fn refusal_of(&self, attempt: &Attempt) -> Option<Refusal> {
        let of_steps = self.works.iter().filter(|work| work.attempt == attempt.number).map(|work| &work.tab);
        of_steps.chain([&attempt.tab]).filter_map(|tab| tab.refusal()).max()
    }

    /// Whether a refusal, an edit, a fault or the invocation's end explains why `attempt` has been stopped.
    pub fn has_cause_to_stop(&self, attempt: &Attempt) -> bool {
        let run = &self.runs[&attempt.run];
        let was_edited = self.was_edited_during(attempt.job, attempt.run);
        let was_killed = self.attempts.iter().any(|it| it.run == attempt.run && it.ending == Ending::KilledItsRun);
        let was_refused = self.refusal_of(attempt).is_some();
        self.now >= run.works_until() || was_refused || was_edited || was_killed || !run.is_untroubled()
    }

    /// Whether a run has had timely news, and so can be held to what it starts and when it stops.
    pub fn is_punctual(&self, run: usize) -> bool {
        let trouble = &self.runs[&run].trouble;
        !trouble.was_delayed && !trouble.was_restored
    }

    /// The attempts that punctual runs have going.
    pub fn surely_running(&self) -> impl Iterator<Item = &Attempt> {
        self.attempts.iter().filter(|attempt| self.is_going(attempt) && self.is_punctual(attempt.run))
    }

    /// A run that meets a fault may lose its claims, or end, while a stopped handler goes on.
    fn is_going(&self, attempt: &Attempt) -> bool {
        let is_well = |run: &RunRecord| run.is_alive && run.is_untroubled();
        attempt.ending == Ending::Running || self.now < attempt.lingers_until && is_well(&self.runs[&attempt.run])
    }

    /// Whether a job has been kept for `D1Q_KEEP_MS`, and so may be pruned.
    pub fn is_past_keeping(&self, state: &State, id: i64) -> bool {
        let job = &state.jobs[&id];
        (job.is("succeeded") || job.is("cancelled")) && state.ended_at[&id] + self.setup.keep_ms <= self.now
    }

    /// A job that the calm phase must prune. It does not sit out a long `D1Q_KEEP_MS`.
    pub fn overdue_job(&self) -> Option<i64> {
        let is_needed = |id| self.state.is_followed(id) || self.state.is_kept_for_undos(id);
        let is_overdue = |id: &i64| self.is_past_keeping(&self.state, *id) && !is_needed(*id);
        self.state
            .jobs
            .keys()
            .copied()
            .find(is_overdue)
            .or(self.state.half_pruned)
            .filter(|_| self.setup.keep_ms < DAY_MS)
    }

    /// Whether `run` may lack the calls for another job as costly as any has been, or twice that after a shortage.
    pub fn may_lack_calls(&self, run: usize) -> bool {
        let tabs = self.attempts.iter().map(|it| &it.tab).chain(self.works.iter().map(|it| &it.tab));
        let declared = self.setup.outside.declared.map_or(0, |(calls, _)| calls);
        let costliest = tabs.map(|tab| 2 * tab.calls()).fold(declared, u32::max);
        let has_started = self.attempts.iter().any(|attempt| attempt.run == run);
        let (seen, wanted) = (&self.runs[&run], if has_started { costliest } else { 0 });
        seen.subrequests.calls.get() + wanted + invocation::RESERVE > invocation::calls_and_fetches(seen.plan).0
    }

    /// Whether the runs have had their share of the database at some time since `run` began.
    pub fn may_have_waited_for_its_share(&self, run: usize) -> bool {
        self.share.was_spent_after(self.runs[&run].began_at)
    }

    /// Whether `run` has had the calls, and the database's time, for all that there was to do.
    pub fn has_had_the_means(&self, run: usize) -> bool {
        self.setup.daily_writes.is_none() && !self.may_lack_calls(run) && !self.may_have_waited_for_its_share(run)
    }

    /// `attempt`, and those that share its handler.
    pub fn batch_of(&self, attempt: &Attempt) -> impl Iterator<Item = &Attempt> {
        let slot = attempt.slot();
        self.attempts[slot..].iter().take_while(move |other| other.slot() == slot)
    }

    pub fn running_in(&self, run: usize) -> impl Iterator<Item = &Attempt> {
        self.attempts.iter().filter(move |attempt| attempt.run == run && self.is_going(attempt))
    }
}
