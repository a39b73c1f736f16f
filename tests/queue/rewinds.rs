//! Retries that go back to an earlier step.

use d1q::{Done, Failure, NewJob, cancel, retry, retry_from, sql};
use serde_json::{Value, json};

use crate::{jobs::text, stepping::*, support::World, undos::Shop};

/// A job that reads, drafts with an effect, waits for an event, calls a child and fails once to send.
fn report() -> (World, Trace) {
    let (world, trace) = flow(async |job, trace| {
        trace.step(&job, "read").await?;
        job.step("draft").commit::<i64, _>(async |_| Ok(effect(trace.add("draft") as i64))).await?;
        let approval = job.step("approval").wait_for_event::<u8>().await?;
        job.step("print").call::<Value>(NewJob::new("sleep", &json!({ "ms": 0 }))).await?;
        job.step("send").run(async |_| if trace.add("send") == 1 { Err(Failure::fatal("no")) } else { Ok(()) }).await?;
        result(approval)
    });
    (0..2).for_each(|_| send(&world, "approval", 1));
    start(&world);
    finish(&world);
    (world, trace)
}

#[test]
fn a_retry_from_a_step_runs_it_and_all_after_it_again_and_a_wait_needs_a_new_event() {
    let by_hand = sql("UPDATE d1q_jobs SET state = 'pending', retry_from = ' DRAFT' WHERE id = 1");
    for statement in [retry_from(1, "draft"), retry_from("key", " Draft "), by_hand] {
        let (world, trace) = report();
        world.query(statement).unwrap();
        (0..2).for_each(|_| tick_after(&world, HOUR));
        assert_eq!(trace.all(), ["read", "draft", "send", "draft"]);
        send(&world, "approval", 2);
        finish(&world);
        assert_eq!((ending(&world, 1), trace.count("draft")), ("succeeded: 2".into(), 2));
        assert_eq!([world.value("SELECT count(*) FROM effects"), world.value("SELECT count(*) FROM d1q_jobs")], [2, 3]);
    }
}

#[test]
fn a_step_that_the_job_does_not_have_is_refused_and_nothing_is_lost() {
    let (world, trace) = report();
    for name in ["drat", " "] {
        assert!(world.query(retry_from(1, name)).unwrap_err().contains("a step that the job has begun"));
    }
    world.sql("UPDATE d1q_jobs SET state = 'pending', retry_from = 'drat' WHERE id = 1");
    finish(&world);
    assert_eq!(ending(&world, 1), r#"failed: retry_from is "drat", and the job has begun no step of that name"#);
    world.sql("UPDATE d1q_jobs SET state = 'pending' WHERE id = 1");
    finish(&world);
    assert_eq!((ending(&world, 1), trace.count("draft")), ("succeeded: 1".into(), 1));
}

#[test]
fn a_retry_goes_back_to_an_undone_step_that_is_earlier_than_its_own() {
    let shop = Shop::new(json!({}), &["ship"]);
    shop.settle();
    shop.down.borrow_mut().clear();
    shop.world.query(retry_from(1, "ship")).unwrap();
    shop.settle();
    assert_eq!(shop.words(), "reserve charge ship undo-charge undo-reserve reserve charge ship");
}

#[test]
fn the_steps_that_a_retry_goes_back_over_are_undone_first() {
    let shop = Shop::new(json!({ "doubt": "ship" }), &[]);
    shop.settle();
    shop.world.query(retry_from(1, "charge")).unwrap();
    shop.settle();
    assert_eq!(shop.words(), "reserve charge ship undo-charge charge ship");
}

#[test]
fn a_job_that_was_undone_in_its_sleep_does_not_sleep_on() {
    let shop = Shop::new(json!({ "waits": true }), &[]);
    shop.settle();
    shop.world.query(cancel(1)).unwrap();
    shop.settle();
    shop.world.sql("UPDATE d1q_jobs SET state = 'pending' WHERE id = 1");
    shop.settle();
    assert_eq!(shop.words(), "reserve charge undo-charge undo-reserve reserve charge");
}

#[test]
fn a_race_that_is_decided_again_is_run_whole_and_one_that_stands_is_left_alone() {
    for (from, again) in [(Some("slow"), 1), (Some("RACE"), 1), (None, 0)] {
        let (world, trace) = flow(async |job, trace| {
            let race = job.step("race").race().branch("loser", async |it| {
                it.step("hold").undo(crate::jobs::sleep(0)).run(async |_| Ok(trace.add("hold"))).await?;
                it.step("never").sleep(HOUR).await
            });
            race.branch("winner", async |it| it.step("slow").sleep(SECOND).await).await?;
            job.step("end")
                .run(async |_| if trace.add("end") == 1 { Err(Failure::fatal("no")) } else { Ok(()) })
                .await?;
            Ok(Done::new())
        });
        start(&world);
        finish(&world);
        let by_hand = |from| sql("UPDATE d1q_jobs SET state = 'pending', retry_from = ? WHERE id = 1").bind(from);
        world.query(from.map_or(retry(1), by_hand)).unwrap();
        finish(&world);
        assert_eq!((text(&world, 1, "state"), trace.count("hold")), ("succeeded".into(), 1 + again));
        assert_eq!(world.value("SELECT count(*) FROM d1q_jobs WHERE undoes IS NOT NULL"), 1 + again);
    }
}

/// A job that reserves with an undo, and then calls a child of kind `pay`, which has one attempt.
fn paying<F: Future<Output = d1q::Outcome> + 'static>(pay: impl Fn(AnyJob, Trace) -> F + 'static) -> (World, Trace) {
    let (world, trace) = flow(async |job, trace| {
        job.step("reserve").undo(crate::jobs::sleep(0)).run(async |_| Ok(trace.add("reserve"))).await?;
        result(job.step("pay").call::<Value>(crate::jobs::job("pay").max_attempts(1)).await?)
    });
    let shared = trace.clone();
    world.handle("pay", move |job| pay(job, shared.clone()));
    start(&world);
    (0..2).for_each(|_| tick_after(&world, HOUR));
    (world, trace)
}

#[test]
fn a_retry_waits_for_the_undos_of_a_child_that_it_goes_back_over() {
    let (world, trace) = paying(async |job, trace| {
        job.step("charge").undo(crate::jobs::job("refund")).run(async |_| Ok(trace.add("charge"))).await?;
        result(job.step("settled").wait_for_event::<()>().await?)
    });
    let noted = trace.clone();
    world.handle("refund", move |_: AnyJob| {
        std::future::ready(if noted.add("refund") == 1 { Err(Failure::fatal("no")) } else { result(()) })
    });
    world.query(cancel(1)).unwrap();
    tick_after(&world, HOUR);
    world.query(retry(1)).unwrap();
    (0..3).for_each(|_| tick_after(&world, HOUR));
    let refund = world.value("SELECT id FROM d1q_jobs WHERE kind = 'refund'");
    assert_eq!(
        (trace.all().join(" "), &crate::admin::get(&world, "/api/jobs/1")["blocked_by"]),
        ("reserve charge refund".into(), &refund)
    );
    assert_eq!(world.tick().unwrap().claimed, 0);

    world.query(retry(refund.as_i64().unwrap())).unwrap();
    (0..3).for_each(|_| tick_after(&world, HOUR));
    assert_eq!(trace.all().join(" "), "reserve charge refund refund reserve charge");
}

#[test]
fn a_retry_does_not_go_back_over_a_child_that_may_have_taken_effect() {
    let (world, trace) =
        paying(async |_, trace| if trace.add("pay") == 1 { Err(Failure::unknown("no reply")) } else { result(()) });
    for statement in [retry(1), cancel(2)] {
        world.query(statement).unwrap();
        (0..3).for_each(|_| tick_after(&world, HOUR));
        assert_eq!(trace.all(), ["reserve", "pay"]);
    }
    world.sql("UPDATE d1q_jobs SET state = 'failed' WHERE id = 2");
    finish(&world);
    assert_eq!(trace.all(), ["reserve", "pay", "reserve", "pay"]);
}

#[test]
fn a_second_retry_goes_back_no_further_for_the_steps_that_the_first_has_left_behind() {
    let (world, trace) = flow(async |job, trace| {
        let item = trace.step(&job, "list").await?;
        trace.step(&job, "charge").await?;
        job.step("send")
            .map([item], |item| *item, |_, it: d1q::Branch| it.step("one").run(async |_| Ok(trace.add("send"))))
            .await?;
        Err(Failure::fatal("no"))
    });
    start(&world);
    for from in ["list", "send"] {
        finish(&world);
        world.query(retry_from(1, from)).unwrap();
    }
    finish(&world);
    assert_eq!(trace.all().join(" "), "list charge send list charge send send");
}

#[test]
fn a_race_that_an_error_won_is_open_again_after_a_retry_however_the_handler_words_it() {
    for has_undo in [false, true] {
        let (world, trace) = flow(async move |job, trace| {
            let ask = async |it: d1q::Branch| {
                it.step("pause").sleep(SECOND).await?;
                it.step("ask")
                    .run(async |_| if trace.add("ask") == 1 { Err(Failure::fatal("no")) } else { Ok(()) })
                    .await?;
                it.step("answer").wait_for_event::<Value>().await
            };
            let child = async |it: d1q::Branch| {
                let hold = if has_undo { it.step("hold").undo(crate::jobs::sleep(0)) } else { it.step("hold") };
                hold.run(async |_| Ok(trace.add("hold"))).await?;
                it.step("limit").call(crate::jobs::sleep(0).delay(HOUR)).await
            };
            let won = job.step("r").race().branch("person", ask).branch("clock", child).await;
            result(won.map_err(|_| Failure::fatal("it went wrong"))?.winner)
        });
        start(&world);
        finish(&world);
        world.query(retry(1)).unwrap();
        finish(&world);
        assert_eq!(
            (ending(&world, 1), trace.count("ask"), trace.count("hold")),
            (r#"succeeded: "clock""#.into(), 2, 1 + usize::from(has_undo))
        );
    }
}
