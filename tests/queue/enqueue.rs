//! `enqueue` and `enqueue_all`.

use std::time::Duration;

use d1q::{NewJob, enqueue, enqueue_all, sql};
use serde_json::json;

use crate::{
    jobs::{job, sleep, text},
    support::World,
};

#[test]
fn a_job_is_enqueued_with_the_callers_write_or_not_at_all() {
    let world = World::new();
    assert!(world.sqlite.batch(&[enqueue(sleep(0)), sql("DELETE FROM missing")]).is_err());
    assert_eq!(world.value("SELECT count(*) FROM d1q_jobs"), 0);
}

#[test]
fn a_repeated_key_keeps_the_first_job_and_a_debounce_key_the_last() {
    let world = World::new();
    let jobs = [1, 2].map(|ms| [sleep(ms).idempotency_key("a"), sleep(ms + 10).debounce_key("b")]);
    world.sqlite.batch(&enqueue_all(jobs.into_iter().flatten())).unwrap();
    assert_eq!(world.value("SELECT group_concat(payload ->> 'ms') FROM d1q_jobs"), "1,12");
}

#[test]
fn a_delayed_job_does_not_start_early() {
    let world = World::new();
    world.enqueue(sleep(0).delay(Duration::from_secs(60)));
    world.advance(59_000);
    assert_eq!(world.tick().unwrap().claimed, 0);
    world.advance(1000);
    assert_eq!(world.tick().unwrap().succeeded, 1);
}

#[test]
fn many_jobs_share_a_statement_and_the_largest_payload_keeps_its_place_and_its_bytes() {
    let world = World::new();
    let largest = json!({ "a": "\"".repeat(499_996) });
    let small = || std::iter::repeat_n(job("small"), 1000);
    let statements = enqueue_all(small().chain([NewJob::new("large", &largest)]).chain(small()));
    assert_eq!(statements.len(), 3);
    world.sqlite.batch(&statements).unwrap();
    assert_eq!(world.value("SELECT count(*) FROM d1q_jobs"), 2001);
    assert_eq!(text(&world, 1001, "payload"), serde_json::to_string(&largest).unwrap());
}
