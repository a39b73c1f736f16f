//! What writes rows on Free besides jobs: the children that a job calls, and wakes.

use d1q::{Done, Job, NewJob};
use futures::future::try_join_all;
use serde_json::{Value as Json, json};

use crate::{
    jobs::{job, sleep},
    stepping::{send, start},
    support::{DAY_MS, World},
};

#[test]
fn a_parent_calls_its_children_as_the_days_allowance_permits() {
    let world = World::new();
    world.set("D1Q_DAILY_WRITES", 1000).set("D1Q_KEEP_MS", 30 * DAY_MS).handle("parent", async |job: Job<Json>| {
        let child = || NewJob::new("sleep", &json!({ "ms": 0 }));
        try_join_all((0..600).map(|_| job.step("child").call::<Json>(child()))).await?;
        Ok(Done::new())
    });
    let parent = world.enqueue(job("parent"));

    let days = (1..=20).find(|_| {
        let mut written = 0;
        while written < 1000 && world.job(parent)["state"] == "pending" {
            written += world.tick().unwrap().rows_written;
        }
        assert!(written <= 1150, "{written} rows in a day");
        world.advance(DAY_MS);
        world.job(parent)["state"] == "succeeded"
    });

    assert!(days.is_some());
    assert_eq!(world.value("SELECT count(*) FROM d1q_jobs WHERE kind = 'sleep' AND attempts = 1"), 600);
}

#[test]
fn a_tick_claims_nothing_if_its_first_batch_has_spent_the_last_of_the_days_writes() {
    for (left, claimed) in [(1, 0), (10, 1)] {
        let world = World::new();
        world.set("D1Q_DAILY_WRITES", 1000).tick().unwrap();
        world.sql(&format!("UPDATE d1q_totals SET rows_written = 1000 - {left}"));
        world.enqueue(sleep(0));

        assert_eq!(world.tick().unwrap().claimed, claimed);
    }
}

#[test]
fn a_wake_writes_nothing_once_the_days_writes_are_spent() {
    for has_runners in [false, true] {
        let world = World::new();
        (0..100).for_each(|_| _ = world.enqueue(sleep(0)));
        world.set("D1Q_DAILY_WRITES", 100).tick().unwrap();
        let _runners = has_runners.then(|| world.bind_runners());
        let before = world.sqlite.connection.total_changes();

        for _ in 0..5 {
            assert_eq!(world.wake().unwrap().claimed, 0);
            world.advance(60_000);
        }

        assert_eq!((world.sqlite.connection.total_changes() - before, world.logged("run").len()), (0, 6));
        world.advance(DAY_MS);
        world.wake().unwrap();
        world.advance(1000);
        assert!(world.logged("run")[6]["succeeded"].as_u64() > Some(0));
    }
}

#[test]
fn an_event_wakes_its_job_on_an_idle_queue_that_has_spent_half_of_the_days_writes() {
    let world = World::new();
    world.handle("flow", async |job: Job<Json>| {
        job.step("go").wait_for_event::<Json>().await?;
        Ok(Done::new())
    });
    let id = start(&world);
    world.tick().unwrap();
    world.sql("UPDATE d1q_totals SET rows_written = 30000");

    send(&world, "go", 1);
    world.tick().unwrap();

    assert_eq!(world.job(id)["state"], "succeeded");
}
