//! What follows when the meter refuses a handler's request. The simulator's own count says whether that was greedy.

use super::Verdict;
use crate::{
    invocation,
    record::{Attempt, Ending, Event, Record},
    requests::{OWN_ERROR, Refusal},
    state::{JobRow, Progress},
};

/// Whether an error gives the count, the limit and the cure.
pub fn blames_greed(error: &str, limits: (u32, u32)) -> bool {
    let says =
        |limit, what| error.contains(&format!("after {limit} {what}")) && error.contains(&format!("only {limit}"));
    (says(limits.0, "calls") || says(limits.1, "fetches")) && error.contains("steps")
}

/// Whether `job` has failed because `attempt` asked for more than any run has.
pub fn has_failed_for_greed(job: &JobRow, attempt: &Attempt, record: &Record) -> bool {
    let limits = invocation::most_for_an_attempt(record.runs[&attempt.run].plan);
    record.refusal_of(attempt) == Some(Refusal::Greedy)
        && job.progress.error.as_ref().is_some_and(|error| blames_greed(error, limits))
}

/// Whatever its handler makes of the refusal: neither its success nor its own error is written.
pub fn a_refused_attempt_commits_nothing(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    for (id, old, new) in record.state.settled_since(before) {
        let refusal = record.attempt_under_claim(before, id, *run).and_then(|attempt| record.refusal_of(attempt));
        let has_committed = new.is("succeeded") || new.progress.checkpoint != old.progress.checkpoint;
        require!(!(refusal.is_some() && has_committed || new.error_has(OWN_ERROR)), "job {id} became {new:?}");
    }
    for (id, name, step) in record.state.steps_newly("succeeded", before).filter(|(.., step)| step.sort == "do") {
        let work = &record.works[step.value.unwrap()];
        require!(work.tab.refusal().is_none(), "step {name:?} of job {id} succeeded after {work:?}");
    }
    let mut steps = record.state.stepping.steps.iter();
    let failed = steps.find(|(_, step)| step.error.as_ref().is_some_and(|error| error.contains(OWN_ERROR)));
    require!(failed.is_none(), "a refusal was written as a step's own error: {failed:?}");
    let mut failures = record.state.failures[before.failures.len()..].iter();
    let refused = failures.find(|number| record.attempts[**number].tab.refusal().is_some());
    require!(refused.is_none(), "the effects of onFailure {refused:?} committed, though it was refused");
    Ok(())
}

/// Its job goes back as it was, and says what it needs. Only one that may not start again is settled.
pub fn a_shortage_costs_no_attempt(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    let is_released = |id: &&i64| !record.state.claims.contains_key(id) && before.claims[id].run() == Some(*run);
    for id in before.claims.keys().filter(is_released).filter(|id| !record.was_edited_during(**id, *run)) {
        let attempt = record.attempt_under_claim(before, *id, *run).filter(|attempt| !attempt.is_unrepeatable);
        let Some(attempt) = attempt.filter(|attempt| record.refusal_of(attempt) == Some(Refusal::Short)) else {
            continue;
        };
        let (Some(old), Some(new)) = (before.jobs.get(id), record.state.jobs.get(id)) else { continue };
        // A race's loser can run short as its handler returns. To resume the job would run the handler's end twice.
        let has_had_its_start = old.max_attempts == 1 && matches!(attempt.ending, Ending::Done(_));
        if has_had_its_start && new.as_decided().is("unknown") {
            continue;
        }
        // A step that succeeds clears the attempts that failed before it.
        let has_got_further = record.state.steps_newly("succeeded", before).any(|(job, ..)| job == *id);
        let attempts = if has_got_further { 0 } else { old.progress.attempts };
        let is_as_it_was =
            new.progress == Progress { attempts, ..old.progress.clone() } && new.pending_end == old.pending_end;
        require!(
            is_as_it_was && new.has_needs() || record.runs[run].trouble.was_restored,
            "job {id} became {new:?} after {attempt:?}"
        );
    }
    Ok(())
}
