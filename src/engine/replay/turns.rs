//! Hands results over one at a time, so that the handler begins its next steps in the same order in every replay.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    order::{StepFailure, StepResult},
    rules,
    step::{Step, StepPhase},
};
use crate::model::step::{Sort, StepId};

#[derive(Default)]
pub struct Turns {
    /// The steps whose results wait for their turn, by seq.
    ended: BTreeSet<(u32, StepId)>,
    /// The wait whose event the handler has just taken, and may pass over.
    last_event: Option<(StepId, Step)>,
    /// How many results have been handed over, and how many had been when a step last began.
    pub now: u32,
    pub last_begun: u32,
}

impl Turns {
    pub fn ended(&mut self, id: StepId, step: &Step) {
        self.ended.extend(step.row.seq().map(|seq| (seq, id)));
    }

    /// Readies the next result for the handler.
    pub fn next(&mut self, steps: &mut BTreeMap<StepId, Step>) -> Option<StepId> {
        loop {
            let (_, id) = self.ended.pop_first()?;
            let Some(step) = steps.get_mut(&id) else { continue };
            if let StepPhase::Ended(result) = std::mem::replace(&mut step.phase, StepPhase::Void) {
                (step.phase, self.now) = (StepPhase::HandedOver(result), self.now.saturating_add(1));
                return Some(id);
            }
        }
    }

    /// The handler takes that result.
    pub fn take(&mut self, id: StepId, mut step: Step) -> Option<StepResult> {
        let StepPhase::HandedOver(result) = std::mem::replace(&mut step.phase, StepPhase::Void) else { return None };
        self.last_event = (step.row.sort == Sort::Event).then_some((id, step));
        Some(result)
    }

    /// The handler cannot use the event that the wait `id` has just given it, so that step waits again. If an earlier
    /// attempt `went_past` it, it is the handler that has changed, and the step gives `problem` as its error.
    pub fn pass_over(&mut self, id: StepId, problem: &str, went_past: impl Fn(u32) -> bool) -> Option<Step> {
        let (_, step) = self.last_event.take_if(|(last, _)| *last == id)?;
        let phase = if step.row.seq().is_some_and(went_past) {
            StepPhase::HandedOver(Err(StepFailure { error: format!("value: {problem}"), cause: None }))
        } else {
            StepPhase::Unwritten(rules::passed_over(problem))
        };
        Some(Step { phase, asked_turn: self.now, wanted_turn: self.now, ..step })
    }
}
