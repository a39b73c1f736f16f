//! Pruning jobs that have steps and events.

use std::{cell::Cell, rc::Rc};

use crate::{
    jobs::insert,
    stepping::{HOUR, tick_after},
    support::World,
};

/// How a job ended: the values of `state`, `finished_promptly_at` and `rounds`.
const PROMPTLY: &str = "'succeeded', unixepoch() * 1000, 1";
const LATE: &str = "'succeeded', NULL, 1";
const CANCELLED: &str = "'cancelled', NULL, 0";

/// A Free world whose jobs are due to be pruned.
fn expired(jobs: u32, ending: &str, steps_each: u32, events_each: u32) -> World {
    let world = World::new();
    world.tick().unwrap();
    let columns = "kind, finished_at, state, finished_promptly_at, rounds";
    insert(&world, jobs, columns, &format!("'flow', unixepoch() * 1000, {ending}"));
    let numbers = |count| format!("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count})");
    world.sql(&format!(
        "{} INSERT INTO d1q_steps (job_id, seq, name, nth, sort, state, attempts, started_at, round, bytes)
        SELECT id, i, 'a', i, 'do', 'succeeded', 1, 0, '0 flow', 0 FROM d1q_jobs, n",
        numbers(steps_each)
    ));
    world.sql(&format!(
        "{} INSERT INTO d1q_events (job_key, type, job_id, is_noticed) SELECT idempotency_key, 'a', id, 1 FROM d1q_jobs, n",
        numbers(events_each)
    ));
    world.advance(8 * 86_400_000);
    world
}

fn rows(world: &World) -> u64 {
    let count = |table| world.value(&format!("SELECT count(*) FROM d1q_{table}")).as_u64().unwrap();
    ["jobs", "steps", "events"].map(count).iter().sum()
}

#[test]
fn a_slice_is_bounded_by_the_rows_that_it_deletes_and_each_row_costs_one_write() {
    for ending in [PROMPTLY, LATE, CANCELLED] {
        for (jobs, steps, events) in [(600, 10, 0), (20, 300, 1), (2, 0, 3000), (2, 400, 3000)] {
            let world = expired(jobs, ending, steps, events);
            let (most, before) = (Rc::new(Cell::new(0)), rows(&world));
            let seen = most.clone();
            world.after_batch(move |_, reply| seen.set(seen.get().max(reply.as_ref().unwrap().rows_written)));

            let written: u64 = (0..8).map(|_| world.tick().unwrap().rows_written).sum();

            assert_eq!(rows(&world), 0, "{ending}, {jobs} jobs");
            assert!(most.get() < 1400 && written < before + 200, "{ending}, {jobs} jobs: {most:?}, {written}");
        }
    }
}

#[test]
fn a_long_job_is_pruned_over_several_days_within_their_allowances() {
    for ending in [PROMPTLY, LATE] {
        let world = expired(1, ending, 3000, 3000);
        world.set("D1Q_DAILY_WRITES", 1000);
        let mut days = 0;
        while rows(&world) > 0 {
            let before = rows(&world);
            (0..10).for_each(|_| assert!(world.tick().is_ok()));
            assert!((1..600).contains(&(before - rows(&world))), "{} rows in a day", before - rows(&world));
            world.advance(86_400_000);
            days += 1;
        }
        assert!(days < 20);
    }
}

#[test]
fn a_cancelled_job_keeps_all_its_steps_for_as_long_as_it_can_be_retried() {
    for (jobs, steps) in [(9, 400), (2, 5000)] {
        let world = expired(jobs, CANCELLED, steps, 0);
        let most = Rc::new(Cell::new(0));
        let seen = most.clone();
        world.after_batch(move |_, reply| seen.set(seen.get().max(reply.as_ref().unwrap().rows_written)));
        let partial = format!("FROM d1q_jobs WHERE (SELECT count(*) FROM d1q_steps WHERE job_id = id) < {steps}");
        while rows(&world) > 0 {
            tick_after(&world, HOUR);
            for job in world.sql(&format!("SELECT id, kind {partial}")) {
                world.query(d1q::retry(job["id"].as_i64().unwrap())).unwrap();
                assert_ne!(job["kind"], "flow");
            }
            assert_eq!(world.value("SELECT count(*) FROM d1q_jobs WHERE state = 'pending'"), 0);
        }
        assert!(most.get() < 1400, "{most:?} rows in a slice");
    }
}
