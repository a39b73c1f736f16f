//! How far back a retried job must go, and what it must wait for first.

use crate::{
    state::State,
    steps::{StepName, branch_in},
};

impl State {
    fn seq(&self, id: i64, name: &StepName) -> u32 {
        self.stepping.seqs[&(id, name.clone())]
    }

    /// How often a retry has taken job `id` back.
    pub fn rewinds_of(&self, id: i64) -> u32 {
        self.steps_of(id).map(|(_, step)| step.rewinds).max().unwrap_or(0)
    }

    /// Whether a retry has gone back over this step since `before`.
    pub fn has_gone_back(&self, before: &Self, id: i64, name: &StepName) -> bool {
        let rewinds = self.rewinds_of(id);
        rewinds > before.rewinds_of(id) && self.step(id, name).is_none_or(|step| step.rewinds == rewinds)
    }

    /// The seq of the first step that `retry_from` names. The handler's own steps, races and maps come first.
    pub fn first_named(&self, id: i64, from: &str) -> Option<u32> {
        let rank = |name: &StepName| {
            let is_outermost = name.0 == from || name.0.starts_with(&format!("\"{from}\""));
            (is_outermost || name.0.ends_with(&format!("/{from}"))).then(|| (!is_outermost, self.seq(id, name)))
        };
        self.steps_of(id).filter_map(|(name, _)| rank(name)).min().map(|(_, seq)| seq)
    }

    /// The seq to which job `id` must go back: that of the step `from` or of the first undone one, and before any race
    /// that is to be decided again. A loser's undo counts only in such a race.
    pub fn first_to_run_again(&self, id: i64, from: Option<&str>) -> Option<u32> {
        let races = || self.steps_of(id).filter(|(_, step)| step.sort == "race");
        let is_in_a_race_from = |name: &StepName, first: u32| {
            let mut open = races().filter(|(race, step)| self.seq(id, race) >= first || step.is("reopened"));
            open.any(|(race, _)| branch_in(race, name).is_some())
        };
        let undone = self.stepping.undos.iter().filter(|((job, name), undo)| {
            let counts = || undo.state == "enqueued" || undo.state == "lost" && is_in_a_race_from(name, u32::MAX);
            *job == id && self.step(id, name).is_some() && counts()
        });
        let mut first = undone.map(|(_, undo)| undo.seq).chain(from.and_then(|it| self.first_named(id, it))).min()?;
        loop {
            let later = || races().filter(|(race, _)| self.seq(id, race) >= first);
            let within = self.steps_of(id).filter(|(name, _)| later().any(|(race, _)| branch_in(race, name).is_some()));
            match within.map(|(name, _)| self.seq(id, name)).min().filter(|seq| *seq < first) {
                Some(earlier) => first = earlier,
                None => return Some(first),
            }
        }
    }

    pub fn must_go_back(&self, id: i64) -> bool {
        self.first_to_run_again(id, self.jobs[&id].retry_from.as_deref()).is_some()
    }

    /// A job that keeps job `id` from going back.
    pub fn holder_of_rewind(&self, id: i64) -> Option<i64> {
        self.left_behind(id, self.first_to_run_again(id, self.jobs[&id].retry_from.as_deref())?)
    }

    /// What the steps from `first` on have left, in their children too: an undo, a doubt or a job that has yet to end.
    pub fn left_behind(&self, id: i64, first: u32) -> Option<i64> {
        let unfinished = |key: Option<&String>| {
            self.jobs.iter().find(|(_, job)| Some(&job.key) == key && !job.is("succeeded")).map(|(id, job)| (*id, job))
        };
        let mut steps = self.stepping.steps.iter().filter(|((job, name), _)| *job == id && self.seq(id, name) >= first);
        steps.find_map(|(key, step)| {
            if let Some((undo, _)) = unfinished(self.stepping.undos.get(key).and_then(|undo| undo.job_key.as_ref())) {
                return Some(undo);
            }
            let (child, job) = unfinished(step.child_key.as_ref())?;
            if job.is("pending") || job.is("unknown") || job.is_in_doubt() {
                Some(child)
            } else {
                self.left_behind(child, 0)
            }
        })
    }
}
