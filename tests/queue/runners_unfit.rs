//! Runners that would not do a tick's work: another queue's, one on an old schema, or one whose run was terminated.

use d1q::{Error, Queue};
use serde_json::json;

use crate::{
    declared_schedules::declared,
    jobs::{count, sleep},
    runners::{Team, health},
    starts::work,
    support::{Deployment, MINUTE_MS, Namespace, Sqlite, World},
};

#[test]
fn a_queue_makes_its_own_runs_if_the_runners_would_leave_part_of_them_undone() {
    type Difference = fn(Queue) -> Queue;
    let differences: [(Difference, &str); 4] = [
        (|queue| queue.identified_as("another"), "another database"),
        (Queue::with_sql_kind, "the kind \"sql\""),
        (|queue| queue.schedule(declared("hourly", "sleep")), "schedules"),
        (|queue| queue.alert_with("sleep"), "alert kind"),
    ];
    for (differ, named) in differences {
        let world = World::on(Sqlite::migrated(), 0);
        let deployment = world.deployment.clone();
        let theirs = move || {
            Queue::on(deployment.host(), deployment.host(), deployment.settings())
                .of_version(Some("0"))
                .with_sleep_kind()
        };
        let runners = Namespace::new(world.executor.clone(), theirs);
        world.register(move |queue| runners.bind(differ(queue.with_sleep_kind()), || {}));

        world.enqueue(sleep(1));
        assert_eq!((world.tick().unwrap().succeeded, health(&world)), (1, json!("runners")), "{named}");
        world.enqueue(sleep(1));
        assert_eq!(world.wake().unwrap().succeeded, 1, "{named}");
        let error = world.value("SELECT runner_error FROM d1q_totals").as_str().unwrap().to_owned();
        assert!(error.contains(named) && error.contains("without_runners"), "{error}");

        world.register(Queue::without_runners).enqueue(sleep(1));
        assert_eq!((world.tick().unwrap().succeeded, health(&world)), (1, json!("ok")), "{named}");
    }
}

#[test]
fn the_first_tick_on_an_unmigrated_database_fails_and_names_the_migration() {
    let world = World::on(Sqlite::empty(), 0);
    world.register(Queue::with_sleep_kind).bind_runners();

    assert!(matches!(world.tick(), Err(Error::SchemaBehind(name)) if name.starts_with("0001")));
}

#[test]
fn a_tick_reads_the_schema_only_until_a_runner_has_made_a_run() {
    let team @ Team { world, .. } = &Team::on("paid");
    let calls_of_a_tick = || {
        let (host, queue) = Some(world.host()).map(|host| (host.id, world.queue_on(host))).unwrap();
        world.finish(&world.spawn(async move { queue.tick().await })).unwrap().unwrap();
        team.settle();
        world.advance(MINUTE_MS);
        world.calls().iter().filter(|call| call.host == host).count()
    };

    assert_eq!([calls_of_a_tick(), calls_of_a_tick()], [1, 0]);
}

#[test]
fn ticks_are_not_left_to_a_run_that_has_stopped_while_its_object_lives_on() {
    let team @ Team { world, runners, .. } = &Team::on("paid");
    world.enqueue(work(5000));
    world.tick().unwrap();
    world.advance(1000);
    world.executor.stall(&runners.alarms.borrow()[0].task, 60 * MINUTE_MS);
    for _ in 0..4 {
        world.advance(MINUTE_MS);
        world.tick().unwrap();
    }

    assert_eq!((count(world, "succeeded"), team.started(), health(world)), (json!(1), 2, json!("ok")));
}

#[test]
fn databases_on_free_divide_the_days_runner_time() {
    let (world, other) = (World::new(), World::on(Sqlite::migrated(), 1));
    let here = world.deployment.clone();
    let there = Deployment::new(world.another_server(other.sqlite.clone()), fastrand::Rng::with_seed(1));
    let queue = move || {
        let databases = vec![("DB_A".into(), here.host() as _), ("DB_B".into(), there.host() as _)];
        Queue::across(databases, here.host(), here.settings()).unwrap().with_sleep_kind()
    };
    let runners = Namespace::new(world.executor.clone(), queue.clone());
    let tick = || {
        let queue = runners.bind(queue(), || {});
        let report = world.finish(&world.spawn(async move { queue.tick().await })).unwrap().unwrap();
        world.advance(MINUTE_MS);
        report.succeeded
    };
    tick();
    world.sql("UPDATE d1q_totals SET runner_ms = 25000000");
    tick();
    world.enqueue(sleep(1));

    assert_eq!((tick(), count(&world, "succeeded")), (1, json!(1)));
}
