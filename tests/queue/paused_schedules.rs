//! A paused schedule drops its slots.

use d1q::set_schedule;

use crate::{
    declared_schedules::declared,
    schedules::{column, hourly, slots},
    support::{HOUR_MS, START_MS, World},
};

#[test]
fn slots_that_pass_during_a_pause_make_no_job_then_or_later() {
    let world = World::new();
    hourly(&world, "a");
    world.sql("UPDATE d1q_schedules SET paused = true");
    for _ in 0..2 {
        world.advance(HOUR_MS);
        world.tick().unwrap();
    }
    world.sql("UPDATE d1q_schedules SET paused = false");
    world.tick().unwrap();
    world.advance(HOUR_MS);
    world.tick().unwrap();
    assert_eq!(slots(&world), [START_MS + 3 * HOUR_MS]);
}

#[test]
fn neither_a_changed_declaration_nor_set_schedule_undoes_a_pause() {
    let world = World::new();
    let set_and_declare = |kind: &'static str| {
        world.query(set_schedule(declared("set", kind)).unwrap()).unwrap();
        world.block_on(async move |queue| queue.schedule(declared("declared", kind)).tick().await).unwrap();
    };
    set_and_declare("report");
    world.sql("UPDATE d1q_schedules SET paused = 1");
    world.advance(HOUR_MS);
    set_and_declare("digest");

    for name in ["set", "declared"] {
        assert_eq!(column(&world, name, "kind || paused"), "digest1");
    }
    assert!(slots(&world).is_empty());
}

#[test]
fn a_pause_that_is_neither_on_nor_off_is_refused_by_name() {
    let world = World::new();
    hourly(&world, "a");
    for value in ["2", "'yes'"] {
        let error = world.query(d1q::sql(format!("UPDATE d1q_schedules SET paused = {value}"))).unwrap_err();
        assert!(error.contains("paused"), "{error}");
    }
}
