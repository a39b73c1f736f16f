//! When a tick starts further runs, and when it does not.

use std::{cell::RefCell, rc::Rc, time::Duration};

use d1q::{
    Done, Error, Job, Kind, Loopback, Queue,
    admin::{Admin, Request},
};
use futures::{FutureExt, future::LocalBoxFuture};
use serde_json::Value as Json;

use crate::{admin::insert, jobs::count, support::World};

/// The same Worker, which is set up to start further runs itself.
#[derive(Default)]
struct Itself(RefCell<Option<Queue>>);

impl Loopback for Itself {
    fn check(&self) -> Result<(), Error> {
        Ok(())
    }

    fn post<'a>(&'a self, target: &'a str) -> LocalBoxFuture<'a, Result<String, String>> {
        let (path, query) = target.split_once('?').unwrap();
        let request = Request { method: "POST".into(), path: path.into(), query: query.into(), ..Request::default() };
        let queue = self.0.borrow().clone().unwrap();
        async move { Ok(Admin::behind_own_authentication().respond(&queue, &request).await.body) }.boxed_local()
    }
}

/// A run has the fetches for nine or ten of these jobs.
fn with_jobs(jobs: u32, ms: u64, variables: &[(&str, u64)]) -> World {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_MAX_RUNS", 4);
    for (name, value) in variables {
        world.set(name, value);
    }
    world.handle(Kind::new("dear").fetches(1000).timeout(Duration::from_secs(800)), move |job: Job<Json>| async move {
        job.sleep(Duration::from_millis(ms)).await;
        Ok(Done::new())
    });
    world.handle(Kind::new("mail").calls(0), |_: Job<Json>| async { Ok(Done::new()) });
    let itself = Rc::new(Itself::default());
    let loopback = itself.clone();
    world.register(move |queue| queue.with_loopback(loopback.clone()));
    itself.0.replace(Some(world.queue()));
    insert(&world, jobs, "kind", "'dear'");
    world
}

fn sources(world: &World) -> Vec<Json> {
    world.logged("run").iter().map(|line| line["source"].clone()).collect()
}

#[test]
fn a_backlog_gets_further_runs_up_to_the_limit_each_with_a_whole_budget() {
    let world = with_jobs(100, 10, &[]);
    assert_eq!(world.tick().unwrap().succeeded, 39);
    assert_eq!(sources(&world), ["cron", "further", "further", "further"]);
}

#[test]
fn further_runs_stop_when_the_backlog_is_gone_and_an_idle_tick_starts_none() {
    let world = with_jobs(12, 10, &[]);
    assert_eq!(world.tick().unwrap().succeeded, 12);
    world.tick().unwrap();
    assert_eq!(sources(&world), ["cron", "further", "cron"]);
}

#[test]
fn jobs_given_back_for_want_of_calls_are_a_backlog_though_the_last_claim_was_short() {
    let world = with_jobs(1, 0, &[("D1Q_CONCURRENCY", 1)]);
    world.server.latency_ms.set(0);
    // Each takes a call to mark as started.
    insert(&world, 1020, "kind, max_attempts", "'mail', 1");
    assert_eq!(world.tick().unwrap().succeeded, 1021);
    assert_eq!(sources(&world), ["cron", "further"]);
}

#[test]
fn no_further_run_follows_a_wake_the_end_of_claiming_or_the_days_last_write() {
    let woken = with_jobs(100, 10, &[]);
    woken.wake().unwrap();
    assert_eq!(sources(&woken), ["wake"]);
    for limit in [("D1Q_RUN_MS", 1), ("D1Q_DAILY_WRITES", 10)] {
        let world = with_jobs(100, 10, &[limit]);
        world.tick().unwrap();
        assert_eq!(sources(&world), ["cron"], "{limit:?}");
    }
}

#[test]
fn a_further_run_hands_its_jobs_back_before_the_ticks_time_is_up() {
    let world = with_jobs(100, 400_000, &[("D1Q_RUN_MS", 900_000)]);
    let began_at = world.now();
    world.tick().unwrap();
    assert!(world.now() - began_at < 895_000);
    assert_eq!(sources(&world), ["cron", "further"]);
    assert_eq!(
        (count(&world, "succeeded"), world.value("SELECT sum(attempts) FROM d1q_jobs WHERE id > 9")),
        (9.into(), 0.into())
    );
}

#[test]
fn free_refuses_further_runs_by_name() {
    let world = with_jobs(1, 10, &[]);
    assert!(world.set("D1Q_PLAN", "free").tick().unwrap_err().to_string().contains("D1Q_MAX_RUNS"));
}
