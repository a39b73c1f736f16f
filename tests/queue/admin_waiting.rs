//! Why a job has not run.

use d1q::{Done, Failure, Job};
use serde_json::{Value as Json, json};

use crate::{
    admin::get,
    jobs::{insert, job, sleep},
    support::World,
};

fn reason(world: &World, id: i64) -> Json {
    get(world, &format!("/api/jobs/{id}"))["waiting_reason"].clone()
}

fn blame(world: &World, id: i64) -> Json {
    let job = get(world, &format!("/api/jobs/{id}"));
    json!([job["waiting_reason"], job["blocked_by"]])
}

#[test]
fn a_job_is_ready_then_running_then_lapsed_and_then_in_crash_backoff() {
    let world = World::new();
    world.enqueue(sleep(100_000));
    assert_eq!(reason(&world, 1), "ready");
    for _ in 0..2 {
        let run = world.spawn_tick();
        world.advance(2000);
        assert_eq!(reason(&world, 1), "running");
        run.kill();
        world.advance(600_000);
        assert_eq!(reason(&world, 1), "lapsed_claim");
    }
    world.tick().unwrap();
    assert_eq!(reason(&world, 1), "crash_backoff");
}

#[test]
fn a_delay_after_a_failure_is_a_backoff_and_one_after_a_checkpoint_is_not() {
    let world = World::new();
    world.handle("flaky", |_: Job<Json>| async { Err::<Done, _>(Failure::retry("no")) });
    world.enqueue(job("flaky"));
    world.tick().unwrap();
    assert_eq!(reason(&world, 1), "retry_backoff");
    assert_eq!(get(&world, "/api/jobs/1")["history"][0]["error"], "no");
    world.advance(1000);
    world.sql(&format!("UPDATE d1q_jobs SET admitted_at = {}, steps = 1", world.now()));
    assert_eq!(reason(&world, 1), "scheduled");
}

#[test]
fn blockers_are_named_before_any_tick() {
    let world = World::new();
    insert(&world, 3, "kind, serial_key, group_key", "'sleep', 'line', 'group'");
    insert(&world, 2, "kind, after_group, despite_failures", "'sleep', 'group', i - 1");
    assert_eq!([blame(&world, 3), blame(&world, 4)], [json!(["serial_line", 1]), json!(["group_pending", 1])]);
    world.sql("UPDATE d1q_jobs SET state = 'failed' WHERE id = 1");
    assert_eq!([blame(&world, 2), blame(&world, 3)], [json!(["ready", null]), json!(["serial_line", 2])]);
    assert_eq!([blame(&world, 4), blame(&world, 5)], [json!(["group_failed", 1]), json!(["group_pending", 2])]);
    assert_eq!(blame(&world, 1), json!([null, null]));
}

#[test]
fn each_limit_of_a_queue_is_named() {
    for (limits, expected) in
        [("1, NULL, NULL", "queue_paused"), ("0, 1, NULL", "max_running"), ("0, NULL, 1", "rate_limit")]
    {
        let world = World::new();
        let columns = "name, paused, max_running, rate_limit, rate_period_ms";
        world.sql(&format!("INSERT INTO d1q_queues ({columns}) VALUES ('Default', {limits}, 60000)"));
        insert(&world, 2, "kind, payload", r#"'sleep', '{"ms": 9000}'"#);
        world.spawn_tick();
        world.advance(1000);
        assert_eq!(reason(&world, 2), expected);
    }
}

#[test]
fn what_the_worker_lacks_or_has_spent_is_named() {
    let world = World::new();
    world.tick().unwrap();
    insert(&world, 2, "kind", "iif(i = 1, 'absent', 'SLEEP')");
    world.set("D1Q_DAILY_WRITES", 1);
    assert_eq!([reason(&world, 1), reason(&world, 2)], ["no_handler", "daily_writes"]);
    world.set("D1Q_PAUSED", true);
    assert_eq!(reason(&world, 2), "paused");
}
