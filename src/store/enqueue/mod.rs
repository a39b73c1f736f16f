use super::query;
use crate::{
    db::{Statement, Value},
    model::NewJob,
    text,
};

/// Jobs go to the database as JSON in one parameter, which holds 2,000,000 bytes.
pub(crate) const CHUNK_BYTES: usize = 1_000_000;
/// What `once` does not compare has room of its own, so that it seldom moves the place where a list is cut.
pub(crate) const UNCOMPARED_BYTES: usize = 900_000;

/// The statement that enqueues `job`, for the same batch as the caller's own write.
pub fn enqueue(job: NewJob) -> Statement {
    enqueue_under(job, None)
}

/// The statements that enqueue `jobs` in order: one for each megabyte, however many jobs that is.
///
/// ```compile_fail
/// #![deny(unused_must_use)]
/// d1q::enqueue_all([d1q::NewJob::new("never sent", &())]);
/// ```
#[must_use = "the statements do nothing until they are sent"]
pub fn enqueue_all(jobs: impl IntoIterator<Item = NewJob>) -> Vec<Statement> {
    enqueue_all_under(jobs, None)
}

/// As [`enqueue`], for a job that inherits `meta`.
pub fn enqueue_under(job: NewJob, meta: Option<&str>) -> Statement {
    let mut job = job.under_meta(meta);
    // Apart from the rest, a payload is not escaped a second time, so the largest one fits.
    let payload = std::mem::take(&mut job.payload);
    let payload = job.defect.take().map_or_else(|| payload.into(), Value::Unbindable);
    insert(text::json(&[job]), payload, meta)
}

/// As [`enqueue_all`], for jobs that inherit `meta`.
pub fn enqueue_all_under(jobs: impl IntoIterator<Item = NewJob>, meta: Option<&str>) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut chunk = Chunk::default();
    for job in jobs.into_iter().map(|job| job.under_meta(meta)) {
        let entry = Chunk::of(&job);
        let goes_alone = entry.compared() > CHUNK_BYTES || entry.uncompared > UNCOMPARED_BYTES || job.defect.is_some();
        if goes_alone || !chunk.has_room_for(&entry) {
            statements.extend(std::mem::take(&mut chunk).statement(meta));
        }
        if goes_alone {
            statements.push(enqueue_under(job, meta));
        } else {
            chunk.append(&entry);
        }
    }
    statements.extend(chunk.statement(meta));
    statements
}

/// Jobs as JSON, with commas between them.
#[derive(Default)]
struct Chunk {
    json: String,
    /// How many of its bytes `once` does not compare.
    uncompared: usize,
}

impl Chunk {
    fn of(job: &NewJob) -> Self {
        let field = || text::json(&job.uncompared).len().saturating_add(r#","uncompared":"#.len());
        Self { json: text::json(job), uncompared: if job.uncompared.is_empty() { 0 } else { field() } }
    }

    fn compared(&self) -> usize {
        self.json.len().saturating_sub(self.uncompared)
    }

    fn has_room_for(&self, other: &Self) -> bool {
        self.compared().saturating_add(other.compared()) <= CHUNK_BYTES
            && self.uncompared.saturating_add(other.uncompared) <= UNCOMPARED_BYTES
    }

    fn append(&mut self, other: &Self) {
        self.json.extend([if self.json.is_empty() { "" } else { "," }, &other.json]);
        self.uncompared = self.uncompared.saturating_add(other.uncompared);
    }

    fn statement(self, meta: Option<&str>) -> Option<Statement> {
        (!self.json.is_empty()).then(|| insert(format!("[{}]", self.json), Value::Null, meta))
    }
}

/// `payload` is that of a job that goes alone.
///
/// `once` compares `jobs` and `payload`, but for each job's `uncompared`. The rest must be only what the caller gave.
fn insert(jobs: String, payload: Value, meta: Option<&str>) -> Statement {
    query!(enqueue, jobs, payload, meta)
}
