//! Handlers as people write them. Each either works, or fails and says why.

use std::{
    cell::{Cell, RefCell},
    future::poll_fn,
    pin::pin,
    rc::Rc,
    task::{Poll, Waker},
    time::Duration,
};

use d1q::{NewJob, retry};
use futures::{
    FutureExt,
    future::{Either, join, select, try_join_all},
};
use serde_json::{Value, json};

use crate::stepping::*;

const MS: Duration = Duration::from_millis(1);

#[test]
fn an_event_or_a_child_reaches_its_wait_between_two_steps() {
    for is_child in [false, true] {
        let (world, trace) = flow(async move |job, trace| {
            let event = job.step("stop").wait_for_event::<()>().map(|_| ()).left_future();
            let child = job.step("stop").call::<Value>(crate::jobs::sleep(2400)).map(|_| ()).right_future();
            let turns = async {
                for _ in 0..12 {
                    job.step("turn")
                        .run(|_| (trace.add("begun"), job.sleep(SECOND)).1.map(|()| Ok(trace.add("turn"))))
                        .await?;
                }
                result(())
            };
            result(matches!(select(pin!(if is_child { child } else { event }), pin!(turns)).await, Either::Left(_)))
        });
        start(&world);
        let tick = world.spawn_tick();
        world.advance(2500);
        send(&world, "stop", ());
        world.finish(&tick);
        assert_eq!((ending(&world, 1), trace.count("turn")), ("succeeded: true".into(), 3));
        assert!(is_child || trace.count("begun") == 3, "no work starts while the event is being taken");
    }
}

#[test]
fn branches_that_share_a_name_and_await_more_than_steps_fail_the_job() {
    let (world, _) = flow(async |job, _| {
        let branch = async |item: u32| {
            job.step("load").run(|_| job.sleep(item * 500 * MS).map(Ok)).await?;
            job.sleep((1 - item) * 100 * MS + MS).await;
            job.step("invoice").run(async |_| Ok(item)).await
        };
        let invoices = try_join_all([0, 1].map(branch)).await?;
        job.step("end").sleep(HOUR).await?;
        result(invoices)
    });
    start(&world);
    finish(&world);
    assert!(
        ending(&world, 1).starts_with(r#"failed: step "invoice": branches"#) && ending(&world, 1).contains("step.map")
    );
}

#[test]
fn a_plain_loop_may_read_before_each_step_of_one_name() {
    let (world, _) = flow(async |job, _| {
        let mut all = Vec::new();
        for n in 0..3 {
            job.sleep(50 * MS).await;
            all.extend(try_join_all([n, n + 10].map(|n| job.step("row").run(move |_| async move { Ok(n) }))).await?);
            job.step("pause").sleep(HOUR / 4).await?;
        }
        result(all)
    });
    start(&world);
    finish(&world);
    assert_eq!(ending(&world, 1), "succeeded: [0,10,1,11,2,12]");
}

#[test]
fn a_future_that_keeps_its_first_waker_is_woken_beside_a_step() {
    let (first_waker, has_rung) = (Rc::new(RefCell::new(None::<Waker>)), Rc::new(Cell::new(false)));
    let (waker, rung) = (first_waker.clone(), has_rung.clone());
    let (world, _) = flow(async move |job, trace| {
        let delay = poll_fn(|context| {
            waker.borrow_mut().get_or_insert_with(|| context.waker().clone());
            if rung.get() { Poll::Ready(()) } else { Poll::Pending }
        });
        result(join(trace.step(&job, "a"), delay).await.0?)
    });
    start(&world);
    let _tick = world.spawn_tick();
    world.advance(500);
    has_rung.set(true);
    first_waker.take().unwrap().wake();
    world.advance(500);
    assert_eq!(ending(&world, 1), "succeeded: 1");
}

#[test]
fn an_event_of_the_wrong_type_is_passed_over_and_the_timeout_stands() {
    let (world, _) = flow(async |job, _| {
        let answer = || job.step("answer").timeout(HOUR).wait_for_event::<u8>();
        result([answer().await?, answer().await?])
    });
    start(&world);
    send(&world, "answer", "seven");
    world.tick().unwrap();
    assert!(
        crate::admin::get(&world, "/api/jobs/1/steps")["steps"][0]["error"].as_str().unwrap().contains("expected u8")
    );
    for payload in [json!([]), json!(7), json!(300)] {
        send(&world, "answer", payload);
    }
    finish(&world);
    assert_eq!(ending(&world, 1), "succeeded: [7,null]");
    assert_eq!(
        world.value("SELECT group_concat(payload, ' ') FROM d1q_events WHERE passed_over -> 'answer' IS NOT NULL"),
        r#""seven" [] 300"#
    );
}

#[test]
fn a_retry_passes_over_the_event_that_failed_the_job_but_not_one_that_it_went_on_with() {
    for (goes_on, expected) in [(false, "succeeded: 7"), (true, r#"failed: step "answer": value: invalid type"#)] {
        let (world, _) = flow(async move |job, trace| {
            if trace.add("pass") > 1 {
                return result(job.step("answer").wait_for_event::<u8>().await?);
            }
            job.step("answer").wait_for_event::<String>().await?;
            if goes_on {
                trace.step(&job, "next").await?;
            }
            Err(d1q::Failure::fatal("not a number"))
        });
        send(&world, "answer", "seven");
        start(&world);
        finish(&world);
        send(&world, "answer", 7);
        world.query(retry(1)).unwrap();
        finish(&world);
        assert!(ending(&world, 1).starts_with(expected), "{}", ending(&world, 1));
    }
}

#[test]
fn a_childs_own_result_is_not_taken_for_a_note_of_d1qs() {
    for own in [
        json!({ "truncated": true, "bytes": 500_000, "start": "abc" }),
        json!({ "refused": true, "error": "not JSON" }),
    ] {
        let (world, _) = flow(async |job, _| {
            result(job.step("a").call::<Value>(NewJob::new("echo", &job.payload)).await? == job.payload)
        });
        world.handle("echo", async |job: AnyJob| result(job.payload));
        world.enqueue(NewJob::new("flow", &own));
        finish(&world);
        assert_eq!(ending(&world, 1), "succeeded: true");
    }
}

#[test]
fn an_event_that_one_wait_passes_over_goes_to_another_that_it_fits() {
    let (world, _) = flow(async |job, _| {
        let number = async |it: d1q::Branch| it.step("hook").wait_for_event::<u8>().await.map(drop);
        let word = async |it: d1q::Branch| it.step("hook").wait_for_event::<String>().await.map(drop);
        result(job.step("r").race().branch("number", number).branch("word", word).await?.winner)
    });
    start(&world);
    world.tick().unwrap();
    send(&world, "hook", "declined");
    finish(&world);
    assert_eq!(ending(&world, 1), r#"succeeded: "word""#);
}

#[test]
fn a_branch_that_uses_the_handlers_own_steps_fails_the_job() {
    let (world, trace) =
        flow(async |job, trace| result(job.step("all").map([1], |item| *item, |_, _| trace.step(&job, "own")).await?));
    start(&world);
    finish(&world);
    assert!(
        ending(&world, 1).starts_with(r#"failed: step "own": it was begun inside a branch"#) && trace.all().is_empty()
    );
}
