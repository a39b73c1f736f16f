//! When a batch goes, and what is in it.

use std::rc::Rc;

use super::{Planner, room::Room, starts::LAST_CALLS};
use crate::{
    Statement,
    run::{
        Report, Source,
        batch::{self, Batch, Contents, Labels},
        held::{Held, Phase},
        ledger::Ledger,
        outbox::Load,
        report,
    },
    store::{Ticket, claim, lease, ledger::add_totals, prune, release::Return, upkeep},
    text,
};

/// The search for bad effects leaves this many calls for the heartbeats and results of jobs that are still running.
const RUNNING_CALLS: u32 = 12;

impl Planner<'_> {
    pub fn next_batch(&mut self, now: u64, ledger: &Ledger) -> Option<Batch> {
        if now < self.resume_at {
            return None;
        }
        let spares_running =
            ledger.calls_left() <= RUNNING_CALLS && self.is_running_any() && self.outbox.can_drop_search();
        if spares_running || ledger.calls_left() < LAST_CALLS.saturating_sub(1) {
            let unproven = self.outbox.remove_unproven();
            self.give_back(unproven);
        }
        let is_due = |moment: Option<u64>| moment.is_some_and(|moment| now >= moment);
        let load = self.outbox.next_load(self.pace.batch_jobs());
        let room = self.room(now, load, ledger);
        let may_tidy = self.upkeep_slices > 0 && now < self.budget.tidies_until && self.may_spend(ledger);
        let (unadmitted, expired) = self.outlook.map_or((true, false), |outlook| (outlook.unadmitted, outlook.expired));
        let prunes = may_tidy && expired && self.source == Source::Cron;
        let in_time = now < self.budget.tidies_until || self.outlook.is_none();
        let schedules = self.schedules.turn(in_time && self.may_spend(ledger), ledger.calls_left() > LAST_CALLS);
        let marks: Vec<_> = self.slots.in_phase(Phase::Marking).cloned().collect();

        let is_drained = self.slots.is_empty() && load == self.outbox.whole();
        let may_find_more = room.jobs > 0
            && (!self.outbox.is_empty() || self.look_at.is_some_and(|moment| moment < self.budget.claims_until));
        let tidies = may_tidy && unadmitted || prunes;
        // Only D1's reply says what effects wrote, and it takes one more batch to charge that to the day.
        let is_countable = load.effectful == 0 || ledger.calls_left() < LAST_CALLS;
        let ends_run =
            is_drained && is_countable && !may_find_more && !tidies && !schedules.fires && self.outlook.is_some();
        let must_go = ends_run
            || tidies
            || schedules.fires
            || self.outlook.is_none()
            || !marks.is_empty()
            || room.is_urgent && is_due(self.look_at)
            || !self.outbox.is_empty() && (!self.is_running_any() || is_due(self.settle_at))
            || is_due(self.next_renewal());
        if !must_go {
            return None;
        }
        // Nobody would be left to run what the last batch claimed.
        let room = if ends_run { Room::default() } else { room };
        let contents = Contents {
            labels: Labels { operation: ledger.operation() },
            sent_at: now,
            lease_ms: self.lease_ms(now, ledger),
            load,
            renewals: self.renewals(now, load),
            marks,
            asked: room.jobs,
            admits: may_tidy && unadmitted || room.jobs > 0 && self.may_unblock(load),
            prunes,
            schedules,
            ends_run,
            reported: self.counts_after(load, ends_run, ledger),
        };
        self.settle_at = (load != self.outbox.whole()).then_some(now);
        self.upkeep_slices = self.upkeep_slices.saturating_sub(tidies.into());
        Some(self.compose(contents, &room, ledger))
    }

    /// Whether writing `load` may give the claim in the same batch something to admit first.
    fn may_unblock(&self, load: Load) -> bool {
        self.outbox.returned(load).iter().any(|(_, why)| *why == Return::Blocked)
            || self.outbox.items(load).any(|item| item.job.claimed.rare.serial || item.job.claimed.rare.member)
    }

    fn counts_after(&self, load: Load, ends_run: bool, ledger: &Ledger) -> Report {
        let mut counts = ledger.with_usage(self.counts);
        self.outbox.items(load).for_each(|item| counts.count(item.verdict));
        report::add(&mut counts.handed_back, load.returned);
        if ends_run {
            // No later batch will report this one's writes.
            report::add(&mut counts.rows_written, load.estimated_writes());
        }
        counts
    }

    fn compose(&self, contents: Contents, room: &Room, ledger: &Ledger) -> Batch {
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
