//! A run's counts and log lines. Each line is one JSON object, so no user's text can pass for another line.

use serde::Serialize;
use serde_json::json;

use super::{ledger::Ledger, outbox::Item};
use crate::{
    Error, Level, Runtime,
    store::settle::{Ending, Verdict},
};

macro_rules! report {
    ($($(#[$doc:meta])* $count:ident,)*) => {
        /// What a run did.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
        #[non_exhaustive]
        pub struct Report {
            $($(#[$doc])* pub $count: u64,)*
        }

        impl Report {
            /// What has been counted since `earlier`.
            pub(super) fn since(&self, earlier: &Self) -> Self {
                Self { $($count: self.$count.saturating_sub(earlier.$count),)* }
            }

            pub(super) fn from_json(counts: &serde_json::Value) -> Self {
                let count = |name| counts.get(name).and_then(serde_json::Value::as_u64).unwrap_or(0);
                Self { $($count: count(stringify!($count)),)* }
            }

            pub(crate) fn plus(&self, other: &Self) -> Self {
                Self { $($count: self.$count.saturating_add(other.$count),)* }
            }
        }
    };
}

report! {
    /// Jobs claimed.
    claimed,
    /// Of those, jobs taken over from a run whose lease had lapsed.
    reclaimed,
    /// Jobs that succeeded.
    succeeded,
    /// Checkpoints committed.
    continued,
    /// Jobs that will be tried again.
    retried,
    /// Jobs that failed for good.
    failed,
    /// Jobs that ended `unknown`.
    unknown,
    /// Jobs given back with no attempt spent, lost ones included.
    handed_back,
    /// Jobs that were reclaimed, cancelled, edited or deleted while this run held them.
    lost_leases,
    /// Batches whose outcome had to be looked up.
    uncertain_writes,
    /// Calls to D1, apart from the handlers' own.
    calls,
    /// Rows read by those calls.
    rows_read,
    /// Rows written by those calls.
    rows_written,
}

pub fn add(count: &mut u64, more: usize) {
    *count = count.saturating_add(more as u64);
}

impl Report {
    pub(super) fn count(&mut self, verdict: &Verdict) {
        let count = match verdict {
            Verdict::Succeed { .. } => &mut self.succeeded,
            Verdict::Checkpoint { .. } => &mut self.continued,
            Verdict::Retry { .. } | Verdict::CountCrash { .. } => &mut self.retried,
            Verdict::End { state: Ending::Failed, .. } => &mut self.failed,
            Verdict::End { state: Ending::Unknown, .. } => &mut self.unknown,
        };
        add(count, 1);
    }
}

pub fn log_run(runtime: &dyn Runtime, ledger: &Ledger, report: &Report, error: Option<&Error>) {
    if let Some(Error::UnknownWrite { operation, cause }) = error {
        runtime.log(
            Level::Error,
            &json!({ "event": "unknown_write", "operation": operation, "error": cause }).to_string(),
        );
    }
    #[derive(Serialize)]
    struct Line<'a> {
        event: &'a str,
        run: &'a str,
        source: &'a str,
        ms: u64,
        #[serde(flatten)]
        report: &'a Report,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    }
    let level = if error.is_some() { Level::Error } else { Level::Info };
    let (run, source, ms) = (&*ledger.run, ledger.source.name(), runtime.now_ms().saturating_sub(ledger.began_at));
    let line = Line { event: "run", run, source, ms, report, error: error.map(Error::to_string) };
    runtime.log(level, &crate::text::json(&line));
}

/// Logs a job that has ended badly. Its payload may be private, and stays out.
pub fn log_if_ended(runtime: &dyn Runtime, item: &Item) {
    if let Verdict::End { state, error, .. } = item.verdict {
        let job = &item.job.claimed;
        let line = json!({
            "event": "job_failed", "job": job.ticket.job_id, "kind": job.kind, "queue": job.queue,
            "state": state.name(), "error": error,
        });
        runtime.log(Level::Error, &line.to_string());
    }
}
