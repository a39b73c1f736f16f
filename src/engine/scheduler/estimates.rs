//! How many calls and fetches each kind's next attempt or step is expected to make.
//!
//! Runs hand what they have measured on through `d1q_totals`, so only a kind's first run ever has to guess.

use std::collections::BTreeMap;

use crate::{
    model::{Kind, Usage},
    sorted, text,
};

/// What a job or a step asks of the budget, beyond being of its kind.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    /// It could not be started again if it ran short.
    pub runs_only_once: bool,
    /// From an earlier attempt that did.
    pub at_least: Usage,
}

#[derive(Clone, Copy)]
struct Measured {
    /// A moving mean.
    typical: Usage,
    /// The most of this run, or of recent ones.
    peak: Usage,
}

struct Estimate {
    kind: Kind,
    measured: Option<Measured>,
    /// This run has measured it.
    is_fresh: bool,
}

/// By the kind's place in the run's list.
pub struct Estimates(Vec<Estimate>);

impl Estimates {
    pub fn new(kinds: &[Kind]) -> Self {
        Self(kinds.iter().map(|kind| Estimate { kind: kind.clone(), measured: None, is_fresh: false }).collect())
    }

    /// What to reserve, and how much more must be free in case this is the one that reaches its kind's peak.
    pub fn need(&self, kind: usize, demand: Demand) -> (Usage, Usage) {
        let Some(Estimate { kind, measured, .. }) = self.0.get(kind) else { return Default::default() };
        let Some(Measured { typical, peak }) = *measured else {
            return (kind.assumed(true).max(demand.at_least), Usage::NONE);
        };
        let reservation = if demand.runs_only_once { peak } else { typical };
        let reservation = reservation.max(kind.assumed(false)).max(demand.at_least);
        (reservation, peak.minus(reservation))
    }

    /// Unless it is declared to make no fetch, work that makes any request may also make one that d1q cannot see.
    pub fn needs_connection(&self, kind: usize) -> bool {
        let (expected, _) = self.need(kind, Demand::default());
        expected.fetches > 0 || expected.calls > 0 && self.assumed(kind, true).fetches > 0
    }

    pub fn assumed(&self, kind: usize, has_waited_unseen: bool) -> Usage {
        self.0.get(kind).map_or(Usage::NONE, |estimate| estimate.kind.assumed(has_waited_unseen))
    }

    pub fn measure(&mut self, kind: usize, used: Usage) {
        let Some(Estimate { measured, is_fresh, .. }) = self.0.get_mut(kind) else { return };
        let Measured { typical, peak } = measured.unwrap_or(Measured { typical: used, peak: used });
        // A peak fades by a quarter with each run that does not reach it again.
        let peak = if std::mem::replace(is_fresh, true) { peak } else { peak.map(|peak| peak.saturating_mul(3) / 4) };
        let peak = peak.max(used);
        let moved = typical.plus(used.minus(typical).map(quarter)).minus(typical.minus(used).map(quarter));
        *measured = Some(Measured { typical: moved.max(peak.map(|peak| peak.min(1))).min(peak), peak });
    }

    /// What this run has measured, as a JSON object for `d1q_totals.kind_usage`.
    pub fn to_store(&self) -> String {
        if self.0.iter().any(|estimate| estimate.is_fresh) { self.fresh_as_json() } else { "{}".into() }
    }

    #[inline(never)]
    fn fresh_as_json(&self) -> String {
        let fresh = self.0.iter().filter(|estimate| estimate.is_fresh).filter_map(|estimate| {
            let Measured { typical, peak } = estimate.measured?;
            Some((estimate.kind.name.to_ascii_lowercase(), [typical.calls, typical.fetches, peak.calls, peak.fetches]))
        });
        text::json(&sorted::collect::<_, BTreeMap<_, _>>(fresh))
    }

    #[inline(never)]
    pub fn recall(&mut self, stored: &str) {
        let stored: serde_json::Value = serde_json::from_str(stored).unwrap_or_default();
        for Estimate { kind, measured, .. } in &mut self.0 {
            let counts = stored.get(kind.name.to_ascii_lowercase());
            let count = |place: usize| counts?.get(place)?.as_u64()?.try_into().ok();
            let usage = |calls, fetches| Some(Usage { calls: count(calls)?, fetches: count(fetches)? });
            *measured = usage(0, 1).zip(usage(2, 3)).map(|(typical, peak)| Measured { typical, peak });
        }
    }
}

fn quarter(count: u32) -> u32 {
    count.div_ceil(4)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(kind: Kind, calls: &[u32]) -> Estimates {
        let mut estimates = Estimates::new(&[kind]);
        calls.iter().for_each(|calls| estimates.measure(0, Usage::calls(*calls)));
        estimates
    }

    fn calls(estimates: &Estimates, runs_only_once: bool) -> (u32, u32) {
        let (reservation, more) = estimates.need(0, Demand { runs_only_once, at_least: Usage::NONE });
        (reservation.calls, more.calls)
    }

    #[test]
    fn a_kind_is_guessed_to_make_one_call_until_it_has_been_measured() {
        assert_eq!([&[][..], &[0], &[10]].map(|seen| calls(&after("a".into(), seen), false).0), [1, 0, 10]);
    }

    #[test]
    fn a_declaration_is_the_least_that_is_reserved() {
        assert_eq!([3, 30].map(|seen| calls(&after(Kind::new("a").calls(8), &[seen]), false).0), [8, 30]);
    }

    #[test]
    fn work_with_one_attempt_reserves_the_peak_and_other_work_only_leaves_room_for_it() {
        let estimates = after("a".into(), &[10, 10, 90]);
        assert_eq!([false, true].map(|once| calls(&estimates, once)), [(30, 60), (90, 0)]);
    }

    #[test]
    fn the_next_run_begins_where_this_one_ended_and_lets_its_peak_fade() {
        let mut next = after("A".into(), &[]);
        next.recall(&after("a".into(), &[10, 10, 90]).to_store());
        assert_eq!(calls(&next, false), (30, 60));
        next.measure(0, Usage::calls(10));
        assert_eq!(calls(&next, true), (67, 0));
    }
}
