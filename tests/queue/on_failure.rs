//! What runs when a job is about to end `failed` or `unknown`.

use std::{future::pending, time::Duration};

use d1q::{Done, Failure, Job, JobFailure, Kind, NewJob, Outcome, sql};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, insert, job, parsed, text},
    support::World,
};

#[derive(Deserialize)]
struct Plan {
    #[serde(default)]
    run: String,
    #[serde(default)]
    then: String,
}

/// A Paid world whose kind `hook` does as `run` says, and whose `on_failure` does as `then` says.
fn hooked(timeout_ms: u64) -> World {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_BACKOFF_MS", 0);
    world.sql("CREATE TABLE failures (job INTEGER, state TEXT, error TEXT)");
    let kind = Kind::new("hook").timeout(Duration::from_millis(timeout_ms));
    world.handle(kind, run).register(|queue| queue.on_failure("hook", on_failure));
    world
}

async fn run(job: Job<Plan>) -> Outcome {
    match &*job.payload.run {
        "succeed" => Ok(Done::new().enqueue(crate::jobs::job("shipped"))),
        "retry" => Err(Failure::retry("410")),
        "unknown" => Err(Failure::unknown("who knows")),
        "hang" => pending().await,
        "bad sql" => Ok(Done::new().with(sql("DELETE FROM absent"))),
        "conflict" => Ok(Done::new().with(sql("DELETE FROM failures WHERE 0").expect_changes(1))),
        _ => Err(Failure::fatal("410")),
    }
}

async fn on_failure(job: Job<Plan>, JobFailure { state, error, .. }: JobFailure) -> Outcome {
    let done = Done::new().with(sql("INSERT INTO failures VALUES (?, ?, ?)").bind(job.id()).bind(state).bind(error));
    match &*job.payload.then {
        "throw" => Err(Failure::retry("no mail")),
        "hang" => pending().await,
        "bad sql" => Ok(done.with(sql("DELETE FROM absent"))),
        "conflict" => Ok(done.with(sql("DELETE FROM failures WHERE 0").expect_changes(1))),
        "child" => Ok(done.enqueue(crate::jobs::job("apology"))),
        "slow" => {
            job.sleep(Duration::from_secs(40)).await;
            Ok(done)
        }
        _ => Ok(done),
    }
}

fn hook(run: &str, then: &str) -> NewJob {
    NewJob::new("hook", &json!({ "run": run, "then": then }))
}

fn failures(world: &World) -> Json {
    world.value("SELECT count(*) FROM failures")
}

#[test]
fn it_commits_once_with_the_end_whatever_road_led_there() {
    let roads = [
        ("fail", 5, "failed", 1, "410"),
        ("retry", 3, "failed", 3, "410"),
        ("unknown", 5, "unknown", 1, "who knows"),
        ("hang", 2, "failed", 2, "timed out"),
        ("hang", 1, "unknown", 1, "timed out"),
        ("bad sql", 5, "failed", 1, "absent"),
        ("conflict", 5, "failed", 1, "conflict"),
    ];
    for (road, max_attempts, state, attempts, error) in roads {
        let world = hooked(100);
        let id = world.enqueue(hook(road, "").max_attempts(max_attempts));

        let report = world.tick().unwrap();

        let (row, stored) = (world.job(id), text(&world, id, "error"));
        assert_eq!((&row["state"], &row["attempts"]), (&json!(state), &json!(attempts)), "{road}");
        assert!(stored.contains(error), "{road}: {stored}");
        assert_eq!(world.sql("SELECT * FROM failures"), [json!({ "job": id, "state": state, "error": stored })]);
        assert_eq!((report.failed + report.unknown, world.logged("job_failed").len()), (1, 1), "{road}");
        assert_eq!(parsed(&world, id, "history").as_array().unwrap().len(), attempts, "{road}");
    }
}

#[test]
fn it_runs_for_a_job_that_fails_without_starting() {
    for columns in ["expires_at = 'soon'", "expires_at = '2020-01-01', group_key = 'g'", "meta = '[1'"] {
        let world = hooked(100);
        let id = world.enqueue(hook("succeed", ""));
        world.sql(&format!("UPDATE d1q_jobs SET {columns}"));

        world.tick().unwrap();

        assert_eq!([count(&world, "failed"), failures(&world), world.job(id)["attempts"].clone()], [1, 1, 0]);
    }
}

#[test]
fn it_does_not_run_for_a_success_an_expiry_or_a_payload_that_does_not_fit() {
    let world = hooked(100);
    let ids = [hook("succeed", ""), hook("fail", ""), NewJob::new("hook", &json!({ "run": 7 }))];
    let ids = ids.map(|job| world.enqueue(job));
    world.sql("UPDATE d1q_jobs SET expires_at = '2020-01-01' WHERE id = 2");

    world.tick().unwrap();

    assert_eq!(ids.map(|id| text(&world, id, "state")), ["succeeded", "cancelled", "failed"]);
    assert_eq!(failures(&world), 0);
}

#[test]
fn its_effects_are_there_before_the_next_in_line_is_claimed() {
    let world = hooked(100);
    insert(&world, 3, "kind, serial_key", "'hook', 'line'");
    let sqlite = world.sqlite.clone();
    world.after_batch(move |_, _| {
        let early = "SELECT job_id FROM d1q_claims WHERE job_id - 1 <> (SELECT count(*) FROM failures)";
        assert_eq!(sqlite.select(early, |row| row.get::<_, i64>(0)), [0; 0]);
    });

    assert_eq!((world.tick().unwrap().failed, failures(&world)), (3, json!(3)));
}

#[test]
fn if_it_fails_too_the_job_still_ends_with_both_errors() {
    for (then, second) in [("throw", "no mail"), ("hang", "timed out"), ("bad sql", "absent"), ("conflict", "conflict")]
    {
        let world = hooked(100);
        let (id, neighbour) = (world.enqueue(hook("unknown", then)), world.enqueue(hook("fail", "")));

        world.tick().unwrap();

        let error = text(&world, id, "error");
        assert!(error.starts_with("who knows; then onFailure failed") && error.contains(second), "{error}");
        assert_eq!((&world.job(id)["state"], &world.job(id)["attempts"]), (&json!("unknown"), &json!(1)));
        assert_eq!(world.value("SELECT job FROM failures"), neighbour);
    }
}

#[test]
fn its_children_take_no_key_from_a_later_failure_or_success() {
    let world = hooked(100);
    world.enqueue(hook("fail", "child"));
    for run in ["fail", "succeed"] {
        world.tick().unwrap();
        let payload = json!({ "run": run, "then": "child" });
        world.sql(&format!("UPDATE d1q_jobs SET state = 'pending', payload = '{payload}' WHERE id = 1"));
    }
    world.tick().unwrap();

    assert_eq!(world.value("SELECT group_concat(kind) FROM d1q_jobs WHERE id > 1"), "apology,apology,shipped");
}

#[test]
fn one_that_outlasts_a_wake_is_left_to_a_tick() {
    let world = hooked(60_000);
    let id = world.enqueue(hook("fail", "slow"));

    world.wake().unwrap();
    assert_eq!((world.wake().unwrap().claimed, count(&world, "pending")), (0, json!(1)));
    world.tick().unwrap();

    assert_eq!([count(&world, "failed"), failures(&world), world.job(id)["attempts"].clone()], [1, 1, 1]);
}

#[test]
fn a_change_that_moves_the_version_calls_the_end_off_and_keeps_its_line_of_history() {
    let world = hooked(60_000);
    let id = world.enqueue(hook("unknown", "slow"));
    world.wake().unwrap();

    world.sql("UPDATE d1q_jobs SET payload = '{}', version = version + 1");
    world.tick().unwrap();

    let history = parsed(&world, id, "history");
    assert_eq!([&history[0]["error"], &history[1]["error"]], ["who knows", "410"]);
    assert_eq!(world.value("SELECT state FROM failures"), "failed");
}

#[test]
fn a_job_that_is_cancelled_meanwhile_commits_nothing() {
    let world = hooked(60_000);
    world.enqueue(hook("fail", "slow"));
    let run = world.spawn_tick();
    world.advance(39_900);

    world.sql("UPDATE d1q_jobs SET state = 'cancelled'");
    world.finish(&run).unwrap().unwrap();

    assert_eq!([count(&world, "cancelled"), failures(&world)], [1, 0]);
}

#[test]
fn it_is_not_given_a_meta_that_is_not_an_object() {
    let world = World::new();
    let look = async |job: Job<Json>, _| Err(Failure::fatal(format!("{:?}", job.raw_meta())));
    world.register(move |queue| queue.on_failure("sleep", look));
    insert(&world, 1, "kind, meta", "'sleep', '[1'");

    world.tick().unwrap();

    assert!(text(&world, 1, "error").ends_with("onFailure failed: None"));
}

#[test]
fn one_without_a_handler_is_refused_by_name() {
    let world = World::new();
    world.register(|queue| queue.on_failure("hock", on_failure)).enqueue(job("hook"));

    assert!(world.tick().unwrap_err().to_string().contains("\"hock\" has on_failure but no handler"));
}

#[test]
fn its_children_keep_apart_although_the_attempts_have_not_moved() {
    let world = hooked(100);
    world.enqueue(hook("fail", "child").group_key("import").expires_in(Duration::ZERO));
    for revival in [d1q::retry(1), sql("UPDATE d1q_jobs SET state = 'pending', attempts = 0 WHERE id = 1")] {
        world.tick().unwrap();
        crate::control::run(&world, revival);
    }
    world.tick().unwrap();

    assert_eq!([failures(&world), world.value("SELECT count(*) FROM d1q_jobs WHERE kind = 'apology'")], [3, 3]);
}
