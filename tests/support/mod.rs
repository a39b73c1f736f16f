//! The product's own loop and SQL on SQLite, with a virtual clock. Start at [`World`].

// Each test binary compiles this module and uses a part of it.
#![allow(dead_code, unused_imports)]

mod clock;
mod delivery;
mod executor;
mod host;
mod server;
mod snapshot;
mod sqlite;
mod world;

pub use clock::{Clock, START_MS};
pub use delivery::{Delivery, errors};
pub use executor::{Executor, Task, die};
pub use host::Host;
pub use server::{Call, Server};
pub use snapshot::Snapshot;
pub use sqlite::Sqlite;
pub use world::{Run, World};
