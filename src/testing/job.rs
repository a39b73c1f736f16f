use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use futures::{FutureExt, future::LocalBoxFuture};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value as Json, json};

use super::{Child, Commit, StepLog, steps::TestRun, tables::Event};
use crate::{
    Done, Failure, Job, JobFailure, JobKind, Kind, Level, Outcome, Outcomes, Runtime, TypedOutcome, TypedOutcomes,
    driver::{
        job::{Attempt, Link},
        state::SharedState,
    },
    model::{ClaimedRow, Ending, Instant, Ticket, millis, payload},
};

/// Makes a [`Job`] for a test. Each method sets what the job's method of the same name answers.
///
/// [`Job::sleep`] returns at once, and takes its time from [`Job::time_left`]. The attempt is never stopped.
/// Its steps run as in a real job, but their sleeps, backoffs and timeouts take no time. The handler is
/// replayed after each step, and the job fails if a replay does not begin the same steps.
///
/// ```
/// use d1q::{Done, Job, Outcome, testing::TestJob};
///
/// async fn greet(job: Job<()>) -> Outcome {
///     Ok(Done::new().result(&format!("{} {}", job.state::<&str>()?, job.attempt())))
/// }
///
/// let commit = futures::executor::block_on(TestJob::new(&()).state("hello").attempt(3).run(greet));
/// assert_eq!(commit.unwrap().result, Some("hello 3".into()));
/// ```
#[derive(Debug)]
#[must_use]
pub struct TestJob {
    claimed: ClaimedRow,
    time_left_ms: u64,
    defect: Option<String>,
    progress: Progress,
    state: SharedState,
    run: TestRun,
}

/// The `progress` column of a [`TestJob`].
#[derive(Clone, Default)]
pub struct Progress(Rc<RefCell<Rc<Link>>>);

impl Progress {
    /// What the handler last gave to [`Job::progress`].
    pub fn latest(&self) -> Option<Json> {
        serde_json::from_str(self.0.borrow().progress.borrow().as_deref()?).ok()
    }

    /// The link for another pass through the handler.
    fn next_link(&self) -> Rc<Link> {
        let link = Rc::new(Link::default());
        link.progress.swap(&self.0.replace(link.clone()).progress);
        link
    }
}

impl std::fmt::Debug for Progress {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.latest().fmt(formatter)
    }
}

impl TestJob {
    /// The first attempt at job 1, whose key is `test`. The payload goes through JSON, as an enqueued one does.
    pub fn new(payload: &impl Serialize) -> Self {
        let claimed = ClaimedRow {
            ticket: Ticket { job_id: 1, token: 1, claimed_by: "test".into() },
            kind: "test".into(),
            queue: "default".into(),
            idempotency_key: "test".into(),
            attempts: 0,
            max_attempts: 20,
            payload: String::new(),
            extras: Rc::default(),
        };
        let time_left_ms = Kind::new("test").timeout_ms;
        let (progress, state, run) = Default::default();
        let mut job = Self { claimed, time_left_ms, defect: None, progress, state, run };
        job.claimed.payload = payload::encode(payload).map_err(|error| job.defect = Some(error)).unwrap_or_default();
        job
    }

    /// As [`new`](Self::new), with the name, queue, attempts and timeout of the payload's [`JobKind`].
    pub fn of<K: JobKind>(payload: &K) -> Self {
        let (Kind { name, timeout_ms, defaults, .. }, job) = (Kind::of::<K>(), Self::new(payload));
        let queue = defaults.get("queue").and_then(Json::as_str).map_or_else(|| job.claimed.queue.clone(), Into::into);
        let max_attempts = defaults.get("max_attempts").and_then(|attempts| attempts.as_u64()?.try_into().ok());
        let max_attempts = max_attempts.unwrap_or(job.claimed.max_attempts);
        job.kind(&name).queue(&queue).max_attempts(max_attempts).time_left(Duration::from_millis(timeout_ms))
    }

    /// Adds a value for [`Job::state`].
    pub fn state<T: 'static>(self, state: T) -> Self {
        Self { state: self.state.with(state), ..self }
    }

    /// Sets [`Job::id`].
    pub fn id(mut self, id: i64) -> Self {
        self.claimed.ticket.job_id = id;
        self
    }

    /// Sets [`Job::kind`].
    pub fn kind(mut self, name: &str) -> Self {
        self.claimed.kind = name.into();
        self
    }

    /// Sets the job's `meta`.
    pub fn meta(mut self, meta: &impl Serialize) -> Self {
        Rc::make_mut(&mut self.claimed.extras).meta = Some(self.encode("meta", meta));
        self
    }

    /// Where the job's progress will go. Take it before the job is run.
    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }

    /// Sets [`Job::queue`].
    pub fn queue(mut self, name: &str) -> Self {
        self.claimed.queue = name.into();
        self
    }

    /// Sets [`Job::idempotency_key`].
    pub fn idempotency_key(mut self, key: &str) -> Self {
        self.claimed.idempotency_key = key.into();
        self
    }

    /// Sets [`Job::claim_token`].
    pub fn claim_token(mut self, token: i64) -> Self {
        self.claimed.ticket.token = token;
        self
    }

    /// Sets [`Job::attempt`], which counts from 1.
    pub fn attempt(mut self, attempt: u32) -> Self {
        self.claimed.attempts = attempt.saturating_sub(1);
        self
    }

    /// Sets [`Job::max_attempts`].
    pub fn max_attempts(mut self, attempts: u32) -> Self {
        self.claimed.max_attempts = attempts;
        self
    }

    /// Sets [`Job::after_group`].
    pub fn after_group(mut self, key: &str) -> Self {
        Rc::make_mut(&mut self.claimed.extras).after_group = Some(key.into());
        self
    }

    /// Sets [`Job::slot`].
    pub fn slot(mut self, unix_ms: i64) -> Self {
        Rc::make_mut(&mut self.claimed.extras).slot = Some(unix_ms);
        self
    }

    /// Sets [`Job::checkpoint`].
    pub fn checkpoint(mut self, checkpoint: &impl Serialize) -> Self {
        Rc::make_mut(&mut self.claimed.extras).checkpoint = Some(self.encode("checkpoint", checkpoint));
        self
    }

    /// Sets [`Job::undoes`], for job 1. `value` is `None` for a step that never committed.
    pub fn undoes(mut self, step: &str, key: &str, value: Option<Json>) -> Self {
        let facts = [("job", json!({ "id": 1, "key": "test" })), ("step", step.into()), ("key", key.into())];
        let facts = Json::from_iter(facts.into_iter().chain(value.map(|value| ("value", value))));
        Rc::make_mut(&mut self.claimed.extras).undoes = serde_json::value::to_raw_value(&facts).ok();
        self
    }

    /// Sets [`Job::time_left`].
    pub fn time_left(mut self, time: Duration) -> Self {
        self.time_left_ms = millis(time);
        self
    }

    /// Adds an event for the job's [waits](crate::Step::wait_for_event). A wait that finds none times out.
    pub fn event(mut self, event_type: &str, payload: &impl Serialize) -> Self {
        let (event_type, payload) = (event_type.trim().into(), self.encode("event", payload));
        self.run.tables.events.push(Event { event_type, payload, ..Event::default() });
        self
    }

    /// Answers the job's [calls](crate::Step::call) of `kind`: with the child's result, or the error that fails it.
    pub fn child(mut self, kind: &str, answer: impl Fn(&Json) -> Result<Json, String> + 'static) -> Self {
        let kind = kind.to_owned();
        let answer = move |child: &Child| child.kind.eq_ignore_ascii_case(&kind).then(|| answer(&child.payload));
        self.run.tables.children.push(Box::new(answer));
        self
    }

    /// As [`child`](Self::child), for a [`JobKind`].
    pub fn child_of<K: JobKind>(self, answer: impl Fn(K) -> Result<K::Output, String> + 'static) -> Self {
        self.child(K::NAME, move |json| {
            let json = json.to_string();
            let child = crate::text::parse(&json).or_else(|problem| payload::as_unit(&json).ok_or(problem))?;
            serde_json::to_value(answer(child)?).map_err(|error| error.to_string())
        })
    }

    /// Sets the time at which its steps begin, for [`sleep_until`](crate::Step::sleep_until).
    pub fn now(self, unix_ms: u64) -> Self {
        self.run.clock.0.set(unix_ms);
        self
    }

    /// Where the job's steps will go. Take it before the job is run.
    pub fn steps(&self) -> StepLog {
        self.run.tables.log.clone()
    }

    /// The job, or the failure that a payload which is not a `P` meets in a run.
    pub fn build<P: DeserializeOwned>(self) -> Result<Job<P>, Failure> {
        self.job()
    }

    fn job<P: DeserializeOwned>(&self) -> Result<Job<P>, Failure> {
        self.defect.clone().map_or(Ok(()), |defect| Err(Failure::Fatal(defect)))?;
        let mut claimed = self.claimed.clone();
        Rc::make_mut(&mut claimed.extras).journal = self.run.journal();
        Job::parse(Attempt {
            claimed: claimed.into(),
            database: crate::api::databases::DEFAULT_NAME.into(),
            deadline: Instant::from_unix_ms(self.time_left_ms),
            link: self.progress.next_link(),
            runtime: Rc::new(SkippingClock::default()),
            state: self.state.clone(),
            errors: Default::default(),
        })
    }

    /// Gives the job to `handler`, and reads what it would commit. No SQL is run.
    pub async fn run<P: DeserializeOwned>(
        mut self,
        mut handler: impl AsyncFnMut(Job<P>) -> Outcome,
    ) -> Result<Commit, Failure> {
        loop {
            let job = self.job()?;
            let steps = job.attempt.link.steps.get_or_init(|| self.run.steps_of(job.attempt.claimed.clone())).clone();
            if let Some(outcome) = self.run.pass(steps, handler(job).map(Outcomes::from).boxed_local()).await {
                return outcome?.try_into();
            }
        }
    }

    /// As [`run`](Self::run), for the handler of a [`JobKind`].
    pub async fn run_typed<K: JobKind>(
        self,
        mut handler: impl AsyncFnMut(Job<K>) -> TypedOutcome<K>,
    ) -> Result<Commit, Failure> {
        self.kind(K::NAME).run(async |job| handler(job).await.map(Done::from)).await
    }

    /// Gives the jobs to a batch handler, and reads what each would commit. A job whose payload is not a `P` fails
    /// alone. Of the jobs that share an outcome, the first carries its effects and children.
    pub async fn run_batch<P, F>(
        jobs: impl IntoIterator<Item = Self>,
        handler: impl FnOnce(Vec<Job<P>>) -> F,
    ) -> Vec<Result<Commit, Failure>>
    where
        P: DeserializeOwned,
        F: Future<Output: Into<Outcomes>>,
    {
        let mut sound = Vec::new();
        let refused: Vec<_> = jobs.into_iter().map(|job| job.build().map(|job| sound.push(job)).err()).collect();
        let outcomes = if sound.is_empty() { Outcomes::from(Vec::new()) } else { handler(sound).await.into() };
        let count = refused.len();
        Commit::of_each(outcomes.among(refused), count)
    }

    /// As [`run_batch`](Self::run_batch), for the handler of a [`JobKind`].
    pub async fn run_typed_batch<K, F>(
        jobs: impl IntoIterator<Item = Self>,
        handler: impl FnOnce(Vec<Job<K>>) -> F,
    ) -> Vec<Result<Commit, Failure>>
    where
        K: JobKind,
        F: Future<Output: Into<TypedOutcomes<K::Output>>>,
    {
        let jobs = jobs.into_iter().map(|job| job.kind(K::NAME));
        Self::run_batch(jobs, |jobs| handler(jobs).map(Into::<TypedOutcomes<_>>::into)).await
    }

    /// Gives the job to an [`on_failure`](crate::Queue::on_failure) handler, as if `failure` had ended it, and reads
    /// what would commit with that end.
    pub async fn run_on_failure<P, F>(
        self,
        failure: Failure,
        handler: impl FnOnce(Job<P>, JobFailure) -> F,
    ) -> Result<Commit, Failure>
    where
        P: DeserializeOwned,
        F: Future<Output = Outcome>,
    {
        let (state, error) = match failure {
            Failure::Retry { error, .. } | Failure::Fatal(error) => (Ending::Failed, error),
            Failure::Unknown(error) => (Ending::Unknown, error),
        };
        handler(self.build()?, JobFailure { state: state.name(), error }).await?.try_into()
    }

    fn encode(&mut self, what: &str, value: &impl Serialize) -> String {
        crate::model::json::encode(what, value).map_err(|error| self.defect = Some(error)).unwrap_or_default()
    }
}

/// A clock that moves only by sleeping, which takes no time.
#[derive(Default)]
struct SkippingClock(Cell<u64>);

impl Runtime for SkippingClock {
    fn now_ms(&self) -> u64 {
        self.0.get()
    }

    fn sleep(&self, ms: u64) -> LocalBoxFuture<'static, ()> {
        self.0.set(self.0.get().saturating_add(ms));
        std::future::ready(()).boxed_local()
    }

    fn random(&self) -> u64 {
        0
    }

    fn log(&self, _: Level, _: &str) {}
}
