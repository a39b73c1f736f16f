//! Undos: the jobs that steps store, their enqueuing, and the retry that goes back over them.

use super::{
    json_unless_empty, query,
    upkeep::{Allowance, Slice},
};
use crate::{
    db::{Statement, Value},
    model::step::{Rewind, Undo},
    text,
};

/// Stores the undos of steps that `job` has just marked. They inherit `meta`.
pub fn store(job: i64, undos: Vec<Undo>, meta: Option<&str>) -> impl Iterator<Item = Statement> {
    let watch = (!undos.is_empty()).then(|| query!(watch_job, job));
    let store = move |Undo { seq, step_key, job: undo }| {
        let mut undo = undo.under_meta(meta);
        let undo = undo.defect.take().map_or_else(|| text::json(&undo).into(), Value::Unbindable);
        query!(store_undo, job, seq, step_key, undo, meta)
    };
    undos.into_iter().map(store).chain(watch)
}

/// Enqueues the undos of jobs that have ended badly and that no run holds.
pub fn enqueue_due(Slice { rows, fewest_edits, .. }: Slice, allowance: Allowance) -> impl Iterator<Item = Statement> {
    let due = query!(make_undos_due, rows, fewest_edits, daily_writes = allowance.daily_writes);
    [due].into_iter().chain(enqueue(rows.min(allowance.most_children()), None, "[]", "enqueued"))
}

/// Enqueues the undos of steps that `job` has given up while it goes on.
pub fn enqueue_given_up(job: i64, seqs: &[u32]) -> impl Iterator<Item = Statement> + use<> {
    json_unless_empty(seqs).into_iter().flat_map(move |seqs| enqueue(0, Some(job), &seqs, "lost"))
}

fn enqueue(rows: usize, job: Option<i64>, seqs: &str, state: &str) -> [Statement; 2] {
    [query!(enqueue_undos, rows, job, seqs), query!(link_undos, rows, job, seqs, state)]
}

/// It follows [`enqueue_given_up`], for the steps that it goes back over.
pub fn rewind(job: i64, Rewind { first_seq, rewinds }: Rewind) -> [Statement; 2] {
    [query!(rewind_steps, job, first = first_seq, rewinds), query!(clear_retry_from, job)]
}
