//! Handlers that take many jobs at once.

use std::{cell::RefCell, rc::Rc, time::Duration};

use d1q::{Done, Failure, Job, Outcome, Outcomes, sql};
use serde::Deserialize;
use serde_json::json;

use crate::{
    jobs::{count, insert, text},
    support::{Delivery, World},
};

#[derive(Deserialize)]
struct Mail {
    #[serde(default)]
    bounces: bool,
}

/// The size of each batch that has started.
type Sizes = Rc<RefCell<Vec<usize>>>;

/// A Paid world whose kind `mail` takes `size` jobs, waits `ms` and gives `answer`.
fn mailing(size: usize, ms: u64, answer: fn(&[Job<Mail>]) -> Outcomes) -> (World, Sizes) {
    let (world, sizes) = (World::new(), Sizes::default());
    world.set("D1Q_PLAN", "paid").set("D1Q_LEASE_MS", 2000).sql("CREATE TABLE sent (job INTEGER)");
    let seen = sizes.clone();
    world.register(move |queue| {
        let seen = seen.clone();
        queue.handle_batch("mail", size, move |jobs: Vec<Job<Mail>>| {
            seen.borrow_mut().push(jobs.len());
            async move {
                jobs[0].sleep(Duration::from_millis(ms)).await;
                answer(&jobs)
            }
        })
    });
    (world, sizes)
}

fn send(done: Done, job: &Job<Mail>) -> Done {
    done.with(sql("INSERT INTO sent VALUES (?)").bind(job.id()))
}

fn one_each(jobs: &[Job<Mail>]) -> Outcomes {
    let outcome = |job: &Job<Mail>| match job.payload.bounces {
        true => Err(Failure::fatal("bounced")),
        false => Ok(send(Done::new(), job)),
    };
    Vec::from_iter(jobs.iter().map(outcome)).into()
}

fn one_for_all(jobs: &[Job<Mail>]) -> Outcomes {
    Outcome::Ok(jobs.iter().fold(Done::new(), send)).into()
}

fn no_effects(_: &[Job<Mail>]) -> Outcomes {
    Outcome::Ok(Done::new()).into()
}

fn sent(world: &World) -> Vec<i64> {
    world.sql("SELECT job FROM sent ORDER BY job").iter().map(|row| row["job"].as_i64().unwrap()).collect()
}

/// Cancels job 2 once a tick has started its batch.
fn tick_and_cancel(world: &World) {
    let run = world.spawn_tick();
    world.advance(100);
    world.sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = 2");
    world.finish(&run).unwrap().unwrap();
}

#[test]
fn batches_are_full_however_slow_the_handler_and_however_many_the_slots() {
    for (ms, slots) in [(0, 1), (0, 50), (200, 2), (3000, 1), (3000, 2), (3000, 50)] {
        let (world, sizes) = mailing(100, ms, one_each);
        world.set("D1Q_CONCURRENCY", slots).server.latency_ms.set(20);
        insert(&world, 750, "kind", "'mail'");

        let report = world.tick().unwrap();

        assert_eq!(*sizes.borrow(), [100, 100, 100, 100, 100, 100, 100, 50], "{ms} ms in {slots} slots");
        assert!(report.succeeded == 750 && report.handed_back <= 200, "{ms} ms in {slots} slots: {report:?}");
    }
}

#[test]
fn batches_are_full_beside_a_queue_of_quick_jobs() {
    let (world, sizes) = mailing(100, 1500, no_effects);
    world.set("D1Q_CONCURRENCY", 4).server.latency_ms.set(20);
    insert(&world, 600, "kind", "'mail'");
    insert(&world, 600, "kind, queue, payload", "'sleep', 'quick', json_object('ms', 20)");

    assert_eq!(world.tick().unwrap().succeeded, 1200);

    assert!(sizes.borrow().len() <= 7, "{sizes:?}");
}

#[test]
fn a_batch_waits_for_no_more_than_are_due() {
    for plan in ["paid", "free"] {
        let (world, sizes) = mailing(100, 0, no_effects);
        world.set("D1Q_PLAN", plan);
        insert(&world, 30, "kind", "'mail'");
        insert(&world, 30, "kind, run_at", "'mail', '2040-01-01'");

        world.spawn_tick();
        world.advance(20);

        assert_eq!(*sizes.borrow(), [30], "{plan}");
    }
}

#[test]
fn each_job_has_its_own_outcome_and_one_that_does_not_fit_fails_alone() {
    let (world, sizes) = mailing(10, 0, one_each);
    insert(
        &world,
        4,
        "kind, payload",
        r#"'mail', CASE i WHEN 2 THEN '{"bounces": 7}' WHEN 3 THEN '{"bounces": true}' END"#,
    );

    world.tick().unwrap();

    assert_eq!((sent(&world), sizes.take(), count(&world, "failed")), (vec![1, 4], vec![3], json!(2)));
    assert_eq!(text(&world, 3, "error"), "bounced");
}

#[test]
fn a_handler_that_miscounts_fails_its_jobs_and_says_so() {
    let (world, _) = mailing(10, 0, |jobs| one_each(&jobs[1..]));
    insert(&world, 3, "kind", "'mail'");

    assert_eq!((world.tick().unwrap().failed, sent(&world)), (3, vec![]));
    assert!(text(&world, 1, "error").contains("2 outcomes for 3 jobs"));
}

#[test]
fn limits_count_jobs() {
    for (limit, expected) in [("12, NULL, NULL", &[12, 12, 6][..]), ("NULL, 17, 3600000", &[17])] {
        let (world, sizes) = mailing(100, 500, no_effects);
        let columns = "name, max_running, rate_limit, rate_period_ms";
        world.sql(&format!("INSERT INTO d1q_queues ({columns}) VALUES ('default', {limit})"));
        insert(&world, 30, "kind", "'mail'");

        world.tick().unwrap();

        assert_eq!(*sizes.borrow(), expected, "{limit}");
    }
}

#[test]
fn a_batch_holds_one_job_of_a_line() {
    let (world, sizes) = mailing(100, 10, no_effects);
    insert(&world, 6, "kind, serial_key", "'mail', 'line ' || (i % 2)");

    world.tick().unwrap();

    assert_eq!(*sizes.borrow(), [2, 2, 2]);
}

#[test]
fn a_short_timeout_stops_only_the_job_that_has_it() {
    let (world, _) = mailing(10, 500, one_each);
    insert(&world, 4, "kind, max_attempts, timeout_ms", "'mail', 1, iif(i = 2, 100, NULL)");

    assert_eq!((world.tick().unwrap().unknown, sent(&world)), (1, vec![1, 3, 4]));
}

/// The run learns of the loss from the fence if the handler is quick, and from a heartbeat if it is slow.
const QUICK_AND_SLOW: [u64; 2] = [200, 3000];

#[test]
fn losing_one_job_harms_no_other() {
    for (ms, answer) in QUICK_AND_SLOW.into_iter().flat_map(|ms| [one_each, no_effects].map(|answer| (ms, answer))) {
        let (world, sizes) = mailing(10, ms, answer);
        insert(&world, 4, "kind, max_attempts", "'mail', 1");

        tick_and_cancel(&world);

        assert_eq!((count(&world, "succeeded"), sizes.take()), (json!(3), vec![4]), "{ms} ms");
        assert!(!sent(&world).contains(&2));
    }
}

#[test]
fn losing_every_job_stops_the_handler() {
    let (world, _) = mailing(10, 50_000, one_each);
    insert(&world, 3, "kind", "'mail'");
    let run = world.spawn_tick();
    world.advance(100);

    world.sql("DELETE FROM d1q_jobs");
    world.advance(1000);

    assert_eq!(world.finish(&run).unwrap().unwrap().lost_leases, 3);
    assert!(world.now() < crate::support::START_MS + 2000);
}

#[test]
fn shared_effects_commit_with_all_or_none_so_the_others_run_again() {
    for ms in QUICK_AND_SLOW {
        let (world, sizes) = mailing(10, ms, one_for_all);
        insert(&world, 4, "kind", "'mail'");

        tick_and_cancel(&world);

        assert_eq!((sent(&world), sizes.take()), (vec![1, 3, 4], vec![4, 3]), "{ms} ms");
        assert_eq!(world.job(1)["attempts"], 1);
        assert!(text(&world, 1, "history").contains("another job of its batch"));
    }
}

#[test]
fn those_with_one_attempt_end_unknown_instead() {
    for ms in QUICK_AND_SLOW {
        let (world, sizes) = mailing(10, ms, one_for_all);
        insert(&world, 4, "kind, max_attempts", "'mail', iif(i = 4, 2, 1)");

        tick_and_cancel(&world);

        assert_eq!((sent(&world), sizes.take(), count(&world, "unknown")), (vec![4], vec![4, 1], json!(2)), "{ms} ms");
    }
}

#[test]
fn shared_effects_that_are_refused_fail_their_batch_and_no_other() {
    let (world, _) = mailing(3, 10, one_for_all);
    world.sql("CREATE UNIQUE INDEX once ON sent (job)");
    world.sql("INSERT INTO sent VALUES (5)");
    insert(&world, 9, "kind", "'mail'");

    assert_eq!((world.tick().unwrap().failed, sent(&world)), (3, vec![1, 2, 3, 5, 7, 8, 9]));
}

#[test]
fn a_failed_batch_has_on_failure_for_each_job_and_is_not_claimed_over_and_over() {
    let (world, _) = mailing(100, 0, |_| Outcome::Err(Failure::fatal("down")).into());
    let note = async |job: Job<Mail>, _| {
        job.sleep(Duration::from_millis(500)).await;
        Ok(send(Done::new(), &job))
    };
    world.register(move |queue| queue.on_failure("mail", note));
    insert(&world, 200, "kind", "'mail'");

    let report = world.tick().unwrap();

    assert_eq!(sent(&world), Vec::from_iter(1..=200));
    assert!(report.handed_back <= 400, "{report:?}");
}

#[test]
fn a_size_out_of_range_is_refused_by_name() {
    for size in [0, 1001] {
        assert!(mailing(size, 0, no_effects).0.tick().unwrap_err().to_string().contains("batch size of kind \"mail\""));
    }
}

#[test]
fn every_job_of_the_largest_batch_gets_the_longest_progress() {
    fn quotes(last: char) -> String {
        format!("{}{last}", "\"".repeat(990))
    }
    let world = World::new();
    world.set("D1Q_PLAN", "paid").register(|queue| {
        queue.handle_batch("mail", 1000, async |jobs: Vec<Job<Mail>>| {
            jobs.iter().for_each(|job| job.progress(&quotes('a')).unwrap());
            jobs[0].sleep(Duration::from_secs(20)).await;
            jobs.iter().for_each(|job| job.progress(&quotes('b')).unwrap());
            no_effects(&jobs)
        })
    });
    insert(&world, 1000, "kind", "'mail'");
    let told =
        |last| world.value(&format!("SELECT count(*) FROM d1q_jobs WHERE progress ->> '$' = '{}'", quotes(last)));

    let run = world.spawn_tick();
    world.advance(10_000);
    assert_eq!(told('a'), 1000);
    world.finish(&run).unwrap().unwrap();

    assert_eq!(told('b'), 1000);
}

#[test]
fn a_shared_checkpoint_that_is_too_long_names_its_own_limit() {
    let (world, _) =
        mailing(10, 0, |jobs| Outcome::Ok(send(Done::continue_from(&"x".repeat(40_000)), &jobs[0])).into());
    insert(&world, 10, "kind", "'mail'");

    world.tick().unwrap();

    let error = world.value("SELECT group_concat(DISTINCT error) FROM d1q_jobs WHERE state = 'failed'");
    assert_eq!(error, "a checkpoint that 10 jobs share with effects must be at most 30000 bytes");
}

#[test]
fn thousands_of_results_that_end_together_fit_in_a_parameter() {
    let world = World::new();
    world.register(|queue| {
        queue.handle_batch(d1q::Kind::new("mail").fetches(0), 1000, async |jobs: Vec<Job<Mail>>| {
            jobs[0].sleep(Duration::from_secs(20)).await;
            // Each result differs from its neighbour's, and doubles when it is escaped.
            let done = |job: &Job<Mail>| match job.id() % 6 {
                turn @ (0 | 3) => send(Done::new().result(&format!("{turn}{}", "\\".repeat(98))), job),
                turn => Done::new().result(&format!("{turn}{}", "\\".repeat(48))),
            };
            jobs.iter().map(|job| Ok(done(job))).collect::<Vec<Outcome>>()
        })
    });
    world.set("D1Q_PLAN", "paid").set("D1Q_DATABASE_SHARE", 1).sql("CREATE TABLE sent (job INTEGER)");
    world.set("D1Q_CONCURRENCY", 8).set("D1Q_LEASE_MS", 200_000).sql(
        "WITH RECURSIVE n (value) AS (SELECT 0 UNION ALL SELECT value + 1 FROM n LIMIT 8000)
        INSERT INTO d1q_jobs (id, kind, claim_token) SELECT 1000000000000000 + value, 'mail', 1000000 FROM n",
    );
    // The first results are slow to land, so the rest gather behind them.
    world.fault_once("INSERT INTO sent", Delivery::Slow { there_ms: 5000, back_ms: 0 });
    let refusals = Rc::new(RefCell::new(Vec::new()));
    let seen = refusals.clone();
    world.after_batch(move |_, reply| seen.borrow_mut().extend(reply.as_ref().err().cloned()));

    assert_eq!(world.tick().unwrap().succeeded, 8000);

    assert_eq!(refusals.take(), [""; 0]);
}
