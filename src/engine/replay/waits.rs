//! Which waits end now. They end in the order in which their times, events and children came, so that a race is
//! won by what came first, however late the job is resumed.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    order::Interest,
    step::{Change, Step, StepPhase, Wait},
    turns::Turns,
};
use crate::model::{
    Instant,
    step::{Answer, Sort, StepId, StepState, StoredStep},
};

/// Moves on the waits whose time has come and that need more than a write: a retry runs, and an event is looked for
/// once more before its timeout is stored.
pub fn ripen(steps: &mut BTreeMap<StepId, Step>, now: Instant) {
    for step in steps.values_mut().filter(|step| step.is_wanted()) {
        let StepPhase::Waiting(Wait { read_at, wakes_at: Some(wakes_at), answer: None }) = step.phase else { continue };
        match step.row.sort {
            Sort::Do if wakes_at <= now => step.phase = StepPhase::Ready,
            Sort::Event if ((read_at + 1)..=now).contains(&wakes_at) => step.phase = StepPhase::Unread,
            _ => {}
        }
    }
}

/// Gives the waits the rows that a poll has found for them. Gives those waits.
pub fn answer(steps: &mut BTreeMap<StepId, Step>, mut rows: BTreeMap<u32, StoredStep>, now: Instant) -> Vec<StepId> {
    if rows.is_empty() {
        return Vec::new();
    }
    let waiting = steps.iter_mut().filter(|(_, step)| step.wait().is_some());
    let adopt = |(id, step): (&StepId, &mut Step)| {
        step.adopt(rows.remove(&step.row.seq()?)?, now);
        Some(*id)
    };
    waiting.filter_map(adopt).collect()
}

/// Whether the handler has begun other steps since it last showed that it awaits this one.
fn may_have_lost(step: &Step, last_begun_turn: u32) -> bool {
    matches!(step.interest, Interest::Perhaps | Interest::Later) && step.wanted_turn < last_begun_turn
}

/// Wakes the waits that could take an event and may have lost a race. A handler that still awaits one then polls it.
pub fn ask(steps: &mut BTreeMap<StepId, Step>, turns: &Turns, woken: &mut Vec<StepId>) -> bool {
    let is_offered = |step: &Step| step.wait().and_then(|wait| wait.answer.as_ref()?.event_id).is_some();
    let mut has_asked = false;
    for (id, step) in steps.iter_mut().filter(|(_, step)| is_offered(step) && may_have_lost(step, turns.last_begun)) {
        if std::mem::replace(&mut step.asked_turn, turns.now) < turns.now {
            woken.push(*id);
            has_asked = true;
        }
    }
    has_asked
}

/// Ends the sleeps, timeouts and calls that came before any event that can be taken, or else takes that event. Gives
/// the order of the steps that it has ended.
///
/// An event is the first that its commit ends, since the handler may drop a wait when it hears of another step. It goes to the wait that
/// was begun last. A wait that may have lost a race takes an event only if the job has nothing else to do.
pub fn end(steps: &mut BTreeMap<StepId, Step>, last_begun_turn: u32, now: Instant) -> Vec<StepId> {
    let wanted = || steps.iter().filter(|(_, step)| step.is_wanted());
    let is_idle = steps.values().all(Step::is_idle);
    let is_unsettled =
        |step: &Step| step.row.sort == Sort::Event && matches!(step.phase, StepPhase::Unwritten(_) | StepPhase::Unread);
    let is_settled = !wanted().any(|(_, step)| is_unsettled(step));
    let mut ends = Vec::new();
    for (id, step) in wanted() {
        let StepPhase::Waiting(wait) = &step.phase else { continue };
        let event_id = wait.answer.as_ref().and_then(|answer| answer.event_id);
        let moment = match &wait.answer {
            Some(_) if event_id.is_some() && may_have_lost(step, last_begun_turn) && !is_idle => continue,
            Some(answer) => wait.read_at.shifted(answer.came_in_ms),
            None => match wait.wakes_at {
                Some(moment) if moment <= now => moment,
                _ => continue,
            },
        };
        ends.push((moment, event_id, Reverse(step.turn), *id));
    }
    ends.sort_unstable();
    let mut chosen: Vec<_> = ends.iter().take_while(|(_, event, ..)| event.is_none()).map(|(.., id)| *id).collect();
    if let (true, Some((_, event, ..))) = (chosen.is_empty() && is_settled, ends.first()) {
        // Waits were read at different moments, so they need not agree on when the event came.
        let takers = ends.iter().filter(|(_, offered, ..)| offered == event);
        chosen.extend(takers.map(|(_, _, turn, id)| (*turn, *id)).min().map(|(_, id)| id));
    }
    for id in &chosen {
        let Some(step) = steps.get_mut(id) else { continue };
        let StepPhase::Waiting(Wait { answer, .. }) = &mut step.phase else { continue };
        step.phase = StepPhase::Unwritten(ended_by(answer.take()));
    }
    chosen
}

fn ended_by(answer: Option<Answer>) -> Change {
    match answer {
        Some(Answer { error: Some(error), .. }) => Change { error: Some(error), ..Change::to(StepState::Failed) },
        answer => Change { answer, ..Change::to(StepState::Succeeded) },
    }
}

/// Has the waits that were offered `event_id` read again, now that another has taken it.
pub fn withdraw(steps: &mut BTreeMap<StepId, Step>, event_id: i64) {
    let was_offered = |wait: &Wait| wait.answer.as_ref().is_some_and(|answer| answer.event_id == Some(event_id));
    for step in steps.values_mut().filter(|step| matches!(&step.phase, StepPhase::Waiting(wait) if was_offered(wait))) {
        step.phase = StepPhase::Unread;
    }
}
