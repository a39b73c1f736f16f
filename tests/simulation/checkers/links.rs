//! Lines, groups and debouncing.

use super::Verdict;
use crate::{
    flow::Blocker,
    record::{Attempt, Event, Record},
    workloads::debounce::is_debounced,
};

/// What has stood in the way of a job that is starting, ever since its claim.
fn overtaken(event: &Event, record: &Record) -> Option<(i64, Blocker)> {
    let Event::Started(Attempt { job, claim: Some(_), .. }) = event else { return None };
    Some((*job, *record.state.held_up.get(job)?))
}

pub fn lines_start_in_id_order(event: &Event, record: &Record) -> Verdict {
    let Some((id, Blocker::AheadInLine(ahead))) = overtaken(event, record) else { return Ok(()) };
    Err(format!("job {id} started, though job {ahead} is ahead of it in its line"))
}

pub fn lines_run_one_job_at_a_time(event: &Event, record: &Record) -> Verdict {
    let Event::Started(attempt) = event else { return Ok(()) };
    // A job that is moved to another line as it runs belongs to neither.
    let line = |attempt: &Attempt| {
        let key = attempt.claim.as_ref()?.job.links.serial_key.clone();
        key.clone().filter(|_| record.state.jobs.get(&attempt.job).is_none_or(|job| job.links.serial_key == key))
    };
    let Some(key) = line(attempt) else { return Ok(()) };
    let running: Vec<_> =
        record.surely_running().filter(|it| line(it).as_ref() == Some(&key)).map(|it| it.job).collect();
    require!(running.len() <= 1, "jobs {running:?} of line {key} are running at once");
    Ok(())
}

pub fn followers_wait_for_their_group(event: &Event, record: &Record) -> Verdict {
    let Some((id, Blocker::Member(member))) = overtaken(event, record) else { return Ok(()) };
    Err(format!("job {id} started, though job {member} of its group is {}", record.state.jobs[&member].progress.state))
}

/// The fence's checkers then see to it that a job which was replaced commits nothing.
pub fn only_the_last_debounced_job_is_kept(_: &Event, record: &Record) -> Verdict {
    let last = record.state.last_debounced.as_ref();
    let stale = record.state.jobs.iter().find(|(_, job)| is_debounced(&job.key) && Some(&job.key) != last);
    require!(stale.is_none(), "{last:?} did not take the place of {stale:?}");
    Ok(())
}
