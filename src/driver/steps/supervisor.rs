//! Polls a handler that has steps, and advances their replay whenever the handler has nothing more to do.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll, Wake, Waker},
};

use futures::{FutureExt, future::LocalBoxFuture, task::AtomicWaker};

use super::{Shared, Steps};
use crate::{
    engine::{Exit, replay::Advance},
    model::{
        Instant, Outcomes,
        step::{StepCommit, StepReply, StepRequest},
    },
};

pub(crate) struct Supervisor<'a> {
    steps: Steps,
    /// `None` once it has returned.
    handler: Option<LocalBoxFuture<'a, Outcomes>>,
    bell: Arc<Bell>,
    timer: Option<(Instant, LocalBoxFuture<'static, ()>)>,
}

/// Tells a handler that has been woken from one that waits.
struct Bell {
    has_rung: AtomicBool,
    run: AtomicWaker,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.has_rung.store(true, Relaxed);
        self.run.wake();
    }
}

impl<'a> Supervisor<'a> {
    pub fn new(steps: Steps, handler: LocalBoxFuture<'a, Outcomes>) -> Self {
        let bell = Arc::new(Bell { has_rung: true.into(), run: AtomicWaker::new() });
        Self { steps, handler: Some(handler), bell, timer: None }
    }

    /// Poll it afterwards.
    pub fn reply(&self, reply: StepReply) {
        self.steps.0.replay.borrow_mut().reply(reply, self.steps.0.runtime.now());
        self.bell.has_rung.store(true, Relaxed);
    }

    /// For a test, which keeps the handler of a job that would wait. Poll it afterwards.
    pub fn look_again(&self) {
        self.steps.0.replay.borrow_mut().reread_waits();
        self.bell.has_rung.store(true, Relaxed);
    }

    pub fn key_of(&self, name: &str, nth: u32) -> String {
        self.steps.0.replay.borrow().key_of(name, nth)
    }

    pub fn take_requests(&self) -> Vec<StepRequest> {
        std::mem::take(&mut self.steps.0.replay.borrow_mut().requests)
    }

    pub fn cut_off(&self) -> Option<StepCommit> {
        self.steps.0.replay.borrow_mut().cut_off(self.steps.0.runtime.now())
    }

    pub fn poll(&mut self, context: &mut Context) -> Poll<Exit> {
        self.bell.run.register(context.waker());
        if !self.bell.has_rung.load(Relaxed) {
            return Poll::Pending;
        }
        let (steps, waker) = (self.steps.clone(), Waker::from(self.bell.clone()));
        let (Shared { replay, runtime, is_thinking, .. }, context) = (&*steps.0, &mut Context::from_waker(&waker));
        loop {
            self.wake_steps();
            self.bell.has_rung.store(false, Relaxed);
            if let Some(Poll::Ready(outcomes)) = self.handler.as_mut().map(|handler| handler.poll_unpin(context)) {
                self.handler = None;
                replay.borrow_mut().handler_returned(outcomes);
            }
            if self.handler.is_some() && (self.bell.has_rung.load(Relaxed) || is_thinking.get()) {
                return Poll::Pending;
            }
            let progress = replay.borrow_mut().advance(runtime.now());
            match progress {
                Advance::Exit(exit) => return Poll::Ready(exit),
                Advance::Until(_) if !replay.borrow().woken.is_empty() => {}
                Advance::Until(moment) if self.has_come(moment, context) => {}
                Advance::Until(_) => return Poll::Pending,
            }
        }
    }

    fn wake_steps(&self) {
        let Shared { replay, wakers, woken, .. } = &*self.steps.0;
        woken.replace(std::mem::take(&mut replay.borrow_mut().woken));
        woken.borrow().iter().filter_map(|id| wakers.borrow_mut().remove(id)).for_each(Waker::wake);
    }

    /// Keeps the timer set for `moment`.
    fn has_come(&mut self, moment: Option<Instant>, context: &mut Context) -> bool {
        if self.timer.as_ref().map(|(rings_at, _)| *rings_at) != moment {
            let runtime = &self.steps.0.runtime;
            // Timers hold 32 bits, and no invocation lasts an hour.
            let sleep = |moment: Instant| runtime.sleep((moment - runtime.now()).clamp(1, 3_600_000));
            self.timer = moment.map(|moment| (moment, sleep(moment)));
        }
        self.timer.take_if(|(_, timer)| timer.poll_unpin(context).is_ready()).is_some()
    }
}
