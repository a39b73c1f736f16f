//! What tells a step from the others of its job.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::text;

/// The races and maps that a step is in, such as `"resize"/"a.png"`. Each part is JSON, so no name can pass for two.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Branch(Option<Rc<str>>);

impl Branch {
    /// It is empty for the handler itself.
    pub fn path(&self) -> &str {
        self.0.as_deref().unwrap_or_default()
    }

    pub(crate) fn is_inside(&self, outer: &Self) -> bool {
        self != outer && self.path().starts_with(outer.path())
    }
}

/// The steps that share a name in a branch.
pub type SharedName = (Branch, Rc<str>);

/// A step's branch, its name, and how many steps of that name began before it in that branch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct StepName {
    pub(crate) branch: Branch,
    pub(crate) name: Rc<str>,
    pub(crate) nth: u32,
}

impl StepName {
    /// The branch with this key, of the race or the map that has this name.
    pub fn branch_for(&self, key: &str) -> Branch {
        Branch(Some([self.prefix(), text::json(&key)].concat().into()))
    }

    /// How the path of each of its branches begins.
    pub(crate) fn prefix(&self) -> String {
        let outer = self.branch.0.as_ref().map(|path| format!("{path}/")).unwrap_or_default();
        let count = if self.nth > 0 { format!("#{}", self.nth) } else { String::new() };
        format!("{outer}{}{count}/", text::json(&self.name))
    }

    /// Names a job and its round, for the keys of its steps.
    pub(crate) fn round(job_key: &str, kind: &str, rounds: i64) -> String {
        text::json(&(job_key, kind.to_ascii_lowercase(), rounds))
    }

    /// The same in every attempt, and across a restore.
    pub(crate) fn key(&self, round: &str, rewinds: u32) -> String {
        let Self { branch, name, nth } = self;
        text::digest(&match (&branch.0, rewinds) {
            (None, 0) => text::json(&(round, name, nth)),
            _ => text::json(&(round, name, nth, branch, rewinds)),
        })
    }

    /// What a job's error says of this step's. `reopen_steps.sql` looks for it.
    pub fn error(&self, error: &str) -> String {
        let place = self.branch.0.as_ref().map(|path| format!(" in {path}")).unwrap_or_default();
        format!("step {}{place}: {error}", text::json(&text::cut(&self.name, super::limits::STEP_NAME_BYTES)))
    }
}
