//! The statements of a batch, in their order.

use std::rc::Rc;

use super::{Planner, room::Room};
use crate::{
    Statement,
    run::{
        Source,
        batch::{self, Batch, Contents},
        held::Held,
        ledger::Ledger,
    },
    store::{Ticket, claim, lease, ledger::add_totals, prune, upkeep},
    text,
};

impl Planner<'_> {
    pub(super) fn compose(&self, contents: Contents, room: &Room, ledger: &Ledger) -> Batch {
        let settings = &self.queue.settings;
        let Contents { labels, sent_at: now, lease_ms, .. } = &contents;
        let is_first = self.outlook.is_none();
        let slice = upkeep::Slice { daily_writes: settings.daily_writes(), rows: self.budget.limits.upkeep_rows };
        let kinds = text::json(&self.claimable(*now).map(|handler| &handler.kind.name).collect::<Vec<_>>());

        let mut statements = ledger.entry(*lease_ms).advance(contents.ends_run, &contents.reported, labels.behind());
        let mut rereads = Vec::new();
        statements.extend(batch::settling(&self.outbox, contents.load, labels));
        statements.extend(
            self.queue.alerts(&ledger.run, self.outbox.items(contents.load).filter_map(|item| item.to_alert())),
        );
        statements.extend(lease::renew(&tickets(&contents.renewals), *lease_ms));
        statements.extend(lease::mark_started(&tickets(&contents.marks), *lease_ms));
        if !is_first {
            statements.push(self.totals(&contents));
        } else if self.source == Source::Cron {
            statements.extend(upkeep::drop_orphans());
            statements.push(prune::old_runs(slice.rows));
        }
        statements.extend(self.schedules.writes(contents.schedules));
        rereads.extend(self.schedules.reads(contents.schedules));
        statements.extend(rereads.iter().cloned());
        if contents.admits {
            statements.extend(upkeep::admit(slice));
        }
        if contents.prunes {
            let writes_left = self.outlook.and_then(|outlook| outlook.writes_left.try_into().ok());
            let rows = slice.rows.min(writes_left.unwrap_or(usize::MAX));
            statements.extend(prune::delete_expired(rows, settings.keep_ms));
            statements.extend(prune::pass_the_rest(rows, settings.keep_ms));
        }
        if contents.asked > 0 {
            statements.extend(claim::claim(&claim::Ask {
                daily_writes: slice.daily_writes,
                kinds: &kinds,
                jobs: room.jobs,
                bytes: room.bytes,
                limited_jobs: room.limited_jobs,
                lease_ms: *lease_ms,
                run: &ledger.run,
                operation: &labels.operation,
                last_queue: self.last_queue.as_deref(),
            }));
            rereads.push(claim::claimed_by(&labels.operation));
        }
        if !contents.ends_run {
            let claiming_ms = self.budget.claims_until.saturating_sub(*now);
            let outlook = upkeep::outlook(slice.daily_writes, settings.keep_ms, &kinds, claiming_ms);
            statements.push(outlook.clone());
            rereads.push(outlook);
        }
        Batch { statements, rereads, contents }
    }

    fn totals(&self, contents: &Contents) -> Statement {
        let tick_age = (self.source == Source::Cron).then(|| contents.sent_at.saturating_sub(self.budget.began_at));
        add_totals(&contents.reported.since(&self.reported), self.last_queue.as_deref(), tick_age)
    }
}

fn tickets(jobs: &[Rc<Held>]) -> Vec<&Ticket> {
    jobs.iter().map(|job| job.ticket()).collect()
}
