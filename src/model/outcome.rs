use std::time::Duration;

use serde::Serialize;

use super::{Failure, KindDefaults, NewJob, json, limits};
use crate::db::Statement;

/// How an attempt ended. `?` turns any error into a retry.
pub type Outcome = Result<Done, Failure>;

/// Work that went well, and what to commit with it. All of it commits, exactly once, or none does.
///
/// ```
/// use d1q::{Done, NewJob, sql};
///
/// let done = Done::new()
///     .result(&"shipped")
///     .with(sql("UPDATE orders SET shipped = 1 WHERE id = ?").bind(7).expect_changes(1))
///     .enqueue(NewJob::new("receipt", &serde_json::json!({ "order": 7 })));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Done {
    pub(crate) result: Option<String>,
    /// Why `result` is only a note that JSON could not hold it.
    pub(crate) refusal: Option<String>,
    pub(crate) checkpoint: Option<String>,
    pub(crate) delay: Duration,
    pub(crate) effects: Vec<Statement>,
    pub(crate) children: Vec<NewJob>,
    /// Why the checkpoint could not be written as JSON. It fails the job.
    pub(crate) defect: Option<String>,
}

impl Done {
    /// The job has succeeded.
    pub fn new() -> Self {
        Self::default()
    }

    /// The job has more to do. It runs again with this [checkpoint](crate::Job::checkpoint), and spends no attempt.
    pub fn continue_from(checkpoint: &impl Serialize) -> Self {
        match json::encode("checkpoint", checkpoint) {
            Ok(json) => Self { checkpoint: Some(json), ..Self::new() },
            Err(error) => Self { defect: Some(error), ..Self::new() },
        }
    }

    /// With [`continue_from`](Self::continue_from): waits this long before it runs again.
    pub fn after(mut self, delay: Duration) -> Self {
        self.delay = delay;
        self
    }

    /// Stores `result` in the job's row, as JSON. If JSON cannot hold it, the job still succeeds, since its work is
    /// done, and the result is `{"refused": true, "error": "..."}`.
    pub fn result(mut self, result: &impl Serialize) -> Self {
        let json = json::encode("result", result);
        self.refusal = json.as_ref().err().cloned();
        self.result = Some(json.unwrap_or_else(|error| limits::refused_result(&error)));
        self
    }

    /// Adds a write to the same database.
    pub fn with(mut self, effect: Statement) -> Self {
        self.effects.push(effect.without_rows());
        self
    }

    /// Adds a child job, after the effects. Unless it has a key, it gets one made from its parent's.
    pub fn enqueue(mut self, child: NewJob) -> Self {
        self.children.push(child);
        self
    }

    /// About what it takes until it is written.
    pub(crate) fn bytes(&self) -> usize {
        let texts = [&self.result, &self.checkpoint].into_iter().flatten().map(String::len);
        let writes =
            self.effects.iter().map(Statement::bytes).chain(self.children.iter().map(|child| child.payload.len()));
        texts.chain(writes).fold(0, usize::saturating_add)
    }

    pub(crate) fn fill_children(&mut self, defaults: &KindDefaults) {
        self.children = std::mem::take(&mut self.children).into_iter().map(|child| defaults.fill(child)).collect();
    }

    /// Whether it has anything to commit besides the job's own row.
    pub(crate) fn writes(&self) -> bool {
        !(self.effects.is_empty() && self.children.is_empty())
    }
}
