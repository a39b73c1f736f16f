//! Ties a handler's steps to their replay, and that to the run.

mod branches;
mod step;
mod supervisor;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    future::poll_fn,
    rc::Rc,
    task::{Poll, Waker},
};

use super::{error_log::ErrorLog, runtime::Runtime};
use crate::{
    engine::replay::{Interest, Order, Replay, Slip, StepDefaults, Turn},
    meter::Account,
    model::{
        Claimed, Outcome,
        step::{self as model, StepId, StepName},
    },
};
pub use branches::{Branch, Race, Won};
pub use step::{Step, StepAttempt};
pub(crate) use supervisor::Supervisor;

/// The steps of one attempt, without types. [`Step`] and the npm package are built on it. Use it only from within the
/// handler's own future.
#[doc(hidden)]
#[derive(Clone)]
pub struct Steps(Rc<Shared>);

struct Shared {
    job: Claimed,
    errors: ErrorLog,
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
    /// The branch that is being polled.
    polled_branch: RefCell<model::Branch>,
}

impl Steps {
    pub(crate) fn new(
        job: Claimed,
        defaults: StepDefaults,
        runtime: Rc<dyn Runtime>,
        account: Account,
        errors: ErrorLog,
    ) -> Self {
        let replay = Replay::new(job.clone(), defaults, runtime.random()).into();
        let (wakers, woken, is_thinking, is_inside, polled_branch) = Default::default();
        Self(Rc::new(Shared {
            job,
            errors,
            replay,
            wakers,
            woken,
            runtime,
            account,
            is_thinking,
            is_inside,
            polled_branch,
        }))
    }

    pub fn begin(&self, branch: &model::Branch, name: &str, order: Order) -> Begun {
        let (id, name) = self.0.replay.borrow_mut().begin(branch, name, order, self.0.runtime.now());
        let begun = Begun { steps: self.clone(), id, name };
        if self.0.is_inside.get() {
            begun.slip(&Slip::Nested);
        } else if self.0.polled_branch.borrow().is_inside(branch) {
            begun.slip(&Slip::Outer);
        }
        begun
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
    name: StepName,
}

impl Begun {
    pub fn id(&self) -> StepId {
        self.id
    }

    pub fn name(&self) -> &StepName {
        &self.name
    }

    pub async fn next_turn(&self) -> Turn {
        let Shared { replay, wakers, .. } = &*self.steps.0;
        poll_fn(|context| {
            let turn = replay.borrow_mut().take_turn(self.id);
            if turn.is_none() {
                replay.borrow_mut().polled(self.id);
                wakers.borrow_mut().insert(self.id, context.waker().clone());
            }
            turn.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Answers a [`Turn::Run`], unless a [`Turn::Stop`] has come since, or the attempt has been refused a request and
    /// is about to be stopped. `cause` is what the work threw, as JSON.
    pub fn finish(&self, outcome: Outcome, cause: Option<String>) {
        if !self.steps.0.account.was_refused() {
            self.steps.0.replay.borrow_mut().finish(self.id, outcome, cause);
        }
    }

    /// For a race. Its next turn says which branch has won.
    pub fn branch_ended(&self, key: &str) {
        self.steps.0.replay.borrow_mut().branch_ended(self.id, key);
    }

    /// For a map, whose other branches have been dropped.
    pub fn map_failed(&self) {
        self.steps.0.replay.borrow_mut().map_failed(&self.name);
    }

    /// For a wait that has just been given an event which does not fit. It has another turn.
    pub fn pass_over(&self, problem: &str) {
        self.steps.0.replay.borrow_mut().pass_over(self.id, problem);
    }

    /// Fails the job.
    pub fn slip(&self, slip: &Slip) {
        self.steps.0.replay.borrow_mut().slip(self.id, &self.name, slip);
    }

    /// It begins as [`Interest::Perhaps`].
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
