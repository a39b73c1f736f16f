//! What release 0.1.0 stored, and databases that lack a migration.

use std::time::Duration;

use chrono::DateTime;
use d1q::{
    Done, Error, Job, MIGRATIONS, Migration, NewJob, Operation, Rejection, Written, db::Value, enqueue, enqueue_all,
    sql,
};
use serde_json::{Value as Json, json};

use crate::{
    admin::{get, send},
    jobs::{job, sleep},
    support::{Sqlite, World},
};

const KEPT: [&str; 7] =
    ["d1q_jobs", "d1q_claims", "d1q_queues", "d1q_schedules", "d1q_runs", "d1q_operations", "d1q_rejections"];

fn migrate(world: &World, migrations: &[Migration]) {
    migrations.iter().for_each(|migration| world.sqlite.connection.execute_batch(migration.sql).unwrap());
}

fn at_version(version: usize) -> World {
    let world = World::on(Sqlite::empty(), 0);
    migrate(&world, &MIGRATIONS[..version]);
    world
}

/// The world's clock begins two weeks after these rows were written.
fn left_by_the_first_release() -> World {
    let world = at_version(1);
    world.sqlite.connection.execute_batch(include_str!("release_0_1_0.sql")).unwrap();
    world.set("D1Q_KEEP_MS", 100 * 86_400_000_u64);
    world
}

fn unfinished(world: &World) -> Json {
    world.value(
        "SELECT group_concat(idempotency_key || ': ' || state, ', ' ORDER BY id) FROM d1q_jobs WHERE state <> 'succeeded'",
    )
}

#[test]
fn a_database_of_the_first_release_is_migrated_unchanged_and_its_jobs_finish() {
    let world = left_by_the_first_release();
    let stages = world.value("SELECT group_concat(stage) FROM (SELECT DISTINCT stage FROM d1q_jobs ORDER BY 1)");
    assert_eq!(stages, "blocked,changed,ready,waiting");
    let before = KEPT.map(|table| world.sql(&format!("SELECT * FROM {table}")));

    migrate(&world, &MIGRATIONS[1..]);

    for (table, rows) in KEPT.iter().zip(before) {
        let columns: Vec<_> = rows[0].as_object().unwrap().keys().cloned().collect();
        assert_eq!(world.sql(&format!("SELECT {} FROM {table}", columns.join(", "))), rows, "{table}");
    }

    world.handle("note", |job: Job<Json>| async move {
        Ok(Done::new().with(sql("INSERT INTO notes VALUES (?)").bind(job.id())))
    });
    let tick_thrice = || {
        for _ in 0..3 {
            world.tick().unwrap();
            world.advance(60_000);
        }
    };
    tick_thrice();
    assert_eq!(
        unfinished(&world),
        "failed: failed, unknown: unknown, retrying: pending, checkpointed: pending, scheduled: pending, \
         in line: pending, follower: pending, paused: pending, cancelled: cancelled, started once: unknown"
    );
    assert_eq!(world.job(5)["checkpoint"], r#"{"page":7}"#);
    assert_eq!(world.value("SELECT count(*) FROM d1q_jobs WHERE slot IS NOT NULL"), 1, "the monthly schedule fires");
    assert_eq!(
        world.value("SELECT count(*) FROM d1q_schedules WHERE error IS NULL AND due_at > unixepoch() * 1000"),
        2
    );

    assert_eq!(send(&world, "POST /api/jobs/2/retry", Json::Null).0, 200);
    assert_eq!(send(&world, "PATCH /api/queues/held", json!({ "paused": false })).0, 200);
    world.advance(20 * 86_400_000);
    tick_thrice();
    assert_eq!(unfinished(&world), "unknown: unknown, cancelled: cancelled, started once: unknown");
    assert_eq!(
        world.sql("SELECT job FROM notes WHERE job > 0 ORDER BY job"),
        world.sql("SELECT id AS job FROM d1q_jobs WHERE state = 'succeeded' ORDER BY id")
    );
    assert_eq!(
        get(&world, "/api/overview")["totals"]["succeeded"],
        world.value("SELECT count(*) FROM notes WHERE job > 0")
    );
    assert_eq!(get(&world, "/health")["status"], "ok");
}

/// Operations, with the fingerprints that the first release gives them.
fn operations() -> [(Operation, &'static str); 3] {
    let note = |payload: Json| NewJob::new("note", &payload);
    let of_jobs = |id, jobs: Vec<NewJob>| enqueue_all(jobs).into_iter().fold(Operation::new(id), Operation::with);
    let each_value = sql("INSERT INTO notes SELECT 0 WHERE ? || ? || ? || ? IS NOT ?");
    let each_value = each_value.bind("é\n").bind(1.5).bind(7).bind(vec![0_u8, 255]).bind(Value::Null).expect_changes(1);
    let each_column = (note(json!({ "n": 2 })).queue("q").priority(-2).idempotency_key("i"))
        .run_at(DateTime::from_timestamp_millis(1_799_000_000_000).unwrap())
        .delay(Duration::from_secs(1))
        .max_attempts(3)
        .timeout(Duration::from_millis(1500))
        .serial_key("s")
        .group_key("g")
        .after_group("a")
        .despite_failures();
    // Two statements of several jobs, and one for a job that goes alone.
    let large = [("x", 600_000), ("x", 600_000), ("x", 10), ("\"", 300_000)];
    let large = large.map(|(text, times)| note(json!({ "text": text.repeat(times) })).group_key("large"));
    [
        (Operation::new("statements").with(each_value), "75549f2f0361310ac5e0ccb17e13420f"),
        (
            of_jobs("jobs", vec![note(json!({ "n": 1 })).debounce_key("d"), each_column]),
            "7ca6a46aa0e06273bc8576da1b94b509",
        ),
        (of_jobs("large jobs", large.into()), "ab307e288ecf9bc618fdc079c27ac13e"),
    ]
}

#[test]
fn fingerprints_are_those_of_the_first_release() {
    for (operation, fingerprint) in operations() {
        let world = World::new();
        world.sql("CREATE TABLE notes (job INTEGER)");
        assert!(matches!(world.once(operation), Written::Applied(_)));
        assert_eq!(world.value("SELECT fingerprint FROM d1q_operations"), fingerprint);
    }
}

#[test]
fn what_the_first_release_applied_is_recognised_before_and_after_each_migration() {
    for version in 1..=MIGRATIONS.len() {
        let world = left_by_the_first_release();
        migrate(&world, &MIGRATIONS[1..version]);
        // The recorded operation "jobs" gave one job both a debounce key and an idempotency key, which is refused.
        let [(statements, _), _, (large_jobs, _)] = operations();
        for (operation, result) in [(statements, "1"), (large_jobs, "3")] {
            let written = world.once(operation);
            assert!(matches!(&written, Written::AlreadyApplied(receipt) if receipt.json == result), "{written:?}");
        }
        assert_eq!(world.once(Operation::new("jobs").with(enqueue(job("note")))), Written::Conflict);
    }
}

#[test]
fn once_and_the_admin_routes_name_the_first_missing_migration_and_change_nothing() {
    for (version, missing) in MIGRATIONS.iter().enumerate() {
        let world = at_version(version);
        let message = Error::SchemaBehind(missing.name.into()).to_string();
        let operation = Operation::new("id").with(enqueue(sleep(0)));

        assert_eq!(world.once(operation.clone()), Written::Rejected(Rejection::Refused(message.clone())));
        for line in ["GET /metrics", "GET /api/overview", "GET /api/jobs", "GET /api/runs", "PATCH /api/queues/q"] {
            assert_eq!(
                send(&world, line, json!({})),
                (503, json!({ "error": "database", "message": message })),
                "{line}"
            );
        }
        assert_eq!(send(&world, "GET /health", Json::Null), (503, json!({ "status": "database" })));
        assert_eq!(world.logged("health_failed")[0]["error"], message);

        migrate(&world, &MIGRATIONS[version..]);
        assert_eq!(world.value("SELECT (SELECT count(*) FROM d1q_jobs) + (SELECT count(*) FROM d1q_queues)"), 0);
        assert!(matches!(world.once(operation), Written::Applied(_)));
    }
}

#[test]
fn a_tick_a_wake_and_a_drain_name_the_first_missing_migration() {
    for (version, missing) in MIGRATIONS.iter().enumerate() {
        let world = at_version(version);
        let drained = world.block_on(async |queue| queue.drain().await);
        for ran in [world.tick(), world.wake(), drained] {
            assert_eq!(ran, Err(Error::SchemaBehind(missing.name.into())));
        }
        migrate(&world, &MIGRATIONS[version..]);
        assert_eq!(world.value("SELECT count(*) FROM d1q_runs"), 0);
        world.tick().unwrap();
    }
}

#[test]
fn each_migration_stores_its_number_and_a_later_one_leaves_this_release_running() {
    for version in 2..=MIGRATIONS.len() {
        assert_eq!(at_version(version).value("SELECT version FROM d1q_schema"), version);
    }
    let world = World::new();
    world.sql("UPDATE d1q_schema SET version = version + 1");
    assert!(matches!(world.once(Operation::new("id").with(enqueue(sleep(0)))), Written::Applied(_)));
    assert_eq!(world.tick().unwrap().succeeded, 1);
    assert_eq!(get(&world, "/health")["status"], "ok");
}
