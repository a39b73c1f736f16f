//! What must be true of a load once it is over. With no fault to blame, every stop and every start needs a reason.

use d1q::Error;

use super::{
    diary::{Diary, Start},
    mix::{Habit, KindOfJob},
    requests, runners, share, steps, tenants,
};
use crate::{checkers::Verdict, idle, invocation, requests::Refusal, support::Sqlite};

/// That a history keeps.
const MOST_LINES: usize = 10;
/// The most that a run may compute between two calls.
const MOST_SILENT_MS: u64 = 3000;

#[derive(Debug)]
pub struct Row {
    pub job: usize,
    pub state: String,
    pub error: Option<String>,
    attempts: usize,
    lines: usize,
    interruptions: usize,
}

impl Row {
    pub fn all(sqlite: &Sqlite) -> Vec<Self> {
        const ROWS: &str = "
            SELECT payload ->> 'job', state, attempts, json_array_length(history),
              (SELECT count(*) FROM json_each(history) WHERE value ->> 'interrupted'), error";
        sqlite.select(&format!("{ROWS} FROM {}", idle::ALL_OTHER_JOBS), |row| {
            let count = |place| row.get::<_, u32>(place).map(|count| count as usize);
            Ok(Self {
                job: count(0)?,
                state: row.get(1)?,
                error: row.get(5)?,
                attempts: count(2)?,
                lines: count(3)?,
                interruptions: count(4)?,
            })
        })
    }
}

type Checker = fn(&Diary, &[Row]) -> Verdict;

pub fn violation(diary: &Diary, rows: &[Row]) -> Option<String> {
    let all: [(&str, Checker); _] = [
        ("started_jobs_are_left_to_finish", started_jobs_are_left_to_finish),
        ("wakes_start_only_what_they_may", wakes_start_only_what_they_may),
        ("invocations_keep_to_their_plan", invocations_keep_to_their_plan),
        ("heartbeats_have_a_connection", requests::heartbeats_have_a_connection),
        ("only_the_greedy_fail_for_their_requests", requests::only_the_greedy_fail_for_their_requests),
        ("a_job_that_is_alone_has_all_that_an_attempt_may", requests::a_job_that_is_alone_has_all_that_an_attempt_may),
        ("computing_keeps_to_the_cpu_limit", computing_keeps_to_the_cpu_limit),
        ("slots_count_deaf_handlers", slots_count_deaf_handlers),
        ("every_start_is_accounted_for", every_start_is_accounted_for),
        ("jobs_finish_or_their_kind_is_refused", jobs_finish_or_their_kind_is_refused),
        ("runs_keep_to_their_share", share::runs_keep_to_their_share),
        ("tenants_keep_to_their_limits", tenants::tenants_keep_to_their_limits),
        ("healthy_steps_run_once", steps::healthy_steps_run_once),
        ("steps_keep_to_the_connections", steps::steps_keep_to_the_connections),
        ("delayed_jobs_start_on_time", runners::delayed_jobs_start_on_time),
        ("woken_jobs_start_beside_any_others", runners::woken_jobs_start_beside_any_others),
        ("no_job_waits_while_slots_are_free", runners::no_job_waits_while_slots_are_free),
        ("no_more_runners_than_max_runs", runners::no_more_runners_than_max_runs),
        ("idle_runners_have_no_alarms", runners::idle_runners_have_no_alarms),
    ];
    all.into_iter().find_map(|(name, check)| Some(format!("[{name}] {}", check(diary, rows).err()?)))
}

impl Diary {
    fn was_interrupted(&self, start: &Start) -> bool {
        start.tab.refusal().is_none()
            && start.stopped_at >= Some(self.invocations.borrow()[start.invocation].works_until())
    }
}

fn started_jobs_are_left_to_finish(diary: &Diary, _: &[Row]) -> Verdict {
    for start in
        diary.starts.borrow().iter().filter(|start| start.stopped_at.is_some() && start.tab.refusal().is_none())
    {
        let timeout_ms = diary.kind_of(start.job).timeout_ms.min(invocation::LONGEST_ATTEMPT_MS);
        let timed_out = start.stopped_at >= Some(start.at + timeout_ms);
        let may_be_interrupted = diary.mix.jobs[start.job].max_attempts > 1;
        require!(timed_out || may_be_interrupted && diary.was_interrupted(start), "{start:?} had time left");
    }
    Ok(())
}

fn wakes_start_only_what_they_may(diary: &Diary, _: &[Row]) -> Verdict {
    let (starts, invocations) = (diary.starts.borrow(), diary.invocations.borrow());
    for (place, start) in starts.iter().enumerate().filter(|(_, start)| invocations[start.invocation].is_wake) {
        require!(diary.kind_of(start.job).wakes, "{start:?} is by a wake, of a kind without wakes");
        let last = starts[..place].iter().rfind(|last| last.job == start.job);
        require!(!last.is_some_and(|last| diary.was_interrupted(last)), "{start:?} is by a wake, after {last:?}");
    }
    Ok(())
}

fn invocations_keep_to_their_plan(diary: &Diary, _: &[Row]) -> Verdict {
    for seen in diary.invocations.borrow().iter() {
        let is_in_time = seen.ended_at.is_some_and(|at| at <= seen.began_at + invocation::life_ms(seen.is_wake));
        require!(is_in_time, "{seen:?} has outlived its invocation");
        seen.subrequests.are_within_the_plan()?;
    }
    Ok(())
}

fn computing_keeps_to_the_cpu_limit(diary: &Diary, _: &[Row]) -> Verdict {
    for seen in diary.invocations.borrow().iter() {
        require!(seen.computing.total_ms < invocation::CPU_MS, "{seen:?} would have been killed");
        require!(seen.computing.most_between_calls_ms < MOST_SILENT_MS, "{seen:?} was silent for too long");
    }
    Ok(())
}

fn slots_count_deaf_handlers(diary: &Diary, _: &[Row]) -> Verdict {
    let starts = diary.starts.borrow();
    for (place, start) in starts.iter().enumerate() {
        require!(start.slots_taken < diary.mix.concurrency, "{start:?} began with every slot taken");
        let twin = starts[..place].iter().find(|other| other.job == start.job && other.busy_until > start.at);
        require!(twin.is_none(), "{start:?} began beside {twin:?}");
    }
    for step in diary.steps.borrow().iter() {
        require!(step.slots_taken < diary.mix.concurrency, "{step:?} began with every slot taken");
    }
    Ok(())
}

fn every_start_is_accounted_for(diary: &Diary, rows: &[Row]) -> Verdict {
    let starts = diary.starts.borrow();
    for row in rows.iter().filter(|row| diary.mix.jobs[row.job].stages.is_none()) {
        let starts: Vec<_> = starts.iter().filter(|start| start.job == row.job).collect();
        let stops = starts.iter().filter(|start| start.stopped_at.is_some() || start.tab.refusal().is_some()).count();
        let interruptions = starts.iter().filter(|start| diary.was_interrupted(start)).count();
        let is_free =
            |start: &&&Start| start.tab.refusal() == Some(Refusal::Short) && diary.mix.jobs[row.job].max_attempts > 1;
        let attempts = starts.len() - interruptions - starts.iter().filter(is_free).count();
        let is_told = (row.lines, row.interruptions, row.attempts) == (stops.min(MOST_LINES), interruptions, attempts);
        require!(is_told && starts.len() - stops == usize::from(row.state == "succeeded"), "{row:?} after {starts:?}");
    }
    Ok(())
}

fn jobs_finish_or_their_kind_is_refused(diary: &Diary, rows: &[Row]) -> Verdict {
    let (most_calls, most_fetches) = invocation::most_for_an_attempt(diary.mix.plan);
    let may_be_refused = |kind: &&KindOfJob| matches!(kind.habit, Habit::Declares { calls, fetches } if calls > most_calls || fetches > most_fetches);
    if let Some(error) = diary.invocations.borrow().iter().find_map(|invocation| invocation.unexplained_error()) {
        let first = if let Error::InDatabases(errors) = error { &errors[0].1 } else { error };
        let is_named = |kind: &KindOfJob| matches!(first, Error::Configuration(text) if text.contains(&kind.name));
        require!(diary.mix.kinds.iter().filter(may_be_refused).any(is_named), "a run failed with \"{error}\"");
        return Ok(());
    }
    let unfinished = rows.iter().find(|row| row.state == "pending");
    let kind = unfinished.map(|row| (&diary.mix.jobs[row.job], diary.kind_of(row.job)));
    require!(unfinished.is_none(), "{unfinished:?} never finished: {kind:?}");
    Ok(())
}
