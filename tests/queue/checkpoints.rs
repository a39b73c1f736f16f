//! Jobs that take many steps, and their children.

use std::{future::ready, time::Duration};

use d1q::{Done, Error, Job, Kind, sql};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, job, sleep},
    support::World,
};

/// A Paid world with one job, which adds a row to `pages` and a child at each of its steps.
fn paging(steps: i64, step_ms: u64) -> (World, i64) {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").sql("CREATE TABLE pages (page INTEGER)");
    world.handle(Kind::new("pager").calls(0), move |pager: Job<Json>| async move {
        let page = pager.checkpoint::<i64>()?.unwrap_or(0) + 1;
        pager.sleep(Duration::from_millis(step_ms)).await;
        let done = if page < steps { Done::continue_from(&page) } else { Done::new() };
        Ok(done.with(sql("INSERT INTO pages VALUES (?)").bind(page)).enqueue(job("child")).enqueue(job("child")))
    });
    let id = world.enqueue(job("pager").max_attempts(2));
    (world, id)
}

fn pages(world: &World) -> Vec<i64> {
    world.sqlite.select("SELECT page FROM pages ORDER BY rowid", |row| row.get(0))
}

fn child_keys(world: &World) -> Vec<String> {
    world.sqlite.select("SELECT idempotency_key FROM d1q_jobs WHERE kind = 'child' ORDER BY id", |row| row.get(0))
}

#[test]
fn a_job_that_continues_or_enqueues_itself_for_ever_starves_nobody_and_writes_a_bounded_amount() {
    for (plan, most_calls) in [("free", 50), ("paid", 1000)] {
        for again in [Done::continue_from(&0), Done::new().enqueue(job("endless"))] {
            let world = World::new();
            world.set("D1Q_PLAN", plan).set("D1Q_CONCURRENCY", 1);
            world.handle(Kind::new("endless").calls(0), move |_: Job<Json>| ready(Ok(again.clone())));
            world.enqueue(job("endless"));
            let others = [world.enqueue(sleep(0)), world.enqueue(sleep(0).queue("other"))];

            let report = world.tick().unwrap();
            assert!(report.calls <= most_calls && report.rows_written <= most_calls * 15, "{report:?}");
            assert!(others.iter().all(|id| world.job(*id)["state"] == "succeeded"));
            assert_eq!(
                (count(&world, "pending"), world.value("SELECT count(*) FROM d1q_claims")),
                (json!(1), json!(0))
            );
        }
    }
}

#[test]
fn a_run_that_is_restored_to_between_two_checkpoints_ends_without_committing_the_later_page() {
    let (world, _) = paging(5, 1000);
    let run = world.spawn_tick();
    world.advance_until(|| pages(&world) == [1]);
    let after_one = world.snapshot();
    world.advance_until(|| pages(&world) == [1, 2]);
    world.advance(500);
    world.restore(&after_one);

    assert_eq!(world.finish(&run), Some(Err(Error::Restored)));
    assert_eq!(pages(&world), [1]);
    world.advance(120_000);
    world.tick().unwrap();
    assert_eq!(pages(&world), [1, 2, 3, 4, 5]);
}

#[test]
fn a_step_that_the_end_of_the_invocation_cuts_short_runs_again_with_no_attempt_spent() {
    let (world, id) = paging(10, 240_000);
    world.set("D1Q_RUN_MS", 840_000);
    let began = world.now();
    let first = world.tick().unwrap();
    assert!(world.now() - began < 900_000);
    assert_eq!((first.continued, first.handed_back, &world.job(id)["attempts"]), (3, 1, &json!(0)));

    world.tick().unwrap();
    world.tick().unwrap();
    world.tick().unwrap();
    assert_eq!(pages(&world), Vec::from_iter(1..=10));
    assert_eq!((&world.job(id)["state"], &world.job(id)["attempts"]), (&json!("succeeded"), &json!(1)));
}

#[test]
fn a_job_that_makes_progress_between_deaths_is_never_given_up() {
    let (world, id) = paging(12, 1000);
    for page in 1..12 {
        let run = world.spawn_tick();
        world.advance_until(|| pages(&world).len() == page);
        world.advance(500);
        run.kill();
        world.advance(121_000);
    }
    world.tick().unwrap();
    assert_eq!((pages(&world), &world.job(id)["attempts"]), (Vec::from_iter(1..=12), &json!(1)));
}

#[test]
fn children_get_the_same_keys_after_a_restore_though_their_ids_differ() {
    let (world, _) = paging(3, 1);
    let before = world.snapshot();
    world.tick().unwrap();
    let keys = child_keys(&world);
    assert_eq!(keys.len(), 6);

    world.restore(&before);
    world.enqueue(sleep(0));
    world.tick().unwrap();
    assert_eq!(child_keys(&world), keys);
}

#[test]
fn a_cancelled_job_that_is_run_again_resumes_from_its_checkpoint() {
    let (world, id) = paging(4, 1000);
    let run = world.spawn_tick();
    world.advance_until(|| pages(&world) == [1, 2]);
    world.sql(&format!("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = {id}"));
    world.finish(&run).unwrap().unwrap();
    assert_eq!(pages(&world), [1, 2]);

    world.sql(&format!("UPDATE d1q_jobs SET state = 'pending' WHERE id = {id}"));
    world.tick().unwrap();
    assert_eq!(pages(&world), [1, 2, 3, 4]);
}
