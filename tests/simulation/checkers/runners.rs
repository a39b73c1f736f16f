//! Runners keep to `D1Q_MAX_RUNS`, go on after a suspect, and come to rest.

use std::collections::BTreeMap;

use super::Verdict;
use crate::record::{Event, Record};

/// Far more than the few jobs of a storm can call for.
const MOST_ALARMS: usize = 400;
/// A second, and the time that the model takes to ring an alarm.
const FOLLOWED_WITHIN_MS: u64 = 1010;

pub fn no_more_runners_than_max_runs(event: &Event, record: &Record) -> Verdict {
    let (Event::Landed { .. }, Some(most)) = (event, record.setup.runners) else { return Ok(()) };
    let alive = record.runs.values().filter(|run| run.is_alive && run.runner.is_some()).count();
    require!(alive <= most, "{alive} runners are at work, and D1Q_MAX_RUNS is {most}");
    Ok(())
}

pub fn runners_do_not_spin(event: &Event, record: &Record) -> Verdict {
    let Event::Returned { .. } = event else { return Ok(()) };
    let alarms = record.runs.values().filter(|run| run.runner.is_some()).count();
    require!(alarms <= MOST_ALARMS, "runners have had {alarms} alarms");
    Ok(())
}

/// A runner that gives a suspect a slot claims no more, so its next alarm must take up its work.
pub fn a_run_that_a_suspect_closed_is_followed() -> impl FnMut(&Event, &Record) -> Verdict {
    unless_followed(|event, record| {
        let Event::Returned { run, result: Ok(_) } = *event else { return Ok(()) };
        let is_owed = record.was_closed_by_a_suspect(run) && record.setup.daily_writes.is_none();
        require!(!is_owed || record.may_have_waited_for_its_share(run), "run {run} was closed by a suspect");
        Ok(())
    })
}

/// Holds back what `checker` finds of a runner's run that has held a suspect, which may have closed it. The finding
/// stands unless that runner goes on at once when the run ends.
pub fn unless_followed(mut checker: impl FnMut(&Event, &Record) -> Verdict) -> impl FnMut(&Event, &Record) -> Verdict {
    let (mut found, mut owed) = (BTreeMap::<usize, String>::new(), Vec::<(usize, u64, String)>::new());
    move |event, record| {
        match (checker(event, record), event) {
            (Err(problem), Event::Landed { run, .. } | Event::Returned { run, .. })
                if record.runs[run].runner.is_some() && record.runs[run].held_a_suspect =>
            {
                found.entry(*run).or_insert(problem);
            }
            (verdict, _) => verdict?,
        }
        if let Event::Returned { run, result: Ok(_) } = *event {
            owed.extend(found.remove(&run).map(|problem| (run, record.now, problem)));
        }
        let has_met = |fault: &&str| record.tally.contains_key(fault);
        let may_be_late = || ["faults: late or repeated alarms", "faults: deploys"].iter().any(has_met);
        let is_due = |at: u64| matches!(event, Event::AtRest) || record.now > at + FOLLOWED_WITHIN_MS && !may_be_late();
        for (id, at, problem) in owed.extract_if(.., |(_, at, _)| is_due(*at)) {
            let next =
                record.runs.range(id + 1..).map(|(_, run)| run).find(|run| run.runner == record.runs[&id].runner);
            let is_followed = next.is_some_and(|run| run.began_at <= at + FOLLOWED_WITHIN_MS || may_be_late());
            require!(is_followed, "{problem}, and its runner did not go on when it ended at {at}");
        }
        Ok(())
    }
}
