//! Among many queues, claims go by the directory of lanes, which must notice whatever gives a lane work or room.

use std::{cell::Cell, rc::Rc, time::Duration};

use d1q::{Failure, Job};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, insert, job, sleep},
    runners::{Team, assert_on_time},
    starts::{tick_until_done, watch, work},
    support::{MINUTE_MS, World},
};

const NO_OP: &str = r#"'sleep', '{"ms": 0}'"#;

/// So many paused queues have a job each, and the directory has met them.
pub fn paused_crowd(queues: u32) -> World {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").sql("INSERT INTO d1q_queues (name, paused) VALUES ('crowd-*', 1)");
    insert(&world, queues, "kind, payload, queue", &format!("{NO_OP}, 'crowd-' || i"));
    world.tick().unwrap();
    world
}

/// A wake makes no survey, so it finds only what the directory has noticed.
#[track_caller]
fn assert_next_look_runs(world: &World, jobs: u64) {
    assert_eq!(world.wake().unwrap().succeeded, jobs);
}

#[test]
fn a_new_job_in_a_free_queue_is_seen_at_the_next_look() {
    let world = &paused_crowd(300);
    for (queue, priority) in [("a", 0), ("zebra", -5), ("default", 0), ("a", 7)] {
        world.enqueue(sleep(0).queue(queue).priority(priority));
        assert_next_look_runs(world, 1);
    }
}

#[test]
fn so_is_a_job_whose_delay_has_ended_or_that_is_retried_by_hand() {
    let world = &paused_crowd(300);
    let id = world.enqueue(sleep(0).queue("a").delay(Duration::from_secs(100)));
    assert_next_look_runs(world, 0);
    world.advance(2 * MINUTE_MS);
    assert_next_look_runs(world, 1);
    assert_next_look_runs(world, 0);
    world.sql(&format!("UPDATE d1q_jobs SET state = 'pending' WHERE id = {id}"));
    assert_next_look_runs(world, 1);
}

#[test]
fn so_is_a_later_job_that_is_made_due_by_hand() {
    let world = &paused_crowd(300);
    world.enqueue(sleep(0).queue("a").delay(Duration::from_secs(1000)));
    assert_next_look_runs(world, 0);
    world.advance(1000);
    world.sql("UPDATE d1q_jobs SET run_at = unixepoch() WHERE queue = 'a'");
    assert_next_look_runs(world, 1);
}

#[test]
fn so_is_a_queue_that_is_resumed_by_any_statement() {
    for resume in [
        "UPDATE d1q_queues SET paused = 0 WHERE name = 'A'",
        "DELETE FROM d1q_queues WHERE name = 'a'",
        "REPLACE INTO d1q_queues (name) VALUES ('a')",
        "UPDATE d1q_queues SET name = 'b' WHERE name = 'a'",
    ] {
        let world = &paused_crowd(300);
        world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('a', 1)");
        world.enqueue(sleep(0).queue("a"));
        assert_next_look_runs(world, 0);
        world.sql(resume);
        assert_next_look_runs(world, 1);
    }
}

#[test]
fn so_is_every_queue_of_a_pattern_that_is_resumed() {
    let world = &paused_crowd(300);
    world.sql("UPDATE d1q_queues SET paused = 0");
    assert_next_look_runs(world, 300);
}

#[test]
fn an_alert_is_sent_by_the_run_that_raised_it() {
    let world = &paused_crowd(300);
    world.register(|queue| queue.alert_with("page"));
    world.handle("doomed", |_: Job<Json>| async { Err(Failure::fatal("no")) });
    world.handle("page", |_: Job<Json>| async { Ok(d1q::Done::new()) });
    world.enqueue(job("doomed"));
    world.enqueue(sleep(5000));
    assert_next_look_runs(world, 2);
}

#[test]
fn a_row_that_is_renamed_and_renamed_back_is_still_watched() {
    let world = &paused_crowd(300);
    world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('a', 1)");
    world.enqueue(sleep(0).queue("a"));
    assert_next_look_runs(world, 0);
    world.sql("UPDATE d1q_queues SET name = 'b' WHERE name = 'a'");
    world.sql("UPDATE d1q_queues SET name = 'a' WHERE name = 'b'");
    assert_next_look_runs(world, 0);
    world.sql("DELETE FROM d1q_queues WHERE name = 'a'");
    assert_next_look_runs(world, 1);
}

#[test]
fn a_full_queue_goes_on_when_its_running_job_is_deleted() {
    let world = &paused_crowd(300);
    world.sql("INSERT INTO d1q_queues (name, max_running) VALUES ('a', 1)");
    let [first, _] = [1000, 0].map(|ms| world.enqueue(sleep(ms).queue("a")));
    let tick = world.spawn_tick();
    world.advance(500);
    world.sql(&format!("DELETE FROM d1q_jobs WHERE id = {first}"));
    world.finish(&tick).unwrap().unwrap();
    world.wake().unwrap();
    assert_eq!(count(world, "succeeded"), json!(1));
}

#[test]
fn the_job_of_a_dead_run_keeps_its_priority() {
    let world = &paused_crowd(300);
    world
        .set("D1Q_CONCURRENCY", 1)
        .sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('a', 9, 1000)");
    let [urgent, _] = [9, 0].map(|priority| world.enqueue(sleep(1000).queue("a").priority(priority)));
    let run = world.spawn_tick();
    world.advance(500);
    run.kill();
    world.advance(5 * MINUTE_MS);
    insert(world, 50, "kind, payload, queue, priority", r#"'sleep', '{"ms": 1000}', 'b-' || i, 1"#);
    world.spawn_tick();
    world.advance(3000);
    assert_eq!(world.job(urgent)["state"], "succeeded");
}

#[test]
fn lanes_whose_lines_are_held_elsewhere_hide_no_other() {
    let world = &paused_crowd(300);
    insert(world, 200, "kind, payload, queue, serial_key, priority", &format!("{NO_OP}, 'a-' || i, 'line-' || i, 1"));
    world.sql(
        "INSERT INTO d1q_claims (job_id, claimed_by, claim_token, lease_until, queue, serial_key)
        SELECT -id, 'elsewhere.1', 1, (unixepoch() + 900) * 1000, queue, serial_key FROM d1q_jobs WHERE priority = 1",
    );
    world.enqueue(sleep(0).queue("z"));
    assert_next_look_runs(world, 1);
}

#[test]
fn a_full_queue_goes_on_as_soon_as_its_job_ends() {
    let world = &paused_crowd(300);
    world.sql("INSERT INTO d1q_queues (name, max_running) VALUES ('a', 1)");
    insert(world, 5, "kind, payload, queue", r#"'sleep', '{"ms": 1000}', 'a'"#);
    assert_next_look_runs(world, 5);
}

#[test]
fn a_full_queue_goes_on_once_the_lease_of_a_dead_run_has_lapsed() {
    let world = &paused_crowd(300);
    world.sql("INSERT INTO d1q_queues (name, max_running) VALUES ('a', 1)");
    insert(world, 2, "kind, payload, queue", r#"'sleep', '{"ms": 1000}', 'a'"#);
    let run = world.spawn_tick();
    world.advance(500);
    run.kill();
    assert_next_look_runs(world, 0);
    world.advance(5 * MINUTE_MS);
    assert_next_look_runs(world, 2);
}

#[test]
fn runners_start_each_tenant_on_time_when_its_period_ends() {
    let team @ Team { world, .. } = &Team::on("paid");
    world.sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('t-*', 1, 20000)");
    let pairs = Vec::from_iter((0..50).map(|n| [(); 2].map(|()| world.enqueue(work(1).queue(&format!("t-{n}"))))));
    world.wake().unwrap();
    team.settle();
    assert_eq!(count(world, "succeeded"), json!(100));
    for [first, second] in pairs {
        assert_on_time(team.starts_of(second)[0], team.starts_of(first)[0] + 20_000 - 300);
    }
}

#[test]
fn a_ready_job_that_is_moved_by_hand_is_found_by_the_survey_or_at_once_without_the_directory() {
    let world = &paused_crowd(300);
    world.sql("UPDATE d1q_jobs SET queue = 'a' WHERE id = 1");
    assert_eq!((0..11).map(|_| world.tick().unwrap().succeeded).sum::<u64>(), 1);

    world.sql("UPDATE d1q_jobs SET queue = 'a' WHERE id = 2");
    world.sql("DELETE FROM d1q_directory");
    assert_next_look_runs(world, 1);
}

#[test]
fn ten_times_as_many_blocked_queues_cost_a_job_no_more() {
    let blocks = [
        ("paused", "1", 0),
        ("rate_limit, rate_period_ms, period_started_at, period_used", "1, 3600000, unixepoch() * 1000, 1", 0),
        ("rate_limit, rate_period_ms, period_started_at, period_used", "1, 3600000, unixepoch() * 1000, 1", 5),
        ("paused", "1", -5),
    ];
    for (columns, values, priority) in blocks {
        let [few, many] = [300, 3000].map(|queues| {
            let world = World::new();
            insert(
                &world,
                queues,
                "kind, payload, queue, priority",
                &format!("{NO_OP}, 't-' || i, {priority} * i % 999"),
            );
            world.sql(&format!("INSERT INTO d1q_queues (name, {columns}) SELECT queue, {values} FROM d1q_jobs"));
            world.set("D1Q_PLAN", "paid").tick().unwrap();
            world.enqueue(sleep(0).queue("t-200b").priority(-1));
            let report = world.tick().unwrap();
            assert_eq!(report.succeeded, 1);
            report.rows_read
        });
        assert!(many <= few * 11 / 10, "{columns}: {few} and {many}");
    }
}

#[test]
fn ten_times_as_many_full_queues_cost_a_tick_no_more() {
    let [few, many] = [300, 3000].map(|queues| {
        let world = World::new();
        world.sql("INSERT INTO d1q_queues (name, max_running) VALUES ('t-*', 1)");
        insert(&world, 2 * queues, "kind, payload, queue", &format!("{NO_OP}, 't-' || (i % {queues})"));
        world.sql(
            "INSERT INTO d1q_claims (job_id, claimed_by, claim_token, lease_until, limited, queue)
            SELECT min(id), 'elsewhere.1', 1, (unixepoch() + 900) * 1000, 1, queue FROM d1q_jobs GROUP BY queue",
        );
        world.set("D1Q_PLAN", "paid").tick().unwrap();
        world.enqueue(sleep(0).queue("free"));
        let report = world.tick().unwrap();
        assert_eq!(report.succeeded, 1);
        report.rows_read
    });
    assert!(many <= few * 11 / 10, "{few} and {many}");
}

#[test]
fn a_claim_that_closes_thousands_of_lanes_costs_each_job_no_more() {
    let [few, many] = [300, 3000].map(|queues| {
        let world = World::new();
        world.sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('t-*', 1, 3600000)");
        insert(&world, queues * 2, "kind, payload, queue", &format!("{NO_OP}, 't-' || (i % {queues})"));
        let report = world.set("D1Q_PLAN", "paid").tick().unwrap();
        assert_eq!(report.succeeded, u64::from(queues));
        report.rows_read / report.succeeded
    });
    assert!(many <= few * 11 / 10, "{few} and {many}");
}

#[test]
fn a_first_free_tick_enters_only_the_lanes_that_it_needs() {
    let world = World::new();
    world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('held', 1)");
    insert(&world, 20_000, "kind, payload, queue", &format!("{NO_OP}, 't-' || i"));
    insert(&world, 1000, "kind, payload, queue, priority", &format!("{NO_OP}, 'held', 1"));
    let report = world.tick().unwrap();
    assert!(report.succeeded >= 50 && report.rows_written <= 500 && report.rows_read <= 20_000, "{report:?}");
}

#[test]
fn lanes_that_are_yet_to_be_entered_keep_their_priorities_and_turns() {
    for urgent in [1, 30] {
        let world = World::new();
        let starts = watch(&world, "work");
        let lanes = |count, name: &str, priority: i32| {
            insert(&world, count, "kind, queue, priority", &format!("'Work', printf('{name}%03d', i), {priority}"));
        };
        lanes(urgent, "z", 1);
        lanes(200, "m", 0);
        lanes(200, "m", 0);
        lanes(100, "a", -1);
        tick_until_done(&world, 30);
        assert_eq!(count(&world, "pending"), 0);
        let rank = |id: &i64| [0, 200, 400].iter().filter(|&&first| *id > i64::from(urgent) + first).count();
        assert!(starts.started.borrow().iter().map(rank).is_sorted(), "{:?}", starts.started.borrow());
    }
}

#[test]
fn an_idle_tick_sends_little_sql() {
    for has_runners in [false, true] {
        let (world, bytes) = (World::new(), Rc::new(Cell::new(0)));
        let _runners = has_runners.then(|| world.bind_runners());
        world.tick().unwrap();
        world.advance(MINUTE_MS);
        let sent = bytes.clone();
        world.after_batch(move |call, _| {
            sent.update(|it| it + call.statements.iter().map(|it| it.sql().len()).sum::<usize>())
        });
        world.tick().unwrap();
        world.advance(1000);
        assert!((1..=25_000).contains(&bytes.get()), "{} bytes, runners: {has_runners}", bytes.get());
    }
}
