//! Why a pending job has not run.

use serde::{Deserialize, Serialize};

use super::job::CurrentStep;
use crate::{
    Queue,
    db::flag,
    model::step::{Sort, StepState},
    text,
};

/// What `describe.sql` found around a pending job.
#[derive(Deserialize)]
pub struct Circumstances {
    claim: Option<String>,
    delay: Option<String>,
    #[serde(deserialize_with = "flag")]
    has_other_waits: bool,
    #[serde(deserialize_with = "flag")]
    has_due_undos: bool,
    undo: Option<i64>,
    line: Option<i64>,
    failed_member: Option<i64>,
    pending_member: Option<i64>,
    closure: Option<Closure>,
    writes_left: u64,
}

/// Why the job's queue starts nothing now.
#[derive(Deserialize)]
struct Closure {
    reason: String,
    /// The name of the row of `d1q_queues` that says so.
    row: String,
}

/// It is empty unless the job is pending.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Wait {
    #[serde(skip_serializing_if = "Option::is_none")]
    waiting_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    waiting_detail: Option<String>,
    /// The job to blame.
    #[serde(skip_serializing_if = "Option::is_none")]
    blocked_by: Option<i64>,
    /// The row of `d1q_queues` to blame.
    #[serde(skip_serializing_if = "Option::is_none")]
    limited_by: Option<String>,
}

impl CurrentStep {
    fn wait(&self) -> (&'static str, String) {
        match (self.sort, self.child_id) {
            (Sort::Sleep, _) => ("sleeping", "sleeps".into()),
            (Sort::Do, _) => ("step_backoff", "failed, and its next attempt is not yet due".into()),
            (Sort::Event, _) => {
                ("awaiting_event", format!("waits for an event of type {}", text::json(&self.event_type)))
            }
            (Sort::Call, Some(child)) => ("awaiting_child", format!("waits for its child, job {child}")),
            (Sort::Call, None) => {
                ("awaiting_child", "called a child that has ended, so the job will soon go on".into())
            }
        }
    }
}

impl Circumstances {
    pub fn explain(&self, queue: &Queue, kind: &str, step: Option<&CurrentStep>) -> Wait {
        let (reason, blocker) = self.reason(queue, kind);
        let closure = self.closure.as_ref().filter(|closure| closure.reason == reason);
        let limited_by = closure.map(|closure| closure.row.as_str());
        let detail = match limited_by.filter(|row| row.ends_with('*')) {
            Some(pattern) => format!("{} That comes from the pattern {}.", detail(reason), text::json(&pattern)),
            None => detail(reason).into(),
        };
        let wait = |reason: &str, detail, blocked_by| Wait {
            waiting_reason: Some(reason.into()),
            waiting_detail: Some(detail),
            blocked_by,
            limited_by: limited_by.map(Into::into),
        };
        let Some(step) = step.filter(|_| reason != "undoing") else { return wait(reason, detail, blocker) };
        let name = text::json(&step.name);
        if matches!(reason, "scheduled" | "parked") && step.state == StepState::Waiting {
            let (reason, what) = step.wait();
            let others = if self.has_other_waits { " Other steps wait too." } else { "" };
            let detail = format!("Its step {name} {what}.{others}");
            return wait(reason, detail, step.child_id);
        }
        let place = if matches!(step.state, StepState::Succeeded | StepState::Abandoned) { "past" } else { "at" };
        wait(reason, format!("{detail} It is {place} its step {name}."), blocker)
    }

    /// The first reason that holds, and the job to blame.
    fn reason(&self, queue: &Queue, kind: &str) -> (&str, Option<i64>) {
        let when = |holds: bool, reason| holds.then_some((reason, None));
        let behind = |job: Option<i64>, reason| job.map(|job| (reason, Some(job)));
        let closed_by = self.closure.as_ref().map(|closure| closure.reason.as_str());
        let reasons = [
            when(self.claim.as_deref() == Some("running"), "running"),
            behind(self.undo, "undoing"),
            when(self.has_due_undos, "undoing"),
            self.delay.as_deref().map(|reason| (reason, None)),
            behind(self.line, "serial_line"),
            // This one needs a person, so it goes before the one that will pass.
            behind(self.failed_member, "group_failed"),
            behind(self.pending_member, "group_pending"),
            when(queue.settings.paused, "paused"),
            when(closed_by == Some("queue_paused"), "queue_paused"),
            when(queue.handler(kind).is_none(), "no_handler"),
            when(self.writes_left == 0, "daily_writes"),
            closed_by.map(|reason| (reason, None)),
            self.claim.as_deref().map(|reason| (reason, None)),
        ];
        reasons.into_iter().flatten().next().unwrap_or(("ready", None))
    }
}

fn detail(reason: &str) -> &'static str {
    match reason {
        "running" => "A run holds it now.",
        "scheduled" => "Its time has not come.",
        "parked" => "It has no time at which to run. A retry makes it due.",
        "retry_backoff" => "Its last attempt failed, and the next is not yet due.",
        "crash_backoff" => "A run died while it ran, and the next try is not yet due.",
        "undoing" => {
            "What it did must be taken back before it runs again. An undo or an earlier child has yet to succeed."
        }
        "serial_line" => "Another job with its serial_key must end first.",
        "group_failed" => "A member of its after_group is failed or unknown. Retry, resolve or cancel that job.",
        "group_pending" => "A member of its after_group is still pending.",
        "paused" => "D1Q_PAUSED is true, so nothing runs.",
        "queue_paused" => "Its queue is paused.",
        "no_handler" => "This Worker has no handler for its kind. It waits for one that does.",
        "daily_writes" => "Today's D1Q_DAILY_WRITES are spent. Claiming resumes at midnight UTC.",
        "max_running" => "Its queue is already running max_running jobs.",
        "rate_limit" => "Its queue has spent this period's rate_limit.",
        "lapsed_claim" => "The run that held it has died or stalled. The next run takes it over.",
        _ => "It is due, and starts when a run reaches it.",
    }
}
