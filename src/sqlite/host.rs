//! The [`Runtime`] of a native test.

use std::{
    cell::RefCell,
    hash::{BuildHasher, RandomState},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, UNIX_EPOCH},
};

use futures::{FutureExt, future::LocalBoxFuture};
use futures_timer::Delay;

use crate::{Level, Runtime, model::millis};

/// Real time, so that it needs no executor of its own, plus what a test has skipped.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    /// Atomic because SQLite's functions must be `Send`.
    skipped_ms: Arc<AtomicU64>,
}

impl Clock {
    pub fn now_ms(&self) -> u64 {
        millis(UNIX_EPOCH.elapsed().unwrap_or_default()).saturating_add(self.skipped_ms.load(Relaxed))
    }

    pub fn advance(&self, time: Duration) {
        self.skipped_ms.store(self.skipped_ms.load(Relaxed).saturating_add(millis(time)), Relaxed);
    }
}

#[derive(Debug)]
pub struct Host {
    pub clock: Clock,
    lines: RefCell<Vec<String>>,
}

impl Host {
    pub fn new(clock: Clock) -> Self {
        Self { clock, lines: RefCell::default() }
    }

    pub fn lines(&self) -> Vec<serde_json::Value> {
        self.lines.borrow().iter().flat_map(|line| serde_json::from_str(line)).collect()
    }
}

impl Runtime for Host {
    fn now_ms(&self) -> u64 {
        self.clock.now_ms()
    }

    fn sleep(&self, ms: u64) -> LocalBoxFuture<'static, ()> {
        // A longer one could overflow the system's clock.
        Delay::new(Duration::from_millis(ms.min(u32::MAX.into()))).boxed_local()
    }

    fn random(&self) -> u64 {
        RandomState::new().hash_one(())
    }

    fn log(&self, _: Level, line: &str) {
        // `cargo test` shows it if the test fails.
        eprintln!("{line}");
        self.lines.borrow_mut().push(line.into());
    }
}
