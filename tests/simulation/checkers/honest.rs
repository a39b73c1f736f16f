//! An error proves nothing. A run finds out what became of each write, or says that it could not.

use std::collections::BTreeMap;

use d1q::Error;

use super::Verdict;
use crate::record::{Ending, Event, Record, Trouble};

/// A run must outlive this many errors of the sort that a replay mends.
const BEARABLE_ERRORS: u32 = 4;

/// No write lands after a later one of its run, or on top of a restore that undid one which the run had seen.
pub fn writes_land_in_order() -> impl FnMut(&Event, &Record) -> Verdict {
    let mut last_heard = BTreeMap::new();
    move |event, record| {
        let Event::Landed { run, call, before } = *event else { return Ok(()) };
        if !record.state.has_moved_from(before) {
            return Ok(());
        }
        let last = before.last_write.get(&run).copied().unwrap_or(0);
        require!(call > last, "run {run}'s call {call} took effect after its call {last}");
        let heard = last_heard.entry(run).or_insert(0);
        require!(*heard <= last || *heard > call, "run {run} wrote after a restore had undone its call {heard}");
        if !record.runs[&run].unheard.contains(&call) {
            *heard = call.max(*heard);
        }
        Ok(())
    }
}

/// A run that ends well has counted just what it committed, holds nothing, and writes no more.
pub fn reports_match_what_landed() -> impl FnMut(&Event, &Record) -> Verdict {
    const STATES: [&str; 5] = ["succeeded", "pending", "failed", "unknown", "cancelled"];
    let (mut landed, mut ended_well) = (BTreeMap::<usize, [u64; 5]>::new(), BTreeMap::new());
    move |event, record| {
        match *event {
            Event::Landed { run, call, before } => {
                let is_final = ended_well.get(&run) == Some(&record.restores);
                require!(!(is_final && record.state.has_moved_from(before)), "call {call} outlived run {run}");
                for (_, old, job) in record.state.settled_since(before) {
                    // An end is counted only after `on_failure`, even if the same batch goes on to cancel the job.
                    if job.pending_end.is_some() || job.was_cancelled_for_its_parent(old) && job.had_pending_end() {
                        continue;
                    }
                    let state = if job.was_cancelled_for_its_parent(old) { "pending" } else { &job.progress.state };
                    landed.entry(run).or_default()[STATES.iter().position(|it| *it == state).unwrap()] += 1;
                }
            }
            Event::Returned { run, result: Ok(report) } if !record.runs[&run].trouble.was_restored => {
                let reported = [
                    report.succeeded,
                    report.retried + report.continued,
                    report.failed,
                    report.unknown,
                    report.expired,
                ];
                let landed = *landed.entry(run).or_default();
                require!(reported == landed, "run {run} reported {reported:?} of {STATES:?}, but committed {landed:?}");
                let held = record.state.claims.iter().find(|(_, claim)| claim.run() == Some(run)).map(|(id, _)| id);
                require!(held.is_none(), "run {run} ended well, and left job {held:?} under its claim");
                ended_well.insert(run, record.restores);
            }
            _ => {}
        }
        Ok(())
    }
}

pub fn errors_have_a_cause(event: &Event, record: &Record) -> Verdict {
    let Event::Returned { run, result: Err(error) } = event else { return Ok(()) };
    let seen = &record.runs[run];
    let Trouble { transient_errors, unsendable_batches, .. } = seen.trouble;
    let errors = transient_errors + unsendable_batches;
    let is_bearable = seen.trouble == Trouble { transient_errors, unsendable_batches, ..Trouble::default() }
        && transient_errors <= BEARABLE_ERRORS
        // The pauses between many errors can use up the 30 seconds of a run from `wake`.
        && (errors == 0 || !seen.is_wake || record.now < seen.began_at + 29_000);
    let has_cause = match error {
        Error::Restored => seen.trouble.was_restored,
        Error::UnknownWrite { .. } | Error::Database(_) => !is_bearable,
        _ => false,
    };
    require!(has_cause, "run {run} failed with \"{error}\" after no more than {:?}", seen.trouble);
    Ok(())
}

/// A run that has a result to write gives up on the database only after a whole lease of errors.
pub fn finished_work_outlasts_an_outage(event: &Event, record: &Record) -> Verdict {
    let Event::Returned { run, result: Err(error) } = event else { return Ok(()) };
    let seen = &record.runs[run];
    let has_time = seen.failing_since.is_some_and(|at| record.now < seen.works_until().min(at + record.setup.lease_ms));
    let held = record.state.claims.iter().filter(|(_, claim)| claim.run() == Some(*run));
    let mut attempts = held.filter_map(|(id, _)| record.attempt_under_claim(&record.state, *id, *run));
    let finished = attempts.find(|attempt| matches!(attempt.ending, Ending::Done(_)));
    require!(
        !has_time || finished.is_none() || seen.trouble.was_cut_off || seen.trouble.was_restored,
        "run {run} gave up with \"{error}\", failing only since {:?}, and lost {finished:?}",
        seen.failing_since
    );
    Ok(())
}
