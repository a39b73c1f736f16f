//! Schedules that a Worker declares in its code.

use std::collections::BTreeMap;

use d1q::{Queue, Schedule};
use serde_json::{Value as Json, json};

use crate::{
    schedules::{column, hourly, slots},
    support::{HOUR_MS, START_MS, World},
};

fn names(world: &World) -> Json {
    world.value("SELECT group_concat(name, ' ') FROM (SELECT name FROM d1q_schedules ORDER BY name)")
}

pub fn declared(name: &str, kind: &str) -> Schedule {
    Schedule::new(name, "0 * * * *", kind, &json!({}))
}

/// Gives the rows that the tick wrote.
fn tick_as(world: &World, worker: impl FnOnce(Queue) -> Queue + 'static) -> u64 {
    world.block_on(async |queue| worker(queue).tick().await).unwrap().rows_written
}

fn tick_with(world: &World, schedules: &[Schedule]) -> u64 {
    let schedules = schedules.to_vec();
    tick_as(world, |queue| schedules.into_iter().fold(queue, Queue::schedule))
}

fn idle_writes(world: &World) -> u64 {
    world.tick().unwrap().rows_written
}

#[test]
fn declared_schedules_are_added_changed_and_removed_and_otherwise_not_written() {
    let world = World::new();
    let large = Schedule::new("large", "@daily", "export", &json!({ "text": "\"".repeat(499_000) }));
    let both = [declared("a", "report"), large];
    tick_with(&world, &both);
    assert_eq!((names(&world), column(&world, "large", "error")), (json!("a large"), Json::Null));
    assert_eq!(tick_with(&world, &both), idle_writes(&world));

    let changed = Schedule::new("a", "0 12 * * *", "report", &json!({ "n": 1 }));
    tick_with(&world, &[changed.timezone("Europe/Paris").queue("mail").skip_if_pending()]);
    assert_eq!(
        world.sql("SELECT payload, queue, skip_if_pending AS skips, next_at FROM d1q_schedules"),
        [json!({ "payload": "{\"n\":1}", "queue": "mail", "skips": 1, "next_at": START_MS + 3 * HOUR_MS })]
    );

    tick_with(&world, &[declared("renamed", "report")]);
    world.advance(28 * HOUR_MS);
    tick_with(&world, &[declared("renamed", "report")]);
    assert_eq!(names(&world), "renamed");
}

#[test]
fn the_kind_of_a_workers_only_schedule_can_change_while_it_handles_the_old_one() {
    let world = World::new();
    tick_with(&world, &[declared("a", "sleep")]);
    tick_with(&world, &[declared("a", "report")]);
    assert_eq!(column(&world, "a", "kind"), "report");
}

#[test]
fn a_worker_leaves_alone_rows_made_by_sql_or_by_a_worker_with_other_kinds() {
    let world = World::new();
    hourly(&world, "by_sql");
    let first = [declared("a", "report"), Schedule::new("by_sql", "@daily", "report", &json!({}))];
    let second = [declared("b", "export"), declared("a", "export")];
    tick_with(&world, &first);
    tick_with(&world, &second);

    let idle = idle_writes(&world);
    assert_eq!([tick_with(&world, &first), tick_with(&world, &second)], [idle, idle]);
    assert_eq!(names(&world), "a b by_sql");
    assert_eq!([column(&world, "a", "kind"), column(&world, "by_sql", "cron")], ["report", "0 * * * *"]);
    let taken: Vec<_> = world.logged("schedule_taken").iter().map(|line| line["name"].clone()).collect();
    assert_eq!(taken, ["by_sql", "a", "by_sql", "a"]);
}

#[test]
fn workers_can_share_a_kind_and_a_last_schedule_stops_as_soon_as_it_is_removed() {
    let world = World::new();
    let (shop, blog) = ([declared("a", "http")], [declared("b", "http")]);
    tick_with(&world, &shop);
    tick_with(&world, &blog);

    for (hours, rows) in [(2, "a b"), (24, "b")] {
        world.advance(hours * HOUR_MS);
        tick_with(&world, &blog);
        tick_with(&world, &[]);
        assert_eq!(names(&world), rows);
    }

    assert_eq!(world.value("SELECT group_concat(substr(idempotency_key, 10, 1)) FROM d1q_jobs"), "b,b");
}

#[test]
fn a_bad_declared_schedule_is_told_why_and_harms_no_other() {
    let world = World::new();
    let schedules = [
        declared("good", "report"),
        declared("", "report"),
        declared(&"n".repeat(3_000_000), "report"),
        declared("twice", "report"),
        declared("twice", "export"),
        declared("kind", ""),
        declared("timezone", "report").timezone("Nowhere"),
        Schedule::new("cron", "daily", "report", &json!({})),
        Schedule::new("payload 1", "@daily", "report", &[1]),
        Schedule::new("payload 2", "@daily", "report", &json!({ "text": "x".repeat(3_000_000) })),
        Schedule::new("payload 3", "@daily", "report", &BTreeMap::from([((1, 2), 3)])),
    ];
    tick_with(&world, &schedules);
    assert_eq!(tick_with(&world, &schedules), idle_writes(&world));
    world.advance(24 * HOUR_MS);
    tick_with(&world, &schedules);

    let causes = world.sql("SELECT substr(error, 1, instr(error, ' ') - 1) AS cause FROM d1q_schedules ORDER BY name");
    let causes: Vec<_> = causes.iter().map(|row| row["cause"].as_str().unwrap_or("-")).collect();
    assert_eq!(causes.join(" "), "name cron - kind name payload payload payload timezone name");
    assert_eq!(slots(&world).len(), 1);
}
