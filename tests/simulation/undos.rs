//! Undos as the checkers see them: what steps have stored, and the jobs that have been made of that.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{state::State, steps::StepName};

/// What a step's row says of its undo.
#[derive(Clone, Debug, PartialEq)]
pub struct UndoRow {
    pub state: String,
    pub seq: u32,
    /// The key of the step's work, until the undo is enqueued.
    pub work_key: Option<String>,
    /// The key of the undo's own job, from then on.
    pub job_key: Option<String>,
    /// The jobs that were above its own when it was stored.
    pub callers: Vec<i64>,
}

/// The `undoes` column of a job.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Undoes {
    pub job: Owner,
    pub key: String,
    pub value: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Owner {
    pub id: i64,
}

/// An undo that the simulator saw enqueued. This outlasts its row, and that of its job.
#[derive(Clone, Debug)]
pub struct Undone {
    pub owner: i64,
    pub round: String,
    pub step: StepName,
    pub id: i64,
    /// It has succeeded, or a user has deleted it.
    pub is_settled: bool,
}

impl State {
    /// The jobs that undo steps and are new since `before`, in the order of their ids.
    pub fn new_undos<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = (i64, &'a Undoes)> {
        let added = self.jobs.iter().filter(|(id, _)| !before.jobs.contains_key(id));
        added.filter_map(|(id, job)| Some((*id, job.undoes.as_ref()?)))
    }

    /// The step that names job `id` as its undo.
    pub fn step_undone_by(&self, id: i64) -> Option<(&(i64, StepName), &UndoRow)> {
        self.stepping.undos.iter().find(|(_, undo)| undo.job_key.as_ref() == Some(&self.jobs[&id].key))
    }

    /// The undos that job `id` has stored in its present round, and that are not yet enqueued.
    pub fn stored_undos(&self, id: i64) -> impl Iterator<Item = (&StepName, &UndoRow)> {
        let of_job = self.stepping.undos.iter().filter(move |((job, _), undo)| *job == id && undo.work_key.is_some());
        of_job.map(|((_, name), undo)| (name, undo)).filter(move |(name, _)| self.step(id, name).is_some())
    }

    pub fn has_ended_badly(&self, id: i64) -> bool {
        self.jobs.get(&id).is_some_and(|job| job.is("failed") || job.is("cancelled"))
    }

    pub fn has_due_undos(&self, id: i64) -> bool {
        self.stepping.undos.iter().any(|((job, _), undo)| *job == id && undo.state == "due")
    }

    /// A job whose undos upkeep has yet to enqueue.
    pub fn job_owed_undos(&self) -> Option<i64> {
        let is_owed =
            |id: &i64| self.has_due_undos(*id) || self.has_ended_badly(*id) && self.stored_undos(*id).next().is_some();
        self.stepping.undos.keys().map(|(id, _)| *id).find(is_owed)
    }

    /// The undos that must succeed before job `id` runs again. A job goes on beside those of a race's losers.
    pub fn unfinished_undos(&self, id: i64) -> impl Iterator<Item = i64> {
        let of_job = self.stepping.undos.iter().filter(move |((job, _), undo)| *job == id && undo.state != "lost");
        let find = |key: &String| self.jobs.iter().find(|(_, job)| job.key == *key && !job.is("succeeded"));
        of_job.filter_map(move |(_, undo)| Some(*find(undo.job_key.as_ref()?)?.0))
    }

    /// Whether pruning must wait for the undos of job `id`, or it is a cancelled undo that holds its job back, or
    /// it has undone steps and may be called again.
    pub fn is_kept_for_undos(&self, id: i64) -> bool {
        let job = &self.jobs[&id];
        let undone = self.stepping.undos.iter().filter(|((job, _), undo)| *job == id && undo.job_key.is_some());
        let mut callers = undone.flat_map(|(_, undo)| &undo.callers).filter_map(|caller| self.jobs.get(caller));
        self.has_due_undos(id)
            || callers.any(|caller| !caller.is("succeeded"))
            || self.unfinished_undos(id).any(|undo| !self.jobs[&undo].is("cancelled"))
            || job.is("cancelled") && job.undoes.as_ref().is_some_and(|it| self.jobs.contains_key(&it.job.id))
    }

    /// By the key of the work. A user who deletes a job, gives it another kind or revives it after its success starts
    /// it afresh.
    pub fn follow_undos(&self, before: &Self, is_by_user: bool) -> BTreeMap<String, Undone> {
        let mut undone = before.undone.clone();
        for (id, undoes) in self.new_undos(before) {
            let Some((key, _)) = self.step_undone_by(id) else { continue };
            let (round, step) = (self.stepping.steps[key].round.clone(), key.1.clone());
            undone.insert(undoes.key.clone(), Undone { owner: undoes.job.id, round, step, id, is_settled: false });
        }
        for undo in undone.values_mut() {
            let is_deleted = is_by_user && before.jobs.contains_key(&undo.id);
            undo.is_settled |= self.jobs.get(&undo.id).map_or(is_deleted, |job| job.is("succeeded"));
        }
        let round = |state: &Self, id| state.jobs.get(&id).map(|job| (job.round.clone(), job.is("succeeded")));
        undone.retain(|_, undo| !is_by_user || round(self, undo.owner) == round(before, undo.owner));
        undone
    }
}
