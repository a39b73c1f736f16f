//! Queues share a run's slots, and runs share the database with the application.

use std::{cell::RefCell, rc::Rc};

use d1q::{
    Kind, Queue, Runtime, Settings, Statement,
    db::{Database, Reply},
};
use futures::{FutureExt, future::LocalBoxFuture};

use crate::{
    jobs::{count, insert, sleep},
    starts::watch,
    support::{Host, World},
};

/// When each batch was answered, and how many milliseconds the database had worked on it.
type Durations = Rc<RefCell<Vec<(u64, u64)>>>;

/// A database that takes two milliseconds for each row written.
struct Slow(Rc<Host>, Durations);

impl Database for Slow {
    fn batch<'a>(&'a self, statements: &'a [Statement]) -> LocalBoxFuture<'a, Result<Reply, String>> {
        let answer = async {
            let reply = self.0.batch(statements).await?;
            let ms = 2 * reply.rows_written;
            self.0.sleep(ms).await;
            self.1.borrow_mut().push((self.0.now_ms(), ms));
            Ok(Reply { duration_ms: ms as f64, ..reply })
        };
        answer.boxed_local()
    }
}

/// Makes `runs` Paid ticks of 30 seconds at once, on a slow database with a backlog.
fn work_off_backlog(world: &World, runs: usize, share: Option<&str>) -> Vec<(u64, u64)> {
    insert(world, 8000, "kind, payload", "'sleep', json_object('ms', 0)");
    let durations = Durations::default();
    let variable = |name: &str| match name {
        "D1Q_PLAN" => Some("paid".into()),
        "D1Q_RUN_MS" => Some("30000".into()),
        "D1Q_LEASE_MS" => Some("4000".into()),
        "D1Q_DATABASE_SHARE" => share.map(String::from),
        _ => None,
    };
    let spawn = |_| {
        let host = world.host();
        let database = Rc::new(Slow(host.clone(), durations.clone()));
        let queue = Queue::on(database, host, Settings::read(variable).unwrap()).with_sleep_kind();
        world.spawn(async move { queue.tick().await })
    };
    for run in Vec::from_iter((0..runs).map(spawn)) {
        assert_eq!(world.finish(&run).unwrap().unwrap().lost_leases, 0);
    }
    durations.take()
}

/// The database's work in the busiest ten seconds, as a percentage.
fn busiest(durations: &[(u64, u64)]) -> u64 {
    let from = |start: u64| durations.iter().filter(move |(at, _)| (start..start + 10_000).contains(at));
    durations.iter().map(|(start, _)| from(*start).map(|(_, ms)| ms).sum::<u64>()).max().unwrap() / 100
}

#[test]
fn a_backlog_takes_about_a_third_of_the_databases_time_however_many_runs_work_on_it() {
    for runs in [1, 4, 8] {
        let world = World::new();
        let durations = work_off_backlog(&world, runs, None);
        // At 6 ms a job, most of that time must have gone on jobs and not on asking for a turn.
        assert!(count(&world, "succeeded").as_u64() > Some(900), "{runs} runs: {}", count(&world, "succeeded"));
        let (peak, overall) = (busiest(&durations), durations.iter().map(|(_, ms)| ms).sum::<u64>() / 300);
        assert!(peak <= 33 && (20..=33).contains(&overall), "{runs} runs: {peak}%, {overall}% overall");
    }
}

#[test]
fn a_claim_is_small_until_one_has_been_timed() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_CONCURRENCY", 100);
    insert(&world, 100, "kind, payload", "'sleep', json_object('ms', 5000)");
    let claims = || world.value("SELECT count(*) FROM d1q_claims");
    let _run = world.spawn_tick();

    world.advance_until(|| claims() != 0);
    assert_eq!(claims(), 25);
    world.advance(100);
    assert_eq!(claims(), 100);
}

#[test]
fn with_the_share_lifted_a_backlog_takes_the_database_in_batches_of_about_a_tenth_of_a_second() {
    let durations = work_off_backlog(&World::new(), 1, Some("1"));
    assert!(busiest(&durations) >= 80, "{}%", busiest(&durations));
    let long = Vec::from_iter(durations.iter().filter(|(_, ms)| *ms > 200));
    assert!(long.len() <= 3, "{long:?}");
}

#[test]
fn a_spent_share_of_the_database_holds_back_no_heartbeat_and_no_result() {
    let world = World::new();
    let long = world.enqueue(sleep(20_000).priority(1));
    let began = world.now();
    let (sqlite, lapsed) = (world.sqlite.clone(), Rc::new(RefCell::new(Vec::<i64>::new())));
    let seen = lapsed.clone();
    world.after_batch(move |_, _| {
        let lapsed = "SELECT job_id FROM d1q_claims WHERE lease_until < unixepoch('subsec') * 1000";
        seen.borrow_mut().extend(sqlite.select(lapsed, |row| row.get::<_, i64>(0)));
    });

    work_off_backlog(&world, 1, Some("0.01"));

    assert!(count(&world, "succeeded").as_u64().unwrap() < 300);
    assert!(world.job(long)["finished_at"].as_u64().unwrap() < began + 21_500);
    assert_eq!((lapsed.borrow().len(), world.job(long)["claim_token"].as_u64()), (0, Some(1)));
}

#[test]
fn a_queue_whose_receiver_hangs_holds_only_its_share_of_the_slots() {
    let healthy_jobs_done = |hung_jobs| {
        let world = World::new();
        world.set("D1Q_PLAN", "paid").set("D1Q_RUN_MS", 10_000);
        watch(&world, Kind::new("work").calls(0));
        let columns = "kind, queue, payload, timeout_ms";
        insert(&world, hung_jobs, columns, "'work', 'hung', json_object('ms', 60000), 5000");
        insert(&world, 1500, columns, "'work', 'healthy', json_object('ms', 50), 5000");
        world.tick().unwrap().succeeded
    };
    let (beside_one, beside_many) = (healthy_jobs_done(1), healthy_jobs_done(1500));
    assert!(beside_many >= beside_one / 3, "{beside_many} beside many hung jobs, {beside_one} beside one");
}

#[test]
fn a_higher_priority_takes_every_slot_however_many_its_queue_holds() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid");
    let starts = watch(&world, "work");
    insert(&world, 20, "kind, queue, priority, payload", "'work', 'a', 1, json_object('ms', 1000 + i * 70)");
    insert(&world, 20, "kind, queue, payload", "'work', 'b', json_object('ms', 10)");

    assert_eq!(world.tick().unwrap().succeeded, 40);
    assert_eq!(starts.started.borrow()[..20], Vec::from_iter(1..=20));
}

#[test]
fn slow_jobs_that_fetch_are_claimed_for_the_free_connections_and_not_for_the_free_slots() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_CONCURRENCY", 50).set("D1Q_RUN_MS", 600_000);
    watch(&world, "work");
    insert(&world, 100, "kind, payload", "'work', json_object('ms', 8000 + i % 7 * 1700)");

    let report = world.tick().unwrap();

    // Only the first claim, which cannot know that its jobs fetch, takes too many.
    assert_eq!((report.succeeded, report.handed_back), (100, 20), "{report:?}");
}

#[test]
fn a_job_that_needs_no_connection_starts_soon_after_slow_jobs_have_taken_them_all() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_CONCURRENCY", 6);
    watch(&world, "work");
    let local = watch(&world, Kind::new("local").fetches(0));
    insert(&world, 5, "kind, payload", "'work', json_object('ms', 3000)");
    insert(&world, 20, "kind, payload", "'work', json_object('ms', 60000)");
    world.spawn_tick();
    world.advance(2900);
    insert(&world, 1, "kind", "'local'");

    world.advance(1600);

    assert_eq!(local.started.borrow().len(), 1);
}

#[test]
fn four_runs_keep_nine_tenths_of_one_runs_rate_at_any_share() {
    let drain_ms = |runs: usize, share: f64, jobs: u64| {
        let world = World::new();
        world.set("D1Q_PLAN", "paid").set("D1Q_DATABASE_SHARE", share);
        world.server.latency_ms.set(10);
        world.server.row_ms.set(0.1);
        insert(&world, jobs as _, "kind, payload", "'sleep', json_object('ms', 0)");
        let began = world.now();
        let ticks = Vec::from_iter((0..runs).map(|_| world.spawn_tick()));
        let succeeded = ticks.iter().map(|tick| world.finish(tick).unwrap().unwrap().succeeded).sum::<u64>();
        assert_eq!(succeeded, jobs);
        world.now() - began
    };
    for share in [0.05, 0.15, 0.33, 1.0] {
        // The last claim is never waited for, however large it is, so one drain can gain or lose a wait by luck.
        let [one, four] =
            [1, 4].map(|runs| [1400, 1500, 1600].map(|jobs| drain_ms(runs, share, jobs)).iter().sum::<u64>());
        assert!(one * 10 >= four * 9, "at a share of {share}, one run took {one} ms and four took {four}");
    }
}
