//! The overview in Prometheus's text format.

use futures::FutureExt;

use super::{
    Answer, Response, databases,
    overview::{COUNT_CAP, claims::Claims, counts::Found, snapshot::Snapshot},
};
use crate::Queue;

/// For jobs that are not ready. A scraper reads them day and night, so it gets fewer than the dashboard.
const BACKGROUND_CAP: u64 = 500;
const HEALTHY: &str = "1 if /health is ok.";

pub async fn respond(queue: &Queue) -> Answer {
    let queues = queue.in_each_database();
    let overviews = databases::read_each(&queues, |queue| Snapshot::read(queue, BACKGROUND_CAP).boxed_local()).await;
    let mut page = Page::default();
    for (queue, overview) in queues.iter().zip(overviews) {
        page.database = queue.label().map(|name| label("database", name));
        match overview {
            Ok(overview) => describe(&mut page, queue, &overview),
            Err(_) if page.database.is_some() => page.plain("healthy", HEALTHY, Some(0)),
            Err(error) => return Err(error.into()),
        }
    }
    let text = page.families.into_iter().map(|(_, text)| text).collect();
    Ok(Response::new(200, "text/plain; version=0.0.4; charset=utf-8", text))
}

fn describe(page: &mut Page, queue: &Queue, overview: &Snapshot) {
    let (totals, claims) = (overview.totals, Claims::of(&overview.held));
    let Found { ready, scheduled, blocked, failed, unknown } = overview.found;
    let background = [("scheduled", scheduled), ("blocked", blocked), ("failed", failed), ("unknown", unknown)];
    let depths = [("ready", ready.min(COUNT_CAP)), ("running", claims.of_live_runs().min(COUNT_CAP))];
    let depths = depths.into_iter().chain(background.map(|(state, found)| (state, found.min(BACKGROUND_CAP))));
    let held = [("at_work", claims.at_work), ("ahead", claims.ahead), ("stranded", claims.stranded)];
    let outcomes = [
        ("succeeded", totals.succeeded),
        ("retried", totals.retried),
        ("failed", totals.failed),
        ("unknown", totals.unknown),
    ];
    let unhandled = overview.unhandled_kinds.iter().map(|kind| (kind.as_str(), 1));
    let oldest_due_s = overview.oldest_due_ms.unwrap_or(0) / 1000;
    let last_tick_s = overview.health.last_tick_at.map(|ms| ms / 1000);

    page.plain("healthy", HEALTHY, Some((overview.health.status == "ok").into()));
    page.plain("last_tick_timestamp_seconds", "When the last tick began.", last_tick_s);
    page.labelled(
        "jobs",
        "Jobs in each state, up to 1000 ready or running and 500 of the rest. Running is all that live runs hold.",
        "state",
        depths.collect(),
    );
    page.labelled(
        "claims",
        "Held jobs: at work, claimed ahead, or stranded by a dead or silent run.",
        "status",
        held.into(),
    );
    page.plain("oldest_due_age_seconds", "The longest wait of a job that could run.", Some(oldest_due_s));
    page.labelled("outcomes_total", "Attempts, by how they ended.", "outcome", outcomes.into());
    page.plain("lost_leases_total", "Jobs that a run lost while it held them.", Some(totals.lost_leases));
    page.plain("reclaimed_total", "Jobs taken over after a lease lapsed.", Some(totals.reclaimed));
    page.plain("uncertain_writes_total", "Batches whose outcome had to be looked up.", Some(totals.uncertain_writes));
    page.plain("dead_runs", "Runs of the last hour that never ended.", Some(overview.activity.dead_runs()));
    page.plain("unhandled_kinds", "Kinds with ready jobs and no handler here.", Some(unhandled.len() as u64));
    page.labelled("unhandled_kind", "1 for each such kind.", "kind", unhandled.collect());
    page.plain("bad_schedules", "Schedules that will not fire until mended, up to 100.", Some(overview.bad_schedules));
    page.plain("rows_written_today", "Rows that runs have written since midnight UTC.", Some(totals.written_today));
    page.plain("rows_written_allowance", "D1Q_DAILY_WRITES.", queue.settings.daily_writes);
}

/// Prometheus wants the samples of a name together, whichever database they are from.
#[derive(Default)]
struct Page {
    families: Vec<(&'static str, String)>,
    /// The label of the samples now being added.
    database: Option<String>,
}

impl Page {
    fn plain(&mut self, name: &'static str, help: &str, value: Option<u64>) {
        let Some(value) = value else { return };
        let labels = self.database.as_ref().map(|database| format!("{{{database}}}")).unwrap_or_default();
        self.add(name, help, &format!("d1q_{name}{labels} {value}\n"));
    }

    fn labelled(&mut self, name: &'static str, help: &str, key: &str, samples: Vec<(&str, u64)>) {
        let database = self.database.as_ref().map(|database| format!("{database},")).unwrap_or_default();
        let line = |(text, value)| format!("d1q_{name}{{{database}{}}} {value}\n", label(key, text));
        self.add(name, help, &samples.into_iter().map(line).collect::<String>());
    }

    fn add(&mut self, name: &'static str, help: &str, lines: &str) {
        if let Some((_, text)) = self.families.iter_mut().find(|(known, _)| *known == name) {
            return text.push_str(lines);
        }
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        self.families.push((name, format!("# HELP d1q_{name} {help}\n# TYPE d1q_{name} {kind}\n{lines}")));
    }
}

fn label(key: &str, text: &str) -> String {
    format!("{key}=\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
