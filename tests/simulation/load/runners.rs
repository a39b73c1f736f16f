//! What runners add to a load's promises.

use std::collections::BTreeMap;

use super::{
    checkers::Row,
    diary::{Diary, Invocation},
    invoker::database_name,
    mix::{Habit, Work},
};
use crate::{
    checkers::Verdict,
    invocation::{CONNECTIONS, most_runners},
    support::{MINUTE_MS, START_MS},
};

const ON_TIME_MS: u64 = 1000;
/// The same beside other jobs.
const SOON_MS: u64 = 2000;

/// The delayed jobs that came due while nothing else ran in their database, with when that was and when they started.
pub fn unhindered(diary: &Diary) -> impl Iterator<Item = (usize, u64, u64)> {
    let delayed = diary.mix.jobs.iter().enumerate().filter(|(_, work)| work.delay_ms > 0);
    delayed.filter_map(|(job, work)| {
        let (starts, due_at) = (diary.starts.borrow(), START_MS + work.delay_ms);
        let mut others = starts.iter().filter(|it| it.job != job && diary.mix.jobs[it.job].database == work.database);
        let is_hindered = others.any(|it| it.at <= due_at + ON_TIME_MS && due_at < it.busy_until);
        Some((job, due_at, starts.iter().find(|start| start.job == job && !is_hindered)?.at))
    })
}

pub fn delayed_jobs_start_on_time(diary: &Diary, _: &[Row]) -> Verdict {
    for (job, due_at, at) in unhindered(diary) {
        require!((due_at..=due_at + ON_TIME_MS).contains(&at), "job {job} was due at {due_at}, and started at {at}");
    }
    Ok(())
}

/// The jobs that were woken in queues of their own, with when that was. A lone slot cannot be kept free for them.
pub fn woken(diary: &Diary) -> impl Iterator<Item = (usize, u64)> {
    let jobs = diary.mix.jobs.iter().enumerate().filter(|_| (diary.mix.runners, diary.mix.concurrency) != (Some(1), 1));
    jobs.filter_map(|(job, work)| Some((job, START_MS + work.woken_after_ms?)))
}

/// However many jobs another queue has and whatever they hold, the last slot is free.
pub fn woken_jobs_start_beside_any_others(diary: &Diary, _: &[Row]) -> Verdict {
    for (job, woken_at) in woken(diary) {
        let at = diary.starts.borrow().iter().find(|start| start.job == job).map(|start| start.at);
        require!(
            at.is_some_and(|at| at <= woken_at + SOON_MS),
            "job {job} was woken at {woken_at}, and started at {at:?}"
        );
    }
    Ok(())
}

/// While a job that is due has yet to start, other work starts or all slots but the last are taken. Here each of a
/// job's steps or parallel requests counts as a slot, and runners whose budgets are spent are limited only by their number.
pub fn no_job_waits_while_slots_are_free(diary: &Diary, _: &[Row]) -> Verdict {
    let (mix, starts, steps) = (&diary.mix, diary.starts.borrow(), diary.steps.borrow());
    let computes = mix.kinds.iter().any(|kind| matches!(kind.habit, Habit::Computes { .. }));
    let is_large = mix.jobs.iter().any(|work| work.stages.is_some_and(|stages| stages.value_bytes > 0));
    let Some(runners) = mix.runners.filter(|_| mix.row_ms == 0.0 && mix.outage.is_none() && !computes && !is_large)
    else {
        return Ok(());
    };
    let is_free = |(job, work): &(usize, &Work)| work.woken_after_ms.is_none() && mix.tenant_of(*job).is_none();
    for (job, work) in mix.jobs.iter().enumerate().filter(is_free) {
        let Some(started_at) = starts.iter().find(|start| start.job == job).map(|start| start.at) else { continue };
        let plain =
            starts.iter().filter(|it| mix.jobs[it.job].stages.is_none()).map(|it| (it.job, it.at, it.busy_until));
        let all_work = plain.chain(steps.iter().map(|step| (step.job, step.at, step.ends_at)));
        let beside = Vec::from_iter(all_work.filter(|(other, ..)| mix.jobs[*other].database == work.database));
        let known_at = START_MS + work.delay_ms.max(MINUTE_MS);
        // The slots in use fall only when work ends.
        for from in beside.iter().map(|(.., end)| *end).chain([known_at]) {
            let until = from.saturating_add(SOON_MS);
            if from < known_at || until >= started_at || beside.iter().any(|(_, at, _)| (from..until).contains(at)) {
                continue;
            }
            let at_work = beside.iter().filter(|(_, at, end)| *at < from && *end > from);
            let taken: usize = at_work.map(|(other, ..)| mix.jobs[*other].requests.width.max(1)).sum();
            let is_full = taken + 1 >= runners * mix.concurrency.min(CONNECTIONS - 1);
            require!(
                is_full || runners_alive(diary, work.database, from) >= most_runners(runners),
                "job {job} waited from {from} to {started_at}, with {taken} slots taken"
            );
        }
    }
    Ok(())
}

fn runners_alive(diary: &Diary, database: usize, at: u64) -> usize {
    let is_its = |it: &&Invocation| it.runner.as_ref().is_some_and(|name| name.starts_with(&database_name(database)));
    diary.invocations.borrow().iter().filter(is_its).filter(|it| it.began_at <= at && it.ended_at > Some(at)).count()
}

/// One that starts no more jobs leaves its place to another.
pub fn no_more_runners_than_max_runs(diary: &Diary, _: &[Row]) -> Verdict {
    let (invocations, starts, Some(most)) = (diary.invocations.borrow(), diary.starts.borrow(), diary.mix.runners)
    else {
        return Ok(());
    };
    for database in 0..diary.mix.databases {
        let mut spans = BTreeMap::new();
        for start in starts
            .iter()
            .filter(|it| invocations[it.invocation].runner.is_some() && diary.mix.jobs[it.job].database == database)
        {
            spans.entry(start.invocation).or_insert(start.at..start.at).end = start.at;
            let alive = runners_alive(diary, database, start.at);
            require!(
                alive <= most_runners(most),
                "{alive} runners of database {database} were at work at {}",
                start.at
            );
        }
        // What a runner has claimed when it closes may still start within a second.
        for at in spans.values().map(|span| span.start) {
            let taking_jobs = spans.values().filter(|span| span.start <= at && at + SOON_MS < span.end).count();
            require!(taking_jobs <= most, "{taking_jobs} runners of database {database} were taking jobs at {at}");
        }
    }
    Ok(())
}

/// Once the last job, the last tick or wake and any outage are over, each runner may have one alarm that was already set.
pub fn idle_runners_have_no_alarms(diary: &Diary, rows: &[Row]) -> Verdict {
    let (invocations, starts) = (diary.invocations.borrow(), diary.starts.borrow());
    let asked = invocations.iter().filter(|it| it.runner.is_none()).map(|it| it.began_at);
    // The runtime rings an alarm again if it has failed.
    let failed = invocations.iter().filter(|it| it.met_the_outage).filter_map(|it| it.ended_at);
    let idle_at =
        starts.iter().map(|start| start.busy_until).chain(asked).chain(failed).max().unwrap_or(0) + ON_TIME_MS;
    let late: Vec<_> = invocations.iter().filter(|it| it.began_at > idle_at).collect();
    let restless = late.iter().find(|it| late.iter().filter(|other| other.runner == it.runner).count() > 1);
    let is_over = rows.iter().all(|row| row.state != "pending");
    require!(!is_over || restless.is_none(), "all was over at {idle_at}, but more alarms followed {restless:?}");
    Ok(())
}
