//! Changes one job, unless it has changed since it was seen.

use serde::de::IgnoredAny;

use super::{
    job::{Job, JobRows},
    job_id,
    precondition::Precondition,
    wrong_state,
};
use crate::{
    Queue, Statement,
    admin::{Answer, Problem, Request, Response, calls},
    model::limits,
    store::{
        Batch, Query,
        edit::{self, Seen},
    },
};

/// The largest value, and room for the other fields.
pub const VALUE_BODY_BYTES: usize = limits::STEP_VALUE_BYTES + 10_000;

/// Release 0.2.0 stored no row for a repeatable step that ended unknown, and nor does a run that is just ending.
const UNRECORDED_STEP: &str = "the step in doubt has no row to settle, and the job's later steps have not run: \
    retry the job, which runs that step again under the same key";

/// What can be done to one job or to many.
#[derive(Clone, Copy)]
pub enum Change {
    Cancel,
    Retry,
}

impl Change {
    /// The write, if the state in which the jobs were seen allows it.
    pub(super) fn query(self, seen: Seen, is_bulk: bool) -> Result<Query<IgnoredAny>, Problem> {
        match (self, seen.state) {
            (Self::Cancel, "pending" | "failed" | "unknown") => Ok(edit::cancel_seen(seen)),
            (Self::Cancel, state) => Err(wrong_state(format!("a {state} job cannot be cancelled"))),
            (Self::Retry, "pending") => Ok(edit::retry_pending(seen, !is_bulk)),
            (Self::Retry, _) => Ok(edit::revive(seen, None)),
        }
    }
}

pub struct Write {
    /// It gives a row if it changed anything.
    query: Query<IgnoredAny>,
    then: Vec<Statement>,
    /// Why it does nothing to a job that is still as it was seen.
    refusal: &'static str,
    wakes: bool,
}

impl From<Query<IgnoredAny>> for Write {
    fn from(query: Query<IgnoredAny>) -> Self {
        Self { query, then: Vec::new(), refusal: "the job is running: cancel it first", wakes: false }
    }
}

pub async fn cancel(queue: &Queue, request: &Request, id: &str) -> Answer {
    change_as_seen(queue, request, id, &|_, seen| Ok(Change::Cancel.query(seen, false)?.into())).await
}

pub async fn retry(queue: &Queue, request: &Request, id: &str) -> Answer {
    let has_fields = !matches!(request.body.trim(), "" | "null");
    let fields = has_fields.then(|| request.fields()?.only(&["from"])).transpose()?;
    if fields.as_ref().is_some_and(|fields| fields.is_blank("from")) {
        return Err(Problem::invalid("from is blank: leave it out to go on where the job was"));
    }
    let from = fields.map(|fields| fields.text("from")).transpose()?.flatten();
    change_as_seen(queue, request, id, &|_, seen| match &from {
        Some(step) => Ok(edit::revive(seen, Some(step)).into()),
        None => Ok(Change::Retry.query(seen, false)?.into()),
    })
    .await
}

/// Records how an unknown job ended. If a step is what succeeded, the job's later steps have yet to run.
pub async fn resolve(queue: &Queue, request: &Request, id: &str) -> Answer {
    let fields = request.fields_up_to(VALUE_BODY_BYTES)?.only(&["state", "step", "value"])?;
    let ending = fields.word("state", "succeeded or failed", &[("succeeded", "succeeded"), ("failed", "failed")])?;
    let ending = ending.ok_or_else(|| Problem::invalid("state must be succeeded or failed"))?;
    let (named, value) =
        (fields.number("step", 0..=u32::MAX.into())?.map(|seq| seq as u32), request.exact_field("value")?);
    if value.is_some_and(|value| value.len() > limits::STEP_VALUE_BYTES) {
        return Err(Problem::invalid("value must be at most 1,000,000 bytes"));
    }
    change_as_seen(queue, request, id, &|job, seen| match (seen.state, ending) {
        ("unknown", "succeeded") if job.details.cause_seq.is_some() => {
            let (query, then) = edit::settle_step(seen, job.summary.id, named, value);
            let refusal = "step must be the seq of a step in doubt, unless the job has only one";
            Ok(Write { query, then, refusal, wakes: !queue.settings.paused })
        }
        ("unknown", "succeeded") if job.summary.blames_a_step() => Err(wrong_state(UNRECORDED_STEP.into())),
        ("unknown", _) if named.is_none() && value.is_none() => Ok(edit::resolve(seen, ending).into()),
        ("unknown", _) => Err(wrong_state("step and value are only for a step in doubt that has succeeded".into())),
        (state, _) => Err(wrong_state(format!("only an unknown job can be resolved, not a {state} one"))),
    })
    .await
}

/// Makes a write to one job, unless the job changes first.
pub async fn change_as_seen(
    queue: &Queue,
    request: &Request,
    id: &str,
    write: &dyn Fn(&Job, Seen) -> Result<Write, Problem>,
) -> Answer {
    let (id, expected) = (job_id(id)?, Precondition::of(request)?);
    let before = Job::read(queue, id).await?;
    let standing = |job: &Job| (job.summary.version, job.summary.state_name());
    let lost_race = |(version, state)| {
        let message = format!("the job has changed: it is now {state}, at version {version}");
        Problem::new(if expected.is_some() { 412 } else { 409 }, "changed", message)
    };
    let (version, state) = standing(&before);
    if expected.is_some_and(|expected| !expected.holds(version, state)) {
        return Err(lost_race((version, state)));
    }
    let Write { query, then, refusal, wakes } = write(&before, Seen { jobs: &[(id, version)], state })?;
    let mut batch = Batch::default();
    let changed = batch.read(query);
    batch.extend(then);
    let after = JobRows::add_to(&mut batch, queue, id);
    let reply = calls::write(queue, &batch).await?;
    match after.read(queue, &reply)? {
        after if changed.optional(&reply)?.is_some() => Ok(Response { wakes, ..after.response() }),
        after if standing(&after) == (version, state) => Err(wrong_state(refusal.into())),
        after => Err(lost_race(standing(&after))),
    }
}
