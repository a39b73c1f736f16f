//! Handlers that declare nothing, and the calls, fetches and connections that they really use.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use d1q::{Done, Failure, Job, NewJob, Outcome, meter::Destination, sql};
use futures::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{admin::get, jobs::count, support::World};

/// A job makes its calls in turn and then its fetches, `width` at a time.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Needs {
    calls: u32,
    fetches: u32,
    width: u32,
    fetch_ms: u64,
    ignores_errors: bool,
}

/// What has really been sent.
#[derive(Default)]
struct Wire {
    starts: RefCell<Vec<i64>>,
    calls: Cell<u64>,
    fetches: Cell<u64>,
    open: Cell<u32>,
    most_open: Cell<u32>,
}

impl Wire {
    async fn send<P>(&self, job: &Job<P>, sort: Destination, ms: u64) -> Result<(), Failure> {
        let _connection = job.account().request(sort).await.map_err(Failure::retry)?;
        if sort == Destination::Query { &self.calls } else { &self.fetches }.update(|sent| sent + 1);
        self.open.update(|open| open + 1);
        self.most_open.update(|most| most.max(self.open.get()));
        job.sleep(Duration::from_millis(ms)).await;
        self.open.update(|open| open - 1);
        Ok(())
    }

    async fn spend<P>(&self, job: &Job<P>, needs: Needs) -> Result<(), Failure> {
        for _ in 0..needs.calls {
            self.send(job, Destination::Query, 1).await?;
        }
        for _ in 0..needs.fetches / needs.width.max(1) {
            let sent =
                join_all((0..needs.width.max(1)).map(|_| self.send(job, Destination::Fetch, needs.fetch_ms))).await;
            sent.into_iter().collect::<Result<(), _>>()?;
        }
        Ok(())
    }

    async fn handle(self: Rc<Self>, job: Job<Needs>) -> Outcome {
        self.starts.borrow_mut().push(job.id());
        let spent = self.spend(&job, job.payload).await;
        spent.or_else(|failure| if job.payload.ignores_errors { Ok(()) } else { Err(failure) })?;
        Ok(Done::new().with(sql("INSERT INTO effects VALUES (?)").bind(job.id())))
    }

    fn starts_of(&self, id: i64) -> usize {
        self.starts.borrow().iter().filter(|started| **started == id).count()
    }
}

fn world_on(plan: &str) -> (World, Rc<Wire>) {
    let (world, wire) = (World::new(), Rc::new(Wire::default()));
    let seen = wire.clone();
    world.set("D1Q_PLAN", plan).handle("work", move |job| seen.clone().handle(job)).sql("CREATE TABLE effects (job)");
    (world, wire)
}

fn add(world: &World, needs: Needs, max_attempts: u32) -> i64 {
    world.enqueue(NewJob::new("work", &needs).max_attempts(max_attempts))
}

/// Ticks until no job is pending, and holds each tick to Cloudflare's limits. Gives how many it took.
fn drain(world: &World, wire: &Wire, most_fetches: u64) -> usize {
    let ticks = (1..=100).find(|_| {
        let own_calls = world.tick().unwrap().calls;
        let (calls, fetches) = (own_calls + wire.calls.take(), wire.fetches.take());
        assert!(calls <= 1000 && fetches <= most_fetches, "one tick made {calls} calls and {fetches} fetches");
        count(world, "pending") == 0
    });
    ticks.expect("the jobs never finished")
}

fn calls(calls: u32) -> Needs {
    Needs { calls, ..Needs::default() }
}

fn fetches(fetches: u32, fetch_ms: u64) -> Needs {
    Needs { fetches, fetch_ms, ..Needs::default() }
}

#[test]
fn jobs_that_make_more_requests_between_them_than_an_invocation_has_each_start_once() {
    for (plan, needs, most_fetches, most_ticks) in [("paid", calls(10), 0, 4), ("free", fetches(7, 5), 50, 50)] {
        let (world, wire) = world_on(plan);
        (0..300).for_each(|n| _ = add(&world, needs, 1 + n % 2));
        assert!(drain(&world, &wire, most_fetches) <= most_ticks, "{plan}");
        assert_eq!((count(&world, "succeeded"), wire.starts.borrow().len()), (json!(300), 300), "{plan}");
    }
}

#[test]
fn what_one_run_has_measured_keeps_the_next_from_starting_too_many() {
    let (world, wire) = world_on("free");
    add(&world, fetches(20, 5), 1);
    drain(&world, &wire, 50);
    (0..10).for_each(|_| _ = add(&world, fetches(20, 5), 1));
    drain(&world, &wire, 50);
    assert_eq!(count(&world, "succeeded"), 11);
}

#[test]
fn a_job_that_is_alone_may_make_940_calls_and_fails_with_the_cure_if_it_needs_more() {
    for plan in ["free", "paid"] {
        let (world, wire) = world_on(plan);
        let fits = add(&world, calls(940), 1);
        drain(&world, &wire, 0);
        let greedy = add(&world, calls(941), 20);
        drain(&world, &wire, 0);

        assert_eq!([&world.job(fits)["state"], &world.job(greedy)["state"]], ["succeeded", "failed"]);
        let error = world.job(greedy)["error"].to_string();
        assert!(error.contains("after 940 calls") && error.contains("only 940") && error.contains("steps"), "{error}");
    }
}

#[test]
fn a_greedy_handler_fails_alone_even_if_it_ignores_the_refusal() {
    let (world, wire) = world_on("paid");
    let greedy = add(&world, Needs { ignores_errors: true, ..calls(1500) }, 2);
    (0..40).for_each(|_| _ = add(&world, Needs { calls: 3, ..fetches(1, 400) }, 1));
    drain(&world, &wire, 40);
    assert_eq!((&world.job(greedy)["state"], count(&world, "succeeded")), (&json!("failed"), json!(40)));
    assert_eq!(world.value(&format!("SELECT count(*) FROM effects WHERE job = {greedy}")), 0);
}

#[test]
fn an_attempt_that_its_run_left_short_costs_nothing_but_work_with_one_attempt_does_not_start_again() {
    for (max_attempts, state, starts) in [(2, "succeeded", 2), (1, "unknown", 1)] {
        let (world, wire) = world_on("paid");
        world.set("D1Q_CONCURRENCY", 1);
        (0..50).for_each(|_| _ = add(&world, calls(10), 2));
        let costly = add(&world, calls(900), max_attempts);
        (0..200).for_each(|_| _ = add(&world, calls(10), 2));
        drain(&world, &wire, 0);

        let job = world.job(costly);
        assert_eq!((&job["state"], &job["attempts"], wire.starts_of(costly)), (&json!(state), &json!(1), starts));
        assert!(job["history"].to_string().contains("other work had taken the rest"), "{job}");
    }
}

#[test]
fn jobs_that_leave_each_other_short_reserve_more_when_they_start_again() {
    let (world, wire) = world_on("paid");
    // The cheap jobs between them make the kind look cheap.
    let costly = Vec::from_iter((0..3).map(|_| add(&world, calls(600), 2)));
    (0..100).for_each(|_| _ = add(&world, calls(1), 2));
    drain(&world, &wire, 0);
    assert_eq!((count(&world, "succeeded"), world.value("SELECT max(attempts) FROM d1q_jobs")), (json!(103), json!(1)));
    assert_eq!(Vec::from_iter(costly.iter().map(|id| wire.starts_of(*id))), [2, 2, 2]);
}

#[test]
fn a_costly_job_is_not_kept_out_by_an_urgent_one_in_every_tick() {
    let (world, wire) = world_on("paid");
    let costly = add(&world, calls(900), 2);
    for _ in 0..3 {
        world.enqueue(NewJob::new("work", &calls(100)).priority(1));
        world.tick().unwrap();
    }
    assert_eq!((&world.job(costly)["state"], wire.starts_of(costly)), (&json!("succeeded"), 2));
}

#[test]
fn a_first_step_with_one_attempt_reserves_its_kinds_peak() {
    let (world, wire) = world_on("free");
    let seen = wire.clone();
    world.handle("pay", move |job: Job<Needs>| {
        let wire = seen.clone();
        async move { job.step("charge").max_attempts(1).run(|_| wire.spend(&job, job.payload)).await.map(|()| Done::new()) }
    });
    for (slots, fetches_each) in [(1, &[20, 1, 1, 1, 1, 1, 1, 1, 1][..]), (5, &[15; 5])] {
        world.set("D1Q_CONCURRENCY", slots);
        fetches_each.iter().for_each(|each| _ = world.enqueue(NewJob::new("pay", &fetches(*each, 5))));
        drain(&world, &wire, 50);
    }
    assert_eq!(count(&world, "succeeded"), 14);
}

#[test]
fn requests_that_were_never_sent_leave_the_other_jobs_their_fetches() {
    let (world, wire) = world_on("free");
    add(&world, Needs { width: 60, ..fetches(60, 100) }, 1);
    let neighbour = add(&world, fetches(20, 10), 1);
    drain(&world, &wire, 50);
    assert_eq!(world.job(neighbour)["state"], "succeeded");
}

#[test]
fn steps_are_measured_one_by_one_so_a_job_may_make_any_number_of_calls() {
    let (world, wire) = world_on("paid");
    let seen = wire.clone();
    world.handle("long", move |job: Job<Needs>| {
        let wire = seen.clone();
        async move {
            for _ in 0..10 {
                job.step("part").max_attempts(1).run(|_| wire.spend(&job, job.payload)).await?;
            }
            Ok(Done::new())
        }
    });
    let id = world.enqueue(NewJob::new("long", &calls(300)));
    assert_eq!((drain(&world, &wire, 0), &world.job(id)["state"]), (5, &json!("succeeded")));
}

#[test]
fn a_step_that_ignores_a_refusal_is_not_stored() {
    let (world, wire) = world_on("paid");
    let seen = wire.clone();
    world.set("D1Q_CONCURRENCY", 1).handle("step", move |job: Job<Needs>| {
        let wire = seen.clone();
        async move {
            let is_whole = job.step("part").run(async |_| Ok(wire.spend(&job, job.payload).await.is_ok())).await?;
            Ok(Done::new().result(&is_whole))
        }
    });
    add(&world, calls(500), 1);
    let id = world.enqueue(NewJob::new("step", &calls(600)));
    drain(&world, &wire, 0);
    assert_eq!(world.job(id)["result"], "true");
}

#[test]
fn a_wide_handler_leaves_connections_for_heartbeats_and_for_another_job() {
    let (world, wire) = world_on("paid");
    let wide = add(&world, Needs { width: 12, ..fetches(12, 60_000) }, 1);
    let quick = add(&world, fetches(1, 10), 1);
    let run = world.spawn_tick();
    world.advance(1000);
    assert_eq!(world.job(quick)["state"], "succeeded");
    world.finish(&run).unwrap().unwrap();
    assert_eq!((&world.job(wide)["state"], wire.most_open.get(), wire.fetches.get()), (&json!("succeeded"), 4, 13));
}

#[test]
fn a_request_that_is_held_is_dropped_when_its_job_is_stopped() {
    let (world, wire) = world_on("paid");
    let seen = wire.clone();
    // Its requests outlive its future, as a JavaScript handler's do.
    let executor = world.executor.clone();
    world.handle("deaf", move |job: Job<Needs>| {
        let (wire, job) = (seen.clone(), Rc::new(job));
        executor.spawn(async move { _ = wire.spend(&job, job.payload).await });
        std::future::pending()
    });
    let needs = Needs { width: 12, ..fetches(12, 2000) };
    world.enqueue(NewJob::new("deaf", &needs).max_attempts(1).timeout(Duration::from_secs(1)));
    add(&world, fetches(1, 20_000), 1);
    world.tick().unwrap();
    assert!(wire.fetches.get() <= 5, "{} fetches were sent", wire.fetches.get());
}

#[test]
fn the_log_line_and_the_api_show_what_each_kind_has_used() {
    let (world, wire) = world_on("paid");
    [3, 7].into_iter().for_each(|calls| _ = add(&world, Needs { calls, ..fetches(2, 5) }, 1));
    drain(&world, &wire, 4);
    let kind = &world.logged("run")[0]["kinds"]["work"];
    assert_eq!(["timed", "calls", "max_calls", "fetches", "max_fetches"].map(|key| &kind[key]), [2, 10, 7, 4, 2]);
    let kind = &get(&world, "/api/kinds")["kinds"][0];
    assert_eq!(["mean_calls", "max_calls", "mean_fetches", "max_fetches"].map(|key| &kind[key]), [5, 7, 2, 2]);
}

#[test]
fn a_run_that_has_only_its_reserve_writes_a_result_at_once_while_it_has_a_call_for_each_job() {
    let (world, _) = world_on("paid");
    // The first job leaves the run under 150 calls, and the last keeps it going.
    let all = [calls(870), fetches(1, 8000), fetches(1, 9000), fetches(1, 25_000)];
    let ids = all.map(|needs| add(&world, needs, 2));
    world.sql("UPDATE d1q_jobs SET timeout_ms = 600000");
    let began_at = world.now();
    world.tick().unwrap();
    let written_after = world.job(ids[2])["finished_at"].as_u64().unwrap() - began_at;
    assert!(written_after < 9500, "after {written_after} ms");
}
