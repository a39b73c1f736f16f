//! Rows written by hand: each is refused by name, or harms no other.

use d1q::sql;

use crate::{
    jobs::{count, sleep, statements},
    support::World,
};

const MAX: &str = "9223372036854775807";

#[test]
fn a_row_that_cannot_be_a_job_is_refused_by_its_column() {
    let world = World::new();
    for (column, value) in [
        ("payload", "'[1]'"),
        ("payload", "'{\"a\": '"),
        ("payload", "json_object('a', hex(zeroblob(500000)))"),
        ("queue", "' mail'"),
        ("priority", MAX),
        ("max_attempts", "0"),
        ("timeout_ms", "0"),
        ("state", "'done'"),
        ("idempotency_key", "42.0"),
        // D1 would round these on their way out, and no ticket would match.
        ("id", "9007199254740993"),
        ("claim_token", "9007199254740993"),
        // A settle would outgrow the row, and take its batch with it.
        ("history", "json_array(hex(zeroblob(400000)))"),
        ("result", "hex(zeroblob(400000))"),
        ("error", "hex(zeroblob(400000))"),
        ("run_at", "printf('%900000s', 'now')"),
    ] {
        let answer = world.query(sql(format!("INSERT INTO d1q_jobs (kind, {column}) VALUES ('sleep', {value})")));
        let is_named = |error: &String| error.contains(&format!("CHECK constraint failed: {column} must"));
        assert!(answer.as_ref().is_err_and(is_named), "{column} = {value}: {answer:?}");
    }
}

#[test]
fn the_oddest_rows_that_the_schema_takes_end_beside_their_neighbours() {
    for edit in [
        "attempts = 2147483647",
        "version = 9223372036854775807",
        "timeout_ms = 9223372036854775807",
        "priority = -2147483648",
        "history = json_array(hex(zeroblob(49995)))",
        "queue = CAST(x'61ff' AS TEXT)",
        "idempotency_key = 'a' || char(0) || id",
        "checkpoint = CAST(x'eda080' AS TEXT)",
        "finished_at = 5",
    ] {
        let world = World::new();
        world.enqueue(sleep(0));
        world.enqueue(statements("not a list".into()));
        world.sql(&format!("UPDATE d1q_jobs SET {edit}"));
        world.enqueue(sleep(0));
        assert_eq!(world.tick().err(), None, "{edit}");
        assert_eq!([count(&world, "succeeded"), count(&world, "failed")], [2, 1], "{edit}");
    }
}

#[test]
fn attempts_set_to_their_limit_under_a_running_job_do_not_spoil_its_retry() {
    let world = World::new();
    world.enqueue(sleep(5000).timeout(std::time::Duration::from_secs(1)));
    let run = world.spawn_tick();
    world.advance(500);
    world.sql("UPDATE d1q_jobs SET attempts = 2147483647");
    assert_eq!(world.finish(&run).unwrap().unwrap().retried, 1);
}
