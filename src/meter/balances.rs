//! The calls and fetches that an invocation has left, what is reserved of them, and who may have the rest.

use std::collections::BTreeMap;

use super::Destination;
use crate::model::{Plan, Shortage, Usage};

/// Calls that no handler gets unless they were reserved for it. They are for heartbeats and results.
pub const CALLS_KEPT: u32 = 40;
/// The same beside a handler that is alone. It can then have its most although the run has sent many heartbeats.
const CALLS_KEPT_FOR_ONE: u32 = 16;
/// Calls that no handler gets at all: a last heartbeat and the last results, with the lookups that may follow them.
const LAST_CALLS: u32 = 6;
/// Beside other work, a handler must leave this part of what it has used. So a greedy one is refused first.
const MARGIN_PART: u32 = 8;

/// What the work that was just settled has used.
pub struct Measurement {
    /// For each attempt or step, with what it is assumed to have used unseen.
    pub each: Usage,
    pub pieces: u32,
    pub has_waited: bool,
}

#[derive(Default)]
struct Tab {
    total: Usage,
    /// Since it was last settled: the attempts or steps that were reserved for, and what they have used.
    pieces: u32,
    used: Usage,
    has_waited: bool,
    /// What is still set aside for them.
    reserved: Usage,
    shortage: Option<Shortage>,
}

impl Tab {
    fn used_by_each(&self) -> Usage {
        self.used.map(|count| count.div_ceil(self.pieces.max(1)))
    }
}

pub struct Balances {
    plan: Plan,
    left: Usage,
    most: Usage,
    /// The sum over all tabs.
    reserved: Usage,
    tabs: BTreeMap<u32, Tab>,
}

impl Balances {
    pub fn new(plan: Plan, left: Usage, most: Usage) -> Self {
        Self { plan, left, most, reserved: Usage::NONE, tabs: BTreeMap::new() }
    }

    pub fn free(&self) -> Usage {
        self.left.minus(self.reserved)
    }

    /// The calls that a handler which is alone may still make beyond its reservation, once it has made enough of them
    /// to suggest that it will.
    pub fn owed_to_lone_handler(&self) -> u32 {
        let lone =
            self.tabs.values().next().filter(|tab| self.tabs.len() == 1 && tab.used.calls >= self.most.calls / 4);
        lone.map_or(0, |tab| self.most.minus(tab.used).minus(tab.reserved).calls)
    }

    pub fn calls_left(&self) -> u32 {
        self.left.calls
    }

    pub fn most(&self) -> Usage {
        self.most
    }

    pub fn take_call(&mut self) -> bool {
        self.left.calls.checked_sub(1).map(|left| self.left.calls = left).is_some()
    }

    pub fn open(&mut self, account: u32) {
        self.tabs.insert(account, Tab::default());
    }

    pub fn reserve(&mut self, account: u32, usage: Usage) {
        let Some(tab) = self.tabs.get_mut(&account) else { return };
        (tab.pieces, tab.reserved) = (tab.pieces.saturating_add(1), tab.reserved.plus(usage));
        self.reserved = self.reserved.plus(usage);
    }

    pub fn withdraw(&mut self, account: u32) {
        let Some(tab) = self.tabs.get_mut(&account) else { return };
        tab.pieces = tab.pieces.saturating_sub(1);
        if tab.pieces == 0 {
            self.reserved = self.reserved.minus(std::mem::replace(&mut tab.reserved, Usage::NONE));
        }
    }

    pub fn raise(&mut self, account: u32, at_least: Usage) -> bool {
        let spare = self.free().minus(Usage::calls(CALLS_KEPT));
        let Some(tab) = self.tabs.get_mut(&account) else { return false };
        let is_covered = spare.plus(tab.reserved).covers(at_least);
        let reserved = if is_covered { tab.reserved.max(at_least) } else { Usage::NONE };
        self.reserved = self.reserved.minus(std::mem::replace(&mut tab.reserved, reserved)).plus(reserved);
        is_covered
    }

    pub fn note_wait(&mut self, account: u32) {
        self.tabs.entry(account).and_modify(|tab| tab.has_waited = true);
    }

    /// Counts one request, if its account has reserved it or the invocation can spare it.
    pub fn request(&mut self, account: u32, destination: Destination) -> Result<(), Shortage> {
        let (one, has_company) = (self.cost_of(destination), self.tabs.keys().any(|other| *other != account));
        let spare = self.free().minus(Usage::calls(if has_company { CALLS_KEPT } else { CALLS_KEPT_FOR_ONE }));
        let mut closed = Tab::default();
        let tab = self.tabs.get_mut(&account).unwrap_or(&mut closed);

        let margin = if has_company { tab.used.map(|count| count / MARGIN_PART) } else { Usage::NONE };
        let is_reserved = tab.reserved.covers(one) && self.left.minus(Usage::calls(LAST_CALLS)).covers(one);
        let is_greedy = !self.most.times(tab.pieces.max(1)).minus(tab.used).covers(one);
        if is_greedy || !(is_reserved || spare.minus(margin).covers(one)) {
            let shortage =
                Shortage { is_of_fetches: one == Usage::FETCH, used: tab.used_by_each(), most: self.most, is_greedy };
            return Err(*tab.shortage.insert(shortage));
        }
        self.reserved = self.reserved.minus(one.min(tab.reserved));
        (tab.reserved, tab.used, tab.total) = (tab.reserved.minus(one), tab.used.plus(one), tab.total.plus(one));
        self.left = self.left.minus(one);
        Ok(())
    }

    /// For a request that was counted and never sent. Its account has still asked for it.
    pub fn refund(&mut self, destination: Destination) {
        self.left = self.left.plus(self.cost_of(destination));
    }

    fn cost_of(&self, destination: Destination) -> Usage {
        if destination == Destination::Fetch || destination == Destination::Service && self.plan == Plan::Paid {
            Usage::FETCH
        } else {
            Usage::CALL
        }
    }

    pub fn shortage(&self, account: u32) -> Option<Shortage> {
        self.tabs.get(&account)?.shortage
    }

    pub fn settle(&mut self, account: u32, assumed: impl FnOnce(bool) -> Usage) -> Option<Measurement> {
        let tab = self.tabs.get_mut(&account).filter(|tab| tab.pieces > 0)?;
        let assumed = assumed(tab.has_waited && tab.used == Usage::NONE);
        // Requests that d1q cannot see are assumed to stop short of the run's own calls, as those that it sees do.
        let unseen = assumed.times(tab.pieces).minus(tab.used).min(self.left.minus(Usage::calls(LAST_CALLS)));
        (self.left, self.reserved) = (self.left.minus(unseen), self.reserved.minus(tab.reserved));
        let each = tab.used_by_each().max(assumed);
        let measurement = Measurement { each, pieces: tab.pieces, has_waited: tab.has_waited };
        *tab = Tab { total: tab.total, shortage: tab.shortage, ..Tab::default() };
        Some(measurement)
    }

    pub fn close(&mut self, account: u32) -> Usage {
        let tab = self.tabs.remove(&account).unwrap_or_default();
        self.reserved = self.reserved.minus(tab.reserved);
        tab.total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn balances(plan: Plan, reservations: &[u32]) -> Balances {
        let mut balances = Balances::new(plan, Usage { calls: 1000, fetches: 50 }, Usage { calls: 940, fetches: 50 });
        for (account, calls) in (0..).zip(reservations) {
            balances.open(account);
            balances.reserve(account, Usage::calls(*calls));
        }
        balances
    }

    fn until_refused(balances: &mut Balances, account: u32, destination: Destination) -> Shortage {
        (0..).find_map(|_| balances.request(account, destination).err()).unwrap()
    }

    #[test]
    fn a_handler_that_is_alone_gets_940_calls_and_is_then_called_greedy() {
        let shortage = until_refused(&mut balances(Plan::Paid, &[1]), 0, Destination::Query);
        assert_eq!((shortage.used.calls, shortage.is_greedy), (940, true));
    }

    #[test]
    fn a_greedy_handler_leaves_its_neighbour_what_was_reserved_and_some_more() {
        let mut balances = balances(Plan::Paid, &[1, 300]);
        let greedy = until_refused(&mut balances, 0, Destination::Query);
        assert_eq!((greedy.used.calls, greedy.is_greedy, greedy.next_reservation().calls), (587, false, 940));
        assert_eq!(until_refused(&mut balances, 1, Destination::Query).used.calls, 332);
        assert!(balances.calls_left() >= CALLS_KEPT);
    }

    #[test]
    fn another_service_counts_with_calls_on_free_and_with_fetches_on_paid() {
        let is_of_fetches = |plan| until_refused(&mut balances(plan, &[1]), 0, Destination::Service).is_of_fetches;
        assert_eq!([Plan::Free, Plan::Paid].map(is_of_fetches), [false, true]);
    }

    #[test]
    fn settling_gives_back_what_was_not_used_and_charges_what_is_assumed() {
        let mut balances = balances(Plan::Paid, &[100, 100]);
        balances.note_wait(1);
        let assumed = |is_unseen| Usage::calls(u32::from(is_unseen));
        assert_eq!([0, 1].map(|account| balances.settle(account, assumed).unwrap().each.calls), [0, 1]);
        assert_eq!(balances.free().calls, 999);
    }

    #[test]
    fn a_request_that_a_finished_handler_left_going_is_still_counted() {
        let mut balances = balances(Plan::Paid, &[1]);
        balances.close(0);
        assert!(!until_refused(&mut balances, 0, Destination::Query).is_greedy);
        assert_eq!(balances.calls_left(), CALLS_KEPT_FOR_ONE);
    }
}
