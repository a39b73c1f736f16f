use std::fmt;

/// Why a tick, or another call to the queue, failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A variable, a binding or a registered kind is wrong. The text names it.
    Configuration(String),
    /// A job or a schedule cannot be stored as it was given. The text names the cause.
    Invalid(String),
    /// The database lacks d1q's tables, or has older ones. This is the first migration that it lacks.
    SchemaBehind(String),
    /// D1 refused a call, or gave an answer that d1q cannot read.
    Database(String),
    /// A write may or may not have committed. The run's leases lapse, and a later tick goes on from either state.
    UnknownWrite {
        /// The write's operation id, or for [`add`](crate::Queue::add) the job's key.
        operation: String,
        /// D1's last error.
        cause: String,
    },
    /// The database was restored to an earlier moment while this run was alive.
    Restored,
    /// A runner's storage failed.
    Runner(String),
    /// These of several databases failed, by name. The others were served.
    InDatabases(Vec<(String, Error)>),
    /// [`Queue::drain`](crate::Queue::drain) gave up, with this job left.
    Undrained {
        /// The job's id.
        job: i64,
        /// Its kind.
        kind: String,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Configuration(problem) | Self::Invalid(problem) => write!(f, "d1q: {problem}"),
            Self::SchemaBehind(migration) => {
                write!(f, "d1q: apply the migration {migration}, and any after it, with `wrangler d1 migrations apply`")
            }
            Self::Database(cause) => write!(f, "d1q: a call to D1 failed: {cause}"),
            Self::UnknownWrite { operation, cause } => {
                write!(f, "d1q: the outcome of write {operation} is unknown: {cause}")
            }
            Self::Restored => write!(f, "d1q: the database was restored during this run, so the run has ended"),
            Self::Runner(cause) => write!(f, "d1q: a runner failed: {cause}"),
            Self::InDatabases(failures) => {
                let each: Vec<_> = failures.iter().map(|(name, error)| format!("{error} (in {name})")).collect();
                f.write_str(&each.join("; "))
            }
            Self::Undrained { job, kind } => write!(
                f,
                "d1q: drain gave up with job {job} of kind {kind:?} still pending: \
                 does it retry, continue or enqueue more for ever, or does another run hold it?"
            ),
        }
    }
}

impl std::error::Error for Error {}
