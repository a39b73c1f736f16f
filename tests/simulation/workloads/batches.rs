//! A batch handler. It takes as long as its slowest job, and any one of them can hang it or kill its run.

use std::rc::Rc;

use d1q::{Done, Job, NewJob, Outcome, Outcomes, enqueue_all, sql};
use futures::future::{join_all, try_join_all};

use super::{
    Workload,
    handler::{Act, INSIDE, Payload, begin, conclude, request, toil},
};
use crate::{
    record::{Ending, Role, Writes},
    storm::Scene,
    witness::{Started, Witness},
};

/// Cancels one job of a slow batch that will have shared effects. Chance alone seldom does.
pub struct Spoiler;

impl Workload for Spoiler {
    fn act(&self, scene: &mut Scene) {
        let job = NewJob::new(INSIDE, &Payload::new(Act::Write, scene.setup.lease_ms)).max_attempts(2).priority(2);
        scene.enqueue("users: enqueues", 2, &enqueue_all([job.clone(), job]));
        scene.start_any_run();
        let last = *scene.witness.record().state.jobs.keys().last().unwrap();
        let ms = scene.random.u64(..scene.setup.lease_ms);
        scene.world.advance(ms);
        scene.cancel(last);
    }
}

pub async fn work(witness: Rc<Witness>, run: usize, jobs: Vec<Job<Payload>>, works_outside: bool) -> Outcomes {
    let (first, counter) = {
        let record = witness.record();
        (record.attempts.len(), record.state.counter)
    };
    let role = |place| if place == 0 { Role::First } else { Role::Joins(first) };
    let start = |(place, job)| begin(&witness, run, job, works_outside, role(place));
    let mut attempts: Vec<_> = jobs.iter().enumerate().map(start).collect();
    if jobs.len() > 1 {
        witness.record().count("batches of several jobs");
    }
    if let Err(failure) = try_join_all(jobs.iter().map(|job| request(&witness, job, first, None))).await {
        attempts.into_iter().for_each(|attempt| attempt.end(Ending::Fatal));
        return Outcome::Err(failure).into();
    }
    join_all(jobs.iter().zip(&attempts).map(|(job, attempt)| toil(&witness, job, attempt))).await;

    let doing = |act| jobs.iter().position(|job| job.payload.act == act);
    if let Some(killer) = doing(Act::KillRun) {
        attempts.remove(killer).kill_run()
    }
    if doing(Act::Hang).is_some() {
        return std::future::pending().await;
    }
    if jobs.len() > 1 && jobs.iter().all(|job| matches!(job.payload.act, Act::Write | Act::Succeed)) {
        witness.record().count("batches with shared effects");
        return share(first, attempts).into();
    }
    let outcomes = jobs.iter().zip(attempts).map(|(job, attempt)| {
        let (ending, outcome) = conclude(job, attempt.number, counter);
        attempt.end(ending);
        outcome
    });
    Vec::from_iter(outcomes).into()
}

/// One outcome for all, with an effect for each.
fn share(first: usize, attempts: Vec<Started>) -> Outcome {
    Ok(attempts.into_iter().fold(Done::new().result(&first), |done, attempt| {
        let effect = sql("INSERT INTO effects VALUES (?)").bind(attempt.number);
        attempt.end(Ending::Done(Writes { effects: 1, are_shared: true, ..Writes::default() }));
        done.with(effect)
    }))
}
