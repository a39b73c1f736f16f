//! A wait ends for its own reason, and its job is woken when that has come.

use std::collections::BTreeMap;

use d1q::Plan;

use super::Verdict;
use super::runners::unless_followed;
use crate::{
    record::{Ending, Event, Record},
    state::{JobRow, State},
    steps::EventRow,
};

/// Longer than a backoff, or than a parent waits for more of its children.
const ASLEEP_MS: i64 = 120_000;

pub fn each_event_reaches_one_wait(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    let mut delivered = Vec::new();
    for (id, name, step) in record.state.steps_newly("succeeded", before).filter(|(.., step)| step.sort == "event") {
        let next = before.next_event(id, step);
        let is_in_time = |event: &&EventRow| step.wakes_at.is_none_or(|end| event.created_at <= end);
        let is_right = match step.value {
            Some(payload) => next.filter(is_in_time).is_some_and(|event| event.payload == payload),
            None => next.is_none_or(|event| Some(event.created_at) >= step.wakes_at),
        };
        require!(is_right, "wait {name:?} of job {id} ended as {step:?}, and the next event was {next:?}");
        delivered.extend(step.value);
    }
    let mut taken = Vec::new();
    for (id, old) in before.stepping.events.iter().filter(|(_, event)| !event.is_taken) {
        let new = record.state.stepping.events.get(id);
        // A job's events are pruned ahead of it.
        let has_job = record
            .state
            .jobs
            .iter()
            .any(|(id, job)| job.key == old.job_key && !record.is_past_keeping(&record.state, *id));
        require!(new.is_some() || !has_job, "run {run} deleted {old:?}");
        // A wait that runs again needs a new event, so a retry that goes back uses up those that came before it.
        let has_gone_back = |id: &i64| record.state.rewinds_of(*id) > before.rewinds_of(*id);
        let is_used_up = before.jobs.iter().any(|(id, job)| job.key == old.job_key && has_gone_back(id));
        taken.extend(new.filter(|event| event.is_taken && !is_used_up).map(|event| event.payload));
    }
    delivered.sort();
    require!(taken == delivered, "run {run} took events {taken:?}, and gave {delivered:?} to waits");
    Ok(())
}

/// No event goes to a wait that has lost its race.
pub fn taken_events_are_heard(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    for (id, ..) in record.state.settled_since(before).filter(|(_, _, job)| job.has_script && job.is("succeeded")) {
        let Some(attempt) = record.attempt_under_claim(before, id, *run) else { continue };
        for (name, step) in before.steps_of(id).filter(|(_, step)| step.sort == "event" && step.value.is_some()) {
            let is_heard = record.plays[&attempt.number].told.iter().any(|told| told.name == *name);
            require!(is_heard || record.fresh_starts() > 0, "job {id} never heard of the event of {name:?}: {step:?}");
        }
    }
    Ok(())
}

pub fn waits_end_in_their_time(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { before, .. } = event else { return Ok(()) };
    let timed = record.state.steps_newly("succeeded", before).filter(|(.., step)| step.value.is_none());
    for (id, name, step) in timed {
        let stored = before.step(id, name).and_then(|step| step.wakes_at);
        let is_time = stored == step.wakes_at && stored.is_some_and(|moment| moment <= record.now as i64);
        require!(is_time, "wait {name:?} of job {id} was due at {stored:?}, and ended as {step:?}");
    }
    Ok(())
}

pub fn calls_end_as_their_children_did(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { before, .. } = event else { return Ok(()) };
    let ended = record.state.steps_newly("succeeded", before).chain(record.state.steps_newly("failed", before));
    for (id, name, step) in ended.filter(|(.., step)| step.sort == "call") {
        let child = before.child_of(step);
        let is_true = match step.value.map(|number| &record.attempts[number]) {
            Some(by) => Some(&by.key) == step.child_key.as_ref() && matches!(by.ending, Ending::Done(_)),
            None => {
                let is_gone = step.error.as_ref().is_some_and(|error| error.contains("was deleted"));
                let has_failed = child.is_some_and(|child| !child.is("pending") && !child.is("succeeded"));
                let is_refused =
                    step.error.as_ref().is_some_and(|error| error.ends_with(&format!("job {id}, which is the caller")));
                let is_linked = |job: &JobRow| job.links.serial_key.is_some() || job.links.group_key.is_some();
                has_failed && !is_gone
                    || is_refused && before.jobs.values().any(is_linked)
                    || record.has_been_disturbed()
            }
        };
        require!(
            step.is("failed") == step.value.is_none() && is_true,
            "call {name:?} of job {id} is {step:?}: {child:?}"
        );
    }
    Ok(())
}

/// A job goes to sleep only on what its handler awaits, and no longer than the earliest of those.
pub fn jobs_sleep_on_what_they_await(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    for (id, old, job) in record.state.settled_since(before).filter(|(_, _, job)| job.has_script && job.is("pending")) {
        let play = record.attempt_under_claim(before, id, *run).and_then(|attempt| record.plays.get(&attempt.number));
        // One that must go back first looks again in a few seconds, whatever its steps say.
        let is_asleep =
            job.progress.due_at > record.now as i64 && job.history == old.history && !record.state.must_go_back(id);
        let begun = play.filter(|_| is_asleep).into_iter().flat_map(|play| play.awaited.values());
        // A replay begins the losers of a race again, and awaits only its winner.
        for name in begun.filter(|name| !record.state.has_lost(id, name)) {
            let step = record.state.step(id, name);
            let waits =
                step.is_some_and(|it| it.is("waiting") && it.wakes_at.is_none_or(|at| job.progress.due_at <= at));
            require!(waits, "job {id} sleeps until {}, and awaits {name:?}: {step:?}", job.progress.due_at);
        }
    }
    Ok(())
}

/// A cron run on Paid wakes every job whose event or child's end was there for all of its life.
pub fn no_waiting_job_is_left_asleep() -> impl FnMut(&Event, &Record) -> Verdict {
    let mut owed = BTreeMap::<usize, Vec<i64>>::new();
    unless_followed(move |event, record| {
        let oversleeps = |state: &State, id: i64| {
            state
                .jobs
                .get(&id)
                .is_some_and(|job| job.is("pending") && job.progress.due_at > record.now as i64 + ASLEEP_MS)
                && state.steps_of(id).any(|(_, step)| step.is("waiting") && state.is_answered(id, step))
        };
        match *event {
            Event::Landed { run, before, .. } if record.setup.has_steps => {
                owed.entry(run).or_insert_with(|| before.jobs.keys().copied().collect());
                let is_owed = |id: &i64| oversleeps(before, *id) && oversleeps(&record.state, *id);
                owed.values_mut().for_each(|jobs| jobs.retain(is_owed));
            }
            Event::Returned { run: id, result: Ok(_) } if record.has_had_the_means(id) => {
                let (run, left) = (&record.runs[&id], owed.get(&id).and_then(|jobs| jobs.first()));
                let had_room = run.plan == Plan::Paid && run.is_untroubled() && record.now < run.began_at + run.run_ms;
                require!(!had_room || left.is_none(), "run {id} left job {left:?} asleep");
            }
            _ => {}
        }
        Ok(())
    })
}
