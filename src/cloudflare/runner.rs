//! The Durable Object round a [`Runner`].
//!
//! An object outlives a wasm instance that is replaced, so it holds nothing of Rust's. Each call brings the object's
//! state, by which the instance finds its `Runner` or makes a new one.
//!
//! All objects in an isolate share one executor, which polls a task in the context of whatever woke it. So nothing that
//! they share may hold a waker.

use std::{cell::RefCell, collections::BTreeMap, fmt::Display, rc::Rc};

use worker::{
    js_sys::{self, Array, Function, Object, Promise, Reflect},
    wasm_bindgen::{self, prelude::*},
    wasm_bindgen_futures::JsFuture,
    web_sys::{Request, Response, ResponseInit},
};

use super::{js, meter, namespace::MARK, storage::Storage};
use crate::{Queue, Runner};

/// Exports the Durable Object class of a queue's runners, to be bound as `D1Q_RUNNERS`.
///
/// It takes the name of the class, and the function that makes the queue for ticks and wakes.
///
/// ```no_run
/// use worker::{Env, Result};
///
/// d1q::runner!(D1qRunner, queue);
///
/// fn queue(env: &Env) -> Result<d1q::Queue> {
///     Ok(d1q::Queue::new(env)?.with_builtin_kinds(env))
/// }
/// # fn main() {}
/// ```
#[macro_export]
// Each pass of rustfmt would indent the attributes further.
#[rustfmt::skip]
macro_rules! runner {
    ($class:ident, $queue:path) => {
        const _: () = {
            use ::worker::{js_sys, wasm_bindgen::{self, JsCast as _, JsValue, prelude::wasm_bindgen}};

            #[wasm_bindgen(wasm_bindgen = wasm_bindgen)]
            pub struct $class;

            #[wasm_bindgen(wasm_bindgen = wasm_bindgen)]
            impl $class {
                #[allow(clippy::new_ret_no_self)]
                #[wasm_bindgen(constructor, wasm_bindgen = wasm_bindgen)]
                pub fn new(state: JsValue, env: JsValue) -> ::core::result::Result<JsValue, JsValue> {
                    $crate::cloudflare::runner_object(&$class.into(), &state, &env)
                }

                pub fn serve(
                    class: JsValue,
                    state: JsValue,
                    env: JsValue,
                    request: JsValue,
                ) -> ::core::option::Option<js_sys::Promise> {
                    let args = js_sys::Array::of4(&class, &state, &env, &request);
                    let queue = move || $queue(env.unchecked_ref());
                    let work = $crate::cloudflare::run_runner(queue, state.clone(), request.clone());
                    let answer = $crate::cloudflare::invoke(&class, "serve", args, work)?;
                    ::core::option::Option::Some($crate::cloudflare::failable(answer, &state, &request))
                }
            }
        };
    };
}

#[wasm_bindgen(wasm_bindgen = wasm_bindgen)]
extern "C" {
    /// A `DurableObjectState`.
    #[derive(Clone, PartialEq)]
    type State;
    #[wasm_bindgen(method, getter)]
    fn id(this: &State) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn storage(this: &State) -> Storage;
    /// Rejects the last alarm's promise. It is kept here, where the next wasm instance can find it.
    #[wasm_bindgen(method, getter, js_name = d1qFailAlarm)]
    fn fail_alarm(this: &State) -> Option<Function>;
    #[wasm_bindgen(method, setter, js_name = d1qFailAlarm)]
    fn set_fail_alarm(this: &State, reject: &Function);
}

thread_local! {
    /// By the object's id. An object that was evicted comes back with another state, and replaces its entry.
    static RUNNERS: RefCell<BTreeMap<String, (State, Rc<Runner>)>> = RefCell::default();
}

/// What the constructor of a `runner!` class returns: handlers that call the static `serve` of `sample`'s class.
pub fn runner_object(sample: &JsValue, state: &JsValue, env: &JsValue) -> Result<JsValue, JsValue> {
    meter::watch_env(env);
    let class = Reflect::get(sample, &"constructor".into())?;
    let serve: Function = Reflect::get(&class, &"serve".into())?.dyn_into()?;
    let fetch = serve.bind3(&class, &class, state, env);
    let object = Object::new();
    Reflect::set(&object, &"alarm".into(), &fetch.bind1(&class, &JsValue::UNDEFINED))?;
    Reflect::set(&object, &"fetch".into(), &fetch)?;
    Ok(object.into())
}

/// The object's `fetch` handler, or its `alarm` handler if `request` is undefined.
pub async fn run_runner<E: Display>(
    queue: impl FnOnce() -> Result<Queue, E>,
    state: JsValue,
    request: JsValue,
) -> Result<JsValue, JsValue> {
    let state: &State = state.unchecked_ref();
    let (runner, is_new) = runner_of(state);
    let queue = queue().map_err(|error| error.to_string());
    if request.is_undefined() {
        let rung = async { runner.alarm(&queue?).await.map_err(|error| error.to_string()) };
        return rung.await.map(|()| JsValue::UNDEFINED).map_err(|error| js_sys::Error::new(&error).into());
    }
    if let Some(fail) = state.fail_alarm().filter(|_| is_new) {
        fail.call1(&JsValue::NULL, &js_sys::Error::new("d1q: the run's wasm instance was replaced"))?;
    }
    let message = js::text(&JsFuture::from(request.unchecked_into::<Request>().text()?).await?);
    respond(async { runner.asked(&queue?, &message).await.map_err(|error| error.to_string()) }.await)
}

/// Lets a later wasm instance fail this promise, if it is an alarm's. No other alarm rings until it has settled, which
/// it never would once its own instance was gone.
pub fn failable(answer: Promise, state: &JsValue, request: &JsValue) -> Promise {
    if !request.is_undefined() {
        return answer;
    }
    let state: &State = state.unchecked_ref();
    Promise::race(&Array::of2(&answer, &Promise::new(&mut |_, reject| state.set_fail_alarm(&reject))))
}

/// The object's runner, and whether this is the instance's first call from it.
fn runner_of(state: &State) -> (Rc<Runner>, bool) {
    let id = js::text(&state.id());
    let known = RUNNERS.with_borrow(|runners| runners.get(&id).filter(|(known, _)| known == state).cloned());
    if let Some((_, runner)) = known {
        return (runner, false);
    }
    let runner = Rc::new(Runner::new(state.storage()));
    RUNNERS.with_borrow_mut(|runners| runners.insert(id, (state.clone(), runner.clone())));
    (runner, true)
}

fn respond(answer: Result<String, String>) -> Result<JsValue, JsValue> {
    let init = ResponseInit::new();
    init.set_status(if answer.is_ok() { 200 } else { 500 });
    let (Ok(body) | Err(body)) = answer;
    let response = Response::new_with_opt_str_and_init(Some(&body), &init)?;
    response.headers().set(MARK, "1")?;
    Ok(response.into())
}
