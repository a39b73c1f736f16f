//! Jobs that wait for others, so that a batch handler gets them together.

use std::{cell::RefCell, future::ready, rc::Rc, time::Duration};

use d1q::{Done, Job, Kind, NewJob};
use serde_json::Value as Json;

use crate::{
    jobs::{insert, job},
    support::World,
};

const WAIT_MS: u64 = 3000;

/// Gives the size of each batch that starts. The clock is at the start of a period.
fn gathering() -> (World, Rc<RefCell<Vec<usize>>>) {
    let (world, sizes) = (World::new(), Rc::<RefCell<Vec<usize>>>::default());
    let seen = sizes.clone();
    world.register(move |queue| {
        let seen = seen.clone();
        queue.handle_batch(
            Kind::new("log").max_wait(Duration::from_millis(WAIT_MS)),
            100,
            move |jobs: Vec<Job<Json>>| {
                seen.borrow_mut().push(jobs.len());
                ready(Ok(Done::new()))
            },
        )
    });
    world.advance(WAIT_MS - world.now() % WAIT_MS);
    (world, sizes)
}

fn add(world: &World, job: NewJob) -> i64 {
    world.block_on(async move |queue| queue.add(job).await).unwrap().id
}

#[test]
fn runners_start_the_jobs_of_one_period_together_at_its_end() {
    let (world, sizes) = &gathering();
    let (_runners, began_at) = (world.set("D1Q_PLAN", "paid").bind_runners(), world.now());
    for _ in 0..20 {
        add(world, job("log"));
        world.wake().unwrap();
        world.advance(100);
    }
    assert!(sizes.borrow().is_empty());
    world.advance(began_at + WAIT_MS + 200 - world.now());
    assert_eq!(*sizes.borrow(), [20]);
}

#[test]
fn a_job_with_a_delay_of_its_own_or_from_sql_does_not_wait() {
    let (world, sizes) = &gathering();
    add(world, job("log").delay(Duration::ZERO));
    add(world, job("log"));
    insert(world, 1, "kind", "'log'");
    world.wake().unwrap();
    assert_eq!(*sizes.borrow(), [2]);
}

#[test]
fn the_wait_does_not_count_towards_an_expiry() {
    let (world, _) = &gathering();
    let job = world.job(add(world, job("log").expires_in(Duration::from_secs(1))));
    assert_eq!(job["expires_at"].as_u64(), job["due_at"].as_u64().map(|due_at| due_at + 1000));
}
