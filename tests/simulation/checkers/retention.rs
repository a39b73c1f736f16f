//! `D1Q_KEEP_MS` removes what it should, and nothing else.

use super::Verdict;
use crate::record::{Event, Record};

pub fn only_expired_jobs_are_pruned(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    for (id, job) in before.jobs.iter().filter(|(id, _)| !record.state.jobs.contains_key(id)) {
        require!(record.is_past_keeping(before, *id), "run {run} deleted job {id} before its time: {job:?}");
        let group = &job.links.group_key;
        let follower = record.state.jobs.iter().find(|(_, job)| job.is("pending") && job.links.after_group == *group);
        require!(group.is_none() || follower.is_none(), "run {run} deleted job {id}, which {follower:?} follows");
    }
    Ok(())
}

pub fn every_expired_job_is_pruned(event: &Event, record: &Record) -> Verdict {
    let Event::AtRest = event else { return Ok(()) };
    let kept = record.overdue_job().map(|id| (id, record.state.jobs.get(&id)));
    require!(kept.is_none(), "faults stopped, and this job was never pruned: {kept:?}");
    Ok(())
}
