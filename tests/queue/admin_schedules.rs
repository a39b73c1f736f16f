//! Listing, pausing and running schedules through the API.

use serde_json::{Value as Json, json};

use crate::{
    admin::{get, send},
    schedules::{hourly, slots},
    support::{HOUR_MS, START_MS, World},
};

fn pause(world: &World, paused: bool) -> Json {
    let (status, schedule) = send(world, "PATCH /api/schedules/a", json!({ "paused": paused }));
    assert_eq!((status, &schedule["paused"]), (200, &json!(paused)), "{schedule}");
    schedule
}

fn run(world: &World) -> (u16, Json) {
    let (status, answer) = send(world, "POST /api/schedules/a/run", Json::Null);
    let outcome = json!({ "job_id": answer["schedule"]["last_job"]["id"], "is_new": answer["is_new"] });
    (status, if status == 202 { outcome } else { answer })
}

#[test]
fn a_slot_of_the_pause_that_no_tick_met_makes_no_job_after_the_resume() {
    for is_seen in [true, false] {
        let world = World::new();
        hourly(&world, "a");
        if is_seen {
            world.tick().unwrap();
        }
        pause(&world, true);
        world.advance(HOUR_MS + 1000);
        assert_eq!(pause(&world, false)["next_at"], START_MS + 2 * HOUR_MS);
        world.tick().unwrap();
        world.advance(HOUR_MS);
        // It is not paused, so this must not skip the slot that is due.
        pause(&world, false);
        world.tick().unwrap();
        assert_eq!(slots(&world), [START_MS + 2 * HOUR_MS]);
    }
}

#[test]
fn running_a_paused_schedule_twice_at_once_makes_one_job_and_leaves_its_next_slot() {
    let world = World::new();
    hourly(&world, "a");
    world.tick().unwrap();
    pause(&world, true);
    assert_eq!(run(&world), (202, json!({ "job_id": 1, "is_new": true })));
    world.advance(300);
    assert_eq!(run(&world), (202, json!({ "job_id": 1, "is_new": false })));
    world.advance(6000);
    assert_eq!(run(&world).1, json!({ "job_id": 2, "is_new": true }));

    world.sql("UPDATE d1q_jobs SET state = 'failed', error = 'no' WHERE id = 2");
    let schedule = &get(&world, "/api/schedules")["schedules"][0];
    assert_eq!(schedule["next_at"], START_MS + HOUR_MS);
    assert_eq!([&schedule["last_job"]["state"], &schedule["last_job"]["error"]], ["failed", "no"]);
}

#[test]
fn a_schedule_that_skips_if_pending_is_not_run_beside_its_pending_job() {
    let world = World::new();
    hourly(&world, "a");
    world.sql("UPDATE d1q_schedules SET skip_if_pending = 1");
    run(&world);
    world.advance(60_000);
    assert_eq!(run(&world).1, json!({ "job_id": 1, "is_new": false }));
}

#[test]
fn a_slot_that_was_worked_out_for_another_cron_is_not_shown_as_the_next() {
    let world = World::new();
    hourly(&world, "a");
    world.tick().unwrap();
    world.sql("UPDATE d1q_schedules SET cron = '@yearly'");
    assert_eq!(get(&world, "/api/schedules")["schedules"][0]["next_at"], Json::Null);
}

#[test]
fn a_missing_schedule_a_bad_one_and_a_bad_body_are_refused() {
    let world = World::new();
    hourly(&world, "b");
    assert_eq!([run(&world).0, send(&world, "PATCH /api/schedules/a", json!({ "paused": true })).0], [404, 404]);
    for body in [json!({}), json!({ "paused": "soon" }), json!({ "paused": true, "cron": "@daily" })] {
        assert_eq!(send(&world, "PATCH /api/schedules/b", body).0, 400);
    }
    world.sql("INSERT INTO d1q_schedules (name, cron, kind, payload) VALUES ('a', '@daily', 'report', '[')");
    let (status, problem) = run(&world);
    assert!(status == 409 && problem["message"].as_str().unwrap().contains("payload"), "{problem}");
    pause(&world, true);
    assert!(slots(&world).is_empty());
}

#[test]
fn an_error_is_that_of_the_row_as_it_now_is() {
    let world = World::new();
    hourly(&world, "a");
    for (mistake, edit, cause) in [
        ("cron = '0 25 * * *'", "kind = 'other'", Some("hour field")),
        ("cron = '0 25 * * *'", "cron = '61 * * * *'", Some("minute field")),
        ("cron = '0 25 * * *'", "cron = '@daily'", None),
        ("kind = ''", "kind = 'report'", None),
        ("next_at = 'soon'", "next_at = 'later'", Some("next_at")),
        ("next_at = 'soon'", "next_at = NULL", None),
    ] {
        world.sql(&format!("UPDATE d1q_schedules SET {mistake}"));
        world.tick().unwrap();
        assert!(get(&world, "/api/schedules/a")["error"].is_string(), "{mistake}");
        world.sql(&format!("UPDATE d1q_schedules SET {edit}"));
        let error = &get(&world, "/api/schedules")["schedules"][0]["error"];
        assert!(cause.map_or(error.is_null(), |cause| error.to_string().contains(cause)), "{edit}: {error}");
    }
}

#[test]
fn a_row_of_values_that_are_not_text_is_listed_and_can_be_resumed_as_seen() {
    let world = World::new();
    let columns = "name, cron, timezone, kind, queue, skip_if_pending, next_at, paused";
    world.sql(&format!("INSERT INTO d1q_schedules ({columns}) VALUES ('a', x'ff', 2.5, NULL, 7, 'yes', x'00', 1)"));
    let seen = json!({ "cron": "X'FF'", "timezone": "2.5", "kind": null, "queue": "7" });
    let listed = &get(&world, "/api/schedules")["schedules"][0];
    assert!(seen.as_object().unwrap().iter().all(|(column, value)| listed[column] == *value), "{listed}");
    assert!(listed["error"].as_str().unwrap().starts_with("cron must be text"));

    let resume = |seen: Json| send(&world, "PATCH /api/schedules/a", json!({ "paused": false, "seen": seen })).0;
    assert_eq!([resume(json!({ "queue": "8" })), resume(seen)], [412, 200]);
}
