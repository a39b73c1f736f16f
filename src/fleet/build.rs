//! Which code and settings a Worker or an object has. After a deploy, a busy object keeps the old ones for minutes.

use serde::{Deserialize, Serialize};

use crate::{model::Instant, text};

/// Longer than Cloudflare leaves an idle object on old code.
pub(super) const EVICTION_MS: u64 = 15_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    /// From the Worker's version metadata, if that is bound.
    pub version: Option<String>,
    /// How many migrations it needs.
    pub schema: usize,
    pub duties: Duties,
    /// `D1Q_MAX_RUNS`.
    pub runners: u32,
    pub is_paused: bool,
}

impl Build {
    pub fn digest(&self) -> String {
        text::digest(&text::json(self))
    }
}

/// What a queue's own run would see to. Runners take a tick or a wake only if they would see to all of that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Duties {
    /// Tells the queue's databases from others that go by the same names.
    pub identity: Option<String>,
    pub kinds: Vec<String>,
    /// A digest of the names of its declared schedules.
    pub schedules: Option<String>,
    pub alert_kind: Option<String>,
}

impl Duties {
    /// What a run with these duties would leave undone of the `asker`'s, in words.
    pub fn shortfall(&self, asker: &Self) -> Option<String> {
        let lacks = |own: &Option<String>, asked: &Option<String>| asked.is_some() && own != asked;
        let is_handled = |kind: &String| self.kinds.iter().any(|own| own.eq_ignore_ascii_case(kind));
        if self.identity != asker.identity {
            Some("may be on another database".into())
        } else if let Some(kind) = asker.kinds.iter().find(|kind| !is_handled(kind)) {
            Some(format!("lacks the kind {kind:?}"))
        } else if lacks(&self.schedules, &asker.schedules) {
            Some("does not declare the same schedules".into())
        } else {
            lacks(&self.alert_kind, &asker.alert_kind).then(|| "does not have the same alert kind".into())
        }
    }
}

/// The builds that have asked and that a new object turned out not to have. They are another Worker's or another
/// queue's, or a deploy has yet to reach the objects, so each is checked again after a while.
#[derive(Default)]
pub struct Refutations(Vec<(String, Instant)>);

impl Refutations {
    pub fn add(&mut self, digest: String, now: Instant) {
        self.0.retain(|(known, until)| *known != digest && now < *until);
        self.0.push((digest, now + EVICTION_MS));
    }

    pub fn contains(&self, digest: &str, now: Instant) -> bool {
        self.0.iter().any(|(known, until)| known == digest && now < *until)
    }
}
