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
    engine::{
        Exit,
        replay::{Advance, Counts},
    },
    model::{
        Instant, Outcomes,
        step::{StepCommit, StepName, StepReply, StepRequest},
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
        let bell = Arc::new(Bell { has_rung: false.into(), run: AtomicWaker::new() });
        Self { steps, handler: Some(handler), bell, timer: None }
    }

    /// Poll it afterwards.
    pub fn reply(&self, reply: StepReply) {
        self.steps.0.replay.borrow_mut().reply(reply, self.steps.0.runtime.now());
    }

    /// For a test, which keeps the handler of a job that would wait. Poll it afterwards.
    pub fn reread_waits(&self) {
        self.steps.0.replay.borrow_mut().reread_waits();
    }

    pub fn key_of(&self, name: &StepName) -> String {
        self.steps.0.replay.borrow().key_of(name)
    }

    pub fn counts(&self) -> Counts {
        self.steps.0.replay.borrow().counts()
    }

    pub fn first_missing(&self, counts: &Counts) -> Option<StepName> {
        self.steps.0.replay.borrow().first_missing(counts)
    }

    pub fn take_requests(&self) -> Vec<StepRequest> {
        std::mem::take(&mut self.steps.0.replay.borrow_mut().requests)
    }

    pub fn cut_off(&self) -> Option<StepCommit> {
        self.steps.0.replay.borrow_mut().cut_off(self.steps.0.runtime.now())
    }

    /// It always polls the handler, since a future may have kept the waker of its first poll, which is not the bell.
    pub fn poll(&mut self, context: &mut Context) -> Poll<Exit> {
        self.bell.run.register(context.waker());
        let (steps, waker) = (self.steps.clone(), Waker::from(self.bell.clone()));
        let (Shared { replay, runtime, is_thinking, account, .. }, context) =
            (&*steps.0, &mut Context::from_waker(&waker));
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
            let progress = replay.borrow_mut().advance(runtime.now(), || account.has_requests());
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
