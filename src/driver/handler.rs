//! Users' handlers, with their payloads' types erased.

use std::{future::ready, rc::Rc};

use futures::{FutureExt, future::LocalBoxFuture};
use serde::de::DeserializeOwned;

use super::job::{Attempt, Job};
use crate::model::{Done, JobFailure, Kind, Outcome, Outcomes};

pub(crate) struct Handler {
    pub kind: Kind,
    /// Takes one attempt, or up to the kind's batch size.
    pub start: Box<dyn Fn(Vec<Attempt>) -> LocalBoxFuture<'static, Outcomes>>,
}

impl Handler {
    pub fn new<P>(kind: Kind, handler: impl AsyncFn(Job<P>) -> Outcome + 'static) -> Rc<Self>
    where
        P: DeserializeOwned + 'static,
    {
        // The future of an async closure borrows from it, so each attempt keeps the closure alive.
        let handler = Rc::new(handler);
        let start = move |mut attempts: Vec<Attempt>| match (attempts.pop().map(Job::parse), handler.clone()) {
            (Some(Ok(job)), handler) => async move { handler(job).await.into() }.boxed_local(),
            (refused, _) => ready(Vec::from_iter(refused.and_then(Result::err).map(Err)).into()).boxed_local(),
        };
        Rc::new(Self { kind, start: Box::new(start) })
    }

    /// A job whose payload does not fit fails alone, and the handler gets the others.
    pub fn of_batches<P, R>(kind: Kind, handler: impl AsyncFn(Vec<Job<P>>) -> R + 'static) -> Rc<Self>
    where
        P: DeserializeOwned + 'static,
        R: Into<Outcomes>,
    {
        let handler = Rc::new(handler);
        let start = move |attempts: Vec<Attempt>| {
            let (mut jobs, handler) = (Vec::new(), handler.clone());
            let refused =
                attempts.into_iter().map(|attempt| Job::parse(attempt).map(|job| jobs.push(job)).err()).collect();
            if jobs.is_empty() {
                return ready(Outcomes::from(Vec::new()).among(refused)).boxed_local();
            }
            async move { handler(jobs).await.into().among(refused) }.boxed_local()
        };
        Rc::new(Self { kind, start: Box::new(start) })
    }
}

/// What runs when a job of `kind` is about to end badly.
pub(crate) struct FailureHandler {
    pub kind: String,
    pub start: Box<dyn Fn(Attempt, JobFailure) -> LocalBoxFuture<'static, Outcome>>,
}

impl FailureHandler {
    pub fn new<P>(kind: String, handler: impl AsyncFn(Job<P>, JobFailure) -> Outcome + 'static) -> Rc<Self>
    where
        P: DeserializeOwned + 'static,
    {
        let handler = Rc::new(handler);
        let start = move |attempt, failure| match Job::parse(attempt) {
            Ok(job) => {
                let handler = handler.clone();
                async move { handler(job, failure).await }.boxed_local()
            }
            // The payload is why the job fails, and its error says so already.
            Err(_) => ready(Ok(Done::new())).boxed_local(),
        };
        Rc::new(Self { kind, start: Box::new(start) })
    }
}
