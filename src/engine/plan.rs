//! Whether a batch should go now, and what it should do.

use super::{
    State,
    claims::ClaimCapacity,
    heartbeats::next_renewal,
    jobs::{Load, MOST_JOBS, Phase},
    steps,
    team::TeamWork,
    upkeep::Chores,
};

/// How soon a runner asks again whether its isolate has memory for a claim.
const MEMORY_POLL_MS: u64 = 50;

#[derive(Clone, Copy)]
pub struct Plan {
    /// What it writes of the outbox.
    pub load: Load,
    pub capacity: ClaimCapacity,
    pub chores: Chores,
    pub team: TeamWork,
    pub releases_alert: bool,
    pub ends_run: bool,
}

impl Plan {
    /// How many jobs its time is estimated by. A claim also stands for its results, which take about twice as long.
    pub fn jobs(&self) -> usize {
        self.capacity.jobs.saturating_mul(3).max(self.load.settled())
    }
}

/// The next batch, if there is a reason for one now. Unless it `may_end`, it writes results as any other batch does.
pub fn next(state: &State, may_end: bool, now: u64) -> Option<Plan> {
    let State { jobs, budget, upkeep, .. } = state;
    let load = next_load(state, now);
    let (mut capacity, mut chores) = (capacity(state, load, now), upkeep.chores(budget, now));
    let mut team = state.team.as_ref().map_or_else(TeamWork::default, |team| team.work(jobs, now));
    let is_about_to_look = state.team.as_ref().is_some_and(|team| team.is_about_to_look(now));
    (chores.admits, chores.is_fresh_look) = (chores.admits || team.looks, chores.is_fresh_look || team.looks);
    let is_done = may_end && !chores.any() && !is_about_to_look && is_last(state, load, capacity, now);
    let releases_alert = is_done && state.alerts.will_wait(&state.setup.alerts, &jobs.outbox, load, now);
    // A run that can still claim stays to send its alert.
    let ends_run = is_done && !(releases_alert && capacity.jobs > 0);
    // Nobody would be left to run what the last batch claimed. And new work waits for the database's share.
    if ends_run || now < budget.share.free_at() {
        (capacity, chores, team) = Default::default();
    }
    let is_due = |moment: Option<u64>| moment.is_some_and(|moment| now >= moment);
    let is_only_steps = load.settled() > 0 && jobs.outbox.is_only_steps(load) && !chores.any();
    if capacity.lacks_memory || is_only_steps && state.claims.has_just_looked(now) && !is_due(look_at(state, now)) {
        capacity = ClaimCapacity::default();
    }
    let is_needed = upkeep.is_first()
        || is_done
        || chores.any()
        || team.counts
        || capacity.is_urgent && is_due(look_at(state, now))
        || jobs.slots.in_phase(Phase::Marking).next().is_some()
        || load != Load::default() && is_due(results_due_at(state, now))
        || is_due(next_renewal(jobs, budget, now))
        || is_due(state.progress.due_at(budget)) && !jobs.slots.is_empty()
        || is_due(sign_of_life_at(state));
    is_needed.then_some(Plan { load, capacity, chores, team, releases_alert, ends_run })
}

/// The moments at which time alone may give a reason for a batch.
#[inline(never)]
pub fn deadlines(state: &State, now: u64) -> impl Iterator<Item = u64> {
    let State { jobs, budget, .. } = state;
    let of_work =
        [look_at(state, now), results_due_at(state, now), next_renewal(jobs, budget, now), sign_of_life_at(state)];
    // From then on the connections count as stuck, and a claim looks for jobs that need none.
    let stuck_at = jobs.slots.connections_ran_out_at().map(|moment| jobs.pace.no_longer_lately_at(moment));
    let wants_memory = jobs.isolate_allows.is_some() && capacity(state, next_load(state, now), now).lacks_memory;
    let memory_at = wants_memory.then(|| now.saturating_add(MEMORY_POLL_MS));
    of_work
        .into_iter()
        .chain([stuck_at, memory_at, state.progress.due_at(budget)])
        .flatten()
        .chain([budget.share.free_at(), budget.time.claims_until])
}

fn next_load(State { jobs, budget, progress, .. }: &State, now: u64) -> Load {
    if jobs.outbox.is_empty() {
        return Load::default();
    }
    // With hardly any calls left, a long batch is better than results that are never written.
    let (plain, effects) = if budget.calls.allow_chore() {
        let most = progress.most_verdicts();
        (jobs.pace.batch_results().min(most), jobs.pace.batch_effects().min(most))
    } else {
        (MOST_JOBS, MOST_JOBS)
    };
    let may_carry_effects =
        jobs.slots.iter().all(|slot| slot.stepping.waits_for_commit()) || budget.calls.allow_effects_beside_jobs();
    // A heartbeat would be lost with the effects that spoil its batch, and the search for those can outlast a lease.
    let renews_first = jobs.outbox.search.is_open && next_renewal(jobs, budget, now).is_some_and(|at| now >= at);
    jobs.outbox.next_load(plain, if may_carry_effects && !renews_first { effects } else { 0 })
}

fn capacity(State { setup, jobs, budget, claims, upkeep, .. }: &State, load: Load, now: u64) -> ClaimCapacity {
    // However short the run, its first batch claims.
    let deadline = if upkeep.is_first() { u64::MAX } else { budget.time.claims_until };
    let is_open =
        budget.allows_new_work_before(deadline, now) && claims.kinds(setup, jobs, budget, now).next().is_some();
    if is_open { claims.capacity(jobs, budget, load, now) } else { ClaimCapacity::default() }
}

fn look_at(State { setup, jobs, budget, claims, .. }: &State, now: u64) -> Option<u64> {
    claims.look_at(claims.kinds(setup, jobs, budget, now).count())
}

/// A run that is silent for a whole lease is taken for dead, even if it only waits for its share or for a period.
fn sign_of_life_at(State { setup, budget, .. }: &State) -> Option<u64> {
    (!budget.calls.are_short()).then(|| budget.calls.last_sent_at().saturating_add(setup.settings.lease_ms / 2))
}

/// Results wait a little for those of running jobs, and longer when calls are short.
fn results_due_at(State { jobs, budget, .. }: &State, now: u64) -> Option<u64> {
    if jobs.outbox.is_empty() {
        return None;
    }
    if jobs.slots.is_empty() {
        return Some(0);
    }
    if let Some(moment) = steps::commits_due_at(jobs) {
        return Some(moment);
    }
    Some(jobs.outbox.due_at()?.max(budget.calls.next_for_results(jobs.over_at(&budget.time, now))))
}

/// Whether the run has nothing to do once `load` is written.
fn is_last(state: &State, load: Load, capacity: ClaimCapacity, now: u64) -> bool {
    let State { jobs, budget, upkeep, .. } = state;
    let is_drained = jobs.unfinished().next().is_none() && load == jobs.outbox.whole();
    let will_look = look_at(state, now).is_some_and(|moment| moment < budget.time.claims_until);
    let may_find_more = capacity.jobs > 0 && (!jobs.outbox.is_empty() || will_look);
    // Only D1's reply says what effects wrote, and it takes one more batch to charge that to the day.
    let is_countable = load.effectful == 0 || !budget.calls.allow_two_batches();
    !upkeep.is_first() && is_drained && is_countable && !may_find_more
}
