//! The meter as a handler's requests meet it.

use std::{cell::Cell, future::poll_fn, task::Poll};

use super::{Destination, METERS, Shared, connections::RequestId};

/// An account's two numbers then fit in a JavaScript number.
pub(super) const MOST_METERS: u32 = 1 << 20;
const DROPPED: &str = "d1q did not send this request: its job was stopped while it waited for a connection";

/// What one attempt's requests are counted under. One that has outlived its invocation lets everything through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Account {
    pub(super) meter: u32,
    pub(super) id: u32,
}

impl Account {
    /// For JavaScript to hold.
    pub fn to_number(self) -> f64 {
        (u64::from(self.meter) << 32 | u64::from(self.id)) as f64
    }

    /// Undoes [`to_number`](Self::to_number).
    pub fn from_number(number: f64) -> Self {
        Self { meter: (number as u64 >> 32) as u32, id: number as u64 as u32 }
    }

    /// Counts a request, and gives it a connection. The first poll is ready unless it has to wait for one.
    ///
    /// # Errors
    /// If the request must not be sent.
    pub async fn request(self, destination: Destination) -> Result<Connection, String> {
        self.count(destination)?;
        let request = self.with(|it| it.connections.ask(self.id, destination));
        let mut connection = Connection { account: self, request, unsent: Some(destination) };
        let Some(request) = connection.request else { return Ok(connection) };
        let polled = |context: &mut std::task::Context| self.with(|it| it.connections.poll(request, context));
        let is_open = poll_fn(|context| polled(context).unwrap_or(Poll::Ready(true))).await;
        connection.unsent.take_if(|_| is_open);
        if is_open { Ok(connection) } else { Err(DROPPED.into()) }
    }

    /// Counts a request that cannot be held back.
    ///
    /// # Errors
    /// If the request must not be sent. Its run then stops the attempt.
    pub fn count(self, destination: Destination) -> Result<(), String> {
        let counted =
            self.with(|shared| shared.balances.request(self.id, destination).inspect_err(|_| shared.changed()));
        counted.unwrap_or(Ok(())).map_err(|shortage| shortage.text())
    }

    /// The handler, or a step's work, has waited for something.
    pub fn note_wait(self) {
        self.with(|shared| shared.balances.note_wait(self.id));
    }

    /// Whether one of its requests has been refused, so that whatever its handler makes of that must not count.
    pub(crate) fn was_refused(self) -> bool {
        self.with(|shared| shared.balances.shortage(self.id).is_some()).unwrap_or(false)
    }

    /// Whether one of its requests has yet to be answered.
    pub(crate) fn has_requests(self) -> bool {
        self.with(|shared| shared.connections.has_requests(self.id)).unwrap_or(false)
    }

    fn with<T>(self, change: impl FnOnce(&mut Shared) -> T) -> Option<T> {
        let shared = METERS.try_with(|meters| meters.try_borrow().ok()?.get(&self.meter)?.upgrade()).ok()??;
        shared.try_borrow_mut().ok().map(|mut shared| change(&mut shared))
    }
}

/// One of the runtime's six connections, until it is dropped.
#[must_use = "dropping it frees the connection"]
pub struct Connection {
    account: Account,
    request: Option<RequestId>,
    /// Until it is given out. A request that was never sent costs the invocation nothing.
    unsent: Option<Destination>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        let Some(request) = self.request else { return };
        self.account.with(|shared| {
            self.unsent.into_iter().for_each(|destination| shared.balances.refund(destination));
            if shared.connections.end(request) {
                shared.changed();
            }
        });
    }
}

/// Whose future is being polled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Caller {
    /// A run's own. It counts its calls itself, and they are never held back.
    Run,
    /// That of a handler.
    Handler(Account),
    /// Neither.
    #[default]
    Unknown,
}

thread_local! {
    static CALLER: Cell<Caller> = Cell::default();
}

/// Whose future is being polled at this moment.
pub fn caller() -> Caller {
    CALLER.get()
}

impl Caller {
    pub(crate) fn during<T>(self, work: impl FnOnce() -> T) -> T {
        let before = CALLER.replace(self);
        let output = work();
        CALLER.set(before);
        output
    }
}
