//! Shows schedules, and pauses and runs them.

use serde::Deserialize;
use serde_json::json;

use super::{
    Answer, Problem, Request, Response,
    calls::{self, Row},
    records,
};
use crate::{
    Queue, Statement,
    model::Calendar,
    store::{Batch, Query, query, schedule},
};

#[derive(Deserialize)]
struct Found {
    cron: String,
    timezone: String,
    timing: String,
    now: i64,
    defect: Option<String>,
}

pub async fn list(queue: &Queue, request: &Request) -> Answer {
    let (mut schedules, next_cursor) = records::page(queue, request, describe, "name").await?;
    schedules.iter_mut().for_each(present);
    Ok(Response::json(200, &json!({ "schedules": schedules, "next_cursor": next_cursor })))
}

pub async fn change(queue: &Queue, request: &Request, name: &str) -> Answer {
    let paused = request.fields()?.only(&["paused"])?.switch("paused")?;
    let paused = paused.ok_or_else(|| Problem::invalid("paused must be true or false"))?;
    let found = calls::rows(queue, find(name)).await?.pop().ok_or_else(no_schedule)?;
    let next_at = Calendar::new(&found.cron, &found.timezone, found.now).and_then(|calendar| calendar.next()).ok();

    let mut batch = Batch::default();
    batch.push(schedule::set_paused(name, paused, &found.timing, next_at));
    let described = batch.read(describe_one(name));
    let row = described.optional(&calls::write(queue, &batch).await?)?;
    Ok(Response::json(200, &named(row, name)?))
}

pub async fn run(queue: &Queue, name: &str) -> Answer {
    let mut batch = Batch::default();
    let made = batch.read(Query::<Row>::from(schedule::fire_now(name, &queue.defaults())));
    let (found, described) = (batch.read(find(name)), batch.read(describe_one(name)));
    let reply = calls::write(queue, &batch).await?;
    if let Some(defect) = found.optional(&reply)?.ok_or_else(no_schedule)?.defect {
        return Err(Problem::new(409, "wrong_state", format!("the schedule cannot make a job: {defect}")));
    }
    let is_new = made.optional(&reply)?.is_some();
    let answer = json!({ "is_new": is_new, "schedule": named(described.optional(&reply)?, name)? });
    Ok(Response { wakes: is_new && !queue.settings.paused, ..Response::json(202, &answer) })
}

/// Gives the schedule after `name` if there is none by that name, so its row goes through [`named`].
fn describe_one(name: &str) -> Query<Row> {
    describe(Some(name.into()), 1).into()
}

fn named(row: Option<Row>, name: &str) -> Result<Row, Problem> {
    let mut row = row.filter(|row| row.get("name").is_some_and(|found| found == name)).ok_or_else(no_schedule)?;
    present(&mut row);
    Ok(row)
}

fn find(name: &str) -> Query<Found> {
    query!(find_schedule, name).into()
}

fn describe(first: Option<String>, rows: usize) -> Statement {
    query!(list_schedules, first, rows)
}

fn present(row: &mut Row) {
    for column in ["skip_if_pending", "declared", "paused"] {
        calls::to_boolean(row, column);
    }
    calls::unquote(row, "last_job");
}

fn no_schedule() -> Problem {
    Problem::new(404, "not_found", "no schedule has this name")
}
