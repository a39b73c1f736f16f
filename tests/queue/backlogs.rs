//! Whatever shape the waiting jobs have, a tick's cost follows the jobs that it runs.

use d1q::{Done, Job, Kind, NewJob};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, insert, job, sleep, statements},
    support::{Sqlite, World},
};

const QUICK: &str = "'sleep', json_object('ms', 0)";

/// Adds jobs that take no time, with these columns too.
fn quick(world: &World, jobs: u32, columns: &str, values: &str) {
    insert(world, jobs, &format!("kind, payload, {columns}"), &format!("{QUICK}, {values}"));
}

/// Three Free ticks run jobs, and read and write little more when `shape` is given 4,000 jobs than when given 1,000.
fn assert_cost_is_flat(shape: impl Fn(&World, u32)) {
    let cost = |jobs| {
        let world = World::new();
        shape(&world, jobs);
        let reports = [(); 3].map(|()| world.tick().unwrap());
        assert!(reports.iter().any(|report| report.succeeded > 0), "{reports:?}");
        reports.iter().fold((0, 0), |(read, written), report| (read + report.rows_read, written + report.rows_written))
    };
    let (small, large) = (cost(1000), cost(4000));
    assert!(large.0 <= small.0 * 2 && large.1 <= small.1 * 2, "read and written: {small:?}, then {large:?}");
}

/// The same for many urgent queues, except that the first tick enters each lane in the directory.
fn assert_cost_is_flat_once_lanes_are_entered(shape: impl Fn(&World, u32)) {
    assert_cost_is_flat(|world, jobs| {
        shape(world, jobs);
        let first = world.tick().unwrap();
        let lanes = u64::from(jobs);
        assert!(first.succeeded > 0, "{first:?}");
        assert!(first.rows_read <= 30_000 + lanes * 30 && first.rows_written <= 300 + lanes, "{first:?}");
    });
}

/// Ten Free ticks on the 10,000 jobs of `shape` run at least `least_jobs`, and write for few of the rest.
fn assert_writes_follow_jobs(least_jobs: u64, shape: impl Fn(&World, u32)) {
    let world = World::new();
    shape(&world, 10_000);
    let reports = [(); 10].map(|()| world.tick().unwrap());
    let (jobs, written) = reports.iter().fold((0, 0), |sum, one| (sum.0 + one.succeeded, sum.1 + one.rows_written));
    assert!(jobs >= least_jobs && written <= 2500 + jobs * 10, "{written} rows for {jobs} jobs");
}

fn delayed_flood(world: &World, jobs: u32) {
    quick(world, jobs, "run_at", "unixepoch() + 5");
    world.advance(6000);
}

fn one_line(world: &World, jobs: u32) {
    quick(world, jobs, "serial_key", "'line'");
}

#[test]
fn delayed_jobs_that_fall_due_together_do_not_spend_the_day_on_waiting() {
    assert_writes_follow_jobs(500, delayed_flood);
}

#[test]
fn one_long_line_does_not_spend_the_day_on_waiting() {
    assert_writes_follow_jobs(100, one_line);
}

#[test]
fn many_short_lines_do_not_spend_the_day_on_waiting() {
    assert_writes_follow_jobs(400, |world, jobs| quick(world, jobs, "serial_key", "'line ' || (i / 3)"));
}

#[test]
fn many_followers_of_one_group_do_not_spend_the_day_on_waiting() {
    assert_writes_follow_jobs(400, |world, jobs| {
        world.enqueue(sleep(1000).group_key("group"));
        quick(world, jobs, "after_group", "'group'");
    });
}

#[test]
fn a_job_that_is_unlike_a_waiting_flood_does_not_wait_behind_it() {
    let followers = |world: &World, jobs| {
        world.enqueue(job("unhandled").group_key("group"));
        quick(world, jobs, "after_group", "'group'");
    };
    let unhandled = |world: &World, jobs| {
        insert(world, jobs, "kind, run_at", "'unhandled', unixepoch() + 5");
        world.advance(6000);
    };
    type Shape<'a> = &'a dyn Fn(&World, u32);
    let cases: [(&str, Shape, NewJob); 6] = [
        ("priority", &delayed_flood, sleep(0).priority(1)),
        ("queue", &delayed_flood, sleep(0).queue("other")),
        ("kind", &unhandled, sleep(0)),
        ("line", &one_line, sleep(0).serial_key("other")),
        ("no line", &one_line, sleep(0)),
        ("group", &followers, sleep(0).after_group("other")),
    ];
    for (difference, flood, unlike) in cases {
        let world = World::new();
        flood(&world, 4000);
        world.tick().unwrap();
        let id = world.enqueue(unlike.delay(std::time::Duration::from_secs(30)));
        for _ in 0..2 {
            world.advance(60_000);
            world.tick().unwrap();
        }
        assert_eq!(world.job(id)["state"], "succeeded", "{difference}");
    }
}

#[test]
fn a_flood_that_is_admitted_little_by_little_still_finishes_in_order() {
    let world = World::new();
    world.set("D1Q_DAILY_WRITES", 5000);
    one_line(&world, 300);
    for _ in 0..30 {
        world.tick().unwrap();
        world.advance(60_000);
    }
    assert_eq!(count(&world, "succeeded"), 300);
    let overtaken = "SELECT count(*) FROM d1q_jobs AS job JOIN d1q_jobs AS next ON next.id = job.id + 1
        WHERE next.finished_at < job.finished_at";
    assert_eq!(world.value(overtaken), 0);
}

#[test]
fn urgent_jobs_that_may_not_start_do_not_make_a_claim_read_every_queue() {
    let limits = [
        "(name, paused) VALUES ('held', 1)",
        "(name, max_running) VALUES ('held', 1)",
        "(name, rate_limit, rate_period_ms) VALUES ('held', 1, 3600000)",
    ];
    for limit in limits {
        assert_cost_is_flat(|world, jobs| {
            world.sql(&format!("INSERT INTO d1q_queues {limit}"));
            insert(world, jobs, "kind, payload, queue, priority", "'sleep', json_object('ms', 20000), 'held', 1");
            quick(world, jobs, "queue", "'tenant ' || i");
        });
    }
}

#[test]
fn a_few_urgent_jobs_do_not_make_a_claim_read_every_queue() {
    assert_cost_is_flat(|world, jobs| {
        quick(world, jobs, "queue", "'tenant ' || i");
        quick(world, 3, "queue, priority", "'urgent', 1");
    });
}

#[test]
fn thousands_of_queues_that_each_have_their_own_priority_cost_no_more_than_hundreds() {
    assert_cost_is_flat_once_lanes_are_entered(|world, jobs| {
        quick(world, jobs, "queue, priority", "'tenant ' || i, i")
    });
}

#[test]
fn effects_stop_within_about_one_job_of_the_days_allowance() {
    for concurrency in [1, 5, 50] {
        let world = World::new();
        world.set("D1Q_DAILY_WRITES", 5000).set("D1Q_CONCURRENCY", concurrency);
        world.sql(
            "CREATE TABLE counters AS WITH n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 400) SELECT i FROM n",
        );
        for _ in 0..100 {
            world.enqueue(statements(json!([{ "sql": "UPDATE counters SET i = i + 1" }])));
        }

        let written: u64 = (0..4).map(|_| world.tick().unwrap().rows_written).sum();

        assert!((4000..=5700).contains(&written), "{written} rows with {concurrency} slots");
        world.advance(86_400_000);
        assert!(world.tick().unwrap().succeeded >= 5);
    }
}

#[test]
fn pruning_and_edits_in_bulk_leave_the_days_allowance_to_the_jobs() {
    for edit in ["state = 'cancelled'", "state = 'succeeded', finished_at = 1, finished_promptly_at = 1"] {
        let world = World::new();
        world.set("D1Q_DAILY_WRITES", 4000);
        insert(&world, 8000, "kind", "'unhandled'");
        world.sql(&format!("UPDATE d1q_jobs SET {edit}"));
        for _ in 0..30 {
            world.tick().unwrap();
            world.advance(60_000);
        }

        quick(&world, 50, "queue", "'default'");

        assert_eq!(world.tick().unwrap().succeeded, 50, "{edit}");
    }
}

#[test]
fn a_flood_of_rising_priorities_is_not_read_again_by_every_tick() {
    assert_cost_is_flat(|world, jobs| {
        quick(world, jobs * 2, "run_at, priority", "unixepoch() + 5, i");
        world.set("D1Q_DAILY_WRITES", 5000).advance(6000);
    });
}

#[test]
fn a_tick_that_can_pay_for_one_costly_job_does_not_claim_one_for_each_slot() {
    for kind in [Kind::new("costly").fetches(6000), Kind::new("costly").calls(600)] {
        let world = World::on(Sqlite::migrated(), 0);
        world.set("D1Q_PLAN", "paid").set("D1Q_CONCURRENCY", 100);
        world.handle(kind, async |_: Job<Json>| Ok(Done::new()));
        insert(&world, 200, "kind", "'costly'");

        let report = world.tick().unwrap();

        assert_eq!((report.claimed, report.succeeded), (1, 1));
    }
}
