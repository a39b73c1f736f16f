//! The steps of one handler, as far as the run must know them: which are at work, and which wait for the run.

use std::collections::VecDeque;

use crate::model::{Instant, step::StepId};

pub struct PermitRequest {
    pub step: StepId,
    pub timeout_ms: u64,
    pub only_once: bool,
    /// A commit must come before its work.
    pub is_marked: bool,
    pub has_undo: bool,
}

struct AtWork {
    step: StepId,
    timeout_ms: u64,
    /// `None` while it waits for its mark.
    deadline: Option<Instant>,
    /// The commits that its permit has paid for.
    paid_commits: u32,
    has_undo: bool,
}

#[derive(Default)]
pub struct Stepping {
    /// Steps that wait for the scheduler.
    pub requests: VecDeque<PermitRequest>,
    /// From a commit until its handler is told what became of it.
    pub is_committing: bool,
    /// Whether that commit enqueues a child that the job calls.
    pub calls_children: bool,
    /// How many of its commits have written steps or only polled since its last permit, which is what pays for a commit.
    pub unpaid_commits: u32,
    /// The values of the steps that it has committed.
    pub written_bytes: usize,
    at_work: Vec<AtWork>,
    permits: u32,
}

impl Stepping {
    pub fn permit(&mut self, PermitRequest { step, timeout_ms, is_marked, has_undo, .. }: PermitRequest, now: Instant) {
        let paid_commits = std::mem::take(&mut self.unpaid_commits);
        self.permits = self.permits.saturating_add(1);
        self.at_work.push(AtWork {
            step,
            timeout_ms,
            deadline: (!is_marked).then(|| now + timeout_ms),
            paid_commits,
            has_undo,
        });
    }

    pub fn began(&mut self, step: StepId, now: Instant) {
        for work in self.at_work.iter_mut().filter(|work| work.step == step) {
            work.deadline = Some(now + work.timeout_ms);
        }
    }

    /// Takes back the permit of a step that still waits for its mark, as if it had never had one. Gives whether it did.
    pub fn take_back(&mut self, step: StepId) -> bool {
        let unbegun = self.at_work.extract_if(.., |work| work.step == step && work.deadline.is_none()).next();
        let Some(work) = unbegun else { return false };
        self.permits = self.permits.saturating_sub(1);
        self.unpaid_commits = self.unpaid_commits.saturating_add(work.paid_commits);
        true
    }

    /// Gives whether it was at work.
    pub fn ended(&mut self, step: StepId) -> bool {
        self.requests.retain(|request| request.step != step);
        self.at_work.extract_if(.., |work| work.step == step).count() > 0
    }

    /// Ends a step whose time has run out, and gives it with its timeout.
    pub fn take_overdue(&mut self, now: Instant) -> Option<(StepId, u64)> {
        let overdue = self.at_work.extract_if(.., |work| work.deadline.is_some_and(|moment| now >= moment)).next();
        overdue.map(|work| (work.step, work.timeout_ms))
    }

    /// Its handler has been stopped.
    pub fn clear(&mut self) {
        *self = Self { written_bytes: self.written_bytes, permits: self.permits, ..Self::default() };
    }

    pub fn deadlines(&self) -> impl Iterator<Item = Instant> {
        self.at_work.iter().filter_map(|work| work.deadline)
    }

    pub fn steps_at_work(&self) -> usize {
        self.at_work.len()
    }

    /// Whether a step is at work whose undo may start once the job's lease ends.
    pub fn may_be_undone(&self) -> bool {
        self.at_work.iter().any(|work| work.has_undo)
    }

    /// Until then, what the job's start has reserved is for its first step.
    pub fn has_had_permit(&self) -> bool {
        self.permits > 0
    }

    /// Whether its handler waits for a step, so that the job's own timeout does not count.
    pub fn is_busy(&self) -> bool {
        self.is_committing || !self.requests.is_empty() || !self.at_work.is_empty()
    }

    pub fn only_commits(&self) -> bool {
        self.is_committing && self.requests.is_empty() && self.at_work.is_empty()
    }

    /// Whether none of its steps can do anything until the run answers it.
    pub fn waits_for_the_run(&self) -> bool {
        self.is_busy() && self.deadlines().next().is_none()
    }

    pub fn waits_for_mark(&self) -> bool {
        self.is_committing && self.at_work.iter().any(|work| work.deadline.is_none())
    }
}
