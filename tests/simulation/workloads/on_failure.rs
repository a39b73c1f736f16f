//! An `on_failure` that does whatever its job's payload says.

use std::{rc::Rc, time::Duration};

use d1q::{Done, Failure, Job, Outcome, sql};

use super::handler::{Act, Payload, begin, request};
use crate::{
    record::{Ending, Role, Writes},
    witness::Witness,
};

pub async fn work(witness: Rc<Witness>, run: usize, job: Job<Payload>, works_outside: bool) -> Outcome {
    let attempt = begin(&witness, run, &job, works_outside, Role::OnFailure);
    witness.record().count("attempts at onFailure");
    if let Err(failure) = request(&witness, &job, attempt.number, None).await {
        attempt.end(Ending::Fatal);
        return Err(failure);
    }
    job.sleep(Duration::from_millis(job.payload.ms)).await;
    let done = Done::new().with(sql("INSERT INTO failures VALUES (?)").bind(attempt.number));
    let (ending, outcome) = match job.payload.on_failure {
        Some(Act::Hang) => std::future::pending().await,
        Some(Act::KillRun) => attempt.kill_run(),
        Some(Act::BadSql) => (Ending::Spoiled, Ok(done.with(sql("DELETE FROM overloaded")))),
        Some(Act::RetryAlways) => (Ending::Retry, Err(Failure::retry("so does its onFailure"))),
        _ => (Ending::Done(Writes::default()), Ok(done)),
    };
    attempt.end(ending);
    outcome
}
