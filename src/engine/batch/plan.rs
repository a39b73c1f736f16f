//! Whether a batch should go now, and what it should do.

use super::{Decision, Parts, heartbeats::next_renewal};
use crate::{
    engine::{
        jobs::{Jobs, Load, Phase},
        scheduler::{ClaimSize, Grant, Mode},
        steps,
        upkeep::UpkeepWork,
    },
    model::Instant,
};

#[derive(Clone, Copy)]
pub struct BatchPlan {
    /// What it writes of the outbox.
    pub load: Load,
    pub claim: ClaimSize,
    pub upkeep: UpkeepWork,
    /// It admits and claims because its runner was asked to.
    pub polls: bool,
    pub lease_ms: u64,
    pub releases_alert: bool,
    pub ends_run: bool,
}

pub fn plan(parts: &mut Parts, now: Instant) -> Decision<(BatchPlan, Grant)> {
    let Parts { setup, jobs, scheduler, upkeep, alerts, progress, lookout, .. } = parts;
    // Handlers that have just been resumed may be about to commit again. If they missed this batch, they and the others
    // would take turns from then on, and every step would cost two round trips.
    let resumed_at = jobs.suspended.last_answered_at() + steps::LINGER_MS;
    if now < resumed_at && is_at_work(jobs) {
        return Decision::WaitUntil(resumed_at);
    }
    let renews_at = next_renewal(jobs);
    // A heartbeat would be lost with the effects that spoil its batch, and the search for those can outlast a lease.
    let renews_first = jobs.outbox.bisection.is_open && renews_at.is_some_and(|at| now >= at);
    let grant = scheduler.grant(jobs, progress.most_verdicts(), !renews_first, now);
    upkeep.take_up_tick(setup.declaration.as_ref(), &grant);

    let poll_at = lookout.as_ref().and_then(|lookout| lookout.poll_at()).filter(|_| grant.mode == Mode::Open);
    let polls = poll_at.is_some_and(|at| now >= at || upkeep.is_first());
    let upkeep_work = upkeep.work(&grant, polls);
    let is_done = !upkeep.is_first() && !upkeep_work.any() && poll_at.is_none() && is_last(jobs, &grant);

    let new_work_at = upkeep_work.any().then_some(Instant::LONG_AGO).or(poll_at);
    let due_at = [
        (upkeep.is_first() || is_done).then_some(Instant::LONG_AGO),
        new_work_at.map(|at| at.max(grant.new_work_at)),
        grant.claim_at,
        marks_due_at(jobs),
        results_due_at(jobs, &grant),
        renews_at,
        progress
            .due_at()
            .filter(|_| grant.allows_progress && jobs.has_executions())
            .map(|at| at.max(grant.new_work_at)),
        Some(grant.sign_of_life_at),
    ];
    let due_at = due_at.into_iter().flatten().fold(Instant::NEVER, Instant::min);
    if now < due_at {
        return Decision::WaitUntil(due_at.min(grant.ask_again_at));
    }

    let Grant { load, claim, lease_ms, .. } = grant;
    let releases_alert = is_done && alerts.will_wait(&setup.alerts, &jobs.outbox, load, now);
    // A run that can still claim stays to send its alert.
    let ends_run = is_done && !(releases_alert && claim.jobs > 0);
    let plan = BatchPlan { load, claim, upkeep: upkeep_work, polls, lease_ms, releases_alert, ends_run };
    let is_only_steps = load.settled() > 0 && !upkeep_work.any() && jobs.outbox.is_only_steps(load);
    let reads_crowd_first = lookout.as_ref().is_some_and(|lookout| lookout.must_read_crowd(jobs));
    let plan = if ends_run || now < grant.new_work_at {
        // Nobody would be left to run what the last batch claimed. And new work waits for the database's share.
        BatchPlan { claim: ClaimSize::default(), upkeep: upkeep.none(), polls: false, ..plan }
    } else if claim.lacks_memory || reads_crowd_first || is_only_steps && !grant.polls_between_steps {
        BatchPlan { claim: ClaimSize::default(), ..plan }
    } else {
        plan
    };
    Decision::Send((plan, grant))
}

/// A job or a step that waits for its mark has been paid for, and its time is running.
fn marks_due_at(jobs: &Jobs) -> Option<Instant> {
    let mut executions = jobs.slots.iter();
    executions
        .any(|execution| execution.phase() == Phase::Marking || execution.stepping.waits_for_mark())
        .then_some(Instant::LONG_AGO)
}

/// Results wait a little for those of the jobs at work, and longer when calls are short. Jobs that go back
/// unstarted do not, since another run could be starting them.
fn results_due_at(jobs: &Jobs, grant: &Grant) -> Option<Instant> {
    if grant.load == Load::default() {
        return None;
    }
    if is_at_work(jobs) && !jobs.outbox.has_unstarted() {
        Some(jobs.outbox.due_at()?.max(grant.results_at))
    } else {
        Some(Instant::LONG_AGO)
    }
}

/// Whether any handler can get further without a batch.
fn is_at_work(jobs: &Jobs) -> bool {
    jobs.slots.iter().any(|execution| !execution.stepping.waits_for_the_run())
}

/// Whether the run has nothing to do once the grant's load is written.
fn is_last(jobs: &Jobs, &Grant { mode, load, claim, will_poll, .. }: &Grant) -> bool {
    let is_drained = jobs.unfinished().next().is_none() && load == jobs.outbox.whole();
    let may_find_more = claim.jobs > 0 && (!jobs.outbox.is_empty() || will_poll);
    // Only D1's reply says what effects wrote, and it takes one more batch to charge that to the day.
    let is_countable = load.effectful == 0 || mode == Mode::Closing;
    is_drained && is_countable && !may_find_more
}
