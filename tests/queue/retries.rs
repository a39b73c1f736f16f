//! Backoff, history and timeouts.

use std::{cell::Cell, future::ready, rc::Rc, time::Duration};

use d1q::{Backoff, Failure, Job, Kind, Outcome};
use serde_json::Value as Json;

use crate::{
    jobs::{job, parsed, sleep},
    support::{HOUR_MS, START_MS, World},
};

fn failing() -> World {
    let world = World::new();
    world.handle("it", |job: Job<Json>| ready(Err(Failure::retry(format!("no {}", job.attempt())))));
    world
}

/// Ticks each time that the job is due, until it ends. Gives the waits.
fn exhaust(world: &World, id: i64) -> Vec<u64> {
    let mut waits = Vec::new();
    while world.tick().unwrap().retried == 1 {
        waits.push(world.job(id)["due_at"].as_u64().unwrap() - world.now());
        world.advance(*waits.last().unwrap());
    }
    waits
}

#[test]
fn the_delay_doubles_up_to_six_hours_for_about_two_days() {
    let world = failing();
    let id = world.enqueue(job("it"));
    let waits = exhaust(&world, id);
    assert_eq!(waits.len(), 19);
    for (doublings, wait) in waits.iter().enumerate() {
        let full = (15_000 << doublings).min(6 * HOUR_MS);
        assert!((full * 7 / 10..=full).contains(wait), "{waits:?}");
    }
    assert!((42..57).contains(&((world.now() - START_MS) / HOUR_MS)));
    assert_eq!(world.job(id)["state"], "failed");
}

#[test]
fn a_backoff_of_a_kind_or_a_step_has_its_own_factor_and_max() {
    let backoff = Backoff::new(Duration::from_secs(100)).factor(3.0).max(Duration::from_secs(500));
    for has_step in [false, true] {
        let world = World::new();
        let kind = if has_step { Kind::new("it") } else { Kind::new("it").backoff(backoff) };
        world.handle(kind, move |job: Job<Json>| async move {
            let work = |_| ready(Err(Failure::retry("no")));
            if has_step { job.step("a").backoff(backoff).run(work).await } else { Err(Failure::retry("no")) }
                .map(|()| d1q::Done::new())
        });
        let id = world.enqueue(job("it"));
        for full in [100_000, 300_000, 500_000, 500_000] {
            world.tick().unwrap();
            let wait = world.job(id)["due_at"].as_u64().unwrap() - world.now();
            assert!((full * 7 / 10..=full).contains(&wait), "{wait} ms in place of {full}");
            world.advance(wait + 1);
        }
    }
}

#[test]
fn a_backoff_that_would_shrink_is_refused() {
    for factor in [0.5, -1.0, f64::NAN] {
        let backoff = Backoff::new(Duration::from_secs(1)).factor(factor);
        let world = World::new();
        world.handle("it", move |job: Job<Json>| async move {
            job.step("a").backoff(backoff).run(|_| ready(Ok(()))).await.map(|()| d1q::Done::new())
        });
        let id = world.enqueue(job("it"));
        world.tick().unwrap();
        assert!(world.job(id)["error"].as_str().unwrap().contains("factor of its backoff"));
        world.handle(Kind::new("other").backoff(backoff), |_: Job<Json>| ready(Ok(d1q::Done::new())));
        assert!(world.tick().unwrap_err().to_string().contains("kind \"other\": the factor"));
    }
}

#[test]
fn history_keeps_the_last_ten_attempts() {
    let world = failing();
    let id = world.enqueue(job("it").max_attempts(13));
    exhaust(&world, id);
    let history = parsed(&world, id, "history");
    let errors: Vec<_> = history.as_array().unwrap().iter().map(|entry| entry["error"].clone()).collect();
    assert_eq!(errors, (4..=13).map(|attempt| format!("no {attempt}")).collect::<Vec<_>>());
}

#[test]
fn a_failed_job_set_to_pending_gets_one_more_attempt() {
    let world = failing();
    let id = world.enqueue(job("it").max_attempts(2));
    exhaust(&world, id);
    world.sql("UPDATE d1q_jobs SET state = 'pending'");
    assert_eq!(world.tick().unwrap().failed, 1);
    assert_eq!(world.job(id)["error"], "no 3");
}

#[test]
fn an_endless_retry_delay_still_fits_the_row() {
    let world = World::new();
    world.handle("it", |_: Job<Json>| ready(Err(Failure::retry_after(Duration::MAX, "later"))));
    world.enqueue(job("it"));
    assert_eq!(world.tick().unwrap().retried, 1);
}

#[test]
fn a_kinds_timeout_stops_the_handler_and_spends_an_attempt() {
    let world = World::new();
    let stops = Rc::new(Cell::new(0));
    let seen = stops.clone();
    world.handle(Kind::new("it").timeout(Duration::from_secs(2)), move |job: Job<Json>| {
        let stops = stops.clone();
        job.on_stop(move || stops.set(stops.get() + 1));
        std::future::pending::<Outcome>()
    });
    let id = world.enqueue(job("it"));
    assert_eq!((world.tick().unwrap().retried, seen.get()), (1, 1));
    assert_eq!(world.job(id)["error"], "timed out after 2000 ms");
}

#[test]
fn a_one_attempt_job_that_times_out_ends_unknown() {
    let world = World::new();
    let id = world.enqueue(sleep(5000).timeout(Duration::from_secs(1)).max_attempts(1));
    world.tick().unwrap();
    assert_eq!(world.job(id)["state"], "unknown");
}
