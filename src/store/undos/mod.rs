//! Undos: the jobs that steps store, their enqueuing, and the retry that goes back over them.
//!
//! | `undo_state` | From | By |
//! | --- | --- | --- |
//! | `stored` | before the step's work starts | `store_undo.sql` |
//! | `due` | when upkeep sees the job `failed` or `cancelled` | `make_undos_due.sql` |
//! | `enqueued` | when no run holds that job, or a retry is to go back over the step | `link_undos.sql` |
//! | `lost` | when the step's branch has lost a race, and the job goes on | `link_undos.sql` |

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
    let fence = query!(fence_undone, rows, fewest_edits, daily_writes = allowance.daily_writes);
    let due = query!(make_undos_due, rows, fewest_edits, daily_writes = allowance.daily_writes);
    [fence, due].into_iter().chain(enqueue(rows.min(allowance.most_children()), None, "[]", "enqueued"))
}

/// Enqueues the undos of steps that `job` has given up: in order to go back over them, or because they lost a race.
pub fn enqueue_given_up(job: i64, seqs: &[u32], goes_back: bool) -> impl Iterator<Item = Statement> + use<> {
    let state = if goes_back { "enqueued" } else { "lost" };
    json_unless_empty(seqs).into_iter().flat_map(move |seqs| enqueue(0, Some(job), &seqs, state))
}

fn enqueue(rows: usize, job: Option<i64>, seqs: &str, state: &str) -> [Statement; 2] {
    [query!(enqueue_undos, rows, job, seqs), query!(link_undos, rows, job, seqs, state)]
}

/// Takes `job` back, unless it must wait for something first. It follows [`enqueue_given_up`].
pub fn rewind(job: i64, Rewind { first_seq: first, rewinds }: Rewind) -> [Statement; 6] {
    [
        query!(hold_rewind, job, first),
        query!(watch_holder, job),
        query!(drop_old_events, job, first),
        query!(drop_later_steps, job, first),
        query!(rewind_steps, job, first, rewinds),
        query!(clear_retry_from, job),
    ]
}
