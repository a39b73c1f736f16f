//! Races and maps.

use std::{cell::Cell, rc::Rc, time::Duration};

use d1q::{Branch, Failure, NewJob, Won, retry};
use futures::FutureExt;
use serde_json::{Value, json};

use crate::{
    jobs::{count, sleep, text},
    stepping::*,
    support::World,
};

#[test]
fn the_losers_of_a_race_take_no_event_run_no_child_and_begin_no_step() {
    let (world, trace) = flow(async |job, trace| {
        let Won { winner, value, .. } = (job.step("first").race())
            .branch("person", async |it| it.step("approval").wait_for_event::<String>().await)
            .branch("machine", async |it| it.step("quote").call(sleep(0).delay(HOUR)).await)
            .branch("slow", async |it| {
                it.step("pause").sleep(200 * SECOND).await?;
                it.step("late").run(async |_| Ok(trace.add("late"))).await.map(|_| None)
            })
            .branch("clock", async |it| it.step("limit").sleep(90 * SECOND).await.map(|()| Some("late".into())))
            .await?;
        job.step("grace").sleep(2 * HOUR).await?;
        result((winner, value, job.step("second").event_type("approval").wait_for_event::<String>().await?))
    });
    start(&world);
    world.tick().unwrap();
    tick_after(&world, 100 * SECOND);
    send(&world, "approval", "yes");
    finish(&world);
    assert_eq!(ending(&world, 1), r#"succeeded: ["clock","late","yes"]"#);
    assert_eq!(ending(&world, 2), "cancelled: cancelled because its parent went on without it");
    assert_eq!(trace.count("late"), 0);
}

#[test]
fn the_stored_winner_stands_when_a_replay_would_choose_another() {
    let (world, _) = flow(async |job, trace| {
        let pass = trace.add("pass") as u32;
        let after = async |time| job.sleep(time).map(|()| Ok(pass)).await;
        let won = job
            .step("r")
            .race()
            .branch("a", |_| after(pass * pass * SECOND))
            .branch("b", |_| after(2 * SECOND))
            .await?;
        job.step("pause").sleep(HOUR).await?;
        result((won.winner, won.value))
    });
    start(&world);
    finish(&world);
    assert_eq!(ending(&world, 1), r#"succeeded: ["a",2]"#);
}

#[test]
fn losers_are_undone_when_they_lose_and_the_winner_is_not() {
    let (world, trace) = flow(async |job, _| {
        let book = async |it: Branch, seconds: u32| {
            it.step("hold").undo(NewJob::new("free", &json!({ "seconds": seconds }))).run(async |_| Ok(())).await?;
            it.step("confirm").sleep(seconds * SECOND).await
        };
        job.step("book").race().branch("slow", |it| book(it, 500)).branch("quick", |it| book(it, 100)).await?;
        job.step("pause").sleep(HOUR).await?;
        result(())
    });
    let noted = trace.clone();
    world.handle("free", move |job: AnyJob| std::future::ready(result(noted.add(&job.payload["seconds"]))));
    start(&world);
    (0..4).for_each(|_| tick_after(&world, 60 * SECOND));
    assert_eq!((trace.all(), text(&world, 1, "state")), (vec!["500".into()], "pending".into()));
    finish(&world);
    assert_eq!(trace.all(), ["500"]);
}

#[test]
fn a_child_that_another_job_waits_for_outlives_the_race() {
    let (world, _) = flow(async |job, _| {
        let shared = |it: Branch| it.step("child").call::<()>(sleep(0).delay(HOUR).idempotency_key("shared"));
        let limit = job.payload["seconds"].as_u64().unwrap() as u32 * SECOND;
        result(
            job.step("r")
                .race()
                .branch("child", shared)
                .branch("clock", |it| it.step("limit").sleep(limit))
                .await?
                .winner,
        )
    });
    let ids = [100, 9000].map(|seconds| world.enqueue(NewJob::new("flow", &json!({ "seconds": seconds }))));
    (0..4).for_each(|_| tick_after(&world, 60 * SECOND));
    assert_eq!([text(&world, 1, "state"), text(&world, 3, "state")], ["succeeded", "pending"]);
    assert_eq!(world.job(3)["version"], 1);
    finish(&world);
    assert_eq!(ids.map(|id| ending(&world, id)), [r#"succeeded: "clock""#, r#"succeeded: "child""#]);
}

/// How many children are at work, the most that have been, and their time in all.
type AtWork = (u64, u64, u64);

/// A job that maps `items` to children of about two seconds.
fn mapping(items: u64, concurrency: usize) -> (World, Rc<Cell<AtWork>>) {
    let (world, _) = flow(async move |job, _| {
        let each = async |item, it: Branch| {
            let double: u64 = it.step("part").call(NewJob::new("part", &json!({ "item": item }))).await?;
            Ok(double + if items < 100 { it.step("own").run(async |_| Ok(item)).await? } else { item })
        };
        let values = job.step("items").concurrency(concurrency).map(0..items, |item| *item, each).await?;
        result(values == Vec::from_iter((0..items).map(|item| 3 * item)))
    });
    let at_work = Rc::new(Cell::new((0, 0, 0)));
    let shared = at_work.clone();
    world.handle(d1q::Kind::new("part").fetches(0), move |job: AnyJob| {
        let at_work = shared.clone();
        async move {
            let item = job.payload["item"].as_u64().unwrap();
            let ms = 1900 + item * 37 % 200;
            at_work.update(|(now, most, total)| (now + 1, most.max(now + 1), total + ms));
            job.sleep(Duration::from_millis(ms)).await;
            at_work.update(|(now, most, total)| (now - 1, most, total));
            result(2 * item)
        }
    });
    start(&world);
    (world, at_work)
}

#[test]
fn a_map_keeps_its_items_steps_apart_and_keeps_to_its_concurrency_on_either_plan() {
    for plan in ["paid", "free"] {
        let (world, at_work) = mapping(30, 3);
        world.set("D1Q_PLAN", plan);
        finish(&world);
        assert_eq!(
            (ending(&world, 1), count(&world, "succeeded"), at_work.get().1),
            ("succeeded: true".into(), 31.into(), 3)
        );
    }
}

#[test]
fn a_long_map_reads_no_more_for_each_child_than_a_short_one() {
    let rows_each = |items| {
        let (world, _) = mapping(items, 20);
        let read = Rc::new(Cell::new(0));
        let seen = read.clone();
        world.after_batch(move |_, reply| seen.update(|rows| rows + reply.as_ref().map_or(0, |reply| reply.rows_read)));
        world.bind_runners();
        finish(&world);
        assert_eq!(ending(&world, 1), "succeeded: true");
        (read.get() / items, world.value("SELECT claim_token FROM d1q_jobs WHERE id = 1").as_u64().unwrap())
    };
    let ((short, short_replays), (long, long_replays)) = (rows_each(300), rows_each(1500));
    assert!(
        long <= short * 5 / 4 && long_replays < short_replays + 10,
        "{short} rows in {short_replays} replays, then {long} in {long_replays}"
    );
}

#[test]
fn a_job_that_rests_for_its_children_holds_no_slot_and_goes_to_sleep_in_the_end() {
    let (world, _) = flow(async |job, _| {
        let each =
            |item: u32, it: Branch| it.step("part").call::<Value>(sleep(10).delay(u32::from(item == 199) * 5 * HOUR));
        result(job.step("items").concurrency(5).map(0..200, |item| *item, each).await?.len())
    });
    world.set("D1Q_CONCURRENCY", 1);
    start(&world);
    let began_at = world.now();
    world.tick().unwrap();
    while count(&world, "succeeded") != 199 {
        tick_after(&world, SECOND);
    }
    assert!(world.now() - began_at < 120_000);
    assert_eq!((world.tick().unwrap().claimed, world.value("SELECT count(*) FROM d1q_claims")), (0, 0.into()));
}

#[test]
fn the_first_error_ends_a_map_and_one_retry_goes_on_with_every_item() {
    let (world, trace) = flow(async |job, trace| {
        let each = async |item: u8, it: Branch| {
            let work = async |_| if trace.add(item) == 1 && item < 2 { Err(Failure::fatal("no")) } else { Ok(item) };
            it.step("own").run(work).await
        };
        let all = job.step("items").concurrency(2).map(0..4, |item| *item, each).await;
        job.step("tidy").run(async |_| Ok(())).await?;
        result(all?)
    });
    start(&world);
    finish(&world);
    assert_eq!((ending(&world, 1), trace.all().len()), (r#"failed: step "own" in "items"/"0": no"#.into(), 2));
    world.query(retry(1)).unwrap();
    finish(&world);
    assert_eq!(ending(&world, 1), "succeeded: [0,1,2,3]");
}

#[test]
fn no_name_or_key_can_pass_for_another_branchs() {
    let (world, _) = flow(async |job, _| {
        let own = |key: &'static str, it: Branch| async move {
            let inner =
                it.step("m").map(["b"], |key| *key, |_, it: d1q::Branch| it.step("x").run(async |it| Ok(it.key)));
            Ok([it.step("x").run(async |it| Ok(it.key)).await?, inner.await?.concat(), key.into()])
        };
        let mut all = Vec::new();
        for _ in 0..2 {
            all.extend(job.step("m").map(["a", r#"a"/"m"/"b"#, "", "A"], |key| *key, own).await?);
            job.step("pause").sleep(HOUR).await?;
        }
        result(std::collections::BTreeSet::from_iter(all.into_iter().flatten()).len())
    });
    start(&world);
    finish(&world);
    assert_eq!(ending(&world, 1), "succeeded: 20");
}

#[test]
fn a_map_refuses_two_items_with_one_key_before_any_of_them_runs() {
    let (world, trace) = flow(async |job, trace| {
        let each = async |_, it: Branch| it.step("own").run(async |_| Ok(trace.add("own"))).await;
        result(job.step("items").map([1, 2, 3], |item| item % 2, each).await?)
    });
    start(&world);
    finish(&world);
    assert!(ending(&world, 1).starts_with(r#"failed: step "items": two of its branches have the key "1""#));
    assert_eq!(trace.count("own"), 0);
}

#[test]
fn a_failed_maps_other_children_are_cancelled_if_the_job_goes_on() {
    for (goes_on, sibling) in [(true, "cancelled"), (false, "succeeded")] {
        let (world, _) = flow(async move |job, _| {
            let children = [NewJob::new("sleep", &json!({ "ms": "bad" })), sleep(0).delay(HOUR)];
            let all = job
                .step("all")
                .map(
                    children.into_iter().enumerate(),
                    |(place, _)| *place,
                    |(_, child), it: d1q::Branch| it.step("one").call::<Value>(child),
                )
                .await;
            if goes_on {
                job.step("pause").sleep(2 * HOUR).await?;
            }
            result(all?)
        });
        start(&world);
        finish(&world);
        assert_eq!(text(&world, 3, "state"), sibling);
    }
}

#[test]
fn an_event_stops_a_map_whose_steps_never_stop_committing() {
    let (world, trace) = flow(async |job, trace| {
        let each = async |item: u32, it: Branch| {
            it.step("own")
                .run(|_| {
                    job.sleep(Duration::from_millis(if item == 1 { 20 } else { 10 })).map(|()| Ok(trace.add("own")))
                })
                .await
        };
        let work =
            async |it: Branch| it.step("all").concurrency(2).map(0..3000, |item| *item, each).await.map(|_| None);
        result(
            job.step("r")
                .race()
                .branch("stop", |it| it.step("stop").wait_for_event::<()>())
                .branch("work", work)
                .await?
                .winner,
        )
    });
    start(&world);
    world.server.latency_ms.set(10);
    let tick = world.spawn_tick();
    world.advance_until(|| trace.count("own") >= 20);
    send(&world, "stop", ());
    world.finish(&tick);
    assert!(ending(&world, 1) == r#"succeeded: "stop""# && trace.count("own") < 35, "{} items", trace.count("own"));
}

#[test]
fn a_branch_that_awaits_no_step_keeps_its_job_awake_until_its_timeout() {
    for (seconds, expected) in
        [(100, r#"succeeded: "timer""#), (400, r#"failed: step "never" in "r"/"wait": something that is no step"#)]
    {
        let (world, _) = flow(async move |job, _| {
            let race = job.step("r").race().branch("wait", |it| it.step("never").wait_for_event::<()>());
            result(race.branch("timer", |_| job.sleep(seconds * SECOND).map(|()| Ok(None))).await?.winner)
        });
        world.enqueue(crate::jobs::job("flow").max_attempts(1));
        finish(&world);
        assert!(ending(&world, 1).starts_with(expected), "{}", ending(&world, 1));
    }
}
