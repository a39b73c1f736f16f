//! Each step that began is undone exactly once and in order, if its job ends badly or its branch loses.

use super::Verdict;
use crate::{
    record::{Attempt, Event, Record},
    state::State,
    steps::Work,
};

pub fn undos_are_stored_before_their_work(event: &Event, record: &Record) -> Verdict {
    let Event::Worked(work @ Work { has_undo: true, .. }) = event else { return Ok(()) };
    let (attempt, state) = (&record.attempts[work.attempt], &record.state);
    let is_stored = state.stepping.undos.values().any(|undo| undo.work_key.as_ref() == Some(&work.key));
    // A run may start work before it hears that the job has been cancelled, deleted or taken over.
    let is_stale = !super::steps::is_current(attempt, record) || state.undone.contains_key(&work.key);
    require!(is_stored || is_stale, "{work:?} began with no undo stored");
    Ok(())
}

/// A run drops an undo only if its job has succeeded or is in another round.
pub fn no_undo_is_lost(event: &Event, record: &Record) -> Verdict {
    let state = &record.state;
    match event {
        Event::Landed { run, before, .. } => {
            for ((id, name), undo) in &before.stepping.undos {
                let Some(key) = &undo.work_key else { continue };
                let is_kept = state.stepping.undos.values().any(|undo| undo.work_key.as_ref() == Some(key));
                let is_enqueued = state.jobs.values().any(|job| job.undoes.as_ref().is_some_and(|it| it.key == *key));
                let job = state.jobs.get(id).unwrap_or(&before.jobs[id]);
                let is_void = job.is("succeeded") || before.step(*id, name).is_none();
                require!(is_kept || is_enqueued || is_void, "run {run} dropped the undo of {name:?} of job {id}");
            }
        }
        Event::AtRest => {
            let owed = state.job_owed_undos();
            require!(owed.is_none(), "faults stopped, and the undos of job {owed:?} were never enqueued");
        }
        _ => {}
    }
    Ok(())
}

pub fn steps_are_undone_once_and_for_a_reason(event: &Event, record: &Record) -> Verdict {
    let (Event::Landed { before, .. }, state) = (event, &record.state) else { return Ok(()) };
    let has_ended_badly = |id| before.has_ended_badly(id) || state.has_ended_badly(id);
    for ((id, name), _) in state.stepping.undos.iter().filter(|(_, undo)| undo.state == "due") {
        require!(has_ended_badly(*id) || before.has_due_undos(*id), "the undo of {name:?} of job {id} fell due");
    }
    for (id, undoes) in state.new_undos(before) {
        let earlier = before.undone.get(&undoes.key);
        require!(earlier.is_none(), "job {id} undoes again what was undone by {earlier:?}");
        let Some(((owner, name), undo)) = state.step_undone_by(id) else {
            return Err(format!("no step has undo {id}"));
        };
        let has_reason = has_ended_badly(*owner)
            || before.has_due_undos(*owner)
            || before.has_lost(*owner, name)
            || state.has_lost(*owner, name)
            || goes_back_over(before, *owner, undo.seq);
        require!(has_reason && !state.jobs[owner].is("succeeded"), "job {id} undoes {name:?} of job {owner}");
    }
    Ok(())
}

fn goes_back_over(state: &State, id: i64, seq: u32) -> bool {
    let at_claim = state.claims.get(&id).and_then(|claim| claim.holder.as_ref()?.job.retry_from.as_deref());
    state.first_to_run_again(id, at_claim.or(state.jobs[&id].retry_from.as_deref())).is_some_and(|first| first <= seq)
}

/// An undo has the key of its step's work, and the value of that work if it committed.
pub fn undos_know_their_work(event: &Event, record: &Record) -> Verdict {
    let state = &record.state;
    match event {
        Event::Landed { before, .. } => {
            for (id, undoes) in state.new_undos(before) {
                let Some((step, _)) = state.step_undone_by(id) else { continue };
                let value = [state, before].iter().find_map(|it| it.stepping.steps.get(step)?.value);
                let key = value.map(|work| &record.works[work].key);
                let is_true = undoes.value == value && key.is_none_or(|key| *key == undoes.key);
                require!(is_true && undoes.job.id == step.0, "{step:?} has {value:?} and {key:?}, not {undoes:?}");
            }
        }
        Event::Started(Attempt { job, undoes, claim: Some(holder), run, .. }) if record.is_punctual(*run) => {
            require!(*undoes == holder.job.undoes, "job {job} was told {undoes:?}, not {:?}", holder.job.undoes);
        }
        _ => {}
    }
    Ok(())
}

/// The last step is undone first, and a job's undos run one at a time unless a user takes them out of their line.
pub fn undos_run_in_order(event: &Event, record: &Record) -> Verdict {
    let state = &record.state;
    match event {
        Event::Landed { before, .. } => {
            let mut last = None;
            for (id, _) in state.new_undos(before) {
                let Some(((owner, name), undo)) = state.step_undone_by(id) else { continue };
                let is_in_order = last.replace((*owner, &undo.state, undo.seq)).is_none_or(|(job, reason, seq)| {
                    (job, reason) != (*owner, &undo.state) || seq > undo.seq || undo.state == "lost"
                });
                let later = state.stored_undos(*owner).find(|(_, other)| other.seq > undo.seq);
                require!(is_in_order, "job {id}, which undoes {name:?}, is behind the undo of an earlier step");
                require!(later.is_none() || undo.state == "lost", "job {id} undoes {name:?} before {later:?}");
            }
        }
        Event::Started(attempt @ Attempt { undoes: Some(undoes), .. }) if record.is_punctual(attempt.run) => {
            let is_unedited = |attempt: &&Attempt| !record.touched_at.contains_key(&attempt.job);
            let is_sibling = |other: &&Attempt| other.undoes.as_ref().is_some_and(|it| it.job == undoes.job);
            let running = Vec::from_iter(record.surely_running().filter(is_sibling).filter(is_unedited));
            require!(running.len() <= 1, "undos of one job are running at once: {running:?}");
        }
        _ => {}
    }
    Ok(())
}

/// Once its undo is enqueued, a step's work is over: it does not go on, begin or commit.
pub fn no_undo_overtakes_its_work(event: &Event, record: &Record) -> Verdict {
    let is_punctual = |work: &Work| record.is_punctual(record.attempts[work.attempt].run);
    let is_undone = |work: &Work, state: &State| state.undone.contains_key(&work.key);
    match event {
        Event::Worked(work) => {
            require!(!is_undone(work, &record.state) || !is_punctual(work), "{work:?} is undone");
        }
        Event::Landed { before, .. } if !record.state.undone.is_empty() => {
            let going =
                record.works.iter().find(|work| work.is_going && is_punctual(work) && is_undone(work, &record.state));
            require!(going.is_none(), "{going:?} is still at work, and its undo has been enqueued");
            let ended = record.state.steps_newly("succeeded", before).filter(|(.., step)| step.sort == "do");
            for work in ended.filter_map(|(.., step)| Some(&record.works[step.value?])) {
                require!(!is_undone(work, before), "{work:?} committed after its undo was enqueued");
            }
        }
        _ => {}
    }
    Ok(())
}
