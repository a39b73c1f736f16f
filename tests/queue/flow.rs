//! Turns, blocked jobs, and when a run looks for work.

use std::{cell::RefCell, future::ready, rc::Rc, time::Duration};

use d1q::{Done, Job, Kind, NewJob, enqueue_all};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, job, sleep, statements},
    support::{DAY_MS, World},
};

/// Job 2 is blocked by job 1, which no run handles.
fn blocked(blocker: NewJob, waiter: NewJob) -> World {
    let world = World::new();
    world.enqueue(blocker);
    world.enqueue(waiter);
    world.tick().unwrap();
    assert_eq!(world.job(2)["blocked_by"], 1);
    world
}

fn state_after(world: &World, edit: &str) -> Json {
    world.sql(edit);
    world.tick().unwrap();
    world.job(2)["state"].clone()
}

#[test]
fn queues_take_turns_across_ticks_that_each_run_one_job() {
    let world = World::new();
    world.handle(Kind::new("dear").fetches(50), |_: Job<Json>| ready(Ok(Done::new())));
    for queue in ["a", "b", "c"] {
        world.sqlite.batch(&enqueue_all(vec![job("dear").queue(queue); 10])).unwrap();
    }
    for _ in 0..6 {
        assert_eq!(world.tick().unwrap().succeeded, 1);
    }
    let served = "SELECT count(*) FROM d1q_jobs WHERE state = 'succeeded' GROUP BY queue";
    assert_eq!(world.sqlite.select(served, |row| row.get::<_, i64>(0)), [2, 2, 2]);
}

#[test]
fn fifty_queues_are_served_evenly_by_free_ticks() {
    let world = World::new();
    world.sqlite.batch(&enqueue_all((0..1000).map(|n| sleep(0).queue(&format!("q{}", n / 20))))).unwrap();
    for _ in 0..10 {
        world.tick().unwrap();
    }
    let served = "SELECT count(*) FROM d1q_jobs WHERE state = 'succeeded' GROUP BY queue";
    assert_eq!(world.sqlite.select(served, |row| row.get::<_, i64>(0)), [11; 50]);
}

#[test]
fn any_edit_that_takes_a_blocker_away_releases_its_line_or_its_group() {
    let edits = [
        "UPDATE d1q_jobs SET state = 'cancelled' WHERE id = 1",
        "UPDATE d1q_jobs SET state = 'succeeded' WHERE id = 1",
        "DELETE FROM d1q_jobs WHERE id = 1",
        "INSERT OR REPLACE INTO d1q_jobs (kind, debounce_key) VALUES ('unhandled', 'd')",
        "UPDATE d1q_jobs SET serial_key = NULL, group_key = NULL WHERE id = 1",
        "UPDATE d1q_jobs SET serial_key = 'other', group_key = 'other' WHERE id = 1",
        "UPDATE d1q_jobs SET serial_key = NULL, after_group = NULL WHERE id = 2",
        "UPDATE d1q_jobs SET serial_key = 'other', after_group = 'other' WHERE id = 2",
    ];
    for edit in edits {
        for waiter in [sleep(0).serial_key("k"), sleep(0).after_group("k")] {
            let world = blocked(job("unhandled").debounce_key("d").serial_key("k").group_key("k"), waiter);
            assert_eq!(state_after(&world, edit), "succeeded", "{edit}");
        }
    }
}

#[test]
fn a_failed_member_holds_its_follower_until_that_is_told_to_go_despite_failures() {
    let world = blocked(job("unhandled").group_key("g"), sleep(0).after_group("g"));
    assert_eq!(state_after(&world, "UPDATE d1q_jobs SET state = 'failed' WHERE id = 1"), "pending");
    assert_eq!(state_after(&world, "UPDATE d1q_jobs SET despite_failures = 1 WHERE id = 2"), "succeeded");
}

#[test]
fn a_member_that_is_replaced_by_another_member_still_holds_its_follower() {
    let world = blocked(job("unhandled").group_key("g").debounce_key("d"), sleep(0).after_group("g"));
    let replace = "INSERT OR REPLACE INTO d1q_jobs (kind, debounce_key, group_key) VALUES ('unhandled', 'd', 'g')";
    assert_eq!(state_after(&world, replace), "pending");
    assert_eq!(state_after(&world, "DELETE FROM d1q_jobs WHERE id = 3"), "succeeded");
}

#[test]
fn deleting_the_middle_of_a_line_does_not_let_its_end_overtake_its_head() {
    let world = blocked(job("unhandled").serial_key("k"), sleep(0).serial_key("k"));
    let last = world.enqueue(sleep(0).serial_key("k"));
    world.tick().unwrap();
    world.sql("DELETE FROM d1q_jobs WHERE id = 2");
    assert_eq!(world.tick().unwrap().succeeded, 0);
    assert_eq!(world.job(last)["blocked_by"], 1);
}

#[test]
fn a_woken_run_ends_within_thirty_seconds_and_leaves_a_long_job_to_a_tick_with_no_attempt_spent() {
    let world = World::new();
    let (long, only_once) = (world.enqueue(sleep(40_000)), world.enqueue(sleep(40_000).max_attempts(1)));
    world.enqueue(sleep(10));
    let began = world.now();
    assert_eq!(world.wake().unwrap().succeeded, 1);
    assert!(world.now() - began < 30_000);
    assert_eq!((&world.job(long)["attempts"], &world.job(only_once)["attempts"]), (&json!(0), &json!(0)));
    assert_eq!(world.tick().unwrap().succeeded, 2);
}

#[test]
fn a_polling_run_starts_new_and_newly_due_jobs_within_its_period_and_ends_by_itself() {
    for (plan, poll_ms) in [("paid", 1000), ("free", 2000)] {
        let world = World::new();
        world.set("D1Q_PLAN", plan).set("D1Q_POLL_MS", poll_ms);
        let run = world.spawn_tick();
        world.advance(20_300);
        world.enqueue(sleep(0));
        world.enqueue(sleep(0).delay(Duration::from_secs(25)));
        world.advance(poll_ms + 100);
        assert_eq!(count(&world, "succeeded"), 1, "{plan}");
        world.advance(25_000);
        assert_eq!(count(&world, "succeeded"), 2, "{plan}");
        world.advance(10_000);
        let report = world.finish(&run).unwrap().unwrap();
        assert!(report.calls <= 55_000 / poll_ms + 8 && report.rows_written <= report.calls * 2 + 20, "{report:?}");
    }
}

#[test]
fn the_days_allowance_is_shared_by_ticks_and_wakes_and_returns_at_midnight_utc() {
    let world = World::new();
    world.set("D1Q_DAILY_WRITES", 300);
    world.sqlite.batch(&enqueue_all(vec![sleep(0); 200])).unwrap();
    let written: u64 = (0..3).map(|_| world.tick().unwrap().rows_written + world.wake().unwrap().rows_written).sum();
    assert!((200..400).contains(&written), "{written}");

    world.advance(DAY_MS - world.now() % DAY_MS - 1000);
    assert_eq!(world.tick().unwrap().claimed, 0);
    world.advance(1000);
    assert_eq!(world.tick().unwrap().succeeded, 55);
}

#[test]
fn the_effects_of_a_runs_last_jobs_count_against_the_days_allowance() {
    let world = World::new();
    world.sql("CREATE TABLE filler (n INTEGER)");
    let thousand_rows =
        "INSERT INTO filler WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT 1000)
        SELECT n FROM up";
    let fill = json!([{ "sql": thousand_rows }]);
    world.sqlite.batch(&enqueue_all(vec![statements(fill); 200])).unwrap();
    for _ in 0..10 {
        world.tick().unwrap();
    }
    let filled = world.value("SELECT count(*) FROM filler").as_u64().unwrap();
    assert!((49_000..=70_000).contains(&filled), "{filled}");
}

#[test]
fn a_blocker_that_has_never_been_due_releases_its_waiter_when_it_is_unlinked_by_hand() {
    let later = || sleep(0).delay(Duration::from_secs(86_400));
    let pairs =
        [(later().serial_key("k"), sleep(0).serial_key("k")), (later().group_key("g"), sleep(0).after_group("g"))];
    for (blocker, waiter) in pairs {
        let world = World::new();
        let (blocker, waiter) = (world.enqueue(blocker), world.enqueue(waiter));
        world.tick().unwrap();
        assert_eq!(world.job(waiter)["blocked_by"], blocker);

        world.sql(&format!("UPDATE d1q_jobs SET serial_key = NULL, group_key = NULL WHERE id = {blocker}"));
        world.tick().unwrap();

        assert_eq!(world.job(waiter)["state"], "succeeded");
    }
}

#[test]
fn a_wake_reaches_the_jobs_behind_one_attempt_jobs_that_do_not_fit_and_leaves_those_untouched() {
    let world = World::new();
    let too_long = vec![sleep(0).max_attempts(1); 7];
    world.sqlite.batch(&enqueue_all(too_long.into_iter().chain(vec![sleep(0); 30]))).unwrap();

    assert_eq!(world.wake().unwrap().succeeded, 30);

    assert_eq!(world.value("SELECT count(*) FROM d1q_claims"), 0);
    assert_eq!(world.tick().unwrap().succeeded, 7);
}

#[test]
fn a_later_tick_reads_no_more_among_twenty_thousand_queues_than_among_two_hundred() {
    for max_running in ["NULL", "2"] {
        let reads = [200, 20_000].map(|queues| {
            let world = World::new();
            world.sqlite.batch(&enqueue_all((0..queues).map(|n| sleep(0).queue(&format!("q{n}"))))).unwrap();
            world.sql(&format!("INSERT INTO d1q_queues (name, max_running) SELECT queue, {max_running} FROM d1q_jobs"));
            let [first, second] = [(); 2].map(|()| world.tick().unwrap());
            assert_eq!((first.succeeded, second.succeeded), (55, 55));
            // It builds the directory of lanes.
            assert!(first.rows_read <= 10_000 + queues * 100, "{first:?}");
            second.rows_read
        });
        assert!(reads[1] <= reads[0] * 11 / 10, "{reads:?}");
    }
}

/// The order of starts, worked out from the contract, for jobs spread at random over kinds, queues and priorities.
#[test]
fn jobs_start_by_priority_then_by_turn_then_by_id_however_they_are_spread() {
    for seed in 0..60 {
        let (world, mut random) = (World::new(), fastrand::Rng::with_seed(seed));
        let started = Rc::new(RefCell::new(Vec::new()));
        world.set("D1Q_PLAN", "paid").set("D1Q_CONCURRENCY", 1);
        for kind in ["a", "b", "c"] {
            let started = started.clone();
            world.handle(kind, move |job: Job<Json>| {
                started.borrow_mut().push(job.id());
                async move {
                    job.sleep(Duration::from_secs(1)).await;
                    Ok(Done::new())
                }
            });
        }
        world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('q3', 1)");
        let spread = random.i32(0..3);
        // With more than 20 queues of a kind, the directory leads the claim.
        let (count, queues) = if seed % 4 == 0 { (120, 90) } else { (40, 9) };
        let mut jobs: Vec<_> = (0..count)
            .map(|_| {
                let (queue, priority) = (format!("q{}", random.u8(0..queues)), random.i32(-spread..=spread));
                let kind = ["a", "b", "c"][random.usize(0..3)];
                (priority, queue.clone(), world.enqueue(job(kind).queue(&queue).priority(priority)))
            })
            .filter(|(_, queue, _)| queue != "q3")
            .collect();

        world.set("D1Q_RUN_MS", 200_000).tick().unwrap();

        let (mut expected, mut last) = (Vec::new(), String::new());
        while !jobs.is_empty() {
            jobs.sort_by_key(|(priority, queue, id)| (-priority, *queue <= last, queue.clone(), *id));
            let (_, queue, id) = jobs.remove(0);
            expected.push(id);
            last = queue;
        }
        assert_eq!(*started.borrow(), expected, "seed {seed}");
    }
}
