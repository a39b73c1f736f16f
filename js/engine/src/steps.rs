//! Carries the steps of a JavaScript handler to their replay, and their turns back. `js/src/steps` is the other side.

use std::{collections::BTreeMap, rc::Rc};

use d1q::{Begun, BranchPath, Failure, Interest, Order, Slip, StepFailure, StepName, Steps, Turn};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::{
    attempt::{AnyJob, Running},
    backoff::Waits,
    enqueue::JobToEnqueue,
    json,
    outcome::Answer,
};

#[wasm_bindgen]
extern "C" {
    pub type StepChannel;
    #[wasm_bindgen(method)]
    fn take(this: &StepChannel) -> Option<String>;
    #[wasm_bindgen(method)]
    fn run(this: &StepChannel, id: u32, key: &str, attempt: u32);
    #[wasm_bindgen(method, catch)]
    fn stop(this: &StepChannel, id: u32) -> Result<(), JsValue>;
    #[wasm_bindgen(method)]
    fn succeed(this: &StepChannel, id: u32, value: Option<String>);
    #[wasm_bindgen(method)]
    fn fail(this: &StepChannel, id: u32, error: &str, cause: Option<String>);
    #[wasm_bindgen(method, catch)]
    fn leave(this: &StepChannel) -> Result<(), JsValue>;
}

/// What a handler has done with its steps. They count from 1 on both sides, in the order in which they begin.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Message {
    /// In a branch, it has the id of the race or the map, and the branch's key.
    Begin(Option<(u32, String)>, String, Wanted),
    /// With what the work threw.
    Finish(u32, Box<Answer>, Option<String>),
    BranchEnded(u32, String),
    MapFailed(u32),
    PassOver(u32, String),
    Slip(u32, Slip),
    Interest(u32, Interest),
    /// The handler has returned, and its answer follows.
    Close,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Wanted {
    /// With its undo.
    Do(Work, Option<Box<JobToEnqueue>>),
    Sleep(u64),
    SleepUntil(i64),
    Event(EventWait),
    Call(Box<JobToEnqueue>),
    Race(Vec<String>),
    Map(Vec<String>),
}

impl From<Wanted> for Order {
    fn from(wanted: Wanted) -> Self {
        match wanted {
            Wanted::Do(Work { max_attempts, backoff, timeout }, undo) => {
                let undo = undo.map(|undo| Box::new((*undo).into()));
                Self::Do { max_attempts, backoff: backoff.map(Into::into), timeout_ms: timeout, undo }
            }
            Wanted::Sleep(ms) => Self::Sleep(ms),
            Wanted::SleepUntil(moment) => Self::SleepUntil(moment),
            Wanted::Event(wait) => Self::Event { event_type: wait.r#type, timeout_ms: wait.timeout },
            Wanted::Call(child) => Self::Call((*child).into()),
            Wanted::Race(keys) => Self::Race(keys),
            Wanted::Map(keys) => Self::Map(keys),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "StepOptions", optional_fields))]
pub struct Work {
    /// How many attempts it may have, in place of the job's. With 1, a death or a timeout ends the job `unknown`.
    max_attempts: Option<u32>,
    /// The waits before its retries, in place of the job's. A duration is the first of waits that double.
    #[cfg_attr(test, ts(optional, type = "Duration | Backoff"))]
    backoff: Option<Waits>,
    /// How long each attempt may take, in place of the job's.
    #[cfg_attr(test, ts(optional, type = "Duration"))]
    timeout: Option<u64>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "WaitOptions", optional_fields))]
pub struct EventWait {
    /// The event's type, in place of the step's name.
    r#type: Option<String>,
    /// How long to wait. Without it, the job waits until the event comes.
    #[cfg_attr(test, ts(optional, type = "Duration"))]
    timeout: Option<u64>,
}

/// Dropping it tells the handler that its job has left the run.
pub struct Bridge {
    running: Rc<Running>,
    channel: StepChannel,
    steps: Steps,
    open: BTreeMap<u32, Begun>,
    /// The step that has had the last result. If that was an event, it may yet pass it over.
    last: Option<Begun>,
    /// The races and maps.
    groups: BTreeMap<u32, StepName>,
}

impl Bridge {
    pub fn new(running: Rc<Running>, channel: StepChannel, job: &AnyJob) -> Result<Self, Failure> {
        let steps = job.steps()?;
        // Until its first messages are taken.
        steps.set_thinking(true);
        Ok(Self { running, channel, steps, open: BTreeMap::new(), last: None, groups: BTreeMap::new() })
    }

    /// Takes what the handler has done, unless it is still doing it.
    pub fn listen(&mut self) -> Result<(), Failure> {
        let Some(messages) = self.channel.take() else { return Ok(()) };
        self.steps.set_thinking(false);
        json::parse::<Vec<Message>>(&messages).map_err(Failure::Fatal)?.into_iter().for_each(|one| self.apply(one));
        Ok(())
    }

    pub fn pass_turns(&mut self, job: &AnyJob) {
        for (id, turn) in self.steps.take_turns() {
            self.running.set_time_left(job.time_left().as_millis() as f64);
            match turn {
                Turn::Run { key, attempt, .. } => self.channel.run(id, &key, attempt),
                Turn::Stop => drop(self.channel.stop(id)),
                Turn::Ended(result) => {
                    let Some(begun) = self.open.remove(&id) else { continue };
                    self.steps.set_thinking(true);
                    match result {
                        Ok(value) => self.channel.succeed(id, value),
                        Err(StepFailure { error, cause }) => self.channel.fail(id, &begun.name().error(&error), cause),
                    }
                    self.last = Some(begun);
                }
            }
        }
    }

    fn apply(&mut self, message: Message) {
        let open = |id| self.open.get(&id).into_iter();
        match message {
            Message::Begin(branch, name, wanted) => self.begin(branch, &name, wanted.into()),
            Message::Finish(id, answer, cause) => {
                open(id).zip([(answer, cause)]).for_each(|(step, (answer, cause))| step.finish((*answer).into(), cause))
            }
            Message::BranchEnded(id, key) => open(id).for_each(|race| race.branch_ended(&key)),
            Message::MapFailed(id) => open(id).for_each(Begun::map_failed),
            Message::PassOver(id, problem) => {
                let Some(wait) = self.last.take_if(|last| last.id() == id) else { return };
                wait.pass_over(&problem);
                self.open.insert(id, wait);
            }
            Message::Slip(id, slip) => open(id).for_each(|step| step.slip(&slip)),
            Message::Interest(id, interest) => open(id).for_each(|step| step.set_interest(interest)),
            Message::Close => self.steps.set_thinking(true),
        }
    }

    fn begin(&mut self, branch: Option<(u32, String)>, name: &str, order: Order) {
        let branch: Option<BranchPath> =
            branch.and_then(|(group, key)| Some(self.groups.get(&group)?.branch_for(&key)));
        let is_group = matches!(order, Order::Race(_) | Order::Map(_));
        let begun = self.steps.begin(&branch.unwrap_or_default(), name, order);
        self.groups.extend(is_group.then(|| (begun.id(), begun.name().clone())));
        self.open.insert(begun.id(), begun);
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        drop(self.channel.leave());
    }
}
