use std::collections::BTreeMap;

use futures::{future::LocalBoxFuture, stream::LocalBoxStream};

/// What the `http` kind needs from its host. In a Worker it is [`Network`](crate::cloudflare::Network).
pub trait Transport {
    /// The value of a `D1Q_SECRET_` variable.
    fn secret(&self, variable: &str) -> Option<String>;

    /// Sends the request once, and follows no redirect. Dropping the future or the response's body aborts it.
    fn fetch<'a>(&'a self, request: &'a Request) -> LocalBoxFuture<'a, Result<Response, FetchError>>;
}

/// A request, ready to send. It is not `Debug`, because its headers may hold secrets.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Request {
    /// Starts with `http://` or `https://`.
    pub url: String,
    /// In upper case.
    pub method: String,
    /// By name, in lower case.
    pub headers: BTreeMap<String, String>,
    /// The exact text to send.
    pub body: Option<String>,
    /// The service binding to send through, in place of the internet.
    pub service: Option<String>,
}

/// A response whose headers have arrived.
pub struct Response {
    /// The status code.
    pub status: u16,
    /// The `Retry-After` header.
    pub retry_after: Option<String>,
    /// The `Location` header.
    pub location: Option<String>,
    /// The body as it arrives. If the connection breaks, it ends early.
    pub body: LocalBoxStream<'static, Vec<u8>>,
}

impl std::fmt::Debug for Response {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Response").field("status", &self.status).finish_non_exhaustive()
    }
}

/// Why there is no response.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FetchError {
    /// Nothing was sent, and this request never can be.
    Invalid(String),
    /// Nothing was sent: there is no service binding of this name.
    NoService(String),
    /// The request may have arrived.
    Network(String),
}
