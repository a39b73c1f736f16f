//! What runners add to a load's promises.

use super::{
    checkers::Row,
    diary::{Diary, Invocation},
    invoker::database_name,
};
use crate::{checkers::Verdict, support::START_MS};

const ON_TIME_MS: u64 = 1000;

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

pub fn no_more_runners_than_max_runs(diary: &Diary, _: &[Row]) -> Verdict {
    let invocations = diary.invocations.borrow();
    for database in (0..diary.mix.databases).map(database_name) {
        let alarms = || invocations.iter().filter(|it| it.runner.as_ref().is_some_and(|it| it.starts_with(&database)));
        for Invocation { began_at: at, .. } in alarms() {
            let alive = alarms().filter(|it| it.began_at <= *at && it.ended_at > Some(*at)).count();
            require!(Some(alive) <= diary.mix.runners, "{alive} runners of {database} were at work at {at}");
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
