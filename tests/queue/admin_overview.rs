//! Kinds, the backlog's trend, and what the overview says of its own bounds.

use d1q::{Failure, Job, Kind};
use serde_json::{Value as Json, json};

use crate::{
    admin::{get, metrics},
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
          "mean_calls": 0, "mean_fetches": 0, "max_calls": 0, "max_fetches": 0,
          "crashes": 0, "lone_crashes": 0, "at_work": 0, "long_running": 0, "longest_running_ms": null },
        { "kind": "sleep", "succeeded": 2, "retried": 0, "failed": 0, "unknown": 0, "mean_ms": 2000, "max_ms": 3000,
          "mean_calls": 0, "mean_fetches": 0, "max_calls": 0, "max_fetches": 0,
          "crashes": 0, "lone_crashes": 0, "at_work": 0, "long_running": 0, "longest_running_ms": null },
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

#[test]
fn a_long_runs_attempts_are_in_the_minutes_in_which_they_ended_even_once_its_start_is_an_hour_old() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").bind_runners();
    world.advance(MINUTE_MS - world.now() % MINUTE_MS);
    insert(&world, 4, "kind, payload", "'sleep', json_object('ms', i * 60000 - 50000)");
    world.tick().unwrap();
    let succeeded = || {
        let minutes = get(&world, "/api/overview")["activity"].as_array().unwrap().clone();
        Vec::from_iter(minutes.iter().map(|minute| minute["succeeded"].as_u64().unwrap()))
    };
    world.advance(4 * MINUTE_MS + 1000);
    assert_eq!(succeeded()[54..], [0, 1, 1, 1, 1, 0]);
    world.advance(57 * MINUTE_MS);
    assert_eq!(succeeded()[..3], [1, 1, 0]);
}

#[test]
fn a_live_run_has_only_its_slots_at_work_and_a_silent_one_has_none() {
    let world = World::new();
    world.set("D1Q_CONCURRENCY", 2);
    world.register(|queue| {
        queue.handle_batch(Kind::new("bulk"), 10, async |_: Vec<Job<Json>>| -> d1q::Outcome { Ok(d1q::Done::new()) })
    });
    let now = world.now();
    world.sql(&format!(
        "INSERT INTO d1q_claims (job_id, claimed_by, claim_token, lease_until, claimed_at, kind)
         SELECT key, value ->> 0, 1, {now} + 120000, {now} - (value ->> 2), value ->> 1 FROM json_each('[
           [\"a.1\", \"bulk\", 70000], [\"a.1\", \"bulk\", 70000], [\"a.1\", \"bulk\", 70000], [\"a.2\", \"sleep\", 9],
           [\"a.2\", \"sleep\", 9], [\"b.1\", \"SLEEP\", 9], [\"c.death\", \"sleep\", 9]]')"
    ));
    let overview = get(&world, "/api/overview");
    assert_eq!(overview["claims"], json!({ "at_work": 5, "ahead": 1, "stranded": 1 }));
    assert_eq!(overview["counts"]["running"]["count"], 6);
    assert!(metrics(&world).contains("d1q_claims{status=\"at_work\"} 5\n"));
    let kinds = get(&world, "/api/kinds")["kinds"].clone();
    let work = |place: usize| ["kind", "at_work", "long_running"].map(|field| kinds[place][field].clone());
    assert_eq!(json!([work(0), work(1)]), json!([["bulk", 3, 3], ["sleep", 2, 0]]));

    world.advance(61_000);
    assert_eq!(get(&world, "/api/overview")["claims"], json!({ "at_work": 0, "ahead": 0, "stranded": 7 }));
}
