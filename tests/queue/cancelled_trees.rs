//! Cancelling a job that has children, and retrying it.

use d1q::{Failure, NewJob, cancel, retry};
use serde_json::{Value, json};

use crate::{
    admin::get,
    jobs::{count, job},
    stepping::*,
    support::World,
};

/// Each level calls the next. The last has `leaves` children, which are due in an hour.
fn tree(levels: u32, leaves: u32) -> (World, Trace) {
    let (world, trace) = flow(async move |job, trace| {
        trace.add("resume");
        let below = job.payload["below"].as_u64().unwrap();
        if below > 0 {
            return result(job.step("down").call::<Value>(NewJob::new("flow", &json!({ "below": below - 1 }))).await?);
        }
        let leaf = |_, it: d1q::Branch| it.step("leaf").call::<Value>(crate::jobs::job("leaf").delay(HOUR));
        result(job.step("leaves").map(0..leaves, |leaf| *leaf, leaf).await?.len())
    });
    let noted = trace.clone();
    world.handle("leaf", move |_: AnyJob| std::future::ready(result(noted.add("leaf"))));
    world.enqueue(NewJob::new("flow", &json!({ "below": levels - 1 })));
    (0..3).for_each(|_| tick_after(&world, 60 * SECOND));
    (world, trace)
}

#[test]
fn no_descendant_starts_or_resumes_once_a_cancel_has_committed() {
    for statement in [cancel(1), d1q::sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = 1")] {
        let (world, trace) = tree(5, 40);
        let resumes = trace.count("resume");
        world.query(statement).unwrap();
        world.sql("UPDATE d1q_jobs SET run_at = NULL WHERE id = 4");
        (0..2).for_each(|_| tick_after(&world, HOUR));
        assert_eq!((trace.count("leaf"), trace.count("resume"), count(&world, "cancelled")), (0, resumes, 45.into()));
    }
}

#[test]
fn one_retry_resumes_the_whole_tree() {
    for statement in [retry(1), d1q::sql("UPDATE d1q_jobs SET state = 'pending' WHERE id = 1")] {
        let (world, trace) = tree(4, 3);
        world.query(cancel(1)).unwrap();
        (0..2).for_each(|_| tick_after(&world, HOUR));
        world.query(statement).unwrap();
        finish(&world);
        assert_eq!(
            (ending(&world, 1), trace.count("leaf"), count(&world, "succeeded")),
            ("succeeded: 3".into(), 3, 7.into())
        );
    }
}

/// Job 1 has failed with its one-attempt child, whose first start ends in `failure`.
fn failed_by_its_child(failure: Failure) -> (World, Trace) {
    let (world, trace) = flow(async |it, _| result(it.step("pay").call::<Value>(job("pay").max_attempts(1)).await?));
    let noted = trace.clone();
    world.handle("pay", move |_: AnyJob| {
        std::future::ready(if noted.add("pay") == 1 { Err(failure.clone()) } else { result(7) })
    });
    start(&world);
    finish(&world);
    (world, trace)
}

#[test]
fn a_retry_does_not_start_a_child_again_that_was_cancelled_in_doubt() {
    for statement in [cancel(2), d1q::sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = 2")] {
        let (world, trace) = failed_by_its_child(Failure::unknown("no reply"));
        world.query(statement).unwrap();
        world.query(retry(1)).unwrap();
        finish(&world);
        assert!(
            ending(&world, 1).ends_with("may have taken effect: first retry job 2, or set it to succeeded"),
            "{}",
            ending(&world, 1)
        );
        assert_eq!(trace.count("pay"), 1);
    }
}

#[test]
fn a_failed_parent_says_when_its_child_has_been_mended() {
    let (world, trace) = failed_by_its_child(Failure::fatal("no"));
    assert_eq!(get(&world, "/api/jobs/1")["mended_child_id"], Value::Null);
    world.query(retry(2)).unwrap();
    tick_after(&world, SECOND);
    assert_eq!(get(&world, "/api/jobs/1")["mended_child_id"], 2);
    world.query(retry(1)).unwrap();
    finish(&world);
    assert_eq!((ending(&world, 1), trace.count("pay")), ("succeeded: 7".into(), 2));
}

#[test]
fn a_job_that_expires_after_an_edit_cancels_the_children_that_it_had_called() {
    let (world, trace) = tree(1, 3);
    world.sql("UPDATE d1q_jobs SET kind = 'leaf', expires_at = '2020-01-01', run_at = NULL WHERE id = 1");
    tick_after(&world, SECOND);
    tick_after(&world, HOUR);
    assert_eq!((trace.count("leaf"), count(&world, "cancelled")), (0, 4.into()));
}
