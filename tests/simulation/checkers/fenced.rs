//! Only the run that holds a job's claim can write its result.

use super::Verdict;
use crate::{
    record::{Event, Record},
    requests::Refusal,
    state::State,
};

/// A job starts within this long of the reply that last confirmed it.
pub const FRESH_MS: u64 = 1000;

pub fn only_the_holder_settles(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    for (id, old, new) in record.state.settled_since(before) {
        let holder = before.claims.get(&id).and_then(|claim| claim.holder.as_ref());
        let Some(holder) = holder.filter(|holder| holder.run == *run) else {
            return Err(format!("run {run} settled job {id}, which run {:?} held", holder.map(|holder| holder.run)));
        };
        require!(old.is("pending"), "run {run} settled job {id}, which was {}", old.progress.state);
        // No edit takes back a start that was the job's only one.
        let attempt = record.attempt_under_claim(before, id, *run).filter(|attempt| attempt.is_unrepeatable);
        let ran_short = attempt.is_some_and(|attempt| attempt.tab.refusal() == Some(Refusal::Short));
        let is_despite_edits =
            new.as_decided().is("unknown") && old.max_attempts == 1 && (ran_short || new.error_has("edited"));
        require!(
            old.asks_same_as(&holder.job) || is_despite_edits,
            "run {run} settled job {id}, which was edited after its claim"
        );
    }
    Ok(())
}

pub fn claims_are_exclusive(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    for (id, old) in before.claims.iter().filter(|(_, claim)| claim.run() != Some(*run)) {
        let new = record.state.claims.get(id);
        let is_taken_over = old.lease_until < record.now as i64 && new.is_none_or(|new| !new.is_same_as(old));
        let is_allowed = new == Some(old) || is_taken_over || may_bury(*run, *id, before, record);
        require!(is_allowed, "run {run} changed run {:?}'s claim on job {id}", old.run());
    }
    for (id, claim) in record.state.claimed_since(before) {
        let (job, highest) = (&record.state.jobs[&id], before.highest_token.get(&id).copied().unwrap_or(0));
        require!(claim.token > highest, "job {id}'s token went from {highest} to {}", claim.token);
        require!(job.is("pending") && job.progress.due_at <= record.now as i64, "job {id} was claimed as {job:?}");
    }
    Ok(())
}

/// A runner may end the claims of its own runs that are over. A place in a line or under `max_running` keeps its lease.
fn may_bury(run: usize, id: i64, before: &State, record: &Record) -> bool {
    let (old, runner) = (&before.claims[&id], &record.runs[&run].runner);
    let Some(holder) = &old.holder else { return false };
    let is_its_own =
        runner.is_some() && record.runs[&holder.run].runner == *runner && !record.runs[&holder.run].is_alive;
    let is_limited = before.limits(&holder.job.queue).max_running.is_some();
    let keeps_lease =
        record.state.claims.get(&id).is_some_and(|new| (new.token, new.lease_until) == (old.token, old.lease_until));
    is_its_own && (keeps_lease || holder.job.links.serial_key.is_none() && !is_limited)
}

pub fn heartbeats_keep_the_lease(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { before, .. } = event else { return Ok(()) };
    for (id, claim) in before.claims.iter().filter(|(_, claim)| claim.lease_until < record.now as i64) {
        let is_well = claim.run().is_some_and(|run| record.runs[&run].is_alive && record.runs[&run].is_untroubled());
        // A job that was edited has been lost, and batches that are refused for other jobs can delay its release.
        let was_edited = |run| record.was_edited_during(*id, run);
        let is_released = !record.state.claims.contains_key(id) && claim.run().is_some_and(was_edited);
        require!(
            !is_well || is_released,
            "the lease on job {id} lapsed, though all was well with run {:?}",
            claim.run()
        );
    }
    Ok(())
}

pub fn only_wanted_jobs_start(event: &Event, record: &Record) -> Verdict {
    let Event::Started(attempt) = event else { return Ok(()) };
    let (id, run, trouble) = (attempt.job, attempt.run, &record.runs[&attempt.run].trouble);
    let starts = record.attempts.iter().filter(|other| (other.run, other.job, other.token) == (run, id, attempt.token));
    require!(starts.count() == 1 || trouble.was_restored, "job {id} started twice under one claim");

    let news_takes_ms = FRESH_MS + record.setup.latency_ms;
    let was_just_touched = record.touched_at.get(&id).is_some_and(|at| at + news_takes_ms >= record.now);
    if trouble.was_delayed || trouble.was_restored || was_just_touched {
        return Ok(());
    }
    let job = record.state.jobs.get(&id);
    let is_wanted =
        job.is_some_and(|job| job.is("pending") && job.payload == attempt.payload && job.key == attempt.key);
    require!(is_wanted, "run {run} started job {id} as {}, though its row is {job:?}", attempt.payload);
    let claim = record.state.claims.get(&id).map(|claim| (claim.run(), claim.token));
    require!(claim == Some((Some(run), attempt.token)), "run {run} started job {id}, whose claim is {claim:?}");
    Ok(())
}
