//! Test a handler natively, with no workerd and no database.
//!
//! ```
//! use d1q::{Done, Job, Outcome, sql, testing::TestJob};
//! use futures::executor::block_on;
//! use serde_json::json;
//!
//! #[derive(serde::Deserialize)]
//! struct Export {
//!     pages: u32,
//! }
//!
//! async fn export(job: Job<Export>) -> Outcome {
//!     let page = job.checkpoint::<u32>()?.unwrap_or(0) + 1;
//!     let done = if page < job.payload.pages { Done::continue_from(&page) } else { Done::new() };
//!     Ok(done.with(sql("INSERT INTO pages VALUES (?)").bind(page)))
//! }
//!
//! let commit = block_on(TestJob::new(&json!({ "pages": 5 })).checkpoint(&2).run(export)).unwrap();
//!
//! assert_eq!(commit.checkpoint, Some(json!(3)));
//! assert_eq!(commit.effects[0].params(), [3.into()]);
//! ```
//!
//! `worker`'s own types, and so [`Job::signal`](crate::Job::signal), panic outside a Worker: pass a handler what it
//! calls, so that a test can pass a fake. To run jobs against a database, see [`Queue::drain`](crate::Queue::drain)
//! and the module `sqlite`, which the feature of that name adds.

mod commit;
mod drain;
mod job;
mod steps;
mod tables;

pub use commit::{Child, Commit};
pub use job::{Progress, TestJob};
pub use tables::{StepLog, TestStep};
