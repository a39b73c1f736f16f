//! d1q on Workers: D1, the clock, `fetch` and Durable Objects.
//!
//! Calls that can throw go through this module's own imports, because `worker`'s wrappers unwrap, and a panic ends
//! every invocation in the isolate.

mod admin;
mod d1;
mod fetch;
#[macro_use]
mod interceptor;
mod js;
mod meter;
mod namespace;
mod network;
mod queue;
mod recovery;
mod runner;
mod runtime;
mod scheduled;
#[cfg(feature = "axum")]
mod service;
mod storage;

pub use d1::D1;
pub use network::Network;
pub use runtime::Workers;
#[cfg(feature = "axum")]
pub use service::AdminService;
#[doc(hidden)]
pub use {
    fetch::run_fetch,
    meter::charged_to,
    recovery::invoke,
    runner::{failable, run_runner, runner_object},
    scheduled::run_scheduled,
};
