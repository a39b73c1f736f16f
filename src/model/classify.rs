//! An application's own error type, as failures.

use std::error::Error;

use super::{Failure, failure::with_causes};

/// Says in one place which errors of a type are worth a retry.
///
/// Wrap a handler or a step's work that returns such an error in [`classified`]. In a function that returns a
/// [`Failure`], write `.map_err(Classify::into_failure)?`, since a bare `?` makes a retry of every error.
///
/// ```
/// use d1q::{Classify, Done, Failure, Job, Queue, classified};
///
/// #[derive(Debug, thiserror::Error)]
/// enum MailError {
///     #[error("there is no such mailbox")]
///     NoMailbox,
///     #[error("the mailer did not answer")]
///     Silent(#[from] std::io::Error),
/// }
///
/// impl Classify for MailError {
///     fn classify(&self, message: String) -> Failure {
///         match self {
///             Self::NoMailbox => Failure::fatal(message),
///             Self::Silent(_) => Failure::retry(message),
///         }
///     }
/// }
///
/// async fn welcome(job: Job<serde_json::Value>) -> Result<Done, MailError> {
///     job.payload["to"].as_str().ok_or(MailError::NoMailbox)?;
///     Ok(Done::new())
/// }
///
/// fn with_handlers(queue: Queue) -> Queue {
///     queue.handle("welcome", classified(welcome))
/// }
/// ```
///
/// Without `classified` such a handler does not compile, so its errors are never all retried by mistake:
///
/// ```compile_fail,E0271
/// async fn welcome(_: d1q::Job<()>) -> Result<d1q::Done, std::fmt::Error> {
///     Err(std::fmt::Error)
/// }
///
/// fn with_handlers(queue: d1q::Queue) -> d1q::Queue {
///     queue.handle("welcome", welcome)
/// }
/// ```
///
/// A type that is not a [`std::error::Error`] can implement `From<YourType> for Failure` instead, and `?` then
/// classifies it. For one that is, Rust refuses a second conversion:
///
/// ```compile_fail,E0119
/// #[derive(Debug, thiserror::Error)]
/// #[error("there is no such mailbox")]
/// struct NoMailbox;
///
/// impl From<NoMailbox> for d1q::Failure {
///     fn from(error: NoMailbox) -> Self {
///         Self::fatal(error)
///     }
/// }
/// ```
pub trait Classify: Error + Sized {
    /// What this error means for its job. `message` is the error's own, followed by those of its causes.
    fn classify(&self, message: String) -> Failure;

    /// This error, classified.
    fn into_failure(self) -> Failure {
        self.classify(with_causes(&self))
    }
}

/// Makes a handler, a batch handler or a step's work out of one that returns [an error of your own](Classify).
pub fn classified<A, T, E: Classify>(work: impl AsyncFn(A) -> Result<T, E>) -> impl AsyncFn(A) -> Result<T, Failure> {
    async move |argument| work(argument).await.map_err(E::into_failure)
}
