//! What Cloudflare counts of one invocation's requests. It knows nothing of d1q's meter.

use std::{
    cell::{Cell, RefCell},
    fmt,
    future::poll_fn,
    rc::Rc,
    task::{Poll, Waker},
};

use d1q::{
    Plan, Statement,
    db::{Database, Reply},
    meter::Destination,
};
use futures::{FutureExt, future::LocalBoxFuture};

use crate::{
    checkers::Verdict,
    invocation::{self, CONNECTIONS},
    support::Clock,
};

pub struct Subrequests {
    plan: Plan,
    pub calls: Cell<u32>,
    pub fetches: Cell<u32>,
    /// When the last batch left its run. It may then have queued for a connection.
    pub batch_sent_at: Cell<u64>,
    /// Oldest first. The first six are open, and the rest are queued.
    line: RefCell<Vec<Entry>>,
    entries: Cell<u32>,
    /// A batch of a run has had to wait for a request that was not to D1.
    has_held_up_a_batch: Cell<bool>,
}

struct Entry {
    number: u32,
    sort: Destination,
    waker: Option<Waker>,
}

impl Subrequests {
    pub fn new(plan: Plan) -> Rc<Self> {
        let (calls, fetches, batch_sent_at, line, entries, has_held_up_a_batch) = Default::default();
        Rc::new(Self { plan, calls, fetches, batch_sent_at, line, entries, has_held_up_a_batch })
    }

    pub fn plan(&self) -> Plan {
        self.plan
    }

    pub fn counts_as_fetch(&self, sort: Destination) -> bool {
        sort == Destination::Fetch || sort == Destination::Service && self.plan == Plan::Paid
    }

    pub fn count(&self, calls: u32, fetches: u32) {
        self.calls.update(|sum| sum + calls);
        self.fetches.update(|sum| sum + fetches);
    }

    /// Counts a request, and waits for its connection.
    pub async fn send(self: &Rc<Self>, sort: Destination) -> Place {
        let is_fetch = self.counts_as_fetch(sort);
        self.count((!is_fetch).into(), is_fetch.into());
        let place = self.join_line(sort);
        poll_fn(|context| {
            let mut line = self.line.borrow_mut();
            let Some(queued) = line.iter_mut().skip(CONNECTIONS).find(|it| it.number == place.number) else {
                return Poll::Ready(());
            };
            queued.waker = Some(context.waker().clone());
            Poll::Pending
        })
        .await;
        place
    }

    pub fn join_line(self: &Rc<Self>, sort: Destination) -> Place {
        let number = self.entries.replace(self.entries.get() + 1);
        self.line.borrow_mut().push(Entry { number, sort, waker: None });
        Place { subrequests: self.clone(), number }
    }

    pub fn are_within_the_plan(&self) -> Verdict {
        let (calls, fetches) = invocation::calls_and_fetches(self.plan);
        require!(self.calls.get() <= calls && self.fetches.get() <= fetches, "Cloudflare had to refuse: {self:?}");
        Ok(())
    }

    pub fn have_left_batches_a_connection(&self) -> Verdict {
        require!(!self.has_held_up_a_batch.get(), "a batch queued behind six fetches: {self:?}");
        Ok(())
    }
}

impl fmt::Debug for Subrequests {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} calls and {} fetches on {:?}", self.calls.get(), self.fetches.get(), self.plan)
    }
}

/// A request's place in line for a connection, and then that connection, until it is dropped.
pub struct Place {
    subrequests: Rc<Subrequests>,
    number: u32,
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut line = self.subrequests.line.borrow_mut();
        line.retain(|entry| entry.number != self.number);
        line.get_mut(CONNECTIONS - 1).and_then(|entry| entry.waker.take()).into_iter().for_each(Waker::wake);
    }
}

/// A database as an invocation's runs reach it: each batch is a call, and takes a connection.
pub struct Binding<D> {
    pub subrequests: Rc<Subrequests>,
    pub database: Rc<D>,
    pub clock: Rc<Clock>,
}

impl<D: Database> Database for Binding<D> {
    fn batch<'a>(&'a self, statements: &'a [Statement]) -> LocalBoxFuture<'a, Result<Reply, String>> {
        let Self { subrequests, database, clock } = self;
        subrequests.batch_sent_at.set(clock.now());
        let call = async {
            let slow = subrequests.line.borrow().iter().filter(|entry| entry.sort != Destination::Query).count();
            subrequests.has_held_up_a_batch.update(|has| has || slow >= CONNECTIONS);
            let _connection = subrequests.send(Destination::Query).await;
            database.batch(statements).await
        };
        call.boxed_local()
    }
}
