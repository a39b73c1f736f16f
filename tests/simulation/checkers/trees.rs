//! A cancel reaches all that is below its job, and calls do not wait for each other for ever.

use super::Verdict;
use crate::record::{Attempt, Event, Record, Role};

/// An end that has been decided still gets its `on_failure`.
pub fn nothing_starts_below_a_cancelled_job(event: &Event, record: &Record) -> Verdict {
    let Event::Started(Attempt { job, claim: Some(_), role: Role::First, run, .. }) = event else { return Ok(()) };
    let is_doomed = record.state.doomed.contains(job) && !record.runs[run].trouble.was_restored;
    require!(!is_doomed, "job {job} started, though it was claimed below a cancelled job");
    Ok(())
}

pub fn no_circle_of_waits_lasts(event: &Event, record: &Record) -> Verdict {
    let Event::AtRest = event else { return Ok(()) };
    let call = record.state.call_in_a_circle(record.now);
    require!(call.is_none(), "faults stopped, and this caller and its child still wait for each other: {call:?}");
    Ok(())
}

pub fn only_circles_are_broken(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { before, .. } = event else { return Ok(()) };
    for (id, job) in record.state.jobs.iter().filter(|(_, job)| job.is("cancelled") && job.was_in_a_circle()) {
        let Some(old) = before.jobs.get(id).filter(|old| old.is("pending")) else { continue };
        // The same batch may have made the call that closed it.
        let mut state = record.state.clone();
        state.jobs.insert(*id, old.clone());
        state.stepping.calls.extend(before.stepping.calls.iter().filter(|(_, child)| child == id));
        let is_in_one = [*before, &state].iter().any(|state| state.waits_of(*id, i64::MAX as u64).contains(id));
        require!(is_in_one, "job {id} was in no circle, and is {:?}", job.progress);
    }
    Ok(())
}
