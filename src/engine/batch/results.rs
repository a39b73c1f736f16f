//! The part of a batch that is for the jobs which the run holds: their progress, verdicts, effects and heartbeats.

use std::{collections::VecDeque, ops::Range};

use super::{heartbeats::Heartbeats, plan::BatchPlan};
use crate::{
    db::Reply,
    engine::{
        Action, Notice, Setup,
        counts::Counts,
        jobs::{Jobs, Lease, Load, Outbox, lose},
        progress::Progress,
        steps::{self, CommitAnswer},
        upkeep::EndedLinks,
    },
    model::{Error, Instant, Kind, KindCounts, MinuteCounts, OperationId, Report, Return, report},
    store::{self, Batch, Rows, release, settle, steps::StepRow},
};

/// What writing a load will do to the run's counts.
pub struct Tally {
    pub added: Report,
    /// The totals that it will leave.
    pub counts: Report,
    pub kinds: KindCounts,
    pub minutes: MinuteCounts,
    pub ended: EndedLinks,
}

impl Tally {
    #[inline(never)]
    pub fn of(outbox: &Outbox, load: Load, all_kinds: &[Kind], total: &Report, counts: &Counts, now: Instant) -> Self {
        let (mut added, mut kinds, mut minutes) = (Report::default(), counts.by_kind.clone(), counts.by_minute.clone());
        let mut ended_links = outbox.returned(load).iter().filter(|(_, why)| *why == Return::Blocked).count();
        let mut concern_steps = ended_links > 0;
        for item in outbox.items(load) {
            concern_steps |= item.held.job.extras.is_called && item.verdict.ends_job();
            added.count(item.verdict);
            ended_links = ended_links.saturating_add((item.held.is_linked() && !item.verdict.keeps_claim()).into());
            let Some(kind) = all_kinds.get(item.held.kind) else { continue };
            // The time of an `on_failure` is not that of an attempt.
            let took_ms = item.held.took_ms.filter(|_| item.held.ending().is_none());
            kinds.count(&kind.name, &item.held.job.extras, item.verdict, took_ms.map(|ms| (ms, item.held.used)));
        }
        report::add(&mut added.handed_back, load.returned);
        minutes.count(&added, now);
        let ended = EndedLinks { jobs: ended_links, concern_steps };
        Self { added, counts: total.plus(&added), kinds, minutes, ended }
    }
}

/// What the run must remember of it until the reply.
pub struct HeldPart {
    load: Load,
    tally: Tally,
    steps: Option<Rows<StepRow>>,
    heartbeats: Heartbeats,
    /// Where each job's effects are among the statements.
    effects: Vec<Range<usize>>,
}

impl HeldPart {
    #[inline(never)]
    pub fn add_to(
        batch: &mut Batch,
        (jobs, progress): (&Jobs, &Progress),
        (&BatchPlan { load, lease_ms, .. }, tally): (&BatchPlan, Tally),
        operation: &OperationId,
        setup: &Setup,
        now: Instant,
    ) -> Box<Self> {
        progress.add_to(batch, jobs);
        let effects = settling(batch, &jobs.outbox, load, operation, now);
        let steps = store::steps::read(&steps::in_load(&jobs.outbox, load)).map(|query| batch.read_repeatable(query));
        let heartbeats = Heartbeats::add_to(batch, jobs, load, lease_ms, lease_ms > setup.settings.lease_ms, now);
        Box::new(Self { load, tally, steps, heartbeats, effects })
    }

    /// Takes what was written out of the outbox, and gives the answers for the handlers whose steps it committed.
    /// Renewals and marks are safe to repeat, so if the reply was lost there is no `lease`, and they are simply still due.
    #[inline(never)]
    pub fn committed(
        &self,
        jobs: &mut Jobs,
        counts: &mut Counts,
        actions: &mut VecDeque<Action>,
        reply: &Reply,
        lease: Option<Lease>,
        now: Instant,
    ) -> Result<Vec<CommitAnswer>, Error> {
        let found = self.steps.as_ref().map(|rows| store::steps::found(rows, reply)).transpose()?;
        let answers = steps::answers(&jobs.outbox, self.load, found.unwrap_or_default());
        for item in jobs.outbox.items(self.load) {
            if let Some((state, error)) = item.verdict.bad_end() {
                actions.push_back(Action::Log(Notice::JobEnded {
                    job: item.held.job.clone(),
                    state,
                    error: error.into(),
                }));
            }
        }
        (counts.total, counts.by_kind) = (counts.total.plus(&self.tally.added), self.tally.kinds.clone());
        counts.by_minute.clone_from(&self.tally.minutes);
        jobs.outbox.committed(self.load);
        if let Some(lease) = lease {
            let lost = self.heartbeats.committed(jobs, reply, lease)?;
            lose(jobs, &lost, now);
        }
        Ok(answers)
    }

    /// For each job that it settled: its kind, and the rows that its effects wrote.
    #[inline(never)]
    pub fn effect_rows(&self, outbox: &Outbox, reply: &Reply) -> Vec<(usize, u64)> {
        let written = |range: &Range<usize>| {
            reply.rows_written_by.get(range.clone()).unwrap_or_default().iter().copied().fold(0, u64::saturating_add)
        };
        // Effects that wrote nothing count as one row, which tells them from effects that were never measured.
        let rows = |place: usize| {
            self.effects.get(place).filter(|range| !range.is_empty()).map_or(0, |range| written(range).max(1))
        };
        outbox.items(self.load).enumerate().map(|(place, item)| (item.held.kind, rows(place))).collect()
    }
}

/// Adds what writes `load`: the guard, the steps, the verdicts, the end of the claims, and then the effects.
fn settling(
    batch: &mut Batch,
    outbox: &Outbox,
    load: Load,
    operation: &OperationId,
    now: Instant,
) -> Vec<Range<usize>> {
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
        outbox.items(load).map(|item| item.held).filter(|held| held.job.extras.limited && held.started_at.is_none());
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
