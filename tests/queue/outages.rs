//! D1 is down for a while, with jobs in hand.

use d1q::{Done, Job, Kind, NewJob, sql};
use serde_json::{Value, json};

use crate::{
    jobs::count,
    starts::{watch, work},
    support::{Delivery, World, errors},
};

/// Four one-attempt jobs take a second, and D1 goes down for `outage_ms` as they run. Gives whether the tick succeeded.
fn outlasts(world: &World, kind: Kind, outage_ms: u64, error: &'static str) -> bool {
    watch(world, kind);
    (0..4).for_each(|_| _ = world.enqueue(work(1000).max_attempts(1)));
    let down = world.now() + 500..world.now() + 500 + outage_ms;
    world.on_call(move |call| if down.contains(&call.sent_at) { Delivery::Dropped(error) } else { Delivery::Normal });
    world.tick().is_ok()
}

#[test]
fn finished_work_outlasts_an_outage_that_is_shorter_than_its_lease() {
    for error in [errors::CONNECTION_LOST, errors::OVERLOADED, errors::NEVER_SEEN] {
        for (plan, calls, outage_ms) in [("free", 1, 10_000), ("free", 1, 119_000), ("paid", 220, 119_000)] {
            let world = World::new();
            world.set("D1Q_PLAN", plan);
            assert!(outlasts(&world, Kind::new("work").calls(calls), outage_ms, error), "{outage_ms} ms of {error}");
            assert_eq!(count(&world, "succeeded"), 4);
            assert!(world.calls().len() <= 50, "{} calls to a database that was down", world.calls().len());
        }
    }
}

#[test]
fn the_patience_for_an_outage_is_not_spent_by_a_rejection_before_it() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid");
    world.handle("bad", async |_: Job<Value>| Ok(Done::new().with(sql("DELETE FROM nowhere"))));
    (0..2).for_each(|_| _ = world.enqueue(NewJob::new("bad", &json!({}))));
    // The second rejection takes most of a lease to arrive, and then D1 is down for most of another.
    let down = world.now() + 100_000..world.now() + 210_000;
    let mut delays = [0, 100_000].into_iter();
    world.on_call(move |call| match call {
        _ if down.contains(&call.sent_at) => Delivery::Dropped(errors::CONNECTION_LOST),
        _ if call.mentions("nowhere") => Delivery::Slow { there_ms: 0, back_ms: delays.next().unwrap_or(0) },
        _ => Delivery::Normal,
    });

    assert_eq!(world.tick().unwrap().failed, 2);
}

#[test]
fn a_longer_outage_fails_the_tick_soon_after_the_lease() {
    let world = World::new();
    let began = world.now();
    assert!(!outlasts(&world, "work".into(), 600_000, errors::CONNECTION_LOST));
    assert!((120_000..130_000).contains(&(world.now() - began)), "it took {} ms", world.now() - began);
}
