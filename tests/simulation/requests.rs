//! The requests of a handler that declares none, which d1q's meter may hold back or refuse.

use std::{cell::Cell, fmt, iter::repeat_n, rc::Rc};

use d1q::{
    Failure,
    meter::{Account, Destination},
};
use fastrand::Rng;
use futures::{TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use crate::{chance::pick, invocation, subrequests::Subrequests, support::Executor};

/// What a handler makes of a refusal. It must never reach a row.
pub const OWN_ERROR: &str = "the handler says that it was refused";
/// D1 answers a handler's query about as soon as it would a heartbeat.
const LONGEST_QUERY_MS: u64 = 60;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Requests {
    pub queries: u32,
    pub services: u32,
    pub fetches: u32,
    /// How many it begins at once.
    pub width: usize,
    /// How long each takes.
    pub ms: u64,
    /// It catches a refusal, and goes on as if all were well.
    pub hides_refusal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    /// It had asked for no more than an attempt may have.
    Short,
    Greedy,
}

/// What one attempt or step has asked for.
#[derive(Default)]
pub struct Tab {
    calls: Cell<u32>,
    fetches: Cell<u32>,
    refusal: Cell<Option<Refusal>>,
}

impl Tab {
    pub fn calls(&self) -> u32 {
        self.calls.get()
    }

    pub fn refusal(&self) -> Option<Refusal> {
        self.refusal.get()
    }
}

impl fmt::Debug for Tab {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} calls and {} fetches, refusal {:?}", self.calls(), self.fetches.get(), self.refusal())
    }
}

/// Who makes requests, and where they go.
pub struct Client<'a> {
    pub account: Account,
    pub tab: &'a Tab,
    pub subrequests: &'a Rc<Subrequests>,
    pub executor: &'a Executor,
}

impl Requests {
    /// From half of `most_calls` and `most_fetches` up to all. In turn they would take at most `most_ms`.
    pub fn any(random: &mut Rng, most_calls: u32, most_fetches: u32, most_ms: u64) -> Self {
        let [calls, fetches] = [most_calls, most_fetches].map(|most| {
            let some = random.u32(most / 2..=most);
            pick(random, &[some, most])
        });
        let services = pick(random, &[0, 0, calls / 4]);
        Self {
            queries: calls - services,
            services,
            fetches,
            width: pick(random, &[1, 1, 3, 12, 100]),
            ms: pick(random, &[0, most_ms, most_ms]) / u64::from(calls + fetches).max(1),
            hides_refusal: random.u32(..3) == 0,
        }
    }

    pub async fn make(self, client: Client<'_>) -> Result<(), Failure> {
        let counts = [
            (Destination::Fetch, self.fetches),
            (Destination::Service, self.services),
            (Destination::Query, self.queries),
        ];
        let sorts = counts.into_iter().flat_map(|(sort, count)| repeat_n(Ok(sort), count as usize));
        let made = stream::iter(sorts).try_for_each_concurrent(self.width, |sort| client.request(sort, self.ms)).await;
        if self.hides_refusal { Ok(()) } else { made }
    }
}

impl Client<'_> {
    async fn request(&self, sort: Destination, ms: u64) -> Result<(), Failure> {
        let Self { account, tab, subrequests, executor } = self;
        let (most_calls, most_fetches) = invocation::most_for_an_attempt(subrequests.plan());
        let (asked, most) =
            if subrequests.counts_as_fetch(sort) { (&tab.fetches, most_fetches) } else { (&tab.calls, most_calls) };
        let before = asked.replace(asked.get() + 1);
        let Ok(_permission) = account.request(sort).await else {
            asked.update(|count| count - 1);
            tab.refusal.set(Some(if before >= most { Refusal::Greedy } else { Refusal::Short }));
            return Err(Failure::fatal(OWN_ERROR));
        };
        let _connection = subrequests.send(sort).await;
        executor.clock.sleep(if sort == Destination::Query { ms.min(LONGEST_QUERY_MS) } else { ms }).await;
        executor.cpu().catch_up();
        Ok(())
    }
}
