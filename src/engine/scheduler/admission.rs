//! Whether the run can afford a job or a step: in calls and fetches, in CPU time, and in the day's writes.

use super::{budget::Budget, cpu::Cpu, estimates::Demand, writes::DailyWrites};
use crate::{
    engine::{Setup, jobs::Held},
    meter::{Account, Meter},
    model::{Kind, Source, Usage},
};

/// What the run knows of one kind's jobs.
#[derive(Clone, Copy)]
enum Prospect {
    Unmet,
    /// The next is probably like the last that the run started or refused.
    Like(Demand),
    /// This run can start no more of them, however its budget stands.
    GivenUp,
}

pub struct Admission {
    pub budget: Budget,
    pub cpu: Cpu,
    pub writes: DailyWrites,
    /// How many jobs and steps have been paid for.
    pub starts: u64,
    /// By the kind's place in the run's list.
    prospects: Vec<Prospect>,
}

impl Admission {
    pub fn new(Setup { source, limits, later_runs, settings, kinds, .. }: &Setup, meter: Meter) -> Self {
        let prospect =
            |kind: &Kind| if kind.wakes || *source != Source::Wake { Prospect::Unmet } else { Prospect::GivenUp };
        Self {
            cpu: Cpu::new(limits, kinds.len(), meter.runs()),
            budget: Budget::new(meter, kinds, *later_runs),
            writes: DailyWrites::new(settings, kinds),
            starts: 0,
            prospects: kinds.iter().map(prospect).collect(),
        }
    }

    /// Whether there is enough left to take on new work.
    pub fn is_open(&self) -> bool {
        self.budget.allows_claims() && self.cpu.allows_batches() && self.writes.any_left()
    }

    /// Pays for a job or a step, if the run can afford it. Gives what is to be reserved for it.
    pub fn admit(&mut self, kind: usize, demand: Demand, bytes: usize) -> Option<Usage> {
        let is_affordable = self.can_pay(kind) && self.budget.fitting(kind, demand) > 0;
        // What an earlier attempt lacked says nothing of the next job, unless this one goes back to be the next.
        self.expect(kind, if is_affordable { Demand { at_least: Usage::NONE, ..demand } } else { demand });
        let reservation = is_affordable.then(|| self.budget.reservation(kind, demand))?;
        self.pay(kind, reservation, bytes, demand.runs_only_once);
        Some(reservation)
    }

    /// Pays for a job that joins another in its batch, and so shares its calls and fetches.
    pub fn admit_companion(&mut self, held: &Held) -> bool {
        let has_calls = !held.is_unrepeatable || self.budget.allows_only_start();
        let is_affordable = has_calls && self.can_pay(held.kind) && !self.writes.must_wait(held.kind);
        if is_affordable {
            self.pay(held.kind, Usage::NONE, held.bytes, held.is_unrepeatable);
        }
        is_affordable
    }

    /// A job's start has paid for its first step, which turns out to run only once and so needs more reserved. The
    /// run's first job goes on whatever is left, since no run would have more for it.
    pub fn admit_as_only_start(&mut self, account: Account, kind: usize) -> bool {
        let demand = Demand { runs_only_once: true, at_least: Usage::NONE };
        self.expect(kind, demand);
        self.budget.add_only_start();
        self.budget.meter().raise(account, self.budget.reservation(kind, demand)) || self.starts <= 1
    }

    pub fn give_up(&mut self, kind: usize) {
        self.prospects.get_mut(kind).into_iter().for_each(|prospect| *prospect = Prospect::GivenUp);
    }

    /// The kinds whose next job would fit, and those of which the run has met no job.
    pub fn affordable_kinds(&self) -> impl Iterator<Item = usize> {
        let is_affordable = |(kind, prospect): &(usize, &Prospect)| match prospect {
            Prospect::Unmet => true,
            Prospect::Like(demand) => self.budget.fitting(*kind, *demand) > 0,
            Prospect::GivenUp => false,
        };
        self.prospects.iter().enumerate().filter(is_affordable).map(|(kind, _)| kind)
    }

    pub fn kinds(&self) -> usize {
        self.prospects.len()
    }

    pub fn has_set_a_kind_aside(&self) -> bool {
        self.affordable_kinds().count() < self.prospects.len()
    }

    /// How many handlers a claim for `kinds` could pay for. It goes by the costliest kind that the run has met, or
    /// before that by the cheapest that it might meet.
    pub fn handlers(&self, kinds: &[usize]) -> usize {
        let met = || {
            kinds.iter().filter_map(|kind| match self.prospects.get(*kind)? {
                Prospect::Like(demand) => Some((*kind, *demand)),
                _ => None,
            })
        };
        let cheapest = || kinds.iter().map(|kind| self.budget.fitting(*kind, Demand::default())).max();
        let fitting = met().map(|(kind, demand)| self.budget.fitting(kind, demand)).min().or_else(cheapest);
        let costliest = met().map(|(kind, demand)| self.budget.reservation(kind, demand)).fold(Usage::NONE, Usage::max);
        (fitting.unwrap_or(0).max(1) as usize).min(self.cpu.jobs_left(costliest))
    }

    fn expect(&mut self, kind: usize, demand: Demand) {
        if let Some(prospect @ (Prospect::Unmet | Prospect::Like(_))) = self.prospects.get_mut(kind) {
            *prospect = Prospect::Like(demand);
        }
    }

    fn can_pay(&self, kind: usize) -> bool {
        self.cpu.allows_start() && self.writes.can_pay(kind)
    }

    fn pay(&mut self, kind: usize, requests: Usage, bytes: usize, runs_only_once: bool) {
        if runs_only_once {
            self.budget.add_only_start();
        }
        self.cpu.pay_for_start(requests, bytes);
        self.writes.promise(kind);
        self.starts = self.starts.saturating_add(1);
    }
}
