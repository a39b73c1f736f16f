//! What runners and their dispatcher read, and what a runner does about its own dead runs.

use serde::Deserialize;

use super::{Batch, Query, Rows, claim::Ask, query};
use crate::{
    db::{Reply, Statement},
    model::{DeadRun, Error},
    text,
};

/// Lets other runs have the jobs of a run that is known to be over.
pub fn bury(DeadRun { id, was_deployed }: &DeadRun) -> [Statement; 2] {
    let (run, was_deployed) = (id.as_str(), *was_deployed);
    [query!(lapse_claims, run, was_deployed), query!(end_dead_run, run, was_deployed)]
}

#[derive(Deserialize)]
pub struct NextDue {
    pub due_in_ms: Option<i64>,
    pub period_in_ms: Option<i64>,
    /// How long runners have been at work today, and how much of the day is left.
    pub runner_ms: u64,
    pub day_left_ms: u64,
}

pub fn next_due(kinds: &[&str], with_leases: bool, uses_directory: bool) -> Query<NextDue> {
    query!(next_due, kinds = text::json(&kinds), with_leases, uses_directory).into()
}

#[derive(Deserialize)]
pub struct Crowd {
    queues: Option<String>,
}

impl Crowd {
    /// If every other runner is full, the queues whose jobs they hold.
    pub fn queues(self) -> Option<Vec<String>> {
        serde_json::from_str(&self.queues?).ok()
    }
}

pub fn crowd(run: &str, runners: u32, slots: usize) -> Query<Crowd> {
    query!(crowd, run, runners, slots).into()
}

pub fn locate() -> Statement {
    query!(locate)
}

/// What the dispatcher reads.
pub struct Survey {
    pub startable: usize,
    /// The numbers of the runners that hold jobs which are no longer pending.
    pub holding_cancelled: Vec<u32>,
}

pub struct SurveyRows {
    startable: Option<Rows<Startable>>,
    holding_cancelled: Rows<Holder>,
}

#[derive(Deserialize)]
struct Startable {
    jobs: usize,
}

#[derive(Deserialize)]
struct Holder {
    runner: u32,
}

/// It counts up to `jobs` of `kinds`, as a run that held nothing would find them.
pub fn survey(batch: &mut Batch, kinds: &[String], jobs: usize, daily_writes: u64) -> SurveyRows {
    let startable = (jobs > 0).then(|| batch.read(count_startable(kinds, jobs, daily_writes)));
    SurveyRows { startable, holding_cancelled: batch.read(query!(holding_cancelled).into()) }
}

impl SurveyRows {
    pub fn read(&self, reply: &Reply) -> Result<Survey, Error> {
        let startable = self.startable.as_ref().map(|rows| rows.only(reply)).transpose()?.map_or(0, |row| row.jobs);
        let holding_cancelled = self.holding_cancelled.all(reply)?.into_iter().map(|row| row.runner).collect();
        Ok(Survey { startable, holding_cancelled })
    }
}

fn count_startable(kinds: &[String], jobs: usize, daily_writes: u64) -> Query<Startable> {
    let Ask { time_left_ms, is_wake, last_queue, limited_ahead, ahead_ms, .. } = Ask::default();
    query!(
        count_startable,
        kinds = text::json(&kinds),
        jobs,
        lanes = jobs,
        uses_directory = false,
        limited_jobs = jobs,
        limited_ahead,
        ahead_ms,
        // So many that every claim counts against `max_running`.
        most_at_once = 1_u64 << 50,
        bytes = 1_u64 << 50,
        run = "none",
        daily_writes,
        time_left_ms,
        is_wake,
        last_queue,
        slots_held = "{}",
        slow_queues = "{}",
        timeouts = "{}",
    )
    .into()
}
