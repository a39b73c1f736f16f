//! The `http` kind, and its parts for a handler that decides what to send when it runs.

mod body;
mod credentials;
mod payload;
mod reply;
mod signature;
#[cfg(test)]
mod tests;
mod transport;
mod webhook;

use std::{rc::Rc, time::Duration};

use crate::{Job, Kind, Queue};
use payload::Payload;
pub use signature::{BadSecret, SigningKey};
pub use transport::{FetchError, Request, Response, Transport};
pub use webhook::Webhook;

const TIMEOUT: Duration = Duration::from_secs(20);

impl Queue {
    /// Registers `http` on any transport. In a Worker, use [`with_http_kind`](Self::with_http_kind).
    pub fn with_http_kind_on(self, transport: Rc<dyn Transport>) -> Self {
        self.handle(Kind::new("http").calls(0).timeout(TIMEOUT), async move |job: Job<Payload>| {
            job.payload.to_webhook(&*transport)?.send(&job, &*transport).await
        })
    }
}
