//! A handler can go past a wait without dropping it, as one in JavaScript does after a race.

use std::pin::pin;

use futures::future::select;

use crate::stepping::*;

#[test]
fn a_wait_that_was_left_open_takes_no_event_while_its_job_has_other_work() {
    let (world, _) = flow(async |job, trace| {
        let mut first = pin!(job.step("reply").wait_for_event::<u8>());
        select(first.as_mut(), pin!(job.step("remind").sleep(HOUR))).await;
        trace.step(&job, "reminder").await?;
        result(job.step("reply").timeout(HOUR).wait_for_event::<u8>().await?)
    });
    let id = start(&world);
    world.tick().unwrap();
    world.advance(2 * HOUR.as_millis() as u64);

    send(&world, "reply", 7);
    finish(&world);

    assert_eq!(ending(&world, id), "succeeded: 7");
}
