//! Which leases to renew, and for how long.

use std::rc::Rc;

use super::{Planner, starts::LAST_CALLS};
use crate::run::{
    held::{Held, Phase},
    ledger::Ledger,
    outbox::Load,
};

impl Planner<'_> {
    pub(super) fn next_renewal(&self) -> Option<u64> {
        let leased = self.slots.iter().chain(self.outbox.left_behind(Load::default()));
        leased.map(|job| job.lease.get().part_spent_at(4)).min()
    }

    /// The leases to renew: once one is a quarter spent, all that are an eighth spent, so that they share a batch.
    pub(super) fn renewals(&self, now: u64, load: Load) -> Vec<Rc<Held>> {
        if self.next_renewal().is_none_or(|moment| now < moment) {
            return Vec::new();
        }
        let unfinished = self.slots.iter().filter(|job| job.phase.get() != Phase::Marking);
        unfinished
            .chain(self.outbox.left_behind(load))
            .filter(|job| now >= job.lease.get().part_spent_at(8))
            .cloned()
            .collect()
    }

    /// `D1Q_LEASE_MS`, or longer if that is the only way for the remaining calls to see the running jobs out.
    pub(super) fn lease_ms(&self, now: u64, ledger: &Ledger) -> u64 {
        let usual = self.queue.settings.lease_ms;
        if ledger.calls_left() > self.budget.limits.reserve {
            return usual;
        }
        let last_deadline = self.slots.in_phase(Phase::Running).map(|job| job.deadline.get()).max().unwrap_or(now);
        let heartbeats = u64::from(ledger.calls_left().saturating_sub(LAST_CALLS) / 2);
        let remaining_ms = last_deadline.saturating_sub(now);
        usual.max(remaining_ms.checked_div(heartbeats).unwrap_or(remaining_ms).saturating_mul(4))
    }
}
