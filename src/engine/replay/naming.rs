//! Counts the steps that share a name, and notices when a replay could count them in another order.
//!
//! Results are handed over in their first order, so the steps that a result leads to are begun in theirs. A step that
//! is begun at any other moment follows something that the replay does not control. That is harmless in a plain loop,
//! and not beside branches that share a name.

use std::collections::BTreeMap;

use super::step::Step;
use crate::model::step::{Branch, SharedName, Sort, StepId, StepName};

/// How often each name has been begun in each branch.
pub type Counts = BTreeMap<SharedName, u32>;

#[derive(Default)]
struct Name {
    count: u32,
    last: StepId,
    /// Two steps of this name have been open together.
    is_shared: bool,
    /// The pause after which it was begun at a moment of the handler's own, beside a shared name.
    unordered_at: Option<u32>,
}

pub struct Naming {
    names: BTreeMap<SharedName, Name>,
    begun: StepId,
    /// How often the handler has had nothing to do, and how many steps it had begun the last time.
    pauses: u32,
    begun_before_pause: StepId,
    /// The handler has just started, or been given a result.
    is_reacting: bool,
}

impl Naming {
    pub fn new() -> Self {
        Self { names: BTreeMap::new(), begun: 0, pauses: 0, begun_before_pause: 0, is_reacting: true }
    }

    pub fn begun(&self) -> StepId {
        self.begun
    }

    pub fn counts(&self) -> Counts {
        crate::sorted::collect(self.names.iter().map(|(name, known)| (name.clone(), known.count)))
    }

    /// The steps of `counts` that have not been begun: the first of each name.
    pub fn missing(&self, counts: &Counts) -> impl Iterator<Item = StepName> {
        counts.iter().filter_map(|(key @ (branch, name), count)| {
            let nth = self.names.get(key).map_or(0, |known| known.count);
            (nth < *count).then(|| StepName { branch: branch.clone(), name: name.clone(), nth })
        })
    }

    pub fn paused(&mut self) {
        (self.pauses, self.begun_before_pause, self.is_reacting) = (self.pauses.saturating_add(1), self.begun, false);
    }

    pub fn handed_over(&mut self) {
        self.is_reacting = true;
    }

    /// Names the next step. It also gives whether every replay will name it so.
    pub fn begin(&mut self, branch: &Branch, name: &str, open: &BTreeMap<StepId, Step>) -> (StepName, bool) {
        let key: SharedName = (branch.clone(), name.into());
        let is_unordered = !self.is_reacting && self.has_rival(&key, open);
        self.begun = self.begun.saturating_add(1);
        let known = self.names.entry(key.clone()).or_default();
        let nth = known.count;
        known.is_shared |= open.contains_key(&known.last);
        let may_differ = known.unordered_at.map_or(is_unordered && nth > 0, |pause| pause != self.pauses);
        (known.count, known.last) = (nth.saturating_add(1), self.begun);
        known.unordered_at = known.unordered_at.or(is_unordered.then_some(self.pauses));
        (StepName { branch: key.0, name: key.1, nth }, !may_differ)
    }

    /// Whether other code in the same branch is awaiting work or a child under this name, or under a shared one.
    fn has_rival(&self, (branch, name): &SharedName, open: &BTreeMap<StepId, Step>) -> bool {
        let earlier = open.range(..=self.begun_before_pause).map(|(_, step)| step);
        let busy = earlier.filter(|step| step.is_awaited() && matches!(step.row.sort, Sort::Do | Sort::Call));
        busy.map(|step| &step.row.name).filter(|other| other.branch == *branch).any(|other| {
            other.name == *name || self.names.get(&(branch.clone(), other.name.clone())).is_some_and(|it| it.is_shared)
        })
    }
}
