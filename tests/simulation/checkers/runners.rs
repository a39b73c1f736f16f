//! Runners keep to their number, leave no job to the next tick, and come to rest.

use std::collections::BTreeMap;

use super::Verdict;
use crate::{
    invocation::most_runners,
    record::{Attempt, Ending, Event, Record, RunRecord},
    storm::LONG_WAIT_MS,
    workloads::is_claimable,
};

/// Far more than the few jobs of a storm can call for.
const MOST_ALARMS: usize = 400;
/// The pause after a run that started nothing, and the time that the model takes to pass the word on.
const FOLLOWED_WITHIN_MS: u64 = 1050;
/// The dispatcher's alarm, a runner, and the dispatcher again. No handler of a storm makes a request to a Worker.
const MOST_DEPTH: u32 = 3;

pub fn no_more_runners_than_max_runs(event: &Event, record: &Record) -> Verdict {
    let (Event::Landed { .. }, Some(most)) = (event, record.setup.runners) else { return Ok(()) };
    let alive = record.runs.values().filter(|run| run.is_alive && run.runner.is_some()).count();
    require!(alive <= most_runners(most), "{alive} runners are at work, and D1Q_MAX_RUNS is {most}");
    Ok(())
}

pub fn runners_do_not_spin(event: &Event, record: &Record) -> Verdict {
    let Event::Returned { .. } = event else { return Ok(()) };
    let alarms = record.runs.values().filter(|run| run.runner.is_some()).count();
    require!(alarms <= MOST_ALARMS, "runners have had {alarms} alarms");
    let rounds = record.tally.get("rounds of dispatchers").copied().unwrap_or(0);
    require!(rounds <= 3 * MOST_ALARMS as u64, "the dispatcher has had {rounds} alarms");
    Ok(())
}

pub fn requests_do_not_nest(event: &Event, _: &Record) -> Verdict {
    let Event::LongAfterTick { deepest } = *event else { return Ok(()) };
    require!(deepest <= MOST_DEPTH, "a request was nested {deepest} deep");
    Ok(())
}

/// Whatever comes due or is let go after a tick, runners start by themselves, unless the day's writes are spent.
pub fn one_tick_is_enough(event: &Event, record: &Record) -> Verdict {
    let (Event::LongAfterTick { .. }, None) = (event, record.setup.daily_writes) else { return Ok(()) };
    // A tick that has made the run itself sets no alarm.
    let mut since_the_tick = record.runs.values().rev().take_while(|run| record.now - run.began_at <= LONG_WAIT_MS);
    let has_stood_in = since_the_tick.any(|run| run.runner.is_none() && run.subrequests.calls.get() > 2);
    // The runtime rings a failed alarm again only six times.
    let is_kill = |it: &Attempt| it.ending == Ending::KilledItsRun && record.now - it.started_at <= LONG_WAIT_MS;
    let has_met_a_killer = record.attempts.iter().any(is_kill);
    let mut known = record.state.jobs.keys().filter(|id| !record.may_await_the_survey(**id));
    let left = known.find(|id| is_claimable(&record.state, **id, record.now - 60_000));
    require!(has_stood_in || has_met_a_killer || left.is_none(), "runners have left job {left:?} to the next tick");
    Ok(())
}

/// Runners keep their promises together. What `checker` finds of the run of one stands unless another run is at work
/// when it ends, or begins at once.
pub fn unless_followed(mut checker: impl FnMut(&Event, &Record) -> Verdict) -> impl FnMut(&Event, &Record) -> Verdict {
    let (mut found, mut owed) = (BTreeMap::<usize, String>::new(), Vec::<(u64, String)>::new());
    move |event, record| {
        match (checker(event, record), event) {
            (Err(problem), Event::Landed { run, .. } | Event::Returned { run, .. })
                if record.runs[run].runner.is_some() =>
            {
                found.entry(*run).or_insert(problem);
            }
            (verdict, _) => verdict?,
        }
        let runners = || record.runs.iter().filter(|(_, run)| run.runner.is_some());
        if let Event::Returned { run, result: Ok(_) } = *event {
            // One that has died is at work again as soon as its alarm rings again.
            let is_back =
                |id: &usize, dead: &RunRecord| runners().any(|(later, it)| later > id && it.runner == dead.runner);
            let is_at_work =
                |(id, other): (&usize, &RunRecord)| other.is_alive || !other.has_returned && !is_back(id, other);
            let is_alone = !runners().filter(|(id, _)| **id != run).any(is_at_work);
            owed.extend(found.remove(&run).filter(|_| is_alone).map(|problem| (record.now, problem)));
        }
        let faults = ["faults: late or repeated alarms", "faults: failed requests to runners", "faults: deploys"];
        let is_due = |at: u64| matches!(event, Event::AtRest) || record.now > at + FOLLOWED_WITHIN_MS;
        for (at, problem) in owed.extract_if(.., |(at, _)| is_due(*at)) {
            let is_followed = runners().any(|(_, run)| (at..=at + FOLLOWED_WITHIN_MS).contains(&run.began_at));
            let may_be_late = faults.iter().any(|fault| record.tally.contains_key(fault));
            require!(is_followed || may_be_late, "{problem}, and no runner went on when it ended at {at}");
        }
        Ok(())
    }
}
