//! When a run next polls for jobs.

use super::{Bill, Purpose};
use crate::model::Instant;

/// Batches of steps can follow each other without a pause, so they carry a claim that is not due only this often.
const BETWEEN_STEPS_MS: u64 = 1000;

pub struct Polling {
    /// When to ask for jobs, short of asking in a batch that is sent anyway. `None` once there seem to be no more.
    due_at: Option<Instant>,
    answered_at: Instant,
    /// Whether the last claim got all that it asked for, or jobs have been given back since.
    pub has_backlog: bool,
    /// How many kinds the last claim asked for. It says nothing of those that had to wait.
    kinds_asked: usize,
    /// When its runner was last told of new jobs, unless a claim for the spare slot has been sent since and answered.
    news_at: Option<Instant>,
}

impl Polling {
    pub fn new() -> Self {
        Self {
            due_at: Some(Instant::LONG_AGO),
            answered_at: Instant::LONG_AGO,
            has_backlog: false,
            kinds_asked: 0,
            news_at: None,
        }
    }

    /// When to poll, now that a claim could ask for so many `kinds`.
    pub fn due_at(&self, kinds: usize) -> Option<Instant> {
        if kinds > self.kinds_asked { Some(Instant::LONG_AGO) } else { self.due_at }
    }

    /// When a batch of nothing but steps may next carry a claim.
    pub fn between_steps_at(&self) -> Instant {
        self.answered_at + BETWEEN_STEPS_MS
    }

    /// Something has happened that may have made jobs startable.
    pub fn poll_now(&mut self) {
        self.due_at = Some(Instant::LONG_AGO);
    }

    /// Its runner has been told of new jobs, which may be for any sort of claim.
    pub fn hear_news(&mut self, now: Instant) {
        (self.answered_at, self.news_at) = (Instant::LONG_AGO, Some(now));
        self.poll_now();
    }

    pub fn has_news_for_spare(&self) -> bool {
        self.news_at.is_some()
    }

    /// A claim has been answered. Unless it `has_more`, the next poll is at `next_at`.
    pub fn claimed(&mut self, purpose: Purpose, bill: &Bill, has_more: bool, next_at: Option<Instant>, now: Instant) {
        self.news_at.take_if(|at| *at < bill.sent_at && matches!(purpose, Purpose::Spare { .. }));
        if let Purpose::Usual | Purpose::Spare { is_the_only: true } = purpose {
            self.answered(bill.kinds, has_more, next_at);
        }
        if let Purpose::Usual | Purpose::Rivals(_) = purpose {
            self.answered_at = now;
        }
    }

    /// The database has answered for so many `kinds`. Unless it `has_more`, the next poll is at `next_at`.
    pub fn answered(&mut self, kinds: usize, has_more: bool, next_at: Option<Instant>) {
        (self.kinds_asked, self.has_backlog) = (kinds, has_more);
        self.due_at = if has_more { Some(Instant::LONG_AGO) } else { next_at };
    }
}
