//! A step that has ended stays so, commits with its effects, and is the same in every replay.

use super::{Verdict, refusals::has_failed_for_greed};
use crate::{
    record::{Attempt, Ending, Event, Record},
    steps::Work,
    workloads::handler::{Act, Payload},
};

/// Whether the database still shows what this attempt began from, and what it has written since.
pub fn is_current(attempt: &Attempt, record: &Record) -> bool {
    let holder = record.state.claims.get(&attempt.job).and_then(|claim| claim.holder.as_ref());
    let is_unedited = |job| record.state.jobs.get(&attempt.job).is_some_and(|row| row.asks_same_as(job));
    !record.runs[&attempt.run].trouble.was_restored
        && holder.is_some_and(|holder| Some(holder) == attempt.claim.as_ref() && is_unedited(&holder.job))
}

pub fn finished_steps_never_run_again(event: &Event, record: &Record) -> Verdict {
    match event {
        Event::Worked(work) if is_current(&record.attempts[work.attempt], record) => {
            let row = record.state.step(record.attempts[work.attempt].job, &work.name);
            require!(!row.is_some_and(|row| row.is("succeeded") || row.is("failed")), "{work:?} began as {row:?}");
        }
        Event::Landed { run, before, .. } => {
            for (key @ (id, _), old) in before.stepping.steps.iter().filter(|(_, step)| step.is("succeeded")) {
                let counts = record.state.jobs.get(id).is_some_and(|job| job.round == old.round);
                // `retries.rs` checks how far a retry goes back.
                let counts = counts && !record.state.has_gone_back(before, *id, &key.1);
                let new = record.state.stepping.steps.get(key);
                // A race that was won by the error which has now ended its job is open again.
                let has_ended =
                    record.state.settled_since(before).any(|(job, _, row)| job == *id && !row.is("pending"));
                let counts = counts && !(old.sort == "race" && has_ended && new.is_some_and(|new| new.is("reopened")));
                require!(!counts || new == Some(old), "run {run} changed step {key:?} from {old:?} to {new:?}");
            }
        }
        _ => {}
    }
    Ok(())
}

pub fn only_the_holder_writes_steps(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    for (key @ (id, _), new) in &record.state.stepping.steps {
        let (holder, job) = (before.claims.get(id).and_then(|claim| claim.holder.as_ref()), &before.jobs[id]);
        let is_fenced = holder.is_some_and(|it| it.run == *run && job.is("pending") && job.asks_same_as(&it.job));
        // A one-attempt job ends `unknown` despite edits, and that reopens its steps.
        let may_change = is_fenced || new.is("reopened");
        require!(may_change || before.stepping.steps.get(key) == Some(new), "run {run} wrote step {key:?}: {new:?}");
    }
    Ok(())
}

pub fn step_effects_commit_with_their_step(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    let (mut effects, mut parents) = (Vec::new(), Vec::new());
    for (id, name, step) in record.state.steps_newly("succeeded", before).filter(|(.., step)| step.sort == "do") {
        let (number, attempt) = (step.value.unwrap(), record.attempt_under_claim(before, id, *run));
        let work = &record.works[number];
        let is_its_own = work.name == *name && Some(work.attempt) == attempt.map(|attempt| attempt.number);
        require!(is_its_own, "step {name:?} of job {id} has the value of {work:?}");
        effects.extend((work.act != Act::Succeed).then_some(number));
        parents.extend((work.act == Act::EnqueueChild).then_some(number));
    }
    let mut added = record.state.stepping.effects[before.stepping.effects.len()..].to_vec();
    added.sort();
    effects.sort();
    require!(added == effects, "run {run} wrote the effects of works {added:?}, not {effects:?}");

    let parent_of = |payload: &str| serde_json::from_str::<Payload>(payload).unwrap().parent?.parse::<usize>().ok();
    for (id, job) in record.state.jobs.iter().filter(|(id, job)| job.has_script && !before.jobs.contains_key(id)) {
        let is_called = record.state.stepping.steps.values().any(|step| step.child_key.as_ref() == Some(&job.key));
        let is_enqueued = parent_of(&job.payload).is_some_and(|work| parents.contains(&work));
        require!(is_called || is_enqueued, "job {id} was enqueued by a step that did not commit");
    }
    for work in parents.into_iter().map(|number| &record.works[number]) {
        let jobs = before.jobs.values().chain(record.state.jobs.values()).filter(|job| job.has_script);
        let has_child = jobs.filter_map(|job| parent_of(&job.payload)).any(|it| record.works[it].key == work.key);
        require!(has_child, "{work:?} succeeded without its child");
    }
    Ok(())
}

pub fn one_attempt_steps_start_once(event: &Event, record: &Record) -> Verdict {
    let Event::Worked(work @ Work { runs_only_once: true, .. }) = event else { return Ok(()) };
    let starts = record.works.iter().filter(|other| other.key == work.key && other.runs_only_once).count();
    require!(starts <= 1 + record.fresh_starts(), "{work:?} has one attempt, and has started {starts} times");
    Ok(())
}

/// A handler is told only what has been committed, and in the order in which the last one was.
pub fn replays_agree(event: &Event, record: &Record) -> Verdict {
    let Event::Told { attempt, told } = *event else { return Ok(()) };
    let attempt = &record.attempts[attempt];
    if !is_current(attempt, record) {
        return Ok(());
    }
    let row = record.state.step(attempt.job, &told.name);
    let is_stored = row.is_some_and(|row| match &told.result {
        Ok(value) => row.is("succeeded") && row.value == *value,
        Err(_) => row.is("failed"),
    });
    require!(is_stored, "attempt {} was {told:?}, but the row is {row:?}", attempt.number);

    let round = |attempt: &Attempt| attempt.claim.as_ref().map(|it| (it.job.key.clone(), it.job.round.clone()));
    // A child that was deleted and is called again has its old key, but is a new job with no steps.
    let is_comparable = |other: &&Attempt| {
        (other.job, round(other), other.rewinds_before) == (attempt.job, round(attempt), record.rewinds())
            && other.went_back == attempt.went_back
            && !record.runs[&other.run].trouble.was_restored
    };
    let so_far = &record.plays[&attempt.number].told;
    for other in record.attempts[..attempt.number].iter().filter(is_comparable) {
        let Some(earlier) = record.plays.get(&other.number).map(|play| &play.told) else { continue };
        let Some(place) = earlier.iter().zip(so_far).position(|(first, now)| first != now) else { continue };
        let (first, now) = (&earlier[place], &so_far[place]);
        // A race that a failure has won is reopened with it.
        let is_race = record.state.step(attempt.job, &first.name).is_some_and(|row| row.sort == "race");
        let follows_failure = earlier[..place].last().is_some_and(|last| last.result.is_err());
        let was_reopened = (first.result.is_err() || is_race && follows_failure) && record.fresh_starts() > 0;
        require!(was_reopened, "attempt {} was {first:?}, and {} is {now:?}", other.number, attempt.number);
    }
    Ok(())
}

/// Waiting spends no attempt, and a job ends badly only through a step or a fault.
pub fn verdicts_follow_from_steps(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    for (id, old, new) in record.state.settled_since(before).filter(|(_, old, _)| old.has_script) {
        let Some(attempt) = record.attempt_under_claim(before, id, *run) else { continue };
        let new = new.as_decided();
        let may_be_unknown = |work: &Work| {
            let attempt = &record.attempts[work.attempt];
            let was_stopped = work.act == Act::Hang || record.refusal_of(attempt).is_some();
            attempt.job == id && (work.act == Act::AdmitUnknown || work.runs_only_once && was_stopped)
        };
        let is_earned = match new.progress.state.as_str() {
            _ if old.pending_end.is_some() || !record.runs[run].is_untroubled() => true,
            "failed" if old.retry_from.as_ref().is_some_and(|from| before.first_named(id, from).is_none()) => true,
            "failed" => attempt.ending == Ending::Fatal || has_failed_for_greed(&new, attempt, record),
            "unknown" => record.works.iter().any(may_be_unknown) || record.has_been_disturbed(),
            "pending" => new.progress.attempts <= old.progress.attempts,
            _ => true,
        };
        require!(is_earned, "job {id} became {:?} after {:?}", new.progress, attempt.ending);
    }
    Ok(())
}

pub fn steps_at_work_are_left_to_finish(event: &Event, record: &Record) -> Verdict {
    let Event::Stopped(attempt) = event else { return Ok(()) };
    let mut works = record.works.iter().filter(|work| work.attempt == attempt.number && !work.has_ended);
    let cut_short = works.find(|work| record.now < work.started_at + record.setup.timeout_ms());
    require!(cut_short.is_none() || record.has_cause_to_stop(attempt), "{cut_short:?} had time left");
    Ok(())
}
