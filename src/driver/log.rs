//! A run's log lines. Each is one JSON object, so no user's text can pass for another line.

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::runtime::{Level, Runtime};
use crate::{
    engine::{Notice, Run},
    model::{Error, Instant, KindCounts, Report, Source},
    text,
};

pub fn run(runtime: &dyn Runtime, id: &str, source: Source, began_at: Instant, run: &Run, error: Option<&Error>) {
    #[derive(Serialize)]
    struct Line<'a> {
        event: &'a str,
        run: &'a str,
        source: &'a str,
        ms: u64,
        #[serde(flatten)]
        report: Report,
        #[serde(skip_serializing_if = "KindCounts::is_empty")]
        kinds: &'a KindCounts,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    }
    let level = if error.is_some() { Level::Error } else { Level::Info };
    let ms = runtime.now() - began_at;
    let (report, kinds) = (run.report(), run.kind_counts());
    let line =
        Line { event: "run", run: id, source: source.name(), ms, report, kinds, error: error.map(Error::to_string) };
    runtime.log(level, &text::json(&line));
}

#[inline(never)]
pub fn problem(runtime: &dyn Runtime, event: &str, fields: &[(&str, &str)]) {
    let line: Json = fields.iter().copied().chain([("event", event)]).collect();
    runtime.log(Level::Error, &line.to_string());
}

#[inline(never)]
pub fn notice(runtime: &dyn Runtime, notice: &Notice) {
    let line = match notice {
        // Its payload may be private, and stays out.
        Notice::JobEnded { job, state, error } => json!({
            "event": "job_failed", "job": job.ticket.job_id, "kind": job.kind, "queue": job.queue,
            "state": state.name(), "error": error,
        }),
        Notice::ScheduleTaken { name } => return problem(runtime, "schedule_taken", &[("name", name)]),
        Notice::ScheduleRejected { name, error } => {
            return problem(runtime, "schedule_rejected", &[("name", name), ("error", error)]);
        }
    };
    runtime.log(Level::Error, &line.to_string());
}
