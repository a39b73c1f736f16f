//! Steps: their rows, and what wakes the jobs that wait.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{
    Query, Rows, json_unless_empty, query, raised, tickets,
    upkeep::{Allowance, Slice},
};
use crate::{
    db::{Reply, Statement, Value},
    model::{
        Error, NewEvent, Ticket,
        step::{Afterwards, Poll, Sort, StepBatch, StepName, StepState, StepWrite, StoredStep},
    },
    text,
};

/// A parameter holds 2,000,000 bytes, and a value can double when it is escaped.
const CHUNK_BYTES: usize = 1_000_000;
const LARGE_VALUE_BYTES: usize = 100_000;
const CIRCLE: &str = "d1q circle: ";

/// The statement that sends `event`. It is kept until a wait takes it, even if its job does not exist yet.
pub fn send_event(NewEvent { job_key, event_type, payload, key }: NewEvent) -> Statement {
    query!(send_event, job_key, event_type, payload = payload.map_or_else(Value::Unbindable, Value::from), key)
}

/// What writes the steps of these jobs. It must follow their guard.
pub fn write(jobs: &[(&Ticket, &StepBatch, Afterwards)]) -> Vec<Statement> {
    let writes = || jobs.iter().flat_map(|(ticket, batch, _)| batch.writes.iter().map(|write| (ticket.job_id, write)));
    let cleared: Vec<_> = jobs.iter().filter(|(_, batch, _)| batch.clears).map(|(ticket, ..)| ticket.job_id).collect();
    let events: Vec<_> = writes().filter_map(|(job, write)| Some((job, write.event_id?))).collect();
    let mut statements = Vec::from_iter(json_unless_empty(&cleared).map(|jobs| query!(clear_steps, jobs)));
    let misfits = writes().filter(|(_, write)| write.sort == Sort::Event && write.state == StepState::Waiting);
    let misfits = Vec::from_iter(misfits.filter_map(|(job, write)| Some((job, write.old_seq?, write.error.as_ref()?))));
    statements.extend(json_unless_empty(&misfits).map(|steps| query!(pass_over_events, steps)));
    let (moved, added) = writes().partition(|(_, write)| write.old_seq.is_some());
    statements.extend(chunks(added).map(|(steps, large_value)| query!(add_steps, steps, large_value)));
    statements.extend(chunks(moved).map(|(steps, large_value)| query!(move_steps, steps, large_value)));
    statements.extend(json_unless_empty(&events).map(|events| query!(take_events, events)));
    let unmarked = jobs.iter().flat_map(|(ticket, batch, _)| batch.unmarks.iter().map(|seq| (ticket.job_id, seq)));
    statements.extend(json_unless_empty(&Vec::from_iter(unmarked)).map(|steps| query!(unmark_steps, steps)));
    statements
}

/// Clears the failures of jobs that have now got further.
pub fn forgive(jobs: &[i64]) -> Option<Statement> {
    Some(query!(forgive, jobs = json_unless_empty(jobs)?))
}

/// Parks those that leave the run. It follows [`write`].
pub fn park(jobs: &[(&Ticket, &StepBatch, Afterwards)]) -> Option<Statement> {
    let leaving = jobs.iter().filter(|(.., afterwards)| *afterwards != Afterwards::GoOn);
    let leaving = leaving.map(|(ticket, _, afterwards)| (*ticket, [*afterwards == Afterwards::Wait]));
    Some(query!(park, tickets = tickets::with_data(leaving)?))
}

/// `writes` as parameters: a JSON array, and the value of a write that goes alone.
fn chunks(writes: Vec<(i64, &StepWrite)>) -> impl Iterator<Item = (String, Option<&str>)> {
    let mut chunks: Vec<(String, Option<&str>)> = Vec::new();
    for (job, write) in writes {
        let large_value = write.value.as_deref().filter(|value| value.len() > LARGE_VALUE_BYTES);
        let row = encode(job, write, write.value.as_deref().filter(|_| large_value.is_none()));
        match chunks.last_mut() {
            Some((rows, None)) if large_value.is_none() && rows.len() < CHUNK_BYTES => rows.extend([",", &row]),
            _ => chunks.push((row, large_value)),
        }
    }
    chunks.into_iter().map(|(rows, large_value)| (format!("[{rows}]"), large_value))
}

/// In the order that `step_writes.sql` reads.
fn encode(job: i64, write: &StepWrite, value: Option<&str>) -> String {
    let StepWrite { old_seq, seq, state, attempts, bytes, error, wakes_in_ms, wakes_at, .. } = write;
    let StepWrite {
        took_ms, name: StepName { branch, name, nth }, sort, event_type, child_key, event_id, rewinds, ..
    } = write;
    let changes = text::json(&(job, old_seq, seq, state, attempts, bytes, error, value, wakes_in_ms, wakes_at));
    let rest = text::json(&(took_ms, name, nth, sort, event_type, child_key, event_id, branch, rewinds));
    [changes.trim_end_matches(']'), ",", rest.trim_start_matches('[')].concat()
}

/// What follows the enqueue of the children that `batch` calls.
pub fn link(job: i64, batch: &StepBatch) -> Vec<Statement> {
    let calls = || batch.writes.iter().filter(|write| write.child_key.is_some());
    let Some(seqs) = json_unless_empty(&Vec::from_iter(calls().map(|write| write.seq))) else { return Vec::new() };
    let retry = calls()
        .any(|write| write.attempts > 1 || write.rewinds > 0)
        .then(|| query!(retry_children, job, calls = seqs.as_str()));
    let refuse = query!(refuse_circles, job, calls = seqs.as_str(), label = CIRCLE);
    let (link, watch) = (query!(link_children, job, calls = seqs.as_str()), query!(watch_children, job, calls = seqs));
    [link].into_iter().chain(retry).chain([refuse, watch]).collect()
}

/// The circle that [`link`] has refused, if that is what `error` says. SQLite has doubled its apostrophes.
pub fn refused_circle(error: &str) -> Option<String> {
    raised(error, CIRCLE).map(|circle| circle.replace("''", "'"))
}

pub fn break_circles() -> Statement {
    query!(break_circles, ending = "cancelled")
}

/// Cancels the children of the steps of `job` with these seqs, unless another job waits for them.
pub fn give_up_calls(job: i64, seqs: &[u32]) -> impl Iterator<Item = Statement> + use<> {
    json_unless_empty(seqs).into_iter().flat_map(move |calls| {
        [query!(abandon_calls, job, calls = calls.as_str()), query!(cancel_abandoned, job, calls, ending = "cancelled")]
    })
}

/// For jobs that have steps, and have finished a round or have ended badly.
pub fn conclude(finished: &[i64], failed: &[i64]) -> impl Iterator<Item = Statement> + use<> {
    let close = json_unless_empty(finished).map(|jobs| query!(close_steps, jobs));
    close.into_iter().chain(json_unless_empty(failed).map(|jobs| query!(reopen_steps, jobs)))
}

/// Wakes the jobs whose children have ended or whose events have come.
#[inline(never)]
pub fn wake(Slice { rows, fewest_edits, .. }: Slice, Allowance { daily_writes, .. }: Allowance) -> [Statement; 6] {
    [
        query!(cancel_children, rows, fewest_edits, daily_writes, ending = "cancelled"),
        query!(copy_outcomes, rows, fewest_edits, daily_writes),
        query!(wake_parents, rows, fewest_edits, daily_writes),
        query!(notice_ends, rows, fewest_edits, daily_writes),
        query!(wake_for_events, rows, fewest_edits, daily_writes),
        query!(notice_events, rows, fewest_edits, daily_writes),
    ]
}

#[derive(Deserialize)]
pub struct StepRow {
    job_id: i64,
    details: String,
    value: Option<String>,
}

#[inline(never)]
pub fn read(jobs: &[(&Ticket, &StepBatch, Afterwards)]) -> Option<Query<StepRow>> {
    let ranges = jobs
        .iter()
        .flat_map(|(ticket, batch, _)| batch.reads.iter().map(|range| (ticket.job_id, range.start(), range.end())));
    let polls =
        jobs.iter().filter_map(|(ticket, batch, _)| Some((ticket.job_id, batch.poll? == Poll::EventsAndChildren)));
    let (ranges, polls) = (json_unless_empty(&Vec::from_iter(ranges)), json_unless_empty(&Vec::from_iter(polls)));
    (ranges.is_some() || polls.is_some()).then(|| query!(read_steps, ranges, polls).into())
}

/// What [`read`] found, by job.
pub fn found(rows: &Rows<StepRow>, reply: &Reply) -> Result<BTreeMap<i64, Vec<StoredStep>>, Error> {
    let mut jobs = BTreeMap::<_, Vec<_>>::new();
    for StepRow { job_id, details, value } in rows.all(reply)? {
        let step: StoredStep = serde_json::from_str(&details)
            .map_err(|error| Error::Database(format!("a step of job {job_id} is unreadable: {error}")))?;
        jobs.entry(job_id).or_default().push(StoredStep { value: value.map(text::escape_line_breaks), ..step });
    }
    Ok(jobs)
}
