//! One word on whether the queue is working, from a few rows.

use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Request, Response, calls, databases};
use crate::{
    Error, Queue,
    db::Reply,
    driver::log,
    store::{Batch, Rows, flag, query},
};

pub const DEFAULT_MAX_LAG_MS: u64 = 900_000;
/// Cron fires once a minute at best, and can be late.
const MIN_SILENCE_MS: u64 = 180_000;
const DEATHS: usize = 3;
/// For how long a death is news, however well other runs do.
pub const RECENT_MS: u64 = 900_000;
/// A death shows only once its lease has lapsed, so this must reach back past the ticks of the longest lease, an hour.
const RUNS: u32 = 70;

pub async fn respond(queue: &Queue, request: &Request) -> Answer {
    // Other parameters pass, since monitors add their own.
    let max_lag_s = request.parameters().number("max_lag_s", 0..=1_000_000_000)?;
    let max_lag_ms = max_lag_s.map_or(DEFAULT_MAX_LAG_MS, |seconds| seconds.saturating_mul(1000));
    let queues = queue.in_each_database();
    let read = databases::read_each(&queues, |queue| status(queue, max_lag_ms).boxed_local()).await;
    let mut status = "ok";
    for (queue, read) in queues.iter().zip(read) {
        let word = read.unwrap_or_else(|error| {
            // Anyone can read the answer, so the cause goes to the log.
            log::problem(&*queue.runtime, "health_failed", &[("error", &error.to_string())]);
            "database"
        });
        if status == "ok" {
            status = word;
        }
    }
    Ok(answer(status))
}

pub fn answer(status: &str) -> Response {
    Response::json(if status == "ok" { 200 } else { 503 }, &json!({ "status": status }))
}

async fn status(queue: &Queue, max_lag_ms: u64) -> Result<&'static str, Error> {
    if queue.settings.paused {
        return Ok("paused");
    }
    let mut batch = Batch::default();
    let readings = Readings::add_to(&mut batch, queue, max_lag_ms);
    Ok(readings.health(&calls::read(queue, &batch).await?)?.status)
}

pub struct Health {
    pub status: &'static str,
    pub now: u64,
    pub last_tick_at: Option<u64>,
    /// The error that ended the latest run to have stopped, if one did.
    pub run_error: Option<String>,
    pub runner_error: Option<String>,
    pub overdue_schedule: Option<String>,
    /// The job that has waited longest, if that is too long.
    pub lagging_job: Option<i64>,
}

/// The rows by which health is judged.
pub struct Readings {
    vitals: Rows<Vitals>,
    runs: Rows<Run>,
    max_lag_ms: u64,
}

impl Readings {
    pub fn add_to(batch: &mut Batch, queue: &Queue, max_lag_ms: u64) -> Self {
        let vitals = batch.read(query!(vitals, daily_writes = queue.settings.daily_writes, max_lag_ms).into());
        Self { vitals, runs: batch.read(query!(newest_runs, runs = RUNS).into()), max_lag_ms }
    }

    pub fn health(&self, reply: &Reply) -> Result<Health, Error> {
        let (vitals, runs) = (self.vitals.only(reply)?, self.runs.all(reply)?);
        let Vitals { now, runner_error, overdue_schedule, .. } = vitals;
        // The totals hear of a tick only in its second batch.
        let ticks = runs.iter().filter(|run| run.is_tick).map(|run| run.started_at);
        let last_tick_at = ticks.chain(vitals.last_tick_at).max();
        let run_error = runs.iter().find(|run| run.ended_at.is_some() || run.is_dead).and_then(|run| run.error.clone());
        let (is_dying, is_lagging) = (keep_dying(&runs, vitals.any_claims), vitals.longest_wait_ms > self.max_lag_ms);
        let status = match last_tick_at {
            _ if is_dying && run_error.is_some() => "failing",
            None => "never",
            Some(moment) if now.saturating_sub(moment) > self.max_lag_ms.max(MIN_SILENCE_MS) => "stopped",
            _ if is_dying || jobs_keep_killing(&runs, now) => "dying",
            _ if vitals.lacks_writes => "writes",
            _ if is_lagging => "lagging",
            _ if overdue_schedule.is_some() => "schedules",
            _ if runner_error.is_some() => "runners",
            _ => "ok",
        };
        let lagging_job = vitals.longest_waiting_id.filter(|_| is_lagging);
        Ok(Health { status, now, last_tick_at, run_error, runner_error, overdue_schedule, lagging_job })
    }
}

/// Counts deaths since the last recovery. A run that is silent within its lease may be busy with a long job, and
/// proves nothing. Nor does one that ends idle while a dead run's jobs are still under its lease, since it has not met
/// what killed that run.
fn keep_dying(newest_first: &[Run], any_claims: bool) -> bool {
    let (mut dead, mut leased_until) = (0_usize, 0);
    for run in newest_first.iter().rev() {
        if run.ended_at.is_some() {
            if run.has_claimed || run.started_at > leased_until || !any_claims {
                dead = 0;
            }
        } else {
            dead = dead.saturating_add(run.is_dead.into());
            leased_until = leased_until.max(run.alive_until);
        }
    }
    dead >= DEATHS
}

/// A job that was at work when a run died is next run alone, so the deaths that follow are its own. Other runs may end
/// well all the while, which is no recovery.
fn jobs_keep_killing(runs: &[Run], now: u64) -> bool {
    let recent = runs.iter().filter(|run| now.saturating_sub(run.ended_at.unwrap_or(run.alive_until)) <= RECENT_MS);
    recent.map(|run| run.lone_crashes).fold(0, usize::saturating_add) >= DEATHS
}

#[derive(Deserialize)]
struct Vitals {
    now: u64,
    last_tick_at: Option<u64>,
    /// What the last tick's survey found.
    longest_wait_ms: u64,
    longest_waiting_id: Option<i64>,
    runner_error: Option<String>,
    overdue_schedule: Option<String>,
    /// A job is due, and the day's writes are spent.
    #[serde(deserialize_with = "flag")]
    lacks_writes: bool,
    #[serde(deserialize_with = "flag")]
    any_claims: bool,
}

#[derive(Deserialize)]
struct Run {
    #[serde(deserialize_with = "flag")]
    is_tick: bool,
    started_at: u64,
    alive_until: u64,
    ended_at: Option<u64>,
    /// The deaths of other runs that it has traced to one job.
    lone_crashes: usize,
    #[serde(deserialize_with = "flag")]
    has_claimed: bool,
    #[serde(deserialize_with = "flag")]
    is_dead: bool,
    error: Option<String>,
}
