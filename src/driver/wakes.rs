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
    begins_at: Instant,
}

impl Booking {
    /// `None` if an earlier wake under `key` has booked a run that is yet to begin.
    pub fn make(key: String, earliest: Instant, runtime: &dyn Runtime) -> Option<Self> {
        let now = runtime.now();
        WAKES.with(|all| all.try_borrow_mut().map(|mut all| all.retain(|_, wakes| !wakes.is_idle(now))).ok());
        let wait_ms = with_wakes(&key, |wakes| wakes.book(earliest, now)).unwrap_or(Some(earliest - now))?;
        Some(Self { key, begins_at: now + wait_ms })
    }

    /// Waits for its turn and makes the run.
    pub async fn keep<T>(self, runtime: &dyn Runtime, run: impl Future<Output = T>) -> T {
        if let wait_ms @ 1.. = self.begins_at - runtime.now() {
            runtime.sleep(wait_ms).await;
        }
        let began_at = runtime.now();
        with_wakes(&self.key, |wakes| wakes.begin(began_at));
        let output = run.await;
        with_wakes(&self.key, |wakes| wakes.end(began_at));
        output
    }
}
