//! A handler tested alone, through `d1q::testing`.

use std::{future::ready, time::Duration};

use d1q::{Done, Failure, Job, NewJob, sql, testing::TestJob};
use futures::executor::block_on;
use serde_json::{Value as Json, json};

#[test]
fn a_handler_sees_what_its_test_job_was_given_and_sleeps_at_once() {
    let job = TestJob::new(&json!({ "a": 1 })).id(7).queue("mail").idempotency_key("key").claim_token(4).attempt(3);
    let job =
        job.max_attempts(5).after_group("group").slot(60_000).checkpoint(&"page").time_left(Duration::from_secs(9));
    let job: Job<Json> = job.build().unwrap();
    block_on(job.sleep(Duration::from_secs(4)));

    assert_eq!((job.id(), job.queue(), job.idempotency_key(), job.claim_token()), (7, "mail", "key", 4));
    assert_eq!((job.attempt(), job.max_attempts(), job.after_group(), job.slot()), (3, 5, Some("group"), Some(60_000)));
    assert_eq!((job.raw_payload(), job.checkpoint()), (r#"{"a":1}"#, Ok(Some(json!("page")))));
    assert_eq!(job.time_left(), Duration::from_secs(5));
}

#[test]
fn a_test_reads_all_that_a_handler_would_commit() {
    let (effect, delay) = (sql("DELETE FROM carts WHERE id = ?").bind(7), Duration::from_secs(1));
    let child = NewJob::new("mail", &json!({ "to": "ada" })).priority(2);
    let done = Done::continue_from(&2).after(delay).result(&"ok").with(effect.clone()).enqueue(child);

    let commit = block_on(TestJob::new(&json!({})).run(|_: Job<Json>| ready(Ok(done.clone())))).unwrap();

    assert_eq!((commit.result, commit.checkpoint), (Some(json!("ok")), Some(json!(2))));
    assert_eq!((commit.delay, commit.effects), (delay, vec![effect]));
    let [child] = &commit.children[..] else { panic!("{:?}", commit.children) };
    assert_eq!(
        (&*child.kind, &child.payload, &child.columns["priority"]),
        ("mail", &json!({ "to": "ada" }), &json!(2))
    );
}

#[test]
fn a_payload_or_an_effect_that_would_fail_in_a_run_fails_in_a_test() {
    #[derive(serde::Deserialize)]
    struct Order {
        id: u64,
    }
    let handler = |job: Job<Order>| ready(Ok(Done::new().with(sql("SELECT ?").bind(job.payload.id))));

    for (id, problem) in [(json!("seven"), "payload: id"), (json!(u64::MAX), "statements[0]: params[0]")] {
        let failure = block_on(TestJob::new(&json!({ "id": id })).run(handler)).unwrap_err();
        assert!(matches!(&failure, Failure::Fatal(error) if error.starts_with(problem)), "{failure:?}");
    }
}

#[test]
fn a_test_gives_meta_and_reads_the_latest_progress() {
    let job = TestJob::new(&json!({})).kind("export").meta(&json!({ "trace": "t" }));
    let progress = job.progress();
    assert_eq!(progress.latest(), None);

    let export = async |job: Job<Json>| {
        job.progress(&1)?;
        job.progress(&(job.kind(), job.raw_meta()))?;
        Ok(Done::new())
    };
    block_on(job.run(export)).unwrap();

    assert_eq!(progress.latest(), Some(json!(["export", r#"{"trace":"t"}"#])));
}

#[test]
fn a_test_batch_fails_a_misfit_alone_and_gives_shared_effects_once() {
    let run = |done: Done| {
        let jobs = [json!("one"), json!(2), json!(3)].map(|payload| TestJob::new(&payload));
        block_on(TestJob::run_batch(jobs, async |jobs: Vec<Job<u32>>| d1q::Outcome::Ok(done.result(&jobs.len()))))
    };

    let commits = run(Done::new().with(sql("SELECT 1")));
    let [Err(Failure::Fatal(_)), Ok(first), Ok(second)] = &commits[..] else { panic!("{commits:?}") };
    assert_eq!((first.effects.len(), second.effects.len(), &second.result), (1, 0, &Some(json!(2))));

    let both_keys = NewJob::new("mail", &json!({})).debounce_key("d").idempotency_key("i");
    for commit in &run(Done::new().enqueue(both_keys))[1..] {
        assert!(matches!(commit, Err(Failure::Fatal(error)) if error.contains("both a debounce key")), "{commit:?}");
    }
}

#[test]
fn a_test_tells_on_failure_how_its_job_ends() {
    let echo = async |_: Job<Json>, why: d1q::JobFailure| Ok(Done::new().result(&(why.state, why.error)));

    let commit = block_on(TestJob::new(&json!({})).run_on_failure(Failure::unknown("maybe"), echo)).unwrap();

    assert_eq!(commit.result, Some(json!(["unknown", "maybe"])));
}

#[test]
fn a_test_job_runs_steps_with_the_events_and_children_that_it_is_given() {
    async fn publish(job: d1q::Job<serde_json::Value>) -> d1q::Outcome {
        let square: i64 = job.step("square").call(crate::jobs::job("square")).await?;
        job.step("embargo").sleep(crate::stepping::HOUR).await?;
        let by: Option<String> = job.step("approval").wait_for_event().await?;
        job.step("save").commit::<i64, _>(async |_| Ok(crate::stepping::effect(square))).await?;
        crate::stepping::result(by)
    }
    let with_child = || TestJob::new(&json!({})).child("square", |_| Ok(json!(9)));
    let approved = with_child().event("approval", &"ada");
    let steps = approved.steps();

    assert_eq!(block_on(approved.run(publish)).unwrap().result, Some(json!("ada")));
    assert_eq!(steps.all()[3].effects[0].params(), [9.into()]);
    assert!(format!("{:?}", block_on(with_child().run(publish))).contains("approval\\\": it would wait for ever"));
}
