//! A user's test on `d1q::sqlite`, with its real clock and an ordinary executor.

use std::time::Duration;

use d1q::{Done, Error, Failure, Job, JobState, NewJob, Schedule, enqueue, sql, sqlite::Sqlite};
use futures::executor::block_on;
use serde_json::{Value, json};

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn a_bad_effect_fails_its_job_at_once_and_spares_its_neighbour() {
    let db = Sqlite::new().unwrap();
    db.migrate("CREATE TABLE seats (id INTEGER PRIMARY KEY); INSERT INTO seats VALUES (1)").unwrap();
    let queue = db.queue().unwrap().handle("write", async |job: Job<Value>| {
        Ok(Done::new().with(sql(job.payload["sql"].as_str().unwrap().to_owned()).expect_changes(1)))
    });
    let cases = [
        ("DELETE FROM seats WHERE id = 9", Some("changed 0 rows, not 1")),
        ("INSERT INTO seats VALUES (1)", Some("UNIQUE")),
        ("DELETE FROM nowhere", Some("no such table")),
        ("INSERT INTO seats VALUES (2)", None),
    ];
    let added = cases.map(|(text, _)| block_on(queue.add(NewJob::new("write", &json!({ "sql": text })))).unwrap());

    let report = block_on(queue.drain()).unwrap();

    assert_eq!((report.failed, report.succeeded, report.retried), (3, 1, 0));
    for (job, (_, cause)) in added.iter().zip(cases) {
        let error = block_on(queue.get(job)).unwrap().unwrap().error;
        assert!(cause.map_or(error.is_none(), |cause| error.as_ref().unwrap().contains(cause)), "{error:?}");
    }
}

#[test]
fn a_drain_skips_backoffs_and_the_sleeps_of_steps_and_keeps_the_log() {
    let db = Sqlite::new().unwrap();
    let queue = db.queue_with(&[("D1Q_BACKOFF_MS", "3600000")]).unwrap().handle("slow", async |job: Job<()>| {
        job.sleep(Duration::from_millis(5)).await;
        job.step("wait").sleep(HOUR).await?;
        if job.attempt() == 1 { Err(Failure::retry("not yet")) } else { Ok(Done::new()) }
    });
    db.execute(&[enqueue(NewJob::new("slow", &()))]).unwrap();

    block_on(queue.drain()).unwrap();

    assert_eq!(block_on(queue.get(1)).unwrap().unwrap().state, JobState::Succeeded);
    assert!(db.log().iter().any(|line| line["event"] == "handler_threw" && line["error"] == "not yet"));
}

#[test]
fn a_schedule_fires_once_the_clock_is_put_forward() {
    let db = Sqlite::new().unwrap();
    let queue = db.queue().unwrap().handle("sweep", async |_: Job<()>| Ok(Done::new()));
    let queue = queue.schedule(Schedule::new("yearly", "0 0 1 1 *", "sweep", &()));
    assert_eq!(block_on(queue.drain()).unwrap().succeeded, 0);

    db.advance(366 * 24 * HOUR);

    assert_eq!(block_on(queue.drain()).unwrap().succeeded, 1);
}

#[test]
fn a_mistake_in_a_test_is_named_and_a_failed_batch_leaves_nothing() {
    let db = Sqlite::new().unwrap();
    let error = |error: Error| error.to_string();

    assert!(error(db.queue_with(&[("D1Q_PLAN", "gold")]).unwrap_err()).contains("D1Q_PLAN"));
    assert!(error(db.migrate("CREATE TABEL t").unwrap_err()).contains("TABEL"));
    assert!(error(db.execute(&[sql("DELETE FROM d1q_jobs").expect_changes(1)]).unwrap_err()).contains("use `once`"));
    assert!(error(db.execute(&[sql("SELECT ?").bind(u64::MAX)]).unwrap_err()).contains("params[0]"));
    assert!(error(db.query::<u8>(sql("SELECT 1")).unwrap_err()).contains("a row does not fit"));
    assert!(
        error(db.execute(&[enqueue(NewJob::new("a", &())), sql("DELETE FROM t")]).unwrap_err()).contains("no such")
    );
    assert_eq!(db.query::<Value>(sql("SELECT id FROM d1q_jobs")), Ok(Vec::new()));
    let unmigrated = Sqlite::empty().unwrap().queue().unwrap();
    assert_eq!(block_on(unmigrated.drain()).unwrap_err(), Error::SchemaBehind("0001_d1q.sql".into()));
}
