//! Effects commit once, with the result, or not at all.

use std::future::ready;

use d1q::{Done, Failure, Job, Kind, sql};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, job, sleep, statements, text},
    support::{Delivery, World, errors},
};

fn with_table() -> World {
    let world = World::new();
    world.sql("CREATE TABLE t (n INTEGER UNIQUE)");
    world
}

#[test]
fn of_two_jobs_after_the_last_seat_one_wins_and_the_other_leaves_no_trace() {
    let world = with_table();
    world.sql("CREATE TABLE seat AS SELECT 1 AS version");
    let take = json!({ "sql": "UPDATE seat SET version = 2 WHERE version = 1", "expect_changes": 1 });
    let [_, loser] =
        [1, 2].map(|n| world.enqueue(statements(json!([{ "sql": "INSERT INTO t VALUES (?)", "params": [n] }, take]))));
    world.tick().unwrap();
    assert_eq!(world.value("SELECT n FROM t"), 1);
    assert_eq!(text(&world, loser, "error"), "conflict: statements[1] changed 0 rows, not 1");
}

#[test]
fn odd_sql_fails_its_own_job_and_the_rest_commit_once() {
    for odd in ["SELEC 1", "COMMIT", "SELECT ?", "DELETE FROM t\0 WHERE n < 0"] {
        let world = with_table();
        for n in 0..9 {
            let text = if n == 4 { odd.into() } else { format!("INSERT INTO t VALUES ({n})") };
            world.enqueue(statements(json!([{ "sql": text }])));
        }
        world.tick().unwrap();
        assert_eq!(world.job(5)["state"], "failed", "{odd}");
        assert_eq!([count(&world, "succeeded"), world.value("SELECT count(*) FROM t")], [8, 8], "{odd}");
    }
}

#[test]
fn a_free_plan_gets_through_a_backlog_in_which_every_job_is_bad() {
    let world = World::new();
    for _ in 0..40 {
        world.enqueue(statements(json!([{ "sql": "DELETE FROM missing" }])));
    }
    for _ in 0..4 {
        assert!(world.tick().unwrap().calls <= 1000);
    }
    assert_eq!(count(&world, "failed"), 40);
}

#[test]
fn each_step_commits_its_effects_and_children_and_spends_no_attempt() {
    let world = with_table();
    world.handle("pages", |job: Job<Json>| {
        let page = job.checkpoint().unwrap().unwrap_or(0);
        let done = if page < 2 { Done::continue_from(&(page + 1)) } else { Done::new() };
        ready(Ok(done.with(sql("INSERT INTO t VALUES (?)").bind(page)).enqueue(sleep(0))))
    });
    let id = world.enqueue(job("pages"));
    world.tick().unwrap();
    assert_eq!(world.value("SELECT group_concat(n) FROM t"), "0,1,2");
    assert_eq!([count(&world, "succeeded"), world.job(id)["attempts"].take()], [4, 1]);
}

#[test]
fn a_healthy_job_gets_past_bad_effects_even_if_no_run_has_the_calls_to_prove_them_bad() {
    let world = with_table();
    world.on_call(
        |call| if call.mentions("OR ROLLBACK") { Delivery::Dropped("internal error") } else { Delivery::Normal },
    );
    world.handle(d1q::Kind::new("costly").calls(20), async |job: d1q::Job<serde_json::Value>| {
        job.sleep(std::time::Duration::from_millis(10)).await;
        let verb = if job.id() == 1 { "INSERT OR ROLLBACK" } else { "INSERT" };
        Ok(Done::new().with(sql(format!("{verb} INTO t VALUES (1)"))))
    });
    let (bad, healthy) = (world.enqueue(job("costly")), world.enqueue(job("costly")));
    for _ in 0..3 {
        world.tick().unwrap();
    }
    assert_eq!((text(&world, healthy, "state"), world.job(healthy)["attempts"].take()), ("succeeded".into(), 1.into()));
    assert_eq!(text(&world, bad, "error"), "its effects were not applied: internal error");
}

#[test]
fn a_run_that_is_short_of_calls_keeps_its_leases_while_it_looks_for_bad_effects() {
    let world = with_table();
    world.set("D1Q_LEASE_MS", 1000).set("D1Q_CONCURRENCY", 8).on_call(|_| Delivery::Slow { there_ms: 75, back_ms: 75 });
    world.handle(d1q::Kind::new("costly").calls(4).fetches(0), async |job: Job<Json>| {
        job.sleep(std::time::Duration::from_millis(10)).await;
        let table = if job.id() % 3 == 1 { "missing" } else { "t" };
        Ok(Done::new().with(sql(format!("INSERT INTO {table} VALUES (?)")).bind(job.id())))
    });
    (0..8).for_each(|_| _ = world.enqueue(job("costly")));
    let tick = world.spawn_tick();
    while !tick.has_ended() {
        world.advance(10);
        assert_eq!(world.value(&format!("SELECT count(*) FROM d1q_claims WHERE lease_until < {}", world.now())), 0);
    }
}

#[test]
fn effects_that_always_draw_an_internal_error_are_found_within_a_free_runs_calls() {
    let world = with_table();
    world.on_call(|call| match (call.mentions("OR ROLLBACK"), call.number % 3) {
        (false, _) => Delivery::Normal,
        (true, 0) => Delivery::Dropped("internal error; reference = a"),
        (true, _) => Delivery::Dropped("internal error; reference = b"),
    });
    for n in 0..9 {
        let verb = if n == 3 { "INSERT OR ROLLBACK" } else { "INSERT" };
        world.enqueue(statements(json!([{ "sql": format!("{verb} INTO t VALUES ({n})") }])));
    }
    assert_eq!(world.tick().unwrap().retried, 1);
    assert_eq!(text(&world, 4, "error"), "its effects were not applied: internal error");
    world.tick().unwrap();
    assert_eq!(world.value("SELECT count(*) FROM t"), 8);
}

#[test]
fn an_expected_count_on_a_read_or_on_several_statements_fails_the_job_by_name() {
    for odd in ["WITH one AS (SELECT 1) SELECT * FROM one", "DELETE FROM t; INSERT INTO t VALUES (2)"] {
        let world = with_table();
        let insert = json!({ "sql": "INSERT INTO t VALUES (1)" });
        let id = world.enqueue(statements(json!([insert, { "sql": odd, "expect_changes": 1 }])));
        assert_eq!(world.tick().unwrap().failed, 1, "{odd}");
        assert!(text(&world, id, "error").contains("statements[1].expect_changes"), "{odd}");
    }
}

#[test]
fn the_search_for_bad_effects_leaves_a_free_run_the_calls_to_see_a_running_job_out() {
    let world = World::new();
    world.on_call(|call| if call.mentions("odd_table") { Delivery::Dropped("no code") } else { Delivery::Normal });
    let slow = world.enqueue(sleep(200_000).max_attempts(1));
    for _ in 0..19 {
        world.enqueue(statements(json!([{ "sql": "DELETE FROM odd_table" }])));
    }
    assert!(world.tick().unwrap().calls <= 1000);
    assert_eq!(world.job(slow)["state"], "succeeded");
}

#[test]
fn a_search_for_bad_effects_that_runs_out_of_calls_is_not_repeated_for_ever() {
    for (in_a_step, bad_job) in [(false, 2), (false, 4), (true, 1)] {
        let world = with_table();
        let write = move |job: Job<Json>| async move {
            let text = if job.id() == bad_job {
                "SELECT 'unsendable'".into()
            } else {
                format!("INSERT INTO t VALUES ({})", job.id())
            };
            let done = || ready(Ok(Done::new().with(sql(text.clone()))));
            if in_a_step {
                job.step("write").commit::<(), _>(|_| done()).await.map(|()| Done::new())
            } else {
                done().await
            }
        };
        world.on_call(|call| {
            if call.mentions("unsendable") { Delivery::Dropped(errors::NEVER_SEEN) } else { Delivery::Normal }
        });
        // The two costly jobs leave a Free run too few calls to find the one that is bad.
        world.handle(Kind::new("costly").calls(20), write).handle(Kind::new("cheap").calls(0).fetches(0), write);
        for kind in [&["costly"; 2][..], &["cheap"; 40]].concat() {
            world.set("D1Q_CONCURRENCY", 50).enqueue(job(kind));
        }
        for _ in 0..8 {
            world.tick().unwrap();
            world.advance(60_000);
        }
        assert_eq!(world.value("SELECT count(*) FROM t"), 41, "in a step: {in_a_step}");
        assert_eq!(world.value("SELECT sum(attempts) FROM d1q_jobs WHERE state = 'succeeded'"), 41);
    }
}

#[test]
fn a_search_among_the_effects_of_on_failure_is_not_repeated_for_ever_either() {
    let world = with_table();
    let write = |job: Job<Json>, _| {
        let text = if job.id() == 1 { "SELECT 'unsendable', ?" } else { "INSERT INTO t VALUES (?)" };
        ready(Ok(Done::new().with(sql(text).bind(job.id()))))
    };
    world.on_call(
        |call| {
            if call.mentions("unsendable") { Delivery::Dropped(errors::NEVER_SEEN) } else { Delivery::Normal }
        },
    );
    for kind in [Kind::new("costly").calls(20), Kind::new("cheap").calls(0).fetches(0)] {
        world.handle(kind.clone(), |_: Job<Json>| ready(Err(Failure::fatal("no"))));
        world.register(move |queue| queue.on_failure(kind.clone(), write));
    }
    for kind in [&["costly"; 2][..], &["cheap"; 8]].concat() {
        world.set("D1Q_CONCURRENCY", 50).enqueue(job(kind));
    }
    for _ in 0..12 {
        world.tick().unwrap();
        world.advance(60_000);
    }
    assert_eq!((count(&world, "failed"), world.value("SELECT count(*) FROM t")), (10.into(), 9.into()));
}
