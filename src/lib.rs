//! A job queue that needs only a Cloudflare Worker, a cron trigger and D1.
//!
//! Apply the [`MIGRATIONS`], bind the database as `DB`, and give the Worker a cron trigger of `* * * * *`. Then:
//!
//! ```no_run
//! use d1q::{Done, Job, NewJob, Outcome, Outcomes, Queue, enqueue, sql};
//! use worker::{D1Database, Env, Result, ScheduleContext, ScheduledEvent};
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Welcome {
//!     user: i64,
//! }
//!
//! // The user and the job commit together, or neither does.
//! async fn sign_up(db: &D1Database, user: i64) -> Result<()> {
//!     let insert = sql("INSERT INTO users (id) VALUES (?)").bind(user);
//!     let job = enqueue(NewJob::new("welcome", &Welcome { user }));
//!     db.batch(vec![insert.prepare(db)?, job.prepare(db)?]).await?;
//!     Ok(())
//! }
//!
//! // An error is retried. The UPDATE commits exactly once, with the job's success.
//! async fn welcome(job: Job<Welcome>) -> Outcome {
//!     Ok(Done::new().with(sql("UPDATE users SET credit = credit + 5 WHERE id = ?").bind(job.payload.user)))
//! }
//!
//! d1q::scheduled!(tick);
//!
//! async fn tick(_: ScheduledEvent, env: Env, _: ScheduleContext) -> Result<()> {
//!     Queue::new(&env)?.handle("welcome", welcome).tick().await?;
//!     Ok(())
//! }
//! # fn main() {}
//! ```
//!
//! | To | See |
//! | --- | --- |
//! | enqueue | [`NewJob`], [`enqueue`], [`enqueue_all`], [`Queue::wake`] |
//! | follow and control jobs | [`Queue::add`], [`Queue::get`], [`Queue::result`], [`cancel`], [`retry`], [`retry_from`], [`set_queue`], [`set_schedule`] |
//! | write a handler | [`Job`], [`Done`], [`Failure`], [`Kind`] |
//! | share a client among handlers | [`Queue::with_state`], [`Job::state`] |
//! | return an error type of your own | [`Classify`], [`classified`] |
//! | commit in steps, wait, undo, race or fan out | [`Step`] |
//! | have the compiler check kinds, payloads and results | [`JobKind`] |
//! | send webhooks, or run the built-in kinds | [`kinds::http::Webhook`], [`kinds`] |
//! | run jobs at set times | [`Schedule`] |
//! | make a write of your own safe to repeat | [`Queue::once`] |
//! | watch the queue | [`admin`], [`Queue::alert_with`] |
//! | use several databases | [`Queue::for_key`], [`Job::database`] |
//! | test | [`testing`], [`Queue::drain`], and `sqlite` with the feature of that name |
//! | run on another database or clock | [`Queue::on`], [`db::Database`], [`Runtime`] |
//!
//! The default feature, `worker-0_8`, is for `worker` 0.8. For 0.10, turn it off and turn on `worker-0_10`.
//! `axum` adds the dashboard as a tower `Service`, and `sqlite` adds a database for native tests.

// Imports point one way, down this list. docs/internals.md is the guide.
// cloudflare/  the only code that imports `worker`
// admin/ kinds/ sqlite/ testing/
// api/         what an application calls
// driver/      the loop that carries out a run, and its handlers
// fleet/       how runners share the jobs, decided without I/O
// engine/      what a run does next, decided without I/O
// meter/       what an invocation has used of Cloudflare's limits
// store/       each thing that can happen to a job: a `.sql` file and its function
// model/       plain data
// db/          statements, the seam under the SQL, and what an error says about a write

#![forbid(unsafe_code)]
#![deny(unused_must_use, missing_docs)]
// A panic ends every invocation in the isolate.
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing, clippy::string_slice)]
#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects))]

#[cfg(any(
    all(feature = "worker-0_8", feature = "worker-0_10"),
    not(any(feature = "worker-0_8", feature = "worker-0_10"))
))]
compile_error!("d1q needs exactly one of the features worker-0_8 (the default) and worker-0_10");
#[cfg(all(feature = "worker-0_10", not(feature = "worker-0_8")))]
extern crate worker_0_10 as worker;

// First, so that rustdoc lists `Queue::new` and `Admin::new` before the other methods.
pub mod cloudflare;

mod api;

pub mod admin;
pub mod db;
mod driver;
mod engine;
mod fleet;
pub mod kinds;
#[doc(hidden)]
pub mod meter;
mod model;
mod sorted;
#[cfg(feature = "sqlite")]
pub mod sqlite;
mod store;
pub mod testing;
mod text;
#[cfg(test)]
mod typescript;

#[doc(hidden)]
pub use api::Enqueuer;
pub use api::{Operation, Queue, Receipt, Rejection, Runner, Written};
#[doc(inline)]
pub use db::{Statement, sql};
#[doc(hidden)]
pub use driver::steps::{Begun, Steps};
pub use driver::{
    around::Next,
    fleet::{RunnerStorage, Runners},
    job::Job,
    runtime::{Level, Runtime},
    steps::{Branch, Race, Step, StepAttempt, Won},
};
#[doc(hidden)]
pub use engine::replay::{Interest, Order, Slip, StepFailure, Turn};
pub use model::{
    Added, Alert, AlertedJob, AlertedSchedule, Backoff, Classify, Done, Error, Failure, JobFailure, JobKind, JobRecord,
    JobRef, JobState, Kind, MIGRATIONS, Migration, NewEvent, NewJob, Outcome, Outcomes, QueueChange, Report, Schedule,
    Settings, TypedDone, TypedOutcome, TypedOutcomes, Undoes, UndoneJob, classified,
};
#[doc(hidden)]
pub use model::{
    Plan, limits,
    step::{Branch as BranchPath, StepName},
};
pub use store::{
    edit::{cancel, retry, retry_from},
    enqueue, enqueue_all,
    queues::set_queue,
    schedule::{remove_schedule, set_schedule},
    steps::send_event,
};

#[cfg(doctest)]
#[doc = include_str!("../docs/start-rust.md")]
struct StartPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct RustGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/control.md")]
struct ControlGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/steps.md")]
struct StepsGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/branches.md")]
struct BranchesGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/undo.md")]
struct UndoGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/once.md")]
struct OnceGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/schedules.md")]
struct SchedulesGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/kinds.md")]
struct KindsGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/http.md")]
struct HttpGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/flow.md")]
struct FlowGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/scaling.md")]
struct ScalingGuide;
