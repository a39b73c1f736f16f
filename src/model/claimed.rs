//! A job as its claim handed it out.

use std::{ops::Deref, rc::Rc};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use super::{PendingEnd, Usage, limits, step::Journal};
use crate::{db::flag, text};

/// Proof of one claim on one job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub job_id: i64,
    pub token: i64,
    pub claimed_by: Rc<str>,
}

/// A claimed job. It never changes, so the run and the handler share one copy of its payload.
#[derive(Clone, Debug)]
pub struct Claimed(Rc<ClaimedRow>);

impl From<ClaimedRow> for Claimed {
    fn from(row: ClaimedRow) -> Self {
        Self(Rc::new(row))
    }
}

impl Deref for Claimed {
    type Target = ClaimedRow;

    fn deref(&self) -> &ClaimedRow {
        &self.0
    }
}

#[derive(Clone, Debug)]
pub struct ClaimedRow {
    pub ticket: Ticket,
    pub kind: Rc<str>,
    pub queue: Rc<str>,
    pub idempotency_key: String,
    pub attempts: u32,
    pub max_attempts: u32,
    pub payload: String,
    /// The plain jobs of a claim share one.
    pub extras: Rc<ClaimExtras>,
}

impl ClaimedRow {
    /// What it counts for against the bytes of a claim.
    pub fn bytes(&self) -> usize {
        let extras = [&self.extras.checkpoint, &self.extras.meta].into_iter().flatten();
        let undoes = self.extras.undoes.as_ref().map(|undoes| undoes.get().len());
        extras.map(String::len).chain(undoes).fold(self.payload.len(), usize::saturating_add)
    }
}

/// What a plain job does not have.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct ClaimExtras {
    pub priority: i32,
    pub timeout_ms: Option<u64>,
    pub slot: Option<i64>,
    pub after_group: Option<String>,
    pub checkpoint: Option<String>,
    pub steps: i64,
    pub crashes: i64,
    /// Its queue has `max_running` or a rate limit.
    #[serde(deserialize_with = "flag")]
    pub limited: bool,
    #[serde(deserialize_with = "flag")]
    pub reclaimed: bool,
    pub died: Death,
    /// A run has died holding it.
    #[serde(deserialize_with = "flag")]
    pub watched: bool,
    #[serde(deserialize_with = "flag")]
    pub serial: bool,
    #[serde(deserialize_with = "flag")]
    pub member: bool,
    /// It has gained a blocker since it was admitted.
    #[serde(deserialize_with = "flag")]
    pub blocked: bool,
    /// Another job's step waits for it.
    #[serde(deserialize_with = "flag")]
    pub is_called: bool,
    /// The jobs that called it have been cancelled, and upkeep has yet to get down to it.
    #[serde(deserialize_with = "flag")]
    pub is_cancelled_above: bool,
    /// The name of the step that it must go back to.
    pub retry_from: Option<String>,
    /// Given if it is an undo.
    pub undoes: Option<Box<RawValue>>,
    /// What to reserve for it at least, because its last attempt ran short.
    #[serde(default)]
    pub needs: Usage,
    pub meta: Option<String>,
    pub expires_in_ms: Option<Expiry>,
    /// It is claimed only for its kind's `on_failure`.
    pub ending: Option<PendingEnd>,
    #[serde(default)]
    pub rounds: i64,
    /// Given if it has steps.
    pub journal: Option<Journal>,
}

impl ClaimExtras {
    /// `meta`, if it is a JSON object that is not too long.
    pub fn sound_meta(&self) -> Option<&str> {
        let is_object = |meta: &str| meta.trim_start().starts_with('{') && text::parse::<IgnoredAny>(meta).is_ok();
        self.meta.as_deref().filter(|meta| meta.len() <= limits::META_BYTES && is_object(meta))
    }

    /// Whether a handler takes it with no other job, whatever its kind's batch size.
    pub fn joins_no_batch(&self) -> bool {
        self.ending.is_some() || self.is_suspect()
    }

    /// A run has died while it ran, so it runs with no other job beside it.
    pub fn is_suspect(&self) -> bool {
        self.crashes > 0
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Expiry {
    /// From the claim. It is not above 0 if the job has expired.
    InMs(i64),
    Unreadable(IgnoredAny),
}

/// Whether the run that last held a job died after marking it as started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "i64")]
pub enum Death {
    #[default]
    None,
    AfterStart,
    /// It had one attempt when it started, whatever it has been given since.
    AfterOnlyStart,
}

impl From<i64> for Death {
    fn from(mark: i64) -> Self {
        match mark {
            0 => Self::None,
            1 => Self::AfterStart,
            _ => Self::AfterOnlyStart,
        }
    }
}
