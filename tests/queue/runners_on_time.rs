//! With runners, whatever time alone lets start is started within a second, with no tick.

use std::time::Duration;

use d1q::NewJob;
use serde_json::json;

use crate::{
    jobs::count,
    runners::{Team, assert_on_time},
    starts::work,
    support::{MINUTE_MS, Reach},
};

fn failing_once(ms: u64, retry_ms: u64) -> NewJob {
    NewJob::new("work", &json!({ "ms": ms, "retry_ms": retry_ms }))
}

/// Runner 0 has had five jobs and has ended its run. Runner 1 is 10 s into `job`, whose id this gives.
fn on_a_helper(team: &Team, job: NewJob) -> i64 {
    team.enqueue(5, || work(5000));
    let id = team.world.enqueue(job);
    team.world.wake().unwrap();
    team.world.advance(10_000);
    let alarms = team.runners.alarms.borrow();
    assert_eq!(Vec::from_iter(alarms.iter().filter(|it| !it.task.has_ended()).map(|it| &it.runner)), ["DB/any/1"]);
    id
}

#[test]
fn delays_end_on_time_between_runs_and_during_one() {
    for busy_ms in [1, 10 * MINUTE_MS] {
        let team @ Team { world, .. } = &Team::on("paid");
        world.enqueue(work(busy_ms));
        let delayed = |ms| (world.enqueue(work(1).delay(Duration::from_millis(ms))), world.now() + ms);
        let jobs = [3, 300, 2000, 2010, 30_000, 55_100, 3 * MINUTE_MS, 20 * MINUTE_MS].map(delayed);
        world.wake().unwrap();
        team.settle();
        jobs.into_iter().for_each(|(id, due_at)| assert_on_time(team.starts_of(id)[0], due_at));
    }
}

#[test]
fn a_delay_ends_on_time_though_the_first_runner_cannot_be_reached_by_then() {
    let team @ Team { world, runners, .. } = &Team::on("paid");
    let (id, due_at) = (world.enqueue(work(1).delay(Duration::from_secs(300))), world.now() + 300_000);
    world.wake().unwrap();
    world.advance(1000);
    runners.on_request(|name| if name == "DB/any/0" { Reach::Unreachable } else { Reach::Normal });
    team.settle();

    assert_on_time(team.starts_of(id)[0], due_at);
}

#[test]
fn a_retry_starts_on_time() {
    for retry_ms in [0, 1, 700, 5 * MINUTE_MS] {
        let team @ Team { world, .. } = &Team::on("free");
        let id = world.enqueue(failing_once(100, retry_ms));
        world.wake().unwrap();
        team.settle();
        assert_on_time(team.starts_of(id)[1], world.job(id)["due_at"].as_u64().unwrap());
    }
}

#[test]
fn a_retry_that_a_helper_made_starts_on_time() {
    for (ms, retry_ms) in [(20_000, 0), (20_000, 1), (20_000, 30_000), (2 * MINUTE_MS, 0), (2 * MINUTE_MS, 30_000)] {
        let team = Team::on("paid");
        let id = on_a_helper(&team, failing_once(ms, retry_ms));
        team.settle();
        assert_eq!(team.starts_of(id).len(), 2, "{ms} ms, then {retry_ms} ms");
        assert_on_time(team.starts_of(id)[1], team.world.job(id)["due_at"].as_u64().unwrap());
    }
}

#[test]
fn each_rate_period_is_used_as_it_begins() {
    for period_ms in [5000, 5 * MINUTE_MS] {
        let team @ Team { world, .. } = &Team::on("paid");
        world.sql(&format!(
            "INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('default', 1, {period_ms})"
        ));
        let jobs = [(); 4].map(|()| world.enqueue(work(1)));
        world.wake().unwrap();
        team.settle();
        let starts = jobs.map(|id| team.starts_of(id)[0]);
        starts.windows(2).for_each(|pair| assert_on_time(pair[1], pair[0] + period_ms - 100));
    }
}

#[test]
fn a_place_under_max_running_is_filled_when_a_run_that_no_longer_claims_frees_it() {
    for (ms, crashes) in [(2 * MINUTE_MS, 0), (100, 1), (5000, 1)] {
        let team @ Team { world, .. } = &Team::on("paid");
        world.sql("INSERT INTO d1q_queues (name, max_running) VALUES ('default', 1)");
        let (first, second) = (world.enqueue(work(ms)), world.enqueue(work(1)));
        world.sql(&format!("UPDATE d1q_jobs SET watched = {crashes}, crashes = {crashes} WHERE id = {first}"));
        world.wake().unwrap();
        team.settle();

        assert_eq!(count(world, "pending"), 0, "{ms} ms, {crashes} crashes");
        assert_on_time(team.starts_of(second)[0], team.starts_of(first)[0] + ms);
    }
}

#[test]
fn polling_goes_on_after_a_suspect_and_beside_one() {
    for suspect_ms in [100, 30_000] {
        let team @ Team { world, .. } = &Team::on("paid");
        world.set("D1Q_POLL_MS", 500).enqueue(work(suspect_ms));
        world.sql("UPDATE d1q_jobs SET watched = 1, crashes = 1");
        world.tick().unwrap();
        world.advance(5000);
        let (id, enqueued_at) = (world.enqueue(work(1)), world.now());
        team.settle();

        assert_eq!(count(world, "pending"), 0, "{suspect_ms} ms");
        assert_on_time(team.starts_of(id)[0], enqueued_at);
    }
}

#[test]
fn a_job_that_comes_due_behind_more_than_one_run_can_admit_needs_no_tick() {
    let team @ Team { world, .. } = &Team::on("paid");
    world.set("D1Q_RUN_MS", 1);
    world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('paused', 1)");
    team.enqueue(3000, || work(1).queue("paused").delay(Duration::from_secs(1)));
    world.enqueue(work(1).delay(Duration::from_secs(2)));
    world.advance(3000);
    world.wake().unwrap();
    team.settle();

    assert_eq!(count(world, "succeeded"), 1);
}
