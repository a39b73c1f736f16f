//! The state of the whole queue, in one call. The dashboard and the metrics both show it.

pub mod kinds;
mod trend;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{
    Answer, Response,
    calls::{self, Row},
    health::{DEFAULT_MAX_LAG_MS, Health, Readings},
    response,
};
use crate::{
    Error, Queue,
    db::Reply,
    store::{Batch, query, runners},
};

pub const COUNT_CAP: u64 = 1000;
const BAD_SCHEDULES_CAP: u64 = 100;
const QUEUES: u64 = 100;
const RUNS: u64 = 300;
const MINUTE_MS: u64 = 60_000;
const TOTALS: [&str; 7] = ["succeeded", "retried", "failed", "unknown", "lost_leases", "reclaimed", "uncertain_writes"];

pub struct Overview {
    pub health: Health,
    /// Each is over its cap if it stopped early.
    pub counts: Row,
    totals: Row,
    pub oldest_due_ms: Option<u64>,
    pub unhandled_kinds: Vec<String>,
    pub bad_schedules: u64,
    minutes: Vec<Minute>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Minute {
    minute: u64,
    runs: u64,
    dead: u64,
    succeeded: u64,
    retried: u64,
    failed: u64,
    unknown: u64,
}

#[derive(Deserialize)]
struct Oldest {
    since: Option<u64>,
}

#[derive(Deserialize)]
struct Count {
    found: u64,
}

#[derive(Deserialize)]
struct ReadyKind {
    kind: String,
}

#[derive(Deserialize)]
struct PausedQueue {
    name: String,
}

impl Overview {
    /// Counts ready jobs up to [`COUNT_CAP`], and the others up to `cap`.
    pub async fn read(queue: &Queue, cap: u64) -> Result<Self, Error> {
        Ok(Self::read_after(Batch::default(), queue, cap).await?.0)
    }

    /// Shares one call with the queries of `batch`.
    async fn read_after(mut batch: Batch, queue: &Queue, cap: u64) -> Result<(Self, Reply), Error> {
        let readings = Readings::add_to(&mut batch, queue, DEFAULT_MAX_LAG_MS);
        let counts = batch.read(query!(counts, due_cap = COUNT_CAP + 1, cap = cap.saturating_add(1)).into());
        let totals = batch.read(query!(totals).into());
        let oldest = batch.read::<Oldest>(query!(oldest).into());
        let kinds = batch.read::<ReadyKind>(query!(kinds).into());
        let bad_schedules = batch.read::<Count>(query!(bad_schedules, cap = BAD_SCHEDULES_CAP).into());
        let minutes = batch.read(query!(activity, runs = RUNS).into());
        let reply = calls::read(queue, &batch).await?;

        let mut health = readings.health(&reply)?;
        if queue.settings.paused {
            health.status = "paused";
        }
        let kinds = kinds.all(&reply)?.into_iter().map(|ready| ready.kind);
        let overview = Self {
            counts: counts.only(&reply)?,
            totals: totals.optional(&reply)?.unwrap_or_default(),
            oldest_due_ms: oldest.only(&reply)?.since.map(|since| health.now.saturating_sub(since)),
            unhandled_kinds: kinds.filter(|kind| queue.handler(kind).is_none()).collect(),
            bad_schedules: bad_schedules.only(&reply)?.found,
            minutes: minutes.all(&reply)?,
            health,
        };
        Ok((overview, reply))
    }

    pub fn total(&self, name: &str) -> u64 {
        self.totals.get(name).and_then(Json::as_u64).unwrap_or_default()
    }

    pub fn dead_runs(&self) -> u64 {
        self.minutes.iter().map(|minute| minute.dead).sum()
    }

    /// Whether the last hour had more runs than were read.
    fn is_cut_short(&self) -> bool {
        self.minutes.iter().map(|minute| minute.runs).sum::<u64>() >= RUNS
    }

    fn activity(&self) -> Vec<Json> {
        let last = self.health.now / MINUTE_MS;
        // Minutes that were not read are left out, not shown as idle.
        let first_read = self.minutes.first().filter(|_| self.is_cut_short()).map_or(0, |first| first.minute.min(last));
        let entry = |minute: u64| {
            let Minute { succeeded, retried, failed, unknown, .. } =
                self.minutes.iter().find(|found| found.minute == minute).copied().unwrap_or_default();
            let at = minute.saturating_mul(MINUTE_MS);
            json!({ "at": at, "succeeded": succeeded, "retried": retried, "failed": failed, "unknown": unknown })
        };
        (last.saturating_sub(59).max(first_read)..=last).map(entry).collect()
    }
}

pub async fn respond(queue: &Queue) -> Answer {
    let mut batch = Batch::default();
    let (kinds, spans) = (batch.read(kinds::counts()), batch.read(trend::spans()));
    let paused = batch.read::<PausedQueue>(query!(paused_queues, rows = QUEUES).into());
    let runners = batch.read(runners::busy_runners());
    let (overview, reply) = Overview::read_after(batch, queue, COUNT_CAP).await?;
    let runners = runners.all(&reply)?.into_iter().map(|busy| json!({ "runner": busy.runner, "jobs": busy.jobs }));
    let mut counts = overview.counts.clone();
    counts
        .values_mut()
        .for_each(|found| *found = response::count(found.as_u64().unwrap_or_default(), COUNT_CAP).into());
    let mut totals = Row::new();
    totals.extend(TOTALS.map(|name| (name.into(), overview.total(name).into())));
    let body = json!({
        "now": overview.health.now,
        "health": overview.health.status,
        "last_tick_at": overview.health.last_tick_at,
        "paused": queue.settings.paused,
        "oldest_due_ms": overview.oldest_due_ms,
        "counts": counts,
        "totals": totals,
        "writes": { "today": overview.total("written_today"), "allowance": queue.settings.daily_writes },
        "dead_runs": overview.dead_runs(),
        "unhandled_kinds": overview.unhandled_kinds,
        "activity": overview.activity(),
        "more_runs": overview.is_cut_short(),
        "kinds": kinds.all(&reply)?,
        "trend": Vec::from_iter(spans.all(&reply)?.iter().map(trend::Span::to_json)),
        "runners": Vec::from_iter(runners),
        "causes": {
            "configuration": queue.check_for_ticks().err().map(|error| error.to_string()),
            "run_error": overview.health.run_error,
            "runner_error": overview.health.runner_error,
            "lagging_job": overview.health.lagging_job,
            "overdue_schedule": overview.health.overdue_schedule,
            "bad_schedules": overview.bad_schedules,
            "paused_queues": Vec::from_iter(paused.all(&reply)?.into_iter().map(|queue| queue.name)),
        },
    });
    Ok(Response::json(200, &body))
}
