//! What becomes of the jobs of a run that dies.

use d1q::{Done, Job, Kind, NewJob};
use serde_json::{Value as Json, json};

use crate::{
    THE_CLAIM, effects,
    support::{Delivery, World},
    work, world,
};

pub fn tick_each_minute(world: &World, minutes: u32) {
    for _ in 0..minutes {
        let _run = world.spawn_tick();
        world.advance(60_000);
    }
}

#[test]
fn the_jobs_of_a_dead_run_are_reclaimed_with_a_higher_token_and_no_attempt_spent() {
    let (world, _) = world();
    let id = world.enqueue(work());
    world.fault_once(THE_CLAIM, Delivery::KillsCaller);

    tick_each_minute(&world, 2);

    let job = world.job(id);
    assert_eq!((&job["state"], &job["attempts"], &job["claim_token"]), (&json!("succeeded"), &json!(1), &json!(2)));
}

#[test]
fn a_job_that_kills_its_run_is_given_up_and_its_neighbours_succeed() {
    let (world, starts) = world();
    let slow = || NewJob::new("work", &json!({"ms": 300}));
    let first = world.enqueue(slow());
    let poison = world.enqueue(NewJob::new("work", &json!({"poison": true})));
    let neighbours: Vec<_> = [first].into_iter().chain((0..8).map(|_| world.enqueue(slow()))).collect();

    tick_each_minute(&world, 40);

    let job = world.job(poison);
    assert_eq!((&job["state"], &job["attempts"]), (&json!("failed"), &json!(0)));
    assert!(job["error"].as_str().unwrap().contains("cause is not known"));
    assert_eq!(starts.borrow().iter().filter(|id| **id == poison).count(), 7);
    assert_eq!(effects(&world), neighbours);
}

#[test]
fn a_one_attempt_job_whose_run_dies_ends_unknown_and_never_starts_again() {
    let (world, starts) = world();
    let id = world.enqueue(NewJob::new("work", &json!({"poison": true})).max_attempts(1));

    tick_each_minute(&world, 5);

    assert_eq!((&world.job(id)["state"], starts.borrow().len()), (&json!("unknown"), 1));
    assert_eq!(world.logged("job_failed")[0]["state"], "unknown");
}

#[test]
fn a_one_attempt_job_that_a_dead_run_had_only_claimed_still_runs() {
    let (world, _) = world();
    let id = world.enqueue(work().max_attempts(1));
    world.fault_once(THE_CLAIM, Delivery::KillsCaller);

    tick_each_minute(&world, 2);

    assert_eq!(effects(&world), [id]);
}

#[test]
fn a_one_attempt_job_edited_after_it_started_ends_unknown() {
    let (world, starts) = world();
    let id = world.enqueue(NewJob::new("work", &json!({"ms": 1000})).max_attempts(1));
    let _run = world.spawn_tick();
    world.advance(500);
    world.sql("UPDATE d1q_jobs SET payload = '{}'");

    tick_each_minute(&world, 2);

    assert_eq!((&world.job(id)["state"], starts.borrow().len(), effects(&world)), (&json!("unknown"), 1, vec![]));
}

#[test]
fn ten_runs_killed_just_after_their_claim_count_against_no_job() {
    let (world, _) = world();
    let id = world.enqueue(work());
    world.on_call(|_| Delivery::KillsCaller);
    tick_each_minute(&world, 10);
    world.heal();

    world.tick().unwrap();

    assert_eq!((effects(&world), &world.job(id)["history"]), (vec![id], &json!("[]")));
}

#[test]
fn one_statement_brings_back_a_job_given_up_through_no_fault_of_its_own() {
    let (world, _) = world();
    let id = world.enqueue(work());
    world.fault_once(THE_CLAIM, Delivery::KillsCaller);
    world.on_call(|call| if call.mentions("SET started =") { Delivery::KillsCaller } else { Delivery::Normal });
    tick_each_minute(&world, 40);
    assert_eq!(world.job(id)["state"], "failed");
    world.heal();

    world.sql("UPDATE d1q_jobs SET state = 'pending' WHERE state = 'failed' AND error LIKE 'given up:%'");
    world.tick().unwrap();

    assert_eq!(effects(&world), [id]);
}

#[test]
fn a_suspect_waits_for_its_run_to_empty_and_then_has_it_alone() {
    let (world, starts) = world();
    let ids = [2000, 2000, 1].map(|ms| world.enqueue(NewJob::new("work", &json!({ "ms": ms }))));
    world.sql(&format!("UPDATE d1q_jobs SET watched = 1, crashes = 1 WHERE id = {}", ids[1]));
    let _run = world.spawn_tick();

    for started in 1..=3 {
        world.advance(if started == 1 { 1500 } else { 2000 });
        assert_eq!(*starts.borrow(), ids[..started]);
    }
}

#[test]
fn suspects_that_a_run_cannot_pay_for_go_back_together() {
    let (world, _) = world();
    world.set("D1Q_PLAN", "paid").set("D1Q_CONCURRENCY", 50).set("D1Q_DATABASE_SHARE", 1);
    world.handle(Kind::new("costly").calls(600), async |_: Job<Json>| Ok(Done::new()));
    (0..40).for_each(|_| _ = world.enqueue(NewJob::new("costly", &json!({}))));
    world.sql("UPDATE d1q_jobs SET watched = 1, crashes = 1");

    let report = world.tick().unwrap();

    assert!(report.succeeded == 1 && report.handed_back == 39 && report.calls < 10, "{report:?}");
}
