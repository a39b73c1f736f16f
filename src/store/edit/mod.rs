//! What a person or an application can do to jobs. Each query gives a row for each job that it changed.

use serde::de::IgnoredAny;

use super::{Query, query};
use crate::{db::Statement, model::JobRef, text};

/// Jobs as they were read. One that has changed since then is left alone.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    /// Ids and versions.
    pub jobs: &'a [(i64, i64)],
    pub state: &'a str,
}

/// The statement that cancels a job, unless it has succeeded. A handler that is running commits nothing.
pub fn cancel(job: impl Into<JobRef>) -> Statement {
    let job = job.into();
    query!(cancel_named, id = job.id(), key = job.key(), ending = "cancelled")
}

/// The statement that runs a job again, unless it has succeeded or is running. One that waits for its time is due now.
pub fn retry(job: impl Into<JobRef>) -> Statement {
    retry_named(job.into(), None)
}

/// As [`retry`], and the job goes back to its first step, race or map with this name. That step and all that ended after
/// it run again under new keys, once their undos have succeeded. The statement fails if the job has no such step.
pub fn retry_from(job: impl Into<JobRef>, step: &str) -> Statement {
    retry_named(job.into(), Some(step.trim()))
}

fn retry_named(job: JobRef, step: Option<&str>) -> Statement {
    query!(retry_named, id = job.id(), key = job.key(), step)
}

pub fn cancel_seen(seen: Seen) -> Query<IgnoredAny> {
    resolve(seen, "cancelled")
}

/// Gives the jobs the final state `ending`.
pub fn resolve(Seen { jobs, state }: Seen, ending: &str) -> Query<IgnoredAny> {
    query!(end_by_hand, jobs = text::json(&jobs), state, ending).into()
}

/// Makes pending jobs due now, unless they are running.
pub fn retry_pending(Seen { jobs, state }: Seen, even_if_due: bool) -> Query<IgnoredAny> {
    query!(retry_pending, jobs = text::json(&jobs), state, even_if_due).into()
}

/// Makes jobs pending and due, unless they are running. With a `step`, they go back to it.
pub fn revive(Seen { jobs, state }: Seen, step: Option<&str>) -> Query<IgnoredAny> {
    query!(revive, jobs = text::json(&jobs), state, step).into()
}

/// Records that the step `seq` of job `id`, which was in doubt, has succeeded. The statements after that let the job go on.
pub fn settle_step(
    Seen { jobs, state }: Seen,
    id: i64,
    seq: Option<u32>,
    value: Option<&str>,
) -> (Query<IgnoredAny>, Vec<Statement>) {
    let settle = query!(settle_step, jobs = text::json(&jobs), state, seq, value);
    (settle.into(), vec![query!(note_settled, id), query!(resume_settled, id), query!(keep_failures, id)])
}

/// Replaces the payloads of jobs, unless they are running.
pub fn correct_payload(Seen { jobs, state }: Seen, payload: &str) -> Query<IgnoredAny> {
    query!(correct_payload, jobs = text::json(&jobs), state, payload).into()
}
