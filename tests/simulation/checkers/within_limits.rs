//! A run keeps to its plan's limits. `backlog.rs` checks that its cost is flat.

use std::collections::BTreeSet;

use super::Verdict;
use crate::{
    invocation,
    record::{Attempt, Event, Record},
};

pub fn runs_keep_to_their_plan(event: &Event, record: &Record) -> Verdict {
    let id = match *event {
        Event::Landed { run, .. } | Event::Started(&Attempt { run, .. }) | Event::Returned { run, .. } => run,
        Event::Worked(work) => record.attempts[work.attempt].run,
        _ => return Ok(()),
    };
    let run = &record.runs[&id];
    run.subrequests.are_within_the_plan().map_err(|problem| format!("in run {id}, {problem}"))?;
    let is_in_time = record.now <= run.began_at + invocation::life_ms(run.is_wake);
    require!(is_in_time || !run.is_alive || run.trouble.was_delayed, "run {id} has outlived its invocation");
    Ok(())
}

/// A handler with steps needs a slot to start in, and then only while one of them is at work.
pub fn slots_bound_work(event: &Event, record: &Record) -> Verdict {
    let starting = match *event {
        Event::Started(attempt) => attempt,
        Event::Worked(work) => &record.attempts[work.attempt],
        _ => return Ok(()),
    };
    let is_at_work = |attempt: &&Attempt| {
        !record.plays.contains_key(&attempt.number)
            || record.works.iter().any(|work| work.attempt == attempt.number && work.is_going)
    };
    let slots: BTreeSet<_> = record.running_in(starting.run).filter(is_at_work).map(Attempt::slot).collect();
    let most = record.runs[&starting.run].concurrency;
    require!(slots.len() <= most, "run {} has more than {most} handlers at work", starting.run);
    Ok(())
}

pub fn heartbeats_have_a_connection(event: &Event, record: &Record) -> Verdict {
    let (Event::Landed { run, .. } | Event::Returned { run, .. }) = event else { return Ok(()) };
    record.runs[run].subrequests.have_left_batches_a_connection().map_err(|problem| format!("in run {run}, {problem}"))
}
