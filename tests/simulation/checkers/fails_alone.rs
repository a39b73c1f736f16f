//! A bad job fails alone.

use std::collections::BTreeMap;

use super::{Verdict, refusals::has_failed_for_greed};
use crate::{
    record::{Attempt, Ending, Event, Record, Writes},
    requests::Refusal,
    state::JobRow,
    workloads::handler::OUTSIDE,
};

const DEATHS_BEFORE_GIVING_UP: usize = 6;
/// Some SQL draws an "internal error" every time, so a long run of them looks like a job's fault.
const TRANSIENT_ERRORS_BEFORE_BLAME: u32 = 5;

/// Whatever is written to a job follows from its own attempt.
pub fn verdicts_are_earned(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    // What follows a decided end is for `on_failure.rs` to check, and an expiry for `expiry.rs`.
    for (id, old, new) in record.state.settled_since(before).filter(|(_, old, _)| old.pending_end.is_none()) {
        let new = &new.as_decided();
        let attempt = record.attempt_under_claim(before, id, *run);
        let is_earned = match attempt {
            // This is for `steps.rs`.
            Some(attempt) if attempt.has_script => true,
            Some(Attempt { ending: Ending::Done(Writes { page: Some(_), .. }), .. })
                if new.progress.checkpoint != old.progress.checkpoint =>
            {
                new.is("pending") && new.progress.attempts == 0
            }
            Some(attempt) => new.progress.attempts == old.progress.attempts + 1 && follows(new, attempt, record),
            // One batch can count its run's death and then cancel it with its parent.
            None if new.was_cancelled_for_its_parent(old) => new.crashes == old.crashes + 1,
            None => new.has_expired() || follows_a_death(old, new, record.touched_at.contains_key(&id)),
        };
        require!(is_earned, "job {id} became {:?} after {attempt:?}", new.progress);
    }
    Ok(())
}

fn follows(job: &JobRow, attempt: &Attempt, record: &Record) -> bool {
    let is_retried = job.is(if job.progress.attempts < job.max_attempts { "pending" } else { "failed" });
    let trouble = &record.runs[&attempt.run].trouble;
    let are_shared = matches!(attempt.ending, Ending::Done(Writes { are_shared: true, .. }));
    let mut sharing = record.batch_of(attempt).filter(|other| are_shared || other.number == attempt.number);
    let was_edited = sharing.any(|it| record.was_edited_during(it.job, it.run));
    let may_be_blamed = trouble.suspicious_errors > 0 || trouble.transient_errors >= TRANSIENT_ERRORS_BEFORE_BLAME;
    let has_excuse = was_edited || !record.runs[&attempt.run].is_untroubled();
    match attempt.ending {
        // Its outcome could not be written, and it may not start again.
        _ if attempt.is_unrepeatable && job.is("unknown") && has_excuse => true,
        _ if attempt.tab.refusal() == Some(Refusal::Short) => attempt.is_unrepeatable && job.is("unknown"),
        _ if attempt.tab.refusal().is_some() => job.is("failed") && has_failed_for_greed(job, attempt, record),
        Ending::Done(Writes { page: None, .. }) if job.is("succeeded") => true,
        Ending::Done(Writes { counter: Some(expected), .. }) if job.error_has("conflict") => {
            job.is("failed") && (record.state.counter != expected || trouble.was_restored)
        }
        Ending::Done(Writes { effects, .. }) => is_retried && effects > 0 && may_be_blamed,
        Ending::Spoiled => job.is("failed") || is_retried,
        Ending::Retry => is_retried,
        Ending::Fatal => job.is("failed"),
        Ending::Unknown => job.is("unknown"),
        Ending::Stopped { timed_out } => {
            timed_out && if attempt.is_unrepeatable { job.is("unknown") } else { is_retried }
        }
        Ending::Running | Ending::KilledItsRun => false,
    }
}

/// The run did not start the job, so it can only be passing on that an earlier one did.
fn follows_a_death(old: &JobRow, new: &JobRow, was_edited: bool) -> bool {
    // An edit may have changed its kind since then.
    if new.max_attempts == 1 && (new.kind == OUTSIDE || was_edited) && new.is("unknown") {
        return true;
    }
    if new.max_attempts == 1 && new.kind == OUTSIDE && !was_edited {
        return false;
    }
    new.progress.attempts == old.progress.attempts && (new.is("pending") || new.error_has("given up"))
}

pub fn suspects_run_alone(event: &Event, record: &Record) -> Verdict {
    let Event::Started(Attempt { run, .. }) = event else { return Ok(()) };
    let is_suspect = |attempt: &&Attempt| {
        let claim = record.state.claims.get(&attempt.job).filter(|claim| claim.token == attempt.token);
        claim
            .and_then(|claim| claim.holder.as_ref())
            .is_some_and(|holder| holder.run == *run && holder.job.is_suspect())
    };
    let suspect = record.running_in(*run).find(is_suspect).map(|attempt| attempt.job);
    require!(
        suspect.is_none() || record.running_in(*run).count() == 1,
        "job {suspect:?} is a suspect, and has company"
    );
    Ok(())
}

/// A job is given up only if it killed its runs, or the simulator did. A neighbour can cost it one death.
pub fn only_killers_are_given_up() -> impl FnMut(&Event, &Record) -> Verdict {
    let mut holders = BTreeMap::<i64, Vec<usize>>::new();
    move |event, record| {
        let Event::Landed { run, before, .. } = event else { return Ok(()) };
        record.state.claimed_since(before).for_each(|(id, _)| holders.entry(id).or_default().push(*run));
        let settled = record.state.settled_since(before);
        for (id, _, job) in settled.filter(|(_, _, job)| job.was_given_up()) {
            let kills = record.attempts.iter().filter(|it| it.key == job.key && it.ending == Ending::KilledItsRun);
            let troubled = holders[&id].iter().filter(|run| !record.runs[run].is_untroubled());
            let deaths = 1 + kills.count() + troubled.count() + record.restores;
            require!(deaths >= DEATHS_BEFORE_GIVING_UP, "job {id} was given up after at most {deaths} deaths");
        }
        Ok(())
    }
}
