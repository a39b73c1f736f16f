//! What a wake's thirty seconds leave to a tick.

use d1q::Kind;
use serde_json::json;

use crate::{
    jobs::{count, insert, parsed, sleep},
    starts::{watch, work},
    support::World,
};

#[test]
fn steady_wakes_cut_a_long_job_short_once_and_its_history_says_so() {
    let world = World::new();
    let starts = watch(&world, "work");
    let id = world.enqueue(work(40_000));

    for _ in 0..90 {
        let queue = world.queue();
        world.spawn(async move { queue.run_briefly().await.unwrap() });
        world.advance(1000);
    }

    let history = parsed(&world, id, "history");
    assert_eq!((starts.started.borrow().len(), history.as_array().unwrap().len()), (1, 1));
    assert_eq!((&history[0]["interrupted"], &world.job(id)["attempts"]), (&json!(true), &json!(0)));
    assert_eq!(world.tick().unwrap().succeeded, 1);
    assert_eq!(world.job(id)["attempts"], 1);
}

#[test]
fn a_pipeline_of_slow_calls_finishes_under_steady_wakes_and_none_is_cut_short_twice() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid");
    let starts = watch(&world, "work");
    insert(&world, 40, "kind, payload", "'work', json_object('ms', 20000 + i * 500)");

    for second in (0..600).step_by(5) {
        let queue = world.queue();
        world.spawn(async move { if second % 60 == 30 { queue.tick().await } else { queue.run_briefly().await } });
        world.advance(5000);
    }

    assert_eq!(count(&world, "succeeded"), 40);
    for id in 1..=40 {
        let stops = starts.stopped.borrow().iter().filter(|stopped| **stopped == id).count();
        assert!(stops <= 1, "job {id} was stopped {stops} times");
        assert_eq!(parsed(&world, id, "history").as_array().unwrap().len(), stops, "job {id}");
    }
}

#[test]
fn a_job_that_the_end_of_a_tick_stops_gets_a_line_in_its_history_and_spends_no_attempt() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_CONCURRENCY", 1).set("D1Q_RUN_MS", 840_000);
    insert(&world, 4, "kind, payload", "'sleep', json_object('ms', 250000)");

    let report = world.tick().unwrap();

    assert_eq!((report.succeeded, report.handed_back), (3, 1));
    assert_eq!((&parsed(&world, 4, "history")[0]["interrupted"], &world.job(4)["attempts"]), (&json!(true), &json!(0)));
}

#[test]
fn a_wake_beside_thousands_of_jobs_that_it_may_not_start_claims_none_and_reads_few() {
    let cost = |jobs| {
        let world = World::new();
        let starts = watch(&world, Kind::new("work"));
        insert(&world, jobs, "kind, max_attempts", "'work', 1");
        let quick = world.enqueue(sleep(0));

        let report = world.wake().unwrap();

        assert_eq!((report.claimed, starts.started.borrow().len()), (1, 0));
        assert_eq!(world.job(quick)["state"], "succeeded");
        report.rows_read
    };
    let (few, many) = (cost(300), cost(3000));
    assert!(many <= few * 3 / 2, "{few} rows beside 300, {many} beside 3,000");
}

#[test]
fn a_kind_without_wake_is_left_to_a_tick() {
    let world = World::new();
    let starts = watch(&world, Kind::new("work").without_wake());
    world.enqueue(work(0));
    world.enqueue(sleep(0));

    assert_eq!((world.wake().unwrap().claimed, starts.started.borrow().len()), (1, 0));
    assert_eq!((world.tick().unwrap().succeeded, starts.started.borrow().len()), (1, 1));
}
