//! `D1Q_DAILY_WRITES` and `D1Q_POLL_MS`.

use std::collections::BTreeMap;

use d1q::Plan;

use super::{Verdict, runners::unless_followed};
use crate::{
    record::{Event, Record},
    support::DAY_MS,
    workloads::is_claimable,
};

/// One call finds a job that has come due or been unblocked, and the next admits and claims it.
const POLLS_TO_CLAIM: usize = 3;

/// A tick peeks, claims, and claims again if it has only then met many lanes.
const MOST_BATCHES_TO_A_FIRST_CLAIM: usize = 3;

/// A run's rows that others have not been told of.
#[derive(Default)]
struct Untold {
    rows: u64,
    batches: usize,
    has_claimed: bool,
}

/// Rows are counted as the database gave them. A run learns of them from a reply, and tells others in its next write.
/// Only the batches up to its first claim are told together, in the one that follows them.
pub fn claiming_stops_at_the_daily_allowance() -> impl FnMut(&Event, &Record) -> Verdict {
    let (mut untold, mut told, mut era) = (BTreeMap::<usize, Untold>::new(), 0, (0, 0));
    move |event, record| {
        let (Event::Landed { run, call, before }, Some(allowance)) = (event, record.setup.daily_writes) else {
            return Ok(());
        };
        if std::mem::replace(&mut era, (record.now / DAY_MS, record.restores)) != era {
            (untold, told) = Default::default();
        }
        let seen = &record.runs[run];
        if !record.state.has_moved_from(before) || seen.trouble.was_restored {
            return Ok(());
        }
        let heard = if seen.unheard.contains(call) { 0 } else { record.rows_just_written };
        let own = untold.entry(*run).or_default();
        let known = told + own.rows;
        if own.has_claimed || own.batches >= MOST_BATCHES_TO_A_FIRST_CLAIM {
            told += std::mem::take(&mut own.rows);
        }
        let claimed = record.state.claimed_since(before).next().map(|(id, _)| id);
        *own = Untold {
            rows: own.rows + heard,
            batches: own.batches + 1,
            has_claimed: own.has_claimed || claimed.is_some(),
        };
        require!(
            known < allowance || claimed.is_none(),
            "job {claimed:?} was claimed after {known} of {allowance} rows"
        );
        Ok(())
    }
}

/// Only for untroubled cron runs on Paid, which have the calls and the time for it.
pub fn an_idle_run_keeps_looking() -> impl FnMut(&Event, &Record) -> Verdict {
    // By idle run: when it last looked, and how often it has passed over each job.
    let mut idle = BTreeMap::<usize, (u64, BTreeMap<i64, usize>)>::new();
    unless_followed(move |event, record| {
        let (Event::Landed { run: id, .. } | Event::Returned { run: id, .. }) = *event else { return Ok(()) };
        let run = &record.runs[&id];
        let is_free_to = run.plan == Plan::Paid && !run.is_wake && run.is_untroubled();
        if run.poll_ms == 0 || !is_free_to || !record.has_had_the_means(id) {
            return Ok(());
        }
        let (gap_ms, stops_at) = (run.poll_ms + 2 * record.setup.latency_ms, run.began_at + run.run_ms);
        let (looked_at, passed) = idle.remove(&id).unwrap_or((record.now, BTreeMap::new()));
        // A runner can outstay its time for claims, to hear from another.
        require!(
            record.now.min(stops_at) <= looked_at + gap_ms,
            "run {id} did not look for {} ms",
            record.now.saturating_sub(looked_at)
        );
        let Event::Landed { before, .. } = event else {
            require!(record.now + gap_ms >= stops_at, "run {id} stopped polling {} ms early", stops_at - record.now);
            return Ok(());
        };
        if record.now < stops_at && record.state.claims.values().all(|claim| claim.run() != Some(id)) {
            // A runner's only slot may be the last of all, which a queue that holds slots must leave.
            let queue = |job: &i64| before.jobs.get(job).map(|row| &row.queue);
            let is_barred = |job: &i64| {
                run.runner.is_some() && run.concurrency == 1 && before.claims.keys().any(|it| queue(it) == queue(job))
            };
            let waits = |job: &&i64| {
                is_claimable(before, **job, looked_at)
                    && !record.state.claims.contains_key(job)
                    && !is_barred(job)
                    && !record.may_await_the_survey(**job)
            };
            let count = |job: &i64| (*job, passed.get(job).unwrap_or(&0) + 1);
            let passed: BTreeMap<_, _> = before.jobs.keys().filter(waits).map(count).collect();
            let left = passed.iter().find(|(_, polls)| **polls > POLLS_TO_CLAIM).map(|(job, _)| job);
            require!(left.is_none(), "run {id} keeps polling past job {left:?}");
            idle.insert(id, (record.replies_at, passed));
        }
        Ok(())
    })
}
