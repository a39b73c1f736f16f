//! The asking side of runners: the Durable Object binding `D1Q_RUNNERS`.

use std::rc::Rc;

use futures::{FutureExt, future::LocalBoxFuture};
use worker::{
    Env,
    js_sys::Promise,
    wasm_bindgen::{self, prelude::*},
    wasm_bindgen_futures::JsFuture,
    web_sys::{RequestInit, Response},
};

use super::js;
use crate::{Queue, Runners};

/// A runner's responses have this header, which tells them from those of any other class.
pub(super) const MARK: &str = "d1q-runner";
/// A stub needs a URL, but sends the request to its object whatever that is.
const URL: &str = "https://d1q.invalid/";
const FIX: &str = "D1Q_RUNNERS must be a Durable Object binding to the class that the Worker exports from \
    `queue.runner()` or `d1q::runner!`: see `d1q init --runners`";

#[wasm_bindgen(wasm_bindgen = wasm_bindgen)]
extern "C" {
    type Namespace;
    #[wasm_bindgen(method, catch, js_name = idFromName)]
    fn id_from_name(this: &Namespace, name: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn get(this: &Namespace, id: &JsValue) -> Result<Stub, JsValue>;

    type Stub;
    #[wasm_bindgen(method, catch, js_name = fetch)]
    fn send(this: &Stub, url: &str, init: &RequestInit) -> Result<JsValue, JsValue>;
}

impl Queue {
    /// Gives ticks and wakes to the `D1Q_RUNNERS` of `env`, if it has one.
    pub(super) fn with_runners_of(self, env: &Env) -> Self {
        match js::binding(env, "D1Q_RUNNERS") {
            Some(binding) => self.with_runners(Rc::new(binding.unchecked_into::<Namespace>())),
            None => self,
        }
    }
}

impl Namespace {
    /// The runner's answer or its own error. The outer error means that no runner was reached.
    async fn post(&self, name: &str, message: &str) -> Result<Result<String, String>, JsValue> {
        let init = RequestInit::new();
        init.set_method("POST");
        init.set_body(&message.into());
        // A stub that has failed once stays broken, so none is kept.
        let sent = self.get(&self.id_from_name(name)?)?.send(URL, &init)?;
        let response: Response = JsFuture::from(Promise::resolve(&sent)).await?.dyn_into()?;
        if !response.headers().has(MARK)? {
            return Err("the object that answered is not d1q's runner".into());
        }
        let body = js::text(&JsFuture::from(response.text()?).await?);
        Ok(if response.ok() { Ok(body) } else { Err(body) })
    }
}

impl Runners for Namespace {
    fn ask<'a>(&'a self, name: &'a str, message: &'a str) -> LocalBoxFuture<'a, Result<String, String>> {
        let unreached = |thrown| Err(format!("no runner was reached ({}). {FIX}", js::error_text(thrown)));
        self.post(name, message).map(move |answer| answer.unwrap_or_else(unreached)).boxed_local()
    }
}
