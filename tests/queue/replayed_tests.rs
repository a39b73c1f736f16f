//! `TestJob` replays its handler, as a run may.

use std::cell::Cell;

use d1q::{Branch, Failure, NewJob, testing::TestJob};
use futures::executor::block_on;
use serde_json::json;

use crate::stepping::{AnyJob, HOUR, Trace, result};

fn differs_at(outcome: Result<d1q::testing::Commit, Failure>, name: &str) {
    let expected = format!("step {name:?}: the handler began it, and a replay did not");
    assert!(matches!(&outcome, Err(Failure::Fatal(error)) if error.starts_with(&expected)), "{outcome:?}");
}

#[test]
fn a_name_that_changes_fails_the_test() {
    let trace = Trace::default();
    let handler = async |job: AnyJob| result(trace.step(&job, &format!("at {}", trace.add("pass"))).await?);
    differs_at(block_on(TestJob::new(&json!({})).run(handler)), "at 1");
}

#[test]
fn a_step_that_depends_on_what_work_left_in_a_variable_fails_the_test() {
    let handler = async |job: AnyJob| {
        let is_paid = Cell::new(false);
        job.step("pay").run(async |_| Ok(is_paid.replace(true))).await?;
        if is_paid.get() {
            job.step("ship").run(async |_| Ok(())).await?;
        }
        result(())
    };
    differs_at(block_on(TestJob::new(&json!({})).run(handler)), "ship");
}

#[test]
fn the_outcome_is_that_of_a_replay_and_no_work_is_repeated_however_long_the_job() {
    let trace = Trace::default();
    let handler = async |job: AnyJob| {
        let ran = Cell::new(0);
        trace.add("pass");
        for _ in 0..300 {
            job.step("a").run(async |_| Ok((ran.update(|ran| ran + 1), trace.add("work")))).await?;
        }
        result(ran.get())
    };
    let commit = block_on(TestJob::new(&json!({})).run(handler)).unwrap();
    assert_eq!((commit.result, trace.count("work"), trace.count("pass")), (Some(json!(0)), 300, 102));
}

#[test]
fn races_maps_and_undos_run_with_no_database() {
    let handler = async |job: AnyJob| {
        let each = async |item: u8, it: Branch| {
            it.step("hold").undo(NewJob::new("free", &json!({ "item": item }))).run(async |_| Ok(())).await?;
            let person = |it: Branch| it.step("yes").wait_for_event::<()>();
            let clock = async |it: Branch| it.step("limit").sleep(HOUR).await.map(|()| None);
            Ok(it.step("ask").race().branch("person", person).branch("clock", clock).await?.winner)
        };
        result(job.step("items").concurrency(1).map([1, 2], |item| *item, each).await?)
    };
    let job = TestJob::new(&json!({})).event("yes", &());
    let steps = job.steps();
    assert_eq!(block_on(job.run(handler)).unwrap().result, Some(json!(["person", "clock"])));
    let first = &steps.all()[0];
    assert_eq!((&*first.branch, &first.undo.as_ref().unwrap().payload), (r#""items"/"1""#, &json!({ "item": 1 })));

    let undo = async |job: AnyJob| result((job.undoes()?.key, job.undoes()?.value::<u8>()?));
    let commit = block_on(TestJob::new(&json!({})).undoes("hold", "k", Some(json!(7))).run(undo)).unwrap();
    assert_eq!(commit.result, Some(json!(["k", 7])));
}

#[test]
fn a_step_that_only_a_replay_begins_fails_the_test() {
    let trace = Trace::default();
    let handler = async |job: AnyJob| {
        let is_replay = trace.add("pass") > 1;
        trace.step(&job, "a").await?;
        result(if is_replay { trace.step(&job, "b").await? } else { 0 })
    };
    let outcome = block_on(TestJob::new(&json!({})).run(handler));
    assert!(matches!(outcome, Err(Failure::Fatal(error)) if error.starts_with(r#"step "b": a replay began it"#)));
}
