//! Handlers that take their kind from their payload's type.

use super::Queue;
use crate::{
    driver::job::Job,
    model::{Done, JobFailure, JobKind, Kind, Outcome, TypedOutcome, TypedOutcomes},
};

impl Queue {
    /// As [`handle`](Self::handle), for a [`JobKind`].
    pub fn register<K: JobKind>(self, handler: impl AsyncFn(Job<K>) -> TypedOutcome<K> + 'static) -> Self {
        self.handle(Kind::of::<K>(), async move |job| handler(job).await.map(Done::from))
    }

    /// As [`handle_batch`](Self::handle_batch), for a [`JobKind`]. The handler gives an outcome for each job, or one
    /// for all: see [`TypedOutcomes`].
    pub fn register_batch<K, R>(self, size: usize, handler: impl AsyncFn(Vec<Job<K>>) -> R + 'static) -> Self
    where
        K: JobKind,
        R: Into<TypedOutcomes<K::Output>>,
    {
        self.handle_batch(Kind::of::<K>(), size, async move |jobs| -> TypedOutcomes<_> { handler(jobs).await.into() })
    }

    /// As [`on_failure`](Self::on_failure), for a [`JobKind`].
    pub fn register_on_failure<K: JobKind>(
        self,
        handler: impl AsyncFn(Job<K>, JobFailure) -> Outcome + 'static,
    ) -> Self {
        self.on_failure(K::NAME, handler)
    }
}
