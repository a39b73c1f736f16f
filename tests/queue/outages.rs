//! D1 is down for a while, with jobs in hand.

use d1q::Kind;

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
fn a_longer_outage_fails_the_tick_soon_after_the_lease() {
    let world = World::new();
    let began = world.now();
    assert!(!outlasts(&world, "work".into(), 600_000, errors::CONNECTION_LOST));
    assert!((120_000..130_000).contains(&(world.now() - began)), "it took {} ms", world.now() - began);
}
