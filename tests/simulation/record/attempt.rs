//! One start of a handler, and how it ended.

use std::rc::Rc;

use crate::{requests::Tab, state::Holder, undos::Undoes};

#[derive(Clone, Debug)]
pub struct Attempt {
    /// Its place in [`Record::attempts`](super::Record::attempts). It signs its result and effects with this.
    pub number: usize,
    pub role: Role,
    pub run: usize,
    pub job: i64,
    pub key: String,
    pub token: i64,
    pub payload: String,
    pub queue: String,
    /// How many pages its checkpoint says are done.
    pub pages_done: u32,
    /// `None` if its run had lost the claim by then.
    pub claim: Option<Holder>,
    pub restores_before: usize,
    pub rewinds_before: usize,
    /// How often a retry had taken its job back.
    pub went_back: u32,
    pub has_script: bool,
    /// What its handler was told to undo.
    pub undoes: Option<Undoes>,
    pub started_at: u64,
    /// It has one attempt, and works outside the database.
    pub is_unrepeatable: bool,
    /// The attempts of a batch share one.
    pub tab: Rc<Tab>,
    pub ending: Ending,
    /// If it ignores its stop, until when it must be counted all the same.
    pub lingers_until: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// It is its handler's only job, or the first of its batch.
    First,
    /// It is in a batch with the attempt of this number.
    Joins(usize),
    OnFailure,
}

impl Attempt {
    /// The number of the first attempt in its slot.
    pub fn slot(&self) -> usize {
        if let Role::Joins(first) = self.role { first } else { self.number }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Running,
    /// It was dropped, with its time spent or not.
    Stopped {
        timed_out: bool,
    },
    KilledItsRun,
    Done(Writes),
    /// It was done, with effects that can never commit.
    Spoiled,
    Retry,
    Fatal,
    Unknown,
}

/// What an attempt asked to commit with its result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Writes {
    pub effects: usize,
    /// Its whole batch has one outcome, which the first attempt signs.
    pub are_shared: bool,
    /// It adds one to the counter, and expects to find it at this.
    pub counter: Option<i64>,
    /// The name of each child, which is in its payload.
    pub children: Vec<String>,
    /// It continues, after this page.
    pub page: Option<u32>,
}
