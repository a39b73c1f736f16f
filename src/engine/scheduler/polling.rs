//! When a run next polls for jobs.

/// Batches of steps can follow each other without a pause, so they carry a claim that is not due only this often.
const BETWEEN_STEPS_MS: u64 = 1000;

pub struct Polling {
    /// When to ask for jobs, short of asking in a batch that is sent anyway. `None` once there seem to be no more.
    due_at: Option<u64>,
    answered_at: u64,
    /// Whether the last claim got all that it asked for, or jobs have been given back since.
    pub has_backlog: bool,
    /// How many kinds the last claim asked for. It says nothing of those that had to wait.
    kinds_asked: usize,
}

impl Polling {
    pub fn new() -> Self {
        Self { due_at: Some(0), answered_at: 0, has_backlog: false, kinds_asked: 0 }
    }

    /// When to poll, now that a claim could ask for so many `kinds`.
    pub fn due_at(&self, kinds: usize) -> Option<u64> {
        if kinds > self.kinds_asked { Some(0) } else { self.due_at }
    }

    /// When a batch of nothing but steps may next carry a claim.
    pub fn between_steps_at(&self) -> u64 {
        self.answered_at.saturating_add(BETWEEN_STEPS_MS)
    }

    /// Something has happened that may have made jobs startable.
    pub fn poll_now(&mut self) {
        self.due_at = Some(0);
    }

    /// The database has answered for so many `kinds`. Unless it `has_more`, the next poll is at `next_at`.
    pub fn answered(&mut self, kinds: usize, has_more: bool, next_at: Option<u64>, now: u64) {
        (self.kinds_asked, self.answered_at, self.has_backlog) = (kinds, now, has_more);
        self.due_at = if has_more { Some(0) } else { next_at };
    }
}
