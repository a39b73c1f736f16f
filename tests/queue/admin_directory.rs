//! A change through the API is seen by the next claim, when so many queues have jobs that the directory leads it.

use serde_json::{Value as Json, json};

use crate::{
    admin::send,
    jobs::{insert, text},
    support::World,
};

/// Job 1 has these `columns`, in a queue that a survey would reach last. The directory has no entry for that queue.
fn among_many_queues(columns: &str, values: &str) -> World {
    let world = World::new();
    world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('tenant:*', 1), ('a:held*', 1)");
    insert(&world, 1, &format!("kind, payload, {columns}"), &format!(r#"'sleep', '{{"ms": 0}}', {values}"#));
    insert(&world, 500, "kind, queue", "'sleep', 'tenant:' || i");
    insert(&world, 1, "kind, queue, payload", r#"'sleep', 'free', '{"ms": 0}'"#);
    world.tick().unwrap();
    world.advance(5000);
    assert_eq!(world.value("SELECT count(*) FROM d1q_directory"), 1);
    assert_eq!(world.value("SELECT count(*) FROM d1q_lanes WHERE queue LIKE 'a%'"), 0);
    assert_ne!(text(&world, 1, "state"), "succeeded");
    world
}

#[track_caller]
fn assert_next_run_takes_it(world: &World, change: &str) {
    world.wake().unwrap();
    assert_eq!(text(world, 1, "state"), "succeeded", "{change}");
}

#[test]
fn a_job_that_is_retried_starts_in_the_next_run() {
    for (state, run_at) in [("failed", "NULL"), ("cancelled", "NULL"), ("pending", "'2099-01-01'")] {
        for line in ["NULL", "'line'"] {
            for way in ["one", "bulk", "statement"] {
                let values = format!("'a', '{state}', {run_at}, {line}");
                let world = among_many_queues("queue, state, run_at, serial_key", &values);
                let filter = json!({ "state": if state == "pending" { "scheduled" } else { state } });
                match way {
                    "one" => assert_eq!(send(&world, "POST /api/jobs/1/retry", Json::Null).0, 200),
                    "bulk" => assert_eq!(send(&world, "POST /api/jobs/retry", filter).1["changed"], 1),
                    _ => drop(world.query(d1q::retry(1)).unwrap()),
                }
                assert_next_run_takes_it(&world, &format!("{way}: {values}"));
            }
        }
    }
}

#[test]
fn a_job_starts_in_the_next_run_once_its_pattern_is_resumed_or_removed() {
    for (line, body) in [("PATCH", json!({ "paused": false })), ("DELETE", Json::Null)] {
        let world = among_many_queues("queue", "'a:held:1'");
        assert_eq!(send(&world, &format!("{line} /api/queues/a:held*"), body).0, 200);
        assert_next_run_takes_it(&world, line);
    }
}

#[test]
fn a_job_starts_in_the_next_run_once_the_job_that_blocks_it_is_cancelled() {
    let world = among_many_queues("queue, after_group, run_at", "'a', 'group', '2099-01-01'");
    insert(&world, 1, "kind, queue, group_key", "'sleep', 'tenant:1', 'group'");
    send(&world, "POST /api/jobs/1/retry", Json::Null);
    world.tick().unwrap();
    let blocker = world.job(1)["blocked_by"].as_i64().unwrap();

    assert_eq!(send(&world, &format!("POST /api/jobs/{blocker}/cancel"), Json::Null).0, 200);

    assert_next_run_takes_it(&world, "cancel");
}
