//! Kinds, the backlog's trend, and what the overview says of its own bounds.

use d1q::{Failure, Job, Kind};
use serde_json::{Value as Json, json};

use crate::{
    admin::get,
    jobs::{insert, job, sleep},
    support::{Delivery, MINUTE_MS, World, errors},
};

fn minutes_since(world: &World, span: &Json) -> u64 {
    (world.now() - span["since"].as_u64().unwrap()) / MINUTE_MS
}

#[test]
fn each_kind_has_its_outcomes_and_durations_for_an_hour() {
    let world = World::new();
    world.handle(Kind::new("mail"), async |_: Job<Json>| Err(Failure::Fatal("no".into())));
    world.enqueue(sleep(1000));
    world.enqueue(job("MAIL"));
    world.tick().unwrap();
    world.enqueue(sleep(3000));
    world.script([Delivery::Normal, Delivery::ReplyLost(errors::CONNECTION_LOST)]);
    world.tick().unwrap();
    let expected = json!([
        { "kind": "mail", "succeeded": 0, "retried": 0, "failed": 1, "unknown": 0, "mean_ms": 0, "max_ms": 0,
          "mean_calls": 0, "mean_fetches": 0, "max_calls": 0, "max_fetches": 0 },
        { "kind": "sleep", "succeeded": 2, "retried": 0, "failed": 0, "unknown": 0, "mean_ms": 2000, "max_ms": 3000,
          "mean_calls": 0, "mean_fetches": 0, "max_calls": 0, "max_fetches": 0 },
    ]);
    let answer = get(&world, "/api/kinds");
    assert_eq!((&answer["kinds"], minutes_since(&world, &answer)), (&expected, 60));
    world.advance(61 * MINUTE_MS);
    assert_eq!(get(&world, "/api/kinds")["kinds"], json!([]));
}

#[test]
fn the_trend_counts_what_came_and_went_in_each_span_but_no_refused_duplicate() {
    let world = World::new();
    assert_eq!(get(&world, "/api/overview")["trend"], json!([]));
    insert(&world, 5000, "kind", "'old'");
    world.advance(20 * MINUTE_MS);
    insert(&world, 20_000, "kind", "'unhandled'");
    world.advance(10 * MINUTE_MS);
    for key in [1, 1, 1, 2, 3] {
        world.sql(&format!(
            "INSERT OR IGNORE INTO d1q_jobs (kind, payload, idempotency_key) VALUES ('sleep', '{{\"ms\": 0}}', 'k{key}')"
        ));
    }
    world.tick().unwrap();
    world.sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id <= 7");
    world.tick().unwrap();
    let trend = get(&world, "/api/overview")["trend"].clone();
    let cancelled = json!({ "count": 7, "more": false });
    assert_eq!([&trend[0]["enqueued"], &trend[0]["ended"], &trend[0]["cancelled"]], [&json!(3), &json!(3), &cancelled]);
    assert_eq!([minutes_since(&world, &trend[0]), minutes_since(&world, &trend[1])], [3, 15]);
    assert!((20_003..20_010).contains(&trend[1]["enqueued"].as_u64().unwrap()), "{trend}");
}

#[test]
fn a_kind_that_no_run_could_afford_is_named() {
    let world = World::new();
    world.handle(Kind::new("greedy").calls(100_000), async |_: Job<Json>| Err(Failure::Fatal("no".into())));
    let error = world.tick().unwrap_err().to_string();
    assert_eq!(get(&world, "/api/overview")["causes"]["configuration"], error);
}
