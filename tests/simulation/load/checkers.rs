//! What must be true of a load once it is over. With no fault to blame, every stop and every start needs a reason.

use d1q::Error;

use super::{
    diary::{Diary, Start},
    mix::KindOfJob,
    runners, steps,
};
use crate::{checkers::Verdict, invocation, support::Sqlite};

/// The share holds over this long.
const SHARE_MS: u64 = 10_000;
/// A claim, its marks and its results.
const BATCHES_TO_A_CLAIM: f64 = 3.0;

#[derive(Debug)]
pub struct Row {
    pub job: usize,
    pub state: String,
    attempts: usize,
    lines: usize,
    interruptions: usize,
}

impl Row {
    pub fn all(sqlite: &Sqlite) -> Vec<Self> {
        const ROWS: &str = "
            SELECT payload ->> 'job', state, attempts, json_array_length(history),
              (SELECT count(*) FROM json_each(history) WHERE value ->> 'interrupted')
            FROM d1q_jobs";
        sqlite.select(ROWS, |row| {
            let count = |place| row.get::<_, u32>(place).map(|count| count as usize);
            Ok(Self {
                job: count(0)?,
                state: row.get(1)?,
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
        ("slots_count_deaf_handlers", slots_count_deaf_handlers),
        ("every_start_is_accounted_for", every_start_is_accounted_for),
        ("jobs_finish_or_their_kind_is_refused", jobs_finish_or_their_kind_is_refused),
        ("runs_keep_to_their_share", runs_keep_to_their_share),
        ("healthy_steps_run_once", steps::healthy_steps_run_once),
        ("steps_keep_to_the_connections", steps::steps_keep_to_the_connections),
        ("delayed_jobs_start_on_time", runners::delayed_jobs_start_on_time),
        ("no_more_runners_than_max_runs", runners::no_more_runners_than_max_runs),
        ("idle_runners_have_no_alarms", runners::idle_runners_have_no_alarms),
    ];
    all.into_iter().find_map(|(name, check)| Some(format!("[{name}] {}", check(diary, rows).err()?)))
}

impl Diary {
    pub fn kind_of(&self, job: usize) -> &KindOfJob {
        &self.mix.kinds[self.mix.jobs[job].kind]
    }

    fn was_interrupted(&self, start: &Start) -> bool {
        start.stopped_at >= Some(self.invocations.borrow()[start.invocation].works_until())
    }
}

fn started_jobs_are_left_to_finish(diary: &Diary, _: &[Row]) -> Verdict {
    for start in diary.starts.borrow().iter().filter(|start| start.stopped_at.is_some()) {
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
    let (calls, fetches) = invocation::calls_and_fetches(diary.mix.plan);
    for seen in diary.invocations.borrow().iter() {
        let is_in_time = seen.ended_at.is_some_and(|at| at <= seen.began_at + invocation::life_ms(seen.is_wake));
        require!(seen.calls <= calls && seen.fetches <= fetches && is_in_time, "{seen:?} has overspent");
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
        let stops = starts.iter().filter(|start| start.stopped_at.is_some()).count();
        let interruptions = starts.iter().filter(|start| diary.was_interrupted(start)).count();
        let is_told =
            (row.lines, row.interruptions, row.attempts) == (stops, interruptions, starts.len() - interruptions);
        require!(is_told && starts.len() - stops == usize::from(row.state == "succeeded"), "{row:?} after {starts:?}");
    }
    Ok(())
}

fn jobs_finish_or_their_kind_is_refused(diary: &Diary, rows: &[Row]) -> Verdict {
    let (calls, fetches) = invocation::most_for_an_attempt(diary.mix.plan);
    let may_be_refused = |kind: &&KindOfJob| kind.calls > calls || kind.fetches > fetches;
    if let Some(error) = diary.invocations.borrow().iter().find_map(|invocation| invocation.error.as_ref()) {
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

/// A run learns what a claim took only afterwards, and never holds back its results. So each of the runs that overlap
/// may go over by that much, but a stretch goes over by no more however long it is.
fn runs_keep_to_their_share(diary: &Diary, _: &[Row]) -> Verdict {
    let (batches, invocations, share) = (diary.batches.borrow(), diary.invocations.borrow(), diary.mix.share);
    let longest_ms = batches.iter().map(|batch| batch.1).fold(0.0, f64::max);
    let alive_at = |at| invocations.iter().filter(|it| it.began_at <= at && it.ended_at > Some(at)).count();
    let overlapping = invocations.iter().map(|it| alive_at(it.began_at)).max().unwrap_or(0);
    let most_over_ms = SHARE_MS as f64 * share + overlapping as f64 * BATCHES_TO_A_CLAIM * longest_ms;
    let (mut over_ms, mut last_at) = (0.0, 0);
    for &(at, duration_ms) in batches.iter() {
        over_ms = f64::max(0.0, over_ms - (at - last_at) as f64 * share) + duration_ms;
        last_at = at;
        require!(over_ms <= most_over_ms, "by {at}, runs had taken {over_ms:.0} ms more than a share of {share}");
    }
    Ok(())
}
