//! What an operator can do about a job's steps and events, and what is refused because it is out of date.

use d1q::{Failure, NewJob, StepAttempt};
use futures::future::{join, try_join};
use serde_json::{Value as Json, json};

use crate::{
    admin::{get, send as request, send_with},
    stepping::*,
    support::World,
};

fn steps(world: &World, fields: &[&str]) -> Json {
    let all = get(world, "/api/jobs/1/steps")["steps"].as_array().unwrap().clone();
    all.iter().map(|step| Json::from_iter(fields.iter().map(|field| step[field].clone()))).collect()
}

/// Its step "charge" has ended it unknown, and "ship" has yet to use the receipt.
fn in_doubt(attempts: u32) -> (World, Trace) {
    let (world, trace) = flow(async move |job, trace| {
        let charge = async |attempt: StepAttempt| {
            trace.add(attempt.key);
            Err::<String, _>(Failure::unknown("no answer"))
        };
        let receipt = job.step("charge").max_attempts(attempts).run(charge).await?;
        result(job.step("ship").run(async |_| Ok(format!("shipped for {receipt}"))).await?)
    });
    start(&world);
    finish(&world);
    (world, trace)
}

#[test]
fn a_step_that_took_effect_is_settled_with_its_value_and_its_job_goes_on() {
    for attempts in [1, 3] {
        let (world, trace) = &in_doubt(attempts);
        assert_eq!(steps(world, &["name", "status", "key"]), json!([["charge", "unknown", trace.all()[0]]]));
        assert_eq!(json!([[get(world, "/api/jobs/1")["cause_seq"]]]), steps(world, &["seq"]));

        let (status, job) = request(world, "POST /api/jobs/1/resolve", json!({ "state": "succeeded", "value": "r-1" }));

        assert_eq!((status, &job["state"]), (200, &json!("pending")));
        finish(world);
        assert_eq!((ending(world, 1), trace.all().len()), (r#"succeeded: "shipped for r-1""#.into(), 1));
    }
}

#[test]
fn a_job_goes_on_only_once_each_of_its_steps_in_doubt_is_settled() {
    let (world, trace) = &flow(async |job, trace| {
        let work = |name| {
            job.step(name).max_attempts(1).timeout(SECOND).run(async |_| {
                trace.add("work");
                job.sleep(HOUR).await;
                Ok(0)
            })
        };
        result(try_join(work("a"), work("b")).await?)
    });
    start(world);
    finish(world);
    let seen = format!("\"{}\"", world.job(1)["version"]);
    let settle = |body| send_with(world, "POST /api/jobs/1/resolve", &[("if-match", &seen)], body);

    assert_eq!(settle(json!({ "state": "succeeded", "value": 2 })).0, 409);
    let (_, job) = settle(json!({ "state": "succeeded", "step": steps(world, &["seq"])[1][0], "value": 2 }));
    assert_eq!(job["state"], "unknown");
    assert_eq!(settle(json!({ "state": "succeeded", "value": 2 })).0, 412);
    assert_eq!(steps(world, &["name", "status"]), json!([["a", "unknown"], ["b", "succeeded"]]));

    request(world, "POST /api/jobs/1/resolve", json!({ "state": "succeeded", "value": 1 }));
    finish(world);
    assert_eq!((ending(world, 1), trace.count("work")), ("succeeded: [1,2]".into(), 2));
}

#[test]
fn a_decision_that_fits_no_step_changes_nothing() {
    let (world, _) = &in_doubt(1);
    let before = world.job(1);
    for (verb, body, status, cause) in [
        ("resolve", json!({ "state": "succeeded", "step": 99 }), 409, "seq of a step in doubt"),
        ("resolve", json!({ "state": "failed", "value": 1 }), 409, "only for a step in doubt"),
        ("resolve", json!({ "state": "succeeded", "value": "x".repeat(1_000_000) }), 400, "at most 1,000,000 bytes"),
        ("retry", json!({ "from": "ship" }), 400, "a step that the job has begun"),
        ("retry", json!({ "from": " " }), 400, "from is blank"),
        ("retry", json!({ "step": "charge" }), 400, "is not one of from"),
    ] {
        let (found, problem) = request(world, &format!("POST /api/jobs/1/{verb}"), body);
        assert!(found == status && problem["message"].as_str().unwrap().contains(cause), "{problem}");
    }
    assert_eq!(world.job(1), before);
}

/// It waits for two approvals in turn, each for an hour, and the second must be a number.
fn approving() -> World {
    let (world, _) = flow(async |job, _| {
        let first = job.step("first").event_type("ok").timeout(HOUR).wait_for_event::<Json>().await?;
        let second = job.step("second").event_type("ok").timeout(HOUR).wait_for_event::<u32>().await?;
        if first == Some(Json::Null) { Err(Failure::retry("the first is null")) } else { result((first, second)) }
    });
    start(&world);
    world.tick().unwrap();
    world
}

fn open_wait(world: &World) -> Json {
    get(world, "/api/jobs/1")["step"]["tag"].clone()
}

fn approve(world: &World, wait: &Json, key: &str, payload: Json) -> (u16, Json) {
    request(
        world,
        "POST /api/jobs/1/events",
        json!({ "type": "ok", "wait": wait, "idempotency_key": key, "payload": payload }),
    )
}

#[test]
fn an_event_for_a_wait_that_has_ended_or_has_one_answers_no_other() {
    let world = &approving();
    let first = open_wait(world);
    assert_eq!(approve(world, &first, "a", json!(1)), (202, json!({ "is_new": true })));
    assert_eq!(approve(world, &first, "a", json!(1)), (202, json!({ "is_new": false })));
    for key in ["a", "b"] {
        let (_, sent) = approve(world, &first, key, json!(2));
        assert_eq!(json!([sent["is_new"], sent["standing"]["payload"]]), json!([false, "1"]), "{key}");
    }
    world.tick().unwrap();
    assert_eq!(approve(world, &first, "c", json!(3)).0, 412);

    let second = open_wait(world);
    world.advance(HOUR.as_millis() as u64 + 1);
    assert_eq!(approve(world, &second, "d", json!(4)).0, 412);
    assert_eq!(world.value("SELECT count(*) FROM d1q_events"), 1);
}

#[test]
fn events_that_were_passed_over_are_listed_and_a_retry_from_a_wait_takes_a_new_one() {
    let world = &approving();
    for (key, payload) in [("a", Json::Null), ("b", json!("two")), ("c", json!(2))] {
        assert_eq!(approve(world, &open_wait(world), key, payload).1["is_new"], true, "{key}");
        world.tick().unwrap();
    }
    let listed = get(world, "/api/jobs/1/events")["events"].clone();
    assert_eq!(json!([listed[0]["payload"], listed[1]]), json!([r#""two""#, null]));
    assert!(listed[0]["passed_over"]["second"].as_str().unwrap().contains("invalid type"), "{listed}");
    assert_eq!(world.job(1)["error"], "the first is null");

    assert_eq!(request(world, "POST /api/jobs/1/retry", json!({ "from": " First " })).0, 200);
    for (key, payload) in [("d", 1), ("e", 2)] {
        world.tick().unwrap();
        approve(world, &open_wait(world), key, json!(payload));
    }
    finish(world);
    assert_eq!(ending(world, 1), "succeeded: [1,2]");
}

#[test]
fn a_failed_parent_shows_how_each_child_ended_and_each_names_it() {
    let (world, _) = &flow(async |job, _| {
        let call = |name| job.step(name).call::<Json>(NewJob::new("absent", &json!({})));
        result(try_join(try_join(call("bad"), call("good")), call("slow")).await?)
    });
    start(world);
    world.tick().unwrap();
    world.sql("UPDATE d1q_jobs SET state = iif(id = 2, 'failed', 'succeeded'), finished_at = unixepoch() * 1000 + id WHERE id IN (2, 3)");
    (0..3).for_each(|_| tick_after(world, SECOND));

    let mut shown = steps(world, &["name", "status", "child_kind", "child_state"]).as_array().unwrap().clone();
    shown.sort_by_key(Json::to_string);
    let expected = [("bad", "failed", "failed"), ("good", "succeeded", "succeeded"), ("slow", "waiting", "pending")];
    assert_eq!(shown, expected.map(|(name, status, child)| json!([name, status, "absent", child])));
    assert_eq!(get(world, &format!("/api/jobs/1/steps/{}", get(world, "/api/jobs/1")["cause_seq"]))["name"], "bad");
    for child in 2..=4 {
        assert_eq!(
            get(world, &format!("/api/jobs/{child}"))["parent"],
            json!({ "id": 1, "kind": "flow", "state": "failed" })
        );
    }
}

#[test]
fn an_event_goes_only_to_the_wait_that_it_was_sent_to() {
    let (world, _) = &flow(async |job, _| {
        let wait = |name| job.step(name).event_type("ok").wait_for_event::<Json>();
        result(try_join(wait("alice"), wait("bob")).await?)
    });
    start(world);
    world.tick().unwrap();
    let tags = steps(world, &["name", "tag"]);
    assert_eq!([&tags[0][0], &tags[1][0]], ["alice", "bob"]);

    assert_eq!(approve(world, &tags[1][1], "b", json!("yes")).1["is_new"], true);
    world.tick().unwrap();
    assert_eq!(steps(world, &["name", "status"]), json!([["alice", "waiting"], ["bob", "succeeded"]]));

    world.sql("INSERT INTO d1q_events (job_key, type, idempotency_key) VALUES ('another', 'ok', 'used')");
    assert_eq!(approve(world, &tags[0][1], "used", json!("no")), (202, json!({ "is_new": false })));
    approve(world, &tags[0][1], "a", json!("no"));
    finish(world);
    assert_eq!(ending(world, 1), r#"succeeded: ["no","yes"]"#);
}

#[test]
fn to_settle_a_step_does_not_start_one_that_failed_beside_it_again() {
    let (world, trace) = &flow(async |job, trace| {
        let charge = job.step("charge").max_attempts(1).timeout(SECOND).run(async |_| {
            job.sleep(HOUR).await;
            Ok(0)
        });
        let email = job
            .step("email")
            .max_attempts(1)
            .run(async |_| Err::<(), _>(Failure::retry(trace.add("email").to_string())));
        let (charged, emailed) = join(charge, email).await;
        result((charged?, emailed.is_ok()))
    });
    start(world);
    finish(world);

    request(world, "POST /api/jobs/1/resolve", json!({ "state": "succeeded", "value": 7 }));

    finish(world);
    assert_eq!((ending(world, 1), trace.count("email")), ("succeeded: [7,false]".into(), 1));
}

#[test]
fn a_job_whose_step_in_doubt_has_no_row_is_not_marked_succeeded() {
    let (world, _) = &in_doubt(3);
    world.sql("DELETE FROM d1q_steps");
    assert_eq!(request(world, "POST /api/jobs/1/resolve", json!({ "state": "succeeded" })).0, 409);
    assert_eq!(world.job(1)["state"], "unknown");
}
