//! Which branch has won each race, and what is still to be done about the children and the undos of its losers.
//!
//! Each replay works that out again from the rows, so a run that dies after a race is decided leaves nothing undone.

use std::collections::BTreeMap;

use super::{
    order::Order,
    step::{Change, Step, StepPhase, StepRecord},
};
use crate::{
    model::{
        Failure,
        step::{Branch, GivenUp, Sort, StepId, StepName, StepState},
    },
    text,
};

#[derive(Default)]
pub struct Races {
    /// The winning branch of each race that is decided, by how the paths of its branches begin.
    winners: BTreeMap<String, Branch>,
    /// Those prefixes whose race has committed, and whose losers may have a child or an undo left.
    unsettled: Vec<String>,
    /// The prefixes of the maps that an error has ended, and whose other branches may have a child left.
    failed_maps: Vec<String>,
    /// The seqs of the steps in branches that have an undo stored, by their branches' paths.
    stored_undos: BTreeMap<(String, StepName), u32>,
}

impl Races {
    /// Decides the race `id`, if it is open and one of its branches has ended.
    pub fn decide(&mut self, id: StepId, steps: &mut BTreeMap<StepId, Step>) {
        let Some(race) = steps.get_mut(&id).filter(|race| matches!(race.phase, StepPhase::Undecided)) else { return };
        let Some(winner) = race.first_to_end.clone() else { return };
        race.phase =
            StepPhase::Unwritten(Change { value: Some(text::json(&winner)), ..Change::to(StepState::Succeeded) });
        self.won(&race.row.name.clone(), &winner, steps);
    }

    /// The step `id` has been stored as ended. If it is a race, its value is the winner.
    pub fn ended(&mut self, id: StepId, steps: &mut BTreeMap<StepId, Step>) -> Result<(), Failure> {
        let Some(Step { order: Order::Race(keys), phase: StepPhase::Ended(result), row, .. }) = steps.get(&id) else {
            return Ok(());
        };
        let stored = result.as_ref().ok().and_then(|value| text::parse::<String>(value.as_deref()?).ok());
        let gone = || Failure::Fatal(row.name.error("the branch that won it is gone: give the new race another name"));
        let (winner, race) = (stored.filter(|winner| keys.contains(winner)).ok_or_else(gone)?, row.name.clone());
        self.unsettled.push(race.prefix());
        self.won(&race, &winner, steps);
        Ok(())
    }

    fn won(&mut self, race: &StepName, winner: &str, steps: &mut BTreeMap<StepId, Step>) {
        self.winners.insert(race.prefix(), race.branch_for(winner));
        steps.values_mut().for_each(|step| step.has_lost = step.has_lost || self.has_lost(&step.row.name.branch));
    }

    pub fn map_failed(&mut self, map: &StepName) {
        self.failed_maps.push(map.prefix());
    }

    pub fn has_lost(&self, branch: &Branch) -> bool {
        let path = branch.path();
        let prefixes = path.match_indices('/').filter_map(|(place, _)| path.get(..=place));
        prefixes.filter_map(|prefix| self.winners.get(prefix)).any(|winner| !path.starts_with(winner.path()))
    }

    /// `row` has been read or written.
    pub fn note(&mut self, row: &StepRecord) {
        if let (Some(seq), true) = (row.seq(), row.has_undo && !row.name.branch.path().is_empty()) {
            self.stored_undos.insert((row.name.branch.path().into(), row.name.clone()), seq);
        }
    }

    /// What the next commit gives up. A race's undos wait until none of its losers is at work, so as not to overtake it.
    /// A failed map's children are given up only if the job `goes_on`, so that a retry finds them where they have got to.
    pub fn next_given_up(&mut self, steps: &BTreeMap<StepId, Step>, goes_on: bool) -> GivenUp {
        let mut given_up = GivenUp::default();
        self.failed_maps.retain(|prefix| {
            let calls =
                open_calls(steps.values().filter(|step| goes_on && step.row.name.branch.path().starts_with(prefix)));
            given_up.calls.extend(&calls);
            !calls.is_empty()
        });
        for prefix in std::mem::take(&mut self.unsettled) {
            let losers =
                || steps.values().filter(|step| step.has_lost && step.row.name.branch.path().starts_with(&prefix));
            let is_at_work = losers().any(|step| {
                step.has_permit() || step.row.sort == Sort::Do && matches!(step.phase, StepPhase::Unwritten(_))
            });
            let calls = open_calls(losers());
            let undos = if is_at_work { Vec::new() } else { self.undos_under(&prefix) };
            if is_at_work || !calls.is_empty() || !undos.is_empty() {
                self.unsettled.push(prefix);
            }
            given_up.calls.extend(calls);
            given_up.undos.extend(undos);
        }
        // The losers of an inner race may have lost an outer one too.
        for seqs in [&mut given_up.calls, &mut given_up.undos] {
            seqs.sort_unstable();
            seqs.dedup();
        }
        given_up
    }

    fn undos_under(&self, prefix: &str) -> Vec<u32> {
        let first = (prefix.to_owned(), StepName { branch: Branch::default(), name: "".into(), nth: 0 });
        let inside = self.stored_undos.range(first..).take_while(|((path, _), _)| path.starts_with(prefix));
        inside.filter(|((_, name), _)| self.has_lost(&name.branch)).map(|(_, seq)| *seq).collect()
    }

    /// A commit with `given_up` has committed.
    pub fn gave_up(&mut self, GivenUp { calls, undos }: &GivenUp, steps: &mut BTreeMap<StepId, Step>) {
        if !undos.is_empty() {
            self.stored_undos.retain(|_, seq| undos.binary_search(seq).is_err());
        }
        if !calls.is_empty() {
            steps.retain(|_, step| step.row.seq().is_none_or(|seq| calls.binary_search(&seq).is_err()));
        }
    }
}

/// The seqs of those of `steps` that wait for a child.
fn open_calls<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<u32> {
    steps
        .filter(|step| step.row.sort == Sort::Call && step.row.is(StepState::Waiting))
        .filter_map(|step| step.row.seq())
        .collect()
}

/// Whether a branch of an open race is awaiting something that is no step: it has none, and nor has any code outside.
pub fn has_busy_branch(steps: &BTreeMap<StepId, Step>) -> bool {
    let wanted = || steps.values().filter(|step| step.is_wanted());
    let is_race = |step: &&Step| matches!(step.phase, StepPhase::Undecided);
    wanted().filter(is_race).any(|race| {
        let (Order::Race(keys), prefix) = (&race.order, race.row.name.prefix()) else { return false };
        let is_in = |step: &Step, path: &str| step.row.name.branch.path().starts_with(path);
        wanted().all(|step| is_race(&step) || is_in(step, &prefix))
            && keys
                .iter()
                .map(|key| race.row.name.branch_for(key))
                .any(|branch| !wanted().any(|step| is_in(step, branch.path())))
    })
}
