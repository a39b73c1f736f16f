//! The handler that does whatever its payload says.

use std::{rc::Rc, time::Duration};

use d1q::{Done, Failure, Job, Kind, NewJob, Outcome, Queue, sql};
use serde::{Deserialize, Serialize};

use super::{
    batches, on_failure,
    steps::{player, script::Script},
};
use crate::{
    chaos::network::UNSENDABLE,
    record::{Ending, Record, Role, Writes},
    requests::{Client, Requests, Tab},
    witness::{Started, Witness},
};

/// It declares the calls and fetches that the seed gives it, if any.
pub const OUTSIDE: &str = "outside";
/// It is `database_only`.
pub const INSIDE: &str = "inside";
pub const UNHANDLED: &str = "unhandled";
pub const PAGES: u32 = 2;
pub const PROGRESS_STEPS: u64 = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Payload {
    pub act: Act,
    /// How long it works first.
    pub ms: u64,
    /// What it makes before that, or else each of its steps does. So does its `on_failure`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<Requests>,
    /// If it is stopped, it goes on until this long after it began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deaf_ms: Option<u64>,
    /// What its `on_failure` does, if not `Write`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<Act>,
    /// For a child: the key of the job that enqueued it, and at which page and place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// Its steps, in place of its act.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<Script>,
}

impl Payload {
    pub fn new(act: Act, ms: u64) -> Self {
        Self { act, ms, requests: None, deaf_ms: None, on_failure: None, parent: None, script: None }
    }

    pub fn of_script(script: Script) -> Self {
        Self { script: Some(script), ..Self::new(Act::Succeed, 0) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Act {
    Succeed,
    Write,
    /// Reads the counter as it starts, and updates it with `expect_changes`.
    Increment,
    EnqueueChild,
    /// Commits [`PAGES`] pages, each with a checkpoint, and then does as `Write`. It fails once, after the first.
    Page,
    /// The same pages, each with a child, and no failure.
    PageWithChild,
    BadSql,
    BreakConstraint,
    Unsendable,
    RetryOnce,
    RetryAlways,
    Fail,
    AdmitUnknown,
    Hang,
    KillRun,
}

pub fn register(queue: Queue, witness: &Rc<Witness>, run: usize) -> Queue {
    let setup = witness.record().setup;
    let timeout = Duration::from_millis(setup.timeout_ms());
    let outside = match setup.outside.declared {
        Some((calls, fetches)) => Kind::new(OUTSIDE).calls(calls).fetches(fetches),
        None => Kind::new(OUTSIDE),
    };
    let outside = if setup.outside.wakes { outside } else { outside.without_wake() };
    let kinds = [(outside, true), (Kind::new(INSIDE).database_only().calls(0), false)];
    kinds.into_iter().fold(queue, |queue, (kind, works_outside)| {
        let (kind, [alone, together, failing]) = (kind.timeout(timeout), [(); 3].map(|()| witness.clone()));
        let queue = match setup.has_on_failure {
            true => {
                queue.on_failure(kind.clone(), move |job, _| on_failure::work(failing.clone(), run, job, works_outside))
            }
            false => queue,
        };
        match setup.batch_size {
            1 => queue.handle(kind, move |job| work(alone.clone(), run, job, works_outside)),
            size => {
                queue.handle_batch(kind, size, move |jobs| batches::work(together.clone(), run, jobs, works_outside))
            }
        }
    })
}

/// Records a start, and the calls and fetches that its handler declares.
pub fn begin(witness: &Rc<Witness>, run: usize, job: &Job<Payload>, works_outside: bool, role: Role) -> Started {
    if works_outside && !matches!(role, Role::Joins(_)) {
        charge(&witness.record(), run);
    }
    let mut attempt = witness.started(run, job, works_outside, role);
    if let Some(ms) = job.payload.deaf_ms {
        attempt.ignore_stop(job, ms);
    }
    attempt
}

pub fn charge(record: &Record, run: usize) {
    let (calls, fetches) = record.setup.outside.declared.unwrap_or_default();
    record.runs[&run].subrequests.count(calls, fetches);
}

/// Makes the job's requests for `attempt`, or for a step of it that has `own_tab`.
pub async fn request(
    witness: &Witness,
    job: &Job<Payload>,
    attempt: usize,
    own_tab: Option<Rc<Tab>>,
) -> Result<(), Failure> {
    let Some(requests) = job.payload.requests.filter(|_| job.kind() == OUTSIDE) else { return Ok(()) };
    let (tab, subrequests) = {
        let record = witness.record();
        let attempt = &record.attempts[attempt];
        (own_tab.unwrap_or_else(|| attempt.tab.clone()), record.runs[&attempt.run].subrequests.clone())
    };
    let executor = &witness.executor;
    requests.make(Client { account: job.account(), tab: &tab, subrequests: &subrequests, executor }).await
}

/// Lets the job's time pass, in steps that it reports if the seed says so.
pub async fn toil(witness: &Witness, job: &Job<Payload>, attempt: &Started) {
    let steps = if witness.record().setup.reports_progress { PROGRESS_STEPS } else { 1 };
    for step in 1..=steps {
        if job.payload.ms >= steps {
            job.sleep(Duration::from_millis(job.payload.ms / steps)).await;
        }
        if steps > 1 {
            job.progress(&(attempt.number, step)).unwrap();
        }
    }
}

async fn work(witness: Rc<Witness>, run: usize, job: Job<Payload>, works_outside: bool) -> Outcome {
    let counter = witness.record().state.counter;
    let attempt = begin(&witness, run, &job, works_outside, Role::First);
    if job.payload.script.is_none()
        && let Err(failure) = request(&witness, &job, attempt.number, None).await
    {
        attempt.end(Ending::Fatal);
        return Err(failure);
    }
    toil(&witness, &job, &attempt).await;
    match job.payload.act {
        _ if job.payload.script.is_some() => player::play(&witness, &job, attempt, works_outside).await,
        Act::Hang => std::future::pending().await,
        Act::KillRun => attempt.kill_run(),
        _ => {
            let (ending, outcome) = conclude(&job, attempt.number, counter);
            attempt.end(ending);
            outcome
        }
    }
}

pub fn conclude(job: &Job<Payload>, attempt: usize, counter: i64) -> (Ending, Outcome) {
    let effect = || sql("INSERT INTO effects VALUES (?)").bind(attempt);
    let (plain, error) = (Done::new().result(&attempt), format!("attempt {attempt} says so"));
    let done = plain.clone().with(effect());
    let writes = Writes { effects: 1, ..Writes::default() };
    let page = job.checkpoint().unwrap().unwrap_or(0);
    let with_children = |count: usize, done: Done, writes: Writes| {
        let children: Vec<_> = (0..count).map(|place| format!("{} {page} {place}", job.idempotency_key())).collect();
        let child =
            |name: &String| NewJob::new(INSIDE, &Payload { parent: Some(name.clone()), ..Payload::new(Act::Write, 0) });
        let done = children.iter().map(child).fold(done, Done::enqueue);
        (Ending::Done(Writes { children, ..writes }), Ok(done))
    };
    match job.payload.act {
        Act::Succeed => (Ending::Done(Writes::default()), Ok(plain)),
        Act::Increment => {
            let increment = sql("UPDATE counter SET version = version + 1 WHERE version = ?").bind(counter);
            (Ending::Done(Writes { counter: Some(counter), ..writes }), Ok(done.with(increment.expect_changes(1))))
        }
        Act::EnqueueChild => with_children(1 + usize::from(job.payload.ms % 2 == 1), done, writes),
        Act::Page if page == 1 && job.attempt() == 1 => (Ending::Retry, Err(Failure::retry(error))),
        act @ (Act::Page | Act::PageWithChild) if page < PAGES => {
            let write = sql("INSERT INTO pages VALUES (?, ?)").bind(job.idempotency_key()).bind(page);
            let done = Done::continue_from(&(page + 1)).with(effect()).with(write);
            with_children((act == Act::PageWithChild).into(), done, Writes { page: Some(page), ..writes })
        }
        Act::BadSql => (Ending::Spoiled, Ok(done.with(sql("DELETE FROM overloaded")))),
        Act::BreakConstraint => (Ending::Spoiled, Ok(done.with(sql("INSERT INTO effects VALUES (NULL)")))),
        Act::Unsendable => (Ending::Spoiled, Ok(done.with(sql(UNSENDABLE)))),
        Act::RetryOnce if job.attempt() == 1 => (Ending::Retry, Err(Failure::retry_after(Duration::ZERO, error))),
        Act::RetryAlways => (Ending::Retry, Err(Failure::retry(error))),
        Act::Fail => (Ending::Fatal, Err(Failure::fatal(error))),
        Act::AdmitUnknown => (Ending::Unknown, Err(Failure::unknown(error))),
        _ => (Ending::Done(Writes { effects: 2, ..writes }), Ok(done.with(effect().expect_changes(1)))),
    }
}
