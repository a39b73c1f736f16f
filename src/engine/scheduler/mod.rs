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

mod admission;
mod budget;
mod claim_size;
mod cpu;
mod estimates;
mod grant;
mod limits;
mod memory;
mod polling;
mod room;
mod share;
mod sizer;
mod starts;
mod writes;

use super::{
    Setup, Timetable,
    jobs::{CONNECTIONS, Held, Jobs, Load},
};
use crate::{
    meter::Meter,
    model::{Claimed, Instant, Kind, Usage},
    store::upkeep::RemainingWork,
};
use admission::Admission;
pub(crate) use budget::can_begin_run;
use claim_size::{Bounds, Forecast};
pub use claim_size::{ClaimSize, Purpose};
pub use grant::{Bill, Grant, Lessons, Mode, Outlook};
pub use limits::{Limits, RUNS_AT_ONCE, Slices};
use memory::Memory;
use polling::Polling;
pub use room::Room;
use share::DatabaseShare;
pub use share::Prepayment;
use sizer::BatchSizer;
pub use starts::{Permit, Seating};

/// How soon a runner asks again whether its isolate has memory for a claim.
const MEMORY_POLL_MS: u64 = 50;
/// A runner that has no job stays this long for the database's share. After that, the dispatcher keeps the time.
const SHARE_WAIT_MS: u64 = 1000;
const LONGEST_LEASE_MS: u64 = 3_600_000;

pub struct Scheduler {
    time: Timetable,
    limits: Limits,
    lease_ms: u64,
    poll_ms: u64,
    admission: Admission,
    share: DatabaseShare,
    sizer: BatchSizer,
    polling: Polling,
    forecast: Forecast,
    isolate_allows: Option<usize>,
    meter_version: u64,
    /// The kind of the last job that took a slot.
    last_seated: Option<usize>,
    last_sent_at: Instant,
    is_closed: bool,
    /// Whether a batch has committed. However short the run, its first batch claims.
    has_learnt: bool,
}

impl Scheduler {
    pub(crate) fn new(setup: &Setup, meter: Meter) -> Self {
        Self {
            time: setup.time,
            limits: setup.limits,
            lease_ms: setup.settings.lease_ms,
            poll_ms: setup.settings.poll_ms,
            meter_version: meter.version(),
            admission: Admission::new(setup, meter),
            share: DatabaseShare::new(setup.settings.database_share),
            sizer: BatchSizer::new(),
            polling: Polling::new(),
            forecast: Forecast::new(),
            isolate_allows: None,
            last_seated: None,
            last_sent_at: Instant::LONG_AGO,
            is_closed: false,
            has_learnt: false,
        }
    }

    /// The batch may carry at most `most_results` with effects and as many without, and none with effects unless it
    /// `may_risk_effects`.
    pub fn grant(&self, jobs: &Jobs, most_results: usize, may_risk_effects: bool, now: Instant) -> Grant {
        let Self { admission: Admission { budget, cpu, writes, .. }, sizer, polling, .. } = self;
        // Effects that are sent a few at a time would take more calls than the reserve has.
        let effects = if budget.allows_claims() { sizer.most_effects() } else { sizer.most_results() };
        let effects = if may_risk_effects { effects.min(most_results) } else { 0 };
        let results = sizer.most_results().min(most_results);
        let load = if jobs.outbox.is_empty() { Load::default() } else { jobs.outbox.next_load(results, effects) };

        let (mode, kinds, new_work_at) = (self.mode(now), self.claimable(jobs, now), self.share.free_at());
        let may_claim = mode == Mode::Open && !kinds.is_empty();
        let claim = if may_claim { self.claim_size(jobs, load, &kinds, now) } else { ClaimSize::default() };
        let poll_at = polling.due_at(kinds.len());
        let gap_ms = budget.gap_ms(jobs.slots.over_at(now) - self.last_sent_at).max(cpu.gap_ms());
        // A lease is renewed when a quarter of it is spent.
        let lease_ms = gap_ms.saturating_mul(4).min(LONGEST_LEASE_MS).max(self.lease_ms);
        // Other jobs may be waiting for these results, so they are held back only if the calls would not last.
        let is_prompt = gap_ms == 0 || budget.has_a_batch_for_each(jobs.unfinished().count());
        let results_gap_ms = if is_prompt { cpu.gap_ms() } else { gap_ms };
        // From then on the connections count as stuck, and a claim asks for jobs that need none.
        let stuck_at = jobs.slots.connections_ran_out_at().map(|at| at + sizer.horizon_ms() + 1);
        let memory_at = claim.lacks_memory.then(|| now + MEMORY_POLL_MS);
        let spare_at = jobs.slots.spare_is_free().then(|| self.slow_from(jobs));
        let polls_until = self.time.polls_until.max(now + SHARE_WAIT_MS).min(self.time.claims_until);
        let changes = [stuck_at, memory_at, spare_at, Some(self.time.claims_until)].into_iter().flatten();
        Grant {
            mode,
            new_work_at,
            kinds,
            claim,
            claim_at: poll_at.filter(|_| claim.is_urgent && !claim.lacks_memory).map(|at| at.max(new_work_at)),
            will_poll: poll_at.is_some_and(|at| at.max(new_work_at) < polls_until),
            polls_between_steps: poll_at.is_some_and(|at| now >= at) || now >= polling.between_steps_at(),
            starts: self.admission.starts,
            allows_upkeep: self.is_open_until(self.time.upkeep_until, now),
            pruning_rows: writes.pruning_rows(self.limits.slices.upkeep_rows),
            carries_progress: writes.any_left(),
            allows_progress: writes.any_left() && budget.allows_progress() && cpu.allows_progress(),
            load,
            results_at: self.last_sent_at + results_gap_ms,
            lease_ms,
            sign_of_life_at: self.last_sent_at + lease_ms / 2,
            ask_again_at: changes.filter(|at| *at > now).fold(Instant::NEVER, Instant::min),
        }
    }

    /// For a batch that carries `load` and `claim`: what it pays in advance, and what it tells other runs.
    pub fn lessons(&self, load: Load, claim: ClaimSize) -> Lessons<'_> {
        let prepayment = self.share.prepayment(load.settled(), claim.jobs);
        let (effect_writes, kind_usage) =
            (self.admission.writes.revised(), self.admission.budget.estimates().to_store());
        Lessons { prepayment, database_time: self.share.payment(prepayment), effect_writes, kind_usage }
    }

    /// Takes in a batch that has committed, once the jobs that it settled have left `jobs`.
    pub fn learn(&mut self, bill: &Bill, remaining: &RemainingWork, jobs: &Jobs, now: Instant) {
        let Admission { budget, cpu, writes, starts, .. } = &mut self.admission;
        if let (false, Some(stored)) = (self.has_learnt, &remaining.kind_usage) {
            budget.recall(stored);
        }
        budget.count_only_starts(jobs.started().filter(|held| held.is_unrepeatable).count());
        writes.learn(remaining, bill.rows_written, &bill.effects, jobs.started().map(|held| held.kind));
        cpu.replied(
            bill.sent_at,
            if bill.may_have_lingered { self.limits.linger_ms } else { 0 },
            bill.duration_ms,
            now,
        );
        self.share.learn(bill, remaining, now);
        // A first batch has upkeep too, but an application that shares the database is better served by a low first
        // guess than by none.
        self.sizer.learn(bill, bill.did_upkeep || !self.has_learnt && self.share.is_lifted(), now);
        if self.share.was_refused() && *starts == 0 {
            self.sizer.start_small();
        }
        self.polling.has_backlog |= bill.has_given_back;
        if !remaining.has_unclaimed {
            self.polling.answered(bill.kinds, false, self.next_poll_at(remaining, now));
        } else if bill.may_have_made_work || bill.claimed.is_some() && self.share.was_refused() {
            self.polling.poll_now();
        }
        self.has_learnt = true;
    }

    /// Takes in the jobs, with their kinds, that a claim of size `asked` got. The rest of its `bill` follows.
    pub fn claimed(
        &mut self,
        asked: ClaimSize,
        got: (&[Claimed], &[(usize, &Kind)]),
        bill: &Bill,
        remaining: &RemainingWork,
        now: Instant,
    ) {
        let has_more = self.forecast.learn(asked, got.0, got.1);
        self.polling.claimed(asked.purpose, bill, has_more, self.next_poll_at(remaining, now), now);
    }

    /// A runner that has claimed a job which needs a whole run closes, so that a new run takes that job or the others.
    pub fn received(&mut self, jobs: &Jobs, now: Instant) {
        let needs_a_run = |held: &Held| held.is_suspect() || now + held.timeout_ms >= self.time.works_until;
        if self.time.is_replaceable && jobs.prefetched.iter().any(needs_a_run) {
            self.close(now);
        }
    }

    /// `crowd` has the queues that hold the other runners' slots, if those are all full.
    pub fn keep_spare(&mut self, jobs: &mut Jobs, crowd: Option<Vec<String>>) {
        let had_spare = jobs.slots.spare_is_free();
        jobs.slots.keep_spare(crowd);
        if had_spare && !jobs.slots.spare_is_free() {
            self.polling.poll_now();
        }
    }

    /// A runner that could no longer start whatever it is asked for closes too, and so does a cramped one that `owes_poll`.
    pub fn review(&mut self, jobs: &Jobs, owes_poll: bool, now: Instant) {
        if self.time.is_replaceable && self.has_learnt && !self.is_closed {
            let admission = &self.admission;
            let is_spent = self.mode(now) != Mode::Open || !admission.cpu.allows_start();
            let is_cramped = || matches!(self.outlook(jobs, now).room, Room::Cramped(from) if now >= from);
            if is_spent || admission.has_set_a_kind_aside() || owes_poll && is_cramped() {
                self.close(now);
            }
        }
    }

    /// Its runner has been told of new jobs, and is to keep polling for `ms`.
    pub fn asked_to_poll(&mut self, ms: u64, now: Instant) {
        self.time.polls_until = now + ms;
        self.polling.hear_news(now);
    }

    /// A batch did not commit, so the time until now says nothing of the jobs that ran before it.
    pub fn batch_failed(&mut self, now: Instant) {
        self.admission.cpu.replied(now, 0, None, now);
    }

    /// The database struggled with a batch of `jobs`.
    pub fn overloaded(&mut self, jobs: usize) {
        self.sizer.halve(jobs);
    }

    pub fn day_is_spent(&mut self) {
        self.admission.writes.spend_all();
    }

    /// Something has happened that may have made jobs startable.
    pub fn poll_now(&mut self) {
        self.polling.poll_now();
    }

    /// Its runner takes on nothing new from now on.
    pub fn close(&mut self, now: Instant) {
        self.is_closed = true;
        // Whatever it would have found is for another run to look for.
        self.polling.poll_now();
        self.time.claims_until = self.time.claims_until.min(now);
        self.time.upkeep_until = self.time.upkeep_until.min(now);
    }

    /// The other runners in the isolate now leave this one so many bytes.
    pub fn isolate_allows(&mut self, bytes: usize) {
        self.isolate_allows = Some(bytes);
    }

    #[must_use]
    pub fn pay_for_call(&mut self, now: Instant) -> bool {
        self.last_sent_at = now;
        self.admission.cpu.pay_for_batch();
        self.meter().take_call()
    }

    pub fn mode(&self, now: Instant) -> Mode {
        match self.is_open_until(self.time.claims_until, now) {
            _ if self.admission.budget.is_spent() => Mode::Closing,
            true => Mode::Open,
            false => Mode::Draining,
        }
    }

    pub fn outlook(&self, jobs: &Jobs, now: Instant) -> Outlook {
        let (admission, polling) = (&self.admission, &self.polling);
        let room = if self.is_closed { Room::Closed } else { Room::of(jobs, self.memory(), self.slow_from(jobs)) };
        let leaves_jobs = match room {
            // Its claims say nothing of the queues that hold slots. If it has no job, the runners that do see to those.
            Room::Spare(_) => !jobs.slots.is_empty(),
            _ => polling.has_backlog || polling.due_at(admission.kinds()).is_some_and(|at| at <= now),
        };
        Outlook {
            room,
            leaves_jobs,
            has_writes_left: admission.writes.any_left(),
            starts: admission.starts,
            new_work_at: self.share.free_at(),
        }
    }

    /// Whether the last claim got all that it asked for, or jobs have been given back since.
    pub fn has_backlog(&self) -> bool {
        self.polling.has_backlog
    }

    /// This run's part of the calls that Cloudflare would still allow.
    pub fn calls_left(&self) -> u32 {
        self.admission.budget.calls_left()
    }

    pub fn calls_to_spare(&self) -> u32 {
        self.admission.budget.calls_to_spare()
    }

    /// Whether they must all go to the effects of jobs that cannot run again.
    pub fn has_only_trials_left(&self) -> bool {
        self.admission.budget.has_only_trials_left()
    }

    /// The rows that the effects of one job of `kind` have been seen to write.
    pub fn effect_rows(&self, kind: usize) -> u64 {
        self.admission.writes.estimate(kind)
    }

    /// How many jobs it can run at once, if they may be of any kind.
    pub fn usable_slots(&self, jobs: &Jobs) -> usize {
        let any_needs_connection = (0..self.admission.kinds()).any(|kind| self.needs_connection(kind));
        if any_needs_connection { jobs.slots.size().min(CONNECTIONS) } else { jobs.slots.size() }
    }

    pub fn needs_connection(&self, kind: usize) -> bool {
        self.admission.budget.estimates().needs_connection(kind)
    }

    /// Whether the run could still take on new work before `deadline`, once its share of the database allows.
    fn is_open_until(&self, deadline: Instant, now: Instant) -> bool {
        !self.has_learnt || self.admission.is_open() && now.max(self.share.free_at()) < deadline
    }

    fn claimable(&self, jobs: &Jobs, now: Instant) -> Vec<usize> {
        let wants_spare = jobs.slots.spare_is_free() && (self.polling.has_news_for_spare() || jobs.slots.free() == 0);
        let is_stuck = jobs.slots.connections_stuck_since(now - self.sizer.horizon_ms()) && !wants_spare;
        let must_wait = |kind: usize| is_stuck && self.needs_connection(kind) || self.admission.writes.must_wait(kind);
        self.admission.affordable_kinds().filter(|kind| !must_wait(*kind)).collect()
    }

    fn claim_size(&self, jobs: &Jobs, load: Load, kinds: &[usize], now: Instant) -> ClaimSize {
        let Admission { cpu, writes, .. } = &self.admission;
        let next_kind = self.forecast.batch_to_fill(jobs).map(|held| held.kind).or(self.last_seated);
        let bounds = Bounds {
            handlers: self.admission.handlers(kinds),
            computable: cpu.work_within(self.sizer.horizon_ms()),
            jobs: writes.jobs_affordable().min(cpu.jobs_left(Usage::NONE)).min(self.share.most_jobs()),
            bytes: cpu.bytes_left(),
            memory: self.memory(),
            has_backlog: self.polling.has_backlog,
            needs_connections: next_kind.is_some_and(|kind| self.needs_connection(kind)),
        };
        let usual = self.forecast.size(jobs, load, &self.sizer, bounds, now);
        // A claim that has no bytes was held back for another reason than the slots.
        let (may_claim, has_news) = (usual.bytes > 0, self.polling.has_news_for_spare());
        let is_for_spare = jobs.slots.spare_is_free() && jobs.slots.are_full() && now >= self.slow_from(jobs);
        let spare = (may_claim && is_for_spare).then(|| room::claim_for_spare(usual));
        let rivals =
            || (may_claim && now >= self.polling.between_steps_at()).then(|| room::claim_for_rivals(usual, jobs))?;
        match spare {
            Some(spare) if has_news => spare,
            _ if usual.jobs > 0 => usual,
            _ => rivals().or(spare).unwrap_or(usual),
        }
    }

    /// From when all the jobs in the slots count as slow.
    fn slow_from(&self, jobs: &Jobs) -> Instant {
        let last_seated_at = jobs.slots.iter().map(|execution| execution.seated_at).max();
        last_seated_at.map_or(Instant::LONG_AGO, |moment| self.sizer.slow_from(moment))
    }

    /// For a run that has found no more jobs.
    fn next_poll_at(&self, remaining: &RemainingWork, now: Instant) -> Option<Instant> {
        let wait_ms = Some(self.poll_ms).filter(|ms| *ms > 0).into_iter().chain(remaining.next_period_in_ms).min();
        wait_ms.map(|ms| now + ms).filter(|moment| *moment < self.time.polls_until.min(self.time.claims_until))
    }

    fn memory(&self) -> Memory {
        Memory { runs: self.meter().runs(), isolate_allows: self.isolate_allows }
    }

    fn meter(&self) -> &Meter {
        self.admission.budget.meter()
    }
}
