//! Every route puts a pending job in the same part: ready, running, scheduled or blocked.

use serde_json::{Value as Json, json};

use crate::{
    admin::{get, metrics, send},
    jobs::{insert, sleep},
    stepping::{HOUR, flow, result, start},
    support::World,
};

const PARTS: [&str; 4] = ["ready", "running", "scheduled", "blocked"];
const LAST_MOMENT: &str = "253402300799999";

/// Checks that the jobs, in the order of their ids, have these parts and reasons, and that every route agrees.
#[track_caller]
fn assert_parts(world: &World, expected: &[(&str, &str)]) {
    for (id, (part, reason)) in (1..).zip(expected) {
        let job = get(world, &format!("/api/jobs/{id}"));
        assert_eq!([&job["part"], &job["waiting_reason"]], [part, reason], "the page of job {id}");
    }
    for part in PARTS {
        let ids: Vec<i64> = (1..).zip(expected).filter(|(_, job)| job.0 == part).map(|(id, _)| id).collect();
        let page = get(world, &format!("/api/jobs?state={part}"));
        let jobs = page["jobs"].as_array().unwrap();
        let mut listed: Vec<_> = jobs.iter().map(|job| job["id"].as_i64().unwrap()).collect();
        listed.sort_unstable();
        assert_eq!(listed, ids, "the list of {part}");
        assert!(jobs.iter().all(|job| job["part"] == part), "{page}");

        let count = json!({ "count": ids.len(), "more": false });
        assert_eq!(get(world, &format!("/api/jobs/count?state={part}"))["jobs"], count, "the count of {part}");
        assert_eq!(get(world, &format!("/api/jobs/count?state={part}&thorough=1"))["jobs"], count, "all of {part}");
        assert_eq!(get(world, "/api/overview")["counts"][part], count, "{part} in the overview");
        assert!(metrics(world).contains(&format!("d1q_jobs{{state=\"{part}\"}} {}\n", ids.len())), "{part} in metrics");
        for path in ["/api/queues", "/api/queues?exact=true"] {
            let answer = get(world, path);
            let of_queue = |queue: &Json| queue[part].as_u64().or(queue[part]["count"].as_u64()).unwrap();
            let total: u64 = answer["queues"].as_array().unwrap().iter().map(of_queue).sum();
            assert_eq!(total, ids.len() as u64, "{part} in {path}");
        }
    }
}

#[test]
fn jobs_are_in_the_same_parts_before_and_after_a_tick_admits_them() {
    let world = World::new();
    world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('default', 1)");
    insert(&world, 1, "kind, group_key", "'sleep', 'group'");
    insert(&world, 2, "kind, serial_key", "'sleep', 'line'");
    insert(&world, 1, "kind, after_group", "'sleep', 'group'");
    insert(&world, 1, "kind, run_at", &format!("'sleep', {}", world.now() + 1000));
    insert(&world, 1, "kind, serial_key, run_at", "'sleep', 'line', '2099-01-01'");
    world.advance(2000);
    let ready = ("ready", "queue_paused");
    let expected =
        [ready, ready, ("blocked", "serial_line"), ("blocked", "group_pending"), ready, ("scheduled", "scheduled")];
    assert_parts(&world, &expected);
    world.tick().unwrap();
    assert_parts(&world, &expected);
}

#[test]
fn a_wait_with_no_timeout_is_blocked_and_one_with_a_time_is_scheduled() {
    let (world, _) = flow(async |job, _| result(job.step("review").wait_for_event::<Json>().await?));
    start(&world);
    world.tick().unwrap();
    assert_parts(&world, &[("blocked", "awaiting_event")]);

    let (world, _) = flow(async |job, _| result(job.step("embargo").sleep(HOUR).await?));
    start(&world);
    world.tick().unwrap();
    assert_parts(&world, &[("scheduled", "sleeping")]);
}

#[test]
fn a_job_that_is_put_off_to_the_last_moment_is_blocked_until_it_is_retried() {
    let world = World::new();
    insert(&world, 1, "kind, run_at", &format!("'sleep', {LAST_MOMENT}"));
    assert_parts(&world, &[("blocked", "parked")]);
    send(&world, "POST /api/jobs/1/retry", Json::Null);
    assert_parts(&world, &[("ready", "ready")]);
}

#[test]
fn a_running_job_is_only_running_however_it_is_edited() {
    let moved = format!("run_at = {LAST_MOMENT}");
    for edit in ["priority = 1", "run_at = '2099-01-01'", &moved, "serial_key = 'line'", "finished_at = 1"] {
        let world = World::new();
        world.sql("INSERT INTO d1q_queues (name) VALUES ('default')");
        world.enqueue(sleep(60_000));
        world.spawn_tick();
        world.advance(500);
        world.sql(&format!("UPDATE d1q_jobs SET {edit}"));
        assert_parts(&world, &[("running", "running")]);
    }
}

#[test]
fn a_job_that_has_ended_has_no_part_and_one_that_is_revived_by_sql_is_ready() {
    let world = World::new();
    world.enqueue(sleep(0));
    world.tick().unwrap();
    assert_eq!(get(&world, "/api/jobs/1").get("part"), Some(&Json::Null));
    assert_parts(&world, &[]);
    world.sql("UPDATE d1q_jobs SET state = 'pending'");
    assert_parts(&world, &[("ready", "ready")]);
}
