//! One Durable Object: its storage, its alarm and the runner that lives in it.

use std::{
    cell::{Cell, RefCell},
    future::{poll_fn, ready},
    rc::Rc,
    task::Poll,
};

use d1q::{Runner, RunnerStorage};
use futures::{FutureExt, future::LocalBoxFuture, task::AtomicWaker};

use super::{Clock, Task};

/// An object that has had nothing to do for this long loses its memory.
const EVICTION_MS: u64 = 10_000;

/// What outlives an eviction.
#[derive(Default)]
pub(super) struct Disk {
    pub text: RefCell<Option<String>>,
    /// Each text that is saved and each alarm that is set is a row.
    pub rows_written: Cell<u64>,
    pub alarm: Cell<Option<u64>>,
    /// The alarm has been set since it last began to ring.
    pub is_fresh: Cell<bool>,
    waker: AtomicWaker,
}

impl Disk {
    pub fn set_alarm(&self, at: u64) {
        self.alarm.set(Some(at));
        self.rows_written.update(|rows| rows + 1);
        self.is_fresh.set(true);
        self.waker.wake();
    }

    /// Waits until the alarm is set anew.
    pub fn changed(&self) -> impl Future<Output = ()> + Unpin {
        poll_fn(|context| {
            self.waker.register(context.waker());
            if self.is_fresh.get() { Poll::Ready(()) } else { Poll::Pending }
        })
    }
}

struct Storage(Rc<Disk>);

impl RunnerStorage for Storage {
    fn load(&self) -> LocalBoxFuture<'_, Result<Option<String>, String>> {
        ready(Ok(self.0.text.borrow().clone())).boxed_local()
    }

    fn save<'a>(&'a self, text: &'a str) -> LocalBoxFuture<'a, Result<(), String>> {
        self.0.text.replace(Some(text.into()));
        self.0.rows_written.update(|rows| rows + 1);
        ready(Ok(())).boxed_local()
    }

    fn alarm(&self) -> LocalBoxFuture<'_, Result<Option<u64>, String>> {
        ready(Ok(self.0.alarm.get())).boxed_local()
    }

    fn set_alarm(&self, at: u64) -> LocalBoxFuture<'_, Result<(), String>> {
        self.0.set_alarm(at);
        ready(Ok(())).boxed_local()
    }
}

#[derive(Default)]
pub(super) struct Object {
    pub disk: Rc<Disk>,
    runner: RefCell<Option<Rc<Runner>>>,
    /// Its alarm handler and the requests that it is serving.
    pub tasks: RefCell<Vec<Rc<Task>>>,
    pub used_at: Cell<u64>,
    /// That of the Worker when it last started. It keeps it until it is evicted or reset.
    pub version: Cell<usize>,
    /// Of its newest request or alarm, which is the depth of all that it sends.
    pub depth: Rc<Cell<u32>>,
}

impl Object {
    /// The runner in memory, or a new one if the object has been evicted or reset. That has the Worker's `version`.
    pub fn runner(&self, clock: &Clock, version: usize) -> Rc<Runner> {
        self.tasks.borrow_mut().retain(|task| !task.has_ended());
        if self.used_at.replace(clock.now()) + EVICTION_MS <= clock.now() && self.tasks.borrow().is_empty() {
            self.runner.take();
        }
        let start = || {
            self.version.set(version);
            Rc::new(Runner::new(Storage(self.disk.clone())))
        };
        self.runner.borrow_mut().get_or_insert_with(start).clone()
    }

    /// Ends all that it is doing, and clears its memory.
    pub fn reset(&self) {
        self.runner.take();
        self.tasks.take().iter().for_each(|task| task.kill());
    }
}
