//! What `/health` notices, and what it lets pass.

use serde_json::Value as Json;

use crate::{
    admin::{insert, send},
    jobs::{job, sleep},
    support::{Delivery, World, errors},
};

const MINUTE: u64 = 60_000;

fn health(world: &World) -> String {
    let (status, body) = send(world, "GET /health", Json::Null);
    assert_eq!((status == 200, body.as_object().unwrap().len()), (body["status"] == "ok", 1));
    body["status"].as_str().unwrap().into()
}

/// Twenty minutes pass. A tick is recorded, but does nothing.
fn wait(world: &World) {
    world.advance(20 * MINUTE);
    let now = world.now();
    world.sql(&format!("REPLACE INTO d1q_runs VALUES ('0', 2, 0, 'cron', {now}, {now}, {now}, '{{}}')"));
}

fn tick_and_die(world: &World) {
    world.script([Delivery::KillsCaller]);
    assert!(world.finish(&world.spawn_tick()).is_none());
}

#[test]
fn only_a_recent_tick_counts_as_cron_being_alive() {
    let world = World::new();
    world.wake().unwrap();
    assert_eq!(health(&world), "never");
    world.tick().unwrap();
    assert_eq!(health(&world), "ok");
    world.advance(16 * MINUTE);
    world.wake().unwrap();
    assert_eq!(health(&world), "stopped");
    tick_and_die(&world);
    assert_eq!(health(&world), "ok");
}

#[test]
fn ten_runs_killed_after_their_claim_show_at_any_pace_until_one_recovers() {
    for gap_ms in [10, MINUTE, 3 * MINUTE] {
        let world = World::new();
        for _ in 0..10 {
            world.advance(gap_ms);
            world.enqueue(sleep(0));
            tick_and_die(&world);
        }
        assert_eq!(health(&world), "dying", "{gap_ms}");
        world.advance(3 * MINUTE);
        world.tick().unwrap();
        assert_eq!(health(&world), "ok", "{gap_ms}");
    }
}

#[test]
fn idle_ticks_under_a_dead_runs_lease_are_no_recovery() {
    let world = World::new();
    world.enqueue(sleep(0));
    for _ in 0..3 {
        tick_and_die(&world);
        for _ in 0..2 {
            world.advance(55_000);
            assert_eq!(world.tick().unwrap().claimed, 0);
        }
        world.advance(55_000);
    }
    assert_eq!(health(&world), "dying");
}

#[test]
fn overlapping_runs_with_long_jobs_are_neither_dying_nor_lagging() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid");
    for _ in 0..10 {
        insert(&world, 1, "kind, payload, timeout_ms", r#"'sleep', '{"ms": 700000}', 800000"#);
        world.spawn_tick();
        world.advance(MINUTE);
    }
    assert_eq!(send(&world, "GET /health?max_lag_s=30", Json::Null).1["status"], "ok");
}

#[test]
fn a_wait_counts_from_when_the_job_could_first_have_run() {
    let world = World::new();
    insert(&world, 2, "kind, serial_key, run_at", "'absent', 'line', iif(i = 1, '2099-01-01', NULL)");
    world.tick().unwrap();
    wait(&world);
    insert(&world, 1, "kind, run_at", "'absent', '2002-01-01'");
    world.sql("DELETE FROM d1q_jobs WHERE id = 1");
    assert_eq!(health(&world), "ok");
    world.tick().unwrap();
    assert_eq!(health(&world), "ok");
    wait(&world);
    assert_eq!(health(&world), "lagging");
}

#[test]
fn a_due_job_that_no_tick_has_admitted_lags_unless_it_is_paused_or_blocked() {
    let world = World::new();
    insert(&world, 2, "kind, serial_key, run_at", "'sleep', 'line', iif(i = 1, '2099-01-01', NULL)");
    insert(&world, 1, "kind, queue, run_at", "'sleep', 'held', unixepoch() + 60");
    world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('held', 1)");
    wait(&world);
    assert_eq!(health(&world), "ok");
    world.sql("DELETE FROM d1q_queues");
    assert_eq!(health(&world), "lagging");
}

#[test]
fn a_starved_priority_or_an_unhandled_kind_shows_among_thousands_of_fresh_lanes() {
    for (kind, priority, lanes) in [
        ("sleep", -1, "'sleep', 'default', i"),
        ("absent", 0, "'sleep', 'q' || i, 0"),
        ("unheard", 0, "'sleep', 'q' || i, i"),
    ] {
        let world = World::new();
        insert(&world, 10, "kind, state, finished_at", "'sleep', 'succeeded', 1");
        insert(&world, 1, "kind, priority", &format!("'{kind}', {priority}"));
        wait(&world);
        insert(&world, 2000, "kind, queue, priority", lanes);
        assert_eq!(health(&world), "lagging", "{kind}");
        world.sql("DELETE FROM d1q_jobs WHERE id = 11");
        assert_eq!(health(&world), "ok", "{kind}");
    }
}

#[test]
fn a_pause_and_a_failing_database_have_words_of_their_own() {
    let world = World::new();
    world.enqueue(job("private"));
    world.script([Delivery::Dropped(errors::OVERLOADED)]);
    assert_eq!((health(&world), world.logged("health_failed").len()), ("database".into(), 1));
    world.set("D1Q_PAUSED", true);
    assert_eq!((health(&world), world.calls().len()), ("paused".into(), 1));
}
