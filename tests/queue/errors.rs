//! What becomes of the errors that a handler returns.

use std::{error::Error, io, sync::Mutex};

use anyhow::Context;
use d1q::{Classify, Done, Failure, Job, Outcome, classified, testing::TestJob};
use futures::executor::block_on;
use serde_json::json;

use crate::{
    jobs::{job, text},
    support::World,
};

#[derive(Debug, thiserror::Error)]
enum MailError {
    #[error("the mailer did not answer")]
    Silent(#[from] io::Error),
    #[error("it bounced")]
    Bounced(#[source] io::Error),
    #[error("quoted: {0}")]
    Quoting(#[source] Box<MailError>),
}

impl Classify for MailError {
    fn classify(&self, message: String) -> Failure {
        if matches!(self, Self::Bounced(_)) { Failure::fatal(message) } else { Failure::retry(message) }
    }
}

fn through_question_mark<E>(error: E) -> Failure
where
    Failure: From<E>,
{
    let handler = || -> Outcome { Err(error)? };
    handler().unwrap_err()
}

#[test]
fn any_error_is_a_retry_with_each_of_its_causes_once() {
    let silent = || MailError::from(io::Error::other("reset"));
    let boxed: Box<dyn Error> = silent().into();
    let chain = "the mailer did not answer: reset";

    for failure in [through_question_mark(silent()), through_question_mark(boxed)] {
        assert_eq!(failure, Failure::retry(chain));
    }
    let with_context = Err::<(), _>(silent()).context("welcoming ada").unwrap_err();
    assert_eq!(through_question_mark(with_context), Failure::retry(format!("welcoming ada: {chain}")));
    assert_eq!(through_question_mark(MailError::Quoting(silent().into())), Failure::retry(format!("quoted: {chain}")));
    assert_eq!(through_question_mark("plain text"), Failure::retry("plain text"));
}

#[test]
fn an_error_that_borrows_or_is_its_own_source_is_a_retry_too() {
    #[derive(Debug)]
    struct Circle;
    impl std::fmt::Display for Circle {
        fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("round")
        }
    }
    impl Error for Circle {
        fn source(&self) -> Option<&(dyn Error + 'static)> {
            Some(self)
        }
    }
    let lock = Mutex::new(());
    let _held = lock.lock();

    assert_eq!(through_question_mark(Circle), Failure::retry("round"));
    assert!(matches!(through_question_mark(lock.try_lock().unwrap_err()), Failure::Retry { .. }));
}

#[test]
fn a_type_that_is_no_error_is_classified_by_its_own_conversion() {
    struct Declined;
    impl From<Declined> for Failure {
        fn from(_: Declined) -> Self {
            Self::fatal("declined")
        }
    }

    assert_eq!(through_question_mark(Declined), Failure::fatal("declined"));
}

#[test]
fn an_own_error_is_classified_alike_in_a_handler_a_batch_and_a_step() {
    async fn bounce<A, T>(_: A) -> Result<T, MailError> {
        Err(MailError::Bounced(io::Error::other("550")))
    }
    let world = World::new();
    world.set("D1Q_PLAN", "paid").register(|queue| {
        queue
            .handle("one", classified(bounce::<Job<()>, _>))
            .handle_batch("batch", 2, classified(bounce::<Vec<Job<()>>, Done>))
            .handle("step", async |job: Job<()>| job.step("send").run(classified(bounce)).await.map(|()| Done::new()))
            .handle("silent", classified(async |_: Job<()>| Err(MailError::Silent(io::Error::other("reset")))))
    });
    let [one, batch, step, silent] = ["one", "batch", "step", "silent"].map(|kind| world.enqueue(job(kind)));

    world.wake().unwrap();

    for id in [one, batch, step] {
        assert_eq!(text(&world, id, "state"), "failed");
        assert!(text(&world, id, "error").ends_with("it bounced: 550"), "{}", world.job(id));
    }
    assert_eq!(text(&world, silent, "state"), "pending");
    assert_eq!(text(&world, silent, "error"), "the mailer did not answer: reset");
    let tested = block_on(TestJob::new(&()).run(classified(bounce::<Job<()>, _>)));
    assert_eq!(tested, Err(Failure::fatal("it bounced: 550")));
}

fn world_that_retries() -> World {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_BACKOFF_MS", 3_600_000);
    world.handle("mail", async |_: Job<()>| Err(Failure::retry("down")));
    world.handle("steps", async |job: Job<()>| {
        job.step("send").execute(async |_| Err(Failure::retry("step down"))).await.map(|()| Done::new())
    });
    world
}

fn line(job: i64, kind: &str, error: &str) -> serde_json::Value {
    json!({ "event": "handler_threw", "job": job, "kind": kind, "attempt": 1, "error": error })
}

#[test]
fn a_retried_error_is_logged_up_to_ten_times_for_a_kind_in_a_run() {
    let world = world_that_retries();
    let mails = [(); 12].map(|()| world.enqueue(job("mail")));
    let steps = world.enqueue(job("steps"));

    world.wake().unwrap();

    let (mail, others): (Vec<_>, Vec<_>) =
        world.logged("handler_threw").into_iter().partition(|it| it["kind"] == "mail");
    assert_eq!((mail.len(), &mail[0]), (10, &line(mails[0], "mail", "down")));
    assert_eq!(others, [line(steps, "steps", "step down")]);
}

#[test]
fn a_batch_logs_only_its_retries_and_a_shared_one_once() {
    let world = world_that_retries();
    world.register(|queue| {
        let each = async |_: Vec<Job<()>>| vec![Err(Failure::fatal("never")), Err(Failure::retry("later"))];
        let all = async |_: Vec<Job<()>>| Outcome::Err(Failure::retry("down"));
        queue.handle_batch("each", 2, each).handle_batch("all", 2, all)
    });
    let [_, later, first, _] = ["each", "each", "all", "all"].map(|kind| world.enqueue(job(kind)));

    world.wake().unwrap();

    let mut lines = world.logged("handler_threw");
    lines.sort_by_key(|line| line["job"].as_i64());
    assert_eq!(lines, [line(later, "each", "later"), line(first, "all", "down")]);
}

#[test]
fn with_around_only_the_errors_of_steps_are_logged() {
    let world = world_that_retries();
    world.register(|queue| queue.around(async |_, next| next.await));
    let [mail, steps] = ["mail", "steps"].map(|kind| world.enqueue(job(kind)));

    world.wake().unwrap();

    assert_eq!(text(&world, mail, "error"), "down");
    assert_eq!(world.logged("handler_threw"), [line(steps, "steps", "step down")]);
}
