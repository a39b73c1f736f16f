use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{BadSecret, FetchError, Request, SigningKey, Transport, body, credentials, reply};
use crate::{Failure, Job, Outcome, Runtime};

/// `%` too, so that two keys never become one.
const UNSAFE_IN_KEY: &AsciiSet = &CONTROLS.add(b'%');
const UNSAFE_IN_PADDED_KEY: &AsciiSet = &UNSAFE_IN_KEY.add(b' ');
const USER_AGENT: &str = concat!("d1q/", env!("CARGO_PKG_VERSION"));

/// A request to send as the `http` kind does: keyed, signed, and judged by its status.
///
/// ```no_run
/// use d1q::{Job, Outcome, cloudflare::Network, kinds::http::Webhook};
///
/// # async fn endpoint_of(_: &worker::Env, _: u32) -> worker::Result<(String, Vec<String>)> { todo!() }
/// #[derive(serde::Deserialize)]
/// struct Event {
///     customer: u32,
/// }
///
/// // Each attempt looks up the URL and the secrets, of which there are two during a rotation.
/// async fn deliver(job: Job<Event>, env: worker::Env) -> Outcome {
///     let (url, secrets) = endpoint_of(&env, job.payload.customer).await?;
///     Webhook::new(&url).json(job.raw_payload()).sign_all(secrets)?.send(&job, &Network::new(&env)).await
/// }
/// ```
#[derive(Clone)]
#[must_use = "a webhook does nothing until it is sent"]
pub struct Webhook {
    request: Request,
    /// Whether the body is a JSON value, still to be encoded for its content type.
    encodes_body: bool,
    keys: Vec<SigningKey>,
    secrets: Vec<String>,
}

/// It leaves out the URL, the headers and the body, which may hold secrets.
impl std::fmt::Debug for Webhook {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Webhook").field("method", &self.request.method).finish_non_exhaustive()
    }
}

/// What sending needs to know of a job's attempt.
pub(super) struct Delivery<'a> {
    pub key: &'a str,
    pub at_most_once: bool,
    pub is_retry: bool,
    pub deadline: u64,
    pub runtime: &'a dyn Runtime,
}

impl Webhook {
    /// A POST to `url`, with no body. A name and password in `url` are sent as Basic authentication.
    pub fn new(url: &str) -> Self {
        let request = Request { url: url.trim().into(), method: "POST".into(), ..Request::default() };
        Self { request, encodes_body: false, keys: Vec::new(), secrets: Vec::new() }
    }

    /// Uses another method.
    pub fn method(mut self, method: &str) -> Self {
        self.request.method = method.trim().to_ascii_uppercase();
        self
    }

    /// Sets a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.request.headers.insert(name.trim().to_ascii_lowercase(), value.trim().into());
        self
    }

    /// Sets a header whose value is masked in the job's result and error, should the receiver quote it.
    pub fn secret_header(mut self, name: &str, value: &str) -> Self {
        // Of `Bearer abc`, a receiver may quote only `abc`.
        let token = value.trim().split_once(' ').map(|(_, token)| token);
        self.secrets.extend([value.trim()].into_iter().chain(token).map(String::from));
        self.header(name, value)
    }

    /// Sends exactly this text, as `application/json` unless a header says otherwise.
    pub fn body(mut self, body: impl Into<String>) -> Self {
        self.request.body = Some(body.into());
        self.encodes_body = false;
        self
    }

    /// Sends the value that this JSON spells, as the `http` kind sends its `body`: as JSON, or as the form or the text
    /// that a `Content-Type` header asks for.
    pub fn json(self, json: impl Into<String>) -> Self {
        Self { encodes_body: true, ..self.body(json) }
    }

    /// Whether the method allows a body, as all do but GET and HEAD.
    pub fn takes_body(&self) -> bool {
        takes_body(&self.request)
    }

    /// Adds a Standard Webhooks signature.
    pub fn sign(mut self, key: SigningKey) -> Self {
        self.keys.push(key);
        self
    }

    /// Adds a signature for each of `secrets`. With none it fails, so that a missing secret sends nothing unsigned.
    pub fn sign_all(mut self, secrets: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, BadSecret> {
        for secret in secrets {
            self.keys.push(secret.as_ref().parse()?);
        }
        if self.keys.is_empty() { Err(BadSecret) } else { Ok(self) }
    }

    /// Sends through the service binding with this full name.
    pub fn service(mut self, binding: &str) -> Self {
        self.request.service = Some(binding.into());
        self
    }

    /// Sends it once, under `job`'s idempotency key, and gives the outcome for its handler to return.
    pub async fn send<P>(self, job: &Job<P>, transport: &dyn Transport) -> Outcome {
        let delivery = Delivery {
            key: job.idempotency_key(),
            at_most_once: job.max_attempts() == 1,
            is_retry: job.attempt() > 1,
            deadline: job.attempt.deadline.unix_ms(),
            runtime: &*job.attempt.runtime,
        };
        self.deliver(&delivery, transport).await
    }

    pub(super) async fn deliver(mut self, delivery: &Delivery<'_>, transport: &dyn Transport) -> Outcome {
        self.prepare().map_err(Failure::Fatal)?;
        self.stamp(delivery);
        match transport.fetch(&self.request).await {
            Ok(response) => reply::judge(response, delivery, &self.secrets).await,
            Err(FetchError::Invalid(problem)) => Err(Failure::Fatal(reply::mask(problem, &self.secrets))),
            Err(FetchError::NoService(name)) => Err(Failure::retry(format!("the service binding {name} is not set"))),
            Err(FetchError::Network(cause)) => {
                let error = format!("no response: {}", reply::mask(cause, &self.secrets));
                Err(if delivery.at_most_once { Failure::Unknown(error) } else { Failure::retry(error) })
            }
        }
    }

    /// Makes the request what will be sent, or says why it cannot be.
    fn prepare(&mut self) -> Result<(), String> {
        check(&self.request)?;
        self.secrets.extend(credentials::move_to_header(&mut self.request)?);
        let Request { headers, body, .. } = &mut self.request;
        if let Some(json) = body.as_mut().filter(|_| self.encodes_body) {
            *json = body::encode(json, headers.get("content-type").map(String::as_str))?;
        }
        Ok(())
    }

    /// Adds d1q's own headers.
    fn stamp(&mut self, delivery: &Delivery<'_>) {
        let Request { headers, body, .. } = &mut self.request;
        let id = header_safe(delivery.key);
        if body.is_some() {
            headers.entry("content-type".into()).or_insert_with(|| "application/json".into());
        }
        headers.entry("idempotency-key".into()).or_insert_with(|| id.clone());
        headers.entry("user-agent".into()).or_insert_with(|| USER_AGENT.into());
        if !self.keys.is_empty() {
            // A dot separates the parts that are signed, so Standard Webhooks allows none in an id.
            let id = id.replace('.', "%2E");
            let timestamp = (delivery.runtime.now_ms() / 1000).to_string();
            let body = body.as_deref().unwrap_or_default();
            let signatures: Vec<_> = self.keys.iter().map(|key| key.sign(&id, &timestamp, body)).collect();
            headers.insert("webhook-signature".into(), signatures.join(" "));
            headers.insert("webhook-timestamp".into(), timestamp);
            headers.insert("webhook-id".into(), id);
        }
    }
}

/// Names the part at fault, and never quotes a URL or a header's value, as the runtime's errors would.
fn check(request: &Request) -> Result<(), String> {
    let scheme = request.url.split_once("://").unwrap_or_default().0;
    if !["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known)) {
        return Err("url: must start with https:// or http://".into());
    }
    if !is_token(&request.method) {
        return Err(format!("method: {:?} is not an HTTP method", request.method));
    }
    if request.body.is_some() && !takes_body(request) {
        return Err(format!("body: a {} request cannot have one", request.method));
    }
    match request.headers.iter().find(|(name, value)| !is_token(name) || !is_header_value(value)) {
        Some((name, _)) => Err(format!("headers.{name}: has a character that a header cannot hold")),
        None => Ok(()),
    }
}

fn takes_body(request: &Request) -> bool {
    !matches!(request.method.as_str(), "GET" | "HEAD")
}

fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}

pub(super) fn is_header_value(text: &str) -> bool {
    text.bytes().all(|byte| byte == b'\t' || !byte.is_ascii_control())
}

fn header_safe(key: &str) -> String {
    // A header loses the spaces at its ends.
    let padded = key.starts_with(' ') || key.ends_with(' ');
    utf8_percent_encode(key, if padded { UNSAFE_IN_PADDED_KEY } else { UNSAFE_IN_KEY }).to_string()
}
