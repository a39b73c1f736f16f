//! The state of the whole queue, in one call.

pub mod activity;
pub mod claims;
pub mod counts;
pub mod kinds;
pub mod snapshot;
pub mod trend;

use serde::{Deserialize, Serialize};

use super::{Answer, Response};
use crate::{
    Queue,
    store::{Batch, query},
};
use activity::Minute;
use claims::{BusyRunner, Claims};
use counts::Counts;
use kinds::KindCounts;
use snapshot::{Snapshot, Totals};
use trend::Span;

pub const COUNT_CAP: u64 = 1000;
const QUEUES: u64 = 100;
const RUNS: u64 = 300;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Overview {
    now: u64,
    health: &'static str,
    last_tick_at: Option<u64>,
    paused: bool,
    oldest_due_ms: Option<u64>,
    counts: Counts,
    claims: Claims,
    totals: Totals,
    writes: Writes,
    dead_runs: u64,
    unhandled_kinds: Vec<String>,
    activity: Vec<Minute>,
    /// The last hour had more runs than were read.
    more_runs: bool,
    kinds: Vec<KindCounts>,
    trend: Vec<Span>,
    runners: Vec<BusyRunner>,
    causes: Causes,
}

/// In rows.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Writes {
    today: u64,
    allowance: Option<u64>,
}

/// What is stopping jobs.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Causes {
    configuration: Option<String>,
    run_error: Option<String>,
    runner_error: Option<String>,
    /// Runs that died in the last 15 minutes.
    recent_deaths: u64,
    lagging_job: Option<i64>,
    overdue_schedule: Option<String>,
    bad_schedules: u64,
    paused_queues: Vec<String>,
}

#[derive(Deserialize)]
struct PausedQueue {
    name: String,
}

pub async fn respond(queue: &Queue) -> Answer {
    let mut batch = Batch::default();
    let (kinds, spans) = (batch.read(kinds::counts()), batch.read(trend::spans()));
    let paused = batch.read::<PausedQueue>(query!(paused_queues, rows = QUEUES).into());
    let (snapshot, reply) = Snapshot::read_after(batch, queue, COUNT_CAP).await?;
    let Snapshot { health, found, held, totals, oldest_due_ms, unhandled_kinds, bad_schedules, activity } = snapshot;
    let claims = Claims::of(&held);
    let overview = Overview {
        now: health.now,
        health: health.status,
        last_tick_at: health.last_tick_at,
        paused: queue.settings.paused,
        oldest_due_ms,
        counts: Counts::new(found, claims, COUNT_CAP),
        claims,
        totals,
        writes: Writes { today: totals.written_today, allowance: queue.settings.daily_writes },
        dead_runs: activity.dead_runs(),
        unhandled_kinds,
        activity: activity.minutes(),
        more_runs: activity.is_cut_short(),
        kinds: kinds::with_work(kinds.all(&reply)?, &held),
        trend: spans.all(&reply)?.into_iter().map(Span::from).collect(),
        runners: claims::busy_runners(&held),
        causes: Causes {
            configuration: queue.check_for_ticks().err().map(|error| error.to_string()),
            run_error: health.run_error,
            runner_error: health.runner_error,
            recent_deaths: activity.recent_deaths(),
            lagging_job: health.lagging_job,
            overdue_schedule: health.overdue_schedule,
            bad_schedules,
            paused_queues: paused.all(&reply)?.into_iter().map(|queue| queue.name).collect(),
        },
    };
    Ok(Response::json(200, &overview))
}
