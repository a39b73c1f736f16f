//! A retry waits for its job's undos, and goes back as far as it must and no further.

use super::{Verdict, steps::is_current};
use crate::{
    record::{Event, Record},
    state::State,
};

pub fn no_success_rests_on_an_undone_step(event: &Event, record: &Record) -> Verdict {
    let (Event::Landed { before, .. }, state) = (event, &record.state) else { return Ok(()) };
    for (id, ..) in state.settled_since(before).filter(|(_, _, job)| job.has_script && job.is("succeeded")) {
        for (name, step) in before.steps_of(id).filter(|(name, step)| step.sort == "do" && !before.has_lost(id, name)) {
            let undo = step.value.and_then(|work| state.undone.get(&record.works[work].key));
            require!(undo.is_none(), "job {id} succeeded, though {name:?} has {undo:?}");
        }
    }
    Ok(())
}

pub fn steps_run_again_only_after_their_undos(event: &Event, record: &Record) -> Verdict {
    if let (Event::Landed { before, .. }, true) = (event, record.setup.has_sagas) {
        return retries_wait_to_go_back(before, &record.state);
    }
    let Event::Worked(work) = event else { return Ok(()) };
    let attempt = &record.attempts[work.attempt];
    let mut undos = record.state.undone.values().filter(|undo| undo.owner == attempt.job && undo.step == work.name);
    let round = attempt.claim.as_ref().map(|holder| &holder.job.round);
    let unsettled =
        undos.find(|undo| !undo.is_settled && Some(&undo.round) == round).filter(|_| record.is_punctual(attempt.run));
    require!(unsettled.is_none(), "{work:?} began before {unsettled:?} had succeeded");
    Ok(())
}

/// They wait for the children of those steps too. The same batch may have ended what they waited for.
fn retries_wait_to_go_back(before: &State, state: &State) -> Verdict {
    for &id in before.jobs.keys().filter(|id| state.rewinds_of(**id) > before.rewinds_of(**id)) {
        let reopened = before.steps_of(id).filter(|(name, _)| state.has_gone_back(before, id, name));
        let first = reopened.map(|(name, _)| before.stepping.seqs[&(id, name.clone())]).min();
        let has_not_moved = |it: &i64| state.jobs.get(it).is_some_and(|job| job.progress == before.jobs[it].progress);
        let left = first.and_then(|first| before.left_behind(id, first)).filter(has_not_moved);
        require!(left.is_none(), "job {id} went back without waiting for job {left:?}");
    }
    Ok(())
}

/// It goes back to the earlier of the step that it names and the first undone step, and over a race only as a whole.
pub fn retries_go_back_to_the_right_step(event: &Event, record: &Record) -> Verdict {
    let state = &record.state;
    match event {
        Event::Worked(work) if is_current(&record.attempts[work.attempt], record) => {
            let from = record.attempts[work.attempt].claim.as_ref().and_then(|holder| holder.job.retry_from.as_ref());
            require!(from.is_none(), "{work:?} began, though its job must go back to {from:?}");
        }
        Event::Landed { before, .. } if record.setup.has_sagas => {
            for (&id, job) in before.jobs.iter().filter(|(id, _)| state.rewinds_of(**id) > before.rewinds_of(**id)) {
                // The run read the name at its claim, or later if it had to look that claim up.
                let holder = before.claims.get(&id).and_then(|claim| claim.holder.as_ref());
                let from = holder.and_then(|holder| holder.job.retry_from.as_deref()).or(job.retry_from.as_deref());
                let Some(first) = before.first_to_run_again(id, from) else {
                    return Err(format!("job {id} went back, with no step named or undone"));
                };
                for (name, _) in before.steps_of(id) {
                    let must = before.stepping.seqs[&(id, name.clone())] >= first;
                    require!(
                        state.has_gone_back(before, id, name) == must,
                        "job {id} must go back to {first}: {name:?}"
                    );
                }
            }
        }
        _ => {}
    }
    Ok(())
}
