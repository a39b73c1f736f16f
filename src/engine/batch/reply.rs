//! What a run takes from a batch that has committed.

use std::collections::VecDeque;

use super::{Parts, Sent, claim};
use crate::{
    db::Reply,
    engine::{Action, scheduler::Bill, steps::StepService},
    model::{Error, Instant},
    store::claim::Granted,
};

/// `is_whole` says that `reply` is the batch's own, and not what could be read again after that was lost.
pub fn committed(
    parts: &mut Parts,
    actions: &mut VecDeque<Action>,
    sent: &Sent,
    reply: &Reply,
    is_whole: bool,
    now: Instant,
) -> Result<(), Error> {
    let mut bill = bill(parts, sent, reply, is_whole, now);
    let Parts { setup, scheduler, jobs, upkeep, alerts, lookout, counts, .. } = parts;
    let (plan, lease) = (&sent.plan, is_whole.then(|| sent.lease(now)));
    let answers =
        sent.held.as_ref().map(|held| held.committed(jobs, counts, actions, reply, lease, now)).transpose()?;
    counts.total.add_rows(0, if is_whole { 0 } else { bill.rows_written });
    if !upkeep.is_first() {
        (counts.reported, counts.reported_at) = (sent.reported, sent.sent_at);
    }
    *alerts = sent.alerts.clone();
    sent.schedules.add_notices(reply, actions)?;
    if let Some(remaining) = sent.remaining.as_ref().map(|rows| rows.only(reply)).transpose()? {
        upkeep.schedules.committed(plan.upkeep.schedules, &sent.schedules, reply)?;
        // Only now, when the payloads of the jobs that were settled have made room.
        let granted = sent.claim.as_ref().map(|claim| claim.read(reply)).transpose()?;
        let got_none = granted.as_ref().is_none_or(Granted::is_empty);
        let has_missed_jobs = upkeep.has_missed_jobs(plan.upkeep, &remaining) && got_none;
        if has_missed_jobs && upkeep.is_first() {
            return Ok(());
        }
        bill.may_have_made_work |= has_missed_jobs;
        if let Some(granted) = granted.or(plan.upkeep.only_peeks.then(Granted::default)).filter(|_| !has_missed_jobs) {
            let kinds = claim::kinds_of(&granted.jobs, &setup.kinds)?;
            scheduler.claimed(plan.claim, (&granted.jobs, &kinds), &bill, &remaining, now);
            bill.claimed = Some(granted.jobs.len());
            if !got_none {
                claim::receive(granted, kinds, sent, jobs, &mut counts.total, now);
                scheduler.received(jobs, now);
            }
        }
        scheduler.learn(&bill, &remaining, jobs, now);
        upkeep.committed(plan.upkeep, sent.starts, remaining);
    }
    answers.into_iter().flatten().for_each(|answer| StepService { jobs, scheduler, actions, now }.answered(answer));
    // Even the last batch can make a due time, which the runner must see to.
    let (Some(lookout), Some(rows)) = (lookout, &sent.lookout) else { return Ok(()) };
    lookout.committed(rows, reply, jobs, scheduler, now)
}

/// All of it but what its claim got. If its reply was lost, the rows are an estimate.
fn bill(
    Parts { scheduler, jobs, upkeep, .. }: &Parts,
    sent: &Sent,
    reply: &Reply,
    is_whole: bool,
    now: Instant,
) -> Bill {
    let (plan, load) = (&sent.plan, sent.plan.load);
    let estimated_rows = || {
        let own = load.estimated_writes().saturating_add(upkeep.schedules.estimated_writes());
        let with_effects = jobs.outbox.items(load).filter(|item| !item.effects.is_empty());
        let effects = with_effects.map(|item| scheduler.effect_rows(item.held.kind).max(item.effects.len() as u64));
        effects.fold(own as u64, u64::saturating_add)
    };
    let may_have_made_work = match sent.claim.as_ref().filter(|_| !plan.claim.is_for_rivals()) {
        // Others may have taken what it claimed, so a short claim does not show that nothing else is due.
        Some(_) => !is_whole && now >= sent.lease(now).ends_at(),
        None => {
            let has_results = sent.held.is_some() && !jobs.outbox.is_only_steps(load);
            let admits = plan.upkeep.admits && !plan.upkeep.only_peeks;
            has_results || admits || plan.upkeep.schedules.fires || plan.releases_alert
        }
    };
    let effects = sent.held.as_ref().filter(|_| is_whole).map(|held| held.effect_rows(&jobs.outbox, reply));
    Bill {
        sent_at: sent.sent_at,
        prepayment: sent.prepayment,
        duration_ms: is_whole.then_some(reply.duration_ms),
        rows_written: if is_whole { reply.rows_written } else { estimated_rows() },
        claimed: None,
        settled: load.settled(),
        returned: load.returned,
        has_given_back: sent.held.is_some() && jobs.outbox.gives_back(load),
        effects: effects.unwrap_or_default(),
        did_upkeep: plan.upkeep.is_more_than_a_poll(),
        may_have_made_work,
        kinds: sent.kinds,
        may_have_lingered: sent.has_jobs_at_work,
    }
}
