use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::Failure;
use crate::text;

/// The step that a job is to undo, from [`Job::undoes`](crate::Job::undoes).
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Undoes {
    /// The job that began the step.
    pub job: UndoneJob,
    /// The step's name.
    pub step: String,
    /// The key that the step's work was given.
    pub key: String,
    #[serde(default, deserialize_with = "given")]
    value: Option<Box<RawValue>>,
}

/// The job whose step is being undone.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct UndoneJob {
    /// Its row id.
    pub id: i64,
    /// Its idempotency key.
    pub key: String,
}

impl Undoes {
    /// The step's value, or `None` if the step never committed. It may still have taken effect, under [`key`](Self::key).
    pub fn value<T: DeserializeOwned>(&self) -> Result<Option<T>, Failure> {
        let value = self.value.as_deref().map(|json| text::parse(json.get())).transpose();
        value.map_err(|problem| Failure::fatal(format!("the value of the undone step: {problem}")))
    }
}

/// A value of `null` is still a value.
fn given<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}
