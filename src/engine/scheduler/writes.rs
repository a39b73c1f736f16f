//! `D1Q_DAILY_WRITES`: what is left of the day, and what the effects of the jobs in hand will take of it.

use std::collections::BTreeMap;

use crate::{
    model::{Kind, Settings},
    store::upkeep::RemainingWork,
    text,
};

pub struct DailyWrites {
    allowance: Option<u64>,
    /// `None` until a batch has committed.
    left: Option<u64>,
    /// What the effects of the jobs that have started are expected to write.
    promised: u64,
    /// By the kind's place in the run's list.
    kinds: Vec<KindWrites>,
    /// The estimates that the last batch changed, as a JSON object in which null forgets one. The next batch stores them.
    revised: Option<String>,
}

struct KindWrites {
    name: String,
    /// The rows that one job's effects write, or 0 if none have been seen.
    estimate: u64,
    /// Its first effects are on their way, and no more of its jobs start until their cost is known.
    is_being_measured: bool,
    has_started: bool,
}

impl DailyWrites {
    pub fn new(settings: &Settings, kinds: &[Kind]) -> Self {
        let unseen = |kind: &Kind| KindWrites {
            name: kind.name.to_ascii_lowercase(),
            estimate: 0,
            is_being_measured: false,
            has_started: false,
        };
        let kinds = kinds.iter().map(unseen).collect();
        Self { allowance: settings.daily_writes, left: None, promised: 0, kinds, revised: None }
    }

    pub fn spend_all(&mut self) {
        self.left = Some(0);
    }

    pub fn any_left(&self) -> bool {
        self.left != Some(0)
    }

    /// How many rows each statement of a slice of pruning may delete. Pruning stops at half the allowance, and a slice
    /// has eight statements, so a quarter of what is spare keeps the last slice within the other half.
    pub fn pruning_rows(&self, most: usize) -> usize {
        let (Some(allowance), Some(left)) = (self.allowance, self.left) else { return most };
        left.saturating_sub(allowance / 2).div_ceil(4).try_into().map_or(most, |rows| most.min(rows))
    }

    /// Whether a job of `kind` has to wait until the effects in hand have been written and counted.
    pub fn must_wait(&self, kind: usize) -> bool {
        let Some(KindWrites { estimate, is_being_measured, .. }) = self.kinds.get(kind) else { return false };
        *is_being_measured || self.promised > 0 && *estimate > self.unpromised()
    }

    /// How many more jobs the day allows, by the costliest kind that has started. One always may.
    pub fn jobs_affordable(&self) -> usize {
        let costliest = self.kinds.iter().filter(|kind| kind.has_started).map(|kind| kind.estimate).max();
        let jobs = self.unpromised().checked_div(costliest.unwrap_or(0)).unwrap_or(u64::MAX);
        jobs.max(1).try_into().unwrap_or(usize::MAX)
    }

    pub fn can_pay(&self, kind: usize) -> bool {
        self.any_left() || self.estimate(kind) == 0
    }

    pub fn promise(&mut self, kind: usize) {
        self.promised = self.promised.saturating_add(self.estimate(kind));
        if let Some(kind) = self.kinds.get_mut(kind) {
            kind.has_started = true;
        }
    }

    /// A job of `kind` has finished with effects. Gives whether others now wait for them.
    pub fn expect_effects(&mut self, kind: usize) -> bool {
        let unseen = self.kinds.get_mut(kind).filter(|kind| self.allowance.is_some() && kind.estimate == 0);
        unseen.map(|kind| kind.is_being_measured = true).is_some()
    }

    /// A batch that wrote `rows` has committed. `effects` has the kind of each job that it settled, and what its effects
    /// wrote. `in_hand` has the kind of each job that has started and is not yet written.
    pub fn learn(
        &mut self,
        remaining: &RemainingWork,
        rows: u64,
        effects: &[(usize, u64)],
        in_hand: impl Iterator<Item = usize>,
    ) {
        if self.allowance.is_none() {
            return;
        }
        if let (None, Some(stored)) = (self.left, &remaining.effect_writes) {
            self.recall(stored);
        }
        self.left = Some(remaining.writes_left.saturating_sub(rows));
        self.revised = None;
        if self.kinds.iter().any(|kind| kind.has_started) || !effects.is_empty() {
            self.revise(effects, in_hand);
        }
    }

    #[inline(never)]
    fn revise(&mut self, effects: &[(usize, u64)], in_hand: impl Iterator<Item = usize>) {
        let (in_hand, mut revised) = (Vec::from_iter(in_hand), BTreeMap::new());
        for (place, kind) in self.kinds.iter_mut().enumerate() {
            let seen = effects.iter().filter(|(kind, _)| *kind == place).map(|(_, rows)| *rows).max();
            kind.is_being_measured &= seen.is_none() && in_hand.contains(&place);
            // An estimate rises at once and falls slowly, since one too low spends the application's writes.
            let estimate = seen.map_or(kind.estimate, |seen| seen.max(kind.estimate.saturating_mul(3) / 4));
            if estimate != std::mem::replace(&mut kind.estimate, estimate) {
                revised.insert(kind.name.clone(), Some(estimate).filter(|rows| *rows > 0));
            }
        }
        self.revised = Some(text::json(&revised));
        self.promised = in_hand.into_iter().map(|kind| self.estimate(kind)).fold(0, u64::saturating_add);
    }

    pub fn revised(&self) -> &str {
        self.revised.as_deref().unwrap_or("{}")
    }

    pub fn estimate(&self, kind: usize) -> u64 {
        self.kinds.get(kind).map_or(0, |kind| kind.estimate)
    }

    #[inline(never)]
    fn recall(&mut self, stored: &str) {
        let stored: serde_json::Value = serde_json::from_str(stored).unwrap_or_default();
        for kind in &mut self.kinds {
            kind.estimate = stored.get(&kind.name).and_then(serde_json::Value::as_u64).unwrap_or(0);
        }
    }

    fn unpromised(&self) -> u64 {
        self.left.map_or(u64::MAX, |left| left.saturating_sub(self.promised))
    }
}
