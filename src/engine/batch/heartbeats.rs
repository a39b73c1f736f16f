//! Which leases a batch renews and which jobs it marks, and what its reply says of them.

use std::collections::BTreeSet;

use crate::{
    db::Reply,
    engine::jobs::{Held, HoldId, Jobs, Lease, Load, Phase},
    model::{Error, Instant},
    sorted,
    store::{
        Batch, Rows,
        lease::{self, Kept, Renewed},
    },
};

/// When the first lease will be a quarter spent. A claim that is going back needs a batch by then too, or it would look
/// like a dead run's.
pub fn next_renewal(jobs: &Jobs) -> Option<Instant> {
    if jobs.is_empty() {
        return None;
    }
    let leases = renewable(jobs, Load::default()).map(|held| held.lease).chain(jobs.outbox.returned_leases().copied());
    leases.map(|lease| lease.renewal_at(4)).min()
}

fn renewable(jobs: &Jobs, load: Load) -> impl Iterator<Item = &Held> {
    let executing = jobs.executions().filter(|execution| execution.phase() != Phase::Marking);
    executing.flat_map(|execution| &execution.jobs).chain(jobs.prefetched.iter()).chain(jobs.outbox.left_behind(load))
}

/// The heartbeats of one batch.
pub struct Heartbeats {
    renewed: BTreeSet<HoldId>,
    /// Jobs whose handlers ignore their stop. Their claims are kept whatever has become of the jobs.
    stopping: BTreeSet<HoldId>,
    marked: BTreeSet<HoldId>,
    renewed_rows: Option<Rows<Renewed>>,
    marked_rows: Option<Rows<Renewed>>,
}

impl Heartbeats {
    /// Once one lease is a quarter spent, all that are an eighth spent are renewed, so that they share a batch. A lease
    /// that `is_stretched` to save calls goes to every job.
    pub fn add_to(batch: &mut Batch, jobs: &Jobs, load: Load, lease_ms: u64, is_stretched: bool, now: Instant) -> Self {
        let is_due = next_renewal(jobs).is_some_and(|moment| now >= moment);
        let is_renewed = |held: &&Held| is_stretched || is_due && now >= held.lease.renewal_at(8);
        let being_stopped = jobs.slots.iter().filter(|execution| matches!(execution.phase(), Phase::Stopping { .. }));
        let only_keeping_places =
            being_stopped.flat_map(|execution| &execution.jobs).chain(jobs.executing().filter(|held| held.is_lost));
        let stopping_ids: BTreeSet<_> = sorted::collect(only_keeping_places.map(|held| held.id));
        let (stopping, renewed): (Vec<_>, Vec<_>) =
            renewable(jobs, load).filter(is_renewed).partition(|held| stopping_ids.contains(&held.id));
        let marked: Vec<_> = jobs.slots.in_phase(Phase::Marking).flat_map(|execution| &execution.jobs).collect();

        let marks: Vec<_> = marked.iter().map(|held| (held.ticket(), held.is_unrepeatable)).collect();
        let [renewals, places] =
            [&renewed, &stopping].map(|list| Vec::from_iter(list.iter().map(|held| held.ticket())));
        batch.extend(lease::keep_place(&places, lease_ms));
        let renewed_rows = lease::renew(&renewals, lease_ms).map(|query| batch.read(query));
        let marked_rows = lease::mark_started(&marks, lease_ms).map(|query| batch.read(query));
        let [renewed, stopping, marked] =
            [renewed, stopping, marked].map(|list| sorted::collect(list.iter().map(|held| held.id)));
        Self { renewed, stopping, marked, renewed_rows, marked_rows }
    }

    /// Gives `lease` to the jobs that are still ours, and says which are not.
    pub fn committed(&self, jobs: &mut Jobs, reply: &Reply, lease: Lease) -> Result<BTreeSet<HoldId>, Error> {
        let renewed = Kept::read(self.renewed_rows.as_ref(), reply)?;
        let marked = Kept::read(self.marked_rows.as_ref(), reply)?;
        let mut lost = BTreeSet::new();
        for execution in
            jobs.slots.iter_mut().filter(|execution| execution.jobs.iter().any(|held| self.marked.contains(&held.id)))
        {
            lost.extend(execution.jobs.iter().filter(|held| !marked.contains(held.ticket())).map(|held| held.id));
            execution.marked(lease, &lost);
        }
        for held in jobs.all_mut() {
            if self.stopping.contains(&held.id) || self.renewed.contains(&held.id) && renewed.contains(held.ticket()) {
                // A renewal does not look for a pause, so it gives a prefetched job no longer to start in.
                held.lease = Lease { confirmed_at: held.lease.confirmed_at, ..lease };
            } else if self.renewed.contains(&held.id) {
                lost.insert(held.id);
            }
        }
        Ok(lost)
    }
}
