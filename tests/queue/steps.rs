//! Steps that do work: their retries, their limits, and what a replay makes of them.

use std::{cell::Cell, rc::Rc};

use d1q::{Done, Failure, Kind, retry};
use futures::{
    FutureExt,
    future::{try_join, try_join_all},
};
use serde_json::Value;

use crate::{jobs::job, stepping::*};

#[test]
fn a_finished_step_is_not_run_again_when_a_later_one_fails() {
    let (world, trace) = flow(async |job, trace| {
        let first = trace.step(&job, "first").await?;
        let second = job.step("second").run(async |attempt| {
            trace.add(attempt.key);
            if attempt.attempt < 3 { Err(Failure::retry("not yet")) } else { Ok(attempt.attempt) }
        });
        result((first, second.await?))
    });
    let id = start(&world);
    finish(&world);
    assert_eq!(ending(&world, id), "succeeded: [1,3]");
    assert_eq!((trace.count("first"), trace.count(&trace.all()[1])), (1, 3));
    assert_eq!(world.job(id)["attempts"], 1);
}

#[test]
fn a_spent_step_throws_the_same_error_on_every_replay_and_runs_again_when_its_job_is_retried() {
    let is_down = Rc::new(Cell::new(true));
    let seen = is_down.clone();
    let (world, trace) = flow(async move |job, trace| {
        trace.step(&job, "before").await?;
        let charge = async |name| {
            let work =
                async |_| if seen.get() { Err(Failure::retry(format!("down {}", trace.add(name)))) } else { Ok(()) };
            job.step(name).max_attempts(2).run(work).await
        };
        let caught = format!("{:?}", charge("caught").await);
        job.step("pause").sleep(SECOND).await?;
        charge("uncaught").await?;
        result(caught.contains("down 2"))
    });
    let id = start(&world);
    finish(&world);
    assert_eq!(ending(&world, id), r#"failed: step "uncaught": down 2"#);
    is_down.set(false);
    world.query(retry(id)).unwrap();
    finish(&world);
    assert_eq!((ending(&world, id), trace.count("before")), ("succeeded: true".into(), 1));
}

#[test]
fn a_one_attempt_job_is_resumed_after_a_sleep() {
    let (world, trace) = flow(async |job, trace| {
        trace.step(&job, "first").await?;
        job.step("pause").sleep(100 * SECOND).await?;
        result(trace.step(&job, "second").await?)
    });
    let id = world.enqueue(job("flow").max_attempts(1));
    finish(&world);
    assert_eq!((ending(&world, id), trace.all()), ("succeeded: 1".into(), vec!["first".into(), "second".into()]));
}

#[test]
fn a_kinds_timeout_is_for_each_step() {
    let (world, trace) = flow_of(Kind::new("flow").timeout(3 * SECOND), async |job, trace| {
        for _ in 0..5 {
            job.step("slow").run(async |_| Ok((job.sleep(2 * SECOND).await, trace.add("slow")).1)).await?;
        }
        result(job.step("hung").max_attempts(2).run(|_| job.sleep(HOUR).map(Ok)).await?)
    });
    let id = start(&world);
    finish(&world);
    assert_eq!(
        (ending(&world, id), trace.count("slow")),
        (r#"failed: step "hung": timed out after 3000 ms"#.into(), 5)
    );
}

#[test]
fn a_step_that_succeeds_clears_the_jobs_earlier_failures() {
    let (world, _) = flow(async |job, trace| {
        for n in 0..6 {
            trace.step(&job, "page").await?;
            if trace.add(n) == 1 {
                return Err(Failure::retry("a rare error between steps"));
            }
        }
        result(())
    });
    let id = world.enqueue(job("flow").max_attempts(2));
    finish(&world);
    assert_eq!(ending(&world, id), "succeeded: null");
}

#[test]
fn steps_that_start_together_run_together_and_a_replay_gives_their_results_in_their_first_order() {
    let (world, trace) = flow(async |job, trace| {
        let part = async |seconds: u32| {
            job.step(format!("part {seconds}")).run(|_| job.sleep(seconds * SECOND).map(Ok)).await?;
            trace.add(seconds);
            job.step("then").run(async |_| Ok(seconds)).await
        };
        let parts = try_join_all([3, 1, 2].map(part)).await?;
        job.step("pause").sleep(30 * SECOND).await?;
        result(parts)
    });
    let (id, began_at) = (start(&world), world.now());
    world.tick().unwrap();
    assert!(world.now() - began_at < 4000);
    finish(&world);
    assert_eq!((ending(&world, id), trace.all().concat()), ("succeeded: [3,1,2]".into(), "123123".into()));
}

#[test]
fn a_job_waits_only_once_none_of_its_steps_is_running() {
    let (world, trace) = flow(async |job, trace| {
        let work = job.step("work").run(async |_| Ok((job.sleep(5 * SECOND).await, trace.add("work")).1));
        result(try_join(job.step("pause").sleep(HOUR), work).await?)
    });
    start(&world);
    world.tick().unwrap();
    assert_eq!(world.value("SELECT group_concat(state) FROM d1q_steps"), "waiting,succeeded");
    assert_eq!((trace.count("work"), world.value("SELECT count(*) FROM d1q_claims")), (1, 0.into()));
}

#[test]
fn after_a_deploy_new_names_run_missing_ones_are_ignored_and_another_sort_fails_by_name() {
    for (deploy, expected) in
        [(1, "succeeded: 1"), (2, r#"failed: step "old": it was stored as work and is now a sleep"#)]
    {
        let version = Rc::new(Cell::new(0));
        let deployed = version.clone();
        let (world, _) = flow(async move |job, trace| {
            match deployed.get() {
                0 => drop(trace.step(&job, "old").await?),
                1 => drop(trace.step(&job, "new").await?),
                _ => job.step("old").sleep(SECOND).await?,
            }
            job.step("pause").sleep(30 * SECOND).await?;
            result(trace.count("new"))
        });
        let id = start(&world);
        world.tick().unwrap();
        version.set(deploy);
        finish(&world);
        assert!(ending(&world, id).starts_with(expected), "{}", ending(&world, id));
    }
}

#[test]
fn a_step_inside_a_step_fails_the_job_by_name() {
    let (world, trace) = flow(async |job, trace| result(job.step("outer").run(|_| trace.step(&job, "inner")).await?));
    let id = start(&world);
    finish(&world);
    assert!(ending(&world, id).starts_with(r#"failed: step "inner": it was begun inside another step"#));
    assert_eq!(trace.count("inner"), 0);
}

#[test]
fn an_edit_keeps_finished_steps_and_a_new_round_starts_afresh() {
    let (world, trace) = flow(async |job, trace| {
        trace.step(&job, "work").await?;
        job.step("pause").sleep(90 * SECOND).await?;
        if job.checkpoint::<u8>()?.is_none() { Ok(Done::continue_from(&1)) } else { result(()) }
    });
    start(&world);
    world.tick().unwrap();
    world.sql("UPDATE d1q_jobs SET payload = '{\"a\":1}', run_at = NULL");
    world.tick().unwrap();
    assert_eq!(trace.count("work"), 1);
    finish(&world);
    assert_eq!(trace.count("work"), 2);
    world.sql("UPDATE d1q_jobs SET state = 'pending'");
    finish(&world);
    assert_eq!((trace.count("work"), world.value("SELECT count(*) FROM d1q_steps")), (3, 2.into()));
}

#[test]
fn values_and_steps_past_their_limits_fail_by_name_and_those_at_the_limit_are_whole() {
    for (steps, bytes, expected) in [
        (7, 999_998, "succeeded: 6999986"),
        (1, 999_999, r#"failed: step "big": its value is over 1000000 bytes"#),
        (9, 999_998, r#"failed: step "big": the values of a job's steps may be at most 8000000 bytes"#),
        (10_001, 0, r#"failed: step "big": a job may have at most 10000 steps"#),
    ] {
        let (world, _) = flow_of(Kind::new("flow").calls(0).fetches(0), async move |job, _| {
            let values = try_join_all((0..steps).map(|_| job.step("big").run(async |_| Ok("x".repeat(bytes))))).await?;
            job.step("pause").sleep(30 * SECOND).await?;
            result(values.concat().len())
        });
        let id = start(&world);
        finish(&world);
        assert!(ending(&world, id).starts_with(expected), "{}", ending(&world, id));
    }
}

#[test]
fn a_value_that_json_cannot_hold_fails_its_step() {
    let (world, _) = flow(async |job, _| {
        result(job.step("ratio").commit::<Value, _>(async |_| Ok(Done::new().result(&f64::NAN))).await?)
    });
    let id = start(&world);
    finish(&world);
    assert_eq!(ending(&world, id), r#"failed: step "ratio": result is not JSON: NaN is not finite"#);
}
