//! Jobs and reads that several topics use.

use std::time::Duration;

use d1q::{Done, Job, Kind, NewJob, sql};
use serde_json::{Value as Json, json};

use crate::support::World;

pub fn job(kind: &str) -> NewJob {
    NewJob::new(kind, &json!({}))
}

pub fn sleep(ms: u64) -> NewJob {
    NewJob::new("sleep", &json!({ "ms": ms }))
}

pub fn statements(statements: Json) -> NewJob {
    NewJob::new("sql", &json!({ "statements": statements }))
}

/// Inserts `count` jobs, whose `values` may use their place, `i`.
pub fn insert(world: &World, count: u32, columns: &str, values: &str) {
    let places = format!("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})");
    world.sql(&format!("{places} INSERT INTO d1q_jobs ({columns}) SELECT {values} FROM n"));
}

/// A kind `note`, which waits `ms` and then commits its claim token and payload to the table `notes`.
pub fn with_notes(ms: u64) -> World {
    let world = World::new();
    world.sql("CREATE TABLE notes (token INTEGER, payload TEXT)");
    world.handle(Kind::new("note").calls(0), move |job: Job<Json>| async move {
        job.sleep(Duration::from_millis(ms)).await;
        Ok(Done::new().with(sql("INSERT INTO notes VALUES (?, ?)").bind(job.claim_token()).bind(job.raw_payload())))
    });
    world
}

pub fn count(world: &World, state: &str) -> Json {
    world.value(&format!("SELECT count(*) FROM d1q_jobs WHERE state = '{state}'"))
}

pub fn text(world: &World, id: i64, column: &str) -> String {
    world.job(id)[column].as_str().unwrap().to_owned()
}

pub fn parsed(world: &World, id: i64, column: &str) -> Json {
    serde_json::from_str(&text(world, id, column)).unwrap()
}
