//! One round trip: `plan.rs` decides when it goes, this file writes its statements, and `reply.rs` reads its answer.

mod claim;
mod heartbeats;
mod plan;
mod reply;
mod results;

use super::{
    Setup,
    alerts::{Alerts, Failed},
    counts::Counts,
    jobs::{Jobs, Lease, Load},
    ledger::Ledger,
    lookout::{BatchWork, Lookout, LookoutRows},
    progress::Progress,
    scheduler::{Grant, Lessons, Mode, Prepayment, Scheduler},
    schedules::ScheduleRows,
    upkeep::{Upkeep, UpkeepWork},
};
use crate::{
    db::Statement,
    model::{Instant, OperationId, Report, StoredReport, report},
    store::{
        Rows,
        claim::Claim,
        directory,
        ledger::{Totals, add_totals},
        survey,
        upkeep::{self, RemainingWork},
    },
};
use plan::BatchPlan;
pub use plan::plan;
pub use reply::committed;
use results::{HeldPart, Tally};

/// The parts of a run that put something in its batches, or learn from their replies.
pub struct Parts {
    pub setup: Setup,
    pub scheduler: Scheduler,
    pub jobs: Jobs,
    pub upkeep: Upkeep,
    pub alerts: Alerts,
    pub progress: Progress,
    /// For a runner's run.
    pub lookout: Option<Lookout>,
    pub counts: Counts,
}

pub enum Decision<T> {
    Send(T),
    WaitUntil(Instant),
}

/// A batch in flight.
pub struct Sent {
    pub plan: BatchPlan,
    pub operation: OperationId,
    sent_at: Instant,
    /// The run's counts as they stand in the database once it has committed, and how many jobs it had started.
    reported: Report,
    starts: u64,
    alerts: Alerts,
    /// `None` if the run held no job.
    held: Option<Box<HeldPart>>,
    schedules: ScheduleRows,
    claim: Option<Claim>,
    lookout: Option<LookoutRows>,
    /// How many kinds the run could claim.
    kinds: usize,
    prepayment: Option<Prepayment>,
    has_jobs_at_work: bool,
    /// `None` in the run's last batch.
    remaining: Option<Rows<RemainingWork>>,
}

pub fn compose(
    (mut plan, grant): (BatchPlan, Grant),
    parts: &mut Parts,
    ledger: &mut Ledger,
    report: Report,
    now: Instant,
) -> (Vec<Statement>, Sent) {
    let Parts { setup, scheduler, jobs, upkeep, alerts, progress, lookout, counts } = parts;
    let (BatchPlan { load, lease_ms, ends_run, .. }, operation) = (plan, ledger.operation());
    let Lessons { prepayment, database_time, effect_writes, kind_usage } = scheduler.lessons(load, plan.claim);
    let Grant { mode, kinds, starts, .. } = grant;
    let tally = (!jobs.is_empty()).then(|| Tally::of(&jobs.outbox, load, &setup.kinds, &report, counts, now));
    let ended = tally.as_ref().map(|tally| tally.ended).unwrap_or_default();
    let mut reported = tally.as_ref().map_or(report, |tally| tally.counts);
    if ends_run {
        // No later batch will report this one's writes.
        report::add(&mut reported.rows_written, load.estimated_writes());
    }
    if !progress.is_empty() {
        progress.choose(jobs, load, grant.carries_progress, now);
    }

    let stored = match &tally {
        Some(tally) => StoredReport::new(reported, &tally.kinds, &tally.minutes),
        None => StoredReport::new(reported, &counts.by_kind, &counts.by_minute),
    };
    let mut batch = ledger.begin(lease_ms, ends_run, &stored, mode != Mode::Closing, upkeep.only_polls());
    let held =
        tally.map(|tally| HeldPart::add_to(&mut batch, (jobs, progress), (&plan, tally), &operation, setup, now));
    let failed = Failed { outbox: &jobs.outbox, load, releases: plan.releases_alert };
    let alerts = setup.alerts.any().then(|| alerts.add_to(&mut batch, &setup.alerts, operation.run(), failed, now));
    if upkeep.is_first() {
        lookout.iter().for_each(|lookout| lookout.bury(&mut batch));
    } else {
        batch.push(add_totals(&Totals {
            counts: reported.since(&counts.reported),
            last_queue: jobs.fairness.last_claimed(),
            tick_age_ms: upkeep.ticked_at().map(|moment| now - moment),
            database_time,
            effect_writes,
            kind_usage,
            admitted_ahead: upkeep.admitted_ahead(starts),
            runner_error: setup.runner_error.as_deref(),
            runner_ms: if lookout.is_some() { now - counts.reported_at } else { 0 },
        }));
    }
    upkeep.begin(plan.upkeep);
    // The jobs that wait for those that end here can be claimed in this same batch.
    plan.upkeep.admits |= plan.claim.jobs > 0 && (ended.jobs > 0 || ended.concern_steps);
    let schedules = upkeep.add_to(&mut batch, plan.upkeep, ended, setup);
    let UpkeepWork { opens_tick, only_peeks, uses_directory, .. } = plan.upkeep;
    let claims = plan.claim.jobs > 0 && !only_peeks;
    if uses_directory && (claims || load != Load::default()) {
        directory::follow(&mut batch, &jobs.outbox.queues(load), opens_tick, setup.settings.daily_writes());
    }
    // The day's total hears of the batches before the first poll only after it.
    let unreported = if upkeep.is_first() { reported.rows_written } else { 0 };
    let daily_writes = setup.settings.daily_writes().saturating_sub(unreported);
    let ask = claims.then(|| claim::ask(&plan, &kinds, prepayment, daily_writes, jobs, setup, now));
    let claim = ask.map(|ask| crate::store::claim::claim(&mut batch, &ask, &operation));
    batch.extend((opens_tick && !only_peeks).then(survey::survey));
    let remaining = (!ends_run).then(|| {
        let names = Vec::from_iter(kinds.iter().filter_map(|kind| Some(setup.kinds.get(*kind)?.name.as_str())));
        batch.read_repeatable(upkeep::remaining_work(setup.allowance(), setup.settings.keep_ms, &names, uses_directory))
    });
    let work =
        BatchWork { load, polls: plan.polls, admits: plan.upkeep.admits, claims: claim.is_some(), uses_directory };
    let lookout = lookout.as_mut().map(|lookout| lookout.add_to(&mut batch, work, jobs, scheduler, setup, now));

    jobs.outbox.sent(load);
    let sent = Sent {
        plan,
        operation,
        sent_at: now,
        reported,
        starts,
        alerts: alerts.unwrap_or_default(),
        held,
        schedules,
        claim,
        lookout,
        kinds: kinds.len(),
        prepayment,
        has_jobs_at_work: !jobs.slots.is_empty(),
        remaining,
    };
    (ledger.send(batch, lease_ms), sent)
}

impl Sent {
    fn lease(&self, now: Instant) -> Lease {
        Lease { from: self.sent_at, ms: self.plan.lease_ms, confirmed_at: now, is_in_doubt: false }
    }
}
