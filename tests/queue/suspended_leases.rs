//! A job that waits to get a slot back is still its run's.

use std::time::Duration;

use d1q::NewJob;
use serde_json::json;

use crate::stepping::*;

#[test]
fn a_job_keeps_its_lease_while_another_has_its_slot() {
    let (world, _) = flow(async |job, trace| {
        if job.id() == 1 {
            for _ in 0..10 {
                trace.step(&job, "quick").await?;
            }
        } else {
            job.sleep(Duration::from_millis(900)).await;
        }
        result(0)
    });
    world.set("D1Q_CONCURRENCY", 1).set("D1Q_LEASE_MS", 400).server.latency_ms.set(5);
    (0..2).for_each(|_| _ = world.enqueue(NewJob::new("flow", &json!({}))));

    let run = world.spawn_tick();
    world.advance(800);

    assert_eq!(world.value("SELECT count(*) FROM d1q_claims WHERE lease_until > unixepoch('subsec') * 1000"), 2);
    assert_eq!(world.finish(&run).unwrap().unwrap().succeeded, 2);
}
