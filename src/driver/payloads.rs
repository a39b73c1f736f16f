//! The payloads that all the runners in one isolate hold, since they share its memory.

use std::cell::{Cell, RefCell};

use crate::model::Instant;

/// A payload is copied a few times on its way to a handler, and an isolate has 128 MB.
const ISOLATE_BYTES: usize = 12_000_000;

thread_local! {
    static HELD: RefCell<Vec<Entry>> = RefCell::default();
    static LAST_ID: Cell<u64> = Cell::default();
}

struct Entry {
    account: u64,
    bytes: usize,
    /// When it stops counting. A run that is terminated never takes its entry out.
    until: Instant,
}

/// One run's entry.
pub struct PayloadAccount(u64);

impl PayloadAccount {
    pub fn open() -> Self {
        LAST_ID.set(LAST_ID.get().wrapping_add(1));
        Self(LAST_ID.get())
    }

    #[inline(never)]
    pub fn hold(&self, bytes: usize, until: Instant) {
        self.release();
        with_held(|held| held.push(Entry { account: self.0, bytes, until }));
    }

    fn release(&self) {
        with_held(|held| held.retain(|entry| entry.account != self.0));
    }

    /// What the other runs leave for this one.
    #[inline(never)]
    pub fn allowance(&self, now: Instant) -> usize {
        let others = with_held(|held| {
            held.retain(|entry| now < entry.until);
            held.iter().filter(|entry| entry.account != self.0).map(|entry| entry.bytes).fold(0, usize::saturating_add)
        });
        ISOLATE_BYTES.saturating_sub(others.unwrap_or(0))
    }
}

impl Drop for PayloadAccount {
    fn drop(&mut self) {
        self.release();
    }
}

fn with_held<T>(change: impl FnOnce(&mut Vec<Entry>) -> T) -> Option<T> {
    HELD.try_with(|held| Some(change(&mut *held.try_borrow_mut().ok()?))).ok()?
}
