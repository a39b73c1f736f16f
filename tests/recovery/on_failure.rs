//! `on_failure` through deaths and lost calls.

use d1q::{Done, Job, JobFailure, NewJob, sql};
use serde_json::{Value as Json, json};

use crate::{
    Starts,
    dead_runs::tick_each_minute,
    effects,
    support::{Delivery, World, die, errors},
};

/// The `on_failure` of `work` adds the job's id, negated, to `effects`. It first kills its run if the job says `spite`.
fn world() -> (World, Starts, Starts) {
    let ((world, starts), failures) = (crate::world(), Starts::default());
    let seen = failures.clone();
    world.register(move |queue| {
        let seen = seen.clone();
        queue.on_failure("work", move |job: Job<Json>, _: JobFailure| {
            seen.borrow_mut().push(job.id());
            async move {
                if job.payload["spite"] == true {
                    die();
                }
                Ok(Done::new().with(sql("INSERT INTO effects VALUES (?)").bind(-job.id())))
            }
        })
    });
    (world, starts, failures)
}

/// It ends `unknown`, since its one attempt times out.
fn doomed(world: &World, spite: bool) -> i64 {
    let id = world.enqueue(NewJob::new("work", &json!({ "ms": 500, "spite": spite })).max_attempts(1));
    world.sql("UPDATE d1q_jobs SET timeout_ms = 100");
    id
}

#[test]
fn it_runs_for_a_job_that_killed_its_runs() {
    for (max_attempts, state) in [(1, "unknown"), (5, "failed")] {
        let (world, _, failures) = world();
        let id = world.enqueue(NewJob::new("work", &json!({ "poison": true })).max_attempts(max_attempts));

        tick_each_minute(&world, 40);

        assert_eq!((&world.job(id)["state"], effects(&world), failures.take()), (&json!(state), vec![-id], vec![id]));
    }
}

#[test]
fn it_runs_for_a_one_attempt_job_that_was_edited_as_it_ran() {
    let (world, starts, _) = world();
    let id = world.enqueue(NewJob::new("work", &json!({ "ms": 1000 })).max_attempts(1));
    let run = world.spawn_tick();
    world.advance(500);

    world.sql("UPDATE d1q_jobs SET payload = '{}', run_at = '2040-01-01'");
    world.finish(&run).unwrap().unwrap();

    assert_eq!((&world.job(id)["state"], effects(&world), starts.take()), (&json!("unknown"), vec![-id], vec![id]));
}

#[test]
fn after_it_kills_a_run_it_is_skipped() {
    let (world, starts, failures) = world();
    let id = doomed(&world, true);

    tick_each_minute(&world, 3);

    let job = world.job(id);
    assert_eq!((&job["state"], starts.take(), failures.take()), (&json!("unknown"), vec![id], vec![id]));
    assert_eq!(job["error"], "timed out after 100 ms; then onFailure failed: its run died while it ran");
}

#[test]
fn it_commits_once_through_any_fault_at_any_call() {
    let error = errors::CONNECTION_LOST;
    for fault in [Delivery::Dropped(error), Delivery::ReplyLost(error), Delivery::Late { error, after_ms: 3 }] {
        for call in 1..=6 {
            let (world, starts, failures) = world();
            let id = doomed(&world, false);
            world.on_call(move |sent| if sent.number == call { fault } else { Delivery::Normal });

            assert_eq!(world.tick().unwrap().unknown, 1, "{fault:?} at call {call}");

            let seen = [effects(&world), starts.take(), failures.take()];
            assert_eq!(seen, [[-id], [id], [id]], "{fault:?} at call {call}");
        }
    }
}

#[test]
fn a_run_that_dies_before_it_starts_leaves_it_to_the_next() {
    let (world, starts, failures) = world();
    let id = doomed(&world, false);
    world.fault_once("'spends_attempt'", Delivery::KillsCaller);

    tick_each_minute(&world, 3);

    assert_eq!([effects(&world), starts.take(), failures.take()], [[-id], [id], [id]]);
}
