//! A step that has finished is kept, though the end of the invocation stops another beside it.

use d1q::{Failure, Kind};
use futures::future::try_join_all;

use crate::{
    stepping::*,
    support::{Delivery, World},
};

/// A job whose steps start together, each with its name and the seconds that it takes. A wake works for 26.
fn together(kind: Kind, steps: &'static [(&str, u32)]) -> (World, Trace) {
    flow_of(kind, async move |job, trace| {
        let step = async |(name, seconds): &(&str, u32)| {
            let work = async |_| {
                trace.add(name);
                job.sleep(*seconds * SECOND).await;
                Ok::<_, Failure>(effect((*seconds).into()))
            };
            job.step(*name).commit::<i64, _>(work).await
        };
        result(try_join_all(steps.iter().map(step)).await?)
    })
}

#[test]
fn a_step_that_finishes_when_its_run_is_nearly_out_of_calls_does_not_run_again() {
    // Each step is paid for, so the last of these leave only the reserve.
    for calls in [0, 400, 430, 475] {
        let (world, trace) = together(Kind::new("flow").calls(calls), &[("quick", 20), ("slow", 40)]);
        let id = start(&world);

        world.wake().unwrap();
        finish(&world);

        assert_eq!((ending(&world, id), trace.count("quick")), ("succeeded: [20,40]".into(), 1), "{calls} calls");
    }
}

#[test]
fn a_step_that_finishes_while_an_earlier_commit_is_in_flight_does_not_run_again() {
    // The second of these is still unanswered when the wake stops its handlers.
    for back_ms in [500, 2500] {
        let (world, trace) = together(Kind::new("flow"), &[("first", 24), ("second", 25), ("slow", 40)]);
        world.fault_once("INSERT INTO d1q_steps", Delivery::Slow { there_ms: 0, back_ms });
        let id = start(&world);

        world.wake().unwrap();
        assert!(world.job(id)["history"].as_str().unwrap().contains("interrupted"));
        finish(&world);

        assert_eq!(ending(&world, id), "succeeded: [24,25,40]");
        assert_eq!(["first", "second", "slow"].map(|name| trace.count(name)), [1, 1, 2], "{back_ms} ms");
    }
}
