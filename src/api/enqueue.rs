//! Enqueueing with a queue's defaults and meta.

use std::rc::Rc;

use serde::Serialize;

use super::{Operation, Queue, Rejection, Written, calls::Unanswered};
use crate::{
    db::Statement,
    model::{Added, Error, Kind, KindDefaults, NewJob, Schedule, meta},
    store::{self, Batch, read, schema},
};

/// What a queue adds to the jobs that are enqueued through it. The npm package has one without a [`Queue`].
#[doc(hidden)]
pub struct Enqueuer {
    defaults: KindDefaults,
    meta: Result<Option<String>, String>,
}

impl Enqueuer {
    pub fn new(kinds: &[Kind], meta: &impl Serialize) -> Self {
        Self { defaults: KindDefaults::of(kinds), meta: meta::encode(meta) }
    }

    pub fn enqueue(&self, job: NewJob) -> Statement {
        store::enqueue_under(self.fill(job), self.meta())
    }

    pub fn enqueue_all(&self, jobs: impl IntoIterator<Item = NewJob>) -> Vec<Statement> {
        store::enqueue_all_under(jobs.into_iter().map(|job| self.fill(job)), self.meta())
    }

    pub fn set_schedule(&self, schedule: Schedule) -> Result<Statement, Error> {
        store::schedule::set_schedule(self.defaults.fill_schedule(schedule))
    }

    pub async fn add(&self, queue: &Queue, job: NewJob) -> Result<Added, Error> {
        queue.check_chosen()?;
        let is_keyed = job.key().is_some();
        let job = job.or_key(|| format!("{:016x}{:016x}", queue.runtime.random(), queue.runtime.random()));
        let (key, is_debounced) = (job.key().unwrap_or_default().to_owned(), job.is_debounced());
        job.defect.clone().or_else(|| self.meta.clone().err()).map_or(Ok(()), |defect| Err(Error::Invalid(defect)))?;
        let unique_key = job.column("unique_key").map(String::from);
        let insert = self.enqueue(job);
        insert.check().map_err(Error::Invalid)?;
        if is_debounced {
            add_once(queue, insert, key).await
        } else {
            add_by_key(queue, insert, (key, unique_key), is_keyed).await
        }
    }

    fn fill(&self, mut job: NewJob) -> NewJob {
        job.defect = job.defect.or_else(|| self.meta.as_ref().err().cloned());
        self.defaults.fill(job)
    }

    fn meta(&self) -> Option<&str> {
        self.meta.as_ref().ok()?.as_deref()
    }
}

/// The key makes the INSERT safe to send again.
async fn add_by_key(
    queue: &Queue,
    insert: Statement,
    (key, unique_key): (String, Option<String>),
    is_keyed: bool,
) -> Result<Added, Error> {
    let find = || read::find_added(&key, unique_key.as_deref());
    let mut batch = Batch::default();
    batch.push(schema::require_latest());
    let before = batch.read(find());
    batch.push(insert);
    let after = batch.read(find());
    let began_at = queue.runtime.now_ms();
    let (reply, was_resent) = match queue.send_until_answered(&batch).await {
        Ok(answer) => answer,
        Err(Unanswered { error, is_in_doubt: false }) => return Err(error),
        Err(Unanswered { error, .. }) => return Err(Error::UnknownWrite { operation: key, cause: error.to_string() }),
    };
    // A job that is no older than this call was made by a copy whose reply was lost.
    let took_ms = i64::try_from(queue.runtime.now_ms().saturating_sub(began_at)).unwrap_or(i64::MAX);
    let is_own = |found: read::Holder| found.key == key && (!is_keyed || was_resent && found.age_ms <= took_ms);
    let (is_new, found) = (before.optional(&reply)?.is_none_or(is_own), after.only(&reply)?);
    Ok(Added { id: found.id, key: found.key, is_new })
}

/// A debounced job takes its key away when it is replaced, so a second copy would replace the newer job.
async fn add_once(queue: &Queue, insert: Statement, key: String) -> Result<Added, Error> {
    let operation = Operation::new(format!("d1q:add:{key}")).with(insert).result_from(read::job_id(&key));
    match queue.once(&operation).await {
        Written::Applied(receipt) | Written::AlreadyApplied(receipt) => {
            let id = receipt.result().map_err(|error| Error::Database(format!("unreadable id: {error}")))?;
            Ok(Added { id, key, is_new: true })
        }
        Written::Rejected(Rejection::Refused(cause) | Rejection::LostRace(cause)) => Err(Error::Database(cause)),
        Written::Conflict => Err(Error::Database(format!("the key {key} has been used before"))),
        Written::Unknown(cause) => Err(Error::UnknownWrite { operation: key, cause }),
    }
}

impl Queue {
    /// Gives each job that is enqueued through this queue the meta that `current` returns at that moment, such as the
    /// request's trace. It must be a JSON object, or `None`. The fields of a job's [own meta](NewJob::meta) go over it.
    pub fn with_meta<M: Serialize>(self, current: impl Fn() -> M + 'static) -> Self {
        Self { meta: Some(Rc::new(move || meta::encode(&current()))), ..self }
    }

    /// As [`enqueue`](crate::enqueue), with this queue's [meta](Self::with_meta) and the [defaults](Kind::queue) of the
    /// job's kind.
    pub fn enqueue(&self, job: NewJob) -> Statement {
        self.enqueuer().enqueue(job)
    }

    /// As [`enqueue_all`](crate::enqueue_all), with what [`enqueue`](Self::enqueue) adds.
    #[must_use = "the statements do nothing until they are sent"]
    pub fn enqueue_all(&self, jobs: impl IntoIterator<Item = NewJob>) -> Vec<Statement> {
        self.enqueuer().enqueue_all(jobs)
    }

    /// Enqueues a job now, as [`enqueue`](Self::enqueue) would, and makes only one even if D1's reply is lost.
    pub async fn add(&self, job: NewJob) -> Result<Added, Error> {
        self.enqueuer().add(self, job).await
    }

    pub(crate) fn defaults(&self) -> KindDefaults {
        KindDefaults::of(self.handlers.iter().map(|handler| &handler.kind))
    }

    fn enqueuer(&self) -> Enqueuer {
        Enqueuer { defaults: self.defaults(), meta: self.meta.as_ref().map_or(Ok(None), |current| current()) }
    }
}
