use serde::Serialize;

use super::{Calendar, limits::PAYLOAD_BYTES};
use crate::text;

/// Whether an expression ever fires does not depend on the year, so any moment will do for the check.
const SOME_MOMENT_MS: i64 = 1_800_000_000_000;

/// A row of `d1q_schedules`, to [declare](crate::Queue::schedule) or to [set](crate::set_schedule).
///
/// ```
/// use d1q::{Queue, Schedule};
///
/// fn with_schedules(queue: Queue) -> Queue {
///     queue.schedule(Schedule::new("nightly", "30 2 * * *", "sweep", &()).timezone("Europe/Paris"))
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[must_use = "pass it to `Queue::schedule` or `set_schedule`"]
pub struct Schedule {
    pub(crate) name: String,
    pub(crate) cron: String,
    pub(crate) timezone: Option<String>,
    pub(crate) kind: String,
    pub(crate) queue: Option<String>,
    pub(crate) skip_if_pending: bool,
    pub(crate) payload: String,
    pub(crate) defect: Option<String>,
    #[serde(skip)]
    pub(crate) everywhere: bool,
}

impl Schedule {
    /// One job of `kind` for each slot of a five-field crontab expression. The payload must serialise to a JSON
    /// object, and to the same text each time, or be a unit struct.
    pub fn new(name: &str, cron: &str, kind: &str, payload: &impl Serialize) -> Self {
        let (payload, defect) = match super::payload::encode(payload) {
            Ok(json) if json.len() <= PAYLOAD_BYTES => (json, None),
            Ok(_) => (String::new(), Some("payload must be at most 1,000,000 bytes".into())),
            Err(error) => (String::new(), Some(column(&error))),
        };
        let (name, cron, kind) = (column(name), column(cron), column(kind));
        Self {
            name,
            cron,
            timezone: None,
            kind,
            queue: None,
            skip_if_pending: false,
            payload,
            defect,
            everywhere: false,
        }
    }

    /// An IANA name, such as `Europe/Paris`. The default is UTC.
    pub fn timezone(self, name: &str) -> Self {
        Self { timezone: Some(column(name)), ..self }
    }

    /// The queue of its jobs.
    pub fn queue(self, name: &str) -> Self {
        Self { queue: Some(column(name)), ..self }
    }

    /// Makes no job for a slot while the schedule's last job is pending.
    pub fn skip_if_pending(self) -> Self {
        Self { skip_if_pending: true, ..self }
    }

    /// With several databases, makes a job in each of them. The default is in the first alone.
    pub fn in_every_database(self) -> Self {
        Self { everywhere: true, ..self }
    }

    /// Finds the faults that the database cannot.
    pub(crate) fn check(&self) -> Result<(), String> {
        self.defect.clone().map_or(Ok(()), Err)?;
        if self.everywhere {
            return Err("a statement writes to one database: to have a schedule in every one, declare it".into());
        }
        Calendar::new(&self.cron, self.timezone.as_deref().unwrap_or_default(), SOME_MOMENT_MS)?.next().map(drop)
    }
}

/// Short enough to send, and still too long for its column if it was.
fn column(value: &str) -> String {
    text::cut(value, 1000).into()
}
