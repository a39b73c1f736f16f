//! Promise 1: a job is never lost.

use super::Verdict;
use crate::{
    record::{Event, Record},
    workloads::{handler::UNHANDLED, is_runnable},
};

pub fn runs_keep_jobs_as_they_were_enqueued(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    for (id, old) in &before.jobs {
        if let Some(new) = record.state.jobs.get(id) {
            let is_same = (&old.key, &old.kind, &old.payload) == (&new.key, &new.kind, &new.payload);
            require!(is_same, "run {run} changed job {id} from {old:?} to {new:?}");
        } else {
            let has_expired = old.finished_at.is_some_and(|at| at as u64 + record.setup.keep_ms <= record.now);
            require!(
                (old.is("succeeded") || old.is("cancelled")) && has_expired,
                "run {run} deleted job {id}: {old:?}"
            );
        }
    }
    for (id, _) in record.state.claimed_since(before) {
        require!(record.state.jobs[&id].kind != UNHANDLED, "run {run} claimed job {id}, which it has no handler for");
    }
    Ok(())
}

pub fn every_runnable_job_finishes(event: &Event, record: &Record) -> Verdict {
    let Event::AtRest = event else { return Ok(()) };
    let unfinished = record.state.jobs.iter().find(|(_, job)| is_runnable(job));
    require!(unfinished.is_none(), "faults stopped, and this job never finished: {unfinished:?}");
    let alive = record.runs.iter().find(|(_, run)| run.is_alive);
    require!(alive.is_none(), "this run never ended: {alive:?}");
    Ok(())
}
