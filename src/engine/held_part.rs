//! The part of a batch that is for the jobs which the run holds: their progress, verdicts, effects and heartbeats.

use std::ops::Range;

use super::{
    State,
    heartbeats::Heartbeats,
    jobs::{Load, Outbox},
    steps,
};
use crate::{
    db::Reply,
    model::{KindCounts, OperationId, Report, Return, report},
    store::{self, Batch, Rows, release, settle, steps::StepRow},
};

/// What writing a load will do to the run's counts.
pub struct Tally {
    pub added: Report,
    /// The totals that it will leave.
    pub counts: Report,
    pub kinds: KindCounts,
    /// How many jobs of the load others may be waiting for, or have gained a blocker themselves.
    pub ended_links: usize,
}

impl Tally {
    #[inline(never)]
    pub fn of(State { setup, jobs, kind_counts, .. }: &State, counts: &Report, load: Load) -> Self {
        let (mut added, mut kinds) = (Report::default(), kind_counts.clone());
        let mut ended_links = jobs.outbox.returned(load).iter().filter(|(_, why)| *why == Return::Blocked).count();
        for item in jobs.outbox.items(load) {
            added.count(item.verdict);
            ended_links = ended_links.saturating_add((item.held.is_linked() && !item.verdict.keeps_claim()).into());
            let Some(kind) = setup.kinds.get(item.held.cost.kind) else { continue };
            // The time of an `on_failure` is not that of an attempt.
            kinds.count(&kind.name, item.verdict, item.held.took_ms.filter(|_| item.held.ending().is_none()));
        }
        report::add(&mut added.handed_back, load.returned);
        Self { added, counts: counts.plus(&added), kinds, ended_links }
    }
}

/// What the run must remember of it until the reply.
pub struct HeldPart {
    pub tally: Tally,
    pub steps: Option<Rows<StepRow>>,
    pub heartbeats: Heartbeats,
    /// Where each job's effects are among the statements.
    effects: Vec<Range<usize>>,
}

impl HeldPart {
    #[inline(never)]
    pub fn add_to(
        batch: &mut Batch,
        State { jobs, budget, progress, .. }: &State,
        (load, tally): (Load, Tally),
        operation: &OperationId,
        lease_ms: u64,
        now: u64,
    ) -> Box<Self> {
        progress.add_to(batch, jobs);
        let effects = settling(batch, &jobs.outbox, load, operation, now);
        let steps = store::steps::read(&steps::in_load(&jobs.outbox, load)).map(|query| batch.read_repeatable(query));
        let heartbeats = Heartbeats::add_to(batch, jobs, budget, load, lease_ms, now);
        Box::new(Self { tally, steps, heartbeats, effects })
    }

    /// For each job that it settled: its kind, and the rows that its effects wrote.
    #[inline(never)]
    pub fn effect_rows(&self, outbox: &Outbox, load: Load, reply: &Reply) -> Vec<(usize, u64)> {
        let written = |range: &Range<usize>| {
            reply.rows_written_by.get(range.clone()).unwrap_or_default().iter().copied().fold(0, u64::saturating_add)
        };
        // Effects that wrote nothing count as one row, which tells them from effects that were never measured.
        let rows = |place: usize| {
            self.effects.get(place).filter(|range| !range.is_empty()).map_or(0, |range| written(range).max(1))
        };
        outbox.items(load).enumerate().map(|(place, item)| (item.held.cost.kind, rows(place))).collect()
    }
}

/// Adds what writes `load`: the guard, the steps, the verdicts, the end of the claims, and then the effects.
fn settling(batch: &mut Batch, outbox: &Outbox, load: Load, operation: &OperationId, now: u64) -> Vec<Range<usize>> {
    let tickets: Vec<_> = outbox.items(load).map(|item| item.held.ticket()).collect();
    // Accepting a job's edits would let its steps through the fence too. Refused, it is left for the next run to end.
    let commits_steps = |id| outbox.items(load).any(|item| item.held.id == id && item.verdict.keeps_claim());
    let edited = outbox.items(load).filter(|item| item.despite_edits && !commits_steps(item.held.id));
    let edited: Vec<_> = edited.map(|item| item.held.ticket()).collect();
    batch.extend(settle::accept_edits(&edited));
    batch.extend(settle::guard(&tickets, operation.label("lost")));
    let steps = steps::in_load(outbox, load);
    batch.extend(store::steps::write(&steps));
    batch.extend(settle::settle(
        outbox.items(load).map(|item| (item.held.ticket(), item.verdict, item.held.timing(now))),
    ));
    batch.extend(store::steps::park(&steps));
    steps::conclude(batch, outbox, load);
    let unstarted =
        outbox.items(load).map(|item| item.held).filter(|held| held.job.extras.limited && !held.has_started);
    batch.extend(release::refund_rate(&Vec::from_iter(unstarted.map(|held| held.ticket()))));
    let released = outbox.items(load).filter(|item| !item.verdict.keeps_claim()).map(|item| item.held.ticket());
    batch.extend(settle::release(&Vec::from_iter(released)));
    batch.extend(release::release(outbox.returned(load)));
    let conflict = operation.label("conflict");
    let add_effects = |(place, effects)| {
        let start = batch.statements().len();
        batch.extend(store::guarded(effects, &format!("{conflict}{place},")));
        start..batch.statements().len()
    };
    outbox.items(load).take(load.effectful).map(|item| item.effects).enumerate().map(add_effects).collect()
}
