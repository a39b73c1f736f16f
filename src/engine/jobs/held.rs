//! A job under one of this run's claims, and its lease.

use std::ops::{Deref, DerefMut};

use super::fairness::QueueId;
use crate::{
    engine::timetable::LONGEST_ATTEMPT_MS,
    model::{Backoff, Claimed, Death, Expiry, Instant, Kind, PendingEnd, Return, Ticket, Usage, step::Journal},
    store::tickets::Timing,
};

/// A job starts within this long of the reply that last confirmed it, so a pause or a cancel is soon obeyed.
pub const FRESH_MS: u64 = 1000;

/// Names one claim within a run. A job's own id will not do, since a run can claim a job again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HoldId(pub(super) u64);

/// It is boxed because it moves a dozen times between its claim and its verdict.
#[derive(Clone)]
pub struct Held(Box<Hold>);

impl Deref for Held {
    type Target = Hold;

    fn deref(&self) -> &Hold {
        &self.0
    }
}

impl DerefMut for Held {
    fn deref_mut(&mut self) -> &mut Hold {
        &mut self.0
    }
}

#[derive(Clone)]
pub struct Hold {
    pub id: HoldId,
    pub job: Claimed,
    pub queue: QueueId,
    pub lease: Lease,
    /// Its kind's place in the run's list.
    pub kind: usize,
    /// Of its payload, checkpoint, `meta` and stored steps.
    pub bytes: usize,
    pub needs_mark: bool,
    pub timeout_ms: u64,
    pub backoff: Option<Backoff>,
    /// Starting it twice could do something twice that its owner allowed once.
    pub is_unrepeatable: bool,
    /// How many jobs like it one handler takes.
    pub batch_size: usize,
    pub has_on_failure: bool,
    pub started_at: Option<Instant>,
    /// How long its handler ran and what it was seen to use, once that has returned.
    pub took_ms: Option<u64>,
    pub used: Usage,
    pub has_steps: bool,
    /// A step has succeeded under this claim, which has cleared its attempts and crashes.
    is_forgiven: bool,
    /// It was lost while its batch handler goes on with the others.
    pub is_lost: bool,
    expires_at: Instant,
}

impl Held {
    pub fn new(id: HoldId, job: Claimed, (place, kind): (usize, &Kind), queue: QueueId, lease: Lease) -> Self {
        let is_ending = job.extras.ending.is_some();
        let has_one_attempt = job.max_attempts == 1 && !kind.database_only || job.extras.died == Death::AfterOnlyStart;
        let is_unrepeatable = has_one_attempt && !is_ending;
        let (has_steps, step_bytes) = (job.extras.journal.is_some(), job.extras.journal.map_or(0, Journal::held_bytes));
        // An `on_failure` that kills its run is not tried again.
        let needs_mark = is_unrepeatable || is_ending || job.extras.watched;
        let bytes = job.bytes().saturating_add(step_bytes);
        let timeout_ms = job.extras.timeout_ms.unwrap_or(kind.timeout_ms).min(LONGEST_ATTEMPT_MS);
        let expires_at = match job.extras.expires_in_ms {
            Some(Expiry::InMs(ms)) if !is_ending => lease.from.shifted(ms),
            _ => Instant::NEVER,
        };
        let batch_size = if job.extras.joins_no_batch() { 1 } else { kind.batch_size };
        let Kind { backoff, has_on_failure, .. } = *kind;
        Self(Box::new(Hold {
            id,
            job,
            queue,
            lease,
            kind: place,
            bytes,
            needs_mark,
            timeout_ms,
            backoff,
            is_unrepeatable,
            batch_size,
            has_on_failure,
            started_at: None,
            took_ms: None,
            used: Usage::NONE,
            has_steps,
            is_forgiven: false,
            is_lost: false,
            expires_at,
        }))
    }

    pub fn start_before(&mut self, deadline: Instant) {
        self.expires_at = self.expires_at.min(deadline);
    }

    /// The end that it will have, if it is held only for its kind's `on_failure`.
    pub fn ending(&self) -> Option<&PendingEnd> {
        self.job.extras.ending.as_ref()
    }

    /// That of its attempt, if it has made one under this claim.
    pub fn timing(&self, now: Instant) -> Option<Timing> {
        let (started_at, took_ms) = self.started_at.zip(self.took_ms).filter(|_| self.ending().is_none())?;
        Some((now - started_at, took_ms))
    }

    /// Those that count against `max_attempts`.
    pub fn attempts(&self) -> u32 {
        if self.is_forgiven { 0 } else { self.job.attempts }
    }

    pub fn has_failed(&self) -> bool {
        !self.is_forgiven && (self.job.attempts > 0 || self.job.extras.crashes > 0)
    }

    pub fn forgive(&mut self) {
        self.is_forgiven = true;
    }

    /// What stands for it in the outbox while it keeps its slot. Its payload is shared, and so not counted again.
    pub fn copy_for_step(&self) -> Self {
        let mut copy = self.clone();
        copy.bytes = 0;
        copy
    }

    /// What its handler will load of its steps.
    pub fn journal_bytes(&self) -> usize {
        self.job.extras.journal.map_or(0, Journal::held_bytes)
    }

    /// Whether one handler can take both. They would share its timeout.
    pub fn shares_batch_with(&self, other: &Self) -> bool {
        self.batch_size > 1 && other.batch_size > 1 && (self.kind, self.timeout_ms) == (other.kind, other.timeout_ms)
    }

    pub fn ticket(&self) -> &Ticket {
        &self.job.ticket
    }

    pub fn priority(&self) -> i32 {
        self.job.extras.priority
    }

    pub fn is_suspect(&self) -> bool {
        self.job.extras.is_suspect()
    }

    /// Whether another job may take its place once its lease ends.
    pub fn is_exclusive(&self) -> bool {
        self.job.extras.limited || self.job.extras.serial
    }

    /// Whether other jobs may be waiting for it to end.
    pub fn is_linked(&self) -> bool {
        self.job.extras.serial || self.job.extras.member
    }

    /// From this moment on it may not start: its claim is old, it has expired, or it has one attempt and might be cut short.
    pub fn too_late_at(&self, works_until: Instant) -> Instant {
        let needs_ms = if self.is_unrepeatable { self.timeout_ms } else { 0 };
        let stale_at = (self.lease.confirmed_at + FRESH_MS).min(self.lease.ends_at());
        stale_at.min(self.expires_at).min(works_until - needs_ms)
    }

    /// How its claim goes back if it never started.
    pub fn unstarted(&self) -> Return {
        match &*self.job.extras {
            extras if extras.blocked => Return::Blocked,
            extras if extras.limited => Return::Refund,
            _ => Return::Again,
        }
    }
}

/// A lease by the run's own clock.
#[derive(Clone, Copy)]
pub struct Lease {
    /// When its batch was sent, which is no later than when the database began it.
    pub from: Instant,
    pub ms: u64,
    /// When a reply last said that the job may start.
    pub confirmed_at: Instant,
    /// The job may have been cancelled, which a renewal would show.
    pub is_in_doubt: bool,
}

impl Lease {
    /// When one of `parts` of it is spent, or at once if it is in doubt.
    pub fn renewal_at(self, parts: u64) -> Instant {
        if self.is_in_doubt { Instant::LONG_AGO } else { self.from + self.ms.checked_div(parts).unwrap_or(0) }
    }

    pub fn ends_at(self) -> Instant {
        self.from + self.ms
    }
}
