//! What a handler is given, and what each of its outcomes writes.

use std::{future::ready, time::Duration};

use d1q::{Done, Failure, Job, NewJob, Outcome};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::{
    jobs::{job, parsed, text},
    support::World,
};

/// Job 1, after one attempt with this outcome.
fn after(outcome: Outcome) -> World {
    let world = World::new();
    world.handle("it", move |_: Job<Json>| ready(outcome.clone()));
    world.enqueue(job("it"));
    world.tick().unwrap();
    world
}

#[test]
fn a_payload_of_the_wrong_type_fails_alone_at_once_and_names_the_field() {
    #[derive(Deserialize)]
    struct Order {
        seats: u8,
    }
    let world = World::new();
    world.handle("order", |job: Job<Order>| ready(Ok(Done::new().result(&job.payload.seats))));
    let [bad, good] = [300, 3].map(|seats| world.enqueue(NewJob::new("order", &json!({ "seats": seats }))));
    world.tick().unwrap();
    assert_eq!(world.job(bad)["state"], "failed");
    assert!(text(&world, bad, "error").starts_with("payload: seats"));
    assert_eq!(parsed(&world, good, "result"), 3);
}

#[test]
fn a_kind_with_no_handler_waits_untouched() {
    let world = World::new();
    let id = world.enqueue(job("elsewhere"));
    let before = world.job(id);
    world.tick().unwrap();
    assert_eq!(world.job(id), before);
}

#[test]
fn each_outcome_leaves_its_state_and_only_a_bad_ending_is_logged() {
    for (outcome, state, attempts, lines) in [
        (Ok(Done::new()), "succeeded", 1, 0),
        (Ok(Done::continue_from(&1).after(Duration::from_secs(60))), "pending", 0, 0),
        (Err(Failure::retry("no")), "pending", 1, 0),
        (Err(Failure::fatal("no")), "failed", 1, 1),
        (Err(Failure::unknown("no")), "unknown", 1, 1),
    ] {
        let world = after(outcome);
        assert_eq!((&world.job(1)["state"], &world.job(1)["attempts"]), (&state.into(), &attempts.into()));
        assert_eq!((world.logged("job_failed").len(), world.logged("run").len()), (lines, 1));
    }
}

#[test]
fn a_long_result_is_cut_and_stays_json() {
    let world = after(Ok(Done::new().result(&"🙂\"".repeat(500_000))));
    assert_eq!(parsed(&world, 1, "result")["truncated"], true);
    assert!(text(&world, 1, "result").len() <= 100_000);
}

#[test]
fn a_long_error_is_cut_between_characters_and_loses_nothing_to_a_nul() {
    let world = after(Err(Failure::fatal(format!("a\0b{}", "🙂".repeat(1_000_000)))));
    assert_eq!(text(&world, 1, "error"), format!("a\u{FFFD}b{}", "🙂".repeat(498)));
}

#[test]
fn a_checkpoint_that_is_too_long_fails_its_job_by_name() {
    let world = after(Ok(Done::continue_from(&"x".repeat(100_000))));
    assert!(text(&world, 1, "error").starts_with("checkpoint is over"));
}
