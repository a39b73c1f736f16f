use std::time::Duration;

use crate::{
    Error, Plan, Queue, Report, Settings,
    model::millis,
    store::{
        Batch,
        drain::{self, Left},
        schema,
    },
    text,
};

/// A job that goes on for ever spends a call on each checkpoint, and one that multiplies spends claims.
const MAX_CALLS: u64 = 2000;
const MAX_CLAIMS: u64 = 100_000;
/// Short, because a run waits for a rate period that ends while it is still claiming.
const RUN_MS: u64 = 100;
/// How long to leave another run to its jobs.
const PAUSE_MS: u64 = 50;
/// The least that time moves at once, so that retries which differ only by jitter share a tick.
const STEP_MS: u64 = 1000;
/// Longer than any wait, and still exact as a parameter.
const MAX_ADVANCE_MS: u64 = 1 << 48;

impl Queue {
    /// For tests: ticks until nothing is left to run, and gives the sum of the reports.
    ///
    /// It does not wait for `run_at`, a backoff or a rate period, but rewrites them, so keep it away from a real
    /// database. Delayed jobs come due soonest first. It leaves jobs that are paused, blocked by a failure or of a
    /// kind with no handler, and does not hurry schedules. It stops at a step that waits for an event, whose timeout only
    /// [`drain_for`](Self::drain_for) lets pass. The plan's limits and `D1Q_DAILY_WRITES` do not apply.
    ///
    /// ```no_run
    /// # async fn test(queue: d1q::Queue) -> Result<(), d1q::Error> {
    /// let report = queue.drain().await?;
    /// assert_eq!((report.retried, report.succeeded), (2, 1));
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// [`Error::Undrained`] if a job is left after 2,000 calls to the database or 100,000 claims.
    pub async fn drain(&self) -> Result<Report, Error> {
        self.drain_each_database(None).await
    }

    /// As [`drain`](Self::drain), but only `time` passes. What comes due in it runs in order, and the delays, expiries
    /// and rate periods that are left end that much sooner. With no time, it runs only what is due now.
    pub async fn drain_for(&self, time: Duration) -> Result<Report, Error> {
        self.drain_each_database(Some(millis(time).min(MAX_ADVANCE_MS))).await
    }

    async fn drain_each_database(&self, advance_ms: Option<u64>) -> Result<Report, Error> {
        let mut total = Report::default();
        if self.settings.paused {
            return Ok(total);
        }
        for queue in self.in_each_database() {
            total = total.plus(&queue.drain_one_database(advance_ms).await?);
        }
        Ok(total)
    }

    async fn drain_one_database(&self, mut advance_ms: Option<u64>) -> Result<Report, Error> {
        let mut total = Report::default();
        let unlimited = Settings { plan: Plan::Paid, daily_writes: None, ..self.settings.clone() };
        let queue =
            Self { settings: Settings { run_ms: RUN_MS, poll_ms: 0, ..unlimited }, runners: None, ..self.clone() };
        let kinds = text::json(&self.handlers.iter().map(|handler| &handler.kind.name).collect::<Vec<_>>());
        loop {
            let report = queue.tick().await?;
            total = total.plus(&report);
            let left = match &mut advance_ms {
                Some(ms) => self.advance(&kinds, ms).await?,
                None => self.skip_ahead(&kinds).await?,
            };
            let Some(Left { id, kind, running }) = left else { return Ok(total) };
            if total.calls >= MAX_CALLS || total.claimed >= MAX_CLAIMS {
                return Err(Error::Undrained { job: id, kind });
            }
            if running && report.claimed == 0 {
                self.runtime.sleep(PAUSE_MS).await;
            }
        }
    }

    async fn skip_ahead(&self, kinds: &str) -> Result<Option<Left>, Error> {
        let mut batch = Batch::default();
        let left = drain::skip_ahead(&mut batch, kinds);
        left.optional(&schema::send(&*self.db, &batch).await?)
    }

    /// Spends `ms` until a job can run, and gives that job.
    async fn advance(&self, kinds: &str, ms: &mut u64) -> Result<Option<Left>, Error> {
        let mut batch = Batch::default();
        loop {
            let (left, wait) = (drain::left(&mut batch, kinds), drain::next_wait(&mut batch));
            let reply = schema::send(&*self.db, &std::mem::take(&mut batch)).await?;
            let left = left.optional(&reply)?;
            if left.is_some() || *ms == 0 {
                return Ok(left);
            }
            let step = wait.optional(&reply)?.and_then(|wait| wait.ms).map_or(*ms, |wait| wait.max(STEP_MS).min(*ms));
            drain::age(&mut batch, step);
            *ms = ms.saturating_sub(step);
        }
    }
}
