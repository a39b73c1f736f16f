//! The plans' limits.

use std::{cell::Cell, future::ready, rc::Rc, time::Duration};

use d1q::{Done, Job, Kind, NewJob, QueueChange, enqueue_all, set_queue};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, job, sleep},
    starts::{watch, work},
    support::{Delivery, World},
};

/// `jobs` jobs that each hold a connection for `ms`. Also gives the most that have been open at once.
fn fetching(jobs: usize, ms: u64) -> (World, Rc<Cell<u32>>) {
    let world = World::new();
    let (open, most) = (Rc::new(Cell::new(0)), Rc::new(Cell::new(0)));
    let seen = most.clone();
    world.set("D1Q_PLAN", "paid").handle(Kind::new("fetch").calls(0), move |job: Job<Json>| {
        let open = open.clone();
        open.set(open.get() + 1);
        most.set(most.get().max(open.get()));
        async move {
            job.sleep(Duration::from_millis(ms)).await;
            open.set(open.get() - 1);
            Ok(Done::new())
        }
    });
    world.sqlite.batch(&enqueue_all(vec![job("fetch"); jobs])).unwrap();
    (world, seen)
}

fn padded(kind: &str, bytes: usize) -> NewJob {
    NewJob::new(kind, &json!({ "text": "x".repeat(bytes) }))
}

#[test]
fn ten_slots_open_only_five_connections_and_other_work_takes_the_rest() {
    let (world, most) = fetching(20, 10_000);
    world.set("D1Q_CONCURRENCY", 10);
    let other = world.enqueue(sleep(0));
    let run = world.spawn_tick();
    world.advance(5000);
    assert_eq!(world.job(other)["state"], "succeeded");
    assert_eq!((world.finish(&run).unwrap().unwrap().succeeded, most.get()), (21, 5));
}

#[test]
fn slots_that_have_no_connection_do_not_claim_jobs_only_to_hand_them_back() {
    for ms in [200, 900, 3000] {
        let (world, _) = fetching(2000, ms);
        world.set("D1Q_CONCURRENCY", 100);
        let report = world.tick().unwrap();
        assert!(report.succeeded >= 5 * 40_000 / ms, "{ms} ms: {report:?}");
        assert!(report.handed_back <= 200 + report.succeeded, "{ms} ms: {report:?}");
    }
}

#[test]
fn a_free_run_stretches_its_lease_to_see_a_long_job_out_in_few_calls() {
    let world = World::new();
    world.set("D1Q_LEASE_MS", 1000);
    world.enqueue(sleep(240_000));
    let run = world.spawn_tick();
    for _ in 0..23 {
        world.advance(10_000);
        assert_eq!(world.tick().unwrap().claimed, 0);
    }
    let report = world.finish(&run).unwrap().unwrap();
    assert!(report.succeeded == 1 && report.calls <= 60, "{report:?}");
}

#[test]
fn a_free_run_starts_no_more_jobs_than_it_has_fetches_for() {
    let world = World::new();
    world.handle(Kind::new("it").fetches(12), |_: Job<Json>| ready(Ok(Done::new())));
    world.sqlite.batch(&enqueue_all(vec![job("it"); 10])).unwrap();
    assert_eq!(world.tick().unwrap().succeeded, 4);
    assert_eq!(world.value("SELECT sum(attempts) FROM d1q_jobs"), 4);
}

#[test]
fn a_free_run_claims_fewer_jobs_when_their_payloads_are_large_and_strands_none() {
    for (plan, bytes, jobs_a_tick) in [("free", 1000, 55), ("free", 9000, 12), ("free", 900_000, 1), ("paid", 9000, 60)]
    {
        let world = World::new();
        world.set("D1Q_PLAN", plan).handle(Kind::new("it").fetches(0).calls(0), |_: Job<Json>| ready(Ok(Done::new())));
        let jobs = (jobs_a_tick * 3).min(60);
        world.sqlite.batch(&enqueue_all(vec![padded("it", bytes); jobs])).unwrap();

        let report = world.tick().unwrap();
        assert_eq!((report.claimed, report.succeeded), (jobs_a_tick as u64, jobs_a_tick as u64), "{plan}, {bytes}");

        world.tick().unwrap();
        world.tick().unwrap();
        assert_eq!(count(&world, "succeeded"), jobs, "{plan}, {bytes}");
    }
}

#[test]
fn a_job_that_continues_for_ever_lets_others_run_and_the_tick_end() {
    let world = World::new();
    world.set("D1Q_CONCURRENCY", 1).handle("it", |_: Job<Json>| ready(Ok(Done::continue_from(&0))));
    world.enqueue(job("it"));
    world.enqueue(sleep(0));
    assert!(world.tick().unwrap().calls <= 50);
    assert_eq!(count(&world, "succeeded"), 1);
}

#[test]
fn claiming_stops_when_the_days_writes_are_spent_and_resumes_the_next_day() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_DAILY_WRITES", 100);
    world.sqlite.batch(&enqueue_all(vec![sleep(0); 200])).unwrap();
    assert!(world.tick().unwrap().rows_written <= 150);
    assert_eq!(world.tick().unwrap().claimed, 0);
    world.advance(86_400_000);
    assert!(world.tick().unwrap().succeeded > 0);
}

#[test]
fn handlers_that_make_large_effects_at_once_wait_for_the_database_and_waste_few_claims() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").server.latency_ms.set(25);
    let (sqlite, most_unwritten) = (world.sqlite.clone(), Rc::new(Cell::new(0)));
    let (started, most) = (Cell::new(0), most_unwritten.clone());
    world.handle(Kind::new("bulky").database_only().calls(0), move |_: Job<Json>| {
        let written =
            sqlite.select("SELECT count(*) FROM d1q_jobs WHERE state = 'succeeded'", |row| row.get::<_, i64>(0));
        started.set(started.get() + 1);
        most.set(most.get().max(started.get() - written[0]));
        async { Ok(Done::new().with(d1q::sql("SELECT length(?)").bind("x".repeat(500_000)))) }
    });
    world.sqlite.batch(&enqueue_all(vec![job("bulky"); 300])).unwrap();

    let report = world.tick().unwrap();

    assert_eq!((report.succeeded, most_unwritten.get()), (300, 16));
    assert!(report.handed_back < 100, "{report:?}");
}

#[test]
fn on_free_queues_of_slow_jobs_with_large_payloads_all_get_their_turn() {
    let (world, _) = fetching(0, 3000);
    world.set("D1Q_PLAN", "free").set("D1Q_CONCURRENCY", 10);
    let jobs = (0..200).map(|n| padded("fetch", 10_000).queue(&format!("q{}", n % 10)));
    world.sqlite.batch(&enqueue_all(jobs)).unwrap();
    for _ in 0..4 {
        world.tick().unwrap();
    }
    assert_eq!(world.value("SELECT count(DISTINCT queue) FROM d1q_jobs WHERE state = 'succeeded'"), 10);
}

#[test]
fn on_free_a_wake_reaches_the_job_behind_a_large_one_that_it_has_no_time_for() {
    let (world, _) = fetching(0, 0);
    world.set("D1Q_PLAN", "free").enqueue(padded("fetch", 200_000).max_attempts(1));
    let small = world.enqueue(sleep(0));
    assert_eq!(world.wake().unwrap().succeeded, 1);
    assert_eq!(world.job(small)["state"], "succeeded");
}

#[test]
fn on_free_a_checkpoint_counts_as_payload() {
    let world = World::new();
    let position = "x".repeat(60_000);
    world.handle(Kind::new("it").fetches(0).calls(0), move |_: Job<Json>| ready(Ok(Done::continue_from(&position))));
    world.enqueue(job("it"));
    assert_eq!(world.tick().unwrap().claimed, 3);
}

#[test]
fn a_run_whose_marks_are_all_lost_ends_within_a_lease_and_starts_nothing() {
    for calls in [0, 940] {
        let world = World::new();
        let starts = watch(&world, Kind::new("work").calls(calls));
        let (id, began) = (world.enqueue(work(0).max_attempts(1)), world.now());
        let lost = Delivery::Dropped("Network connection lost.");
        world.on_call(move |call| if call.mentions("SET started =") { lost } else { Delivery::Normal });

        assert!(world.tick().is_err());

        assert!(world.now() - began < 130_000, "it took {} ms", world.now() - began);
        assert_eq!(starts.started.borrow().len(), 0);
        world.heal();
        world.advance(120_000);
        world.tick().unwrap();
        assert_eq!(world.job(id)["state"], "succeeded");
    }
}

#[test]
fn a_job_whose_mark_is_refused_goes_back_before_its_old_lease_lapses() {
    let world = World::new();
    let slow = async |job: Job<Json>| {
        job.sleep(Duration::from_secs(20)).await;
        Ok(Done::new())
    };
    // This kind leaves the run short of calls, so that its marks ask for long leases and its hand-backs wait.
    world
        .set("D1Q_PLAN", "paid")
        .handle(Kind::new("costly").calls(870).fetches(0).timeout(Duration::from_secs(600)), slow);
    world.set("D1Q_LEASE_MS", 1000).handle(Kind::new("cheap").calls(0).fetches(0), slow);
    let costly = world.enqueue(job("costly").priority(1).max_attempts(1));
    world.enqueue(job("cheap").queue("mail").max_attempts(1));
    let sqlite = world.sqlite.clone();
    world.on_call(move |call| {
        if call.mentions("SET started") {
            sqlite.batch(&[set_queue("mail", QueueChange::new().paused(true))]).unwrap();
        }
        Delivery::Normal
    });

    let _tick = world.spawn_tick();
    world.advance(1000);

    assert_eq!(world.sql("SELECT job_id FROM d1q_claims"), [json!({ "job_id": costly })]);
}

/// How many of 3,000 jobs one Paid tick runs, if each handler waits for `ms`.
fn run_by_one_tick(kind: Kind, ms: u64) -> u64 {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").handle(kind, move |job: Job<Json>| async move {
        if ms > 0 {
            job.sleep(Duration::from_millis(ms)).await;
        }
        Ok(Done::new())
    });
    world.sqlite.batch(&enqueue_all(vec![job("it"); 3000])).unwrap();
    world.tick().unwrap().succeeded
}

#[test]
fn a_kind_that_declares_no_calls_is_charged_one_only_for_a_job_that_waits() {
    assert_eq!(run_by_one_tick(Kind::new("it"), 0), 3000);
    assert!(run_by_one_tick(Kind::new("it"), 1) < 1000);
}

#[test]
fn declared_calls_are_charged_even_if_the_handler_does_not_wait_for_them() {
    assert!(run_by_one_tick(Kind::new("it").calls(1), 0) < 1000);
}

#[test]
fn the_calls_of_a_job_that_is_lost_before_it_starts_go_to_the_next() {
    let world = World::new();
    let starts = watch(&world, Kind::new("work").calls(600));
    let [first, second] = [(); 2].map(|()| world.enqueue(work(0).max_attempts(1)));
    let sqlite = world.sqlite.clone();
    world.set("D1Q_PLAN", "paid").set("D1Q_CONCURRENCY", 1).on_call(move |call| {
        if call.mentions("SET started") {
            sqlite.batch(&[d1q::sql("DELETE FROM d1q_jobs WHERE id = ?").bind(first)]).unwrap();
        }
        Delivery::Normal
    });
    world.tick().unwrap();
    assert_eq!((starts.started.borrow().len(), &world.job(second)["state"]), (1, &json!("succeeded")));
}
