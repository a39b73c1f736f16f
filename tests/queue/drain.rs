//! `Queue::drain`, which skips the waiting.

use std::{cell::RefCell, future::ready, rc::Rc, time::Duration};

use d1q::{Done, Error, Failure, Job, Report};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, job, sleep},
    support::World,
};

const DAY: Duration = Duration::from_secs(86_400);

fn drain(world: &World) -> Result<Report, Error> {
    world.block_on(async |queue| queue.drain().await)
}

#[test]
fn a_drain_skips_delays_backoffs_and_rate_periods_and_sums_its_reports() {
    let world = World::new();
    world.set("D1Q_DAILY_WRITES", 10).set("D1Q_POLL_MS", 1000);
    world.sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('slow', 2, 30000)");
    world.handle("broken", |_: Job<Json>| ready(Err(Failure::retry("down"))));
    world.handle("parent", |_: Job<Json>| ready(Ok(Done::new().enqueue(sleep(0).delay(DAY)))));
    for _ in 0..50 {
        world.enqueue(job("broken"));
        world.enqueue(sleep(0).queue("slow"));
    }
    world.enqueue(job("parent").delay(DAY).group_key("parents"));
    world.enqueue(sleep(0).after_group("parents"));
    let began = world.now();

    let report = drain(&world).unwrap();

    assert_eq!((report.succeeded, report.retried, report.failed), (53, 50 * 19, 50));
    assert_eq!(count(&world, "pending"), json!(0));
    assert!(world.now() - began < 30_000);
}

#[test]
fn delayed_jobs_come_due_soonest_first() {
    let (world, order) = (World::new(), Rc::new(RefCell::new(Vec::new())));
    let seen = order.clone();
    world.handle("note", move |note: Job<Json>| {
        seen.borrow_mut().push(note.id());
        ready(if note.attempt() == 1 { Err(Failure::retry("once more")) } else { Ok(Done::new()) })
    });
    let [late, soon] = [1_000_000, 1].map(|days| world.enqueue(job("note").delay(DAY * days)));

    drain(&world).unwrap();

    assert_eq!(order.take(), [soon, soon, late, late]);
}

#[test]
fn a_drain_leaves_jobs_that_are_paused_unhandled_or_blocked_by_a_failure() {
    let world = World::new();
    world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('held', 1)");
    world.handle("fatal", |_: Job<Json>| ready(Err(Failure::fatal("no"))));
    world.enqueue(job("fatal").group_key("first"));
    world.enqueue(sleep(0).after_group("first"));
    world.enqueue(sleep(0).queue("held"));
    world.enqueue(job("foreign"));
    let delayed = [sleep(0).queue("held"), job("foreign")].map(|job| world.enqueue(job.delay(DAY)));
    let before = delayed.map(|id| world.job(id));

    assert_eq!(drain(&world).unwrap().claimed, 1);
    assert_eq!((count(&world, "pending"), delayed.map(|id| world.job(id))), (json!(5), before));
}

#[test]
fn a_drain_waits_for_a_job_that_another_run_holds() {
    let world = World::new();
    let id = world.enqueue(sleep(2000));
    let _other = world.spawn_tick();
    world.advance(100);

    assert_eq!(drain(&world).unwrap().claimed, 0);
    assert_eq!(world.job(id)["state"], "succeeded");
}

#[test]
fn a_job_that_never_ends_is_named_in_the_error() {
    let again = Done::continue_from(&0);
    for done in [again.clone(), again.after(DAY), Done::new().enqueue(job("endless"))] {
        let world = World::new();
        world.handle("endless", move |_: Job<Json>| ready(Ok(done.clone())));
        world.enqueue(job("endless"));

        assert!(matches!(drain(&world), Err(Error::Undrained { kind, .. }) if kind == "endless"));
    }
}
