//! When a runner calls in others, and what that costs.

use std::{cell::Cell, rc::Rc, time::Duration};

use d1q::{Done, Job, Kind, NewJob};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, statements},
    runners::Team,
    starts::work,
    support::Reach,
};

#[test]
fn slow_jobs_call_in_as_many_runners_as_they_need_up_to_max_runs() {
    for (plan, jobs, runners) in [("paid", 18, 4), ("paid", 200, 32), ("free", 40, 4)] {
        let team @ Team { world, .. } = &Team::on(plan);
        team.enqueue(jobs, || work(30_000));
        world.wake().unwrap();
        world.advance(5000);
        assert_eq!(
            (team.runners.names().len(), team.started()),
            (runners, jobs.min(runners * 5 - 1)),
            "{plan}, {jobs}"
        );

        team.settle();
        assert_eq!((count(world, "succeeded"), team.started()), (json!(jobs), jobs));
    }
}

#[test]
fn jobs_that_are_bound_by_the_database_or_a_limit_call_in_none() {
    let quick = || statements(json!([{ "sql": "SELECT 1" }]));
    let cases: [(&str, usize, &dyn Fn() -> NewJob); 4] = [
        ("NULL, NULL, 1000", 1000, &quick),
        ("5, NULL, 1000", 30, &|| work(5000)),
        ("NULL, 5, 10000", 20, &|| work(5000)),
        ("NULL, NULL, 1000", 10, &|| work(3000).serial_key("line")),
    ];
    for (limits, jobs, job) in cases {
        let team @ Team { world, .. } = &Team::on("paid");
        world.server.latency_ms.set(10);
        world.sql(&format!(
            "INSERT INTO d1q_queues (name, max_running, rate_limit, rate_period_ms) VALUES ('default', {limits})"
        ));
        team.enqueue(jobs, job);
        world.wake().unwrap();
        team.settle();
        assert_eq!((count(world, "succeeded"), team.runners.names().len()), (json!(jobs), 1), "{limits}, {jobs} jobs");
    }
}

#[test]
fn a_runner_that_cannot_be_reached_is_passed_over() {
    let team @ Team { world, runners, .. } = &Team::on("paid");
    runners.on_request(|name| if name == "DB/any/1" { Reach::Unreachable } else { Reach::Normal });
    team.enqueue(10, || work(30_000));
    world.wake().unwrap();
    world.advance(5000);

    assert_eq!((team.started(), runners.names()), (10, vec!["DB/any/0".to_owned(), "DB/any/2".to_owned()]));
}

#[test]
fn runners_in_one_isolate_hold_a_bounded_amount_of_payload() {
    let team @ Team { world, .. } = &Team::on("paid");
    let held = Rc::new(Cell::new((0, 0)));
    let seen = held.clone();
    world.set("D1Q_MAX_RUNS", 100).handle(Kind::new("large").calls(0), move |job: Job<Json>| {
        let held = seen.clone();
        async move {
            held.update(|(now, most)| (now + 1, most.max(now + 1)));
            job.sleep(Duration::from_secs(10)).await;
            held.update(|(now, most)| (now - 1, most));
            Ok(Done::new())
        }
    });
    world.sql(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30)
         INSERT INTO d1q_jobs (kind, payload) SELECT 'large', json_object('text', hex(zeroblob(499000))) FROM n",
    );
    world.wake().unwrap();
    team.settle();

    assert_eq!(count(world, "succeeded"), 30);
    assert!((6..=12).contains(&held.get().1), "{} MB were in handlers at once", held.get().1);
}

/// This database counts no index entries, so the figure is only good for comparing.
#[test]
fn many_runners_write_little_more_for_each_job_than_one() {
    let rows_each = |runners: u32| {
        let team @ Team { world, .. } = &Team::on("paid");
        world.set("D1Q_MAX_RUNS", runners);
        team.enqueue(500, || work(2000));
        world.wake().unwrap();
        team.settle();
        assert_eq!(count(world, "succeeded"), 500);
        world.logged("run").iter().map(|run| run["rows_written"].as_f64().unwrap()).sum::<f64>() / 500.0
    };
    let (one, many) = (rows_each(1), rows_each(20));
    assert!(many <= 5.0 && many <= one * 1.2, "{one} rows each with one runner, and {many} with twenty");
}
