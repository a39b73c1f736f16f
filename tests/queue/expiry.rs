//! `expires_at`: no attempt starts after it.

use std::time::Duration;

use d1q::{Done, Failure, Job};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, insert, text},
    support::{START_MS, World},
};

/// Adds a `sleep` job with more columns.
fn sleeper(world: &World, ms: u64, columns: &str, values: &str) {
    insert(world, 1, &format!("kind, payload, {columns}"), &format!("'sleep', json_object('ms', {ms}), {values}"));
}

fn states(world: &World) -> Json {
    world.value("SELECT group_concat(state, ' ' ORDER BY id) FROM d1q_jobs")
}

#[test]
fn it_is_spelt_like_run_at() {
    let spellings =
        ["1800000060", "1800000060000", "' 1800000060.0 '", "'2027-01-15T08:01:00Z'", "'2027/01/15 09:01 +0100'"];
    for (wait_ms, state) in [(59_000, "succeeded"), (60_000, "cancelled")] {
        let world = World::new();
        spellings.iter().for_each(|spelling| sleeper(&world, 0, "expires_at", spelling));
        world.advance(wait_ms);

        world.tick().unwrap();

        assert_eq!(count(&world, state), spellings.len());
    }
}

#[test]
fn an_expired_job_is_cancelled_with_no_attempt_and_no_alarm() {
    let world = World::new();
    sleeper(&world, 0, "expires_at, max_attempts", "'2020-01-01', 1");

    let report = world.tick().unwrap();

    assert_eq!((report.expired, report.failed, world.logged("job_failed").len()), (1, 0, 0));
    assert_eq!((states(&world), &world.job(1)["attempts"]), (json!("cancelled"), &json!(0)));
    assert!(text(&world, 1, "error").contains("expired"));
}

#[test]
fn a_value_that_is_no_time_fails_its_job_alone_and_by_name() {
    for value in ["'tomorrow'", "300", "''", "x'00ff'", "1e999", "'2027-02-31'", "zeroblob(5000)"] {
        let world = World::new();
        sleeper(&world, 0, "expires_at", value);
        sleeper(&world, 0, "expires_at", "NULL");

        world.tick().unwrap();

        assert_eq!(states(&world), "failed succeeded", "{value}");
        assert!(text(&world, 1, "error").starts_with("expires_at must be"));
    }
}

#[test]
fn a_job_that_has_started_is_left_to_finish() {
    let world = World::new();
    sleeper(&world, 5000, "expires_at", &(START_MS + 100).to_string());

    assert_eq!(world.tick().unwrap().succeeded, 1);
}

#[test]
fn a_job_that_expires_between_its_claim_and_its_start_does_not_start() {
    for max_attempts in [1, 2] {
        let world = World::new();
        world.server.latency_ms.set(100);
        sleeper(&world, 0, "max_attempts, expires_at", &format!("{max_attempts}, {}", START_MS + 150));

        assert_eq!(world.tick().unwrap().expired, 1);
    }
}

#[test]
fn a_job_with_a_checkpoint_does_not_expire() {
    let world = World::new();
    world.handle("paged", async |job: Job<Json>| match job.checkpoint::<u32>()? {
        None => Ok(Done::continue_from(&1).after(Duration::from_secs(100))),
        Some(_) => Ok(Done::new()),
    });
    insert(&world, 1, "kind, expires_at", &format!("'paged', {}", START_MS + 1000));
    world.tick().unwrap();
    world.advance(200_000);

    assert_eq!(world.tick().unwrap().succeeded, 1);
}

#[test]
fn an_expired_member_fails_so_that_its_followers_wait() {
    let world = World::new();
    sleeper(&world, 0, "group_key, expires_at", "'g', '2020-01-01'");
    sleeper(&world, 0, "after_group", "'g'");
    sleeper(&world, 0, "after_group, despite_failures", "'g', 1");

    world.tick().unwrap();

    assert_eq!(states(&world), "failed pending succeeded");
    assert!(text(&world, 1, "error").contains("expired"));
}

#[test]
fn it_holds_up_neither_its_line_nor_its_queues_rate() {
    for (column, value) in [("serial_key", "'line'"), ("queue", "'slow'")] {
        let world = World::new();
        world.sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('slow', 1, 3600000)");
        for expires_at in ["'2020-01-01'", "'2020-01-01'", "'2040-01-01'"] {
            sleeper(&world, 0, &format!("{column}, expires_at"), &format!("{value}, {expires_at}"));
        }

        world.tick().unwrap();

        assert_eq!(states(&world), "cancelled cancelled succeeded", "{column}");
    }
}

#[test]
fn a_retry_that_would_come_too_late_holds_its_line_only_until_the_expiry() {
    let world = World::new();
    world.handle("busy", async |_: Job<Json>| Err(Failure::retry_after(Duration::from_secs(3600), "429")));
    insert(&world, 1, "kind, serial_key, expires_at", &format!("'busy', 'line', {}", START_MS + 100_000));
    sleeper(&world, 0, "serial_key", "'line'");
    assert_eq!(world.tick().unwrap().retried, 1);
    world.advance(100_000);

    world.tick().unwrap();

    assert_eq!((states(&world), &world.job(1)["attempts"]), (json!("cancelled succeeded"), &json!(1)));
}

#[test]
fn a_job_that_is_due_only_after_its_expiry_is_cancelled_then() {
    let world = World::new();
    sleeper(&world, 0, "expires_at, run_at", &format!("{}, {}", START_MS + 1000, START_MS + 100_000));
    world.advance(100_000);

    assert_eq!(world.tick().unwrap().expired, 1);
}
