//! The leave that a step's work needs from the run.

use std::collections::BTreeMap;

use super::{
    order::Order,
    rules::Rules,
    step::{Step, StepPhase},
};
use crate::model::{
    Failure,
    step::{StepId, StepRequest},
};

/// Asks for the steps that are ready. It fails if one of them may never start again.
///
/// A step that was begun in this `turn` waits while an event is being taken, which may be meant to stop it.
pub fn ask(
    steps: &mut BTreeMap<StepId, Step>,
    rules: &Rules,
    turn: u32,
    requests: &mut Vec<StepRequest>,
) -> Result<(), Failure> {
    if let Some(step) = steps.values().find(|step| step.is_wanted() && matches!(step.phase, StepPhase::Interrupted)) {
        let error = "it has one attempt, which began and was cut off, so whether it took effect is not known";
        return Err(Failure::Unknown(step.row.name.error(error)));
    }
    let is_taking_event = steps.values().any(Step::is_taking_event);
    let is_ready = |step: &Step| matches!(step.phase, StepPhase::Ready) && !(is_taking_event && step.turn == turn);
    for (id, step) in steps.iter_mut().filter(|(_, step)| step.is_wanted() && is_ready(step)) {
        let timeout_ms = if let Order::Do { timeout_ms, .. } = step.order { timeout_ms } else { None };
        let (only_once, is_marked) = (rules.runs_only_once(step), rules.is_marked(step));
        let has_undo = step.row.has_undo || matches!(step.order, Order::Do { undo: Some(_), .. });
        requests.push(StepRequest::Permit { step: *id, timeout_ms, only_once, is_marked, has_undo });
        step.phase = StepPhase::Asked;
    }
    Ok(())
}

/// Gives up the leave that a step has, or has asked for.
pub fn revoke(id: StepId, step: &mut Step) -> Option<StepRequest> {
    step.has_permit().then(|| {
        step.phase = StepPhase::Deferred;
        StepRequest::Ended(id)
    })
}

/// Keeps work from beginning in a branch that has lost its race, and anywhere unless the job `goes_on`.
pub fn revoke_unbegun(steps: &mut BTreeMap<StepId, Step>, goes_on: bool, requests: &mut Vec<StepRequest>) {
    let is_unwanted = |step: &Step| match step.phase {
        StepPhase::Asked | StepPhase::Unwritten(_) => step.has_lost || !goes_on,
        StepPhase::Cleared => step.has_lost,
        _ => false,
    };
    requests.extend(steps.iter_mut().filter(|(_, step)| is_unwanted(step)).filter_map(|(id, step)| revoke(*id, step)));
}
