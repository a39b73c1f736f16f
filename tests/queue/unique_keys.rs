//! Jobs of which only one may be pending.

use d1q::{Done, NewJob, cancel, enqueue, enqueue_all, retry, sql};
use serde_json::Value;

use crate::{
    jobs::{count, job, sleep},
    stepping::*,
    support::{Delivery, World, errors},
};

fn unique(ms: u64) -> NewJob {
    sleep(ms).unique_key("sync")
}

fn ids(world: &World) -> Value {
    world.value("SELECT json_group_array(id) FROM d1q_jobs")
}

#[test]
fn a_repeat_is_dropped_while_the_holder_waits_or_runs_and_never_replaces_it() {
    let world = World::new();
    enqueue_all([unique(5000), unique(1)]).into_iter().for_each(|statement| drop(world.query(statement).unwrap()));
    let tick = world.spawn_tick();
    world.advance(1000);
    world.enqueue(unique(1));
    world.sql("INSERT INTO d1q_jobs (kind, unique_key) VALUES ('sleep', 'sync') ON CONFLICT DO NOTHING");
    world.finish(&tick);
    assert_eq!((ids(&world), count(&world, "succeeded")), ("[1]".into(), 1.into()));

    world.enqueue(unique(1));
    assert_eq!(count(&world, "pending"), 1);
}

#[test]
fn a_job_that_is_retried_gives_its_key_up() {
    let by_hand = |state| sql("UPDATE d1q_jobs SET state = ? WHERE id = 1").bind(state);
    for (end, again) in [
        (cancel(1), retry(1)),
        (cancel(1), by_hand("pending")),
        (by_hand("failed"), by_hand("pending")),
        (by_hand("failed"), retry(1)),
    ] {
        let world = World::new();
        world.enqueue(unique(0).delay(HOUR));
        world.query(end).unwrap();
        let holder = world.enqueue(unique(0).delay(HOUR));
        world.tick().unwrap();
        world.query(again).unwrap();
        world.tick().unwrap();
        world.enqueue(unique(0));
        assert_eq!(
            world.sql("SELECT id FROM d1q_jobs WHERE unique_key IS NOT NULL"),
            [serde_json::json!({ "id": holder })]
        );
        finish(&world);
        assert_eq!(count(&world, "succeeded"), 2);
    }
}

#[test]
fn a_job_that_is_only_made_due_keeps_its_key() {
    let world = World::new();
    world.enqueue(unique(0).delay(HOUR));
    world.query(retry(1)).unwrap();
    world.enqueue(unique(0));
    assert_eq!(ids(&world), "[1]");
}

#[test]
fn add_gives_the_holder_even_if_a_reply_is_lost() {
    let world = World::new();
    let add = |job: NewJob| world.block_on(async |queue| queue.add(job).await).unwrap();
    let added = [unique(0), unique(0), unique(0).idempotency_key("own")].map(|job| {
        world.script([Delivery::ReplyLost(errors::CONNECTION_LOST)]);
        add(job)
    });
    assert_eq!(added.each_ref().map(|added| (added.id, added.is_new)), [(1, true), (1, false), (1, false)]);
    assert_eq!(added[2].key, added[0].key);
}

#[test]
fn a_job_may_enqueue_its_own_successor_under_its_key() {
    let (world, trace) = flow(async |_, trace| {
        Ok(if trace.add("run") < 3 { Done::new().enqueue(job("flow").unique_key("k")) } else { Done::new() })
    });
    world.enqueue(job("flow").unique_key("k"));
    finish(&world);
    assert_eq!(trace.count("run"), 3);
}

#[test]
fn it_is_refused_beside_a_debounce_key_and_in_a_call() {
    let (world, _) = flow(async |job, _| result(job.step("a").call::<Value>(unique(0)).await?));
    assert!(
        world.query(enqueue(unique(0).debounce_key("d"))).unwrap_err().contains("both a unique_key and a debounce_key")
    );
    start(&world);
    finish(&world);
    assert!(
        ending(&world, 1).starts_with(r#"failed: step "a": a called child cannot have a unique_key"#),
        "{}",
        ending(&world, 1)
    );
}

#[test]
fn a_shared_child_that_its_caller_runs_again_gives_its_key_up() {
    let (world, _) = flow(async |job, _| {
        job.sleep(5 * SECOND).await;
        result(job.step("share").call::<Value>(sleep(0).idempotency_key("child")).await?)
    });
    let parent = start(&world);
    world.sql("INSERT INTO d1q_jobs (kind, idempotency_key, state) VALUES ('sleep', 'child', 'failed')");
    finish(&world);
    world.sql("DELETE FROM d1q_jobs WHERE idempotency_key = 'child'");
    let child = world.enqueue(unique(0).idempotency_key("child").delay(HOUR));
    world.query(retry(parent)).unwrap();
    let _tick = world.spawn_tick();
    world.advance(1000);
    world.sql(&format!("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = {child}"));
    world.enqueue(unique(0).delay(HOUR));
    world.advance(10_000);

    finish(&world);

    assert_eq!(count(&world, "succeeded"), 3, "{}", ending(&world, parent));
}
