use std::{
    any::type_name,
    cell::{Cell, OnceCell, RefCell},
    fmt,
    rc::Rc,
    time::Duration,
};

use futures::{FutureExt, future::LocalBoxFuture, task::AtomicWaker};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    error_log::ErrorLog,
    runtime::Runtime,
    state::SharedState,
    steps::{Branch, Step, Steps},
};
use crate::{
    engine::replay::StepDefaults,
    meter::Account,
    model::{Claimed, Failure, Instant, Undoes, json, limits, millis, payload},
    text,
};

/// One attempt at a job, as its handler sees it.
///
/// ```
/// use d1q::{Done, Job, Outcome};
///
/// #[derive(serde::Deserialize)]
/// struct Welcome {
///     to: String,
/// }
///
/// async fn welcome(job: Job<Welcome>) -> Outcome {
///     job.state::<Mailer>()?.send(&job.payload.to, job.idempotency_key()).await?;
///     Ok(Done::new())
/// }
/// # struct Mailer;
/// # impl Mailer { async fn send(&self, _: &str, _: &str) -> std::io::Result<()> { Ok(()) } }
/// ```
pub struct Job<P> {
    /// The job's payload, parsed.
    pub payload: P,
    pub(crate) attempt: Attempt,
}

/// All of a [`Job`] but its parsed payload.
#[derive(Clone)]
pub(crate) struct Attempt {
    pub claimed: Claimed,
    pub database: Rc<str>,
    pub deadline: Instant,
    pub link: Rc<Link>,
    pub runtime: Rc<dyn Runtime>,
    pub state: SharedState,
    pub errors: ErrorLog,
}

impl<P: fmt::Debug> fmt::Debug for Job<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Job"))
            .field("id", &self.id())
            .field("kind", &self.kind())
            .field("attempt", &self.attempt())
            .field("payload", &self.payload)
            .finish_non_exhaustive()
    }
}

impl<P: DeserializeOwned> Job<P> {
    pub(crate) fn parse(attempt: Attempt) -> Result<Self, Failure> {
        let json = &attempt.claimed.payload;
        let payload = text::parse(json).or_else(|problem| payload::as_unit(json).ok_or(problem));
        Ok(Self { payload: payload.map_err(|problem| Failure::fatal(format!("payload: {problem}")))?, attempt })
    }
}

impl<P> Job<P> {
    /// The `T` that was given to [`Queue::with_state`](crate::Queue::with_state). Without one the job is retried, so
    /// that it is still there when a deploy has added it.
    pub fn state<T: 'static>(&self) -> Result<&T, Failure> {
        let missing = || format!("the queue has no state of type {}: give it one with `with_state`", type_name::<T>());
        self.attempt.state.get().ok_or_else(|| Failure::retry(missing()))
    }

    /// The job's row id.
    pub fn id(&self) -> i64 {
        self.attempt.claimed.ticket.job_id
    }

    /// The job's kind, as its row spells it.
    pub fn kind(&self) -> &str {
        &self.attempt.claimed.kind
    }

    /// The `meta` column: a small JSON object, as text.
    pub fn raw_meta(&self) -> Option<&str> {
        self.attempt.claimed.extras.sound_meta()
    }

    /// Stores `value` in the `progress` column, within about a second. Only the latest is kept, so call it as often as
    /// you like. A value of over 2,000 bytes is cut, and one that is not JSON is refused.
    pub fn progress(&self, value: &impl Serialize) -> Result<(), Failure> {
        let json = json::encode("progress", value).map_err(Failure::fatal)?;
        let json = if json.len() > limits::PROGRESS_BYTES { limits::cut_progress(&json, json.len()) } else { json };
        self.attempt.link.progress.replace(Some(json));
        self.attempt.link.waker.wake();
        Ok(())
    }

    /// The queue that the job is in.
    pub fn queue(&self) -> &str {
        &self.attempt.claimed.queue
    }

    /// The binding's name of the database that the job is in, which is where its effects and children commit.
    pub fn database(&self) -> &str {
        &self.attempt.database
    }

    /// The payload exactly as it was enqueued.
    pub fn raw_payload(&self) -> &str {
        &self.attempt.claimed.payload
    }

    /// The same for every attempt, and across a restore. Pass it to whatever the job calls outside the database.
    pub fn idempotency_key(&self) -> &str {
        &self.attempt.claimed.idempotency_key
    }

    /// Grows with each claim of this job, so another system can use it as a fencing token.
    pub fn claim_token(&self) -> i64 {
        self.attempt.claimed.ticket.token
    }

    /// Which attempt this is, from 1.
    pub fn attempt(&self) -> u32 {
        self.attempt.claimed.attempts.saturating_add(1)
    }

    /// How many attempts the job may have.
    pub fn max_attempts(&self) -> u32 {
        self.attempt.claimed.max_attempts
    }

    /// The group that this job waited for.
    pub fn after_group(&self) -> Option<&str> {
        self.attempt.claimed.extras.after_group.as_deref()
    }

    /// For a job that a schedule made, its slot in Unix milliseconds.
    pub fn slot(&self) -> Option<i64> {
        self.attempt.claimed.extras.slot
    }

    /// The position that [`Done::continue_from`](crate::Done::continue_from) last committed.
    pub fn checkpoint<C: DeserializeOwned>(&self) -> Result<Option<C>, Failure> {
        let stored = self.attempt.claimed.extras.checkpoint.as_deref();
        stored.map(text::parse).transpose().map_err(|problem| Failure::fatal(format!("checkpoint: {problem}")))
    }

    /// A part of the job that commits by itself, or waits. Steps are matched by name, and a repeated name is counted.
    pub fn step(&self, name: impl Into<String>) -> Step {
        Branch::outermost(self.steps()).step(name)
    }

    /// The step that this job is the [undo](Step::undo) of. It fails for a job that was enqueued in another way.
    pub fn undoes(&self) -> Result<Undoes, Failure> {
        let stored = self.raw_undoes().ok_or_else(|| Failure::fatal("the job is not the undo of a step"))?;
        text::parse(stored).map_err(|problem| Failure::fatal(format!("undoes: {problem}")))
    }

    #[doc(hidden)]
    pub fn raw_undoes(&self) -> Option<&str> {
        self.attempt.claimed.extras.undoes.as_ref().map(|undoes| undoes.get())
    }

    #[doc(hidden)]
    pub fn steps(&self) -> Result<Steps, Failure> {
        let Attempt { claimed, link, runtime, errors, .. } = &self.attempt;
        let new = |defaults| Steps::new(claimed.clone(), defaults, runtime.clone(), link.account, errors.clone());
        let made = |defaults| link.steps.get_or_init(|| new(defaults));
        let steps = link.steps.get().or_else(|| link.step_defaults.map(made));
        steps.cloned().ok_or_else(|| Failure::fatal("a batch handler or on_failure has no steps"))
    }

    /// What its requests are counted under.
    #[doc(hidden)]
    pub fn account(&self) -> Account {
        self.attempt.link.account
    }

    /// For a handler that begins outside its future, as JavaScript does. While it is starting, the run waits for it
    /// alone, so that a quick one finishes in its first poll as it would in Rust. It must not wait for I/O meanwhile.
    #[doc(hidden)]
    pub fn set_starting(&self, is_starting: bool) {
        self.attempt.link.is_starting.set(is_starting);
    }

    /// How long until this attempt is stopped, by its timeout or by the end of the invocation.
    pub fn time_left(&self) -> Duration {
        let deadline = self.attempt.link.deadline_after_step.get().unwrap_or(self.attempt.deadline);
        Duration::from_millis(deadline - self.attempt.runtime.now())
    }

    /// Waits, on the run's clock.
    pub async fn sleep(&self, duration: Duration) {
        self.attempt.runtime.sleep(millis(duration)).await;
    }

    /// Calls `callback` if the attempt is stopped: its lease was lost or its time ran out. The handler's future is
    /// dropped at the same moment, so this is for work that lives outside it.
    pub fn on_stop(&self, callback: impl FnOnce() + 'static) {
        self.attempt.link.on_stop.borrow_mut().push(Box::new(callback));
    }

    /// For work that goes on when the handler's future is dropped, such as a JavaScript promise. If the attempt is
    /// stopped, the job keeps its slot, its line and its place under `max_running` until `work` ends, for up to 30
    /// seconds. `work` is polled only from then on.
    pub fn keep_slot_until(&self, work: impl Future<Output = ()> + 'static) {
        let earlier = self.attempt.link.take_unstoppable();
        let all = async move {
            futures::future::OptionFuture::from(earlier).await;
            work.await;
        };
        self.attempt.link.unstoppable.replace(Some(all.boxed_local()));
    }
}

/// What passes between a run and one attempt while its handler works.
#[derive(Default)]
pub(crate) struct Link {
    on_stop: RefCell<Vec<Box<dyn FnOnce()>>>,
    /// What to wait for once it has been stopped.
    unstoppable: RefCell<Option<LocalBoxFuture<'static, ()>>>,
    pub progress: RefCell<Option<String>>,
    /// Wakes the run, which need not be the task that reports.
    pub waker: AtomicWaker,
    /// `None` for a handler that may have no steps.
    step_defaults: Option<StepDefaults>,
    /// Made when the first step begins.
    pub steps: OnceCell<Steps>,
    pub deadline_after_step: Cell<Option<Instant>>,
    pub is_starting: Cell<bool>,
    account: Account,
}

impl Link {
    pub fn new(step_defaults: Option<StepDefaults>, account: Account) -> Self {
        Self { step_defaults, account, ..Self::default() }
    }

    pub fn stop(&self) {
        self.on_stop.take().into_iter().for_each(|callback| callback());
    }

    pub fn take_unstoppable(&self) -> Option<LocalBoxFuture<'static, ()>> {
        self.unstoppable.take()
    }
}
