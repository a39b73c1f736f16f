//! The Durable Object binding `D1Q_RUNNERS`, on the virtual clock.

use std::{cell::RefCell, collections::BTreeMap, future::pending, pin::pin, rc::Rc};

use d1q::{Error, Queue, Runners};
use futures::{
    FutureExt,
    channel::oneshot,
    future::{Either, LocalBoxFuture, select},
};

use super::{Executor, Task, object::Object};

/// The runtime retries a failed alarm six times: after two seconds, and then after twice as long each time.
const RETRY_MS: u64 = 2000;
const RETRIES: u32 = 6;
/// The time that a request takes in each direction.
const LATENCY_MS: u64 = 1;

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

/// One call of an alarm handler.
pub struct Alarm {
    pub runner: String,
    pub task: Rc<Task>,
}

/// The code that the objects run. Each request and each alarm is a new invocation, with a queue of its own.
pub trait Worker {
    fn for_request(&self) -> Queue;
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
        })
    }

    /// Gives `queue` the binding. `charge` is called for each request that it sends.
    pub fn bind(self: &Rc<Self>, queue: Queue, charge: impl Fn() + 'static) -> Queue {
        queue.with_runners(Rc::new(Binding(self.clone(), Box::new(charge))))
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

    /// As a deploy does.
    pub fn restart_all(&self) {
        self.objects.borrow().values().for_each(|object| object.reset());
    }

    /// The runners that have ever been asked.
    pub fn names(&self) -> Vec<String> {
        self.objects.borrow().keys().cloned().collect()
    }

    /// No alarm is set, and none is being handled.
    pub fn is_idle(&self) -> bool {
        self.objects.borrow().values().all(|object| object.disk.alarm.get().is_none())
            && self.alarms.borrow().iter().all(|alarm| alarm.task.has_ended())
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

    async fn ask(self: &Rc<Self>, name: &str, message: String) -> Result<String, String> {
        let (clock, reach) = (&self.executor.clock, self.reach.borrow_mut()(name));
        clock.sleep(LATENCY_MS).await;
        if reach == Reach::Unreachable {
            return Err("Durable Object is overloaded.".into());
        }
        let (object, queue) = (self.object(name), self.bind(self.worker.for_request(), || {}));
        let runner = object.runner(clock);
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
        let (runner, (queue, on_end)) = (object.runner(&self.executor.clock), self.worker.for_alarm(name, self));
        let (task, went_well) = self.invoke(object, async move {
            let result = runner.alarm(&queue).await;
            let went_well = result.is_ok();
            on_end(result);
            went_well
        });
        self.alarms.borrow_mut().push(Alarm { runner: name.into(), task });
        went_well.await.inspect_err(|_| object.reset()).unwrap_or(false)
    }
}

struct Binding(Rc<Namespace>, Box<dyn Fn()>);

impl Runners for Binding {
    fn ask<'a>(&'a self, name: &'a str, message: &'a str) -> LocalBoxFuture<'a, Result<String, String>> {
        self.1();
        self.0.ask(name, message.into()).inspect(|_| self.0.executor.cpu().catch_up()).boxed_local()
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
