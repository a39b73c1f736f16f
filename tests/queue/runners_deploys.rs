//! Runners that are restarted, or that keep old code while they work.

use d1q::{Done, Job, NewJob};
use serde_json::{Value as Json, json};

use crate::{
    jobs::count,
    runners::{Team, assert_on_time, health},
    starts::work,
    support::{MINUTE_MS, Reach},
};

/// It has just started so many jobs of a minute.
fn at_work(jobs: usize, job: impl Fn(NewJob) -> NewJob) -> Team {
    let team = Team::on("paid");
    team.enqueue(jobs, || job(work(MINUTE_MS)));
    team.world.tick().unwrap();
    team.world.advance(3000);
    team
}

fn live_runs(team: &Team) -> Json {
    team.world
        .value(&format!("SELECT count(*) FROM d1q_runs WHERE ended_at IS NULL AND alive_until > {}", team.world.now()))
}

#[test]
fn after_each_deploy_every_job_starts_again_at_once_and_none_is_blamed() {
    let team @ Team { world, runners, .. } = &at_work(150, |job| job);
    for round in 2..=4 {
        world.deployment.begin_version();
        runners.restart_all();
        world.wake().unwrap();
        world.advance(1000);
        assert_eq!(team.started(), 150 * round);
    }
    world.tick().unwrap();
    team.settle();

    assert_eq!(
        world.value("SELECT count(*) FROM d1q_jobs WHERE state = 'succeeded' AND attempts = 1 AND crashes = 0"),
        150
    );
    assert_eq!(world.value("SELECT reclaimed FROM d1q_totals"), 0);
    assert_eq!(
        (world.value("SELECT count(*) FROM d1q_runs WHERE ended_at IS NULL"), health(world)),
        (json!(0), json!("ok"))
    );
}

#[test]
fn any_other_restart_is_a_death_and_needs_no_tick_or_wake() {
    for knows_version in [true, false] {
        let team @ Team { world, runners, .. } = &Team::on("paid");
        world.deployment.knows_version.set(knows_version);
        let id = world.enqueue(work(MINUTE_MS));
        world.tick().unwrap();
        for _ in 0..2 {
            world.advance(3000);
            if !knows_version {
                world.deployment.begin_version();
            }
            runners.restart("DB/any/0");
        }
        world.advance(5000);

        assert_eq!((team.starts_of(id).len(), &world.job(id)["crashes"]), (2, &json!(1)));
    }
}

#[test]
fn a_one_attempt_job_that_a_deploy_cuts_off_ends_unknown_at_once() {
    let team @ Team { world, runners, .. } = &Team::on("paid");
    let starts = crate::starts::watch(world, "charge");
    team.enqueue(3, || NewJob::new("charge", &json!({ "ms": 20_000 })).max_attempts(1));
    world.tick().unwrap();
    world.advance(3000);
    world.deployment.begin_version();
    runners.restart_all();
    world.wake().unwrap();
    world.advance(1000);

    assert_eq!((starts.started.borrow().len(), count(world, "unknown")), (3, json!(3)));
}

#[test]
fn jobs_in_a_line_or_under_max_running_wait_out_their_leases_and_no_longer() {
    type Limit = fn(NewJob) -> NewJob;
    for limit in [(|job| job.serial_key("line")) as Limit, |job| job.queue("limited")] {
        let team @ Team { world, runners, .. } = &Team::on("paid");
        world.sql("INSERT INTO d1q_queues (name, max_running) VALUES ('limited', 1)");
        let id = world.enqueue(limit(work(MINUTE_MS)));
        world.enqueue(work(1).delay(std::time::Duration::from_secs(15)));
        world.wake().unwrap();
        world.advance(10_000);
        let lapses_at = world.value("SELECT lease_until FROM d1q_claims").as_u64().unwrap();
        world.deployment.begin_version();
        runners.restart_all();
        team.settle();

        assert_eq!(count(world, "pending"), 0);
        assert_on_time(team.starts_of(id)[1], lapses_at);
    }
}

#[test]
fn a_new_kind_starts_at_once_beside_runners_on_old_code_and_is_no_fault() {
    for knows_version in [true, false] {
        let team @ Team { world, .. } = &Team::on("paid");
        world.deployment.knows_version.set(knows_version);
        team.enqueue(7, || work(MINUTE_MS));
        world.tick().unwrap();
        world.advance(3000);

        world.deployment.begin_version();
        world.handle("new", async |_: Job<Json>| Ok(Done::new()));
        let id = world.enqueue(NewJob::new("new", &json!({})));
        assert_eq!(world.wake().unwrap().calls, 0);
        world.advance(1000);
        assert_eq!(world.job(id)["state"], "succeeded");

        team.settle();
        assert_eq!((count(world, "succeeded"), team.started(), world.logged("runner_failed").len()), (json!(8), 7, 0));
    }
}

#[test]
fn a_runner_on_old_code_claims_nothing_more_even_if_its_handlers_wake() {
    let Team { world, runners, .. } = &at_work(1, |job| job);
    world.deployment.begin_version();
    world.tick().unwrap();
    for _ in 0..3 {
        world.advance(1000);
        let id = world.enqueue(work(500));
        let queue = runners.within("DB/any/0", || world.queue()).in_handler(true);
        world.spawn(async move { queue.run_briefly().await });
        world.advance(200);
        let runner = "SELECT runner FROM d1q_claims JOIN d1q_runs ON instr(claimed_by, id) = 1 WHERE job_id";
        assert_eq!(world.value(&format!("{runner} = {id}")), 1);
    }
}

#[test]
fn another_workers_version_is_no_deploy() {
    let team @ Team { world, .. } = &at_work(1, |job| job);
    let (id, queue) = (world.enqueue(work(1)), world.queue().of_version(Some("another Worker's")));
    world.spawn(async move { queue.run_briefly().await });
    world.advance(1000);

    assert_eq!((team.starts_of(id).len(), team.alarms()), (1, 1));
}

#[test]
fn a_pause_holds_from_the_first_tick_or_wake_that_has_it_until_one_lifts_it() {
    for by_tick in [true, false] {
        let team @ Team { world, runners, .. } = &Team::on("paid");
        world.set("D1Q_MAX_RUNS", 4);
        team.enqueue(100, || work(10_000));
        world.tick().unwrap();
        world.advance(3000);
        let deploy = |paused: bool| {
            world.deployment.begin_version();
            world.set("D1Q_PAUSED", paused);
            if by_tick { world.tick() } else { world.wake() }.unwrap();
        };

        deploy(true);
        runners.on_request(|name| {
            assert_ne!(name, "DB/any/4", "a runner was called in during the pause");
            Reach::Normal
        });
        // A wake of the old version comes from a handler, or has been on its way.
        for is_in_handler in [true, false] {
            let queue = runners.within("DB/any/0", || world.queue()).in_handler(is_in_handler);
            world.spawn(async move { queue.run_briefly().await });
        }
        world.advance(8000);
        assert_eq!((team.started(), count(world, "succeeded"), live_runs(team)), (19, json!(19), json!(0)));
        team.settle();
        assert_eq!(team.started(), 19);

        runners.heal();
        deploy(false);
        team.settle();
        assert_eq!(count(world, "succeeded"), 100);
    }
}

#[test]
fn a_runner_whose_answer_was_lost_still_hears_of_a_pause() {
    let team @ Team { world, runners, .. } = &Team::on("paid");
    world.set("D1Q_MAX_RUNS", 1);
    team.enqueue(100, || work(10_000));
    runners.on_request(|name| if name == "DB/any/0" { Reach::ReplyLost } else { Reach::Normal });
    world.tick().unwrap();
    world.advance(45_000);
    runners.heal();
    world.deployment.begin_version();
    world.set("D1Q_PAUSED", true).tick().unwrap();
    world.advance(100);
    let started = team.started();
    team.settle();

    assert_eq!(team.started(), started);
}

#[test]
fn the_runners_of_release_0_2_0_fall_idle() {
    let team @ Team { world, runners, .. } = &Team::on("paid");
    world.enqueue(work(1));
    let stored =
        json!({ "database": "DB", "number": 0, "tick_asked_at": 1, "error": null, "schema": 12, "rests_until": 0 });
    runners.plant("DB/0", &stored.to_string());
    team.settle();
    assert_eq!(world.calls().len(), 0);

    world.tick().unwrap();
    team.settle();
    assert_eq!(count(world, "succeeded"), 1);
}
