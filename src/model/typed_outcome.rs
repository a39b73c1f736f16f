//! What the handler of a [`JobKind`] answers.

use std::{marker::PhantomData, time::Duration};

use serde::Serialize;

use super::{Done, Failure, JobKind, NewJob, Outcomes};
use crate::db::Statement;

/// How an attempt at a job of kind `K` ended. `?` turns any error into a retry.
pub type TypedOutcome<K> = Result<TypedDone<<K as JobKind>::Output>, Failure>;

/// A [`Done`] whose result can only be an `R`.
///
/// ```
/// use d1q::{TypedDone, sql};
///
/// let counted: TypedDone<u32> = TypedDone::new(&3);
/// let swept: TypedDone<()> = TypedDone::empty().with(sql("DELETE FROM carts"));
/// ```
///
/// A kind that has a result cannot go without it:
///
/// ```compile_fail,E0308
/// let counted: d1q::TypedDone<u32> = d1q::TypedDone::empty();
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct TypedDone<R>(Done, PhantomData<R>);

impl TypedDone<()> {
    /// The job has succeeded, and its kind has no result.
    pub fn empty() -> Self {
        Self::new(&())
    }
}

impl<R: Serialize> TypedDone<R> {
    /// The job has succeeded with `result`, which is stored as by [`Done::result`].
    pub fn new(result: &R) -> Self {
        Self(Done::new().result(result), PhantomData)
    }

    /// As [`Done::continue_from`].
    pub fn continue_from(checkpoint: &impl Serialize) -> Self {
        Self(Done::continue_from(checkpoint), PhantomData)
    }

    /// As [`Done::after`].
    pub fn after(self, delay: Duration) -> Self {
        Self(self.0.after(delay), PhantomData)
    }

    /// As [`Done::with`].
    pub fn with(self, effect: Statement) -> Self {
        Self(self.0.with(effect), PhantomData)
    }

    /// As [`Done::enqueue`].
    pub fn enqueue(self, child: NewJob) -> Self {
        Self(self.0.enqueue(child), PhantomData)
    }
}

impl<R> From<TypedDone<R>> for Done {
    fn from(typed: TypedDone<R>) -> Self {
        typed.0
    }
}

/// A plain `Done`, such as a webhook's, may hold any JSON.
impl From<Done> for TypedDone<serde_json::Value> {
    fn from(done: Done) -> Self {
        Self(done, PhantomData)
    }
}

/// For a kind with no result. Any that the `Done` holds is dropped.
impl From<Done> for TypedDone<()> {
    fn from(done: Done) -> Self {
        Self(done.result(&()), PhantomData)
    }
}

/// [`Outcomes`] whose results can only be an `R`. It converts from a [`TypedOutcome`], which is then every job's, or
/// from a `Vec` with one for each job, or from a `Result` of such a `Vec`.
#[derive(Clone, Debug, PartialEq)]
pub struct TypedOutcomes<R>(Outcomes, PhantomData<R>);

type One<R> = Result<TypedDone<R>, Failure>;

impl<R> From<One<R>> for TypedOutcomes<R> {
    fn from(shared: One<R>) -> Self {
        Self(shared.map(Done::from).into(), PhantomData)
    }
}

impl<R> From<Vec<One<R>>> for TypedOutcomes<R> {
    fn from(each: Vec<One<R>>) -> Self {
        Self(Vec::from_iter(each.into_iter().map(|one| one.map(Done::from))).into(), PhantomData)
    }
}

impl<R> From<Result<Vec<One<R>>, Failure>> for TypedOutcomes<R> {
    fn from(each: Result<Vec<One<R>>, Failure>) -> Self {
        each.map_or_else(|failure| One::<R>::Err(failure).into(), Self::from)
    }
}

impl<R> From<TypedOutcomes<R>> for Outcomes {
    fn from(typed: TypedOutcomes<R>) -> Self {
        typed.0
    }
}
