//! A job is never lost.

use std::collections::BTreeMap;

use d1q::Plan;

use super::{Verdict, runners::unless_followed};
use crate::{
    record::{Event, Record},
    state::State,
    workloads::{handler::UNHANDLED, is_claimable, is_runnable},
};

/// The CPU time that a run allows itself. It cannot tell a slow reply from computing, so one may use this up.
const CPU_MS: u64 = 20_000;

pub fn enqueues_add_their_jobs(event: &Event, record: &Record) -> Verdict {
    let Event::Enqueued { count, before } = event else { return Ok(()) };
    let added = record.state.jobs.keys().filter(|id| !before.jobs.contains_key(id)).count();
    require!(added == *count, "an enqueue of {count} jobs added {added}");
    Ok(())
}

pub fn runs_keep_jobs_as_they_were_enqueued(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    for (id, old) in &before.jobs {
        if let Some(new) = record.state.jobs.get(id) {
            let is_same = (&old.key, &old.kind, &old.payload) == (&new.key, &new.kind, &new.payload);
            require!(is_same, "run {run} changed job {id} from {old:?} to {new:?}");
        }
    }
    for (id, _) in record.state.claimed_since(before) {
        require!(record.state.jobs[&id].kind != UNHANDLED, "run {run} claimed job {id}, which it has no handler for");
    }
    Ok(())
}

/// Only for cron runs on Paid, since one on Free has little CPU and few fetches.
pub fn a_run_with_time_to_spare_leaves_no_due_job() -> impl FnMut(&Event, &Record) -> Verdict {
    let mut awaiting = BTreeMap::<usize, Vec<i64>>::new();
    unless_followed(move |event, record| {
        match *event {
            Event::Landed { run, before, .. } => {
                awaiting.entry(run).or_insert_with(|| before.jobs.keys().copied().collect());
                let is_untouched = |id: &i64| {
                    let is_free = |state: &State| state.jobs.contains_key(id) && is_claimable(state, *id, record.now);
                    is_free(before) && is_free(&record.state) && record.state.claims.get(id) == before.claims.get(id)
                };
                awaiting.values_mut().for_each(|jobs| jobs.retain(is_untouched));
            }
            Event::Returned { run: id, result: Ok(_) } if record.has_had_the_means(id) => {
                let run = &record.runs[&id];
                let time_ms = if run.trouble.was_delayed { run.run_ms.min(CPU_MS) } else { run.run_ms };
                let had_room = run.plan == Plan::Paid && !run.is_wake && record.now < run.began_at + time_ms;
                let is_unedited =
                    |job: &&i64| !record.was_edited_during(**job, id) && !record.may_await_the_survey(**job);
                let left = awaiting.get(&id).into_iter().flatten().find(is_unedited);
                require!(!had_room || run.trouble.was_restored || left.is_none(), "run {id} passed over job {left:?}");
            }
            _ => {}
        }
        Ok(())
    })
}

pub fn every_runnable_job_finishes(event: &Event, record: &Record) -> Verdict {
    let Event::AtRest = event else { return Ok(()) };
    let unfinished = record.state.jobs.iter().find(|(id, _)| is_runnable(&record.state, **id));
    require!(unfinished.is_none(), "faults stopped, and this job never finished: {unfinished:?}");
    let alive = record.runs.iter().find(|(_, run)| run.is_alive);
    require!(alive.is_none(), "this run never ended: {alive:?}");
    Ok(())
}
