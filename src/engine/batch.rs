//! One round trip: its statements in their order, and what the run must remember of them.

use super::{
    State,
    alerts::{Alerts, Failed},
    budget::Bill,
    held_part::{HeldPart, Tally},
    jobs::{Lease, Outbox},
    ledger::Ledger,
    plan::Plan,
    schedules::ScheduleRows,
    team::{Reading, TeamRows},
};
use crate::{
    db::{Reply, Statement},
    model::{OperationId, Report, Source, StoredReport, report},
    store::{
        Rows,
        claim::{self, Ask, Claim},
        ledger::{Totals, add_totals},
        survey,
        upkeep::{self, RemainingWork},
    },
};

/// A batch in flight.
pub struct Sent {
    pub plan: Plan,
    pub operation: OperationId,
    pub sent_at: u64,
    lease_ms: u64,
    /// The run's counts as they stand in the database once it is applied, and how many jobs it had started.
    pub reported: Report,
    pub starts: u64,
    pub alerts: Alerts,
    /// `None` if the run held no job.
    pub held: Option<Box<HeldPart>>,
    pub schedules: ScheduleRows,
    pub claim: Option<Claim>,
    pub team: Option<TeamRows>,
    pub kinds_asked: usize,
    pub prepaid_ms: Option<f64>,
    /// `None` in the run's last batch.
    pub remaining: Option<Rows<RemainingWork>>,
}

pub fn compose(mut plan: Plan, state: &State, ledger: &mut Ledger, counts: Report, now: u64) -> (Vec<Statement>, Sent) {
    let State { setup, jobs, budget, claims, upkeep, .. } = state;
    let (load, operation, keep_ms) = (plan.load, ledger.operation(), setup.settings.keep_ms);
    let lease_ms = budget.calls.lease_ms(setup.settings.lease_ms, jobs.over_at(&budget.time, now).saturating_sub(now));
    let kinds: Vec<_> = claims.kinds(setup, jobs, budget, now).collect();
    let to_claim =
        plan.capacity.fills.and_then(|kind| setup.kinds.get(kind)).map_or_else(|| kinds.clone(), |kind| vec![kind]);
    let tally = (!jobs.is_empty()).then(|| Tally::of(state, &counts, load));
    let ended_links = tally.as_ref().map_or(0, |tally| tally.ended_links);
    // The jobs that wait for those that end here can be claimed in this same batch.
    plan.chores.admits |= plan.capacity.jobs > 0 && ended_links > 0;

    let mut reported = tally.as_ref().map_or(counts, |tally| tally.counts);
    if plan.ends_run {
        // No later batch will report this one's writes.
        report::add(&mut reported.rows_written, load.estimated_writes());
    }
    let stored =
        StoredReport { counts: reported, kinds: tally.as_ref().map_or(&state.kind_counts, |tally| &tally.kinds) };
    let mut batch = ledger.begin(lease_ms, plan.ends_run, &stored, !budget.calls.are_short());
    let held = tally.map(|tally| HeldPart::add_to(&mut batch, state, (load, tally), &operation, lease_ms, now));
    let failed = Failed { outbox: &jobs.outbox, load, releases: plan.releases_alert };
    let alerts = if setup.alerts.any() {
        state.alerts.add_to(&mut batch, &setup.alerts, operation.run(), failed, now)
    } else {
        Alerts::default()
    };
    if !upkeep.is_first() {
        batch.push(totals(state, &reported, plan, now));
    }
    let schedules = upkeep.add_to(&mut batch, plan.chores, ended_links, budget, setup);
    let prepaid_ms = budget.share.advance(plan.jobs());
    let claim = (plan.capacity.jobs > 0).then(|| {
        let ask = Ask {
            last_queue: claims.last_queue(),
            is_wake: setup.quota.source == Source::Wake,
            prepaid_ms: prepaid_ms.filter(|_| budget.share.must_check()),
            lease_ms,
            most_at_once: setup.most_at_once(),
            ..plan.capacity.ask(&to_claim, jobs, budget, now)
        };
        claim::claim(&mut batch, &ask, &operation)
    });
    batch.extend(plan.chores.opens_tick.then(survey::survey));
    let remaining = (!plan.ends_run).then(|| {
        let names: Vec<_> = kinds.iter().map(|kind| kind.name.as_str()).collect();
        let claiming_ms = budget.time.claims_until.saturating_sub(now);
        batch.read_repeatable(upkeep::remaining_work(budget.writes.allowance(), keep_ms, &names, claiming_ms))
    });

    let reading = Reading { work: plan.team, load, kinds: &setup.kinds, run: operation.run() };
    let team = state.team.as_ref().map(|team| team.add_to(&mut batch, reading, jobs, budget));

    let starts = budget.jobs_started();
    let sent = Sent {
        plan,
        operation,
        sent_at: now,
        lease_ms,
        reported,
        starts,
        held,
        alerts,
        schedules,
        claim,
        team,
        kinds_asked: kinds.len(),
        prepaid_ms,
        remaining,
    };
    (ledger.send(batch, lease_ms), sent)
}

fn totals(
    State { setup, budget, claims, upkeep, team, reported: earlier, reported_at, .. }: &State,
    reported: &Report,
    plan: Plan,
    now: u64,
) -> Statement {
    add_totals(&Totals {
        counts: reported.since(earlier),
        last_queue: claims.last_queue(),
        tick_age_ms: upkeep.ticked_at().map(|moment| now.saturating_sub(moment)),
        database_time: budget.share.payment(plan.jobs(), plan.ends_run && reported.claimed == 0),
        effect_writes: budget.writes.revised(),
        admitted_ahead: upkeep.admitted_ahead(budget),
        runner_error: setup.runner_error.as_deref().or(team.as_ref().and_then(|team| team.error.as_deref())),
        runner_ms: if team.is_some() { now.saturating_sub(*reported_at) } else { 0 },
    })
}

impl Sent {
    pub fn lease(&self, now: u64) -> Lease {
        Lease { from: self.sent_at, ms: self.lease_ms, confirmed_at: now }
    }

    /// What D1 says that it cost.
    pub fn bill(&self, outbox: &Outbox, reply: &Reply) -> Bill {
        let effects = self.held.as_ref().map_or(Vec::new(), |held| held.effect_rows(outbox, self.plan.load, reply));
        Bill {
            jobs: self.plan.load.settled(),
            prepaid_ms: self.prepaid_ms,
            rows_written: reply.rows_written,
            effects,
            duration_ms: Some(reply.duration_ms),
        }
    }

    /// What it probably cost, for when its reply was lost.
    #[inline(never)]
    pub fn estimated_bill(&self, State { jobs, budget, upkeep, .. }: &State) -> Bill {
        let own = self.plan.load.estimated_writes().saturating_add(upkeep.schedules.estimated_writes());
        let with_effects = jobs.outbox.items(self.plan.load).filter(|item| !item.effects.is_empty());
        let effects =
            with_effects.map(|item| budget.writes.estimate(item.held.cost.kind).max(item.effects.len() as u64));
        Bill {
            jobs: 0,
            prepaid_ms: self.prepaid_ms,
            rows_written: effects.fold(own as u64, u64::saturating_add),
            effects: Vec::new(),
            duration_ms: None,
        }
    }
}
