use std::{
    cell::{Cell, RefCell},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Wake, Waker},
};

use futures::{FutureExt, future::LocalBoxFuture};

use super::{Clock, Cpu};

/// Polls tasks on one thread, oldest first, and jumps the clock whenever all of them wait.
pub struct Executor {
    pub clock: Rc<Clock>,
    tasks: RefCell<Vec<Rc<Task>>>,
    cpu: RefCell<Rc<Cpu>>,
}

pub struct Task {
    pub cpu: Rc<Cpu>,
    future: RefCell<Option<LocalBoxFuture<'static, ()>>>,
    woken: Arc<Woken>,
    has_ended: Cell<bool>,
    stalled_until: Cell<u64>,
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

struct Death;

/// Ends the calling task on the spot, as a panic or the CPU limit ends an invocation.
pub fn die() -> ! {
    resume_unwind(Box::new(Death))
}

impl Executor {
    pub fn new(clock: Rc<Clock>) -> Rc<Self> {
        Rc::new(Self { cpu: Cpu::new(clock.clone()).into(), clock, tasks: RefCell::default() })
    }

    /// That of the task which is being polled.
    pub fn cpu(&self) -> Rc<Cpu> {
        self.cpu.borrow().clone()
    }

    /// For a handler to call: it burns `ms` of CPU, which the world's clock sees and its own invocation's does not.
    pub fn compute(&self, ms: u64) {
        self.cpu().compute(ms);
    }

    pub fn spawn(&self, future: impl Future<Output = ()> + 'static) -> Rc<Task> {
        let task = Rc::new(Task {
            cpu: Cpu::new(self.clock.clone()),
            future: RefCell::new(Some(future.boxed_local())),
            woken: Arc::new(Woken(true.into())),
            has_ended: false.into(),
            stalled_until: 0.into(),
        });
        self.tasks.borrow_mut().push(task.clone());
        task
    }

    /// Freezes `task` for `ms` while the rest of the world goes on.
    pub fn stall(&self, task: &Task, ms: u64) {
        task.stalled_until.set(task.stalled_until.get().max(self.clock.now() + ms));
        self.spawn(self.clock.sleep(ms));
    }

    /// Runs until `is_done`, or until no timer is set for `limit` or sooner. Says whether it is done.
    pub fn run_until(&self, limit: u64, mut is_done: impl FnMut() -> bool) -> bool {
        while !is_done() {
            match self.next_ready() {
                Some(task) => {
                    let outside = self.cpu.replace(task.cpu.clone());
                    task.poll();
                    self.cpu.replace(outside);
                }
                None if self.clock.ring_next(limit) => {}
                None => return false,
            }
        }
        true
    }

    pub fn kill_all(&self) {
        self.tasks.take().iter().for_each(|task| task.kill());
    }

    fn next_ready(&self) -> Option<Rc<Task>> {
        let mut tasks = self.tasks.borrow_mut();
        tasks.retain(|task| !task.has_ended());
        let now = self.clock.now();
        tasks.iter().find(|task| now >= task.stalled_until.get() && task.woken.0.swap(false, Relaxed)).cloned()
    }
}

impl Task {
    /// It finished, died or was killed.
    pub fn has_ended(&self) -> bool {
        self.has_ended.get()
    }

    pub fn kill(&self) {
        self.has_ended.set(true);
        drop(self.future.take());
    }

    fn poll(&self) {
        let Some(mut future) = self.future.take() else { return };
        let waker = Waker::from(self.woken.clone());
        match catch_unwind(AssertUnwindSafe(|| future.poll_unpin(&mut Context::from_waker(&waker)))) {
            Ok(poll) if poll.is_pending() && !self.has_ended() => *self.future.borrow_mut() = Some(future),
            Err(panic) if !panic.is::<Death>() => resume_unwind(panic),
            _ => self.has_ended.set(true),
        }
    }
}
