use std::{
    error::Error,
    fmt::{self, Display},
    iter::successors,
    time::Duration,
};

/// An error may give itself as its source.
const MOST_CAUSES: usize = 32;

/// An attempt that did not succeed. Nothing is committed but the error.
///
/// `?` makes a retry of any error, be it a [`std::error::Error`], a `Box<dyn Error>`, an `anyhow::Error` or a string.
/// The job's `error` then has its message and those of its causes. To decide in one place which of your own errors are
/// worth a retry, implement [`Classify`](crate::Classify).
///
/// ```
/// use d1q::{Done, Failure, Job, Outcome};
///
/// async fn resize(job: Job<serde_json::Value>) -> Outcome {
///     let width = job.payload["width"].as_u64().ok_or(Failure::fatal("the payload has no width"))?;
///     let bytes = scale(width).await?;
///     Ok(Done::new().result(&bytes))
/// }
/// # async fn scale(width: u64) -> anyhow::Result<u64> { Ok(width) }
/// ```
///
/// The one exception is `Box<dyn Error + Send + Sync>`, which the standard library does not convert. Cast it first:
///
/// ```
/// use std::error::Error;
///
/// fn check(sent: Result<(), Box<dyn Error + Send + Sync>>) -> Result<(), d1q::Failure> {
///     Ok(sent.map_err(|error| error as Box<dyn Error>)?)
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// Try again, if attempts remain.
    Retry {
        /// What went wrong.
        error: String,
        /// How long to wait, in place of the backoff.
        after: Option<Duration>,
    },
    /// Trying again cannot help. The job ends `failed`.
    Fatal(String),
    /// The work may have happened and must not be repeated. The job ends `unknown`, for a person to decide.
    Unknown(String),
}

impl Failure {
    /// Try again after the usual backoff.
    pub fn retry(error: impl Display) -> Self {
        Self::Retry { error: error.to_string(), after: None }
    }

    /// Try again after `delay`.
    pub fn retry_after(delay: Duration, error: impl Display) -> Self {
        Self::Retry { error: error.to_string(), after: Some(delay) }
    }

    /// Fail for good.
    pub fn fatal(error: impl Display) -> Self {
        Self::Fatal(error.to_string())
    }

    /// Admit that the outcome is not known.
    pub fn unknown(error: impl Display) -> Self {
        Self::Unknown(error.to_string())
    }
}

/// It shows the error alone.
impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Retry { error, .. } | Self::Fatal(error) | Self::Unknown(error)) = self;
        formatter.write_str(error)
    }
}

// `Failure` cannot be an `Error` itself, or this would overlap with `From<T> for T`.
impl<'a, E: Into<Box<dyn Error + 'a>>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Retry { error: with_causes(&*error.into()), after: None }
    }
}

/// The messages of `error` and of its sources, outermost first.
pub(super) fn with_causes(error: &dyn Error) -> String {
    let mut message = error.to_string();
    for cause in successors(error.source(), |&cause| cause.source()).take(MOST_CAUSES) {
        let (cause, suffix) = (cause.to_string(), format!(": {cause}"));
        // Many errors quote their source as well as giving it.
        if message != cause && !message.contains(&format!("{suffix}: ")) && !message.ends_with(&suffix) {
            message.push_str(&suffix);
        }
    }
    message
}
