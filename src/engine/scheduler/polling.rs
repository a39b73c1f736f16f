//! When a run next polls for jobs, and for which kinds.

use super::estimates::Demand;
use crate::model::{Kind, Source};

/// Batches of steps can follow each other without a pause, so they carry a claim that is not due only this often.
const BETWEEN_STEPS_MS: u64 = 1000;

/// What the run knows of one kind's jobs.
#[derive(Clone, Copy, Default)]
pub struct Lane {
    /// This run can start no more of them, however its budget stands.
    pub is_given_up: bool,
    /// That of the last job or step which the run started or refused. The next is probably alike.
    pub demand: Option<Demand>,
}

pub struct Polling {
    /// By the kind's place in the run's list.
    lanes: Vec<Lane>,
    /// When to ask for jobs, short of asking in a batch that is sent anyway. `None` once there seem to be no more.
    due_at: Option<u64>,
    answered_at: u64,
    /// Whether the last claim got all that it asked for, or jobs have been given back since.
    has_backlog: bool,
    /// How many kinds the last claim asked for. It says nothing of those that had to wait.
    kinds_asked: usize,
}

impl Polling {
    pub fn new(kinds: &[Kind], source: Source) -> Self {
        let lane = |kind: &Kind| Lane { is_given_up: source == Source::Wake && !kind.wakes, demand: None };
        Self {
            lanes: kinds.iter().map(lane).collect(),
            due_at: Some(0),
            answered_at: 0,
            has_backlog: false,
            kinds_asked: 0,
        }
    }

    pub fn lanes(&self) -> impl Iterator<Item = (usize, Lane)> {
        self.lanes.iter().copied().enumerate()
    }

    pub fn expect(&mut self, kind: usize, demand: Demand) {
        self.lanes.get_mut(kind).into_iter().for_each(|lane| lane.demand = Some(demand));
    }

    pub fn give_up(&mut self, kind: usize) {
        self.lanes.get_mut(kind).into_iter().for_each(|lane| lane.is_given_up = true);
    }

    /// When to poll, now that a claim could ask for so many `kinds`.
    pub fn due_at(&self, kinds: usize) -> Option<u64> {
        if kinds > self.kinds_asked { Some(0) } else { self.due_at }
    }

    /// When a batch of nothing but steps may next carry a claim.
    pub fn between_steps_at(&self) -> u64 {
        self.answered_at.saturating_add(BETWEEN_STEPS_MS)
    }

    pub fn has_backlog(&self) -> bool {
        self.has_backlog
    }

    /// Something has happened that may have made jobs startable.
    pub fn poll_now(&mut self) {
        self.due_at = Some(0);
    }

    pub fn jobs_went_back(&mut self) {
        self.has_backlog = true;
    }

    /// The database has answered for so many `kinds`. Unless it `has_more`, the next poll is at `next_at`.
    pub fn answered(&mut self, kinds: usize, has_more: bool, next_at: Option<u64>, now: u64) {
        (self.kinds_asked, self.answered_at, self.has_backlog) = (kinds, now, has_more);
        self.due_at = if has_more { Some(0) } else { next_at };
    }
}
