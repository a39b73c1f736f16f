//! What an application calls: the [`Queue`], its databases, and `once`.

// rustdoc lists the methods of `Queue` in the order of these modules, and the gaps keep rustfmt from sorting them.
mod queue;
mod register;
mod schedules;

mod enqueue;
mod follow;
mod runs;

mod once;

mod calls;
pub mod databases;
mod runner;

pub use enqueue::Enqueuer;
pub use once::{Operation, Receipt, Rejection, Written};
pub use queue::Queue;
pub use runner::Runner;
