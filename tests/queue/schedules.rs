//! When a schedule fires. The other schedule topics take their helpers from here.

use std::{cell::RefCell, rc::Rc};

use d1q::{Done, Job};
use serde_json::{Value as Json, json};

use crate::{
    declared_schedules::declared,
    support::{Delivery, HOUR_MS, MINUTE_MS, START_MS, World, errors},
};

const FIRE: &str = "INSERT INTO d1q_jobs (kind, queue, payload, slot";

/// An hourly schedule, of a kind that nobody handles.
pub fn hourly(world: &World, name: &str) {
    world.sql(&format!("INSERT INTO d1q_schedules (name, cron, kind) VALUES ('{name}', '0 * * * *', 'report')"));
}

/// With an hourly schedule that a tick has seen, and whose first slot has just come.
fn due_world() -> World {
    let world = World::new();
    hourly(&world, "a");
    world.tick().unwrap();
    world.advance(HOUR_MS);
    world
}

fn many(world: &World, count: usize, next_at: &str) {
    world.sql(&format!(
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
         INSERT INTO d1q_schedules (name, cron, kind, next_at) SELECT 's' || i, '@daily', 'report', {next_at} FROM n"
    ));
}

pub fn slots(world: &World) -> Vec<u64> {
    world.sql("SELECT slot FROM d1q_jobs ORDER BY id").iter().map(|job| job["slot"].as_u64().unwrap()).collect()
}

pub fn column(world: &World, name: &str, column: &str) -> Json {
    world.value(&format!("SELECT {column} FROM d1q_schedules WHERE name = '{name}'"))
}

#[test]
fn a_job_runs_in_the_tick_that_fires_it_and_knows_its_slot() {
    let (world, seen) = (due_world(), Rc::new(RefCell::new(Vec::new())));
    let record = seen.clone();
    world.handle("report", move |job: Job<Json>| {
        record.borrow_mut().push((job.slot(), job.idempotency_key().to_owned()));
        async { Ok(Done::new()) }
    });

    assert_eq!(world.tick().unwrap().succeeded, 1);

    let slot = START_MS + HOUR_MS;
    assert_eq!(*seen.borrow(), [(Some(slot as i64), format!("schedule:a:{slot}"))]);
    assert_eq!(column(&world, "a", "next_at"), slot + HOUR_MS);
}

#[test]
fn a_year_of_missed_slots_makes_one_job_for_the_latest() {
    let world = due_world();
    world.advance(8760 * HOUR_MS);
    world.tick().unwrap();
    world.tick().unwrap();
    assert_eq!(slots(&world), [START_MS + 8761 * HOUR_MS]);
}

#[test]
fn a_slot_between_the_insert_and_the_first_tick_is_not_missed() {
    let world = World::new();
    hourly(&world, "a");
    world.advance(HOUR_MS + 5000);
    world.tick().unwrap();
    assert_eq!(slots(&world), [START_MS + HOUR_MS]);
}

#[test]
fn next_at_is_honoured_as_seconds_milliseconds_or_a_date() {
    for given in ["1800000090", "1800000090000", "1800000090000.0", "'1800000090'", "'2027-01-15T08:01:30Z'"] {
        let world = World::new();
        many(&world, 1, given);
        world.tick().unwrap();
        assert_eq!((slots(&world), column(&world, "s1", "next_at")), (vec![], json!(START_MS + 90_000)), "{given}");
        world.advance(2 * MINUTE_MS);
        world.tick().unwrap();
        assert_eq!(slots(&world), [START_MS + 90_000], "{given}");
    }
}

#[test]
fn neither_a_wake_nor_a_fast_clock_fires_a_schedule() {
    let world = due_world();
    world.sql("INSERT INTO d1q_schedules (name, cron, kind) VALUES ('soon', '5 * * * *', 'report')");
    world.wake().unwrap();
    assert!(slots(&world).is_empty());

    let host = world.host();
    host.skew_ms.set(600_000);
    let queue = world.queue_on(host);
    world.finish(&world.spawn(async move { queue.tick().await })).unwrap().unwrap();
    assert_eq!(slots(&world), [START_MS + HOUR_MS]);
}

#[test]
fn overlapping_ticks_make_one_job_and_a_restore_makes_it_again_under_the_same_key() {
    let world = due_world();
    let before = world.snapshot();
    for run in [world.spawn_tick(), world.spawn_tick(), world.spawn_tick()] {
        world.finish(&run).unwrap().unwrap();
    }
    let key = world.value("SELECT idempotency_key FROM d1q_jobs");

    world.restore(&before);
    world.advance(MINUTE_MS);
    world.tick().unwrap();
    assert_eq!(world.value("SELECT idempotency_key FROM d1q_jobs"), key);
}

#[test]
fn a_fault_in_the_read_or_the_write_still_fires_once_in_the_same_tick() {
    let error = errors::CONNECTION_LOST;
    for call in ["INSERT INTO d1q_runs", FIRE] {
        for fault in [Delivery::ReplyLost(error), Delivery::Dropped(error), Delivery::Late { error, after_ms: 3 }] {
            let world = due_world();
            world.fault_once(call, fault);
            let report = world.block_on(async |queue| queue.schedule(declared("b", "report")).tick().await).unwrap();
            assert_eq!((report.uncertain_writes, slots(&world)), (1, vec![START_MS + HOUR_MS]));
            assert_eq!(column(&world, "b", "next_at"), START_MS + 2 * HOUR_MS);
        }
    }
}

#[test]
fn skip_if_pending_drops_slots_until_the_last_job_has_ended() {
    let world = due_world();
    world.sql("UPDATE d1q_schedules SET skip_if_pending = 1");
    for _ in 0..3 {
        world.tick().unwrap();
        world.advance(HOUR_MS);
    }
    world.sql("UPDATE d1q_jobs SET state = 'failed'");
    // As a schedule called `a:9` would make.
    world.sql("INSERT INTO d1q_jobs (kind, idempotency_key, slot) VALUES ('report', 'schedule:a:9:7', 7)");
    world.tick().unwrap();
    assert_eq!(slots(&world), [START_MS + HOUR_MS, 7, START_MS + 4 * HOUR_MS]);
}

#[test]
fn a_new_cron_or_timezone_moves_next_at_by_the_next_tick() {
    let world = World::new();
    hourly(&world, "a");
    world.tick().unwrap();
    let edits = [("cron = '0 12 * * *'", 4), ("timezone = 'Europe/Paris'", 3), ("next_at = NULL", 3)];
    for (edit, hours) in edits.into_iter().chain([("cron = '@daily', next_at = 1800007200", 2)]) {
        world.sql(&format!("UPDATE d1q_schedules SET {edit}"));
        world.tick().unwrap();
        assert_eq!(column(&world, "a", "next_at"), START_MS + hours * HOUR_MS, "{edit}");
    }
    assert!(slots(&world).is_empty());
}

#[test]
fn a_slot_between_an_edit_and_the_next_tick_is_not_missed() {
    let world = World::new();
    hourly(&world, "a");
    world.advance(4 * MINUTE_MS);
    world.tick().unwrap();
    world.sql("UPDATE d1q_schedules SET cron = '5 8 * * *'");
    world.advance(MINUTE_MS);
    world.tick().unwrap();
    assert_eq!(slots(&world), [START_MS + 5 * MINUTE_MS]);
}

#[test]
fn an_edit_between_the_read_and_the_write_never_fires_the_old_values() {
    let edits = [
        ("UPDATE d1q_schedules SET cron = '@yearly'", json!([])),
        ("UPDATE d1q_schedules SET timezone = 'Asia/Kolkata'", json!([])),
        ("UPDATE d1q_schedules SET next_at = '2030-01-01'", json!([])),
        ("UPDATE d1q_schedules SET payload = 'broken'", json!([])),
        ("DELETE FROM d1q_schedules", json!([])),
        ("UPDATE d1q_schedules SET kind = 'new', payload = '{ }'", json!([{ "kind": "new", "payload": "{ }" }])),
    ];
    for (edit, jobs) in edits {
        let world = due_world();
        world.fault_once(FIRE, Delivery::Slow { there_ms: 100, back_ms: 0 });
        let run = world.spawn_tick();
        world.advance(50);
        assert!(world.calls().last().unwrap().mentions(FIRE));
        world.sql(edit);
        world.finish(&run).unwrap().unwrap();
        assert_eq!(json!(world.sql("SELECT kind, payload FROM d1q_jobs")), jobs, "{edit}");
    }
}

#[test]
fn a_bad_row_is_told_why_costs_nothing_more_and_fires_once_mended() {
    let huge = "'{\"a\":\"' || hex(zeroblob(600000)) || '\"}'";
    let cases: [(&str, &[&str]); 7] = [
        (
            "cron",
            &["'61 * * * *'", "'0 0 9 * * *'", "'0 0 30 2 *'", "NULL", "5", "x'ff'", "'0 * * * *' || char(0)", huge],
        ),
        ("timezone", &["'Mars/Olympus'", "'Etc/Unknown'", "2", "x'00'", huge]),
        ("kind", &["NULL", "''", "' report'", "x'61'", "1.5", huge]),
        ("queue", &["''", "'mail '", "42.0", "'42.0'", "x'61'", huge]),
        ("payload", &["'[]'", "'{'", "''", "'\"{}\"'", "7", "x'7b7d'", "'{a: 1}'", huge]),
        ("skip_if_pending", &["2", "'yes'"]),
        ("next_at", &["-1", "'soon'", "9223372036854775807", "1e999", "20270115", "'2027-02-31'", huge]),
    ];
    for (name, value) in cases.into_iter().flat_map(|(name, values)| values.iter().map(move |value| (name, value))) {
        let world = due_world();
        world.sql("CREATE TABLE sound AS SELECT * FROM d1q_schedules");
        hourly(&world, "good");
        world.sql("UPDATE d1q_schedules SET next_at = 1800003600 WHERE name = 'good'");
        world.sql(&format!("UPDATE d1q_schedules SET {name} = {value} WHERE name = 'a'"));

        world.tick().unwrap();
        let error = column(&world, "a", "error");
        assert!(error.as_str().is_some_and(|error| error.starts_with(name)), "{name} = {value}: {error}");
        assert_eq!((slots(&world).len(), column(&world, "a", "wakes_at")), (1, Json::Null), "{name} = {value}");

        world.sql(&format!("UPDATE d1q_schedules SET {name} = (SELECT {name} FROM sound) WHERE name = 'a'"));
        world.tick().unwrap();
        assert_eq!((slots(&world).len(), column(&world, "a", "error")), (2, Json::Null), "{name} = {value}");
    }
}

#[test]
fn free_ticks_work_through_a_backlog_in_slices_and_paid_takes_the_rest_at_once() {
    let world = World::new();
    many(&world, 2000, "1700000000");
    world.tick().unwrap();
    assert_eq!(slots(&world).len(), 30);
    world.set("D1Q_PLAN", "paid").tick().unwrap();
    assert_eq!(slots(&world).len(), 2000);
}

#[test]
fn a_flood_of_new_rows_does_not_delay_a_due_one() {
    let world = due_world();
    many(&world, 500, "NULL");
    world.tick().unwrap();
    assert_eq!(slots(&world), [START_MS + HOUR_MS]);
}

#[test]
fn firing_stops_at_the_allowance_of_writes_and_goes_on_the_next_day() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_DAILY_WRITES", 100);
    many(&world, 500, "1700000000");
    for _ in 0..30 {
        world.tick().unwrap();
    }
    let fired = slots(&world).len();
    assert!((10..=50).contains(&fired), "{fired}");
    world.advance(24 * HOUR_MS);
    world.tick().unwrap();
    assert!(slots(&world).len() > fired);
}

#[test]
fn a_small_allowance_fires_no_more_jobs_than_it_can_also_run() {
    for (plan, allowance) in [("free", 200), ("paid", 100), ("paid", 1000)] {
        let world = World::new();
        world.set("D1Q_PLAN", plan).set("D1Q_DAILY_WRITES", allowance);
        many(&world, 500, "1700000000");
        world.sql(r#"UPDATE d1q_schedules SET kind = 'sleep', payload = '{"ms": 0}'"#);
        for _day in 0..10 {
            for _ in 0..5 {
                world.tick().unwrap();
            }
            world.advance(24 * HOUR_MS);
        }
        let jobs = |state| world.value(&format!("SELECT count(*) FROM d1q_jobs WHERE state = '{state}'"));
        let [pending, succeeded] = ["pending", "succeeded"].map(|state| jobs(state).as_u64().unwrap());
        assert!(pending <= 5 && succeeded >= allowance / 4, "{plan}, {allowance}: {pending} wait, {succeeded} ran");
    }
}
