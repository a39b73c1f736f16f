//! Shows schedules, and pauses and runs them.

pub mod answers;

use serde::Deserialize;

use super::{Answer, Problem, Request, Response, calls, response, seen};
use crate::{
    Queue,
    model::Calendar,
    store::{Batch, Query, query, schedule},
};
use answers::{Firing, Schedule, Schedules};

const PAGE: usize = 50;

#[derive(Deserialize)]
struct Found {
    cron: String,
    timezone: String,
    timing: String,
    now: i64,
    defect: Option<String>,
}

#[derive(Deserialize)]
struct Made {
    id: i64,
}

pub async fn list(queue: &Queue, request: &Request) -> Answer {
    let first = request.parameters().only(&["cursor"])?.cursor()?;
    let mut schedules = calls::rows(queue, describe(first.as_deref(), PAGE + 1)).await?;
    let next_cursor = schedules.get(PAGE).map(|next| response::cursor(&next.name));
    schedules.truncate(PAGE);
    schedules.iter_mut().for_each(Schedule::recheck);
    Ok(Response::json(200, &Schedules { schedules, next_cursor }))
}

pub async fn show(queue: &Queue, name: &str) -> Answer {
    Ok(Response::json(200, &named(calls::rows(queue, describe_one(name)).await?.pop(), name)?))
}

pub async fn change(queue: &Queue, request: &Request, name: &str) -> Answer {
    let paused = request.fields()?.only(&["paused", "seen"])?.switch("paused")?;
    let paused = paused.ok_or_else(|| Problem::invalid("paused must be true or false"))?;
    let found = calls::rows(queue, find(name)).await?.pop().ok_or_else(no_schedule)?;
    let next_at = Calendar::new(&found.cron, &found.timezone, found.now).and_then(|calendar| calendar.next()).ok();

    let mut batch = guarded(request, name)?;
    batch.push(schedule::set_paused(name, paused, &found.timing, next_at));
    let described = batch.read(describe_one(name));
    let row = described.optional(&calls::write(queue, &batch).await?)?;
    Ok(Response::json(200, &named(row, name)?))
}

pub async fn run(queue: &Queue, request: &Request, name: &str) -> Answer {
    let mut batch = guarded(request, name)?;
    let made = batch.read(Query::<Made>::from(schedule::fire_now(name, &queue.defaults())));
    let (found, described) = (batch.read(find(name)), batch.read(describe_one(name)));
    let reply = calls::write(queue, &batch).await?;
    if let Some(defect) = found.optional(&reply)?.ok_or_else(no_schedule)?.defect {
        return Err(Problem::new(409, "wrong_state", format!("the schedule cannot make a job: {defect}")));
    }
    let job_id = made.optional(&reply)?.map(|made| made.id);
    let answer = Firing { is_new: job_id.is_some(), job_id, schedule: named(described.optional(&reply)?, name)? };
    Ok(Response { wakes: answer.is_new && !queue.settings.paused, ..Response::json(202, &answer) })
}

/// A batch that fails unless the schedule is as the sender saw it.
fn guarded(request: &Request, name: &str) -> Result<Batch, Problem> {
    let mut batch = Batch::default();
    if let Some(seen) = seen::read(request, &["cron", "timezone", "kind", "queue"])? {
        batch.push(query!(require_seen_schedule, name, seen, label = seen::LABEL));
    }
    Ok(batch)
}

/// Gives the schedule after `name` if there is none by that name, so its row goes through [`named`].
fn describe_one(name: &str) -> Query<Schedule> {
    describe(Some(name), 1)
}

fn named(row: Option<Schedule>, name: &str) -> Result<Schedule, Problem> {
    let mut schedule = row.filter(|schedule| schedule.name == name).ok_or_else(no_schedule)?;
    schedule.recheck();
    Ok(schedule)
}

fn find(name: &str) -> Query<Found> {
    query!(find_schedule, name).into()
}

fn describe(first: Option<&str>, rows: usize) -> Query<Schedule> {
    query!(list_schedules, first, rows).into()
}

fn no_schedule() -> Problem {
    Problem::new(404, "not_found", "no schedule has this name")
}
