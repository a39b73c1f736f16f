//! The overview in Prometheus's text format.

use super::{
    Answer, Response,
    overview::{COUNT_CAP, Overview},
};
use crate::Queue;

/// For jobs that are not ready. A scraper reads them day and night, so it gets fewer than the dashboard.
const BACKGROUND_CAP: u64 = 500;

pub async fn respond(queue: &Queue) -> Answer {
    let overview = Overview::read(queue, BACKGROUND_CAP).await?;
    let total = |name| Some(overview.total(name));
    let cap = |state: &str| if ["ready", "running"].contains(&state) { COUNT_CAP } else { BACKGROUND_CAP };
    let depths = overview.counts.iter().map(|(state, found)| (&**state, found.as_u64().unwrap_or(0).min(cap(state))));
    let outcomes = ["succeeded", "retried", "failed", "unknown"].map(|outcome| (outcome, overview.total(outcome)));
    let unhandled = overview.unhandled_kinds.iter().map(|kind| (kind.as_str(), 1));
    let oldest_due_s = overview.oldest_due_ms.unwrap_or(0) / 1000;
    let last_tick_s = overview.health.last_tick_at.map(|ms| ms / 1000);

    let families = [
        plain("healthy", "1 if /health is ok.", Some((overview.health.status == "ok").into())),
        plain("last_tick_timestamp_seconds", "When the last tick began.", last_tick_s),
        labelled("jobs", "Jobs in each state, up to 1000 ready or running and 500 of the rest.", "state", depths),
        plain("oldest_due_age_seconds", "The longest wait of a job that could run.", Some(oldest_due_s)),
        labelled("outcomes_total", "Attempts, by how they ended.", "outcome", outcomes),
        plain("lost_leases_total", "Jobs that a run lost while it held them.", total("lost_leases")),
        plain("reclaimed_total", "Jobs taken over after a lease lapsed.", total("reclaimed")),
        plain("uncertain_writes_total", "Batches whose outcome had to be looked up.", total("uncertain_writes")),
        plain("dead_runs", "Runs of the last hour that never ended.", Some(overview.dead_runs())),
        plain("unhandled_kinds", "Kinds with ready jobs and no handler here.", Some(unhandled.len() as u64)),
        labelled("unhandled_kind", "1 for each such kind.", "kind", unhandled),
        plain("rows_written_today", "Rows that runs have written since midnight UTC.", total("written_today")),
        plain("rows_written_allowance", "D1Q_DAILY_WRITES.", queue.settings.daily_writes),
    ];
    Ok(Response::new(200, "text/plain; version=0.0.4; charset=utf-8", families.concat()))
}

fn plain(name: &str, help: &str, value: Option<u64>) -> String {
    value.map(|value| format!("{}d1q_{name} {value}\n", heading(name, help))).unwrap_or_default()
}

fn labelled<'a>(name: &str, help: &str, label: &str, samples: impl IntoIterator<Item = (&'a str, u64)>) -> String {
    let lines = samples.into_iter().map(|(text, value)| {
        let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        format!("d1q_{name}{{{label}=\"{text}\"}} {value}\n")
    });
    std::iter::once(heading(name, help)).chain(lines).collect()
}

fn heading(name: &str, help: &str) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    format!("# HELP d1q_{name} {help}\n# TYPE d1q_{name} {kind}\n")
}
