use std::fmt::Display;

use worker::{js_sys, wasm_bindgen::JsValue};

/// Exports a function as the Worker's cron handler, and fails the invocation when it returns `Err`.
///
/// Use it in place of `#[event(scheduled)]`, which discards the error, so that Cloudflare records a success.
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
// Each pass of rustfmt would indent the attribute further.
#[rustfmt::skip]
macro_rules! scheduled {
    ($handler:path) => {
        const _: () = {
            use ::worker::{js_sys, wasm_bindgen, wasm_bindgen_futures, worker_sys};

            #[wasm_bindgen::prelude::wasm_bindgen(
                js_name = scheduled, wasm_bindgen = wasm_bindgen,
                wasm_bindgen_futures = wasm_bindgen_futures, js_sys = js_sys
            )]
            pub async fn __d1q_scheduled(
                event: worker_sys::ScheduledEvent,
                env: ::worker::Env,
                context: worker_sys::ScheduleContext,
            ) -> ::core::result::Result<(), wasm_bindgen::JsValue> {
                let tick = $handler(event.into(), env, context.into());
                $crate::cloudflare::settle_tick(::std::panic::AssertUnwindSafe(tick).await)
            }
        };
    };
}

/// An `Err` from an exported function rejects its promise. Throwing instead would skip Rust's destructors.
pub fn settle_tick<T>(outcome: Result<T, impl Display>) -> Result<(), JsValue> {
    outcome.map(drop).map_err(|error| js_sys::Error::new(&error.to_string()).into())
}
