//! When a batch goes, and what is in it.

use super::{Planner, room::Room, starts::LAST_CALLS};
use crate::{
    run::{
        Report, Source,
        batch::{Batch, Contents, Labels},
        held::Phase,
        ledger::Ledger,
        outbox::Load,
        report,
        schedules::Turn,
    },
    store::release::Return,
};

/// The search for bad effects leaves this many calls for the heartbeats and results of jobs that are still running.
const RUNNING_CALLS: u32 = 12;

/// Work besides jobs that is reason enough for a batch.
struct Chores {
    admits: bool,
    prunes: bool,
    schedules: Turn,
}

impl Chores {
    fn any(&self) -> bool {
        self.admits || self.prunes || self.schedules.fires
    }
}

impl Planner<'_> {
    pub fn next_batch(&mut self, now: u64, ledger: &Ledger) -> Option<Batch> {
        if now < self.resume_at {
            return None;
        }
        self.abandon_search_if_short_of_calls(ledger);
        self.return_set_aside(now, ledger);
        let load = self.outbox.next_load(self.pace.batch_jobs());
        let room = self.room(now, load, ledger);
        let chores = self.chores(now, ledger);
        let ends_run = !chores.any() && self.is_last(load, &room, ledger);
        if !(ends_run || chores.any() || self.jobs_need_batch(now, &room)) {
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
            marks: self.slots.in_phase(Phase::Marking).cloned().collect(),
            asked: room.jobs,
            admits: chores.admits || room.jobs > 0 && self.may_unblock(load),
            prunes: chores.prunes,
            schedules: chores.schedules,
            ends_run,
            reported: self.counts_after(load, ends_run, ledger),
        };
        self.settle_at = (load != self.outbox.whole()).then_some(now);
        self.upkeep_slices = self.upkeep_slices.saturating_sub((chores.admits || chores.prunes).into());
        Some(self.compose(contents, &room, ledger))
    }

    fn abandon_search_if_short_of_calls(&mut self, ledger: &Ledger) {
        let spares_running =
            ledger.calls_left() <= RUNNING_CALLS && self.is_running_any() && self.outbox.can_drop_search();
        if spares_running || ledger.calls_left() < LAST_CALLS.saturating_sub(1) {
            let unproven = self.outbox.remove_unproven();
            self.give_back(unproven);
        }
    }

    fn chores(&self, now: u64, ledger: &Ledger) -> Chores {
        let is_open = (now < self.budget.tidies_until || self.outlook.is_none()) && self.may_spend(ledger);
        let may_tidy = is_open && self.upkeep_slices > 0;
        Chores {
            admits: may_tidy && self.outlook.is_none_or(|outlook| outlook.unadmitted),
            prunes: may_tidy && self.source == Source::Cron && self.outlook.is_some_and(|outlook| outlook.expired),
            schedules: self.schedules.turn(is_open, ledger.calls_left() > LAST_CALLS),
        }
    }

    /// Whether the run has nothing to do once `load` is written.
    fn is_last(&self, load: Load, room: &Room, ledger: &Ledger) -> bool {
        let is_drained = self.slots.is_empty() && self.set_aside.is_empty() && load == self.outbox.whole();
        let may_find_more = room.jobs > 0
            && (!self.outbox.is_empty() || self.look_at.is_some_and(|moment| moment < self.budget.claims_until));
        // Only D1's reply says what effects wrote, and it takes one more batch to charge that to the day.
        let is_countable = load.effectful == 0 || ledger.calls_left() < LAST_CALLS;
        self.outlook.is_some() && is_drained && is_countable && !may_find_more
    }

    fn jobs_need_batch(&self, now: u64, room: &Room) -> bool {
        let is_due = |moment: Option<u64>| moment.is_some_and(|moment| now >= moment);
        self.outlook.is_none()
            || self.slots.in_phase(Phase::Marking).next().is_some()
            || room.is_urgent && is_due(self.look_at)
            || !self.outbox.is_empty() && (!self.is_running_any() || is_due(self.settle_at))
            || is_due(self.next_renewal())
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
}
