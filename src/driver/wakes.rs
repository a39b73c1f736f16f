//! The isolate's record of wakes, by which they share runs.

use std::{cell::RefCell, collections::BTreeMap};

use super::runtime::Runtime;
use crate::{engine::wakes::Wakes, model::Instant};

thread_local! {
    /// One for each set of databases, kinds and settings, since only their runs can stand in for each other.
    static WAKES: RefCell<BTreeMap<String, Wakes>> = RefCell::default();
}

fn with_wakes<T>(key: &str, change: impl FnOnce(&mut Wakes) -> T) -> Option<T> {
    WAKES.with(|all| Some(change(all.try_borrow_mut().ok()?.entry(key.into()).or_default())))
}

/// A wake's duty to make a run.
pub struct Booking {
    key: String,
    wait_ms: u64,
}

impl Booking {
    /// `None` if an earlier wake under `key` has booked a run that is yet to begin.
    pub fn make(key: String, earliest: Instant, runtime: &dyn Runtime) -> Option<Self> {
        let now = runtime.now();
        WAKES.with(|all| all.try_borrow_mut().map(|mut all| all.retain(|_, wakes| !wakes.is_idle(now))).ok());
        let wait_ms = with_wakes(&key, |wakes| wakes.book(earliest, now)).unwrap_or(Some(earliest - now))?;
        Some(Self { key, wait_ms })
    }

    /// Waits for its turn and makes the run, telling it how much of the invocation's time has gone.
    pub async fn keep<T>(self, runtime: &dyn Runtime, run: impl AsyncFnOnce(u64) -> T) -> T {
        if self.wait_ms > 0 {
            runtime.sleep(self.wait_ms).await;
        }
        let began_at = runtime.now();
        with_wakes(&self.key, |wakes| wakes.begin(began_at));
        let output = run(self.wait_ms).await;
        with_wakes(&self.key, |wakes| wakes.end(began_at));
        output
    }
}
