//! What all the runners in one isolate hold, since they share its memory.

use std::cell::{Cell, RefCell};

use crate::model::Instant;

/// A payload is copied a few times on its way to a handler, and an isolate has 128 MB.
const HELD_BYTES: usize = 12_000_000;
/// So are results, effects and steps' values on their way to the database.
const UNWRITTEN_BYTES: usize = 3_000_000;
/// What a database has not taken by then no longer holds up the handlers of other runs.
const WRITING_MS: u64 = 5000;

thread_local! {
    static ENTRIES: RefCell<Vec<Entry>> = RefCell::default();
    static LAST_ID: Cell<u64> = Cell::default();
}

#[derive(Default)]
struct Entry {
    account: u64,
    held: usize,
    /// When it stops counting. A run that is terminated never takes its entry out.
    held_until: Instant,
    unwritten: usize,
    unwritten_until: Instant,
}

/// One run's entry.
pub struct MemoryAccount(u64);

impl MemoryAccount {
    pub fn open() -> Self {
        LAST_ID.set(LAST_ID.get().wrapping_add(1));
        Self(LAST_ID.get())
    }

    /// The run holds so many bytes, of which some are waiting to be written.
    #[inline(never)]
    pub fn hold(&self, held: usize, unwritten: usize, until: Instant) {
        self.change(|entry| (entry.held, entry.unwritten, entry.held_until) = (held, unwritten, until));
    }

    /// Its handlers have given it more to write.
    pub fn add_unwritten(&self, bytes: usize, now: Instant) {
        self.change(|entry| {
            (entry.unwritten, entry.unwritten_until) = (entry.unwritten.saturating_add(bytes), now + WRITING_MS);
        });
    }

    /// What the other runs leave for this one.
    #[inline(never)]
    pub fn allowance(&self, now: Instant) -> usize {
        let others = with_entries(|entries| {
            entries.retain(|entry| now < entry.held_until);
            entries
                .iter()
                .filter(|entry| entry.account != self.0)
                .map(|entry| entry.held)
                .fold(0, usize::saturating_add)
        });
        HELD_BYTES.saturating_sub(others.unwrap_or(0))
    }

    /// How much more handlers may give their runs to write.
    pub fn room_to_write(&self, now: Instant) -> usize {
        let unwritten = with_entries(|entries| {
            let recent = entries.iter().filter(|entry| now < entry.unwritten_until);
            recent.map(|entry| entry.unwritten).fold(0, usize::saturating_add)
        });
        UNWRITTEN_BYTES.saturating_sub(unwritten.unwrap_or(0))
    }

    fn change(&self, change: impl FnOnce(&mut Entry)) {
        with_entries(|entries| {
            if !entries.iter().any(|entry| entry.account == self.0) {
                entries.push(Entry { account: self.0, ..Entry::default() });
            }
            entries.iter_mut().find(|entry| entry.account == self.0).map(change)
        });
    }
}

impl Drop for MemoryAccount {
    fn drop(&mut self) {
        with_entries(|entries| entries.retain(|entry| entry.account != self.0));
    }
}

fn with_entries<T>(change: impl FnOnce(&mut Vec<Entry>) -> T) -> Option<T> {
    ENTRIES.try_with(|entries| Some(change(&mut *entries.try_borrow_mut().ok()?))).ok()?
}
