//! Jobs that would wait for each other for ever.

use d1q::NewJob;
use serde_json::{Value, json};

use crate::{
    jobs::{count, sleep},
    stepping::*,
    support::World,
};

/// A job calls the first of its payload's `calls`, which has the rest. Each is a line, a group to follow or a key.
fn callers() -> World {
    flow(async |job, _| {
        let Some((call, rest)) = job.payload["calls"].as_array().and_then(|calls| calls.split_first()) else {
            return result(());
        };
        job.step("pause").sleep(SECOND).await?;
        let child = calling(rest.into());
        let child = match call.as_str().unwrap().split_once(' ') {
            Some(("line", key)) => child.serial_key(key),
            Some(("after", key)) => child.after_group(key),
            Some((_, key)) => child.idempotency_key(key),
            None => child,
        };
        result(job.step("down").call::<Value>(child).await?)
    })
    .0
}

fn calling(calls: Value) -> NewJob {
    NewJob::new("flow", &json!({ "calls": calls }))
}

#[test]
fn a_call_that_would_wait_for_an_ancestor_fails_and_names_the_circle() {
    for (last, circle) in [
        (
            "line it's; 7",
            r#"job 4, which is in the serial line "it's, 7" behind job 1, which has called job 2, which has called job 3"#,
        ),
        (
            "after all",
            r#"job 4, which comes after the group "all" of job 1, which has called job 2, which has called job 3"#,
        ),
        ("key key", "job 1, which has called job 2, which has called job 3"),
    ] {
        let world = callers();
        world.enqueue(
            calling(json!(["plain", "plain", last])).serial_key("it's; 7").group_key("all").idempotency_key("key"),
        );
        finish(&world);
        let expected =
            format!(r#"failed: step "down": the call would wait for ever: its child is {circle}, which is the caller"#);
        assert_eq!(
            (ending(&world, 3), count(&world, "failed"), count(&world, "succeeded")),
            (expected, 3.into(), 0.into())
        );
    }
}

#[test]
fn of_two_jobs_that_call_into_each_others_lines_one_fails_and_the_other_goes_on() {
    let world = callers();
    world.enqueue(calling(json!(["line b"])).serial_key("a"));
    world.enqueue(calling(json!(["line a"])).serial_key("b"));
    finish(&world);
    assert_eq!([count(&world, "failed"), count(&world, "succeeded")], [1, 2]);
}

#[test]
fn a_circle_that_a_later_job_closes_is_broken_by_a_tick() {
    let world = callers();
    let parent = world.enqueue(calling(json!(["after all"])).serial_key("a"));
    world.enqueue(sleep(0).group_key("all").delay(HOUR));
    (0..2).for_each(|_| tick_after(&world, 60 * SECOND));
    world.enqueue(sleep(0).group_key("all").serial_key("a"));
    finish(&world);
    assert!(ending(&world, parent).contains(
        r#"job 3, which comes after the group "all" of job 4, which is in the serial line "a" behind job 1"#
    ));
    assert_eq!(count(&world, "succeeded"), 2);
}

#[test]
fn calls_into_a_busy_line_are_no_circle() {
    let world = callers();
    world.enqueue(calling(json!(["line b"])).serial_key("a"));
    (0..30).for_each(|_| _ = world.enqueue(calling(json!(["line a", "line c"]))));
    finish(&world);
    assert_eq!(count(&world, "succeeded"), 92);
}

#[test]
fn a_circle_is_found_beside_one_that_has_no_call_in_it() {
    let world = callers();
    world.enqueue(sleep(0).serial_key("a").after_group("all"));
    let parent = world.enqueue(calling(json!(["plain", "line a"])).group_key("all"));
    world.enqueue(sleep(0).serial_key("a").group_key("all"));
    (0..20).for_each(|_| tick_after(&world, 60 * SECOND));
    assert!(ending(&world, parent).contains("the call would wait for ever"), "{}", ending(&world, parent));
}

#[test]
fn a_circle_through_many_groups_is_refused_at_the_call() {
    let world = callers();
    let parent = world.enqueue(calling(json!(["after 30"])).group_key("0"));
    for n in (0..30).flat_map(|n| [n, n]) {
        world.enqueue(sleep(0).after_group(&n.to_string()).group_key(&(n + 1).to_string()));
    }
    (0..2).for_each(|_| tick_after(&world, 60 * SECOND));
    assert!(
        ending(&world, parent).contains(r#"step "down": the call would wait for ever"#),
        "{}",
        ending(&world, parent)
    );
}
