//! `on_failure` has its turn before each bad end, and its effects commit with that end.

use super::{Verdict, refusals::has_failed_for_greed};
use crate::record::{Ending, Event, Record, Role};

pub fn bad_ends_commit_with_their_on_failure(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    let mut committed = Vec::new();
    for (id, old, new) in record.state.settled_since(before) {
        if old.pending_end.is_none() {
            let has_ended_badly = new.is("failed") || new.is("unknown");
            require!(!(record.setup.has_on_failure && has_ended_badly), "job {id} ended with no onFailure");
            continue;
        }
        let (decided, ended) = (old.as_decided().progress, new.as_decided().progress);
        require!((&decided.state, decided.attempts) == (&ended.state, ended.attempts), "{decided:?} became {ended:?}");
        require!(new.error_has(decided.error.as_deref().unwrap()), "job {id} has lost its first error: {ended:?}");

        let attempt = record.attempt_under_claim(before, id, *run);
        let is_earned = match attempt.map(|attempt| (attempt.number, &attempt.ending)) {
            _ if new.is("pending") => attempt.is_some() && new.was_just_interrupted(),
            Some((number, _)) if record.attempts[number].tab.refusal().is_some() => {
                new.error_has("onFailure failed") && has_failed_for_greed(new, &record.attempts[number], record)
            }
            Some((number, Ending::Done(_))) if ended.error == decided.error => {
                committed.push(number);
                true
            }
            Some((_, Ending::Done(_))) => !record.runs[run].is_untroubled(),
            Some((_, ending)) => new.error_has("onFailure failed") && *ending != Ending::Stopped { timed_out: false },
            None => new.error_has("its run died") && may_have_died(record),
        };
        require!(is_earned, "job {id} became {:?} after {attempt:?}", new.progress);
    }
    let mut added = record.state.failures[before.failures.len()..].to_vec();
    added.sort();
    committed.sort();
    require!(added == committed, "run {run} wrote the effects of onFailure {added:?}, not {committed:?}");
    Ok(())
}

fn may_have_died(record: &Record) -> bool {
    record.restores > 0
        || record.runs.values().any(|run| !run.is_untroubled())
        || record.attempts.iter().any(|attempt| attempt.ending == Ending::KilledItsRun)
}

/// It starts only for a job whose end is decided, nothing else does then, and it kills at most one run for each end.
pub fn on_failure_starts_in_its_turn(event: &Event, record: &Record) -> Verdict {
    let Event::Started(attempt) = event else { return Ok(()) };
    let (id, is_on_failure) = (attempt.job, attempt.role == Role::OnFailure);
    let is_decided = attempt.claim.as_ref().map(|holder| holder.job.pending_end.is_some());
    let is_sure = !record.runs[&attempt.run].trouble.was_restored;
    require!(!is_sure || is_decided.is_none_or(|it| it == is_on_failure), "job {id} started as {:?}", attempt.role);

    let of_this_job = record.attempts.iter().filter(|it| it.key == attempt.key && it.role == Role::OnFailure);
    let kills = of_this_job.filter(|it| it.ending == Ending::KilledItsRun).count();
    // A death just before a deploy cannot be told from the deploy, which counts against no job.
    let deploys = record.tally.get("faults: deploys").copied().unwrap_or(0) as usize;
    let allowed = record.restores + deploys + record.extra_starts.get(&attempt.key).unwrap_or(&0);
    require!(!is_on_failure || kills <= allowed, "the onFailure of job {id} started again after killing its run");
    Ok(())
}
