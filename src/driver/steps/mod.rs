//! Ties a handler's steps to their replay, and that to the run.

mod step;
mod supervisor;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    future::poll_fn,
    rc::Rc,
    task::{Poll, Waker},
};

use super::runtime::Runtime;
use crate::{
    engine::replay::{Interest, Order, Replay, StepDefaults, Turn},
    meter::Account,
    model::{Claimed, Failure, Outcome, step::StepId},
};
pub use step::{Step, StepAttempt};
pub(crate) use supervisor::Supervisor;

/// The steps of one attempt, without types. [`Step`] and the npm package are built on it. Use it only from within the
/// handler's own future.
#[doc(hidden)]
#[derive(Clone)]
pub struct Steps(Rc<Shared>);

struct Shared {
    replay: RefCell<Replay>,
    wakers: RefCell<BTreeMap<StepId, Waker>>,
    /// The steps that were given a turn just before the handler was last polled.
    woken: RefCell<Vec<StepId>>,
    runtime: Rc<dyn Runtime>,
    account: Account,
    /// The handler has yet to say what it makes of its last turn.
    is_thinking: Cell<bool>,
    /// A step's work is being polled.
    is_inside: Cell<bool>,
}

impl Steps {
    pub(crate) fn new(job: Claimed, defaults: StepDefaults, runtime: Rc<dyn Runtime>, account: Account) -> Self {
        let replay = Replay::new(job, defaults, runtime.random()).into();
        let (wakers, woken, is_thinking, is_inside) = Default::default();
        Self(Rc::new(Shared { replay, wakers, woken, runtime, account, is_thinking, is_inside }))
    }

    pub fn begin(&self, name: &str, order: Order) -> Begun {
        if self.0.is_inside.get() {
            self.refuse_nested(name);
        }
        let id = self.0.replay.borrow_mut().begin(name, order, self.0.runtime.now());
        Begun { steps: self.clone(), id }
    }

    /// Fails the job, because this step was begun inside another's work.
    pub fn refuse_nested(&self, name: &str) {
        let error = "it was begun inside another step, which a replay would skip: begin it from the handler";
        self.0.replay.borrow_mut().fail(Failure::Fatal(crate::engine::replay::step_error(name, error)));
    }

    /// In place of [`Begun::next_turn`], for a handler that asks each time it is polled. Steps count from 1.
    pub fn take_turns(&self) -> Vec<(StepId, Turn)> {
        let mut replay = self.0.replay.borrow_mut();
        let mut turns = Vec::new();
        for id in self.0.woken.take() {
            turns.extend(std::iter::from_fn(|| Some((id, replay.take_turn(id)?))));
        }
        turns
    }

    /// For a handler that goes on outside its future, as JavaScript does. While it thinks, it is given no result, and
    /// is not taken to be waiting.
    pub fn set_thinking(&self, is_thinking: bool) {
        self.0.is_thinking.set(is_thinking);
    }
}

/// A step that has begun. Dropping it gives it up.
#[doc(hidden)]
pub struct Begun {
    steps: Steps,
    id: StepId,
}

impl Begun {
    pub fn id(&self) -> StepId {
        self.id
    }

    pub async fn next_turn(&self) -> Turn {
        let Shared { replay, wakers, .. } = &*self.steps.0;
        poll_fn(|context| {
            let turn = replay.borrow_mut().take_turn(self.id);
            if turn.is_none() {
                wakers.borrow_mut().insert(self.id, context.waker().clone());
            }
            turn.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Answers a [`Turn::Run`], unless a [`Turn::Stop`] has come since, or the attempt has been refused a request and
    /// is about to be stopped.
    pub fn finish(&self, outcome: Outcome) {
        if !self.steps.0.account.was_refused() {
            self.steps.0.replay.borrow_mut().finish(self.id, outcome);
        }
    }

    /// It begins as [`Interest::Now`].
    pub fn set_interest(&self, interest: Interest) {
        self.steps.0.replay.borrow_mut().set_interest(self.id, interest);
    }
}

impl Drop for Begun {
    fn drop(&mut self) {
        self.steps.0.replay.borrow_mut().forget(self.id);
        self.steps.0.wakers.borrow_mut().remove(&self.id);
    }
}
