//! A run tells someone of its failed jobs, once.

use std::{cell::RefCell, rc::Rc, time::Duration};

use d1q::{Alert, Done, Failure, Job, NewJob};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, job, sleep},
    support::{Delivery, World, errors},
};

/// A world whose `doomed` jobs fail and whose alerts are kept.
fn alerting() -> (World, Rc<RefCell<Vec<Alert>>>) {
    let (world, alerts) = (World::new(), Rc::<RefCell<Vec<Alert>>>::default());
    let kept = alerts.clone();
    world.set("D1Q_PLAN", "paid").register(|queue| queue.alert_with("page"));
    world.handle("doomed", |_: Job<Json>| async { Err(Failure::fatal("<!channel> no")) });
    world.handle("page", move |alert: Job<Alert>| {
        kept.borrow_mut().push(alert.payload);
        async { Ok(Done::new().enqueue(job("doomed"))) }
    });
    (world, alerts)
}

#[test]
fn many_failures_raise_one_alert_and_the_failure_of_its_child_raises_none() {
    let (world, alerts) = alerting();
    let ids: Vec<_> = (0..50).map(|_| world.enqueue(job("doomed"))).collect();

    (0..3).for_each(|_| _ = world.tick().unwrap());

    let [alert] = &alerts.borrow()[..] else { panic!("{alerts:?}") };
    assert_eq!((alert.jobs[0].id, &*alert.jobs[0].error), (ids[0], "<!channel> no"));
    assert_eq!((alert.jobs.len(), alert.more), (10, 40));
    assert!(alert.text.ends_with("and 40 more") && !alert.text.contains("channel"));
    assert_eq!(count(&world, "failed"), 51);
}

/// Enqueues a job that fails after each of `seconds`.
fn fail_after(world: &World, seconds: &[u64]) {
    world.handle("late", |job: Job<Json>| async move {
        job.sleep(Duration::from_secs(job.payload["s"].as_u64().unwrap())).await;
        Err(Failure::fatal("no"))
    });
    seconds.iter().for_each(|s| _ = world.enqueue(NewJob::new("late", &json!({ "s": s }))));
}

fn told(alerts: &RefCell<Vec<Alert>>) -> Vec<Vec<i64>> {
    alerts.borrow().iter().map(|alert| alert.jobs.iter().map(|job| job.id).collect()).collect()
}

#[test]
fn failures_that_come_one_by_one_share_an_alert_which_their_run_sends() {
    let (world, alerts) = alerting();
    fail_after(&world, &[1, 5, 20]);
    world.tick().unwrap();
    assert_eq!(told(&alerts), [[1, 2, 3]]);
}

#[test]
fn an_alert_waits_at_most_a_minute_for_a_long_run_and_later_failures_get_another() {
    let (world, alerts) = alerting();
    fail_after(&world, &[1, 5, 200]);
    let long = world.spawn_tick();
    world.advance(62_000);
    world.tick().unwrap();
    assert_eq!(told(&alerts), [[1, 2]]);

    world.finish(&long);
    world.tick().unwrap();
    assert_eq!(told(&alerts), [vec![1, 2], vec![3]]);
}

#[test]
fn an_alert_commits_with_its_failure_or_not_at_all() {
    for fault in [Delivery::KillsCaller, Delivery::Dropped(errors::QUOTA_SPENT)] {
        let (world, _) = alerting();
        world.enqueue(job("doomed"));
        world.script([Delivery::Normal, Delivery::Normal, fault]);

        world.finish(&world.spawn_tick());

        assert_eq!(world.value("SELECT count(*) FROM d1q_jobs WHERE kind = 'page'"), count(&world, "failed"));
        assert_eq!(count(&world, "failed"), i32::from(fault == Delivery::KillsCaller));
    }
}

#[test]
fn a_success_or_a_retry_raises_no_alert() {
    let (world, alerts) = alerting();
    world.enqueue(sleep(0));
    world.enqueue(sleep(5000).timeout(Duration::from_secs(1)));

    assert_eq!(world.tick().unwrap().retried, 1);
    assert!(alerts.borrow().is_empty());
}

#[test]
fn an_alert_that_could_never_be_sent_fails_the_tick_by_name() {
    let world = World::new();
    world.set("D1Q_ALERT_URL", " HTTPS://example.com/secret ");
    assert!(world.tick().unwrap_err().to_string().contains("D1Q_ALERT_URL needs the http kind"));

    let refusal = d1q::Settings::read(|name| (name == "D1Q_ALERT_URL").then(|| "example.com/secret".into()));
    let refusal = refusal.unwrap_err().to_string();
    assert!(refusal.contains("D1Q_ALERT_URL") && !refusal.contains("secret"), "{refusal}");
}
