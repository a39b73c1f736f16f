use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{defaults::Defaults, meta, millis};

/// The start of 2001. The column refuses a smaller number, or reads it as seconds.
pub(crate) const EARLIEST_MS: i64 = 978_307_200_000;

/// A replaced job takes its idempotency key with it, so a repeat of that job would replace the newer one.
pub(crate) const BOTH_KEYS: &str = "a job cannot have both a debounce key and an idempotency key: \
    enqueue it with the debounce key inside `once`, and make the idempotency key the operation's id";

/// A job to enqueue. Each method sets the column of the same name.
///
/// ```
/// use std::time::Duration;
///
/// let reminder = d1q::NewJob::new("remind", &serde_json::json!({ "user": 7 }))
///     .delay(Duration::from_secs(3600))
///     .idempotency_key("remind:7");
/// let statement = d1q::enqueue(reminder);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[must_use = "pass it to `enqueue` or `Done::enqueue`"]
pub struct NewJob {
    pub(crate) kind: String,
    pub(crate) payload: String,
    #[serde(skip)]
    pub(crate) defect: Option<String>,
    #[serde(flatten)]
    pub(crate) columns: serde_json::Map<String, serde_json::Value>,
    /// Its meta and its kind's defaults, which `once` does not compare.
    #[serde(skip_serializing_if = "Defaults::is_empty")]
    pub(crate) uncompared: Defaults,
}

impl NewJob {
    /// A job for the handler of `kind`. The payload must serialise to a JSON object, or be a unit struct.
    pub fn new(kind: impl Into<String>, payload: &impl Serialize) -> Self {
        let kind = kind.into();
        match super::payload::encode(payload) {
            Ok(payload) => Self { kind, payload, ..Self::default() },
            Err(error) => Self { kind, defect: Some(error), ..Self::default() },
        }
    }

    /// The unit of pausing and limiting.
    pub fn queue(self, name: &str) -> Self {
        self.set("queue", name)
    }

    /// Higher starts first.
    pub fn priority(self, priority: i32) -> Self {
        self.set("priority", priority)
    }

    /// Not before this moment.
    pub fn run_at(self, moment: DateTime<Utc>) -> Self {
        self.set("run_at", moment.timestamp_millis().max(EARLIEST_MS))
    }

    /// Not before this long after the enqueue, by the database's clock. [`run_at`](Self::run_at) overrides it.
    pub fn delay(self, delay: Duration) -> Self {
        self.set("delay_ms", millis(delay))
    }

    /// No attempt starts after this moment.
    pub fn expires_at(self, moment: DateTime<Utc>) -> Self {
        self.set("expires_at", moment.timestamp_millis().max(EARLIEST_MS))
    }

    /// No attempt starts later than this after the job is due. [`expires_at`](Self::expires_at) overrides it.
    pub fn expires_in(self, time: Duration) -> Self {
        self.set("expires_in_ms", millis(time))
    }

    /// A small JSON object, such as a trace id, that its handler can read and its children inherit.
    pub fn meta(self, meta: &impl Serialize) -> Self {
        meta::encode(meta).transpose().into_iter().fold(self, Self::with_meta)
    }

    /// While a job with this key is kept, enqueueing another does nothing.
    pub fn idempotency_key(self, key: &str) -> Self {
        self.excluding("debounce_key").set("idempotency_key", key)
    }

    /// Takes the place of the last job with this key. A job that also has an idempotency key is refused: to drop
    /// repeats, enqueue it through [`Queue::once`](crate::Queue::once).
    pub fn debounce_key(self, key: &str) -> Self {
        self.excluding("idempotency_key").set("debounce_key", key)
    }

    /// While a job with this key is pending or running, enqueueing another does nothing. A job that has ended and is
    /// retried gives its key up. It is refused beside a debounce key, and in a [call](crate::Step::call).
    pub fn unique_key(self, key: &str) -> Self {
        self.set("unique_key", key)
    }

    /// How often to try. With 1, the job starts at most once.
    pub fn max_attempts(self, attempts: u32) -> Self {
        self.set("max_attempts", attempts)
    }

    /// How long an attempt may run, in place of its kind's timeout.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.set("timeout_ms", millis(timeout))
    }

    /// Jobs that share this key run one at a time, in the order of their ids.
    pub fn serial_key(self, key: &str) -> Self {
        self.set("serial_key", key)
    }

    /// Makes the job a member of a group.
    pub fn group_key(self, key: &str) -> Self {
        self.set("group_key", key)
    }

    /// Waits while a member of this group is pending, failed or unknown.
    pub fn after_group(self, key: &str) -> Self {
        self.set("after_group", key)
    }

    /// Makes [`after_group`](Self::after_group) wait only for pending members.
    pub fn despite_failures(self) -> Self {
        self.set("despite_failures", 1)
    }

    fn set(mut self, column: &str, value: impl Into<serde_json::Value>) -> Self {
        self.columns.insert(column.into(), value.into());
        self
    }

    fn with_meta(mut self, meta: Result<String, String>) -> Self {
        match meta {
            Ok(json) => drop(self.uncompared.insert("meta".into(), json.into())),
            Err(error) => drop(self.defect.get_or_insert(error)),
        }
        self
    }

    /// Adds the fields of `inherited` to the job's own meta. A job that has none is left to share `inherited` itself.
    pub(crate) fn under_meta(self, inherited: Option<&str>) -> Self {
        let own = self.uncompared.get("meta").and_then(serde_json::Value::as_str);
        let merged = inherited.zip(own).map(|(inherited, own)| meta::merge(inherited, own));
        merged.into_iter().fold(self, Self::with_meta)
    }

    pub(crate) fn or_defaults(mut self, defaults: &Defaults) -> Self {
        for (column, value) in defaults {
            self.uncompared.entry(column).or_insert_with(|| value.clone());
        }
        self
    }

    pub(crate) fn is_debounced(&self) -> bool {
        self.columns.contains_key("debounce_key")
    }

    pub(crate) fn key(&self) -> Option<&str> {
        self.column("idempotency_key")
    }

    pub(crate) fn column(&self, name: &str) -> Option<&str> {
        self.columns.get(name)?.as_str()
    }

    fn excluding(mut self, other_key: &str) -> Self {
        if self.columns.contains_key(other_key) {
            self.defect.get_or_insert_with(|| BOTH_KEYS.into());
        }
        self
    }

    /// A debounced child may have this key. It commits once with its parent, so nothing redelivers it.
    pub(crate) fn or_key(self, key: impl FnOnce() -> String) -> Self {
        if self.columns.contains_key("idempotency_key") { self } else { self.set("idempotency_key", key()) }
    }
}
