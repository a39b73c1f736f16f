//! What the API tells of one job, and the correction of its payload.

use serde_json::{Value as Json, json};

use crate::{
    admin::{get, send, send_with},
    jobs::{insert, sleep},
    support::World,
};

fn correct(world: &World, payload: Json) -> (u16, Json) {
    send(world, "PATCH /api/jobs/1", json!({ "payload": payload }))
}

fn hold(world: &World, is_marked: bool) {
    let columns = "job_id, claimed_by, claim_token, lease_until, started";
    world.sql(&format!("INSERT INTO d1q_claims ({columns}) VALUES (1, 'run.1', 1, 9999999999999, {is_marked})"));
}

#[test]
fn a_payload_is_stored_exactly_and_a_bad_one_is_refused_with_its_cause() {
    let world = World::new();
    insert(&world, 1, "kind, state, finished_at", "'sleep', 'failed', 1");
    let exact = " {\"id\": 9007199254740993,\n\"n\": 1.10}";
    let (status, job) = correct(&world, exact.into());
    assert_eq!((status, &job["state"], &job["version"]), (200, &json!("failed"), &json!(2)));

    let large = json!({ "text": "x".repeat(1_000_000) }).to_string();
    for (bad, cause) in [("{no", "line 1 column 2"), ("", "JSON object"), ("[]", "JSON object"), (&large, "1,000,000")]
    {
        let (status, body) = correct(&world, bad.into());
        assert!(status == 400 && body["message"].as_str().unwrap().contains(cause), "{body}");
    }
    assert_eq!(correct(&world, Json::Null).0, 400);
    assert_eq!(send(&world, "PATCH /api/jobs/1", json!({ "payload": "{}", "kind": "a" })).0, 400);
    assert_eq!(get(&world, "/api/jobs/1")["payload"], exact);
    assert_eq!(correct(&world, json!({ "ms": 1 })).1["payload"], r#"{"ms":1}"#);
}

#[test]
fn the_payload_of_a_job_that_runs_has_succeeded_or_has_changed_is_left_alone() {
    let world = World::new();
    insert(&world, 1, "kind", "'sleep'");
    let stale = send_with(&world, "PATCH /api/jobs/1", &[("if-match", "\"7\"")], json!({ "payload": "{ }" }));
    hold(&world, false);
    let running = correct(&world, "{ }".into());
    world.sql("UPDATE d1q_jobs SET state = 'succeeded'");
    assert_eq!([stale.0, running.0, correct(&world, "{ }".into()).0], [412, 409, 409]);
    assert_eq!(get(&world, "/api/jobs/1")["payload"], "{}");
}

#[test]
fn a_correction_does_not_overwrite_one_made_by_sql() {
    let world = World::new();
    insert(&world, 1, "kind", "'sleep'");
    world.sql(r#"UPDATE d1q_jobs SET payload = ' {"by": "sql"}'"#);
    let replace = |old: &str| send(&world, "PATCH /api/jobs/1", json!({ "payload": "{ }", "replaces": old })).0;
    assert_eq!(["{}", r#" {"by": "sql"}"#].map(replace), [412, 200]);
    assert_eq!(send(&world, "PATCH /api/jobs/1", json!({ "payload": "{}", "replaces": null })).0, 200);
}

#[test]
fn a_correction_does_not_restart_a_job_whose_end_is_decided() {
    let world = World::new();
    world.enqueue(sleep(0));
    let history = json!([{ "ending": { "state": "unknown", "spends_attempt": true, "version": 1 } }]);
    world.sql(&format!("UPDATE d1q_jobs SET error = 'lost', history = '{history}', last_attempt = '[5,7]'"));
    assert_eq!(correct(&world, r#"{"ms": 1}"#.into()).0, 200);
    world.tick().unwrap();
    let job = get(&world, "/api/jobs/1");
    assert_eq!((&job["state"], &job["took_ms"]), (&json!("unknown"), &json!(7)));
}

#[test]
fn a_change_can_depend_on_the_state_that_was_seen() {
    let world = World::new();
    insert(&world, 1, "kind, state, finished_at", "'sleep', 'unknown', 1");
    world.sql("UPDATE d1q_jobs SET state = 'succeeded'");
    let retry = |tag| send_with(&world, "POST /api/jobs/1/retry", &[("if-match", tag)], Json::Null).0;
    assert_eq!(["\"1:unknown\"", "\"1:done\"", "\"2:succeeded\"", "1: Succeeded"].map(retry), [412, 400, 412, 200]);
}

#[test]
fn a_cancel_keeps_the_doubt_about_whether_a_job_took_effect() {
    for (state, is_marked, is_in_doubt) in
        [("unknown", false, true), ("pending", true, true), ("pending", false, false), ("failed", true, false)]
    {
        let world = World::new();
        insert(
            &world,
            1,
            "kind, state, finished_at",
            &format!("'sleep', '{state}', nullif('{state}' <> 'pending', 0)"),
        );
        world.sql("UPDATE d1q_jobs SET max_attempts = 1");
        hold(&world, is_marked);
        assert_eq!(send(&world, "POST /api/jobs/1/cancel", Json::Null).0, 200);
        assert_eq!(get(&world, "/api/jobs")["jobs"][0]["may_have_taken_effect"], is_in_doubt, "{state}");
    }
}

#[test]
fn a_job_tells_when_its_last_attempt_started_and_how_long_it_took() {
    let world = World::new();
    world.enqueue(sleep(400));
    world.enqueue(sleep(3000));
    insert(&world, 1, "kind, payload, timeout_ms", r#"'sleep', '{"ms": 9000}', 700"#);
    assert_eq!(get(&world, "/api/jobs/1")["started_at"], Json::Null);
    world.tick().unwrap();
    for (id, ms) in [(1, 400), (2, 3000)] {
        let job = get(&world, &format!("/api/jobs/{id}"));
        let at = |column: &str| job[column].as_i64().unwrap();
        assert_eq!(at("took_ms"), ms);
        assert!(at("created_at") <= at("started_at") && at("started_at") + ms <= at("finished_at"), "{job}");
    }
    assert_eq!(get(&world, "/api/jobs/3")["took_ms"], 700);
}

#[test]
fn a_line_and_groups_are_counted_up_to_a_bound() {
    let world = World::new();
    insert(&world, 150, "kind, serial_key, group_key, after_group", "'sleep', 'line', 'group', 'earlier'");
    insert(&world, 2, "kind, group_key, state", "'sleep', 'earlier', 'failed'");
    insert(&world, 1, "kind", "'sleep'");
    let counts = get(&world, "/api/jobs/3/relatives");
    let (two, many) = (json!({ "count": 2, "more": false }), json!({ "count": 100, "more": true }));
    assert_eq!(counts["line"], json!({ "ahead": two, "behind": many }));
    assert_eq!((&counts["group"]["pending"], &counts["after_group"]["failed"]), (&many, &two));
    assert_eq!(get(&world, "/api/jobs/153/relatives"), json!({}));
    assert_eq!(send(&world, "GET /api/jobs/154/relatives", Json::Null).0, 404);
}
