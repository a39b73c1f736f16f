//! A job as an application names it and reads it.

use serde::{Deserialize, Serialize, Serializer, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::payload;
use crate::db::flag;

/// Names one job. It converts from an id, a key, or what [`add`](crate::Queue::add) or
/// [`get`](crate::Queue::get) gave.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JobRef {
    /// Its `id`. After a restore, that may be another job's.
    Id(i64),
    /// Its `idempotency_key`.
    Key(String),
}

impl JobRef {
    pub(crate) fn id(&self) -> Option<i64> {
        if let Self::Id(id) = self { Some(*id) } else { None }
    }

    pub(crate) fn key(&self) -> Option<&str> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }
}

impl From<i64> for JobRef {
    fn from(id: i64) -> Self {
        Self::Id(id)
    }
}

impl From<&str> for JobRef {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

impl From<String> for JobRef {
    fn from(key: String) -> Self {
        Self::Key(key)
    }
}

impl From<&String> for JobRef {
    fn from(key: &String) -> Self {
        Self::Key(key.clone())
    }
}

impl From<&JobRef> for JobRef {
    fn from(job: &JobRef) -> Self {
        job.clone()
    }
}

impl From<&JobRecord> for JobRef {
    fn from(record: &JobRecord) -> Self {
        Self::Key(record.key.clone())
    }
}

impl From<Added> for JobRef {
    fn from(added: Added) -> Self {
        Self::Key(added.key)
    }
}

impl From<&Added> for JobRef {
    fn from(added: &Added) -> Self {
        Self::Key(added.key.clone())
    }
}

/// A job that [`add`](crate::Queue::add) has stored, or found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Added {
    /// Its `id`.
    pub id: i64,
    /// Its `idempotency_key`.
    pub key: String,
    /// False if a job had its idempotency key or its unique key before the call. This is then that job.
    pub is_new: bool,
}

/// The `state` column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum JobState {
    /// It waits, or is running.
    Pending,
    /// It is done.
    Succeeded,
    /// It has no attempts left, or trying again cannot help.
    Failed,
    /// It was cancelled, or it expired.
    Cancelled,
    /// It may have taken effect, and a person must decide.
    Unknown,
}

/// A job as [`get`](crate::Queue::get) read it. Times are Unix milliseconds.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all(serialize = "camelCase"))]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "JobColumns", rename_all = "camelCase"))]
pub struct JobRecord {
    /// Its `id`.
    pub id: i64,
    /// Its `idempotency_key`.
    pub key: String,
    /// Its kind.
    pub kind: String,
    /// Its queue.
    pub queue: String,
    /// Whether it has ended, and how.
    pub state: JobState,
    /// Whether a run holds it now.
    #[serde(deserialize_with = "flag")]
    pub is_running: bool,
    /// The attempts that have come to an end.
    pub attempts: u32,
    /// How many it may have.
    pub max_attempts: u32,
    /// The last error.
    pub error: Option<String>,
    /// When it was enqueued.
    pub created_at: i64,
    /// When it was due, or its next attempt will be.
    pub due_at: i64,
    /// When it ended.
    pub finished_at: Option<i64>,
    /// When it expires.
    pub expires_at: Option<i64>,
    #[cfg_attr(test, ts(skip))]
    #[serde(serialize_with = "nested")]
    payload: String,
    #[cfg_attr(test, ts(skip))]
    #[serde(serialize_with = "nested_if_any")]
    result: Option<String>,
    #[cfg_attr(test, ts(skip))]
    #[serde(serialize_with = "nested_if_any")]
    progress: Option<String>,
    #[cfg_attr(test, ts(skip))]
    #[serde(serialize_with = "nested_if_any")]
    meta: Option<String>,
}

impl JobRecord {
    /// Its payload.
    pub fn payload<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(&self.payload).or_else(|error| payload::as_unit(&self.payload).ok_or(error))
    }

    /// Its result, if it has one.
    pub fn result<T: DeserializeOwned>(&self) -> serde_json::Result<Option<T>> {
        parse(self.result.as_deref())
    }

    /// What its handler last gave to [`Job::progress`](crate::Job::progress).
    pub fn progress<T: DeserializeOwned>(&self) -> serde_json::Result<Option<T>> {
        parse(self.progress.as_deref())
    }

    /// Its meta, if it has any.
    pub fn meta<T: DeserializeOwned>(&self) -> serde_json::Result<Option<T>> {
        parse(self.meta.as_deref())
    }

    /// Undoes what an export does to line breaks, as a claim does.
    pub(crate) fn mended(self) -> Self {
        Self { payload: crate::text::escape_line_breaks(self.payload), ..self }
    }
}

fn parse<T: DeserializeOwned>(json: Option<&str>) -> serde_json::Result<Option<T>> {
    json.map(serde_json::from_str).transpose()
}

/// Writes stored JSON as it is, so that no number in it is rounded. Text that is not JSON becomes a string.
fn nested<S: Serializer>(json: &str, serializer: S) -> Result<S::Ok, S::Error> {
    match serde_json::from_str::<&RawValue>(json) {
        Ok(value) => value.serialize(serializer),
        Err(_) => serializer.serialize_str(json),
    }
}

fn nested_if_any<S: Serializer>(json: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    nested(json.as_deref().unwrap_or("null"), serializer)
}
