//! What a handler reports while it works.

use std::time::Duration;

use d1q::{Done, Failure, Job, NewJob};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{job, parsed, sleep, statements},
    support::{Delivery, World, errors},
};

/// A world whose kind `count` reports each of `to` numbers and waits `ms` after it.
fn counting(to: u64, ms: u64) -> World {
    let world = World::new();
    world.handle("count", move |job: Job<Json>| async move {
        for n in 1..=to {
            job.progress(&n)?;
            job.sleep(Duration::from_millis(ms)).await;
        }
        Ok(Done::new())
    });
    world
}

#[test]
fn it_is_written_about_once_a_second_and_last_with_the_result() {
    let world = counting(1000, 10);
    let (id, run) = (world.set("D1Q_PLAN", "paid").enqueue(job("count")), world.spawn_tick());
    world.advance(50);

    for second in 0..10 {
        assert_eq!(parsed(&world, id, "progress").as_u64().unwrap() / 100, second);
        world.advance(1000);
    }

    assert!(world.finish(&run).unwrap().unwrap().calls <= 15);
    assert_eq!(parsed(&world, id, "progress"), 1000);
}

#[test]
fn it_costs_no_job_its_budget() {
    let world = counting(2800, 100);
    let (id, run) = (world.enqueue(job("count")), world.spawn_tick());
    world.advance(30_000);
    world.enqueue(sleep(0));

    let report = world.finish(&run).unwrap().unwrap();

    assert!(report.succeeded == 2 && report.handed_back == 0 && report.calls < 50, "{report:?}");
    assert_eq!(parsed(&world, id, "progress"), 2800);
}

#[test]
fn a_run_that_has_lost_the_job_writes_none() {
    for edit in ["d1q_jobs SET state = 'cancelled'", "d1q_jobs SET kind = 'other'", "d1q_claims SET claimed_by = 'x'"] {
        let world = counting(20, 100);
        let (id, run) = (world.enqueue(job("count")), world.spawn_tick());
        world.advance(500);

        world.sql(&format!("UPDATE {edit}"));
        world.finish(&run).unwrap().unwrap();

        assert_eq!(parsed(&world, id, "progress"), 1, "{edit}");
    }
}

#[test]
fn a_report_outlives_a_batch_that_was_not_applied() {
    let world = counting(1, 5000);
    let id = world.enqueue(job("count"));
    world.fault_once("SET progress", Delivery::Dropped(errors::CONNECTION_LOST));

    world.spawn_tick();
    world.advance(2000);

    assert_eq!(world.job(id)["progress"], "1");
}

#[test]
fn the_last_report_outlives_a_neighbours_bad_effects() {
    let world = counting(3, 0);
    let id = world.enqueue(job("count"));
    world.enqueue(statements(json!([{ "sql": "DELETE FROM absent" }])));

    world.tick().unwrap();

    assert_eq!(world.job(id)["progress"], "3");
}

#[test]
fn it_stays_through_a_retry_until_the_next_report_and_a_long_one_is_cut() {
    let world = World::new();
    world.handle("tell", async |job: Job<Json>| {
        job.progress(&job.payload["says"][job.attempt() as usize - 1])?;
        Err(Failure::retry_after(Duration::from_secs(100), "later"))
    });
    let id = world.enqueue(NewJob::new("tell", &json!({ "says": ["it's \"half\"\0", "\"é".repeat(5000)] })));

    world.tick().unwrap();
    assert_eq!(parsed(&world, id, "progress"), "it's \"half\"\0");
    world.advance(100_000);
    world.tick().unwrap();

    assert!(parsed(&world, id, "progress").is_object());
    assert!(world.value("SELECT octet_length(progress) <= 2000 FROM d1q_jobs") == 1);
}

#[test]
fn each_of_thousands_of_quick_jobs_keeps_its_last_report() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_DATABASE_SHARE", 1);
    world.handle(d1q::Kind::new("quick").calls(0).fetches(0), async |job: Job<Json>| {
        job.progress(&job.id())?;
        Ok(Done::new())
    });
    world.sqlite.batch(&d1q::enqueue_all(vec![job("quick"); 5000])).unwrap();

    assert_eq!(world.tick().unwrap().succeeded, 5000);

    assert_eq!(world.value("SELECT count(*) FROM d1q_jobs WHERE progress = CAST(id AS TEXT)"), 5000);
}
