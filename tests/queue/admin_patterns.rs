//! What the API says of queues that take their pause and limits from patterns.

use serde_json::{Value as Json, json};

use crate::{
    admin::{get, metrics, send},
    jobs::insert,
    support::{MINUTE_MS, World},
};

fn set(world: &World, name: &str, change: Json) -> Json {
    let (status, queue) = send(world, &format!("PATCH /api/queues/{name}"), change);
    assert_eq!(status, 200, "{queue}");
    queue
}

fn listed(world: &World, name: &str) -> Json {
    let answer = get(world, "/api/queues");
    answer["queues"].as_array().unwrap().iter().find(|queue| queue["name"] == name).unwrap().clone()
}

fn blame(world: &World, id: i64) -> Json {
    let job = get(world, &format!("/api/jobs/{id}"));
    json!([job["waiting_reason"], job["limited_by"]])
}

#[test]
fn each_limit_of_a_queue_names_the_row_that_it_comes_from() {
    let world = World::new();
    insert(&world, 2, "kind, queue", "'sleep', iif(i = 1, 'Tenant:7', 'other')");
    set(&world, "*", json!({ "max_running": 9, "rate_limit": 5, "rate_period_ms": 1000 }));
    let pattern = set(&world, "tenant:*", json!({ "max_running": 2, "paused": true }));
    let mut expected = json!({
        "paused_by": ["tenant:*"], "max_running": 2, "max_running_from": "tenant:*",
        "rate_limit": 5, "rate_period_ms": 1000, "rate_from": "*",
    });
    assert_eq!([&pattern["is_pattern"], &pattern["in_effect"]], [&json!(true), &expected]);
    assert_eq!(listed(&world, "tenant:*"), pattern);

    let tenant = listed(&world, "Tenant:7");
    assert_eq!(tenant["in_effect"], expected);
    let own = json!([tenant["is_pattern"], tenant["has_row"], tenant["paused"], tenant["max_running"]]);
    assert_eq!(own, json!([false, false, false, null]));
    let other = &listed(&world, "other")["in_effect"];
    assert_eq!(json!([other["paused_by"], other["max_running"], other["max_running_from"]]), json!([[], 9, "*"]));

    assert_eq!(set(&world, "tenant:7", json!({ "paused": false }))["in_effect"], expected);
    expected["paused_by"] = json!(["tenant:7", "tenant:*"]);
    assert_eq!(set(&world, "tenant:7", json!({ "paused": true }))["in_effect"], expected);
}

#[test]
fn a_waiting_job_names_the_pattern_or_the_row_that_holds_it() {
    for (reason, change) in [
        ("queue_paused", json!({ "paused": true })),
        ("max_running", json!({ "max_running": 1 })),
        ("rate_limit", json!({ "rate_limit": 1, "rate_period_ms": 60_000 })),
    ] {
        for row in ["tenant:*", "tenant:7"] {
            let world = World::new();
            set(&world, "*", json!({ "max_running": 50, "rate_limit": 50, "rate_period_ms": 1000 }));
            set(&world, "tenant:7*", json!({}));
            set(&world, row, change.clone());
            insert(&world, 2, "kind, queue, payload", r#"'sleep', 'Tenant:7', '{"ms": 9000}'"#);
            world.spawn_tick();
            world.advance(1000);

            assert_eq!(blame(&world, 2), json!([reason, row]));
            let in_list = &get(&world, "/api/jobs")["jobs"][0];
            let names_pattern = in_list["waiting_detail"].as_str().unwrap().ends_with(r#"the pattern "tenant:*"."#);
            assert_eq!((&in_list["limited_by"], names_pattern), (&json!(row), row == "tenant:*"));
            if reason != "queue_paused" {
                assert_eq!(blame(&world, 1), json!(["running", null]));
                insert(&world, 1, "kind, queue", "'sleep', 'tenant:8'");
                assert_eq!(blame(&world, 3), json!(["ready", null]), "each queue has a limit to itself");
            }
        }
    }
}

#[test]
fn jobs_that_a_pattern_pauses_are_not_late_and_the_overview_names_the_pattern() {
    let world = World::new();
    insert(&world, 150, "kind, queue", "'sleep', 'tenant:' || i");
    // These fill the rows that the overview reads before it comes to the pattern.
    world.sql("INSERT INTO d1q_queues (name) SELECT 'a' || id FROM d1q_jobs");
    set(&world, "tenant:*", json!({ "paused": true }));
    world.advance(30 * MINUTE_MS);
    world.tick().unwrap();

    let overview = get(&world, "/api/overview");
    let found = json!([overview["health"], overview["oldest_due_ms"], overview["causes"]["paused_queues"]]);
    assert_eq!(found, json!(["ok", null, ["tenant:*"]]));
    assert!(metrics(&world).contains("d1q_oldest_due_age_seconds 0\n"));
    world.set("D1Q_DAILY_WRITES", 1);
    assert_eq!(get(&world, "/health")["status"], "ok");

    set(&world, "tenant:*", json!({ "paused": false }));
    world.tick().unwrap();
    let overview = get(&world, "/api/overview");
    assert!(overview["oldest_due_ms"].as_u64().unwrap() >= 30 * MINUTE_MS);
    assert_eq!(json!([overview["health"], overview["causes"]["paused_queues"]]), json!(["writes", []]));
}
