//! Carries out what `fleet/` decides: it sends the messages, and keeps each object's storage and alarm in step.

mod dispatcher;
mod object;
mod requests;
mod runner;
mod storage;

pub use object::{Object, of_another_queue};
pub use requests::{REQUEST_TIMEOUT_MS, Runners, request};
pub use runner::Mailbox;
pub use storage::RunnerStorage;
