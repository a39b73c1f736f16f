//! The product's own loop and SQL on SQLite, with a virtual clock. Start at [`World`].

// Each test binary compiles this module and uses a part of it.
#![allow(dead_code, unused_imports)]

mod clock;
mod cpu;
mod delivery;
mod deployment;
mod executor;
mod host;
mod namespace;
mod object;
mod server;
mod snapshot;
mod sqlite;
mod world;

pub use clock::{Clock, DAY_MS, HOUR_MS, MINUTE_MS, START_MS};
pub use cpu::Cpu;
pub use delivery::{Delivery, errors};
pub use deployment::Deployment;
pub use executor::{Executor, Task, die};
pub use host::Host;
pub use namespace::{Namespace, OnEnd, Reach, Ringing, Worker};
pub use server::{Call, Server};
pub use snapshot::Snapshot;
pub use sqlite::Sqlite;
pub use world::{Run, World};
