//! A job that waits for its steps' commit takes no slot.

use std::{cell::Cell, rc::Rc, time::Duration};

use d1q::{Done, Job, NewJob, QueueChange, set_queue};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, job, sleep},
    support::{Delivery, World},
};

/// It has a step of each length, in turn.
#[derive(Serialize, Deserialize)]
struct Steps {
    ms: Vec<u64>,
    value_bytes: usize,
}

/// How many of something there are now, and the most that there have been.
#[derive(Default)]
struct Gauge(Cell<u32>, Cell<u32>);

struct Counted<'a>(&'a Gauge);

impl Gauge {
    fn enter(&self) -> Counted<'_> {
        self.0.update(|now| now + 1);
        self.1.update(|most| most.max(self.0.get()));
        Counted(self)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.0.update(|now| now - 1);
    }
}

#[derive(Default)]
struct Seen {
    handlers: Gauge,
    steps: Gauge,
    steps_run: Cell<u32>,
    /// The most handlers that have held a large value at once.
    holding: Gauge,
}

fn world_with(jobs: usize, ms: &[u64], value_bytes: usize) -> (World, Rc<Seen>) {
    let (world, seen) = (World::new(), Rc::new(Seen::default()));
    let shared = seen.clone();
    world.set("D1Q_PLAN", "paid").server.latency_ms.set(10);
    world.handle("steps", move |job: Job<Steps>| {
        let seen = shared.clone();
        async move {
            let (_handler, mut holding) = (seen.handlers.enter(), None);
            for (place, ms) in job.payload.ms.iter().enumerate() {
                let work = async |_| {
                    let _step = seen.steps.enter();
                    seen.steps_run.update(|steps| steps + 1);
                    if *ms > 0 {
                        job.sleep(Duration::from_millis(*ms)).await;
                    }
                    Ok("x".repeat(if place > 0 { job.payload.value_bytes } else { 0 }))
                };
                if !job.step("step").run(work).await?.is_empty() {
                    holding.get_or_insert_with(|| seen.holding.enter());
                }
            }
            Ok(Done::new())
        }
    });
    (0..jobs).for_each(|_| _ = world.enqueue(NewJob::new("steps", &Steps { ms: ms.to_vec(), value_bytes })));
    (world, seen)
}

#[test]
fn quick_steps_share_round_trips_with_no_option_set() {
    let (world, seen) = world_with(500, &[0; 10], 0);
    let report = world.tick().unwrap();
    assert_eq!((report.succeeded, report.claimed, seen.steps_run.get()), (500, 500, 5000));
    assert!(report.calls <= 20, "{report:?}");
}

#[test]
fn no_more_steps_work_at_once_than_there_are_slots_and_no_job_is_replayed_for_it() {
    for ms in [5, 50, 2000] {
        let (world, seen) = world_with(20, &[ms; 4], 0);
        let report = world.tick().unwrap();
        assert_eq!((report.succeeded, report.claimed, seen.steps.1.get()), (20, 20, 5), "{ms} ms");
    }
}

#[test]
fn a_job_that_cannot_get_a_slot_back_is_left_to_other_runs_and_repeats_no_step() {
    let (world, seen) = world_with(100, &[0, 0, 0, 30_000], 0);
    let run = world.spawn_tick();
    world.advance(3000);
    assert_eq!(world.value("SELECT count(*) FROM d1q_claims"), 5);
    world.finish(&run);
    (0..20).for_each(|_| _ = world.tick());
    assert_eq!((count(&world, "succeeded"), seen.steps_run.get()), (json!(100), 400));
    assert_eq!(world.value("SELECT max(attempts) FROM d1q_jobs"), 1);
}

#[test]
fn slow_jobs_of_another_kind_do_not_take_the_slot_of_a_job_with_quick_steps() {
    let (world, _) = world_with(1, &[0; 50], 0);
    (0..20).for_each(|_| _ = world.enqueue(sleep(30_000)));
    let _run = world.spawn_tick();
    world.advance(2000);
    assert_eq!(world.job(1)["state"], "succeeded");
}

#[test]
fn a_suspended_job_keeps_its_lease_and_is_stopped_by_a_cancel() {
    let (world, seen) = world_with(2, &[0; 400], 0);
    world.set("D1Q_LEASE_MS", 1000);
    let run = world.spawn_tick();
    world.advance(3000);
    assert_eq!(world.value("SELECT count(*) FROM d1q_claims WHERE lease_until > unixepoch('subsec') * 1000"), 2);
    world.query(d1q::cancel(1)).unwrap();
    world.advance(100);
    assert_eq!(seen.handlers.0.get(), 1);
    assert_eq!(world.finish(&run).unwrap().unwrap().succeeded, 1);
}

#[test]
fn a_suspended_job_is_stopped_at_its_invocations_end_and_goes_on_later() {
    let (world, seen) = world_with(1, &[0, 0], 0);
    let slow = Delivery::Slow { there_ms: 0, back_ms: 27_000 };
    world.script([Delivery::Normal, slow]);
    world.wake().unwrap();
    world.tick().unwrap();
    assert_eq!((&world.job(1)["state"], seen.steps_run.get()), (&json!("succeeded"), 2));
}

#[test]
fn max_running_counts_a_job_between_its_steps() {
    let (world, seen) = world_with(100, &[0; 5], 0);
    world.query(set_queue("default", QueueChange::new().max_running(5))).unwrap();
    assert_eq!((world.tick().unwrap().succeeded, seen.handlers.1.get()), (100, 5));
}

#[test]
fn jobs_that_resume_together_with_large_steps_all_get_further() {
    let (world, _) = world_with(0, &[], 0);
    world.handle("large", async |job: Job<Json>| {
        job.step("load").run(async |_| Ok("x".repeat(500_000))).await?;
        job.step("wait").sleep(Duration::from_secs(600)).await?;
        job.step("last").run(async |_| Ok(())).await?;
        Ok(Done::new())
    });
    (0..20).for_each(|_| _ = world.enqueue(job("large")));
    world.tick().unwrap();
    world.advance(700_000);
    let report = world.tick().unwrap();
    assert!(report.succeeded == 20 && report.claimed <= 40, "{report:?}");
}

#[test]
fn a_job_of_another_kind_gets_the_last_slot_in_its_turn_or_at_once_if_it_is_urgent() {
    for (priority, most_ms) in [(1, 300), (0, 3000)] {
        let (world, _) = world_with(3, &[0; 40], 0);
        world.set("D1Q_CONCURRENCY", 1).set("D1Q_POLL_MS", 100);
        let _run = world.spawn_tick();
        world.advance(100);
        let other = world.enqueue(sleep(0).priority(priority));
        (0..200).for_each(|_| _ = world.enqueue(NewJob::new("steps", &Steps { ms: vec![0; 40], value_bytes: 0 })));
        world.advance(most_ms);
        assert_eq!(world.job(other)["state"], "succeeded", "priority {priority}");
    }
}

#[test]
fn suspended_jobs_hold_only_a_few_megabytes_of_values_between_them() {
    let (world, seen) = world_with(60, &[0; 4], 400_000);
    (0..3).for_each(|_| _ = world.tick());
    assert_eq!((count(&world, "succeeded"), seen.steps_run.get()), (json!(60), 240));
    assert!(seen.holding.1.get() <= 15, "{} handlers held large values at once", seen.holding.1.get());
}
