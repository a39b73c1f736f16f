use std::{fmt, future::poll_fn, pin::pin, time::Duration};

use chrono::{DateTime, Utc};
use futures::future::{Either, select};
use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::{Begun, Branch, Shared};
use crate::{
    engine::replay::{Order, Turn},
    model::{Backoff, Done, Failure, JobKind, NewJob, Outcome, TypedDone, json, millis},
    text,
};

/// A part of a job that commits by itself, from [`Job::step`](crate::Job::step). After a wait, a retry or a death the
/// handler runs again from the top, and a step that has ended answers from the database.
///
/// A step that has failed for good gives [`Failure::Fatal`], alike in every replay, so `?` fails the job.
///
/// ```
/// use std::time::Duration;
///
/// use d1q::{Done, Job, Outcome, sql};
///
/// async fn order(job: Job<serde_json::Value>) -> Outcome {
///     let receipt = job.step("charge").run(async |attempt| Ok(charge(&attempt.key).await?)).await?;
///     let record = sql("INSERT INTO receipts VALUES (?)").bind(receipt);
///     job.step("record").execute(async move |_| Ok(Done::new().with(record.clone()))).await?;
///     job.step("cool off").sleep(Duration::from_secs(3600)).await?;
///     Ok(Done::new())
/// }
/// # async fn charge(_: &str) -> std::io::Result<String> { Ok("receipt-1".into()) }
/// ```
///
/// Work may be tried again, so it cannot give away what it has captured:
///
/// ```compile_fail,E0507
/// # async fn order(job: d1q::Job<()>) -> Result<(), d1q::Failure> {
/// let record = d1q::sql("INSERT INTO receipts VALUES (1)");
/// job.step("record").execute(async move |_| Ok(d1q::Done::new().with(record))).await
/// # }
/// ```
#[must_use]
pub struct Step {
    branch: Branch,
    name: String,
    max_attempts: Option<u32>,
    backoff: Option<Backoff>,
    timeout_ms: Option<u64>,
    event_type: Option<String>,
    undo: Option<Box<NewJob>>,
    pub(super) concurrency: Option<usize>,
}

impl fmt::Debug for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Step").field("name", &self.name).field("branch", &self.branch).finish_non_exhaustive()
    }
}

/// One attempt at a step's work.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepAttempt {
    /// The same for every attempt at this step, and across a restore. Pass it to whatever the step calls.
    pub key: String,
    /// Which attempt this is, from 1.
    pub attempt: u32,
}

impl Step {
    pub(crate) fn new(branch: Branch, name: String) -> Self {
        Self {
            branch,
            name,
            max_attempts: None,
            backoff: None,
            timeout_ms: None,
            event_type: None,
            undo: None,
            concurrency: None,
        }
    }

    /// How many attempts its work may have, in place of the job's. With 1, a death or a timeout ends the job `unknown`.
    pub fn max_attempts(self, attempts: u32) -> Self {
        Self { max_attempts: Some(attempts), ..self }
    }

    /// The waits before its retries, in place of the job's: a [`Backoff`], or the first of waits that double.
    pub fn backoff(self, backoff: impl Into<Backoff>) -> Self {
        Self { backoff: Some(backoff.into()), ..self }
    }

    /// How long an attempt at its work may take, in place of the job's. Or how long to wait for an event.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout_ms: Some(millis(timeout)), ..self }
    }

    /// The type of the event to wait for, in place of the step's name.
    pub fn event_type(self, event_type: impl Into<String>) -> Self {
        Self { event_type: Some(event_type.into()), ..self }
    }

    /// The job that undoes its work. That is stored before the work starts, and enqueued if this job ends `failed` or
    /// `cancelled`, or if the step's branch loses a [race](Self::race). Its handler reads [`Job::undoes`](crate::Job::undoes).
    pub fn undo(self, job: NewJob) -> Self {
        Self { undo: Some(job.into()), ..self }
    }

    /// How many items of a [`map`](Self::map) may be under way at once. Without it, they all are.
    pub fn concurrency(self, items: usize) -> Self {
        Self { concurrency: Some(items), ..self }
    }

    /// Runs `work`, and gives its value once that has been stored, as it comes back out of JSON.
    pub async fn run<T, W>(self, mut work: W) -> Result<T, Failure>
    where
        T: Serialize + DeserializeOwned,
        W: AsyncFnMut(StepAttempt) -> Result<T, Failure>,
    {
        self.commit(async |attempt| {
            let result = json::encode("value", &work(attempt).await?).map_err(Failure::Fatal)?;
            Ok(Done { result: Some(result), ..Done::new() })
        })
        .await
    }

    /// As [`run`](Self::run), for work with effects or children and no value. They commit with the step, exactly once.
    pub async fn execute(self, work: impl AsyncFnMut(StepAttempt) -> Outcome) -> Result<(), Failure> {
        self.commit(work).await.map(|IgnoredAny| ())
    }

    /// As [`execute`](Self::execute), for work that has a value too.
    pub async fn commit_typed<T, W>(self, mut work: W) -> Result<T, Failure>
    where
        T: DeserializeOwned,
        W: AsyncFnMut(StepAttempt) -> Result<TypedDone<T>, Failure>,
    {
        self.commit(async |attempt| work(attempt).await.map(Done::from)).await
    }

    /// As [`commit_typed`](Self::commit_typed), for a plain [`Done`], such as a webhook's. The value is its
    /// [result](Done::result), read as a `T`.
    pub async fn commit<T, W>(mut self, mut work: W) -> Result<T, Failure>
    where
        T: DeserializeOwned,
        W: AsyncFnMut(StepAttempt) -> Outcome,
    {
        let Self { max_attempts, backoff, timeout_ms, .. } = self;
        let undo = self.undo.take();
        let begun = self.begin(Order::Do { max_attempts, backoff, timeout_ms, undo })?;
        backoff.iter().try_for_each(Backoff::check).map_err(|problem| failure(&begun, problem))?;
        loop {
            match begun.next_turn().await {
                Turn::Run { key, attempt, .. } => attend(&begun, attempt, work(StepAttempt { key, attempt })).await,
                Turn::Stop => {}
                Turn::Ended(result) => return parse(&begun, result.map_err(|it| failure(&begun, &it.error))?),
            }
        }
    }

    /// Waits, with no claim and no slot. The time is stored at the first call.
    pub async fn sleep(self, duration: Duration) -> Result<(), Failure> {
        ended(&self.begin(Order::Sleep(millis(duration)))?).await.map(drop)
    }

    /// As [`sleep`](Self::sleep), until a moment.
    pub async fn sleep_until(self, moment: DateTime<Utc>) -> Result<(), Failure> {
        ended(&self.begin(Order::SleepUntil(moment.timestamp_millis()))?).await.map(drop)
    }

    /// Gives the payload of the job's oldest unused event of this type, or `None` after the [timeout](Self::timeout).
    /// An event that is not a `T` is passed over.
    pub async fn wait_for_event<T: DeserializeOwned>(self) -> Result<Option<T>, Failure> {
        let order = Order::Event { event_type: self.event_type.clone(), timeout_ms: self.timeout_ms };
        let begun = self.begin(order)?;
        loop {
            match ended(&begun).await?.as_deref().map(text::parse).transpose() {
                Ok(payload) => return Ok(payload),
                Err(problem) => begun.pass_over(&problem),
            }
        }
    }

    /// Enqueues `child` and gives its result, or else why there is none.
    pub async fn call<T: DeserializeOwned>(self, child: NewJob) -> Result<T, Failure> {
        let begun = self.begin(Order::Call(child))?;
        parse(&begun, ended(&begun).await?)
    }

    /// As [`call`](Self::call), for a typed kind.
    pub async fn call_of<K: JobKind>(self, payload: &K) -> Result<K::Output, Failure> {
        self.call(NewJob::of(payload)).await
    }

    /// As [`call_of`](Self::call_of), with the child's options: `call_with(&payload, |child| child.priority(1))`.
    pub async fn call_with<K: JobKind>(
        self,
        payload: &K,
        options: impl FnOnce(NewJob) -> NewJob,
    ) -> Result<K::Output, Failure> {
        self.call(options(NewJob::of(payload))).await
    }

    pub(super) fn begin(&self, order: Order) -> Result<Begun, Failure> {
        let begun = self.branch.begin(&self.name, order)?;
        if self.undo.is_some() { Err(failure(&begun, "only `run` and `commit` can have an undo")) } else { Ok(begun) }
    }
}

/// The value of a step that has no work.
pub(super) async fn ended(begun: &Begun) -> Result<Option<String>, Failure> {
    loop {
        if let Turn::Ended(result) = begun.next_turn().await {
            return result.map_err(|it| failure(begun, &it.error));
        }
    }
}

pub(super) fn parse<T: DeserializeOwned>(begun: &Begun, json: Option<String>) -> Result<T, Failure> {
    text::parse(json.as_deref().unwrap_or("null")).map_err(|problem| failure(begun, &format!("value: {problem}")))
}

pub(super) fn failure(begun: &Begun, error: &str) -> Failure {
    Failure::Fatal(begun.name().error(error))
}

/// Runs one attempt at a step's work, until it ends or is told to stop.
async fn attend(begun: &Begun, attempt: u32, work: impl Future<Output = Outcome>) {
    let (mut work, is_inside) = (pin!(work), &begun.steps.0.is_inside);
    let watched = poll_fn(|context| {
        let was_inside = is_inside.replace(true);
        let polled = work.as_mut().poll(context);
        is_inside.set(was_inside);
        if polled.is_pending() {
            begun.steps.0.account.note_wait();
        }
        polled
    });
    if let Either::Right((outcome, _)) = select(pin!(begun.next_turn()), watched).await {
        let Shared { errors, runtime, job, .. } = &*begun.steps.0;
        errors.attempt_ended(&**runtime, job, attempt, &outcome);
        begun.finish(outcome, None);
    }
}
