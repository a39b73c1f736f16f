//! When handlers start and stop.

use std::rc::Rc;

use super::Planner;
use crate::{
    Error,
    run::{
        attempts::Finished,
        held::{Held, Phase},
        ledger::Ledger,
        report,
        settlement::Settlement,
    },
};

/// With this few calls left, a run only writes what it has: one batch, its close, and the same again.
pub const LAST_CALLS: u32 = 4;

impl Planner<'_> {
    /// A job whose handler should start now.
    pub fn next_to_start(&mut self, now: u64, ledger: &Ledger) -> Option<Rc<Held>> {
        loop {
            let marked = self.slots.in_phase(Phase::Marked).next().cloned();
            if marked.is_none() && self.outbox.is_full() {
                return None;
            }
            let job = marked.or_else(|| self.slots.next_in_line(self.outbox.is_empty()))?;
            let is_new = job.phase.get() == Phase::Prefetched;
            let will_mark = is_new && job.needs_mark();
            if !will_mark && now >= job.lease.get().stale_at() {
                self.look_at = Some(now);
            } else if is_new && !self.fits_in_time(&job, now) {
                self.set_aside.push(job);
                continue;
            } else if !self.fits_in_time(&job, now) || is_new && !self.pay_for(&job, ledger) {
                self.give_up_kind_of(&job);
            } else {
                if is_new {
                    job.slotted_at.set(now);
                    self.slots.taken.push(job.clone());
                }
                if will_mark {
                    job.phase.set(Phase::Marking);
                    continue;
                }
                job.phase.set(Phase::Running);
                job.deadline.set(now.saturating_add(job.timeout_ms()).min(self.budget.works_until));
                return Some(job);
            }
            self.slots.vacate(&job);
            self.give_back([job]);
        }
    }

    fn give_up_kind_of(&mut self, job: &Held) {
        self.kinds.retain(|handler| !Rc::ptr_eq(handler, &job.handler));
    }

    /// Jobs that are set aside are kept only while a claim is about to reach those behind them.
    pub(super) fn return_set_aside(&mut self, now: u64, ledger: &Ledger) {
        let Some(lease) = self.set_aside.first().map(|job| job.lease.get()) else { return };
        let will_claim = self.look_at.is_some_and(|moment| now >= moment)
            && self.room(now, self.outbox.next_load(self.pace.batch_jobs()), ledger).is_urgent;
        if !will_claim || now >= lease.stale_at().min(lease.part_spent_at(4)) {
            for job in std::mem::take(&mut self.set_aside) {
                self.give_up_kind_of(&job);
                self.give_back([job]);
            }
        }
    }

    fn fits_in_time(&self, job: &Held, now: u64) -> bool {
        let needs_ms = if job.is_unrepeatable() { job.timeout_ms() } else { 0 };
        now.saturating_add(needs_ms) < self.budget.works_until
    }

    fn pay_for(&mut self, job: &Held, ledger: &Ledger) -> bool {
        let paid = self.budget.spend(&job.handler.kind, job.bytes(), ledger.calls_left());
        if paid {
            ledger.charge(job.handler.kind.calls);
        }
        paid
    }

    pub fn finished(&mut self, Finished { job, outcome }: Finished, now: u64) {
        self.slots.vacate(&job);
        self.conclude(Settlement::of(self.queue, job, outcome), now);
    }

    fn conclude(&mut self, settlement: Settlement, now: u64) {
        let job = &settlement.job;
        job.phase.set(Phase::Over);
        self.pace.job_took(now.saturating_sub(job.slotted_at.get()));
        // Another job may be waiting for this one's place.
        let linger_ms = if job.is_exclusive() { 0 } else { self.budget.limits.linger_ms };
        self.settle_by(now.saturating_add(linger_ms));
        self.outbox.push(settlement);
        if self.outbox.is_full() {
            // What is claimed beyond this would wait too long to start.
            let unsent = self.outbox.whole();
            self.pace.hold_to(unsent.plain.saturating_add(unsent.effectful));
            self.settle_by(now);
        }
    }

    /// When the run must stop this job, or stop keeping it.
    pub(super) fn expiry(&self, job: &Held) -> u64 {
        let lease = job.lease.get();
        match job.phase.get() {
            Phase::Running if job.is_exclusive() => job.deadline.get().min(lease.ends_at()),
            Phase::Running => job.deadline.get(),
            // A suspect waits for an empty run, and is confirmed by its mark.
            Phase::Prefetched if job.is_suspect() => self.budget.claims_until.max(lease.stale_at()),
            Phase::Prefetched | Phase::Marked => lease.stale_at(),
            Phase::Marking | Phase::Over => self.budget.works_until,
        }
    }

    /// Stops and gives back what has run out of time, or all that is unfinished if the run is out of calls.
    pub fn expire(&mut self, now: u64, ledger: &Ledger) -> Result<(), Error> {
        if now >= self.budget.lives_until {
            let cause = "D1 had not answered by the end of the invocation".into();
            return Err(Error::UnknownWrite { operation: ledger.operation().to_string(), cause });
        }
        let out_of_calls = ledger.calls_left() < LAST_CALLS;
        let expired: Vec<_> =
            self.slots.iter().filter(|job| out_of_calls || now >= self.expiry(job)).cloned().collect();
        if expired.is_empty() {
            return Ok(());
        }
        for job in expired {
            let (is_running, deadline) = (job.phase.get() == Phase::Running, job.deadline.get());
            if is_running && now >= deadline && deadline < self.budget.works_until {
                self.conclude(Settlement::of_timeout(self.queue, job), now);
                continue;
            }
            report::add(&mut self.counts.lost_leases, (is_running && now >= job.lease.get().ends_at()).into());
            self.give_back([job]);
            self.look_at = Some(now);
        }
        self.slots.remove(|job| job.phase.get() == Phase::Over);
        Ok(())
    }
}
