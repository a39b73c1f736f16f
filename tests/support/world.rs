use std::{cell::RefCell, rc::Rc, sync::atomic::Ordering::Relaxed};

use d1q::{Error, Job, Kind, NewJob, Operation, Outcome, Queue, Report, Settings, Statement, Written, db::Reply, sql};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::{Call, Clock, Delivery, Deployment, Executor, Host, Namespace, Server, Snapshot, Sqlite, Task};

/// Nothing that a test waits for takes longer, so one that would hang fails.
const PATIENCE_MS: u64 = 3_600_000;

/// A database, a clock and the runs on them. Time moves only inside `tick`, `wake`, `finish`, `block_on` and `advance`.
///
/// ```text
/// let world = World::new();
/// world.set("D1Q_LEASE_MS", 1000);
/// let id = world.enqueue(NewJob::new("sleep", &json!({"ms": 5000})));
/// let first = world.spawn_tick();
/// world.advance(100);
/// first.kill();
/// world.advance(1000);
/// assert_eq!(world.tick().unwrap().reclaimed, 1);
/// assert_eq!(world.job(id)["state"], "succeeded");
/// ```
pub struct World {
    pub sqlite: Rc<Sqlite>,
    pub clock: Rc<Clock>,
    pub executor: Rc<Executor>,
    pub server: Rc<Server>,
    pub deployment: Rc<Deployment>,
}

/// Something that was spawned, usually a tick.
pub struct Run<T = Result<Report, Error>> {
    pub task: Rc<Task>,
    output: Rc<RefCell<Option<T>>>,
}

impl<T> Run<T> {
    pub fn has_ended(&self) -> bool {
        self.task.has_ended()
    }

    /// Ends it with no chance to write. A call that it has sent still lands.
    pub fn kill(&self) {
        self.task.kill();
    }
}

/// Setting up.
impl World {
    /// A migrated database, default settings (so the Free plan) and the kinds `sql` and `sleep`.
    pub fn new() -> Self {
        let world = Self::on(Sqlite::migrated(), 0);
        world.register(|queue| queue.with_sql_kind().with_sleep_kind());
        world
    }

    /// A world with no kinds. `seed` decides run ids, jitter and default keys.
    pub fn on(sqlite: Rc<Sqlite>, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        sqlite.random.store(random.u64(..), Relaxed);
        let clock = Clock::new(sqlite.now.clone());
        let executor = Executor::new(clock.clone());
        let server = Server::new(sqlite.clone(), executor.clone());
        let deployment = Deployment::new(server.clone(), random);
        Self { sqlite, clock, executor, server, deployment }
    }

    /// Sets a `D1Q_` variable for later runs.
    pub fn set(&self, name: &str, value: impl ToString) -> &Self {
        self.deployment.variables.borrow_mut().insert(name.into(), value.to_string());
        self
    }

    /// Gives later runs a handler.
    pub fn handle<P, F>(&self, kind: impl Into<Kind>, handler: impl Fn(Job<P>) -> F + 'static) -> &Self
    where
        P: DeserializeOwned + 'static,
        F: Future<Output = Outcome> + 'static,
    {
        let (kind, handler) = (kind.into(), Rc::new(handler));
        self.register(move |queue| {
            let handler = handler.clone();
            queue.handle(kind.clone(), move |job| handler(job))
        })
    }

    /// Passes the queue of each later run through `registration`.
    pub fn register(&self, registration: impl Fn(Queue) -> Queue + 'static) -> &Self {
        self.deployment.registrations.borrow_mut().push(Box::new(registration));
        self
    }

    pub fn settings(&self) -> Settings {
        self.deployment.settings()
    }

    /// Binds `D1Q_RUNNERS`, so that later ticks and wakes go to runners.
    pub fn bind_runners(&self) -> Rc<Namespace> {
        let deployment = self.deployment.clone();
        let namespace = Namespace::new(self.executor.clone(), move || deployment.queue_on(deployment.host()));
        namespace.defer_deploys_of(&self.deployment);
        let bound = namespace.clone();
        self.register(move |queue| bound.bind(queue, || {}));
        namespace
    }

    /// Puts a further database on this world's clock.
    pub fn another_server(&self, sqlite: Rc<Sqlite>) -> Rc<Server> {
        sqlite.random.store(self.deployment.random.borrow_mut().u64(..), Relaxed);
        Server::new(sqlite, self.executor.clone())
    }

    /// A new invocation.
    pub fn host(&self) -> Rc<Host> {
        self.deployment.host()
    }

    /// The queue of a new invocation.
    pub fn queue(&self) -> Queue {
        self.queue_on(self.host())
    }

    pub fn queue_on(&self, host: Rc<Host>) -> Queue {
        self.deployment.queue_on(host)
    }
}

/// A user's SQL. It takes no time, meets no faults, and is not among the calls.
impl World {
    pub fn sql(&self, text: &str) -> Vec<Json> {
        self.query(sql(text.to_owned())).unwrap_or_else(|error| panic!("{error} in {text}"))
    }

    /// The value of a query with one row and one column.
    pub fn value(&self, text: &str) -> Json {
        let rows = self.sql(text);
        let values: Vec<_> = rows.iter().flat_map(|row| row.as_object().unwrap().values()).collect();
        assert_eq!(values.len(), 1, "{text} gave {rows:?}");
        values[0].clone()
    }

    /// The statement's rows, or D1's error.
    pub fn query(&self, statement: Statement) -> Result<Vec<Json>, String> {
        Ok(serde_json::from_str(&self.sqlite.batch(&[statement.with_rows()])?.rows[0]).unwrap())
    }

    /// Gives the job's id, unless its key was taken.
    pub fn enqueue(&self, job: NewJob) -> i64 {
        self.query(d1q::enqueue(job)).unwrap();
        self.sqlite.connection.last_insert_rowid()
    }

    /// The job's row, or null.
    pub fn job(&self, id: i64) -> Json {
        self.query(sql("SELECT * FROM d1q_jobs WHERE id = ?").bind(id)).unwrap().pop().unwrap_or_default()
    }

    pub fn snapshot(&self) -> Snapshot {
        self.sqlite.snapshot()
    }

    pub fn restore(&self, snapshot: &Snapshot) {
        self.sqlite.restore(snapshot);
    }
}

/// Runs and time.
impl World {
    pub fn now(&self) -> u64 {
        self.clock.now()
    }

    /// A cron run, to its end.
    pub fn tick(&self) -> Result<Report, Error> {
        self.finish(&self.spawn_tick()).expect("the run died")
    }

    /// A run from `wake`, to its end.
    pub fn wake(&self) -> Result<Report, Error> {
        self.block_on(async |queue| queue.run_briefly().await)
    }

    /// `once`, in a new invocation.
    pub fn once(&self, operation: Operation) -> Written {
        self.block_on(async move |queue| queue.once(&operation).await)
    }

    pub fn spawn_tick(&self) -> Run {
        let queue = self.queue();
        self.spawn(async move { queue.tick().await })
    }

    pub fn spawn<T: 'static>(&self, future: impl Future<Output = T> + 'static) -> Run<T> {
        let output = Rc::new(RefCell::new(None));
        let place = output.clone();
        Run { task: self.executor.spawn(async move { drop(place.replace(Some(future.await))) }), output }
    }

    /// Runs `work` to its end, in a new invocation.
    pub fn block_on<T: 'static>(&self, work: impl AsyncFnOnce(Queue) -> T + 'static) -> T {
        let queue = self.queue();
        self.finish(&self.spawn(async move { work(queue).await })).expect("the invocation died")
    }

    /// Waits for `run` to end. Gives `None` if it died or was killed.
    pub fn finish<T>(&self, run: &Run<T>) -> Option<T> {
        self.advance_until(|| run.has_ended());
        run.output.take()
    }

    pub fn advance(&self, ms: u64) {
        let moment = self.now() + ms;
        self.executor.run_until(moment, || false);
        self.clock.jump_to(moment);
    }

    pub fn advance_until(&self, is_done: impl FnMut() -> bool) {
        assert!(self.executor.run_until(self.now() + PATIENCE_MS, is_done), "it did not happen within an hour");
    }

    /// Freezes `run` for `ms`.
    pub fn stall<T>(&self, run: &Run<T>, ms: u64) {
        self.executor.stall(&run.task, ms);
    }
}

/// Faults, and what was seen.
impl World {
    /// Lets `script` decide each later call. The earliest script whose answer is not `Normal` wins.
    pub fn on_call(&self, script: impl FnMut(&Call) -> Delivery + 'static) {
        self.server.scripts.borrow_mut().push(Box::new(script));
    }

    /// Decides the next calls, in order.
    pub fn script(&self, deliveries: impl IntoIterator<Item = Delivery, IntoIter: 'static>) {
        let mut deliveries = deliveries.into_iter();
        self.on_call(move |_| deliveries.next().unwrap_or(Delivery::Normal));
    }

    /// Decides the next call whose SQL holds `text`.
    pub fn fault_once(&self, text: &'static str, delivery: Delivery) {
        let mut unused = Some(delivery);
        self.on_call(move |call| unused.take_if(|_| call.mentions(text)).unwrap_or(Delivery::Normal));
    }

    /// Ends all scripted faults.
    pub fn heal(&self) {
        self.server.scripts.take();
    }

    /// Calls `observer` each time a call has reached the database, with what the database said.
    pub fn after_batch(&self, observer: impl FnMut(&Call, &Result<Reply, String>) + 'static) {
        self.server.after_batch(observer);
    }

    /// Every call that has been sent.
    pub fn calls(&self) -> Vec<Rc<Call>> {
        self.server.calls.borrow().clone()
    }

    /// The log's lines with this `event`.
    pub fn logged(&self, event: &str) -> Vec<Json> {
        self.log_lines().into_iter().filter(|line| line["event"] == event).collect()
    }

    pub fn log_lines(&self) -> Vec<Json> {
        self.deployment.log.borrow().iter().map(|(_, line)| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Drop for World {
    /// Tasks, scripts and observers hold the server that holds them.
    fn drop(&mut self) {
        self.executor.kill_all();
        self.heal();
        self.server.observers.take();
        self.deployment.registrations.take();
    }
}
