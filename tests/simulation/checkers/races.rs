//! The losers of a race do nothing more, and leave nothing behind.

use super::{Verdict, steps::is_current};
use crate::record::{Event, Record};

/// Work that had begun may still commit.
pub fn losers_begin_no_step_and_take_no_event(event: &Event, record: &Record) -> Verdict {
    let state = &record.state;
    match event {
        Event::Worked(work) if is_current(&record.attempts[work.attempt], record) => {
            require!(!state.has_lost(record.attempts[work.attempt].job, &work.name), "{work:?} has lost its race");
        }
        Event::Landed { before, .. } if record.setup.has_sagas => {
            let begun = ["started", "waiting"].into_iter().flat_map(|it| state.steps_newly(it, before));
            let begun = begun.filter(|(.., step)| step.sort != "do" || step.is("started"));
            let ended = state.steps_newly("succeeded", before);
            for (id, name, step) in begun.chain(ended.filter(|(.., it)| it.sort == "event" && it.value.is_some())) {
                require!(!state.has_lost(id, name), "{name:?} of job {id} has lost its race, and is now {step:?}");
            }
        }
        _ => {}
    }
    Ok(())
}

/// By the time that their job sleeps or succeeds, their undos are enqueued and their children cancelled.
pub fn losers_are_undone_and_their_children_cancelled(event: &Event, record: &Record) -> Verdict {
    let (Event::Landed { before, .. }, state) = (event, &record.state) else { return Ok(()) };
    for (id, old, job) in state.settled_since(before).filter(|(_, _, job)| job.has_script) {
        let is_asleep = job.is("pending") && job.progress.due_at > record.now as i64 && job.history == old.history;
        if !is_asleep && !job.is("succeeded") || state.must_go_back(id) {
            continue;
        }
        // Success ends the round that has those steps.
        let rows = if is_asleep { state } else { before };
        let stored = rows.stored_undos(id).find(|(name, undo)| undo.state == "stored" && rows.has_lost(id, name));
        require!(stored.is_none(), "job {id} has gone on, and left a loser with {stored:?}");
        for (name, step) in rows.steps_of(id).filter(|(name, _)| rows.has_lost(id, name)) {
            let child = state.child_of(step).filter(|child| child.is("pending"));
            let is_revived = |key| record.extra_starts.get(key).is_some_and(|starts| *starts > 0);
            require!(child.is_none_or(|it| is_revived(&it.key)), "{name:?} of job {id} has lost, and has {child:?}");
        }
    }
    Ok(())
}
