//! The simulator is only as good as the faults that its world really delivers.

use d1q::{
    NewJob, Plan, Runtime,
    db::{Database, Fault},
    meter::Destination,
    sql,
};
use serde_json::json;

use crate::{
    subrequests::{Binding, Subrequests},
    support::{Delivery, START_MS, World, errors},
};

fn sleep_job(ms: u64) -> NewJob {
    NewJob::new("sleep", &json!({ "ms": ms }))
}

#[test]
fn a_killed_run_holds_its_job_until_the_virtual_lease_ends() {
    let world = World::new();
    world.set("D1Q_LEASE_MS", 1000);
    let id = world.enqueue(sleep_job(5000));
    let first = world.spawn_tick();
    world.advance(100);
    first.kill();
    assert_eq!(world.tick().unwrap().claimed, 0);
    world.advance(1000);
    assert_eq!(world.tick().unwrap().reclaimed, 1);
    assert_eq!(world.job(id)["state"], "succeeded");
    assert_eq!(world.job(id)["created_at"], START_MS);
}

#[test]
fn a_late_call_lands_after_its_caller_got_an_error() {
    let world = World::new();
    world.sql("CREATE TABLE t (n)");
    world.script([Delivery::Late { error: errors::CONNECTION_LOST, after_ms: 50 }]);
    let host = world.host();
    let call = world.spawn(async move { host.batch(&[sql("INSERT INTO t VALUES (?)").bind(1)]).await });
    assert_eq!(world.finish(&call).unwrap().unwrap_err(), errors::CONNECTION_LOST);
    assert_eq!(world.value("SELECT count(*) FROM t"), 0);
    world.advance(50);
    assert_eq!(world.value("SELECT typeof(n) FROM t"), "real");
}

#[test]
fn a_batch_takes_the_time_that_it_reports_and_holds_up_the_next() {
    let world = World::new();
    world.sql("CREATE TABLE t (n)");
    world.server.row_ms.set(10.0);
    let calls = [world.host(), world.host()]
        .map(|host| world.spawn(async move { host.batch(&[sql("INSERT INTO t VALUES (1), (2)")]).await }));
    assert_eq!(calls.map(|call| world.finish(&call).unwrap().unwrap().duration_ms), [20.0, 20.0]);
    assert_eq!(world.now() - START_MS, 42);
}

#[test]
fn a_rejected_batch_is_undone_whole_and_reads_like_a_d1_error() {
    let world = World::new();
    let error = world.sqlite.batch(&[d1q::enqueue(sleep_job(0)), sql("INSERT INTO d1q_jobs (kind) VALUES ('')")]);
    assert_eq!(Fault::of(&error.unwrap_err()), Fault::Rejected);
    assert_eq!(world.value("SELECT count(*) FROM d1q_jobs"), 0);
}

#[test]
fn a_restore_rewinds_rows_and_ids() {
    let world = World::new();
    let first = world.enqueue(sleep_job(0));
    let (row, snapshot) = (world.job(first), world.snapshot());
    let second = world.enqueue(sleep_job(0));
    world.tick().unwrap();
    world.restore(&snapshot);
    assert_eq!(world.job(first), row);
    assert_eq!(world.enqueue(sleep_job(0)), second);
}

#[test]
fn a_clock_stands_still_while_its_invocation_computes_and_only_io_puts_it_right() {
    let world = World::new();
    let (host, executor) = (world.host(), world.executor.clone());
    let run = world.spawn(async move {
        executor.compute(500);
        let after_computing = host.now_ms();
        host.sleep(100).await;
        let after_a_timer = host.now_ms();
        host.batch(&[sql("SELECT 1")]).await.unwrap();
        [after_computing, after_a_timer, host.now_ms()].map(|now| now - START_MS)
    });
    assert_eq!((world.finish(&run), run.task.cpu.used_ms()), (Some([0, 100, 502]), 500));
}

#[test]
fn a_batch_queues_behind_six_fetches_and_that_is_noticed() {
    let (world, subrequests) = (World::new(), Subrequests::new(Plan::Free));
    let mut fetches = Vec::from_iter((0..6).map(|_| subrequests.join_line(Destination::Fetch)));
    let binding = Binding { subrequests: subrequests.clone(), database: world.host(), clock: world.clock.clone() };
    let call = world.spawn(async move { binding.batch(&[sql("SELECT 1")]).await });
    world.advance(1000);
    assert!(!call.has_ended() && subrequests.have_left_batches_a_connection().is_err());
    fetches.pop();
    assert!(world.finish(&call).unwrap().is_ok());
}
