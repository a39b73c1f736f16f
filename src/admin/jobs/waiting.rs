//! Why a pending job has not run.

use serde::Deserialize;

use crate::Queue;

/// What `describe.sql` found around a pending job.
#[derive(Deserialize)]
pub struct Circumstances {
    claim: Option<String>,
    delay: Option<String>,
    line: Option<i64>,
    failed_member: Option<i64>,
    pending_member: Option<i64>,
    queue: Option<String>,
    writes_left: u64,
}

impl Circumstances {
    /// The first reason that holds, and the job to blame.
    pub fn reason(&self, queue: &Queue, kind: &str) -> (&str, Option<i64>) {
        let when = |holds: bool, reason| holds.then_some((reason, None));
        let behind = |job: Option<i64>, reason| job.map(|job| (reason, Some(job)));
        let reasons = [
            when(self.claim.as_deref() == Some("running"), "running"),
            self.delay.as_deref().map(|reason| (reason, None)),
            behind(self.line, "serial_line"),
            // This one needs a person, so it goes before the one that will pass.
            behind(self.failed_member, "group_failed"),
            behind(self.pending_member, "group_pending"),
            when(queue.settings.paused, "paused"),
            when(self.queue.as_deref() == Some("queue_paused"), "queue_paused"),
            when(queue.handler(kind).is_none(), "no_handler"),
            when(self.writes_left == 0, "daily_writes"),
            self.queue.as_deref().map(|reason| (reason, None)),
            self.claim.as_deref().map(|reason| (reason, None)),
        ];
        reasons.into_iter().flatten().next().unwrap_or(("ready", None))
    }
}

pub fn detail(reason: &str) -> &'static str {
    match reason {
        "running" => "A run holds it now.",
        "scheduled" => "Its time has not come.",
        "retry_backoff" => "Its last attempt failed, and the next is not yet due.",
        "crash_backoff" => "A run died while it ran, and the next try is not yet due.",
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
