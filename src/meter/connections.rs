//! The runtime lets six requests of an invocation wait for their headers, and queues the rest. A heartbeat must never
//! queue behind a slow fetch, so handlers' requests queue here instead.

use std::{
    collections::BTreeMap,
    task::{Context, Poll, Waker},
};

use super::Destination;

const CONNECTIONS: usize = 6;

/// They count up, so the oldest request comes first.
pub type RequestId = u64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ConnectionKind {
    /// One of those that are for handlers.
    Shared,
    /// The heartbeats' own. It is lent to one query at a time, which D1 answers as soon as it would a heartbeat.
    Borrowed,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Holder {
    /// Connections that are its own, whether or not it is using them.
    kept: usize,
    open: usize,
}

impl Holder {
    fn taken(self) -> usize {
        self.kept.max(self.open)
    }
}

struct HeldRequest {
    account: u32,
    destination: Destination,
    waker: Option<Waker>,
}

pub struct Connections {
    runs: usize,
    holders: BTreeMap<u32, Holder>,
    /// Sums over the holders.
    taken: usize,
    shared_open: usize,
    is_borrowed: bool,
    open: BTreeMap<RequestId, (u32, ConnectionKind)>,
    held: BTreeMap<RequestId, HeldRequest>,
    last_request: RequestId,
}

impl Connections {
    pub fn new() -> Self {
        let (holders, open, held) = Default::default();
        Self { runs: 1, holders, taken: 0, shared_open: 0, is_borrowed: false, open, held, last_request: 0 }
    }

    pub fn runs(&self) -> usize {
        self.runs
    }

    pub fn set_runs(&mut self, runs: usize) {
        self.runs = runs.max(1);
        self.serve_held();
    }

    /// How many are for handlers. Several runs keep two, since a call that hangs cannot be cancelled.
    fn for_handlers(&self) -> usize {
        CONNECTIONS.saturating_sub(self.runs.min(2))
    }

    pub fn free(&self) -> usize {
        self.for_handlers().saturating_sub(self.taken)
    }

    pub fn keep(&mut self, account: u32, connections: usize) {
        if connections > 0 || self.holders.contains_key(&account) {
            self.change(account, |holder| holder.kept = connections);
            self.serve_held();
        }
    }

    pub fn ask(&mut self, account: u32, destination: Destination) -> RequestId {
        self.last_request = self.last_request.wrapping_add(1);
        match self.available_for(account, destination) {
            Some(kind) => self.connect(self.last_request, account, kind),
            None => drop(self.held.insert(self.last_request, HeldRequest { account, destination, waker: None })),
        }
        self.last_request
    }

    /// Ready with whether the request has a connection. If it has none, it has been dropped.
    pub fn poll(&mut self, request: RequestId, context: &Context) -> Poll<bool> {
        let Some(held) = self.held.get_mut(&request) else { return Poll::Ready(self.open.contains_key(&request)) };
        held.waker = Some(context.waker().clone());
        Poll::Pending
    }

    /// The request is over, or no longer wanted. Gives whether that has left a connection for another job.
    pub fn end(&mut self, request: RequestId) -> bool {
        let had_none_free = self.free() == 0;
        self.held.remove(&request);
        match self.open.remove(&request) {
            Some((account, ConnectionKind::Shared)) => {
                self.change(account, |holder| holder.open = holder.open.saturating_sub(1))
            }
            Some((_, ConnectionKind::Borrowed)) => self.is_borrowed = false,
            None => return false,
        }
        self.serve_held();
        had_none_free && self.free() > 0
    }

    pub fn has_requests(&self, account: u32) -> bool {
        self.open.values().any(|(asker, _)| *asker == account) || self.held.values().any(|held| held.account == account)
    }

    pub fn drop_held(&mut self, account: u32) {
        let dropped = self.held.extract_if(.., |_, held| held.account == account);
        dropped.filter_map(|(_, held)| held.waker).for_each(Waker::wake);
    }

    fn available_for(&self, account: u32, destination: Destination) -> Option<ConnectionKind> {
        let holder = self.holders.get(&account).copied().unwrap_or_default();
        // A job's further requests leave one connection free, so that another job can always start beside it.
        let may_share = holder.open < holder.kept || self.free() > usize::from(holder.open > 0);
        if may_share && self.shared_open < self.for_handlers() {
            return Some(ConnectionKind::Shared);
        }
        (destination == Destination::Query && !self.is_borrowed).then_some(ConnectionKind::Borrowed)
    }

    fn connect(&mut self, request: RequestId, account: u32, kind: ConnectionKind) {
        match kind {
            ConnectionKind::Shared => self.change(account, |holder| holder.open = holder.open.saturating_add(1)),
            ConnectionKind::Borrowed => self.is_borrowed = true,
        }
        self.open.insert(request, (account, kind));
    }

    fn serve_held(&mut self) {
        while let Some((request, kind)) = self
            .held
            .iter()
            .find_map(|(request, held)| Some((*request, self.available_for(held.account, held.destination)?)))
        {
            let Some(HeldRequest { account, waker, .. }) = self.held.remove(&request) else { return };
            self.connect(request, account, kind);
            waker.into_iter().for_each(Waker::wake);
        }
    }

    fn change(&mut self, account: u32, change: impl FnOnce(&mut Holder)) {
        let before = self.holders.remove(&account).unwrap_or_default();
        let mut after = before;
        change(&mut after);
        self.taken = self.taken.saturating_sub(before.taken()).saturating_add(after.taken());
        self.shared_open = self.shared_open.saturating_sub(before.open).saturating_add(after.open);
        if after != Holder::default() {
            self.holders.insert(account, after);
        }
    }
}

/// Once the invocation's runs are over, no heartbeat needs a connection, and the runtime can queue what is left.
impl Drop for Connections {
    fn drop(&mut self) {
        self.held.values_mut().filter_map(|held| held.waker.take()).for_each(Waker::wake);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open_of(connections: &mut Connections, account: u32, destination: Destination, requests: usize) -> usize {
        let asked = Vec::from_iter((0..requests).map(|_| connections.ask(account, destination)));
        asked.iter().filter(|request| connections.open.contains_key(request)).count()
    }

    #[test]
    fn a_wide_handler_leaves_a_connection_for_another_job_and_one_for_heartbeats() {
        let mut connections = Connections::new();
        connections.keep(1, 1);
        assert_eq!((open_of(&mut connections, 1, Destination::Fetch, 12), connections.free()), (4, 1));
        connections.keep(2, 1);
        assert_eq!(open_of(&mut connections, 2, Destination::Fetch, 12), 1);
    }

    #[test]
    fn a_connection_that_a_job_keeps_is_not_given_to_another() {
        let mut connections = Connections::new();
        (1..=5).for_each(|account| connections.keep(account, 1));
        assert_eq!([1, 2].map(|account| open_of(&mut connections, account, Destination::Fetch, 12)), [1, 1]);
    }

    #[test]
    fn only_one_query_at_a_time_borrows_the_heartbeats_connection() {
        let mut connections = Connections::new();
        (1..=5).for_each(|account| connections.keep(account, 1));
        let open = [Destination::Fetch, Destination::Service, Destination::Query]
            .map(|destination| open_of(&mut connections, 6, destination, 3));
        assert_eq!(open, [0, 0, 1]);
    }

    #[test]
    fn a_held_request_goes_when_another_ends_unless_its_job_was_stopped() {
        let (mut connections, context) = (Connections::new(), Context::from_waker(Waker::noop()));
        let requests = Vec::from_iter((0..6).map(|_| connections.ask(1, Destination::Fetch)));
        assert_eq!(connections.poll(requests[4], &context), Poll::Pending);
        connections.end(requests[0]);
        connections.drop_held(1);
        assert_eq!([4, 5].map(|place| connections.poll(requests[place], &context)), [true, false].map(Poll::Ready));
    }
}
