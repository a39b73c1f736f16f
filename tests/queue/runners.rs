//! Ticks and wakes that go to runners, and what happens when runners fail. The other runner topics start from here.

use std::{cell::RefCell, rc::Rc, time::Duration};

use d1q::{Done, Failure, Job, Kind, NewJob, Queue, enqueue_all};
use serde_json::{Value as Json, json};

use crate::{
    admin::{get, send},
    jobs::count,
    starts::work,
    support::{Delivery, MINUTE_MS, Namespace, Reach, Ringing, Sqlite, World, errors},
};

/// A world with runners. Its kind `work` takes `ms`, and then fails once if it has `retry_ms`.
pub struct Team {
    pub world: World,
    pub runners: Rc<Namespace>,
    starts: Rc<RefCell<Vec<(i64, u64)>>>,
}

impl Team {
    pub fn on(plan: &str) -> Self {
        let (world, starts) = (World::new(), Rc::<RefCell<Vec<_>>>::default());
        let (seen, clock) = (starts.clone(), world.clock.clone());
        world.set("D1Q_PLAN", plan).handle(
            Kind::new("work").calls(0).timeout(Duration::from_secs(800)),
            move |job: Job<Json>| {
                seen.borrow_mut().push((job.id(), clock.now()));
                async move {
                    job.sleep(Duration::from_millis(job.payload["ms"].as_u64().unwrap())).await;
                    match job.payload["retry_ms"].as_u64().filter(|_| job.attempt() == 1) {
                        Some(ms) => Err(Failure::retry_after(Duration::from_millis(ms), "not yet")),
                        None => Ok(Done::new()),
                    }
                }
            },
        );
        Self { runners: world.bind_runners(), world, starts }
    }

    pub fn enqueue(&self, jobs: usize, job: impl Fn() -> NewJob) {
        self.world.sqlite.batch(&enqueue_all((0..jobs).map(|_| job()))).unwrap();
    }

    pub fn started(&self) -> usize {
        self.starts.borrow().len()
    }

    pub fn starts_of(&self, id: i64) -> Vec<u64> {
        self.starts.borrow().iter().filter(|(job, _)| *job == id).map(|(_, at)| *at).collect()
    }

    /// Waits until no runner is at work or has an alarm.
    pub fn settle(&self) {
        self.world.advance(10);
        self.world.advance_until(|| self.runners.is_idle());
    }

    pub fn alarms(&self) -> usize {
        self.runners.alarms.borrow().len()
    }
}

pub fn health(world: &World) -> Json {
    send(world, "GET /health", Json::Null).1["status"].clone()
}

#[track_caller]
pub fn assert_on_time(started_at: u64, due_at: u64) {
    assert!((due_at..=due_at + 1000).contains(&started_at), "it started {} ms late", started_at as i64 - due_at as i64);
}

#[test]
fn a_tick_goes_to_one_runner_and_then_all_is_idle() {
    let team @ Team { world, runners, .. } = &Team::on("paid");
    let id = world.enqueue(work(5000));
    assert_eq!(world.tick().unwrap().calls, 0);
    team.settle();
    assert_eq!((&world.job(id)["state"], runners.names()), (&json!("succeeded"), vec!["DB/any/0".to_owned()]));

    let calls = world.calls().len();
    world.advance(60 * MINUTE_MS);
    assert_eq!((world.calls().len(), team.alarms()), (calls, 1));
    world.tick().unwrap();
    team.settle();
    assert_eq!((team.alarms(), health(&team.world)), (2, json!("ok")));
}

#[test]
fn a_wake_is_served_in_the_middle_of_a_run_and_is_not_cut_short() {
    let team @ Team { world, .. } = &Team::on("paid");
    world.enqueue(work(40_000));
    world.wake().unwrap();
    world.advance(10_000);
    let (id, woken_at) = (world.enqueue(work(100_000)), world.now());
    world.wake().unwrap();
    team.settle();

    assert_on_time(team.starts_of(id)[0], woken_at);
    assert_eq!((count(world, "succeeded"), team.started(), team.alarms()), (json!(2), 2, 1));
}

#[test]
fn a_tick_in_the_middle_of_a_run_fires_schedules() {
    let team @ Team { world, .. } = &Team::on("paid");
    world
        .sql(r#"INSERT INTO d1q_schedules (name, cron, kind, payload) VALUES ('a', '* * * * *', 'work', '{"ms": 1}')"#);
    world.advance(30_000);
    world.enqueue(work(50_000));
    world.tick().unwrap();
    world.advance(30_000);
    world.tick().unwrap();
    world.advance(1000);

    assert_eq!((count(world, "succeeded"), count(world, "pending"), team.alarms()), (json!(1), json!(1), 1));
}

#[test]
fn a_runner_that_has_spent_its_budget_goes_on_and_free_counts_no_jobs() {
    let team @ Team { world, .. } = &Team::on("free");
    world.set("D1Q_MAX_RUNS", 1);
    team.enqueue(300, || work(1));
    world.tick().unwrap();
    team.settle();

    assert_eq!((count(world, "succeeded"), team.started()), (json!(300), 300));
    let most = |field: &str| world.logged("run").iter().map(|run| run[field].as_u64().unwrap()).max().unwrap();
    assert!(team.alarms() >= 6 && most("calls") <= 50 && most("succeeded") <= 50, "{:?}", world.logged("run"));

    world.handle(Kind::new("count").calls(0).fetches(0), |_: Job<Json>| async { Ok(Done::new()) });
    team.enqueue(300, || NewJob::new("count", &json!({})));
    world.tick().unwrap();
    team.settle();
    assert!(count(world, "succeeded") == 600 && most("succeeded") > 100, "{:?}", world.logged("run"));
}

#[test]
fn a_trickle_takes_five_requests_for_each_tick_or_wake() {
    let team @ Team { world, runners, .. } = &Team::on("free");
    let cost = |is_tick: bool| {
        world.advance(MINUTE_MS);
        let before = (runners.requests.get(), runners.rows_written());
        world.enqueue(work(50));
        if is_tick { world.tick() } else { world.wake() }.unwrap();
        team.settle();
        (runners.requests.get() - before.0, runners.rows_written() - before.1)
    };
    cost(true);

    assert_eq!([cost(true), cost(false)], [(5, 7), (5, 7)]);
}

#[test]
fn ticks_take_over_on_free_once_runners_have_had_half_of_the_day() {
    let team @ Team { world, .. } = &Team::on("free");
    world.enqueue(work(20_000));
    world.tick().unwrap();
    team.settle();
    let counted = world.value("SELECT runner_ms FROM d1q_totals").as_u64().unwrap();
    assert!((20_000..21_000).contains(&counted), "{counted}");

    world.sql("UPDATE d1q_totals SET runner_ms = 50000000");
    world.tick().unwrap();
    team.settle();
    world.advance(MINUTE_MS);
    world.enqueue(work(1));
    assert_eq!((world.tick().unwrap().succeeded, team.alarms(), health(&team.world)), (1, 2, json!("ok")));

    world.advance(24 * 60 * MINUTE_MS);
    world.enqueue(work(1));
    assert_eq!(world.tick().unwrap().calls, 0);
    team.settle();
    assert_eq!(count(world, "succeeded"), 3);
}

#[test]
fn each_database_has_its_own_runners_and_an_equal_part_of_the_free_day() {
    let (world, other) = (World::new(), World::on(Sqlite::migrated(), 1));
    world.set("D1Q_PLAN", "free");
    let (deployment, sqlite) = (world.deployment.clone(), other.sqlite.clone());
    let elsewhere = crate::support::Deployment::new(world.another_server(sqlite), fastrand::Rng::with_seed(1));
    let queue = move || {
        let databases = vec![("DB_A".into(), deployment.host() as _), ("DB_B".into(), elsewhere.host() as _)];
        Queue::across(databases, deployment.host(), deployment.settings()).unwrap().with_sleep_kind()
    };
    let runners = Namespace::new(world.executor.clone(), queue.clone());
    world.enqueue(crate::jobs::sleep(100));
    other.enqueue(crate::jobs::sleep(100));
    let tick = || {
        let queue = runners.bind(queue(), || {});
        let report = world.finish(&world.spawn(async move { queue.tick().await })).unwrap().unwrap();
        world.advance(1000);
        report
    };
    assert_eq!(tick().calls, 0);

    assert_eq!(runners.names(), ["DB_A/any/0", "DB_B/any/0"]);
    assert_eq!([count(&world, "succeeded"), count(&other, "succeeded")], [1, 1]);

    world.sql("UPDATE d1q_totals SET runner_ms = 25000000");
    other.sql("UPDATE d1q_totals SET runner_ms = 24000000");
    tick();
    world.enqueue(crate::jobs::sleep(100));
    other.enqueue(crate::jobs::sleep(100));
    assert_eq!(tick().succeeded, 1);
    assert_eq!([count(&world, "succeeded"), count(&other, "succeeded")], [2, 2]);
}

#[test]
fn a_tick_that_cannot_reach_a_runner_makes_the_run_and_health_says_so() {
    for reach in [Reach::Unreachable, Reach::Unanswered] {
        let team @ Team { world, runners, .. } = &Team::on("paid");
        runners.on_request(move |_| reach);
        runners.on_alarm(|| Ringing { late_ms: 10_000, repeats: false });
        world.enqueue(work(1));
        assert_eq!((world.tick().unwrap().succeeded, health(&team.world)), (1, json!("runners")), "{reach:?}");
        assert_eq!(world.logged("runner_failed").len(), 1);
        let error = world.logged("runner_failed")[0]["error"].as_str().unwrap().to_owned();
        assert!(get(world, "/api/runs").to_string().contains(&error));

        runners.heal();
        world.advance(MINUTE_MS);
        world.tick().unwrap();
        team.settle();
        assert_eq!(health(&team.world), "ok");
    }
}

#[test]
fn a_tick_makes_the_run_once_no_alarm_has_rung_for_three_minutes() {
    let team @ Team { world, runners, .. } = &Team::on("paid");
    runners.on_alarm(|| Ringing { late_ms: 60 * MINUTE_MS, repeats: false });
    world.enqueue(work(1));
    let succeeded =
        [0, MINUTE_MS, MINUTE_MS, MINUTE_MS].map(|ms| (world.advance(ms), world.tick().unwrap().succeeded).1);

    assert_eq!((succeeded, health(&team.world)), ([0, 0, 0, 1], json!("runners")));
}

#[test]
fn a_runner_whose_run_failed_tries_again_with_no_tick() {
    let team @ Team { world, .. } = &Team::on("paid");
    world.enqueue(work(1));
    world.on_call(|_| Delivery::Dropped(errors::QUOTA_SPENT));
    world.wake().unwrap();
    world.advance(10_000);
    assert!((1..=3).contains(&team.alarms()), "{} alarms", team.alarms());
    world.heal();
    team.settle();

    assert_eq!(count(world, "succeeded"), 1);
}
