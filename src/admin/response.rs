//! A response, and the shapes that routes share.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Serialize;
use serde_json::json;

use crate::{Error, text};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub type Answer = Result<Response, Problem>;

/// An HTTP response, for any server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Response {
    /// The status code.
    pub status: u16,
    /// Names in lower case, and values.
    pub headers: Vec<(&'static str, String)>,
    /// The body.
    pub body: String,
    /// Whether the caller is to start [a brief run](crate::Queue::run_briefly) that outlives the response.
    pub wakes: bool,
}

impl Response {
    pub(super) fn new(status: u16, content_type: &str, body: String) -> Self {
        Self { status, headers: Vec::new(), body, wakes: false }
            .with("content-type", content_type)
            .with("cache-control", "no-store")
            .with("x-content-type-options", "nosniff")
            .with("content-security-policy", POLICY)
            .with("referrer-policy", "same-origin")
    }

    pub(super) fn json(status: u16, body: &impl Serialize) -> Self {
        Self::new(status, "application/json", text::json(body))
    }

    pub(super) fn redirect(path: &str, query: &str) -> Self {
        let separator = if query.is_empty() { "" } else { "?" };
        Self::new(307, "text/plain", String::new()).with("location", &format!("{path}{separator}{query}"))
    }

    #[cfg(feature = "axum")]
    pub(crate) fn unreadable_body(cause: &dyn std::fmt::Display) -> Self {
        Problem::invalid(format!("the body could not be read: {cause}")).into()
    }

    pub(super) fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

/// Why a request was not carried out, or may not have been.
pub struct Problem {
    status: u16,
    code: &'static str,
    message: String,
}

impl Problem {
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, "invalid", message)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::new(503, "database", error.to_string())
    }
}

impl From<Problem> for Response {
    fn from(Problem { status, code, message }: Problem) -> Self {
        let response = Self::json(status, &json!({ "error": code, "message": message }));
        if status == 401 { response.with("www-authenticate", "Bearer") } else { response }
    }
}

/// Counting stops at a cap.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Count {
    pub count: u64,
    /// Whether there are more than `count`.
    pub more: bool,
}

impl From<Count> for serde_json::Value {
    fn from(count: Count) -> Self {
        json!(count)
    }
}

/// A count that stopped at `cap`, if `found` is over it.
pub fn count(found: u64, cap: u64) -> Count {
    Count { count: found.min(cap), more: found > cap }
}

/// A position in a form that needs no escaping, and that clients will not take apart.
pub fn cursor(position: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(position)
}
