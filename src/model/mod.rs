//! Plain data: jobs, their outcomes and the settings. Nothing here waits or touches the database.

pub mod alert;
mod backoff;
mod calendar;
mod claimed;
mod classify;
mod defaults;
mod error;
mod failure;
mod job_kind;
mod job_record;
pub mod json;
mod kind;
mod kind_counts;
pub mod limits;
pub mod meta;
mod migrations;
mod minute_counts;
mod new_event;
pub(crate) mod new_job;
mod outcome;
mod outcomes;
pub mod payload;
mod queue_change;
pub mod report;
mod run;
mod schedule;
pub mod settings;
pub mod step;
mod step_name;
mod time;
mod typed_outcome;
mod undoes;
mod usage;
mod verdict;

pub use alert::{Alert, AlertedJob, AlertedSchedule};
pub use backoff::{Backoff, MAX_DELAY_MS, pause_ms};
pub use calendar::Calendar;
pub use claimed::{ClaimExtras, Claimed, ClaimedRow, Death, Expiry, Ticket};
pub use classify::{Classify, classified};
pub use defaults::KindDefaults;
pub use error::Error;
pub use failure::Failure;
pub use job_kind::JobKind;
pub use job_record::{Added, JobRecord, JobRef, JobState};
pub use kind::Kind;
pub use kind_counts::{KindCounts, StoredReport};
pub(crate) use migrations::MIGRATION_NAMES;
pub use migrations::{MIGRATIONS, Migration};
pub use minute_counts::{MINUTE_MS, MinuteCounts};
pub use new_event::NewEvent;
pub use new_job::NewJob;
pub use outcome::{Done, Outcome};
pub use outcomes::{JobFailure, Outcomes};
pub use queue_change::QueueChange;
pub use report::Report;
pub use run::{DeadRun, OperationId, Origin, Source, run_id};
pub use schedule::Schedule;
pub use settings::{Plan, Settings};
pub use time::Instant;
#[cfg(test)]
pub use time::at;
pub use typed_outcome::{TypedDone, TypedOutcome, TypedOutcomes};
pub use undoes::{Undoes, UndoneJob};
pub use usage::{Shortage, Usage};
pub use verdict::{Ending, PendingEnd, Return, StopCause, Verdict};

pub fn millis(duration: std::time::Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
