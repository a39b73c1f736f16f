//! Handlers that only compute, under a clock that stands still meanwhile.

use std::{cell::Cell, future::poll_fn, rc::Rc, task::Poll};

use d1q::{Done, Job};
use serde_json::Value as Json;

use crate::{jobs::insert, support::World};

/// Lets the run go on once, with no I/O.
async fn yield_now() {
    let mut has_yielded = false;
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

#[test]
fn jobs_that_only_compute_keep_to_the_cpu_limit_though_the_clock_stands_still() {
    for (job_ms, yields) in [(10, false), (400, false), (100, true)] {
        let world = World::new();
        let executor = world.executor.clone();
        world.set("D1Q_PLAN", "paid").set("D1Q_CONCURRENCY", 50).handle("render", move |_: Job<Json>| {
            let executor = executor.clone();
            async move {
                if yields {
                    yield_now().await;
                }
                executor.compute(job_ms);
                Ok(Done::new())
            }
        });
        insert(&world, 4000, "kind", "'render'");
        let (last_at, longest_ms) = (Cell::new(world.now()), Rc::new(Cell::new(0)));
        let longest = longest_ms.clone();
        world.after_batch(move |call, _| longest.update(|ms| ms.max(call.sent_at - last_at.replace(call.sent_at))));

        let report = world.tick().unwrap();

        let (cpu_ms, longest_ms) = (report.succeeded * job_ms, longest_ms.get());
        assert!((15_000..25_000).contains(&cpu_ms), "jobs of {job_ms} ms took {cpu_ms} ms in one tick");
        assert!(longest_ms <= 3000, "jobs of {job_ms} ms took {longest_ms} ms with no call between");
    }
}
