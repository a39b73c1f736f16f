//! Runs a JavaScript handler: one call out, and one ring of its bell if it is quick. A slow one rings again for each
//! report of progress, each turn of its steps and its answer.

use std::{future::poll_fn, rc::Rc};

use d1q::{Failure, Job, JobFailure, Outcome, Outcomes};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use wasm_bindgen::prelude::*;

use crate::{
    bell::{Bell, Ring},
    facts::{self, JobFacts},
    host::Host,
    json,
    outcome::{Answer, BatchAnswer},
    steps::{Bridge, StepChannel},
};

pub type AnyJob = Job<IgnoredAny>;

#[wasm_bindgen]
extern "C" {
    /// A handler at work.
    pub type Running;
    #[wasm_bindgen(method)]
    fn listen(this: &Running, ring: &Ring, bell: u32);
    #[wasm_bindgen(method, getter)]
    fn answer(this: &Running) -> Option<String>;
    #[wasm_bindgen(method, getter, js_name = hasAnswered)]
    fn has_answered(this: &Running) -> bool;
    #[wasm_bindgen(method, getter, js_name = hasNews)]
    fn has_news(this: &Running) -> bool;
    #[wasm_bindgen(method, js_name = takeProgress)]
    fn take_progress(this: &Running) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn steps(this: &Running) -> Option<StepChannel>;
    #[wasm_bindgen(method, js_name = setTimeLeft)]
    pub fn set_time_left(this: &Running, ms: f64);
    #[wasm_bindgen(method, catch)]
    fn stop(this: &Running) -> Result<(), JsValue>;
}

/// Runs the handler of the kind at `place`, or its `onFailure` if there is a `failure`.
pub async fn run(host: Rc<Host>, place: usize, job: AnyJob, failure: Option<JobFailure>) -> Outcome {
    let facts = facts::of_attempt(&job, &[JobFacts::of(&job, failure.as_ref())?])?;
    let running = host.start(place, job.raw_payload(), &facts, job.account().to_number());
    follow::<Answer>(running, &[&job]).await?.into_outcome(&job, &host).await
}

/// A job whose checkpoint cannot be read fails alone.
pub async fn run_batch(host: Rc<Host>, place: usize, jobs: Vec<AnyJob>) -> Outcomes {
    let mut sound = Vec::new();
    let refused = jobs.iter().map(|job| JobFacts::of(job, None).map(|facts| sound.push((job, facts))).err()).collect();
    let (jobs, each): (Vec<_>, Vec<_>) = sound.into_iter().unzip();
    let answer = async {
        let first = jobs.first().ok_or_else(no_answer)?;
        let facts = facts::of_attempt(first, &each)?;
        let payloads = format!("[{}]", jobs.iter().map(|job| job.raw_payload()).collect::<Vec<_>>().join(","));
        let running = host.start_batch(place, &payloads, &facts, first.account().to_number());
        drop((payloads, facts));
        follow::<BatchAnswer>(running, &jobs).await
    };
    answer.await.map_or_else(|failure| Outcome::Err(failure).into(), Outcomes::from).among(refused)
}

/// Passes on a handler's progress and its steps, until it answers.
pub async fn follow<A: DeserializeOwned>(running: Result<Running, JsValue>, jobs: &[&AnyJob]) -> Result<A, Failure> {
    let running = Rc::new(running.map_err(|_| no_answer())?);
    let first = jobs.first().ok_or_else(no_answer)?;
    let bell = Rc::new(Bell::new(|ring, bell| running.listen(ring, bell)));
    // A promise cannot be dropped, so the handler runs until it heeds its signal or finishes.
    first.keep_slot_until(answered(running.clone(), bell.clone()));
    let to_stop = running.clone();
    first.on_stop(move || drop(to_stop.stop()));
    let mut bridge: Option<Bridge> = None;
    first.set_starting(true);
    loop {
        poll_fn(|context| {
            bridge.iter_mut().for_each(|bridge| bridge.pass_turns(first));
            bell.poll(context)
        })
        .await;
        first.set_starting(false);
        let answer = running.answer();
        // Its first step may be no news yet, but without a bridge the run would take it to be waiting for I/O.
        if answer.is_none() || running.has_news() {
            if let Some(progress) = running.take_progress().map(RawValue::from_string).transpose()? {
                jobs.iter().try_for_each(|job| job.progress(&progress))?;
            }
            if bridge.is_none() {
                bridge = running.steps().map(|channel| Bridge::new(running.clone(), channel, first)).transpose()?;
            }
            bridge.iter_mut().try_for_each(Bridge::listen)?;
        }
        if let Some(answer) = answer {
            return json::parse(&answer).map_err(Failure::Fatal);
        }
    }
}

async fn answered(running: Rc<Running>, bell: Rc<Bell>) {
    while !running.has_answered() {
        poll_fn(|context| bell.poll(context)).await;
    }
}

/// The package catches whatever a handler throws, so this is for the likes of a full stack.
fn no_answer() -> Failure {
    Failure::retry("the handler gave no answer")
}
