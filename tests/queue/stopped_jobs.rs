//! Limits count the work that goes on after its attempt was stopped.

use std::{cell::RefCell, future::pending, rc::Rc, time::Duration};

use d1q::{Job, Kind, Outcome};
use serde_json::Value as Json;

use crate::{
    jobs::{count, insert, job},
    support::World,
};

/// A Paid world whose kind `deaf` goes on for `ms` from its start, whatever it is told. Also gives the times of its starts.
fn deaf_for(ms: u64, timeout_ms: u64) -> (World, Rc<RefCell<Vec<u64>>>) {
    let world = World::new();
    let (clock, starts) = (world.clock.clone(), Rc::new(RefCell::new(Vec::new())));
    let record = starts.clone();
    let kind = Kind::new("deaf").timeout(Duration::from_millis(timeout_ms));
    world.set("D1Q_PLAN", "paid").handle(kind, move |job: Job<Json>| {
        record.borrow_mut().push(clock.now());
        job.keep_slot_until(clock.sleep(ms));
        pending::<Outcome>()
    });
    (world, starts)
}

/// Starts a tick each second, so that no limit can hold by one run's memory alone.
fn overlap_ticks(world: &World, seconds: u32) {
    for _ in 0..seconds {
        world.spawn_tick();
        world.advance(1000);
    }
}

fn gaps(starts: &RefCell<Vec<u64>>) -> Vec<u64> {
    starts.borrow().windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn work_that_outlives_its_timeout_keeps_its_line_and_its_place_under_max_running() {
    for (column, value) in [("serial_key", "'line'"), ("queue", "'narrow'")] {
        let (world, starts) = deaf_for(5000, 200);
        world.set("D1Q_LEASE_MS", 1000).sql("INSERT INTO d1q_queues (name, max_running) VALUES ('narrow', 1)");
        insert(&world, 3, &format!("kind, max_attempts, {column}"), &format!("'deaf', 1, {value}"));

        overlap_ticks(&world, 20);

        assert_eq!(count(&world, "unknown"), 3, "{column}");
        assert!(gaps(&starts).iter().all(|gap| (5000..6100).contains(gap)), "{column}: {:?}", gaps(&starts));
    }
}

#[test]
fn work_that_never_ends_keeps_its_slot_for_thirty_seconds_more() {
    let (world, starts) = deaf_for(u64::MAX, 1000);
    world.set("D1Q_CONCURRENCY", 1);
    insert(&world, 2, "kind, max_attempts", "'deaf', 1");

    assert_eq!(world.tick().unwrap().unknown, 2);
    assert!((31_000..31_100).contains(&gaps(&starts)[0]), "{:?}", gaps(&starts));
}

#[test]
fn a_retry_does_not_start_beside_the_attempt_that_timed_out() {
    let (world, starts) = deaf_for(5000, 200);
    world.set("D1Q_BACKOFF_MS", 10).enqueue(job("deaf").max_attempts(2));

    overlap_ticks(&world, 15);

    assert_eq!(count(&world, "failed"), 1);
    assert!(gaps(&starts)[0] >= 5000, "{:?}", gaps(&starts));
}

#[test]
fn work_that_outlives_its_cancelled_or_deleted_job_keeps_its_line() {
    for edit in ["UPDATE d1q_jobs SET state = 'cancelled' WHERE id = 1", "DELETE FROM d1q_jobs WHERE id = 1"] {
        let (world, starts) = deaf_for(8000, 60_000);
        world.set("D1Q_LEASE_MS", 1000);
        insert(&world, 2, "kind, serial_key", "'deaf', 'line'");
        overlap_ticks(&world, 1);
        world.sql(edit);

        overlap_ticks(&world, 12);

        assert!((8000..9100).contains(&gaps(&starts)[0]), "{edit}: {:?}", gaps(&starts));
    }
}

#[test]
fn work_that_never_ends_does_not_keep_a_wake_past_its_thirty_seconds() {
    let (world, _) = deaf_for(u64::MAX, 60_000);
    let (id, began) = (world.enqueue(job("deaf")), world.now());

    assert_eq!(world.wake().unwrap().handed_back, 1);
    assert!(world.now() - began < 30_000);
    assert_eq!(crate::jobs::parsed(&world, id, "history")[0]["interrupted"], true);
}

#[test]
fn a_job_whose_edit_is_undone_while_it_stops_has_a_line_for_that_start() {
    let (world, starts) = deaf_for(3000, 60_000);
    let id = world.set("D1Q_LEASE_MS", 1000).enqueue(job("deaf"));
    world.spawn_tick();
    world.advance(100);
    world.sql("UPDATE d1q_jobs SET kind = 'other'");
    world.advance(1000);
    world.sql("UPDATE d1q_jobs SET kind = 'deaf'");

    world.advance_until(|| starts.borrow().len() == 2);

    let history = crate::jobs::parsed(&world, id, "history");
    assert_eq!(history[0]["error"], "not committed, because its lease had lapsed or it had been edited");
    assert_eq!(world.job(id)["attempts"], 0);
}
