//! The Durable Object binding `D1Q_RUNNERS`, on the virtual clock.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    future::pending,
    pin::pin,
    rc::Rc,
};

use d1q::{Error, Queue, Runners};
use futures::{
    FutureExt,
    channel::oneshot,
    future::{Either, LocalBoxFuture, select},
};

use super::{Deployment, Executor, Task, object::Object};

/// The runtime retries a failed alarm six times: after two seconds, and then after twice as long each time.
const RETRY_MS: u64 = 2000;
const RETRIES: u32 = 6;
/// The time that a request takes in each direction.
const LATENCY_MS: u64 = 1;
/// Cloudflare refuses a request that is nested in so many.
const MOST_DEPTH: u32 = 16;

/// What becomes of one request to a runner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    Normal,
    Unreachable,
    ReplyLost,
    Unanswered,
}

/// What becomes of one alarm.
#[derive(Clone, Copy, Default)]
pub struct Ringing {
    pub late_ms: u64,
    pub repeats: bool,
}

/// One call of a runner's alarm handler.
pub struct Alarm {
    pub runner: String,
    pub task: Rc<Task>,
}

/// The code that the objects run. Each request and each alarm is a new invocation, with a queue of its own.
pub trait Worker {
    fn for_request(&self) -> Queue;
    fn for_dispatchers_alarm(&self) -> (Queue, OnEnd) {
        (self.for_request(), Box::new(drop))
    }
    /// Also gives what to tell of the handler's end. That is dropped if the handler dies.
    fn for_alarm(&self, runner: &str, namespace: &Rc<Namespace>) -> (Queue, OnEnd);
}

pub type OnEnd = Box<dyn FnOnce(Result<(), Error>)>;

type ReachScript = Box<dyn FnMut(&str) -> Reach>;

pub struct Namespace {
    executor: Rc<Executor>,
    worker: Box<dyn Worker>,
    objects: RefCell<BTreeMap<String, Rc<Object>>>,
    reach: RefCell<ReachScript>,
    ringing: RefCell<Box<dyn FnMut() -> Ringing>>,
    pub alarms: RefCell<Vec<Alarm>>,
    /// Given if objects are to keep their version of it until they are evicted.
    deployment: RefCell<Option<Rc<Deployment>>>,
    /// The object that queues are being made in.
    inside: RefCell<Option<Rc<Object>>>,
    /// How many requests and alarms objects have had, and the depth of the deepest.
    pub requests: Cell<usize>,
    pub deepest: Cell<u32>,
}

impl Namespace {
    pub fn new(executor: Rc<Executor>, worker: impl Worker + 'static) -> Rc<Self> {
        Rc::new(Self {
            executor,
            worker: Box::new(worker),
            objects: RefCell::default(),
            reach: RefCell::new(Box::new(|_| Reach::Normal)),
            ringing: RefCell::new(Box::new(Ringing::default)),
            alarms: RefCell::default(),
            deployment: RefCell::default(),
            inside: RefCell::default(),
            requests: Cell::default(),
            deepest: Cell::default(),
        })
    }

    /// Gives `queue` the binding. `charge` is called for each request that it sends.
    pub fn bind(self: &Rc<Self>, queue: Queue, charge: impl Fn() + 'static) -> Queue {
        let depth = self.inside.borrow().as_ref().map_or_else(|| Rc::new(1.into()), |object| object.depth.clone());
        queue.with_runners(Rc::new(Binding { namespace: self.clone(), charge: Box::new(charge), depth }))
    }

    pub fn defer_deploys_of(&self, deployment: &Rc<Deployment>) {
        self.deployment.replace(Some(deployment.clone()));
    }

    /// Has `make` make its queue as the code in the object called `name` would.
    pub fn within<T>(self: &Rc<Self>, name: &str, make: impl FnOnce() -> T) -> T {
        let (object, deployment) = (self.object(name), self.deployment.borrow().clone());
        self.inside.replace(Some(object.clone()));
        let made = match deployment {
            Some(deployment) => deployment.as_version(object.version.get(), make),
            None => make(),
        };
        self.inside.take();
        made
    }

    /// Lets `script` decide each later request, by the runner's name.
    pub fn on_request(&self, script: impl FnMut(&str) -> Reach + 'static) {
        *self.reach.borrow_mut() = Box::new(script);
    }

    pub fn on_alarm(&self, script: impl FnMut() -> Ringing + 'static) {
        *self.ringing.borrow_mut() = Box::new(script);
    }

    pub fn heal(&self) {
        self.on_request(|_| Reach::Normal);
        self.on_alarm(Ringing::default);
    }

    pub fn restart_all(&self) {
        self.objects.borrow().values().for_each(|object| object.reset());
    }

    /// As Cloudflare does five minutes after a deploy.
    pub fn restart_outdated(&self) {
        self.objects.borrow().values().filter(|object| object.version.get() < self.version()).for_each(|it| it.reset());
    }

    pub fn restart(self: &Rc<Self>, name: &str) {
        self.object(name).reset();
    }

    /// Leaves `text` in an object's storage and sets its alarm, as an earlier release might have.
    pub fn plant(self: &Rc<Self>, name: &str, text: &str) {
        let disk = &self.object(name).disk;
        disk.text.replace(Some(text.into()));
        disk.set_alarm(self.executor.clock.now());
    }

    /// The runners that have ever been asked.
    pub fn names(&self) -> Vec<String> {
        self.objects.borrow().keys().filter(|name| is_runner(name)).cloned().collect()
    }

    pub fn rows_written(&self) -> u64 {
        self.objects.borrow().values().map(|object| object.disk.rows_written.get()).sum()
    }

    /// No alarm is set, and none is being handled.
    pub fn is_idle(&self) -> bool {
        let is_idle = |object: &Rc<Object>| {
            object.disk.alarm.get().is_none() && object.tasks.borrow().iter().all(|task| task.has_ended())
        };
        self.objects.borrow().values().all(is_idle)
    }

    fn version(&self) -> usize {
        self.deployment.borrow().as_ref().map_or(0, |deployment| deployment.version())
    }

    /// A request or an alarm has come to `object`.
    fn enter(&self, object: &Object, depth: u32) -> Rc<d1q::Runner> {
        object.depth.set(depth);
        self.requests.update(|requests| requests + 1);
        self.deepest.update(|deepest| deepest.max(depth));
        object.runner(&self.executor.clock, self.version())
    }

    fn object(self: &Rc<Self>, name: &str) -> Rc<Object> {
        let create = || {
            let object = Rc::new(Object::default());
            self.executor.spawn(self.clone().ring_alarms(name.into(), object.clone()));
            object
        };
        self.objects.borrow_mut().entry(name.into()).or_insert_with(create).clone()
    }

    /// Runs `work` in the object. It goes on without its caller, and the answer is an error if it dies.
    fn invoke<T: 'static>(
        &self,
        object: &Rc<Object>,
        work: impl Future<Output = T> + 'static,
    ) -> (Rc<Task>, oneshot::Receiver<T>) {
        let ((sender, answer), clock, used) = (oneshot::channel(), self.executor.clock.clone(), object.clone());
        let task = self.executor.spawn(async move {
            let _ = sender.send(work.await);
            used.used_at.set(clock.now());
        });
        object.tasks.borrow_mut().push(task.clone());
        (task, answer)
    }

    async fn ask(self: &Rc<Self>, name: &str, message: String, depth: u32) -> Result<String, String> {
        let (clock, reach) = (&self.executor.clock, self.reach.borrow_mut()(name));
        clock.sleep(LATENCY_MS).await;
        if reach == Reach::Unreachable {
            return Err("Durable Object is overloaded.".into());
        }
        if depth > MOST_DEPTH {
            return Err("Subrequest depth limit exceeded.".into());
        }
        let object = self.object(name);
        let runner = self.enter(&object, depth);
        let queue = self.within(name, || self.bind(self.worker.for_request(), || {}));
        let answer = self.invoke(&object, async move { runner.asked(&queue, &message).await }).1.await;
        clock.sleep(LATENCY_MS).await;
        match (reach, answer) {
            (Reach::Unanswered, _) => pending().await,
            (Reach::Normal, Ok(answer)) => answer.map_err(|error| error.to_string()),
            _ => Err("Network connection lost.".into()),
        }
    }

    /// Calls the object's alarm handler, one call at a time.
    async fn ring_alarms(self: Rc<Self>, name: String, object: Rc<Object>) {
        let (clock, disk) = (&self.executor.clock, &object.disk);
        loop {
            disk.changed().await;
            disk.is_fresh.set(false);
            let (at, Ringing { late_ms, mut repeats }) = (disk.alarm.get().unwrap(), self.ringing.borrow_mut()());
            let (mut wait_ms, mut retries) = (at.saturating_sub(clock.now()) + late_ms + 1, 0);
            // An alarm that is set anew takes the place of this one, and of its retries.
            while let Either::Right(_) = select(disk.changed(), pin!(clock.sleep(wait_ms))).await {
                disk.alarm.set(None);
                let went_well = self.ring(&name, &object).await;
                if disk.is_fresh.get() || went_well && !std::mem::take(&mut repeats) || retries == RETRIES {
                    break;
                }
                disk.alarm.set(Some(at));
                (wait_ms, retries) = (RETRY_MS << retries, retries + 1);
            }
        }
    }

    async fn ring(self: &Rc<Self>, name: &str, object: &Rc<Object>) -> bool {
        let runner = self.enter(object, 1);
        let (queue, on_end) = self.within(name, || match is_runner(name) {
            true => self.worker.for_alarm(name, self),
            false => {
                Some(self.worker.for_dispatchers_alarm()).map(|(queue, end)| (self.bind(queue, || {}), end)).unwrap()
            }
        });
        let (task, went_well) = self.invoke(object, async move {
            let result = runner.alarm(&queue).await;
            let went_well = result.is_ok();
            on_end(result);
            went_well
        });
        self.alarms.borrow_mut().extend(is_runner(name).then(|| Alarm { runner: name.into(), task }));
        went_well.await.inspect_err(|_| object.reset()).unwrap_or(false)
    }
}

fn is_runner(name: &str) -> bool {
    !name.ends_with("/dispatcher") && !name.contains("/probe/")
}

struct Binding {
    namespace: Rc<Namespace>,
    charge: Box<dyn Fn()>,
    depth: Rc<Cell<u32>>,
}

impl Runners for Binding {
    fn ask<'a>(&'a self, name: &'a str, message: &'a str) -> LocalBoxFuture<'a, Result<String, String>> {
        (self.charge)();
        let asked = self.namespace.ask(name, message.into(), self.depth.get() + 1);
        asked.inspect(|_| self.namespace.executor.cpu().catch_up()).boxed_local()
    }
}

/// A Worker whose invocations nobody keeps a record of.
impl<F: Fn() -> Queue> Worker for F {
    fn for_request(&self) -> Queue {
        self()
    }

    fn for_alarm(&self, _: &str, namespace: &Rc<Namespace>) -> (Queue, OnEnd) {
        (namespace.bind(self(), || {}), Box::new(drop))
    }
}
