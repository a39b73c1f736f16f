//! A cancel calls off an end that waits for `on_failure`, even if a run holds the job for that.

use d1q::{Done, Failure, JobFailure, cancel, sql};

use crate::stepping::*;

#[test]
fn a_job_that_is_cancelled_during_its_on_failure_and_set_pending_by_hand_runs_again() {
    let (world, trace) = flow(async |_, trace| match trace.add("attempt") {
        1 => Err(Failure::fatal("declined")),
        attempt => result(attempt),
    });
    let seen = trace.clone();
    world.register(move |queue| {
        let seen = seen.clone();
        queue.on_failure("flow", move |job: AnyJob, _: JobFailure| {
            seen.add("on_failure");
            async move {
                job.sleep(SECOND).await;
                Ok(Done::new().with(sql("INSERT INTO effects VALUES (1)")))
            }
        })
    });
    let (id, run) = (start(&world), world.spawn_tick());
    world.advance_until(|| trace.count("on_failure") == 1);

    world.query(cancel(id)).unwrap();
    world.sql("UPDATE d1q_jobs SET state = 'pending'");
    world.finish(&run).unwrap().unwrap();
    finish(&world);

    assert_eq!(ending(&world, id), "succeeded: 2");
    assert_eq!(world.value("SELECT count(*) FROM effects"), 0);
}
