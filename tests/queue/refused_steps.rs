//! A step that was refused a request has not finished, even if its work returns.

use std::{cell::Cell, time::Duration};

use d1q::{Done, Failure, NewJob, meter::Destination};
use futures::{FutureExt, channel::oneshot, future::try_join};
use serde_json::json;

use crate::{stepping::*, support::Delivery};

/// Gives whether they were all allowed.
fn make_calls(job: &AnyJob, calls: u32) -> bool {
    (0..calls).all(|_| job.account().count(Destination::Query).is_ok())
}

#[test]
fn a_step_that_ignores_a_refusal_is_not_stored_with_the_finished_ones_when_its_job_is_stopped() {
    let (world, trace) = flow(async |job, trace| {
        let costly = job.step("costly").run(async |_| {
            job.sleep(SECOND).await;
            trace.add("costly");
            Ok::<_, Failure>(make_calls(&job, 600))
        });
        result(try_join(trace.step(&job, "quick"), costly).await?)
    });
    world.set("D1Q_CONCURRENCY", 1).handle("spend", async |job: AnyJob| Ok(Done::new().result(&make_calls(&job, 500))));
    // While the quick step's commit is in flight, only the stop can write the costly one.
    world.fault_once("INSERT INTO d1q_steps", Delivery::Slow { there_ms: 0, back_ms: 2000 });
    world.enqueue(NewJob::new("spend", &json!({})).priority(1));
    let id = start(&world);

    finish(&world);

    assert_eq!((ending(&world, id), trace.count("costly")), ("succeeded: [1,true]".into(), 2));
}

#[test]
fn a_one_attempt_step_that_was_marked_and_never_began_still_runs_when_another_has_run_short() {
    // The costly step runs short before the mark is sent, or while it is in flight.
    for ms in [0, 500] {
        let (world, trace) = flow(async move |job, trace| {
            let costly = job.step("costly").run(async |_| {
                job.sleep(Duration::from_millis(ms)).await;
                Ok::<_, Failure>(make_calls(&job, 600))
            });
            let charge = job.step("charge").max_attempts(1).run(async |_| Ok::<_, Failure>(trace.add("charge")));
            result(try_join(costly, charge).await?)
        });
        world.set("D1Q_CONCURRENCY", 1);
        world.handle("spend", async |job: AnyJob| Ok(Done::new().result(&make_calls(&job, 500))));
        world.fault_once("INSERT INTO d1q_steps", Delivery::Slow { there_ms: 0, back_ms: 2000 });
        world.enqueue(NewJob::new("spend", &json!({})).priority(1));
        let id = start(&world);

        finish(&world);

        assert_eq!((ending(&world, id), trace.count("charge")), ("succeeded: [true,1]".into(), 1), "after {ms} ms");
    }
}

#[test]
fn a_finished_step_is_stored_even_if_its_job_is_stopped_before_the_run_hears_of_its_commit() {
    let (ring, bell) = oneshot::channel::<()>();
    let (ring, bell) = (Cell::new(Some(ring)), bell.shared());
    let steps_bell = bell.clone();
    let (world, trace) = flow(async move |job, trace| {
        let at_the_bell = async |name, calls| {
            _ = steps_bell.clone().await;
            trace.add(name);
            Ok::<_, Failure>(make_calls(&job, calls))
        };
        let cheap = job.step("cheap").run(async |_| at_the_bell("cheap", 1).await);
        result(try_join(cheap, job.step("costly").run(async |_| at_the_bell("costly", 600).await)).await?)
    });
    // It ends just before the steps do, and its end makes the run look at the meter.
    world.handle("spend", move |job: AnyJob| {
        let were_allowed = make_calls(&job, 500);
        bell.clone().map(move |_| Ok(Done::new().result(&were_allowed)))
    });
    world.handle("ring", move |job: AnyJob| {
        let ring = ring.take();
        async move {
            job.sleep(SECOND).await;
            result(ring.map(|ring| ring.send(()).is_ok()))
        }
    });
    world.enqueue(NewJob::new("spend", &json!({})).priority(1));
    let id = start(&world);
    world.enqueue(NewJob::new("ring", &json!({})));

    finish(&world);

    assert_eq!(ending(&world, id), "succeeded: [true,true]");
    assert_eq!((trace.count("cheap"), trace.count("costly")), (1, 2));
}
