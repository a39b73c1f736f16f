//! Decides when a run does what, and how much. No other code knows what it has left of anything.
//!
//! Before each batch the run asks for a [`Grant`], and afterwards it hands in a [`Bill`]. In between, `starts.rs` says
//! which job or step works next.
//!
//! # Why it always makes progress
//! - Heartbeats and results never wait for the database's share, and when calls are short they are spread over the
//!   time that the jobs at work can still take. So whatever has started gets written.
//! - A run's first job may have all the calls and fetches that a handler can. An attempt that runs short reserves twice
//!   as much the next time, so it soon fits, or is found to need more than any run has and fails.
//! - Only work is charged to the share, so the bucket refills while nothing is done, and the next claim is granted.
//! - Every other wait is for a reply, for a slot or for a time, and a job that waits a second for those goes back.

mod budget;
mod claim_size;
mod cpu;
mod estimates;
mod limits;
mod memory;
mod polling;
mod share;
mod sizer;
mod starts;
mod writes;

use super::{
    Setup, Timetable,
    jobs::{Jobs, Load},
};
use crate::{
    meter::Meter,
    model::{Claimed, Kind, Usage},
    store::{ledger::DatabaseTime, upkeep::RemainingWork},
};
use budget::Budget;
pub use claim_size::ClaimSize;
use claim_size::{Bounds, Forecast};
use cpu::Cpu;
pub use limits::{Limits, RUNS_AT_ONCE, Slices};
use memory::Memory;
use polling::Polling;
use share::DatabaseShare;
pub use share::Prepayment;
use sizer::BatchSizer;
pub use starts::{Permit, Seating};
use writes::DailyWrites;

/// How soon a runner asks again whether its isolate has memory for a claim.
const MEMORY_POLL_MS: u64 = 50;
const LONGEST_LEASE_MS: u64 = 3_600_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// The run takes on new work.
    Open,
    /// It sees out what it holds. It opens again if that leaves it enough.
    Draining,
    /// It has calls only for its last batch, so it sends nothing that could spoil that.
    Closing,
}

/// What the run's next batch may do.
#[derive(Clone, Copy)]
pub struct Grant {
    pub mode: Mode,
    /// Claims and upkeep wait until then for the database's share.
    pub new_work_at: u64,
    pub claim: ClaimSize,
    /// When the claim is reason enough for a batch, and whether one is owed before the run stops claiming.
    pub claim_at: Option<u64>,
    pub will_poll: bool,
    pub allows_upkeep: bool,
    /// How many rows each statement of a slice of pruning may delete.
    pub pruning_rows: usize,
    pub allows_progress: bool,
    /// What it writes of the outbox, and from when that may have a batch to itself.
    pub load: Load,
    pub results_at: u64,
    pub lease_ms: u64,
    /// When time alone may change this grant.
    pub ask_again_at: u64,
}

/// What a batch that committed has cost, and what it did.
#[derive(Default)]
pub struct Bill {
    pub sent_at: u64,
    pub prepayment: Option<Prepayment>,
    /// `None` if its reply was lost.
    pub duration_ms: Option<f64>,
    pub rows_written: u64,
    /// `None` if it had no claim.
    pub claimed: Option<usize>,
    pub settled: usize,
    /// For each job that it settled: its kind, and the rows that its effects wrote.
    pub effects: Vec<(usize, u64)>,
    /// Beyond what every run's first batch does.
    pub did_upkeep: bool,
    /// Whether what it wrote may have made other jobs startable.
    pub may_have_made_work: bool,
    /// How many kinds the run could claim when it was sent.
    pub kinds: usize,
    /// Whether its results may have waited for those of other jobs.
    pub may_have_lingered: bool,
}

/// What a batch adds to `d1q_totals` for other runs' schedulers.
pub struct Lessons<'a> {
    pub database_time: DatabaseTime,
    pub effect_writes: &'a str,
    pub kind_usage: String,
}

pub struct Scheduler {
    time: Timetable,
    lease_ms: u64,
    poll_ms: u64,
    linger_ms: u64,
    upkeep_rows: usize,
    budget: Budget,
    cpu: Cpu,
    writes: DailyWrites,
    share: DatabaseShare,
    sizer: BatchSizer,
    polling: Polling,
    forecast: Forecast,
    isolate_allows: Option<usize>,
    meter_version: u64,
    /// The kind of the last job that took a slot, and how many jobs and steps have been paid for.
    last_seated: Option<usize>,
    starts: u64,
    last_sent_at: u64,
    /// Whether a batch has committed. However short the run, its first batch claims.
    has_learnt: bool,
}

impl Scheduler {
    pub(crate) fn new(Setup { source, time, limits, later_runs, settings, kinds, .. }: &Setup, meter: Meter) -> Self {
        Self {
            time: *time,
            lease_ms: settings.lease_ms,
            poll_ms: settings.poll_ms,
            linger_ms: limits.linger_ms,
            upkeep_rows: limits.slices.upkeep_rows,
            meter_version: meter.version(),
            budget: Budget::new(meter, kinds, *later_runs),
            cpu: Cpu::new(limits, kinds.len(), settings.concurrency),
            writes: DailyWrites::new(settings, kinds),
            share: DatabaseShare::new(settings.database_share),
            sizer: BatchSizer::new(),
            polling: Polling::new(kinds, *source),
            forecast: Forecast::new(),
            isolate_allows: None,
            last_seated: None,
            starts: 0,
            last_sent_at: 0,
            has_learnt: false,
        }
    }

    /// Whether an invocation has the calls for another run.
    pub(crate) fn can_begin(meter: &Meter) -> bool {
        Budget::can_begin(meter)
    }

    /// A batch may carry at most `most_results` with effects and as many without, and none with effects unless it
    /// `may_risk_effects`.
    pub fn grant(&self, jobs: &Jobs, most_results: usize, may_risk_effects: bool, now: u64) -> Grant {
        let mode = self.mode(now);
        // Effects that are sent a few at a time would take more calls than the reserve has.
        let effects = if self.budget.allows_claims() { self.sizer.most_effects() } else { self.sizer.most_results() };
        let effects = if may_risk_effects { effects.min(most_results) } else { 0 };
        let results = self.sizer.most_results().min(most_results);
        let load = if jobs.outbox.is_empty() { Load::default() } else { jobs.outbox.next_load(results, effects) };

        let kinds = self.claimable(jobs, now).count();
        let claim =
            if mode == Mode::Open && kinds > 0 { self.claim_size(jobs, load, now) } else { ClaimSize::default() };
        let poll_at = self.polling.due_at(kinds);
        let new_work_at = self.share.free_at();
        let gap_ms =
            self.budget.gap_ms(jobs.slots.over_at(now).saturating_sub(self.last_sent_at)).max(self.cpu.gap_ms());
        // From then on the connections count as stuck, and a claim asks for jobs that need none.
        let stuck_at =
            jobs.slots.connections_ran_out_at().map(|at| at.saturating_add(self.sizer.horizon_ms()).saturating_add(1));
        let memory_at = claim.lacks_memory.then(|| now.saturating_add(MEMORY_POLL_MS));
        let changes = [stuck_at, memory_at, Some(self.time.claims_until)].into_iter().flatten();
        Grant {
            mode,
            new_work_at,
            claim,
            claim_at: poll_at.filter(|_| claim.is_urgent && !claim.lacks_memory).map(|at| at.max(new_work_at)),
            will_poll: poll_at.is_some_and(|at| at < self.time.claims_until),
            allows_upkeep: self.is_open_until(self.time.upkeep_until, now),
            pruning_rows: self.writes.pruning_rows(self.upkeep_rows),
            allows_progress: self.writes.any_left() && self.budget.allows_progress() && self.cpu.allows_progress(),
            load,
            results_at: self.last_sent_at.saturating_add(gap_ms),
            // A lease is renewed when a quarter of it is spent.
            lease_ms: gap_ms.saturating_mul(4).min(LONGEST_LEASE_MS).max(self.lease_ms),
            ask_again_at: changes.filter(|at| *at > now).fold(u64::MAX, u64::min),
        }
    }

    /// Takes in a batch that has committed, and the jobs that it settled have left `jobs`.
    pub fn learn(&mut self, bill: &Bill, remaining: &RemainingWork, jobs: &Jobs, now: u64) {
        if let (false, Some(stored)) = (self.has_learnt, &remaining.kind_usage) {
            self.budget.recall(stored);
        }
        self.writes.learn(remaining, bill.rows_written, &bill.effects, jobs.started().map(|held| held.kind));
        self.budget.count_only_starts(jobs.started().filter(|held| held.is_unrepeatable).count());
        self.share.learn(bill, remaining.busy_for_ms, now);
        let linger_ms = if bill.may_have_lingered { self.linger_ms } else { 0 };
        self.cpu.replied(bill.sent_at, linger_ms, bill.duration_ms, now);
        if let Some(duration_ms) = bill.duration_ms {
            let moved = bill.settled.max(bill.claimed.unwrap_or(0));
            let with_effects = bill.effects.iter().filter(|(_, rows)| *rows > 0).count();
            // A first batch has upkeep too, but an application that shares the database is better served by a low
            // first guess than by none.
            let did_upkeep = bill.did_upkeep || !self.has_learnt && self.share.is_lifted();
            self.sizer.round_trip_took(now.saturating_sub(bill.sent_at));
            self.sizer.database_took(duration_ms, moved, with_effects, did_upkeep);
        }
        if self.share.was_refused() && self.starts == 0 {
            self.sizer.start_small();
        }
        if !remaining.has_unclaimed {
            self.polling.answered(bill.kinds, false, self.next_poll_at(remaining, now), now);
        } else if bill.may_have_made_work || bill.claimed.is_some() && self.share.was_refused() {
            self.polling.poll_now();
        }
        self.has_learnt = true;
    }

    /// Takes in what a claim of size `asked` got, before the rest of its batch is [learnt](Self::learn) from.
    pub fn claimed(
        &mut self,
        asked: ClaimSize,
        got: (&[Claimed], &[(usize, &Kind)]),
        kinds: usize,
        remaining: &RemainingWork,
        now: u64,
    ) {
        let has_more = self.forecast.learn(asked, got.0, got.1);
        if asked.fills.is_none() {
            self.polling.answered(kinds, has_more, self.next_poll_at(remaining, now), now);
        }
    }

    /// The database struggled with a batch of `jobs`.
    pub fn overloaded(&mut self, jobs: usize) {
        self.sizer.halve(jobs);
    }

    /// A batch did not commit, so the time until now says nothing of the jobs that ran before it.
    pub fn batch_failed(&mut self, now: u64) {
        self.cpu.replied(now, 0, None, now);
    }

    /// The database says that the day's writes are spent.
    pub fn day_is_spent(&mut self) {
        self.writes.spend_all();
    }

    /// Jobs have gone back, or may have become startable.
    pub fn jobs_went_back(&mut self) {
        self.polling.jobs_went_back();
    }

    pub fn poll_now(&mut self) {
        self.polling.poll_now();
    }

    /// Its runner takes on nothing new from now on.
    pub fn close(&mut self, now: u64) {
        (self.time.claims_until, self.time.upkeep_until) =
            (self.time.claims_until.min(now), self.time.upkeep_until.min(now));
    }

    /// The other runners in the isolate now leave this one so many bytes.
    pub fn isolate_allows(&mut self, bytes: usize) {
        self.isolate_allows = Some(bytes);
    }

    #[must_use]
    pub fn pay_for_call(&mut self, now: u64) -> bool {
        self.last_sent_at = now;
        self.cpu.pay_for_batch();
        self.budget.meter().take_call()
    }

    /// Pays for a request to another runner. One that `hands_over` a duty may reach into the reserve.
    #[must_use]
    pub fn pay_for_request(&mut self, hands_over: bool) -> bool {
        (self.budget.allows_claims() || hands_over && !self.budget.is_spent()) && self.budget.meter().take_call()
    }

    /// When the results of an execution of `kind` should be written, now that it has ended. If it `has_effects` whose
    /// cost is not yet known, other jobs wait to hear of that.
    pub fn results_due_at(&mut self, kind: usize, has_effects: bool, now: u64) -> u64 {
        if has_effects && self.writes.expect_effects(kind) { now } else { now.saturating_add(self.linger_ms) }
    }

    /// Has the outbox sent at once if handlers have made results and effects faster than the database takes them.
    pub fn relieve(&mut self, jobs: &mut Jobs, now: u64) {
        if self.is_backed_up(jobs) {
            jobs.outbox.send_by(now);
        }
        if jobs.outbox.is_full() {
            // What is claimed beyond this would wait too long to start.
            self.sizer.hold_to(jobs.outbox.whole().settled());
        }
    }

    pub fn mode(&self, now: u64) -> Mode {
        match self.is_open_until(self.time.claims_until, now) {
            _ if self.budget.is_spent() => Mode::Closing,
            true => Mode::Open,
            false => Mode::Draining,
        }
    }

    /// The places of the kinds that a claim should ask for now.
    pub fn claimable(&self, jobs: &Jobs, now: u64) -> impl Iterator<Item = usize> {
        let is_stuck = jobs.slots.connections_stuck_since(now.saturating_sub(self.sizer.horizon_ms()));
        let must_wait = move |kind: usize| is_stuck && self.needs_connection(kind) || self.writes.must_wait(kind);
        self.affordable_kinds().filter(move |kind| !must_wait(*kind))
    }

    /// Whether a batch of nothing but steps should carry the claim that it was granted.
    pub fn polls_between_steps(&self, jobs: &Jobs, now: u64) -> bool {
        let poll_at = self.polling.due_at(self.claimable(jobs, now).count());
        now >= poll_at.unwrap_or(u64::MAX).min(self.polling.between_steps_at())
    }

    pub fn prepayment(&self, load: Load, claim: ClaimSize) -> Option<Prepayment> {
        self.share.prepayment(load.settled(), claim.jobs)
    }

    pub fn lessons(&self, prepayment: Option<Prepayment>) -> Lessons<'_> {
        let (effect_writes, kind_usage) = (self.writes.revised(), self.budget.estimates().to_store());
        Lessons { database_time: self.share.payment(prepayment), effect_writes, kind_usage }
    }

    /// The rows that the effects of one job of `kind` have been seen to write.
    pub fn effect_rows(&self, kind: usize) -> u64 {
        self.writes.estimate(kind)
    }

    /// Whether the day's allowance lets a job of `kind` go on enqueueing children.
    pub fn allows_children(&self, kind: usize) -> bool {
        self.writes.any_left() && !self.writes.must_wait(kind)
    }

    pub fn needs_connection(&self, kind: usize) -> bool {
        self.budget.estimates().needs_connection(kind)
    }

    /// This run's part of the calls that Cloudflare would still allow.
    pub fn calls_left(&self) -> u32 {
        self.budget.calls_left()
    }

    /// Whether they must all go to the effects of jobs that cannot run again.
    pub fn has_only_trials_left(&self) -> bool {
        self.budget.has_only_trials_left()
    }

    pub fn has_writes_left(&self) -> bool {
        self.writes.any_left()
    }

    pub fn last_sent_at(&self) -> u64 {
        self.last_sent_at
    }

    /// How many jobs and steps have been paid for.
    pub fn starts(&self) -> u64 {
        self.starts
    }

    pub fn new_work_at(&self) -> u64 {
        self.share.free_at()
    }

    /// Whether the last claim got all that it asked for, or jobs have been given back since.
    pub fn has_backlog(&self) -> bool {
        self.polling.has_backlog()
    }

    /// Whether the run could start a job of any kind.
    pub fn can_start_anything(&self, now: u64) -> bool {
        self.mode(now) == Mode::Open && self.cpu.allows_start() && !self.has_set_a_kind_aside()
    }

    /// Whether there seem to be jobs that a new run could start.
    pub fn leaves_jobs(&self, now: u64) -> bool {
        self.has_backlog() || self.has_set_a_kind_aside() || self.polling.due_at(0).is_some_and(|at| at <= now)
    }

    /// From when the slots are full of slow jobs, if they stay as they are.
    pub fn full_of_slow_jobs_at(&self, jobs: &Jobs) -> Option<u64> {
        let last_seated_at = jobs.slots.iter().map(|execution| execution.seated_at).max();
        last_seated_at.filter(|_| jobs.slots.are_full()).map(|moment| self.sizer.slow_from(moment))
    }

    fn has_means(&self) -> bool {
        self.budget.allows_claims() && self.cpu.allows_batches() && self.writes.any_left()
    }

    /// Whether the run could still take on new work before `deadline`, once its share of the database allows.
    fn is_open_until(&self, deadline: u64, now: u64) -> bool {
        !self.has_learnt || self.has_means() && now.max(self.share.free_at()) < deadline
    }

    /// Those whose next job would fit, and those of which the run has met no job.
    fn affordable_kinds(&self) -> impl Iterator<Item = usize> {
        let fits = |kind: usize, demand| self.budget.fitting(kind, demand) > 0;
        let lanes = self.polling.lanes();
        lanes
            .filter(move |(kind, lane)| !lane.is_given_up && lane.demand.is_none_or(|it| fits(*kind, it)))
            .map(|(kind, _)| kind)
    }

    fn has_set_a_kind_aside(&self) -> bool {
        self.affordable_kinds().count() < self.polling.lanes().count()
    }

    /// It is bounded by the costliest kind that the run has met, or before that by the cheapest that it might meet.
    fn claim_size(&self, jobs: &Jobs, load: Load, now: u64) -> ClaimSize {
        let met = || {
            let demands = self.polling.lanes().filter_map(|(kind, lane)| Some((kind, lane.demand?)));
            demands.filter(|(kind, demand)| self.budget.fitting(*kind, *demand) > 0)
        };
        let handlers = met().map(|(kind, demand)| self.budget.fitting(kind, demand)).min();
        let cheapest = || self.claimable(jobs, now).map(|kind| self.budget.fitting(kind, Default::default())).max();
        let costliest = met().map(|(kind, demand)| self.budget.reservation(kind, demand)).fold(Usage::NONE, Usage::max);
        let computable = met().map(|(kind, _)| self.cpu.work_within(kind, self.sizer.horizon_ms())).min();
        let next_kind = self.forecast.batch_to_fill(jobs).map(|held| held.kind).or(self.last_seated);
        let bounds = Bounds {
            handlers: (handlers.or_else(cheapest).unwrap_or(0).max(1) as usize).min(self.cpu.jobs_left(costliest)),
            computable: computable.unwrap_or(usize::MAX),
            jobs: self.writes.jobs_affordable().min(self.cpu.jobs_left(Usage::NONE)),
            bytes: self.cpu.bytes_left(),
            memory: self.memory(),
            has_backlog: self.polling.has_backlog(),
            needs_connections: next_kind.is_some_and(|kind| self.needs_connection(kind)),
        };
        self.forecast.size(jobs, load, &self.sizer, bounds, now)
    }

    /// For a run that has found no more jobs.
    fn next_poll_at(&self, remaining: &RemainingWork, now: u64) -> Option<u64> {
        let wait_ms = Some(self.poll_ms).filter(|ms| *ms > 0).into_iter().chain(remaining.next_period_in_ms).min();
        wait_ms.map(|ms| now.saturating_add(ms)).filter(|moment| *moment < self.time.claims_until)
    }

    fn is_backed_up(&self, jobs: &Jobs) -> bool {
        jobs.outbox.is_full() || jobs.outbox.whole().effectful >= self.sizer.most_effects().saturating_mul(2)
    }

    fn memory(&self) -> Memory {
        Memory { runs: self.budget.meter().runs(), isolate_allows: self.isolate_allows }
    }
}
