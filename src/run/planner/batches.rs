//! When a batch goes, and what is in it.

use std::rc::Rc;

use super::{Planner, starts::LAST_CALLS};
use crate::{
    Statement,
    handler::Handler,
    run::{
        Report, Source,
        batch::{self, Batch, Contents, Labels},
        held::{Held, Phase},
        ledger::Ledger,
        outbox::Load,
        report,
    },
    store::{Ticket, claim, lease, ledger::add_totals, release::Return, settle::Verdict, upkeep},
    text,
};

/// The most payload that a run holds, give or take one job.
const HELD_BYTES: usize = 4_000_000;

/// How much more a run can take on.
#[derive(Default)]
struct Room {
    jobs: usize,
    bytes: usize,
    limited_jobs: usize,
    /// Whether the slots will run short if the claim waits for another reason to send.
    is_urgent: bool,
}

impl Planner<'_> {
    pub fn next_batch(&mut self, now: u64, ledger: &Ledger) -> Option<Batch> {
        if now < self.resume_at {
            return None;
        }
        if ledger.calls_left() < LAST_CALLS.saturating_sub(1) {
            let unproven = self.outbox.remove_unproven();
            self.give_back(unproven);
        }
        let is_due = |moment: Option<u64>| moment.is_some_and(|moment| now >= moment);
        let load = self.outbox.next_load(self.pace.batch_jobs());
        let is_open = self.is_open(now, ledger);
        let room = if is_open { self.room(now, load, ledger) } else { Room::default() };
        let may_tidy = is_open && self.upkeep_slices > 0;
        let (unadmitted, expired) = self.outlook.map_or((true, true), |outlook| (outlook.unadmitted, outlook.expired));
        let prunes = may_tidy && expired && self.source == Source::Cron;
        let marks: Vec<_> = self.slots.in_phase(Phase::Marking).cloned().collect();

        let is_drained = self.slots.is_empty() && load == self.outbox.whole();
        let may_find_more = room.jobs > 0
            && (!self.outbox.is_empty() || self.look_at.is_some_and(|moment| moment < self.budget.claims_until));
        let tidies = may_tidy && unadmitted || prunes;
        let ends_run = is_drained && !may_find_more && !tidies && self.outlook.is_some();
        let must_go = ends_run
            || tidies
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
            ends_run,
            reported: self.counts_after(load, ends_run, ledger),
        };
        self.settle_at = (load != self.outbox.whole()).then_some(now);
        self.upkeep_slices = self.upkeep_slices.saturating_sub(tidies.into());
        Some(self.compose(contents, &room, ledger))
    }

    /// Whether the run may still take on work of any sort.
    fn is_open(&self, now: u64, ledger: &Ledger) -> bool {
        let has_time_and_writes = |outlook: upkeep::Outlook| now < self.budget.claims_until && outlook.writes_left > 0;
        ledger.calls_left() > self.budget.limits.reserve && self.outlook.is_none_or(has_time_and_writes)
    }

    fn room(&self, now: u64, load: Load, ledger: &Ledger) -> Room {
        let is_backed_up = load.effectful < self.outbox.whole().effectful;
        if is_backed_up || self.claimable(now).next().is_none() || self.slots.iter().any(|job| job.is_suspect()) {
            return Room::default();
        }
        let lately = now.saturating_sub(self.pace.horizon_ms());
        let usable = self.slots.usable_since(lately);
        let (free, moving) = (self.slots.free().min(usable), self.slots.moving_since(lately).min(usable));
        let target = free.saturating_add(self.pace.lookahead(moving)).min(self.pace.batch_jobs());
        let waiting = self.slots.prefetched.len();
        let unsent = self.outbox.whole().plain.saturating_sub(load.plain);
        let held_bytes = self.slots.iter().map(|job| job.claimed.payload.len()).fold(0, usize::saturating_add);
        let bytes = HELD_BYTES.saturating_sub(held_bytes);
        let jobs = target.saturating_sub(waiting).saturating_sub(unsent);
        let jobs = if bytes == 0 { 0 } else { jobs.min(self.budget.jobs_affordable(ledger.calls_left(), waiting)) };
        let recent = |job: &Held| {
            job.slotted_at.get() == 0 || job.slotted_at.get().saturating_add(self.pace.horizon_ms()) >= now
        };
        let limited_jobs =
            moving.saturating_sub(self.slots.iter().filter(|job| job.claimed.rare.limited && recent(job)).count());
        Room { jobs, bytes, limited_jobs, is_urgent: jobs > 0 && waiting <= target / 2 }
    }

    fn claimable(&self, now: u64) -> impl Iterator<Item = &Rc<Handler>> {
        let is_stuck = self.slots.connections_stuck_since(now.saturating_sub(self.pace.horizon_ms()));
        self.kinds.iter().filter(move |handler| !is_stuck || handler.kind.fetches == 0)
    }

    /// Whether writing `load` may give the claim in the same batch something to admit first.
    fn may_unblock(&self, load: Load) -> bool {
        self.outbox.returned(load).iter().any(|(_, why)| *why == Return::Blocked)
            || self.outbox.items(load).any(|item| item.job.claimed.rare.serial || item.job.claimed.rare.member)
    }

    /// The leases to renew: once one is a quarter spent, all that are an eighth spent, so that they share a batch.
    fn renewals(&self, now: u64, load: Load) -> Vec<Rc<Held>> {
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
    fn lease_ms(&self, now: u64, ledger: &Ledger) -> u64 {
        let usual = self.queue.settings.lease_ms;
        if ledger.calls_left() > self.budget.limits.reserve {
            return usual;
        }
        let last_deadline = self.slots.in_phase(Phase::Running).map(|job| job.deadline.get()).max().unwrap_or(now);
        let heartbeats = u64::from(ledger.calls_left().saturating_sub(LAST_CALLS) / 2);
        let remaining_ms = last_deadline.saturating_sub(now);
        usual.max(remaining_ms.checked_div(heartbeats).unwrap_or(remaining_ms).saturating_mul(4))
    }

    fn counts_after(&self, load: Load, ends_run: bool, ledger: &Ledger) -> Report {
        let mut counts = ledger.with_usage(self.counts);
        self.outbox.items(load).map(|item| item.verdict).for_each(|verdict: &Verdict| counts.count(verdict));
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
        let alive_ms = lease_ms.saturating_add(settings.poll_ms).saturating_add(self.idle_ms(*now));

        let mut statements = ledger.entry(alive_ms).advance(contents.ends_run, &contents.reported, labels.behind());
        let mut rereads = Vec::new();
        statements.extend(batch::settling(&self.outbox, contents.load, labels));
        statements.extend(lease::renew(&tickets(&contents.renewals), *lease_ms));
        statements.extend(lease::mark_started(&tickets(&contents.marks), *lease_ms));
        if !is_first {
            statements.push(self.totals(&contents));
        } else if self.source == Source::Cron {
            statements.extend(upkeep::drop_orphans());
        }
        if contents.admits {
            statements.extend(upkeep::admit(slice));
        }
        if contents.prunes {
            statements.extend(upkeep::prune(slice, settings.keep_ms));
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

    /// How long the run may wait for a rate limit's next period, holding nothing and so sending no heartbeat.
    fn idle_ms(&self, now: u64) -> u64 {
        self.budget.claims_until.saturating_sub(now)
    }

    fn totals(&self, contents: &Contents) -> Statement {
        let tick_age = (self.source == Source::Cron).then(|| contents.sent_at.saturating_sub(self.budget.began_at));
        add_totals(&contents.reported.since(&self.reported), self.last_queue.as_deref(), tick_age)
    }
}

fn tickets(jobs: &[Rc<Held>]) -> Vec<&Ticket> {
    jobs.iter().map(|job| job.ticket()).collect()
}
