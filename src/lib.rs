//! A job queue that needs only a Cloudflare Worker, a cron trigger and D1.
//!
//! | Module | Its job |
//! | --- | --- |
//! | `queue`, `handler`, `job`, `outcome`, `enqueue`, `once`, `schedule`, `settings` | what an application writes against |
//! | [`db`] | statements, the seam under the SQL, and what an error says about a write |
//! | `store` | each thing that can happen to a job: a `.sql` file and its function |
//! | `run` | what a run does next, decided without I/O, and the loop that does it |
//! | [`kinds`] | the built-in `http`, `sql` and `sleep` |
//! | [`admin`] | health, metrics, the API and the dashboard |
//! | [`cloudflare`] | the only code that imports `worker` |

#![forbid(unsafe_code)]
#![deny(unused_must_use, missing_docs)]
// A panic ends every invocation in the isolate.
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing, clippy::string_slice)]
#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects))]

pub mod admin;
mod alert;
pub mod cloudflare;
pub mod db;
mod enqueue;
mod error;
mod handler;
mod job;
pub mod kinds;
mod migrations;
mod once;
mod outcome;
mod queue;
mod run;
mod runtime;
mod schedule;
mod settings;
mod store;
pub mod testing;
mod text;

pub use alert::{Alert, AlertedJob};
pub use db::{Statement, sql};
pub use enqueue::{NewJob, enqueue, enqueue_all};
pub use error::Error;
pub use handler::Kind;
pub use job::Job;
pub use migrations::{MIGRATIONS, Migration};
pub use once::{Operation, Receipt, Rejection, Written};
pub use outcome::{Done, Failure, Outcome};
pub use queue::Queue;
pub use run::Report;
pub use runtime::{Level, Runtime};
pub use schedule::Schedule;
pub use settings::{Plan, Settings};

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct RustGuide;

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
