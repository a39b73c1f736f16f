//! The `progress` column is written under the fence, about once a second, and last with the result.

use std::collections::BTreeMap;

use super::Verdict;
use crate::{
    record::{Event, Record},
    workloads::handler::PROGRESS_STEPS,
};

const GAP_MS: u64 = 1000;

pub fn only_the_holder_reports_and_seldom() -> impl FnMut(&Event, &Record) -> Verdict {
    let mut written_at = BTreeMap::new();
    move |event, record| {
        let Event::Landed { run, before, .. } = event else { return Ok(()) };
        for (id, new) in &record.state.jobs {
            let Some(old) = before.jobs.get(id).filter(|old| old.reported != new.reported) else { continue };
            let holder = before.claims.get(id).and_then(|claim| claim.holder.as_ref());
            let is_fenced = holder.is_some_and(|it| it.run == *run && old.is("pending") && old.asks_same_as(&it.job));
            require!(is_fenced, "run {run} wrote progress to job {id}, which was not its own");

            let attempt = record.attempt_under_claim(before, *id, *run).map(|attempt| attempt.number);
            require!(new.reported.map(|(by, _)| by) == attempt, "job {id} has {:?} of {attempt:?}", new.reported);
            let sent_at = record.runs[run].subrequests.batch_sent_at.get();
            let is_early = written_at.insert(attempt, sent_at).is_some_and(|at| sent_at < at + GAP_MS);
            let is_last = new.progress != old.progress;
            require!(!is_early || is_last || !record.runs[run].is_untroubled(), "job {id} reported twice in a second");
        }
        Ok(())
    }
}

pub fn the_last_report_commits_with_the_result(event: &Event, record: &Record) -> Verdict {
    let (Event::Landed { run, before, .. }, true) = (event, record.setup.reports_progress) else { return Ok(()) };
    for (id, _, job) in record.state.settled_since(before).filter(|(_, _, job)| job.is("succeeded")) {
        let last = record.attempt_under_claim(before, id, *run).map(|attempt| (attempt.number, PROGRESS_STEPS));
        // The fence refuses a report between an edit and its undoing.
        let was_edited = record.touched_at.contains_key(&id);
        require!(job.reported == last || was_edited, "job {id} succeeded with progress {:?}", job.reported);
    }
    Ok(())
}
