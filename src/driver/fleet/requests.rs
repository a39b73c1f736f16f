//! Sending a message to one of a database's objects.

use futures::{FutureExt, future::LocalBoxFuture};
use serde::de::DeserializeOwned;

use crate::{
    driver::{DatabaseContext, runtime::within},
    fleet::{Answer, Envelope, Message, Place, Request},
    text,
};

/// An object answers at once, even in the middle of a run. This leaves a wake the time to make the run itself.
pub const REQUEST_TIMEOUT_MS: u64 = 5000;

/// The way to a queue's runners. In a Worker, it is the Durable Object binding `D1Q_RUNNERS`.
pub trait Runners {
    /// Gives `message` to [`Runner::asked`](crate::Runner::asked) of the object called `name`, and gives its answer.
    fn ask<'a>(&'a self, name: &'a str, message: &'a str) -> LocalBoxFuture<'a, Result<String, String>>;

    /// As [`ask`](Self::ask), for an object that should be made in `region` if it is new.
    fn ask_in<'a>(
        &'a self,
        name: &'a str,
        _region: &'a str,
        message: &'a str,
    ) -> LocalBoxFuture<'a, Result<String, String>> {
        self.ask(name, message)
    }
}

pub enum Address<'a> {
    Dispatcher,
    Runner(&'a Place),
    /// An object that exists only to say whether it has the build with this digest.
    Probe(&'a str),
}

/// Offers a tick or a wake to the dispatcher.
pub async fn request(database: &DatabaseContext, is_tick: bool) -> Answer {
    let (identity, build) = (database.identity.as_deref().map(Into::into), database.build());
    let request = Request { is_tick, identity, build: (!database.is_in_handler).then_some(build) };
    send(database, Address::Dispatcher, Message::Request(request), REQUEST_TIMEOUT_MS)
        .await
        .unwrap_or_else(Answer::Broken)
}

/// The request leaves when this is first polled.
pub async fn send<A: DeserializeOwned>(
    database: &DatabaseContext,
    to: Address<'_>,
    message: Message,
    patience_ms: u64,
) -> Result<A, String> {
    let runners = database.runners.as_ref().ok_or("D1Q_RUNNERS is not bound")?;
    let (name, region) = match to {
        Address::Dispatcher => ("dispatcher".into(), None),
        Address::Runner(Place { region, number }) => {
            (format!("{}/{number}", region.as_deref().unwrap_or("any")), region.as_deref())
        }
        Address::Probe(digest) => (format!("probe/{digest}"), None),
    };
    let name = format!("{}/{name}", database.name);
    let message = text::json(&Envelope { database: database.name.to_string(), message });
    let asked = region.map_or_else(|| runners.ask(&name, &message), |region| runners.ask_in(&name, region, &message));
    let answer = within(&*database.runtime, patience_ms, asked.boxed_local()).await;
    let answer = answer.unwrap_or_else(|| Err(format!("no answer came in {patience_ms} ms")));
    let not_ours = |_| "the class bound to D1Q_RUNNERS is not d1q's runner".to_owned();
    answer
        .and_then(|json| serde_json::from_str(&json).map_err(not_ours))
        .map_err(|error| text::cut(&error, 1000).into())
}
