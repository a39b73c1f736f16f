//! Wraps handlers in a user's `around`.

use std::{
    pin::Pin,
    rc::Rc,
    task::{Context, Poll},
};

use futures::{FutureExt, future::LocalBoxFuture};

use super::{
    handler::{FailureHandler, Handler},
    job::{Attempt, Job},
};
use crate::model::{Done, Outcomes};

/// The handler that [`around`](crate::Queue::around) wraps. It starts when it is awaited.
#[must_use = "the handler runs only if this is awaited"]
pub struct Next(LocalBoxFuture<'static, Outcomes>);

impl std::fmt::Debug for Next {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Next").finish_non_exhaustive()
    }
}

impl Future for Next {
    type Output = Outcomes;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Outcomes> {
        self.0.poll_unpin(context)
    }
}

pub(crate) type Around = Rc<dyn Fn(Vec<Job<()>>, Next) -> LocalBoxFuture<'static, Outcomes>>;

#[inline(never)]
pub(crate) fn handler(inner: Rc<Handler>, around: &Around) -> Rc<Handler> {
    let (kind, around) = (inner.kind.clone(), around.clone());
    let start = move |attempts: Vec<Attempt>| {
        let (inner, jobs) = (inner.clone(), attempts.iter().map(without_payload).collect());
        around(jobs, Next(async move { (inner.start)(attempts).await }.boxed_local()))
    };
    Rc::new(Handler { kind, start: Box::new(start) })
}

#[inline(never)]
pub(crate) fn on_failure(inner: Rc<FailureHandler>, around: &Around) -> Rc<FailureHandler> {
    let (kind, around) = (inner.kind.clone(), around.clone());
    let start = move |attempt: Attempt, failure| {
        let (inner, jobs) = (inner.clone(), vec![without_payload(&attempt)]);
        let next = Next(async move { (inner.start)(attempt, failure).await.into() }.boxed_local());
        around(jobs, next).map(|outcomes| outcomes.into_each(1).pop().unwrap_or(Ok(Done::new()))).boxed_local()
    };
    Rc::new(FailureHandler { kind, start: Box::new(start) })
}

fn without_payload(attempt: &Attempt) -> Job<()> {
    Job { payload: (), attempt: attempt.clone() }
}
