//! A job that has started is left to finish, and what it has achieved is remembered.

use std::{cell::Cell, future::ready, rc::Rc, time::Duration};

use d1q::{Done, Failure, Job, Kind};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, insert, job},
    starts::{tick_until_done, watch, work},
    support::World,
};

#[test]
fn jobs_that_finish_one_by_one_do_not_spend_the_calls_that_their_neighbours_need() {
    for (plan, jobs, gap_ms, calls) in [("free", 50, 600, 60), ("free", 50, 5000, 60), ("paid", 1000, 250, 1000)] {
        let world = World::new();
        world.set("D1Q_PLAN", plan).set("D1Q_CONCURRENCY", jobs);
        let starts = watch(&world, Kind::new("work").fetches(0).calls(0));
        insert(&world, jobs, "kind, payload, max_attempts", &format!("'work', json_object('ms', i * {gap_ms}), 1"));

        assert!(tick_until_done(&world, 5) <= calls, "{plan}, {gap_ms} ms apart");
        assert_eq!(*starts.stopped.borrow(), [0; 0], "{plan}, {gap_ms} ms apart");
        assert_eq!(count(&world, "succeeded"), jobs, "{plan}, {gap_ms} ms apart");
    }
}

#[test]
fn a_stream_of_short_jobs_leaves_a_long_one_its_heartbeats_and_its_result() {
    let world = World::new();
    world.set("D1Q_LEASE_MS", 2000);
    let starts = watch(&world, Kind::new("work").fetches(0).calls(0));
    let long = world.enqueue(work(280_000).max_attempts(1));
    insert(&world, 54, "kind, payload, serial_key", "'work', json_object('ms', 300), 'line'");

    let run = world.spawn_tick();
    for _ in 0..28 {
        world.advance(10_000);
        assert_eq!(world.value("SELECT count(*) FROM d1q_claims WHERE lease_until < unixepoch('subsec') * 1000"), 0);
    }

    assert!(world.finish(&run).unwrap().unwrap().calls <= 60);
    assert_eq!((&world.job(long)["state"], starts.stopped.borrow().len()), (&json!("succeeded"), 0));
}

#[test]
fn whatever_calls_and_fetches_a_kind_needs_its_jobs_finish_or_the_tick_refuses_it_by_name() {
    let free = [(0, 0), (1, 1), (8, 0), (20, 1), (51, 0), (940, 1), (941, 0), (0, 50), (1, 51)];
    let paid = [(300, 1), (940, 0), (941, 0), (1001, 0), (1, 10_000), (u32::MAX, u32::MAX)];
    for (plan, limit, most, needs) in [("free", 1000, (940, 50), &free[..]), ("paid", 1000, (940, 10_000), &paid[..])] {
        for &(calls, fetches) in needs {
            let case = format!("{plan}, {calls} calls, {fetches} fetches");
            let world = World::new();
            world.set("D1Q_PLAN", plan).set("D1Q_LEASE_MS", 2000);
            let starts = watch(&world, Kind::new("work").calls(calls).fetches(fetches));
            insert(&world, 5, "kind, payload, max_attempts", "'work', json_object('ms', i * 9000), 1");

            for _ in 0..5 {
                let before = starts.started.borrow().len();
                match world.tick() {
                    Ok(report) => {
                        let started = (starts.started.borrow().len() - before) as u64;
                        assert!(report.calls + started * u64::from(calls) <= limit, "{case}: {report:?}");
                    }
                    Err(error) => assert!(error.to_string().contains("work"), "{case}: {error}"),
                }
            }

            let is_refused = world.tick().is_err();
            assert_eq!(is_refused, calls > most.0 || fetches > most.1, "{case}");
            assert_eq!(count(&world, if is_refused { "pending" } else { "succeeded" }), 5, "{case}");
            assert_eq!(*starts.stopped.borrow(), [0; 0], "{case}");
        }
    }
}

#[test]
fn a_checkpoint_clears_the_failures_before_it_and_their_backoff() {
    let world = World::new();
    let has_just_failed = Rc::new(Cell::new(false));
    world.set("D1Q_BACKOFF_MS", 40_000).handle("pager", move |job: Job<Json>| {
        let page = job.checkpoint::<u32>().unwrap().unwrap_or(0);
        ready(match has_just_failed.replace(!has_just_failed.get()) {
            false => Err(Failure::retry("busy")),
            true if page < 25 => Ok(Done::continue_from(&(page + 1))),
            true => Ok(Done::new()),
        })
    });
    let id = world.enqueue(job("pager").max_attempts(2));

    // A backoff that had doubled even once would outlast the minute between two ticks.
    tick_until_done(&world, 27);

    assert_eq!((&world.job(id)["state"], &world.job(id)["attempts"]), (&json!("succeeded"), &json!(2)));
}

#[test]
fn failures_with_no_progress_between_them_still_end_a_job_that_has_a_checkpoint() {
    let world = World::new();
    world.handle("pager", |job: Job<Json>| {
        let is_first_page = job.checkpoint::<u32>().unwrap().is_none();
        ready(if is_first_page { Ok(Done::continue_from(&1)) } else { Err(Failure::retry("busy")) })
    });
    let id = world.enqueue(job("pager").max_attempts(3));

    tick_until_done(&world, 5);

    assert_eq!((&world.job(id)["state"], &world.job(id)["attempts"]), (&json!("failed"), &json!(3)));
}

#[test]
fn no_edit_of_a_one_attempt_job_that_has_started_starts_it_again() {
    let edits = [
        "payload = '{}'",
        "kind = 'other'",
        "run_at = unixepoch() - 5",
        "run_at = unixepoch() + 200",
        "payload = '{}', queue = 'elsewhere', priority = 3",
        "payload = '{}', serial_key = 'line'",
        "payload = '{}', attempts = 0",
        "payload = '{}', max_attempts = 5",
        "kind = 'sleep'",
    ];
    // The run hears of the edit from its result, from a heartbeat, or never.
    for (ms, dies) in [(2000, false), (100_000, false), (100_000, true)] {
        for edit in edits {
            let world = World::new();
            let (starts, other_starts) = (watch(&world, "work"), watch(&world, "other"));
            let id = world.enqueue(work(ms).max_attempts(1).timeout(Duration::from_secs(200)));
            let run = world.spawn_tick();
            world.advance(1000);
            world.sql(&format!("UPDATE d1q_jobs SET {edit}"));
            if dies {
                run.kill();
            }
            world.finish(&run);

            let case = format!("{edit}, {ms} ms, dies: {dies}");
            assert!(dies || world.job(id)["state"] == "unknown", "{case}");
            tick_until_done(&world, 8);
            assert_eq!(starts.started.borrow().len() + other_starts.started.borrow().len(), 1, "{case}");
            assert_eq!(world.job(id)["state"], "unknown", "{case}");
        }
    }
}
