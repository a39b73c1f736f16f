//! Whatever other jobs hold, a woken job starts soon, and a cancelled one stops.

use std::{cell::Cell, rc::Rc, time::Duration};

use d1q::{Done, Failure, Job, Kind, NewJob};
use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::{
    jobs::count,
    runners::{Team, assert_on_time},
    starts::work,
    stepping::Trace,
    support::MINUTE_MS,
};

/// So many `turns`, each of `width` steps that take `ms` and have values of `bytes`. The last turn takes `last_ms`.
#[derive(Deserialize)]
struct Turns {
    turns: u32,
    width: usize,
    ms: u64,
    last_ms: u64,
    bytes: usize,
}

/// The trace has the key of each step that has begun.
fn team_with_steps(plan: &str) -> (Team, Trace) {
    let (team, trace) = (Team::on(plan), Trace::default());
    let seen = trace.clone();
    team.world.handle(Kind::new("turns").timeout(Duration::from_secs(600)), move |job: Job<Turns>| {
        let trace = seen.clone();
        async move {
            let Turns { turns, width, ms, last_ms, bytes } = job.payload;
            for turn in 1..=turns {
                let work = async |attempt: d1q::StepAttempt| {
                    trace.add(attempt.key);
                    job.sleep(Duration::from_millis(if turn == turns { last_ms } else { ms })).await;
                    Ok::<_, Failure>("x".repeat(bytes))
                };
                try_join_all((0..width).map(|_| job.step("turn").run(&work))).await?;
            }
            Ok(Done::new())
        }
    });
    (team, trace)
}

fn turns(turns: u32, width: usize, (ms, last_ms): (u64, u64), bytes: usize) -> NewJob {
    NewJob::new("turns", &json!({ "turns": turns, "width": width, "ms": ms, "last_ms": last_ms, "bytes": bytes }))
}

#[track_caller]
fn assert_starts_within(ms: u64, team: &Team, job: NewJob) {
    let (id, woken_at) = (team.world.enqueue(job), team.world.now());
    assert_eq!(team.world.wake().unwrap().calls, 0, "the wake made a run of its own");
    team.world.advance(ms);
    assert!(team.starts_of(id).first().is_some_and(|at| *at <= woken_at + ms), "it did not start in {ms} ms");
}

#[test]
fn a_woken_job_starts_beside_wide_and_large_jobs_even_on_the_only_runner() {
    for runners in [1, 32] {
        for job in [turns(1, 5, (0, MINUTE_MS), 0), turns(6, 1, (100, MINUTE_MS), 800_000)] {
            let (team, _) = team_with_steps("paid");
            team.world.set("D1Q_MAX_RUNS", runners).enqueue(job);
            team.world.tick().unwrap();
            team.world.advance(10_000);
            assert_starts_within(500, &team, work(1));
        }
    }
}

#[test]
fn a_woken_job_starts_beside_long_ones_at_any_time_in_their_runs() {
    let team @ Team { world, .. } = &Team::on("free");
    for _ in 0..12 {
        assert_starts_within(500, team, work(13 * MINUTE_MS));
        world.advance(2 * MINUTE_MS);
        world.tick().unwrap();
    }
    team.settle();
    assert_eq!((count(world, "succeeded"), team.started()), (json!(12), 12));
}

#[test]
fn a_suspect_holds_up_no_job_and_waits_for_none() {
    let team @ Team { world, .. } = &Team::on("paid");
    world.set("D1Q_MAX_RUNS", 2);
    assert_starts_within(500, team, work(10 * MINUTE_MS).timeout(Duration::from_secs(700)));
    let suspect = world.enqueue(work(5 * MINUTE_MS));
    world.sql(&format!("UPDATE d1q_jobs SET watched = 1, crashes = 1 WHERE id = {suspect}"));
    world.wake().unwrap();
    world.advance(2000);
    assert_eq!(team.starts_of(suspect).len(), 1);

    assert_starts_within(500, team, work(1));
}

#[test]
fn one_queue_never_takes_the_last_slot_even_after_another_has_had_it() {
    for concurrency in [1, 5, 50] {
        let team @ Team { world, .. } = &Team::on("paid");
        world.set("D1Q_MAX_RUNS", 4).set("D1Q_CONCURRENCY", concurrency);
        team.enqueue(100, || work(30_000).queue("a"));
        world.tick().unwrap();
        world.advance(5000);
        assert_eq!(team.started(), 4 * concurrency.min(5) - 1);

        assert_starts_within(500, team, work(5 * MINUTE_MS).queue("b"));
        world.advance(MINUTE_MS);
        assert_starts_within(500, team, work(1).queue("c"));
    }
}

#[test]
fn busy_runners_fire_every_slot_of_a_schedule() {
    let team @ Team { world, .. } = &Team::on("free");
    team.enqueue(30, || work(280_000));
    world.sql(r#"INSERT INTO d1q_schedules (name, cron, kind, payload, queue) VALUES ('a', '* * * * *', 'work', '{"ms": 1}', 'b')"#);
    for _ in 0..10 {
        world.advance(MINUTE_MS);
        world.tick().unwrap();
    }
    world.advance(1000);

    assert_eq!(world.value("SELECT count(*) FROM d1q_jobs WHERE queue = 'b' AND state = 'succeeded'"), 10);
}

#[test]
fn between_two_steps_a_job_makes_way_for_a_higher_priority_and_repeats_nothing() {
    for runners in [1, 2] {
        let (team, trace) = team_with_steps("paid");
        team.world.set("D1Q_MAX_RUNS", runners);
        team.enqueue(15, || turns(20, 1, (500, 500), 0));
        team.world.tick().unwrap();
        team.world.advance(3000);
        assert_starts_within(2000, &team, work(5000).priority(100));
        team.settle();

        assert_eq!((count(&team.world, "succeeded"), trace.all().len()), (json!(16), 300));
    }
}

#[test]
fn between_two_steps_a_job_makes_way_for_a_queue_that_holds_fewer_until_they_are_even() {
    let (team, _) = team_with_steps("paid");
    team.world.set("D1Q_MAX_RUNS", 2);
    team.enqueue(15, || turns(100, 1, (500, 500), 0).queue("a"));
    team.world.tick().unwrap();
    team.world.advance(3000);
    team.enqueue(15, || work(5 * MINUTE_MS).queue("b"));
    team.world.wake().unwrap();
    team.world.advance(20_000);

    assert!((4..=5).contains(&team.started()), "the second queue has {} of ten slots", team.started());
}

#[test]
fn jobs_of_one_rank_do_not_displace_each_other() {
    let (team, _) = team_with_steps("paid");
    team.world.set("D1Q_MAX_RUNS", 2);
    team.enqueue(15, || turns(4, 1, (10_000, 10_000), 0));
    for _ in 0..10 {
        team.world.wake().unwrap();
        team.world.advance(3000);
    }
    team.settle();

    let continued = team.world.logged("run").iter().map(|run| run["continued"].as_u64().unwrap()).sum::<u64>();
    assert_eq!((count(&team.world, "succeeded"), continued), (json!(15), 0));
}

#[test]
fn a_cancel_and_a_wake_stop_the_handler_in_whichever_runner_has_it() {
    let team @ Team { world, .. } = &Team::on("paid");
    let stops = Rc::new(Cell::new((0, 0)));
    let (seen, clock) = (stops.clone(), world.clock.clone());
    world.handle("hang", move |job: Job<Json>| {
        let (stops, clock) = (seen.clone(), clock.clone());
        job.on_stop(move || stops.update(|(stops, _)| (stops + 1, clock.now())));
        async move {
            job.sleep(Duration::from_secs(25)).await;
            Ok(Done::new())
        }
    });
    team.enqueue(30, || NewJob::new("hang", &json!({})));
    world.tick().unwrap();
    for (nth, change) in
        [(1, "UPDATE d1q_jobs SET state = 'cancelled' WHERE id = 27"), (2, "DELETE FROM d1q_jobs WHERE id = 2")]
    {
        world.advance(3000);
        world.sql(change);
        let woken_at = world.now();
        world.wake().unwrap();
        world.advance(1000);
        assert_eq!(stops.get().0, nth);
        assert_on_time(stops.get().1, woken_at);
    }
}

#[test]
fn handlers_wait_their_turn_to_hand_in_large_values_and_none_times_out_for_it() {
    let (team, trace) = team_with_steps("paid");
    team.world.server.latency_ms.set(200);
    team.enqueue(40, || turns(1, 1, (0, 5000), 900_000).timeout(Duration::from_millis(5100)));
    let most = Rc::new(Cell::new(0));
    let (seen, mut in_flight) = (most.clone(), Vec::new());
    team.world.on_call(move |call| {
        let values = call.statements.iter().filter(|statement| statement.sql().contains("INSERT INTO d1q_steps"));
        in_flight.retain(|sent_at| call.sent_at < sent_at + 200);
        in_flight.extend(values.map(|_| call.sent_at));
        seen.update(|most| most.max(in_flight.len()));
        crate::support::Delivery::Normal
    });
    team.world.tick().unwrap();
    team.settle();

    assert_eq!((count(&team.world, "succeeded"), trace.all().len()), (json!(40), 40));
    assert!(most.get() <= 5, "{} large values were on their way at once", most.get());
}

#[test]
fn requests_do_not_nest_however_often_handlers_wake() {
    let team @ Team { world, runners, .. } = &Team::on("paid");
    team.enqueue(200, || work(20_000));
    world.tick().unwrap();
    for turn in 0..400 {
        world.advance(7);
        // As a handler does that fetches its own Worker, were that no deeper than the runner.
        let name = runners.names().into_iter().cycle().nth(turn).unwrap_or("DB/any/0".into());
        let queue = runners.within(&name, || world.queue());
        world.spawn(async move { queue.run_briefly().await });
    }
    team.settle();

    assert_eq!((count(world, "succeeded"), runners.deepest.get()), (json!(200), 3));
}

#[test]
fn a_parent_that_is_woken_for_a_little_later_needs_no_tick() {
    let (Team { world, .. }, trace) = (&Team::on("paid"), Trace::default());
    let seen = trace.clone();
    world.handle("parent", move |job: Job<Json>| {
        seen.add("resume");
        let child = || work(1).delay(Duration::from_secs(3600));
        async move { try_join_all((0..6).map(|_| job.step("child").call::<Json>(child()))).await.map(|_| Done::new()) }
    });
    world.enqueue(NewJob::new("parent", &json!({})));
    world.tick().unwrap();
    world.advance(5000);

    world.sql("UPDATE d1q_jobs SET state = 'succeeded' WHERE id = 2");
    world.wake().unwrap();
    world.advance(5000);

    assert_eq!(trace.count("resume"), 2);
}
