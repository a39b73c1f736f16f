use std::time::Duration;

use super::{Backoff, Usage, defaults::Defaults, millis};

/// A kind of job: its name, and what one attempt may take. A `&str` converts to one with the defaults.
///
/// ```
/// use std::time::Duration;
///
/// let resize = d1q::Kind::new("resize").timeout(Duration::from_secs(60)).queue("images").max_attempts(3);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Kind {
    pub(crate) name: String,
    pub(crate) timeout_ms: u64,
    pub(crate) backoff: Option<Backoff>,
    pub(crate) fetches: Option<u32>,
    pub(crate) calls: Option<u32>,
    pub(crate) database_only: bool,
    pub(crate) wakes: bool,
    /// How many jobs its handler takes at once.
    pub(crate) batch_size: usize,
    pub(crate) has_on_failure: bool,
    pub(crate) defaults: Defaults,
}

impl Kind {
    /// A kind with a timeout of five minutes.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        Self {
            name,
            timeout_ms: 300_000,
            backoff: None,
            fetches: None,
            calls: None,
            database_only: false,
            wakes: true,
            batch_size: 1,
            has_on_failure: false,
            defaults: Defaults::new(),
        }
    }

    /// How long an attempt may run, where the job's row does not say.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout_ms = millis(timeout);
        self
    }

    /// The waits before its retries, in place of `D1Q_BACKOFF_MS`: a [`Backoff`], or the first of waits that double.
    pub fn backoff(mut self, backoff: impl Into<Backoff>) -> Self {
        self.backoff = Some(backoff.into());
        self
    }

    /// Reserves so many fetches for each attempt or step. A run counts a handler's fetches itself, so this is only for
    /// very costly jobs, and for requests that it cannot see.
    pub fn fetches(mut self, fetches: u32) -> Self {
        self.fetches = Some(fetches);
        self
    }

    /// As [`fetches`](Self::fetches), for the calls to D1 that the handler makes itself. Effects need none.
    pub fn calls(mut self, calls: u32) -> Self {
        self.calls = Some(calls);
        self
    }

    /// Declares that the handler changes nothing except through its effects. An interrupted attempt has then done
    /// nothing, so the job never ends `unknown`.
    pub fn database_only(mut self) -> Self {
        self.database_only = true;
        self.fetches(0)
    }

    /// Keeps its jobs out of the 30 seconds that a [wake](crate::Queue::wake) has, for work that takes longer.
    pub fn without_wake(mut self) -> Self {
        self.wakes = false;
        self
    }

    /// The default for [`NewJob::queue`](crate::NewJob::queue). Like the next three, it holds for
    /// [`Queue::enqueue`](crate::Queue::enqueue), [`Queue::add`](crate::Queue::add), children and schedules.
    pub fn queue(self, name: &str) -> Self {
        self.by_default("queue", name)
    }

    /// The default for [`NewJob::priority`](crate::NewJob::priority).
    pub fn priority(self, priority: i32) -> Self {
        self.by_default("priority", priority)
    }

    /// The default for [`NewJob::max_attempts`](crate::NewJob::max_attempts).
    pub fn max_attempts(self, attempts: u32) -> Self {
        self.by_default("max_attempts", attempts)
    }

    /// The default for [`NewJob::expires_in`](crate::NewJob::expires_in).
    pub fn expires_in(self, time: Duration) -> Self {
        self.by_default("expires_in_ms", millis(time))
    }

    /// Makes its jobs wait up to this long for others, so that a [batch handler](crate::Queue::handle_batch) gets them
    /// together. It holds for those that are enqueued from code with no delay of their own.
    pub fn max_wait(self, time: Duration) -> Self {
        self.by_default("max_wait_ms", millis(time))
    }

    /// The jobs that are enqueued within one such period all fall due at its end.
    pub(crate) fn max_wait_ms(&self) -> Option<u64> {
        self.defaults.get("max_wait_ms")?.as_u64()
    }

    /// The least that an attempt or a step counts as: what is declared, or else one of each if it `has_waited_unseen`.
    pub(crate) fn assumed(&self, has_waited_unseen: bool) -> Usage {
        let [calls, fetches] = [self.calls, self.fetches].map(|declared| declared.unwrap_or(has_waited_unseen.into()));
        Usage { calls, fetches }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        self.backoff
            .iter()
            .try_for_each(Backoff::check)
            .map_err(|problem| format!("kind {:?}: {problem}", self.name))?;
        // A schedule's job with such a default would be refused, and would stop every other schedule from firing.
        match self.defaults.get("max_attempts").and_then(serde_json::Value::as_i64) {
            Some(attempts) if !(1..=i64::from(i32::MAX)).contains(&attempts) => {
                Err(format!("max_attempts of kind {:?} must be from 1 to 2,147,483,647", self.name))
            }
            _ => Ok(()),
        }
    }

    fn by_default(mut self, column: &str, value: impl Into<serde_json::Value>) -> Self {
        self.defaults.insert(column.into(), value.into());
        self
    }
}

impl From<&str> for Kind {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl From<String> for Kind {
    fn from(name: String) -> Self {
        Self::new(name)
    }
}

impl From<&String> for Kind {
    fn from(name: &String) -> Self {
        Self::new(name)
    }
}
