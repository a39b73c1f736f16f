//! For `d1q/testing`.

use std::{cell::Cell, time::Duration};

use d1q::{
    Done, Failure, Outcome, Outcomes,
    testing::{Child, Commit, TestJob, TestStep},
};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use worker::js_sys::Promise;

use crate::{
    attempt::{AnyJob, Running, follow},
    host::Host,
    json::{self, Verbatim},
    outcome::{Answer, BatchAnswer},
    statement,
};

#[wasm_bindgen]
extern "C" {
    /// Starts the handler, and answers the calls of its children.
    #[derive(Clone)]
    pub type Test;
    #[wasm_bindgen(method, catch)]
    fn start(this: &Test) -> Result<Running, JsValue>;
    #[wasm_bindgen(method)]
    fn answer(this: &Test, kind: &str, payload: &str) -> String;
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Supplies {
    key: String,
    max_attempts: u32,
    time_left: u64,
    now: u64,
    events: Vec<(String, Verbatim)>,
    /// The kinds that `Test` answers for.
    kinds: Vec<String>,
}

/// Serves the steps of a handler. Gives them, and the job's end if it was not the handler's to choose.
#[wasm_bindgen(js_name = runSteps)]
pub fn run_steps(supplies: &str, test: Test) -> Result<Promise, JsError> {
    let Supplies { key, max_attempts, time_left, now, events, kinds } = json::read(supplies)?;
    let job = TestJob::new(&json!({})).idempotency_key(&key).max_attempts(max_attempts).now(now);
    let job = events
        .iter()
        .fold(job.time_left(Duration::from_millis(time_left)), |job, (name, payload)| job.event(name, payload));
    let job = kinds.into_iter().fold(job, |job, kind| {
        let test = test.clone();
        job.child(&kind.clone(), move |payload| json::parse(&test.answer(&kind, &payload.to_string()))?)
    });
    let log = job.steps();
    Ok(json::promise(async move {
        let has_failed_itself = Cell::new(false);
        let handler = async |job: AnyJob| -> Outcome {
            let answer = follow::<Answer>(test.start(), &[&job]).await?;
            has_failed_itself.set(!matches!(answer, Answer::Done(_) | Answer::Send(_)));
            // The caller reads the answer. A failure only says that there is nothing to replay.
            if has_failed_itself.get() { answer.into() } else { Ok(Done::new()) }
        };
        let failure = job.run(handler).await.err();
        let is_forced = |failure: &Failure| !has_failed_itself.get() || !matches!(failure, Failure::Retry { .. });
        let ending = failure.filter(is_forced).map(|failure| match failure {
            Failure::Unknown(error) => json!({ "type": "unknown", "error": error }),
            Failure::Fatal(error) => json!({ "type": "fail", "error": error }),
            other => json!({ "type": "retry", "error": format!("{other:?}") }),
        });
        Ok(json!({ "ending": ending, "steps": Vec::from_iter(log.all().into_iter().map(describe)) }))
    }))
}

fn describe(TestStep { name, branch, attempts, value, error, effects, children, undo, .. }: TestStep) -> Value {
    let effects: Vec<_> = effects.iter().flat_map(statement::to_json).collect();
    let job = |child: Child| json!({ "kind": child.kind, "payload": child.payload });
    let enqueue: Vec<_> = children.into_iter().map(job).collect();
    let always = [
        ("name", name.into()),
        ("attempts", attempts.into()),
        ("effects", effects.into()),
        ("enqueue", enqueue.into()),
    ];
    let if_any = [
        value.map(|value| ("value", value)),
        error.map(|error| ("error", error.into())),
        (!branch.is_empty()).then(|| ("branch", branch.into())),
        undo.map(|undo| ("undo", job(undo))),
    ];
    Value::from_iter(always.into_iter().chain(if_any.into_iter().flatten()))
}

#[wasm_bindgen]
pub fn drain(host: &Host, advance_ms: Option<f64>) -> Result<Promise, JsError> {
    let queue = host.queue()?;
    Ok(json::promise(async move {
        Ok(match advance_ms {
            Some(ms) => queue.drain_for(Duration::from_millis(ms as u64)).await?,
            None => queue.drain().await?,
        })
    }))
}

/// For each job that `answer` is for, the error with which a run would fail it at once, or null.
#[wasm_bindgen(js_name = fatalErrors)]
pub fn fatal_errors(answer: &str) -> Result<String, JsError> {
    let answer: BatchAnswer = json::read(answer)?;
    let jobs = answer.refused.len();
    let errors = Commit::of_each(Outcomes::from(answer), jobs).into_iter().map(|commit| match commit {
        Err(Failure::Fatal(error)) => Some(error),
        _ => None,
    });
    Ok(serde_json::to_string(&errors.collect::<Vec<_>>())?)
}
