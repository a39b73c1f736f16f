//! d1q's public API, as the npm package calls it. `js/src/engine/glue.d.ts` is the other side.
//!
//! Values cross as one JSON text each way, which is cheaper than a call for each field. JavaScript is given nothing
//! that it must free.

#![forbid(unsafe_code)]
#![deny(unused_must_use)]
// A panic ends every invocation in the isolate.
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing, clippy::string_slice)]
#![deny(clippy::arithmetic_side_effects)]

mod admin;
mod attempt;
mod backoff;
mod bell;
mod control;
mod enqueue;
mod facts;
mod host;
mod json;
mod limits;
mod once;
mod outcome;
mod run;
mod runner;
mod statement;
mod steps;
mod testing;
#[cfg(test)]
mod typescript;
mod webhook;
