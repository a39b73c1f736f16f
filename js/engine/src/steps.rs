//! Carries the steps of a JavaScript handler to their replay, and their turns back. `js/src/steps` is the other side.

use std::{collections::BTreeMap, rc::Rc};

use d1q::{Begun, Failure, Interest, Order, Steps, Turn, step_error};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::{
    attempt::{AnyJob, Running},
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
    fn fail(this: &StepChannel, id: u32, error: &str);
    #[wasm_bindgen(method, catch)]
    fn leave(this: &StepChannel) -> Result<(), JsValue>;
}

/// What a handler has done with its steps. They count from 1 on both sides, in the order in which they begin.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Message {
    Do(String, Work),
    Sleep(String, u64),
    SleepUntil(String, i64),
    Event(String, EventWait),
    Call(String, Box<JobToEnqueue>),
    Nested(String),
    Finish(u32, Box<Answer>),
    Interest(u32, Interest),
    /// The handler has returned, and its answer follows.
    Close,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "StepOptions", optional_fields))]
pub struct Work {
    /// How many attempts it may have, in place of the job's. With 1, a death or a timeout ends the job `unknown`.
    max_attempts: Option<u32>,
    /// The delay before its first retry, in place of the job's.
    #[cfg_attr(test, ts(optional, type = "Duration"))]
    backoff: Option<u64>,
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
    /// With their names.
    open: BTreeMap<u32, (String, Begun)>,
}

impl Bridge {
    pub fn new(running: Rc<Running>, channel: StepChannel, job: &AnyJob) -> Result<Self, Failure> {
        let steps = job.steps()?;
        // Until its first messages are taken.
        steps.set_thinking(true);
        Ok(Self { running, channel, steps, open: BTreeMap::new() })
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
                    let Some((name, _)) = self.open.remove(&id) else { continue };
                    self.steps.set_thinking(true);
                    match result {
                        Ok(value) => self.channel.succeed(id, value),
                        Err(error) => self.channel.fail(id, &step_error(&name, &error)),
                    }
                }
            }
        }
    }

    fn apply(&mut self, message: Message) {
        let begun = |id| self.open.get(&id).map(|(_, begun)| begun).into_iter();
        let (name, order) = match message {
            Message::Do(name, Work { max_attempts, backoff, timeout }) => {
                (name, Order::Do { max_attempts, backoff_ms: backoff, timeout_ms: timeout })
            }
            Message::Sleep(name, ms) => (name, Order::Sleep(ms)),
            Message::SleepUntil(name, moment) => (name, Order::SleepUntil(moment)),
            Message::Event(name, wait) => (name, Order::Event { event_type: wait.r#type, timeout_ms: wait.timeout }),
            Message::Call(name, child) => (name, Order::Call((*child).into())),
            Message::Nested(name) => return self.steps.refuse_nested(&name),
            Message::Finish(id, answer) => {
                return begun(id).zip([answer]).for_each(|(step, answer)| step.finish((*answer).into()));
            }
            Message::Interest(id, interest) => return begun(id).for_each(|step| step.set_interest(interest)),
            Message::Close => return self.steps.set_thinking(true),
        };
        let begun = self.steps.begin(&name, order);
        self.open.insert(begun.id(), (name.trim().into(), begun));
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        drop(self.channel.leave());
    }
}
