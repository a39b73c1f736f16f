//! What the package's client cannot do by itself: read a cron expression, and add a job through `once`.

use d1q::Schedule;
use wasm_bindgen::prelude::*;
use worker::js_sys::Promise;

use crate::{
    enqueue::{Implied, JobToEnqueue},
    host::{DeclaredSchedule, Host},
    json, statement,
};

#[wasm_bindgen(js_name = setSchedule)]
pub fn set_schedule(schedule: &str) -> Result<String, JsError> {
    let (implied, schedule) = json::read::<(Implied, DeclaredSchedule)>(schedule)?;
    let statement = statement::to_json(&implied.enqueuer().set_schedule(Schedule::from(schedule))?);
    Ok(statement.map_err(|problem| JsError::new(&format!("d1q: {problem}")))?.to_string())
}

#[wasm_bindgen]
pub fn add(host: &Host, job: &str) -> Result<Promise, JsError> {
    let (queue, (implied, job)) = (host.single_queue()?, json::read::<(Implied, JobToEnqueue)>(job)?);
    Ok(host.promise(async move { Ok(implied.enqueuer().add(&queue, job.into()).await?) }))
}
