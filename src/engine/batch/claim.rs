//! What a batch's claim asks for, and what the run does with the jobs that it gets.

use super::{Sent, plan::BatchPlan};
use crate::{
    engine::{
        Setup,
        jobs::Jobs,
        scheduler::{ClaimSize, Prepayment, Purpose},
    },
    model::{Claimed, Error, Instant, Kind, Report, Return, Source, report},
    store::claim::{Ask, ByName, Granted},
};

/// A run that is too short for some jobs reads so many lanes for each job that it asks for.
const LANES_PER_FITTING_JOB: usize = 10;

/// `claimable` has the places of the kinds that the run could start.
pub fn ask<'a>(
    plan: &BatchPlan,
    claimable: &[usize],
    prepayment: Option<Prepayment>,
    daily_writes: u64,
    jobs: &'a Jobs,
    setup: &Setup,
    now: Instant,
) -> Ask<'a> {
    let size = plan.claim;
    let places = if let Purpose::Fills(kind) = &size.purpose { std::slice::from_ref(kind) } else { claimable };
    let kinds = || places.iter().filter_map(|place| setup.kinds.get(*place));
    let (slots_held, slow_queues) = if jobs.fairness.last_claimed().is_some() || size.purpose != Purpose::Usual {
        turns(size, jobs, now)
    } else {
        Default::default()
    };
    let time_left_ms = setup.time.short_time_left(now);
    let lanes_per_job = if time_left_ms.is_some() { LANES_PER_FITTING_JOB } else { 1 };
    let timeouts = kinds().filter(|kind| !kind.database_only).map(|kind| (kind.name.as_str(), kind.timeout_ms));
    Ask {
        kinds: kinds().map(|kind| kind.name.clone()).collect(),
        jobs: size.jobs,
        bytes: size.bytes,
        expects_to_fit: size.expects_to_fit,
        limited_jobs: size.limited_for_slots.saturating_add(size.limited_ahead),
        limited_ahead: size.limited_ahead,
        ahead_ms: size.ahead_ms,
        most_at_once: setup.most_at_once(),
        slots_held,
        slow_queues,
        to_outrank: if let Purpose::Rivals(rank) = size.purpose { Some((rank.priority, rank.slots)) } else { None },
        time_left_ms,
        is_wake: setup.source == Source::Wake,
        timeouts: time_left_ms.map(|_| timeouts.collect()).unwrap_or_default(),
        last_queue: jobs.fairness.last_claimed(),
        lanes: plan.upkeep.uses_directory.then(|| size.jobs.saturating_mul(lanes_per_job)),
        prepaid_ms: prepayment.map(|prepayment| prepayment.for_results_ms),
        price: prepayment.unwrap_or_default().for_claim,
        daily_writes,
        lease_ms: plan.lease_ms,
    }
}

/// The slots that each queue holds, and the most to take from each that is slow or may not have the spare slot.
#[inline(never)]
fn turns(size: ClaimSize, jobs: &Jobs, now: Instant) -> (ByName, ByName) {
    let name = |queue| jobs.fairness.name(queue);
    let waiting_in = |queue| jobs.prefetched.iter().filter(|held| held.queue == queue).count();
    let room_for =
        |queue| jobs.slots.free().max(1).saturating_mul(size.per_slot).saturating_sub(waiting_in(queue)) as u64;
    let at_work = jobs.queues_at_work();
    let slots_held = at_work.iter().map(|queue| {
        let slots = if size.is_for_rivals() { jobs.slots_held_by(*queue) } else { jobs.fairness.slots(*queue) };
        (name(*queue), slots as u64)
    });
    let most = if let Purpose::Spare { .. } = size.purpose {
        let holding = at_work.iter().map(|queue| name(*queue)).chain(jobs.slots.queues_elsewhere());
        holding.map(|name| (name, 0)).collect()
    } else {
        jobs.fairness.slow_queues(now).map(|queue| (name(queue), room_for(queue))).collect()
    };
    (slots_held.collect(), most)
}

/// The kind of each job, with its place in the run's list. Like the `kind` column, it ignores ASCII case.
pub fn kinds_of<'a>(jobs: &[Claimed], kinds: &'a [Kind]) -> Result<Vec<(usize, &'a Kind)>, Error> {
    let kind_of = |job: &Claimed| {
        let found = kinds.iter().enumerate().find(|(_, kind)| kind.name.eq_ignore_ascii_case(&job.kind));
        found.ok_or_else(|| Error::Database(format!("the claim returned a job of kind {:?}", job.kind)))
    };
    jobs.iter().map(kind_of).collect()
}

#[inline(never)]
pub fn receive(
    granted: Granted,
    kinds: Vec<(usize, &Kind)>,
    sent: &Sent,
    jobs: &mut Jobs,
    counts: &mut Report,
    now: Instant,
) {
    let lease = sent.lease(now);
    report::add(&mut counts.claimed, granted.jobs.len());
    report::add(&mut counts.reclaimed, granted.jobs.iter().filter(|job| job.extras.reclaimed).count());
    for (ticket, queue) in granted.stale {
        jobs.outbox.give_back_claim(ticket, lease, queue, Return::Abandon);
    }
    if let Some(last) = granted.jobs.last().filter(|_| !matches!(sent.plan.claim.purpose, Purpose::Fills(_))) {
        jobs.fairness.claimed_last(&last.queue);
    }
    let deadlines = sent.plan.claim.start_deadlines(&granted.jobs, sent.sent_at);
    jobs.receive(granted.jobs.into_iter().zip(kinds).zip(deadlines), lease);
}
