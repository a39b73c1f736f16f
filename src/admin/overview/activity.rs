//! What recent runs did in each minute, and how many of them died.

use serde::{Deserialize, Serialize};

use super::RUNS;
use crate::{
    admin::health::RECENT_MS,
    model::{MINUTE_MS, MinuteCounts},
    store::{Query, flag, query},
    text,
};

const HOUR_MS: u64 = 3_600_000;

#[derive(Deserialize)]
pub struct RecentRun {
    started_at: u64,
    alive_until: u64,
    #[serde(deserialize_with = "flag")]
    is_dead: bool,
    /// The JSON of its [`MinuteCounts`].
    minutes: String,
}

/// The attempts that ended in one minute.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Minute {
    at: u64,
    succeeded: u64,
    retried: u64,
    failed: u64,
    unknown: u64,
}

pub struct Activity {
    pub newest_first: Vec<RecentRun>,
    pub now: u64,
}

pub fn runs() -> Query<RecentRun> {
    query!(activity, runs = RUNS).into()
}

impl Activity {
    fn of_last_hour(&self) -> impl Iterator<Item = &RecentRun> {
        self.newest_first.iter().filter(|run| self.now.saturating_sub(run.started_at) <= HOUR_MS)
    }

    pub fn dead_runs(&self) -> u64 {
        self.of_last_hour().filter(|run| run.is_dead).count() as u64
    }

    pub fn recent_deaths(&self) -> u64 {
        let is_recent = |run: &&RecentRun| self.now.saturating_sub(run.alive_until) <= RECENT_MS;
        self.newest_first.iter().filter(|run| run.is_dead).filter(is_recent).count() as u64
    }

    /// Whether the last hour had more runs than were read.
    pub fn is_cut_short(&self) -> bool {
        self.of_last_hour().count() as u64 >= RUNS
    }

    pub fn minutes(&self) -> Vec<Minute> {
        let last = self.now / MINUTE_MS;
        // Minutes that were not read are left out, not shown as idle.
        let oldest = self.newest_first.last().filter(|_| self.is_cut_short());
        let first = oldest.map_or(0, |run| run.started_at / MINUTE_MS).clamp(last.saturating_sub(59), last);
        let empty = |minute: u64| Minute { at: minute.saturating_mul(MINUTE_MS), ..Minute::default() };
        let mut minutes = Vec::from_iter((first..=last).map(empty));
        for run in &self.newest_first {
            for [minute, outcomes @ ..] in text::parse::<MinuteCounts>(&run.minutes).unwrap_or_default().0 {
                // A run's clock can be a little ahead of the database's.
                let place = minute.min(last).checked_sub(first).and_then(|place| minutes.get_mut(place as usize));
                let Some(Minute { succeeded, retried, failed, unknown, .. }) = place else { continue };
                for (count, more) in [succeeded, retried, failed, unknown].into_iter().zip(outcomes) {
                    *count = count.saturating_add(more);
                }
            }
        }
        minutes
    }
}
