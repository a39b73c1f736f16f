use std::fmt::Display;

use worker::{
    Env, ScheduleContext, ScheduledEvent, js_sys,
    wasm_bindgen::{JsCast, JsValue},
    worker_sys,
};

use super::meter;

/// Exports a function as the Worker's cron handler, and fails the invocation when it returns `Err`.
///
/// Use it in place of `#[event(scheduled)]`, which discards the error, so that Cloudflare records a success. It also
/// replaces a wasm instance that the CPU limit has left stuck, as [`fetch!`](crate::fetch) does.
///
/// ```no_run
/// use worker::{Env, Result, ScheduleContext, ScheduledEvent};
///
/// d1q::scheduled!(tick);
///
/// async fn tick(_: ScheduledEvent, env: Env, _: ScheduleContext) -> Result<()> {
///     d1q::Queue::new(&env)?.with_builtin_kinds(&env).tick().await?;
///     Ok(())
/// }
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! scheduled {
    ($handler:path) => {
        $crate::__export_handler!(scheduled, __d1q_scheduled, $crate::cloudflare::run_scheduled, $handler);
    };
}

/// An `Err` from an exported function rejects its promise. Throwing instead would skip Rust's destructors.
pub async fn run_scheduled<T, E: Display>(
    handler: impl AsyncFnOnce(ScheduledEvent, Env, ScheduleContext) -> Result<T, E>,
    event: JsValue,
    env: JsValue,
    context: JsValue,
) -> Result<JsValue, JsValue> {
    meter::watch_env(&env);
    let event: worker_sys::ScheduledEvent = event.unchecked_into();
    let context: worker_sys::ScheduleContext = context.unchecked_into();
    let outcome = handler(event.into(), env.unchecked_into(), context.into()).await;
    outcome.map(|_| JsValue::UNDEFINED).map_err(|error| js_sys::Error::new(&error.to_string()).into())
}
