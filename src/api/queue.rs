use std::{fmt, rc::Rc};

use futures::FutureExt;
use serde::de::DeserializeOwned;

use super::databases::{DEFAULT_NAME, Named};
use crate::{
    db::Database,
    driver::{
        around::{Around, Next},
        fleet::Runners,
        handler::{FailureHandler, Handler},
        job::Job,
        runtime::Runtime,
        state::SharedState,
    },
    model::{Error, JobFailure, Kind, Outcome, Outcomes, Schedule, Settings, limits},
};

/// A database, settings and handlers: all that a run needs. Cheap to build in each invocation, and to clone.
///
/// Make one with [`new`](Self::new), give it handlers with [`handle`](Self::handle), and call [`tick`](Self::tick).
///
/// ```no_run
/// use d1q::{Done, Job, NewJob, Outcome, Queue};
/// use worker::{Context, Env, Result};
///
/// fn queue(env: &Env) -> Result<Queue> {
///     Ok(Queue::new(env)?.with_state(env.clone()).handle("forget", forget))
/// }
///
/// async fn forget(job: Job<serde_json::Value>) -> Outcome {
///     job.state::<Env>()?.bucket("FILES")?.delete(job.payload["file"].as_str().unwrap_or_default()).await?;
///     Ok(Done::new())
/// }
///
/// // In a request: add a job, and start it without waiting for the cron trigger.
/// async fn delete_file(env: &Env, context: &Context, file: &str) -> Result<()> {
///     let queue = queue(env)?;
///     queue.add(NewJob::new("forget", &serde_json::json!({ "file": file }))).await?;
///     queue.wake(context);
///     Ok(())
/// }
///
/// // In the cron trigger: run what is due.
/// async fn tick(env: &Env) -> Result<()> {
///     queue(env)?.tick().await?;
///     Ok(())
/// }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Queue {
    pub(crate) db: Rc<dyn Database>,
    /// The name of `db`'s binding.
    pub(crate) name: Rc<str>,
    /// All the databases, if there are several. `db` is the first of them until the queue is narrowed to one.
    pub(crate) databases: Vec<Named>,
    pub(crate) is_narrowed: bool,
    pub(crate) runners: Option<Rc<dyn Runners>>,
    pub(crate) runtime: Rc<dyn Runtime>,
    pub(crate) settings: Settings,
    pub(crate) handlers: Vec<Rc<Handler>>,
    pub(crate) failure_handlers: Vec<Rc<FailureHandler>>,
    /// The outermost first.
    pub(crate) wrappers: Vec<Around>,
    pub(crate) state: SharedState,
    /// They are JavaScript's, which log what they throw with its stack.
    pub(crate) handlers_log_errors: bool,
    pub(crate) schedules: Vec<Rc<Schedule>>,
    pub(crate) alert_kind: Option<String>,
    pub(crate) identity: Option<Rc<str>>,
    /// Of its Worker, if that is known.
    pub(crate) version: Option<Rc<str>>,
    /// A handler is using it, which may have code and settings from before the last deploy.
    pub(crate) is_in_handler: bool,
    pub(crate) meta: Option<Rc<CurrentMeta>>,
}

type CurrentMeta = dyn Fn() -> Result<Option<String>, String>;

/// It leaves out the settings, whose alert URL may hold a secret.
impl fmt::Debug for Queue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Queue"))
            .field("databases", &Vec::from_iter(self.in_each_database().iter().map(Self::database)))
            .field("kinds", &Vec::from_iter(self.handlers.iter().map(|handler| &handler.kind.name)))
            .field("schedules", &Vec::from_iter(self.schedules.iter().map(|schedule| &schedule.name)))
            .finish_non_exhaustive()
    }
}

impl Queue {
    /// Shares `state` among the handlers, which read it with [`Job::state`]. A queue holds one value of each type.
    pub fn with_state<T: 'static>(self, state: T) -> Self {
        Self { state: self.state.with(state), ..self }
    }

    /// Runs jobs of `kind` with `handler`. A payload that is not a `P` fails its job at once, naming the field.
    ///
    /// The handler is an `async fn` or an async closure, which may use what it has captured:
    ///
    /// ```
    /// use d1q::{Done, Job, Queue};
    ///
    /// fn with_handlers(queue: Queue, greeting: String) -> Queue {
    ///     queue.handle("greet", async move |_: Job<()>| Ok(Done::new().result(&greeting)))
    /// }
    /// ```
    pub fn handle<P>(mut self, kind: impl Into<Kind>, handler: impl AsyncFn(Job<P>) -> Outcome + 'static) -> Self
    where
        P: DeserializeOwned + 'static,
    {
        self.handlers.push(Handler::new(kind.into(), handler));
        self
    }

    /// Runs jobs of `kind` up to `size` at a time, in one slot. It waits for no more than are due. The handler gives
    /// one outcome for each job, or one for all: see [`Outcomes`]. The kind's timeout, calls and fetches are a batch's.
    pub fn handle_batch<P, R>(
        mut self,
        kind: impl Into<Kind>,
        size: usize,
        handler: impl AsyncFn(Vec<Job<P>>) -> R + 'static,
    ) -> Self
    where
        P: DeserializeOwned + 'static,
        R: Into<Outcomes>,
    {
        self.handlers.push(Handler::of_batches(Kind { batch_size: size, ..kind.into() }, handler));
        self
    }

    /// Runs `handler` when a job of `kind` is about to end `failed` or `unknown`, unless its payload is not a `P`. Its
    /// effects and children commit with that end. If it fails, the job still ends, with both errors.
    pub fn on_failure<P>(
        mut self,
        kind: impl Into<Kind>,
        handler: impl AsyncFn(Job<P>, JobFailure) -> Outcome + 'static,
    ) -> Self
    where
        P: DeserializeOwned + 'static,
    {
        self.failure_handlers.push(FailureHandler::new(kind.into().name, handler));
        self
    }

    /// Wraps each attempt of every kind, and each [`on_failure`](Self::on_failure), to trace or report it. `wrapper`
    /// gets the attempt's job, or a batch's jobs, and its answer is theirs. The first that is added is the outermost.
    ///
    /// A queue that has one leaves the logging of its handlers' errors to it.
    pub fn around<R: Into<Outcomes>>(mut self, wrapper: impl AsyncFn(Vec<Job<()>>, Next) -> R + 'static) -> Self {
        let wrapper = Rc::new(wrapper);
        self.wrappers.push(Rc::new(move |jobs, next| {
            let wrapper = wrapper.clone();
            async move { wrapper(jobs, next).await.into() }.boxed_local()
        }));
        self
    }

    /// Enqueues one job of `kind`, with an [`Alert`](crate::Alert) as its payload, from each run in which jobs end
    /// `failed` or `unknown`.
    pub fn alert_with(mut self, kind: impl Into<String>) -> Self {
        self.alert_kind = Some(kind.into());
        self
    }

    /// A queue on any database and clock. In a Worker, use [`Queue::new`].
    pub fn on(db: Rc<dyn Database>, runtime: Rc<dyn Runtime>, settings: Settings) -> Self {
        let (databases, runners, handlers, schedules, alert_kind, identity) = Default::default();
        let name = DEFAULT_NAME.into();
        Self {
            db,
            name,
            databases,
            is_narrowed: false,
            runners,
            runtime,
            settings,
            handlers,
            failure_handlers: Vec::new(),
            wrappers: Vec::new(),
            state: SharedState::default(),
            handlers_log_errors: false,
            schedules,
            alert_kind,
            identity,
            version: None,
            is_in_handler: false,
            meta: None,
        }
    }

    /// Gives ticks and wakes to `runners`. [`Queue::new`] has done so already if `D1Q_RUNNERS` is bound.
    pub fn with_runners(self, runners: Rc<dyn Runners>) -> Self {
        Self { runners: Some(runners), ..self }
    }

    /// Makes its own runs even if `D1Q_RUNNERS` is bound. Runners serve one queue, so a Worker's others need this.
    pub fn without_runners(self) -> Self {
        Self { runners: None, ..self }
    }

    /// Lets its wakes share runs with those of other queues in the isolate that have this `identity` and the same kinds
    /// and settings, and lets their runners serve it. They must be on the same databases. [`Queue::new`] has done so.
    #[doc(hidden)]
    pub fn identified_as(self, identity: &str) -> Self {
        Self { identity: Some(identity.into()), ..self }
    }

    /// Names the version of its Worker, by which runners tell a deploy from a death. [`Queue::new`] has done so.
    #[doc(hidden)]
    pub fn of_version(self, version: Option<&str>) -> Self {
        Self { version: version.map(Into::into), ..self }
    }

    /// Says that a JavaScript handler is using it. A Rust one is known by being polled.
    #[doc(hidden)]
    pub fn in_handler(self, is_in_handler: bool) -> Self {
        Self { is_in_handler, ..self }
    }

    /// Says that its handlers log their own errors, as JavaScript's do.
    #[doc(hidden)]
    pub fn whose_handlers_log_errors(self) -> Self {
        Self { handlers_log_errors: true, ..self }
    }

    /// Refuses handlers that clash, and alerts that would never be sent.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let refuse = |problem: String| Err(Error::Configuration(problem));
        for handler in &self.handlers {
            if !self.handler(&handler.kind.name).is_some_and(|first| Rc::ptr_eq(first, handler)) {
                return refuse(format!("kind {:?} has two handlers", handler.kind.name));
            }
            handler.kind.check().map_err(Error::Configuration)?;
            if !(1..=limits::BATCH_JOBS).contains(&handler.kind.batch_size) {
                return refuse(format!(
                    "the batch size of kind {:?} must be from 1 to {}",
                    handler.kind.name,
                    limits::BATCH_JOBS
                ));
            }
        }
        if let Some(stray) = self.failure_handlers.iter().find(|handler| self.handler(&handler.kind).is_none()) {
            return refuse(format!("kind {:?} has on_failure but no handler", stray.kind));
        }
        if self.settings.alert_url.is_some() && self.handler("http").is_none() {
            return refuse("D1Q_ALERT_URL needs the http kind to be registered".into());
        }
        match &self.alert_kind {
            Some(kind) if self.handler(kind).is_none() => refuse(format!("the alert kind {kind:?} has no handler")),
            _ => Ok(()),
        }
    }

    /// The handler of a kind. Like the `kind` column, it ignores ASCII case.
    pub(crate) fn handler(&self, kind: &str) -> Option<&Rc<Handler>> {
        self.handlers.iter().find(|handler| handler.kind.name.eq_ignore_ascii_case(kind))
    }
}
