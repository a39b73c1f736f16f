//! Counts what one invocation really uses of Cloudflare's limits: its calls, its fetches and its connections.
//!
//! The invocation's runs and handlers share one [`Meter`]. The scheduler reserves on it before work starts. Whatever
//! intercepts a handler's request asks the handler's [`Account`], which may refuse the request or hold it back.

mod account;
mod balances;
mod connections;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::{Rc, Weak},
    task::{Context, Poll, Waker},
};

pub use account::{Account, Caller, Connection, caller};
use balances::Balances;
pub(crate) use balances::{CALLS_KEPT, Measurement};
use connections::Connections;

use crate::model::{Plan, Shortage, Usage};

/// Where a request goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// To D1.
    Query,
    /// To another of Cloudflare's services, such as KV, R2 or a Durable Object.
    Service,
    /// To the internet.
    Fetch,
}

thread_local! {
    /// An account is only a number, so that JavaScript can hold one. This leads from it to its meter.
    static METERS: RefCell<BTreeMap<u32, Weak<RefCell<Shared>>>> = RefCell::default();
    static LAST_ID: Cell<u32> = Cell::default();
}

struct Shared {
    balances: Balances,
    connections: Connections,
    last_account: u32,
    /// Goes up whenever a run may have something new to do: a handler was refused, or a connection came free.
    version: u64,
    /// The runs of an invocation share one task.
    waker: Option<Waker>,
}

impl Shared {
    fn changed(&mut self) {
        self.version = self.version.wrapping_add(1);
        self.waker.take().into_iter().for_each(Waker::wake);
    }
}

#[derive(Clone)]
pub(crate) struct Meter {
    id: u32,
    shared: Rc<RefCell<Shared>>,
}

impl Meter {
    /// For an invocation that has `left`, of which one attempt or step may use at most `most`.
    pub fn new(plan: Plan, left: Usage, most: Usage) -> Self {
        let id = LAST_ID.get().checked_rem(account::MOST_METERS).unwrap_or(0).saturating_add(1);
        let (balances, connections) = (Balances::new(plan, left, most), Connections::new());
        let shared = Rc::new(RefCell::new(Shared { balances, connections, last_account: 0, version: 0, waker: None }));
        LAST_ID.set(id);
        METERS.with_borrow_mut(|meters| {
            meters.retain(|_, meter| meter.strong_count() > 0);
            meters.insert(id, Rc::downgrade(&shared));
        });
        Self { id, shared }
    }

    /// What is neither used nor reserved.
    pub fn free(&self) -> Usage {
        self.shared.borrow().balances.free()
    }

    /// The calls that Cloudflare would still allow.
    pub fn calls_left(&self) -> u32 {
        self.shared.borrow().balances.calls_left()
    }

    pub fn most(&self) -> Usage {
        self.shared.borrow().balances.most()
    }

    /// Counts a call of the run's own, if there is one left.
    #[must_use]
    pub fn take_call(&self) -> bool {
        self.shared.borrow_mut().balances.take_call()
    }

    /// How many runs are at work.
    pub fn runs(&self) -> usize {
        self.shared.borrow().connections.runs()
    }

    pub fn set_runs(&self, runs: usize) {
        self.shared.borrow_mut().connections.set_runs(runs);
    }

    pub fn free_connections(&self) -> usize {
        self.shared.borrow().connections.free()
    }

    pub fn open(&self) -> Account {
        let mut shared = self.shared.borrow_mut();
        let id = shared.last_account.wrapping_add(1);
        shared.last_account = id;
        shared.balances.open(id);
        Account { meter: self.id, id }
    }

    /// Sets `usage` aside for one more piece of work, which is an attempt or a step.
    pub fn reserve(&self, account: Account, usage: Usage) {
        self.shared.borrow_mut().balances.reserve(account.id, usage);
    }

    /// One of those pieces will not begin, and so counts for nothing.
    pub fn withdraw(&self, account: Account) {
        self.shared.borrow_mut().balances.withdraw(account.id);
    }

    pub fn owed_to_lone_handler(&self) -> u32 {
        self.shared.borrow().balances.owed_to_lone_handler()
    }

    /// Sets `at_least` aside for the work that it has reserved for, if that much can be spared. Otherwise the account
    /// gives up what it has, or two that each need the other's part would both go without.
    #[must_use]
    pub fn raise(&self, account: Account, at_least: Usage) -> bool {
        self.shared.borrow_mut().balances.raise(account.id, at_least)
    }

    /// From now on, so many connections are the account's own.
    pub fn keep_connections(&self, account: Account, connections: usize) {
        self.shared.borrow_mut().connections.keep(account.id, connections);
    }

    /// Ends the work that was reserved for. `assumed` is told whether it waited for something unseen, and gives the
    /// least that each piece counts as.
    pub fn settle(&self, account: Account, assumed: impl FnOnce(bool) -> Usage) -> Option<Measurement> {
        self.shared.borrow_mut().balances.settle(account.id, assumed)
    }

    /// The last refusal of one of its requests.
    pub fn shortage(&self, account: Account) -> Option<Shortage> {
        self.shared.borrow().balances.shortage(account.id)
    }

    /// Its job has been stopped, so its requests that wait for a connection are dropped.
    pub fn drop_held(&self, account: Account) {
        self.shared.borrow_mut().connections.drop_held(account.id);
    }

    /// Gives all that it was seen to use. Requests that its handler has left going are still counted.
    pub fn close(&self, account: Account) -> Usage {
        self.keep_connections(account, 0);
        self.shared.borrow_mut().balances.close(account.id)
    }

    pub fn version(&self) -> u64 {
        self.shared.borrow().version
    }

    /// Ready with the [version](Self::version), once that is no longer `seen`.
    pub fn poll_change(&self, seen: u64, context: &Context) -> Poll<u64> {
        let mut shared = self.shared.borrow_mut();
        shared.waker = Some(context.waker().clone());
        if shared.version == seen { Poll::Pending } else { Poll::Ready(shared.version) }
    }
}
