//! What a run takes from a batch that was applied.

use super::{Notice, State, batch::Sent, held_part::HeldPart, jobs::lose, steps};
use crate::{
    db::Reply,
    model::{Claimed, Error, Kind, Return, report},
    store::{claim::Granted, upkeep::RemainingWork},
};

/// `is_whole` says that `reply` is the batch's own, and not what could be read again after that was lost.
pub fn landed(state: &mut State, sent: &Sent, reply: &Reply, is_whole: bool, now: u64) -> Result<(), Error> {
    let mut bill = if is_whole { sent.bill(&state.jobs.outbox, reply) } else { sent.estimated_bill(state) };
    let is_only_steps = sent.held.is_none() || state.jobs.outbox.is_only_steps(sent.plan.load);
    if let Some(held) = &sent.held {
        held_landed(state, sent, held, reply, is_whole, now)?;
    }
    // Only now, when the payloads of the jobs that were settled have made room.
    let granted = sent.claim.as_ref().map(|claim| claim.read(reply)).transpose()?;
    if is_whole {
        bill.jobs = bill.jobs.max(granted.as_ref().map_or(0, |granted| granted.jobs.len()));
        measure_pace(state, sent, bill.jobs, reply, now);
    } else {
        state.counts.rows_written = state.counts.rows_written.saturating_add(bill.rows_written);
    }
    (state.reported, state.reported_at, state.alerts) = (sent.reported, sent.sent_at, sent.alerts.clone());
    sent.schedules.add_notices(reply, &mut state.notices)?;
    let Some(remaining) = &sent.remaining else { return tell_team(state, sent, reply, now) };
    let (remaining, chores) = (remaining.only(reply)?, sent.plan.chores);
    state.upkeep.schedules.landed(chores.schedules, &sent.schedules, reply)?;
    state.budget.observe(&bill, &remaining, state.jobs.started_kinds(), now);

    if let Some(granted) = granted {
        claimed(state, sent, granted, &remaining, now)?;
        // Others may have taken what it claimed, so a short claim does not show that nothing else is due.
        if !is_whole && now >= sent.lease(now).ends_at() {
            state.claims.look_now();
        }
    } else if chores.admits || chores.schedules.fires || sent.plan.releases_alert || !is_only_steps {
        state.claims.look_now();
    }
    tell_team(state, sent, reply, now)?;
    state.upkeep.landed(chores, sent.starts, remaining, &state.budget);
    Ok(())
}

/// Even the last batch can make a due time, which the runner must see to.
fn tell_team(state: &mut State, sent: &Sent, reply: &Reply, now: u64) -> Result<(), Error> {
    let (Some(team), Some(rows)) = (&mut state.team, &sent.team) else { return Ok(()) };
    let left_jobs = sent.claim.is_some() && state.claims.left_jobs();
    team.landed(sent.plan.team, rows, reply, left_jobs, &state.jobs, now)
}

#[inline(never)]
fn held_landed(
    state: &mut State,
    sent: &Sent,
    held: &HeldPart,
    reply: &Reply,
    is_whole: bool,
    now: u64,
) -> Result<(), Error> {
    let load = sent.plan.load;
    steps::landed(state, load, held.steps.as_ref(), reply, now)?;
    let State { jobs, budget, claims, counts, kind_counts, notices, .. } = state;
    for item in jobs.outbox.items(load) {
        if let Some((state, error)) = item.verdict.bad_end() {
            notices.push_back(Notice::JobEnded { job: item.held.job.clone(), state, error: error.into() });
        }
    }
    (*counts, *kind_counts) = (counts.plus(&held.tally.added), held.tally.kinds.clone());
    if load.returned > 0 {
        claims.jobs_went_back();
    }
    jobs.outbox.landed(load);
    // Renewals and marks are safe to repeat, so after a lost reply they are simply still due.
    if is_whole {
        let lost = held.heartbeats.landed(jobs, reply, sent.lease(now))?;
        lose(jobs, &lost, budget, now);
    }
    Ok(())
}

fn measure_pace(State { jobs, budget, upkeep, .. }: &mut State, sent: &Sent, moved: usize, reply: &Reply, now: u64) {
    jobs.pace.round_trip_took(now.saturating_sub(sent.sent_at));
    // The time that chores take says nothing about jobs, but an application that shares the database is better served
    // by a first guess than by none.
    let had_chores = sent.plan.chores.any() && (!upkeep.is_first() || budget.share.is_lifted());
    jobs.pace.database_took(reply.duration_ms, moved, sent.plan.load.effectful, had_chores);
}

fn claimed(state: &mut State, sent: &Sent, granted: Granted, remaining: &RemainingWork, now: u64) -> Result<(), Error> {
    let State { setup, jobs, budget, claims, counts, .. } = state;
    let poll_ms = Some(setup.settings.poll_ms).filter(|ms| *ms > 0);
    let was_over_share = sent.prepaid_ms.is_some_and(|prepaid_ms| remaining.busy_for_ms as f64 > prepaid_ms);
    let was_held_back = was_over_share && budget.share.must_check();
    budget.share.claimed(was_held_back);
    if was_held_back && counts.claimed == 0 {
        jobs.pace.start_small();
    }
    let wait_ms = [poll_ms, remaining.next_period_in_ms, was_held_back.then_some(0)].into_iter().flatten().min();
    let wait_ms = wait_ms.filter(|ms| now.saturating_add(*ms) < budget.time.claims_until);
    let poll_at = wait_ms.map(|ms| now.saturating_add(ms));
    match sent.plan.capacity.fills {
        Some(kind) => claims.filled(kind),
        None => claims.granted(&granted, sent.plan.capacity, sent.kinds_asked, poll_at, now),
    }
    if granted.jobs.is_empty() && granted.stale.is_empty() { Ok(()) } else { receive(state, sent, granted, now) }
}

#[inline(never)]
fn receive(
    State { setup, jobs, budget, claims, counts, .. }: &mut State,
    sent: &Sent,
    granted: Granted,
    now: u64,
) -> Result<(), Error> {
    let lease = sent.lease(now);
    let kinds = granted.jobs.iter().map(|job| kind_of(job, &setup.kinds)).collect::<Result<Vec<_>, _>>()?;
    if sent.plan.capacity.fills.is_none() {
        claims.expect_more_like(&granted.jobs, &kinds);
    }
    report::add(&mut counts.claimed, granted.jobs.len());
    report::add(&mut counts.reclaimed, granted.jobs.iter().filter(|job| job.extras.reclaimed).count());
    granted.stale.into_iter().for_each(|ticket| jobs.outbox.give_back(ticket, lease, Return::Abandon));
    let deadlines = sent.plan.capacity.start_deadlines(&granted.jobs, sent.sent_at);
    jobs.receive(granted.jobs.into_iter().zip(kinds).zip(deadlines), lease, &budget.time);
    Ok(())
}

/// Like the `kind` column, it ignores ASCII case.
fn kind_of<'a>(job: &Claimed, kinds: &'a [Kind]) -> Result<(usize, &'a Kind), Error> {
    let found = kinds.iter().enumerate().find(|(_, kind)| kind.name.eq_ignore_ascii_case(&job.kind));
    found.ok_or_else(|| Error::Database(format!("the claim returned a job of kind {:?}", job.kind)))
}
