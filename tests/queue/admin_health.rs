//! What `/health` notices, and what it lets pass.

use serde_json::Value as Json;

use crate::{
    admin::{get, send},
    jobs::{insert, job, sleep},
    support::{Delivery, MINUTE_MS, World, errors},
};

fn health(world: &World) -> String {
    let (status, body) = send(world, "GET /health", Json::Null);
    assert_eq!((status == 200, body.as_object().unwrap().len()), (body["status"] == "ok", 1));
    body["status"].as_str().unwrap().into()
}

fn tick_after(world: &World, minutes: u64) {
    world.advance(minutes * MINUTE_MS);
    world.tick().unwrap();
}

/// Ticks go on, but admit and claim nothing.
fn spend_the_days_writes(world: &World) {
    world.set("D1Q_DAILY_WRITES", 1000).tick().unwrap();
    world.sql("UPDATE d1q_totals SET rows_written = 1000");
}

/// The word for a queue that only [`spend_the_days_writes`] has stalled, were that cause not known.
fn health_apart_from_writes(world: &World) -> String {
    let word = health(world.set("D1Q_DAILY_WRITES", 1_000_000));
    world.set("D1Q_DAILY_WRITES", 1000);
    word
}

/// Ticks each minute, with all jobs but the first made new again each time, until health says `lagging`. It must then
/// go on saying so until that job is gone.
fn assert_first_job_is_found(world: &World, within_ticks: u32, case: &str) {
    let health_after_tick = || {
        world.sql("UPDATE d1q_jobs SET created_at = unixepoch() * 1000 WHERE id > 1");
        tick_after(world, 1);
        health(world)
    };
    assert!((0..within_ticks).any(|_| health_after_tick() == "lagging"), "{case}");
    assert!((0..within_ticks).all(|_| health_after_tick() == "lagging"), "{case}");
    world.sql("DELETE FROM d1q_jobs WHERE id = 1");
    assert!((0..within_ticks).all(|_| health_after_tick() == "ok"), "{case}");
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
    world.advance(16 * MINUTE_MS);
    world.wake().unwrap();
    assert_eq!(health(&world), "stopped");
    tick_and_die(&world);
    assert_eq!(health(&world), "ok");
}

#[test]
fn ten_runs_killed_after_their_claim_show_when_their_leases_lapse_until_one_recovers() {
    for gap_ms in [10, MINUTE_MS, 3 * MINUTE_MS] {
        let world = World::new();
        for _ in 0..10 {
            world.advance(gap_ms);
            world.enqueue(sleep(0));
            tick_and_die(&world);
        }
        world.advance(3 * MINUTE_MS);
        assert_eq!(health(&world), "dying", "{gap_ms}");
        world.tick().unwrap();
        assert_eq!(health(&world), "ok", "{gap_ms}");
    }
}

#[test]
fn idle_ticks_under_a_dead_runs_lease_are_no_recovery() {
    let world = World::new();
    world.enqueue(sleep(0));
    for _ in 0..3 {
        world.fault_once("INSERT INTO d1q_claims", Delivery::KillsCaller);
        assert!(world.finish(&world.spawn_tick()).is_none());
        for _ in 0..2 {
            world.advance(55_000);
            assert_eq!(world.tick().unwrap().claimed, 0);
        }
        world.advance(55_000);
    }
    assert_eq!(health(&world), "dying");
}

#[test]
fn deaths_show_under_the_longest_lease() {
    let world = World::new();
    world.set("D1Q_LEASE_MS", 60 * MINUTE_MS);
    for _ in 0..64 {
        world.enqueue(sleep(0));
        tick_and_die(&world);
        world.advance(MINUTE_MS);
    }
    assert_eq!(health(&world), "dying");
}

#[test]
fn overlapping_runs_with_long_jobs_are_neither_dying_nor_lagging_under_any_lease() {
    for lease_ms in [MINUTE_MS, 60 * MINUTE_MS] {
        let world = World::new();
        world.set("D1Q_PLAN", "paid").set("D1Q_LEASE_MS", lease_ms);
        for _ in 0..10 {
            insert(&world, 1, "kind, payload, timeout_ms", r#"'sleep', '{"ms": 700000}', 800000"#);
            world.spawn_tick();
            world.advance(MINUTE_MS);
            assert_eq!(send(&world, "GET /health?max_lag_s=30", Json::Null).1["status"], "ok", "{lease_ms}");
        }
    }
}

#[test]
fn a_wait_counts_from_when_the_job_could_first_have_run() {
    let world = World::new();
    insert(&world, 2, "kind, serial_key, run_at", "'absent', 'line', iif(i = 1, '2099-01-01', NULL)");
    world.tick().unwrap();
    tick_after(&world, 20);
    insert(&world, 1, "kind, run_at", "'absent', '2002-01-01'");
    world.sql("DELETE FROM d1q_jobs WHERE id = 1");
    for (minutes, status) in [(1, "ok"), (1, "ok"), (20, "lagging")] {
        tick_after(&world, minutes);
        assert_eq!(health(&world), status);
    }
}

#[test]
fn a_due_job_that_no_tick_has_admitted_lags_unless_it_is_paused_or_blocked() {
    let world = World::new();
    spend_the_days_writes(&world);
    insert(&world, 2, "kind, serial_key, run_at", "'sleep', 'line', iif(i = 1, '2099-01-01', NULL)");
    insert(&world, 1, "kind, queue, run_at", "'sleep', 'held', unixepoch() + 60");
    world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('held', 1)");
    tick_after(&world, 20);
    assert_eq!(health(&world), "ok");
    world.sql("DELETE FROM d1q_queues");
    tick_after(&world, 1);
    assert_eq!((health_apart_from_writes(&world), &world.job(3)["stage"]), ("lagging".into(), &"waiting".into()));
}

#[test]
fn an_overdue_job_is_found_in_the_middle_of_a_flood_of_blocked_ones() {
    let world = World::new();
    spend_the_days_writes(&world);
    insert(&world, 1, "kind, serial_key, run_at", "'sleep', 'line', '2099-01-01'");
    insert(&world, 700, "kind, serial_key", "'sleep', iif(i = 250, 'free', 'line')");
    world.advance(20 * MINUTE_MS);
    let words = [(); 12].map(|()| {
        tick_after(&world, 1);
        health_apart_from_writes(&world)
    });
    assert!(words[4..].iter().all(|word| word == "lagging"), "{words:?}");
}

#[test]
fn one_stuck_job_is_found_wherever_it_is_among_hundreds_of_fresh_lanes() {
    for (stuck, others) in [
        ("'a', 'q', 0", "'k', 'q' || i, 0"),
        ("'z', 'q', 0", "'k', 'q' || i, 0"),
        ("'k', 'Q200x', 0", "'k', 'q' || i, 0"),
        ("'K200x', 'q', 0", "'k' || i, 'q', 0"),
        ("'k', 'q', -1", "'k', 'q', i"),
    ] {
        let world = World::new();
        insert(&world, 1, "kind, queue, priority", stuck);
        world.advance(20 * MINUTE_MS);
        insert(&world, 300, "kind, queue, priority", others);
        assert_first_job_is_found(&world, 12, stuck);
    }
}

#[test]
fn a_stuck_job_is_found_behind_a_front_that_stays_fresh() {
    let world = World::new();
    insert(&world, 1, "kind", "'k'");
    world.advance(20 * MINUTE_MS);
    insert(&world, 100, "kind, run_at", "'k', iif(i % 2, '2002-01-01', NULL)");
    assert_first_job_is_found(&world, 3, "behind jobs with a run_at in the past");
}

#[test]
fn a_backlog_that_moves_lags_for_as_long_as_it_lasts() {
    let world = World::new();
    world.sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('default', 2, 60000)");
    world.tick().unwrap();
    insert(&world, 100, "kind, payload", r#"'sleep', '{"ms": 0}'"#);
    for minutes in [20, 1, 1] {
        tick_after(&world, minutes);
        assert_eq!(health(&world), "lagging");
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

#[test]
fn spent_writes_show_only_while_a_job_could_otherwise_start() {
    let world = World::new();
    spend_the_days_writes(&world);
    insert(&world, 1, "kind, run_at", "'sleep', '2099-01-01'");
    assert_eq!(health(&world), "ok");
    world.enqueue(sleep(0));
    assert_eq!(health(&world), "writes");
    world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('default', 1)");
    assert_eq!(health(&world), "ok");
    world.enqueue(sleep(0).queue("other"));
    tick_after(&world, 20);
    assert_eq!(health(&world), "writes");
    tick_after(&world, 24 * 60);
    assert_eq!(health(&world), "ok");
}

#[test]
fn a_schedule_is_overdue_unless_it_is_paused_or_bad() {
    let world = World::new();
    world.sql("INSERT INTO d1q_schedules (name, cron, kind) VALUES ('a', '* * * * *', 'sleep'), ('b', 'x', 'sleep')");
    spend_the_days_writes(&world);
    tick_after(&world, 14);
    assert_eq!(health(&world), "ok");
    assert_eq!(send(&world, "GET /health?max_lag_s=600", Json::Null).1["status"], "schedules");
    tick_after(&world, 3);
    assert_eq!(health(&world), "schedules");
    world.sql("UPDATE d1q_schedules SET paused = 1 WHERE name = 'a'");
    assert_eq!(health(&world), "ok");
}

#[test]
fn ticks_that_fail_on_an_error_leave_it_to_be_read() {
    for table in ["INSERT ON d1q_claims", "UPDATE ON d1q_runs WHEN new.seq > old.seq"] {
        let world = World::new();
        world.enqueue(sleep(0));
        world.sql(&format!("CREATE TRIGGER broken BEFORE {table} BEGIN SELECT raise(ABORT, 'out of order'); END"));
        for _ in 0..3 {
            world.enqueue(sleep(0));
            world.advance(MINUTE_MS);
            world.tick().unwrap_err();
        }
        assert_eq!(health(&world), "failing", "{table}");
        let (overview, runs) = (get(&world, "/api/overview"), get(&world, "/api/runs"));
        assert!(overview["causes"]["run_error"].as_str().unwrap().contains("out of order"));
        assert_eq!(runs["runs"][0]["error"], overview["causes"]["run_error"]);
        assert_eq!(runs["runs"][0]["status"], "dead");
        world.sql("DROP TRIGGER broken");
        tick_after(&world, 5);
        assert_eq!((health(&world), &get(&world, "/api/overview")["causes"]["run_error"]), ("ok".into(), &Json::Null));
    }
}

#[test]
fn a_new_schedule_is_overdue_once_ticks_have_passed_it_over_unless_its_time_is_still_to_come() {
    for (next_at, status) in [("NULL", "schedules"), ("unixepoch()", "schedules"), ("'2099-01-01'", "ok")] {
        let world = World::new();
        spend_the_days_writes(&world);
        world.sql(&format!(
            "INSERT INTO d1q_schedules (name, cron, kind, next_at) VALUES ('a', '* * * * *', 'sleep', {next_at})"
        ));
        tick_after(&world, 14);
        assert_eq!(health(&world), "ok", "{next_at}");
        tick_after(&world, 2);
        assert_eq!(health(&world), status, "{next_at}");
    }
}

#[test]
fn a_job_that_kills_runs_shows_for_a_quarter_of_an_hour_though_other_runs_end_well() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_BACKOFF_MS", 1);
    world.handle(d1q::Kind::new("poison"), async |_: d1q::Job<Json>| crate::support::die());
    let id = world.enqueue(job("poison"));
    while world.job(id)["state"] == "pending" {
        world.finish(&world.spawn_tick());
        world.advance(130_000);
    }
    world.enqueue(sleep(0));
    assert_eq!((world.tick().unwrap().succeeded, health(&world)), (1, "dying".into()));
    let poison = &get(&world, "/api/kinds")["kinds"][0];
    assert_eq!([&poison["crashes"], &poison["lone_crashes"]], [6, 5]);
    tick_after(&world, 15);
    assert_eq!(health(&world), "ok");
}
