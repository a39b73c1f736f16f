//! Tells someone that jobs have ended badly, by a job that commits with their end.

mod schedules;

use serde::{Deserialize, Serialize};

use super::{Claimed, NewJob};
use crate::text;
pub use schedules::AlertedSchedule;

/// Begins the key of an alert and of its descendants, whose own failures raise no alert.
const KEY_PREFIX: &str = "d1q-alert:";
/// A queue of their own, so that pausing the one at fault does not silence them.
const QUEUE: &str = "d1q-alerts";
const LISTED_JOBS: usize = 10;
const ERROR_BYTES: usize = 300;

/// The payload of a job of the kind given to [`alert_with`](crate::Queue::alert_with), and the body sent to `D1Q_ALERT_URL`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Alert {
    /// One line for a person. It holds none of a job's own text, so a chat service cannot take that for markup.
    pub text: String,
    /// The run in which the jobs ended.
    pub run: String,
    /// The first ten jobs that ended badly.
    pub jobs: Vec<AlertedJob>,
    /// Up to ten schedules that the run found to be bad. An alert lists jobs or schedules, and never both.
    #[serde(default)]
    pub schedules: Vec<AlertedSchedule>,
    /// How many more jobs or schedules there were.
    #[serde(default)]
    pub more: u64,
}

/// A job in an [`Alert`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the columns of the same names")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct AlertedJob {
    pub id: i64,
    pub kind: String,
    pub queue: String,
    #[cfg_attr(test, ts(type = r#""failed" | "unknown""#))]
    pub state: String,
    pub error: String,
}

impl AlertedJob {
    /// `None` for an alert itself.
    pub(crate) fn of(job: &Claimed, state: &str, error: &str) -> Option<Self> {
        let (id, kind, queue) = (job.ticket.job_id, job.kind.to_string(), job.queue.to_string());
        let error = text::cut(error, ERROR_BYTES).into();
        key_prefix(job).is_empty().then(|| Self { id, kind, queue, state: state.into(), error })
    }
}

/// What the keys of `job`'s children begin with.
pub(crate) fn key_prefix(job: &Claimed) -> &'static str {
    if job.idempotency_key.starts_with(KEY_PREFIX) { KEY_PREFIX } else { "" }
}

/// Jobs that ended badly: the first few, and a count of the rest.
#[derive(Clone, Default)]
pub struct Failures {
    listed: Vec<AlertedJob>,
    more: u64,
}

impl Extend<AlertedJob> for Failures {
    fn extend<I: IntoIterator<Item = AlertedJob>>(&mut self, jobs: I) {
        let mut jobs = jobs.into_iter();
        self.listed.extend(jobs.by_ref().take(LISTED_JOBS.saturating_sub(self.listed.len())));
        self.more = self.more.saturating_add(jobs.count() as u64);
    }
}

/// Where a queue's alerts go.
#[derive(Clone, Default)]
pub struct AlertRoutes {
    pub url: Option<String>,
    pub kind: Option<String>,
    /// The database to name, if it is one of several.
    pub database: Option<String>,
}

impl AlertRoutes {
    pub fn any(&self) -> bool {
        self.url.is_some() || self.kind.is_some()
    }

    /// The jobs that carry `run`'s alert of this `number`.
    pub fn about_jobs(&self, run: &str, number: u32, failures: &Failures) -> Vec<NewJob> {
        let Failures { listed: jobs, more } = failures.clone();
        let summary: Vec<_> = jobs.iter().map(|job| format!("{} ({})", job.id, job.state)).collect();
        let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
        let text = format!("d1q: jobs{} need a decision: {}{rest}", self.place(), summary.join(", "));
        self.deliveries(&format!("{run}:{number}"), &Alert { text, run: run.into(), jobs, more, schedules: Vec::new() })
    }

    fn place(&self) -> String {
        self.database.as_ref().map(|name| format!(" in {name}")).unwrap_or_default()
    }

    /// One job for each route. A later alert under the same `key` is a no-op.
    fn deliveries(&self, key: &str, alert: &Alert) -> Vec<NewJob> {
        let to_url = self.url.as_ref().map(|url| serde_json::json!({ "url": url, "body": alert }));
        let by_url = to_url.map(|request| ("url", NewJob::new("http", &request)));
        let by_kind = self.kind.as_ref().map(|kind| ("kind", NewJob::new(kind, alert)));
        let keyed = |(how, job): (&str, NewJob)| job.idempotency_key(&format!("{KEY_PREFIX}{key}:{how}"));
        by_url.into_iter().chain(by_kind).map(|job| keyed(job).queue(QUEUE).priority(i32::MAX)).collect()
    }
}
