//! A one-attempt job keeps its outcome, however many calls the effects of other jobs cost its run.

use d1q::{Done, Job, Kind, NewJob, Outcomes, sql};
use serde::Deserialize;
use serde_json::json;

use crate::{jobs::count, stepping::finish, support::World};

const JOBS: usize = 200;
const GOOD: &str = "UPDATE tally SET n = n + 1";
const BAD: [&str; 2] = ["UPDATE tally SET n = 0 WHERE n < 0", "DELETE FROM nowhere"];

#[derive(Deserialize)]
struct Write {
    sql: String,
}

/// One handler takes all the jobs, and leaves its run fewer calls than it takes to find the bad ones. Every tenth job
/// is good and has one attempt.
fn run_beside(bad: &str, attempts_of_bad: u32) -> World {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").sql("CREATE TABLE tally AS SELECT 0 AS n");
    world.register(|queue| {
        queue.handle_batch(Kind::new("write").calls(800), JOBS, async |jobs: Vec<Job<Write>>| -> Outcomes {
            let outcome = |job: &Job<Write>| Ok(Done::new().with(sql(job.payload.sql.clone()).expect_changes(1)));
            Vec::from_iter(jobs.iter().map(outcome)).into()
        })
    });
    for place in 1..=JOBS {
        let (text, attempts) = if place % 10 == 0 { (GOOD, 1) } else { (bad, attempts_of_bad) };
        world.enqueue(NewJob::new("write", &json!({ "sql": text })).max_attempts(attempts));
    }
    finish(&world);
    world
}

fn assert_only_the_bad_failed(world: &World, bad: &str) {
    let ends = ["succeeded", "failed", "unknown"].map(|state| count(world, state));
    assert_eq!(ends, [JOBS / 10, JOBS - JOBS / 10, 0], "{bad}");
    assert_eq!(world.value("SELECT n FROM tally"), JOBS / 10, "{bad}");
}

#[test]
fn a_one_attempt_job_succeeds_behind_more_bad_effects_than_its_run_has_calls_to_find() {
    for bad in BAD {
        assert_only_the_bad_failed(&run_beside(bad, 3), bad);
    }
}

#[test]
fn a_run_starts_no_more_one_attempt_jobs_than_it_has_calls_to_tell_apart() {
    for bad in BAD {
        assert_only_the_bad_failed(&run_beside(bad, 1), bad);
    }
}
