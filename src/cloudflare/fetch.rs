use std::error::Error;

use worker::{
    Context, Env, FromRequest, IntoResponse, Response,
    wasm_bindgen::{JsCast, JsValue},
    web_sys::{self, console},
};

use super::meter;

/// Exports a function as the Worker's fetch handler, and first replaces a wasm instance that the CPU limit has left
/// stuck.
///
/// Use it in place of `#[event(fetch)]`, whose requests hang in an isolate where an invocation was terminated. It
/// takes the same functions, and likewise logs an `Err` and answers 500.
///
/// ```no_run
/// use worker::{Context, Env, Request, Response, Result};
///
/// d1q::fetch!(fetch);
///
/// async fn fetch(request: Request, env: Env, context: Context) -> Result<Response> {
///     d1q::admin::Admin::new(&env).serve(&d1q::Queue::new(&env)?, request, &context).await
/// }
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! fetch {
    ($handler:path) => {
        $crate::__export_handler!(fetch, __d1q_fetch, $crate::cloudflare::run_fetch, $handler);
    };
}

/// Converts the request and the response as `#[event(fetch)]` does.
pub async fn run_fetch<In: FromRequest, Out: IntoResponse, E: Into<Box<dyn Error>>>(
    handler: impl AsyncFnOnce(In, Env, Context) -> Result<Out, E>,
    request: JsValue,
    env: JsValue,
    context: JsValue,
) -> Result<JsValue, JsValue> {
    meter::watch_env(&env);
    let response: Result<web_sys::Response, Box<dyn Error>> = async {
        let request = In::from_raw(request.unchecked_into()).map_err(Into::into)?;
        let response = handler(request, env.unchecked_into(), Context::new(context.unchecked_into())).await;
        response.map_err(Into::into)?.into_raw().map_err(Into::into)
    }
    .await;
    match response {
        Ok(response) => Ok(response.into()),
        Err(error) => {
            console::error_1(&error.to_string().into());
            Ok(web_sys::Response::from(Response::error("INTERNAL SERVER ERROR", 500)?).into())
        }
    }
}
