//! Who may use the admin routes, and where. The other admin topics send their requests from here.

use d1q::admin::{Admin, Request, Response};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{insert, sleep},
    support::{Delivery, World, errors},
};

const TOKEN: &str = "a-token";
const PRIVATE: [&str; 12] = [
    "PATCH /api/jobs/1",
    "GET /api/jobs/1/relatives",
    "GET /api/jobs/1/steps",
    "POST /api/jobs/1/events",
    "GET /metrics",
    "GET /api/overview",
    "GET /api/jobs/1",
    "POST /api/jobs/1/cancel",
    "POST /api/jobs/retry",
    "PATCH /api/queues/default",
    "POST /api/wake",
    "GET /api/nothing",
];

/// `line` is a method, a space, and a path with any query.
pub fn respond(world: &World, admin: Admin, line: &str, headers: &[(&str, &str)], body: &str) -> Response {
    let (method, target) = line.split_once(' ').unwrap();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let request = Request { method: method.into(), path: path.into(), query: query.into(), headers, body: body.into() };
    world.block_on(async move |queue| admin.respond(&queue, &request).await)
}

pub fn send_with(world: &World, line: &str, headers: &[(&str, &str)], body: Json) -> (u16, Json) {
    let response = respond(world, Admin::behind_own_authentication(), line, headers, &body.to_string());
    (response.status, serde_json::from_str(&response.body).unwrap())
}

pub fn send(world: &World, line: &str, body: Json) -> (u16, Json) {
    send_with(world, line, &[], body)
}

pub fn get(world: &World, path: &str) -> Json {
    let (status, body) = send(world, &format!("GET {path}"), Json::Null);
    assert_eq!(status, 200, "{path}: {body}");
    body
}

pub fn metrics(world: &World) -> String {
    respond(world, Admin::behind_own_authentication(), "GET /metrics", &[], "").body
}

fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    &response.headers.iter().find(|(key, _)| *key == name).unwrap().1
}

#[test]
fn a_caller_without_the_token_is_refused_before_any_call_to_the_database() {
    let world = World::new();
    let wrong = ["", "Bearer ", "Bearer a-toke", "Bearer a-tokens", "Bearer A-TOKEN", "Basic a-token", TOKEN];
    let callers = wrong.map(|value| (TOKEN, value, 401)).into_iter().chain([("", "", 403), (" ", "Bearer  ", 403)]);
    for (token, authorization, status) in callers {
        for line in PRIVATE {
            let line = format!("{line}?token={TOKEN}");
            let response = respond(&world, Admin::with_token(token), &line, &[("authorization", authorization)], "");
            assert_eq!((response.status, response.wakes), (status, false), "{line} with {authorization:?}");
        }
    }
    assert!(world.calls().is_empty() && world.log_lines().is_empty());
}

#[test]
fn spaces_around_the_token_and_the_case_of_the_scheme_do_not_matter() {
    let headers = [("Authorization", "bearer  a-token")];
    let response = respond(&World::new(), Admin::with_token(" a-token\n"), "GET /api/jobs", &headers, "");
    assert_eq!(response.status, 200);
    assert_eq!(header(&response, "cache-control"), "no-store");
    assert_eq!(header(&response, "x-content-type-options"), "nosniff");
}

#[test]
fn behind_own_authentication_a_change_from_another_site_is_refused() {
    let world = World::new();
    for (from, status) in [
        (("sec-fetch-site", "cross-site"), 403),
        (("sec-fetch-site", "same-site"), 403),
        (("origin", "https://other.example"), 403),
        (("origin", "null"), 403),
        (("sec-fetch-site", "same-origin"), 202),
        (("origin", "https://app.example"), 202),
        (("user-agent", "curl"), 202),
    ] {
        assert_eq!(
            send_with(&world, "POST /api/wake", &[("host", "app.example"), from], Json::Null).0,
            status,
            "{from:?}"
        );
    }
}

#[test]
fn a_mount_serves_its_page_below_a_slash_and_nothing_beside_it() {
    let world = World::new();
    let at = |line| respond(&world, Admin::with_token(TOKEN).at("ops/jobs/"), line, &[], "");
    assert_eq!(header(&at("GET /ops/jobs?database=eu"), "location"), "/ops/jobs/?database=eu");
    assert!(header(&at("GET /ops/jobs/"), "content-security-policy").starts_with("default-src 'none'"));
    let lines = ["GET /ops/jobs/", "HEAD /ops/jobs/health", "GET /ops/jobs/api/jobs", "GET /ops/jobsx/", "GET /health"];
    assert_eq!(lines.map(|line| at(line).status), [200, 503, 401, 404, 404]);
}

#[test]
fn wake_says_so_when_the_worker_is_paused() {
    let world = World::new();
    world.set("D1Q_PAUSED", true);
    assert_eq!(send(&world, "POST /api/wake", Json::Null).1["error"], "paused");
}

#[test]
fn an_operation_is_called_applied_or_not_only_where_a_record_proves_it() {
    let world = World::new();
    world.sql(
        "INSERT INTO d1q_runs (id, seq, voided, source, started_at, alive_until) VALUES ('r', 5, 3, 'cron', 0, 0)",
    );
    world.sql("INSERT INTO d1q_operations (id, fingerprint, created_at, result) VALUES ('order/7', '', 9, '[1]')");
    let applied = |id| get(&world, &format!("/api/operations/{id}"))["applied"].as_bool();
    let ids = ["r.0", "r.2", "r.3", "r.4", "r.5", "r.6", "other.1"];
    assert_eq!(ids.map(applied), [None, None, Some(false), Some(true), Some(true), None, None]);
    let expected = json!({ "id": "order/7", "applied": true, "result": "[1]", "created_at": 9 });
    assert_eq!(get(&world, "/api/operations/order%2F7"), expected);
}

#[test]
fn the_overview_counts_jobs_before_a_tick_and_outcomes_after_it() {
    let world = World::new();
    world.enqueue(sleep(0));
    insert(&world, 3, "kind, serial_key", "'absent', 'line'");
    insert(&world, 1001, "kind, run_at", "'sleep', '2099-01-01'");
    world.advance(5000);
    let before = get(&world, "/api/overview");
    assert_eq!([&before["counts"]["ready"]["count"], &before["counts"]["blocked"]["count"]], [2, 2]);
    assert_eq!(before["counts"]["scheduled"], json!({ "count": 1000, "more": true }));
    assert_eq!(before["oldest_due_ms"].as_u64().unwrap() / 1000, 5);

    world.tick().unwrap();
    let after = get(&world, "/api/overview");
    assert_eq!((&after["totals"]["succeeded"], &after["unhandled_kinds"]), (&json!(1), &json!(["absent"])));
    let minutes = after["activity"].as_array().unwrap();
    assert_eq!((minutes.len(), minutes.iter().filter(|minute| minute["succeeded"] == 1).count()), (60, 1));
}

#[test]
fn a_running_job_is_not_also_counted_as_ready() {
    let world = World::new();
    world.sql("INSERT INTO d1q_queues (name, max_running) VALUES ('default', 1)");
    insert(&world, 3, "kind, payload", r#"'sleep', '{"ms": 9000}'"#);
    world.spawn_tick();
    world.advance(1000);
    let (counts, queue) = (&get(&world, "/api/overview")["counts"], &get(&world, "/api/queues")["queues"][0]);
    assert_eq!([&counts["ready"]["count"], &counts["running"]["count"]], [2, 1]);
    assert_eq!([&queue["ready"]["count"], &queue["running"]], [2, 1]);
}

#[test]
fn a_read_that_fails_is_an_error_and_not_an_empty_list() {
    let world = World::new();
    world.script([Delivery::Dropped(errors::OVERLOADED)]);
    let (status, body) = send(&world, "GET /api/jobs", Json::Null);
    assert_eq!((status, &body["error"]), (503, &json!("database")));
}

#[test]
fn a_link_to_a_database_that_is_no_longer_served_changes_nothing_in_the_one_that_is() {
    let world = World::new();
    let id = world.enqueue(crate::jobs::job("sleep"));

    assert_eq!(send(&world, &format!("POST /api/jobs/{id}/cancel?database=DB_B"), Json::Null).0, 400);
    assert_eq!(world.job(id)["state"], "pending");
}
