//! How a database's runners share its jobs, decided without I/O.
//!
//! ```text
//! tick or wake ─request─▶ dispatcher ──order──▶ runner ─▶ a run, in its alarm
//!                              ▲─────report──────┘
//! ```
//!
//! The dispatcher runs no job, so it is never busy. It sends its orders only as its alarm rings, and an alarm belongs
//! to no request. So however often runners report and their handlers wake, no request is more than four deep.
//!
//! Whenever there may be a job to start, some runner that has room is about to poll. The dispatcher sees to that for
//! ticks, wakes and due times, and a runner that leaves jobs behind reports it. A message that is lost costs time until
//! the next tick, at which every busy runner is asked how it stands.

mod build;
mod dispatcher;
mod messages;
mod reporter;
mod roster;
mod runner;

pub use build::{Build, Duties, Refutations};
pub use dispatcher::{Dispatcher, Round};
pub use messages::{Answer, Envelope, Message, Order, Place, Report, Request, Status};
pub use runner::{Runner, RunnerRecord};

/// An alarm that is this late is taken to have been given up.
pub const LATE_ALARM_MS: u64 = 5000;
