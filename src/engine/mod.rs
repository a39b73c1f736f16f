//! A run as a state machine: [`Event`]s and the time go in, and [`Action`]s come out. Start at `run.rs`.
//!
//! Nothing here waits, reads a clock or writes a log. All that a run shares with others is its invocation's meter,
//! which only the scheduler touches.

mod alerts;
mod batch;
mod counts;
mod jobs;
mod ledger;
mod lookout;
mod messages;
mod progress;
pub mod replay;
mod retries;
mod run;
mod scheduler;
mod schedules;
mod steps;
#[cfg(test)]
mod tests;
mod timetable;
mod upkeep;
pub mod wakes;

pub use jobs::{Exit, HoldId};
pub use lookout::{Seat, Standing, Tasks};
pub use messages::{Action, Event, Notice, Setup, Start};
pub use run::Run;
pub(crate) use scheduler::can_begin_run;
pub use scheduler::{Limits, RUNS_AT_ONCE, Room};
pub use timetable::Timetable;
