//! The ways to start a run.

use wasm_bindgen::prelude::*;
use worker::{Context, js_sys::Promise, worker_sys};

use crate::{host::Host, json};

#[wasm_bindgen]
pub fn tick(host: &Host) -> Result<Promise, JsError> {
    let queue = host.queue()?;
    Ok(json::promise(async move { Ok(queue.tick().await?) }))
}

#[wasm_bindgen]
pub fn wake(host: &Host, context: worker_sys::Context) -> Result<(), JsError> {
    host.queue()?.in_handler(host.callers_account().is_some()).wake(&Context::new(context));
    Ok(())
}
