use futures::future::{Either, LocalBoxFuture, select};

use crate::{
    db::Fault,
    model::{Instant, pause_ms},
};

/// What a run needs from its host, apart from the database. Tests supply a virtual one.
pub trait Runtime {
    /// Unix milliseconds. Only differences matter: every stored time comes from the database's clock.
    fn now_ms(&self) -> u64;
    /// Resolves after `ms`. Dropping the future cancels its timer.
    fn sleep(&self, ms: u64) -> LocalBoxFuture<'static, ()>;
    /// Random bits, good enough to name a run.
    fn random(&self) -> u64;
    /// Writes one line of JSON to the log.
    fn log(&self, level: Level, line: &str);
}

impl dyn Runtime + '_ {
    pub(crate) fn now(&self) -> Instant {
        Instant::from_unix_ms(self.now_ms())
    }
}

/// How much attention a log line deserves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// All is well.
    Info,
    /// Someone should look.
    Error,
}

/// Leaves the database alone after `failures` earlier ones in a row.
pub(crate) async fn pause(runtime: &dyn Runtime, fault: Fault, failures: u32) {
    runtime.sleep(pause_ms(fault, failures, runtime.random())).await;
}

/// What `work` gives, unless it takes more than `ms`.
pub(crate) async fn within<T>(runtime: &dyn Runtime, ms: u64, work: LocalBoxFuture<'_, T>) -> Option<T> {
    match select(work, runtime.sleep(ms)).await {
        Either::Left((output, _)) => Some(output),
        Either::Right(_) => None,
    }
}
