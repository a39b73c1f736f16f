//! Steps that wait: for a time, an event or a child.

use std::{pin::pin, time::Duration};

use d1q::{Done, Failure, Kind, NewEvent, NewJob, Outcome, cancel, retry, send_event};
use futures::{
    FutureExt,
    future::{Either, join_all, select, try_join},
};
use serde_json::{Value, json};

use crate::{
    jobs::{count, job, sleep, text},
    stepping::*,
    support::World,
};

async fn event(job: &AnyJob, name: &str, timeout: Duration) -> Result<Option<Value>, Failure> {
    job.step(name).timeout(timeout).wait_for_event().await
}

async fn square(job: AnyJob) -> Outcome {
    job.sleep(Duration::from_millis(job.payload["ms"].as_u64().unwrap_or(0))).await;
    match job.payload["n"].as_i64() {
        Some(n @ 0..) => result(n * n),
        _ => Err(Failure::fatal("negative")),
    }
}

fn child(n: i64) -> NewJob {
    NewJob::new("square", &json!({ "n": n }))
}

/// A `flow` that calls `children`, and has what each gave as its result.
fn family(children: Vec<NewJob>) -> (World, Trace) {
    let (world, trace) = flow(async move |job, trace| {
        trace.add("replay");
        let outcomes = join_all(children.iter().map(|child| job.step("child").call::<Value>(child.clone()))).await;
        result(Vec::from_iter(outcomes.into_iter().map(|one| one.unwrap_or_else(|error| format!("{error:?}").into()))))
    });
    world.handle("square", square);
    start(&world);
    (world, trace)
}

#[test]
fn a_sleeping_job_holds_no_claim_keeps_its_line_and_its_stored_time_stands() {
    let (world, trace) = flow(async |job, trace| {
        job.step("pause").sleep(trace.add("replay") as u32 * HOUR).await?;
        result(())
    });
    let (first, second) = (world.enqueue(job("flow").serial_key("k")), world.enqueue(sleep(0).serial_key("k")));
    world.tick().unwrap();
    tick_after(&world, HOUR / 2);
    assert_eq!((count(&world, "pending"), world.value("SELECT count(*) FROM d1q_claims")), (2.into(), 0.into()));
    assert_eq!((trace.count("replay"), &world.job(first)["attempts"]), (1, &0.into()));
    world.query(retry(first)).unwrap();
    world.tick().unwrap();
    assert_eq!((trace.count("replay"), count(&world, "pending")), (2, 2.into()));
    tick_after(&world, HOUR / 2);
    assert_eq!([first, second].map(|id| text(&world, id, "state")), ["succeeded"; 2]);
}

#[test]
fn events_are_kept_if_they_come_early_and_each_goes_to_one_wait_in_order() {
    let (world, _) = flow(async |job, _| {
        let mut seen = Vec::new();
        for _ in 0..4 {
            seen.push(event(&job, "approval", 90 * SECOND).await?.unwrap_or("timed out".into()));
        }
        result(seen)
    });
    send(&world, " Approval ", 1);
    for payload in [2, 99] {
        world.query(send_event(NewEvent::new("key", "approval", &payload).idempotency_key("once"))).unwrap();
    }
    send(&world, "other", 99);
    let id = start(&world);
    world.tick().unwrap();
    send(&world, "approval", ());
    finish(&world);
    assert_eq!(ending(&world, id), r#"succeeded: [1,2,null,"timed out"]"#);
}

#[test]
fn a_timeout_is_stored_so_an_event_that_comes_after_it_goes_to_a_later_wait() {
    let (world, _) = flow(async |job, _| result([event(&job, "a", 30 * SECOND).await?, event(&job, "a", HOUR).await?]));
    let id = start(&world);
    world.tick().unwrap();
    world.advance(40_000);
    send(&world, "a", 1);
    world.tick().unwrap();
    assert_eq!(ending(&world, id), "succeeded: [null,1]");
}

#[test]
fn an_event_that_came_in_time_counts_however_late_the_job_is_resumed() {
    let (world, _) = flow(async |job, _| result(event(&job, "a", 30 * SECOND).await?));
    let id = start(&world);
    world.tick().unwrap();
    send(&world, "a", 1);
    tick_after(&world, HOUR);
    assert_eq!(ending(&world, id), "succeeded: 1");
}

#[test]
fn an_event_that_comes_while_the_job_is_held_is_not_lost() {
    let (world, _) = flow(async |job, _| {
        let work = job.step("work").run(|_| job.sleep(5 * SECOND).map(Ok));
        result(try_join(job.step("a").wait_for_event::<u8>(), work).await?.0)
    });
    let id = start(&world);
    let tick = world.spawn_tick();
    world.advance(2000);
    send(&world, "a", 1);
    world.tick().unwrap();
    world.finish(&tick);
    world.tick().unwrap();
    assert_eq!(ending(&world, id), "succeeded: 1");
}

#[test]
fn a_wait_that_lost_its_race_takes_no_event_and_the_job_can_end_with_one_open() {
    let (world, _) = flow(async |job, _| {
        for round in 0.. {
            let (reply, reminder) = (job.step("reply").wait_for_event::<u8>(), job.step("remind").sleep(HOUR));
            if let Either::Left((reply, _)) = select(pin!(reply), pin!(reminder)).await {
                return result((round, reply?));
            }
            job.step("cool off").sleep(HOUR).await?;
        }
        unreachable!()
    });
    let id = start(&world);
    world.tick().unwrap();
    (0..3).for_each(|_| tick_after(&world, HOUR));
    send(&world, "reply", 7);
    (0..2).for_each(|_| tick_after(&world, HOUR / 2));
    assert_eq!(ending(&world, id), "succeeded: [2,7]");
    assert_eq!(world.value("SELECT count(*) FROM d1q_steps WHERE state = 'waiting'"), 0);
}

#[test]
fn of_two_waits_the_second_may_end_first_and_the_earliest_timeout_wakes_the_job() {
    let (world, trace) = flow(async |job, trace| {
        let second = async { Ok((event(&job, "b", 9 * HOUR).await?, trace.step(&job, "after b").await?).0) };
        result(try_join(event(&job, "a", HOUR), second).await?)
    });
    let id = start(&world);
    world.tick().unwrap();
    send(&world, "b", 2);
    world.tick().unwrap();
    assert_eq!((trace.count("after b"), text(&world, id, "state")), (1, "pending".into()));
    tick_after(&world, HOUR);
    assert_eq!(ending(&world, id), "succeeded: [null,2]");
}

#[test]
fn events_go_with_their_job_or_after_the_keeping_time_if_they_have_none() {
    let (world, _) = flow(async |job, _| result(job.step("a").wait_for_event::<u8>().await?));
    world.set("D1Q_KEEP_MS", 60_000);
    send(&world, "unused", 1);
    world.sql("INSERT INTO d1q_events (job_key, type) VALUES ('nobody', 'a')");
    world.tick().unwrap();
    start(&world);
    (0..2).for_each(|_| tick_after(&world, HOUR));
    assert_eq!(world.value("SELECT group_concat(type) FROM d1q_events"), "unused");
    send(&world, "a", 1);
    (0..3).for_each(|_| tick_after(&world, HOUR));
    assert_eq!(world.value("SELECT (SELECT count(*) FROM d1q_events) + (SELECT count(*) FROM d1q_steps)"), 0);
}

#[test]
fn a_parent_gets_its_childrens_results_and_errors_in_one_tick_even_under_a_limit_of_one() {
    let (world, _) = family(vec![child(2), child(-1), child(3).expires_at(chrono::DateTime::UNIX_EPOCH)]);
    world.sql("INSERT INTO d1q_queues (name, max_running) VALUES ('default', 1)");
    world.tick().unwrap();
    let ending = ending(&world, 1);
    assert!(ending.starts_with("succeeded: [4,") && ending.contains("its child failed: negative"), "{ending}");
    assert!(ending.contains("its child was cancelled: expired"), "{ending}");
}

#[test]
fn a_child_that_is_deleted_replaced_or_found_by_its_key_gives_a_result_or_the_cause() {
    let later = |n| child(n).delay(HOUR);
    let (world, _) =
        family(vec![later(1).group_key("deleted"), later(2).debounce_key("d"), child(3).idempotency_key("old")]);
    world.enqueue(child(9).idempotency_key("old").priority(1));
    world.set("D1Q_KEEP_MS", 1).set("D1Q_CONCURRENCY", 1).tick().unwrap();
    world.sql("DELETE FROM d1q_jobs WHERE group_key = 'deleted'");
    world.enqueue(later(4).debounce_key("d"));
    world.set("D1Q_KEEP_MS", 86_400_000).tick().unwrap();
    let ending = ending(&world, 1);
    assert_eq!(ending.matches("its child was deleted, or replaced").count(), 2, "{ending}");
    assert!(ending.ends_with(",81]") || ending.ends_with(",9]"), "{ending}");
}

#[test]
fn a_result_that_was_cut_is_an_error_to_the_parent() {
    let (world, _) = family(vec![job("long")]);
    world.handle("long", async |_: AnyJob| result("x".repeat(100_000)));
    finish(&world);
    assert!(ending(&world, 1).contains("its result of 100002 bytes was too long to store"));
}

#[test]
fn a_child_that_would_wait_for_its_parent_is_refused() {
    for follower in [child(1).serial_key("k"), child(1).after_group("g")] {
        let (world, _) = family(vec![follower, child(2)]);
        world.sql("UPDATE d1q_jobs SET serial_key = 'k', group_key = 'g'");
        finish(&world);
        let ending = ending(&world, 1);
        assert!(ending.contains("job 1, which is the caller") && ending.ends_with(",4]"), "{ending}");
    }
}

#[test]
fn a_called_child_has_its_kinds_defaults_and_its_parents_meta() {
    let (world, _) = family(vec![job("usual")]);
    world.handle(Kind::new("usual").queue("llm"), async |_: AnyJob| Ok(Done::new()));
    world.sql(r#"UPDATE d1q_jobs SET meta = '{"trace":"t"}'"#);
    finish(&world);
    assert_eq!(world.value("SELECT queue || meta FROM d1q_jobs WHERE id = 2"), r#"llm{"trace":"t"}"#);
}

#[test]
fn cancelling_a_parent_cancels_the_children_that_it_waits_for_and_theirs() {
    for by_sql in [true, false] {
        let (world, _) = family(vec![job("middle"), child(2)]);
        world.handle("middle", async |job: AnyJob| result(job.step("leaf").call::<i64>(child(3).delay(HOUR)).await?));
        (0..2).for_each(|_| tick_after(&world, 60 * SECOND));
        world
            .query(if by_sql { d1q::sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = 1") } else { cancel(1) })
            .unwrap();
        world.tick().unwrap();
        assert_eq!(world.value("SELECT group_concat(state) FROM d1q_jobs"), "cancelled,cancelled,succeeded,cancelled");
    }
}

#[test]
fn retrying_a_parent_that_its_child_failed_runs_that_child_again() {
    let (world, _) = flow(async |job, _| result(job.step("child").call::<i64>(child(-2)).await?));
    world.handle("square", square);
    let id = start(&world);
    finish(&world);
    assert_eq!(ending(&world, id), r#"failed: step "child": its child failed: negative"#);
    world.sql("UPDATE d1q_jobs SET payload = '{\"n\":2}' WHERE kind = 'square'");
    world.query(retry(id)).unwrap();
    finish(&world);
    assert_eq!(ending(&world, id), "succeeded: 4");
}

#[test]
fn a_call_that_was_refused_gets_its_childs_result_when_its_job_is_retried() {
    let (world, _) = flow(async |job, _| result(job.step("child").call::<i64>(child(2).serial_key("k")).await?));
    world.handle("square", square);
    let id = world.enqueue(job("flow").serial_key("k"));
    finish(&world);
    world.sql("UPDATE d1q_jobs SET serial_key = NULL, state = 'pending'");
    finish(&world);
    assert_eq!(ending(&world, id), "succeeded: 4");
}

#[test]
fn a_job_that_is_revived_by_hand_hears_of_what_came_while_it_was_cancelled() {
    let (waiter, _) = flow(async |job, _| result(job.step("a").wait_for_event::<u8>().await?));
    start(&waiter);
    let (parent, _) = family(vec![child(2).delay(HOUR)]);
    for (world, expected) in [(waiter, "succeeded: 1"), (parent, "succeeded: [4]")] {
        world.tick().unwrap();
        world.sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = 1");
        send(&world, "a", 1);
        world.tick().unwrap();
        world.sql("UPDATE d1q_jobs SET state = 'pending' WHERE id = 1");
        finish(&world);
        assert!(ending(&world, 1).contains(expected), "{}", ending(&world, 1));
    }
}

#[test]
fn many_children_that_end_one_by_one_do_not_each_cost_a_replay() {
    let (world, trace) = family((0..300).map(|n| NewJob::new("square", &json!({ "n": n, "ms": 200 + n }))).collect());
    finish(&world);
    assert!(ending(&world, 1).ends_with(",89401]"));
    assert!(trace.count("replay") <= 15, "{} replays", trace.count("replay"));
}

#[test]
fn with_runners_a_sleep_an_event_and_a_childs_end_each_resume_the_job_within_a_second() {
    let (world, trace) = flow(async |job, trace| {
        job.step("pause").sleep(10 * SECOND).await?;
        trace.step(&job, "slept").await?;
        job.step("a").wait_for_event::<u8>().await?;
        trace.step(&job, "heard").await?;
        result(job.step("child").call::<i64>(child(2).delay(20 * SECOND)).await?)
    });
    world.handle("square", square).bind_runners();
    let id = start(&world);
    world.wake().unwrap();
    world.advance(11_000);
    assert_eq!(trace.all(), ["slept"]);
    world.advance(1_000_000);
    send(&world, "a", 1);
    world.wake().unwrap();
    world.advance(1000);
    assert_eq!(trace.all(), ["slept", "heard"]);
    world.advance(20_000);
    assert_eq!(ending(&world, id), "succeeded: 4");
}
