//! Changes through the API: each is fenced by what its sender saw.

use serde_json::{Value as Json, json};

use crate::{
    admin::{get, send, send_with},
    jobs::{count, insert, job, sleep, with_notes},
    support::{Delivery, World, errors},
};

fn post(world: &World, path: &str) -> u16 {
    send(world, &format!("POST /api/jobs/{path}"), Json::Null).0
}

/// Follows the cursor to its end, and gives each slice's count.
fn in_bulk(world: &World, action: &str, filter: Json) -> Vec<u64> {
    slices(world, action, filter, || {})
}

/// The same with `between` run after each slice, and gives the total.
fn in_bulk_with(world: &World, action: &str, filter: Json, between: impl Fn()) -> u64 {
    slices(world, action, filter, between).iter().sum()
}

fn slices(world: &World, action: &str, mut filter: Json, between: impl Fn()) -> Vec<u64> {
    let mut slices = Vec::new();
    while slices.is_empty() || !filter["cursor"].is_null() {
        let (status, body) = send(world, &format!("POST /api/jobs/{action}"), filter.clone());
        assert!(status == 200 && slices.len() < 20, "{body}");
        slices.push(body["changed"].as_u64().unwrap());
        between();
        filter["cursor"] = body["next_cursor"].clone();
    }
    slices
}

#[test]
fn a_change_moves_the_version_and_one_based_on_the_old_version_loses() {
    let world = World::new();
    world.enqueue(sleep(0));
    let with =
        |action, tag| send_with(&world, &format!("POST /api/jobs/1/{action}"), &[("If-Match", tag)], Json::Null).0;
    assert_eq!([with("cancel", "\"1\""), with("retry", "\"1\""), with("retry", "W/\"2\"")], [200, 412, 200]);
    assert_eq!([with("cancel", "\"2\""), with("cancel", "two")], [412, 400]);
    assert_eq!(world.tick().unwrap().succeeded, 1);
    assert_eq!([post(&world, "1/cancel"), post(&world, "2/cancel")], [409, 404]);
}

#[test]
fn a_change_that_is_overtaken_between_its_read_and_its_write_changes_nothing() {
    for edit in ["version = version + 1", "state = 'succeeded'"] {
        let world = World::new();
        world.enqueue(sleep(0));
        let (sqlite, mut edit) = (world.sqlite.clone(), Some(format!("UPDATE d1q_jobs SET {edit}")));
        world.after_batch(move |_, _| {
            edit.take().into_iter().for_each(|edit| sqlite.connection.execute_batch(&edit).unwrap())
        });
        assert_eq!(send_with(&world, "POST /api/jobs/1/cancel", &[("if-match", "\"1\"")], Json::Null).0, 412);
        assert_eq!(count(&world, "cancelled"), 0);
    }
}

#[test]
fn a_cancel_that_lands_late_is_called_unknown_and_cannot_undo_a_later_change() {
    let world = World::new();
    world.enqueue(sleep(0));
    world.fault_once("UPDATE", Delivery::Late { error: errors::CONNECTION_LOST, after_ms: 5000 });
    let (status, body) = send(&world, "POST /api/jobs/1/cancel", Json::Null);
    assert_eq!((status, &body["error"]), (504, &json!("unknown_outcome")));
    assert_eq!([post(&world, "1/cancel"), post(&world, "1/retry")], [200, 200]);
    world.advance(6000);
    assert_eq!(count(&world, "pending"), 1);
}

#[test]
fn retrying_a_scheduled_job_runs_it_now() {
    let world = World::new();
    insert(&world, 1, "kind, payload, run_at", r#"'sleep', '{"ms": 0}', '2099-01-01'"#);
    assert_eq!(post(&world, "1/retry"), 200);
    assert_eq!(world.tick().unwrap().succeeded, 1);
}

#[test]
fn a_running_job_cannot_be_retried_and_commits_nothing_once_cancelled() {
    let world = with_notes(1000);
    world.enqueue(job("note"));
    let run = world.spawn_tick();
    world.advance(500);
    assert_eq!([post(&world, "1/retry"), post(&world, "1/cancel")], [409, 200]);
    world.finish(&run).unwrap().unwrap();
    assert_eq!([world.value("SELECT count(*) FROM notes"), count(&world, "cancelled")], [0, 1]);
}

#[test]
fn resolving_an_unknown_member_releases_its_groups_follower() {
    let world = World::new();
    insert(&world, 1, "kind, group_key, state", "'sleep', 'g', 'unknown'");
    insert(&world, 1, "kind, payload, after_group", r#"'sleep', '{"ms": 0}', 'g'"#);
    assert_eq!(world.tick().unwrap().claimed, 0);
    let resolve = |state| send(&world, "POST /api/jobs/1/resolve", json!({ "state": state })).0;
    assert_eq!(["pending", " Succeeded", "failed"].map(resolve), [400, 200, 409]);
    assert_eq!(world.tick().unwrap().succeeded, 1);
}

#[test]
fn cancelling_the_head_of_a_line_lets_the_next_job_run() {
    let world = World::new();
    insert(&world, 2, "kind, payload, serial_key", r#"iif(i = 1, 'absent', 'sleep'), '{"ms": 0}', 'line'"#);
    world.tick().unwrap();
    assert_eq!(post(&world, "1/cancel"), 200);
    assert_eq!(world.tick().unwrap().succeeded, 1);
}

#[test]
fn a_bulk_retry_goes_in_slices_and_leaves_other_states_and_kinds() {
    let world = World::new();
    insert(&world, 900, "kind, state, finished_at", "iif(i <= 850, 'a', 'b'), iif(i % 2, 'failed', 'unknown'), 1");
    assert_eq!(in_bulk(&world, "retry", json!({ "state": "failed", "kind": "A" })), [200, 200, 25]);
    assert_eq!([count(&world, "pending"), count(&world, "failed"), count(&world, "unknown")], [425, 25, 450]);
}

#[test]
fn a_bulk_change_of_pending_jobs_meets_each_once() {
    let world = World::new();
    insert(&world, 600, "kind, run_at", "'a', iif(i % 2, '2099-01-01', NULL)");
    let total = |action| in_bulk(&world, action, json!({ "state": "pending" })).iter().sum::<u64>();
    assert_eq!([total("retry"), total("cancel")], [300, 600]);
}

#[test]
fn a_bulk_cancel_lets_no_job_start_by_cancelling_the_one_ahead() {
    let world = World::new();
    let values = r#"'sleep', '{"ms":0}', 'k' || (i % 300), iif(i <= 300, '2099-01-01', NULL)"#;
    insert(&world, 900, "kind, payload, serial_key, run_at", values);
    world.tick().unwrap();
    assert_eq!(in_bulk_with(&world, "cancel", json!({ "state": "pending" }), || drop(world.tick())), 900);
}

#[test]
fn a_bulk_cancel_catches_jobs_that_move_behind_it_and_leaves_those_enqueued_since() {
    for jobs in [300, 900] {
        let world = World::new();
        insert(&world, jobs, "kind", "'a'");
        let back_off_and_enqueue = || {
            world.sql("UPDATE d1q_jobs SET run_at = '2099-01-01' WHERE state = 'pending'");
            insert(&world, 1, "kind", "'new'");
        };
        assert_eq!(
            in_bulk_with(&world, "cancel", json!({ "state": "pending" }), back_off_and_enqueue),
            u64::from(jobs)
        );
        assert!(world.sql("SELECT 1 FROM d1q_jobs WHERE (kind = 'a') <> (state = 'cancelled')").is_empty());
    }
}

#[test]
fn a_bulk_cancel_of_running_jobs_catches_one_that_starts_behind_it() {
    let world = World::new();
    insert(&world, 300, "kind", "'a'");
    let claim = |jobs: &str| {
        world.sql(&format!(
            "INSERT OR IGNORE INTO d1q_claims (job_id, claimed_by, claim_token, lease_until)
            SELECT id, 'run.1', version, 9999999999999 FROM d1q_jobs WHERE state = 'pending' AND {jobs}"
        ));
    };
    claim("id BETWEEN 3 AND 299");
    assert_eq!(in_bulk_with(&world, "cancel", json!({ "state": "running" }), || claim("id <> 2")), 299);
    assert_eq!(count(&world, "pending"), 1);
}

#[test]
fn a_bulk_retry_of_backoff_leaves_other_scheduled_jobs_and_retries_each_once() {
    let world = World::new();
    let failure = "json_array(json_object('at', unixepoch() * 1000))";
    insert(&world, 500, "kind, run_at, history", &format!("'a', '2098-01-01', iif(i <= 450, {failure}, '[]')"));
    let fail_again = || {
        world.advance(5000);
        world.sql(&format!("UPDATE d1q_jobs SET run_at = '2099-01-01', history = {failure} WHERE version > 1"));
    };
    assert_eq!(in_bulk_with(&world, "retry", json!({ "state": "backoff" }), fail_again), 450);
    assert!(world.sql("SELECT 1 FROM d1q_jobs WHERE version <> iif(id <= 450, 2, 1)").is_empty());
}

#[test]
fn a_count_tells_of_followers_and_a_cancel_keeps_to_its_group_or_line() {
    let world = World::new();
    insert(&world, 6, "kind, group_key", "'a', iif(i <= 4, 'g', 'h')");
    insert(&world, 2, "kind, after_group", "'b', 'g'");
    insert(&world, 700, "kind, serial_key", "'c', 'line'");
    let counted = |query: &str| {
        let answer = get(&world, &format!("/api/jobs/count?state=pending&{query}"));
        json!({ "jobs": answer["jobs"], "followers": answer["followers"] })
    };
    let exactly = |count: u32| json!({ "count": count, "more": false });
    assert_eq!(counted("group_key=g"), json!({ "jobs": exactly(4), "followers": exactly(2) }));
    assert_eq!(counted("serial_key=line"), json!({ "jobs": { "count": 500, "more": true }, "followers": exactly(0) }));
    assert_eq!(counted("group_key=g&thorough=true"), counted("group_key=g"));
    assert_eq!(counted("serial_key=line&thorough=true")["jobs"], exactly(700));
    assert_eq!(in_bulk(&world, "cancel", json!({ "state": "pending", "group_key": "g" })), [4]);
    assert_eq!(in_bulk(&world, "cancel", json!({ "state": "pending", "serial_key": "line" })), [200, 200, 200, 100]);
    assert_eq!(count(&world, "pending"), 4);
}

#[test]
fn a_bulk_change_without_a_state_or_with_a_stray_filter_is_refused_by_name() {
    let world = World::new();
    world.enqueue(sleep(0));
    for (query, body, name) in [
        ("", json!({ "kind": "sleep" }), "state"),
        ("", json!({ "state": "pending", "kinds": "other" }), "kinds"),
        ("", json!({ "state": "pending", "kind": ["other"] }), "kind"),
        ("", json!({ "state": "pending", "kind": " " }), "kind"),
        ("", json!({ "state": "pending", "kind": null }), "kind"),
        ("", json!({ "state": "pending", "queue": "" }), "queue"),
        ("?queue=other", json!({ "state": "pending" }), "queue"),
    ] {
        let (status, body) = send(&world, &format!("POST /api/jobs/cancel{query}"), body);
        assert!(status == 400 && body["message"].as_str().unwrap().contains(name), "{body}");
    }
    assert_eq!(count(&world, "pending"), 1);
}

#[test]
fn patching_a_queue_changes_only_what_it_names() {
    let world = World::new();
    let patch = |body| send(&world, "PATCH /api/queues/bulk%20mail", body);
    assert_eq!(patch(json!({ "rate_limit": 5 })).1["message"], "rate_limit needs rate_period_ms");
    assert_eq!(patch(json!({ "paused": true, "max_running": "2", "rate_period_ms": 1000 })).0, 200);
    assert_eq!(patch(json!({ "max_running": null, "rate_limit": 5 })).0, 200);
    let expected = json!([{
        "name": "bulk mail", "paused": true, "max_running": null, "rate_limit": 5, "rate_period_ms": 1000,
        "ready": { "count": 0, "more": false }, "running": 0, "has_row": true, "is_pattern": false,
        "in_effect": {
            "paused_by": ["bulk mail"], "max_running": null, "max_running_from": null,
            "rate_limit": 5, "rate_period_ms": 1000, "rate_from": "bulk mail",
        },
        "scheduled": { "count": 0, "more": false }, "blocked": { "count": 0, "more": false },
    }]);
    assert_eq!(get(&world, "/api/queues")["queues"], expected);
}
