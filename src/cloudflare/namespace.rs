//! The asking side of runners: the Durable Object binding `D1Q_RUNNERS`.

use std::rc::Rc;

use futures::{FutureExt, future::LocalBoxFuture};
use worker::{
    Env,
    js_sys::{Object, Promise, Reflect},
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
    fn get(this: &Namespace, id: &JsValue, options: &Object) -> Result<Stub, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn jurisdiction(this: &Namespace, name: &str) -> Result<Namespace, JsValue>;

    type Stub;
    #[wasm_bindgen(method, catch, js_name = fetch)]
    fn send(this: &Stub, url: &str, init: &RequestInit) -> Result<JsValue, JsValue>;
}

impl Queue {
    /// Gives ticks and wakes to the `D1Q_RUNNERS` of `env`, if it has one.
    pub(super) fn with_runners_of(self, env: &Env) -> Self {
        let Some(binding) = js::binding(env, "D1Q_RUNNERS") else { return self };
        let objects = Objects { namespace: binding.unchecked_into(), jurisdiction: self.settings.jurisdiction.clone() };
        self.with_runners(Rc::new(objects)).of_version(version_of(env).as_deref())
    }
}

/// The id in the Worker's version metadata. A Worker can bind that only once, so it may have any name.
fn version_of(env: &Env) -> Option<String> {
    let id_in = |name: &str| {
        let binding = js::binding(env, name).filter(JsValue::is_object)?;
        let text = |field: &str| Reflect::get(&binding, &field.into()).ok()?.as_string();
        text("id").filter(|_| text("timestamp").is_some())
    };
    id_in("CF_VERSION_METADATA")
        .or_else(|| Object::keys(env.unchecked_ref::<Object>()).iter().find_map(|name| id_in(&name.as_string()?)))
}

struct Objects {
    namespace: Namespace,
    jurisdiction: Option<String>,
}

impl Objects {
    /// A stub that has failed once stays broken, so none is kept.
    fn stub(&self, name: &str, region: Option<&str>) -> Result<Stub, JsValue> {
        let within = self.jurisdiction.as_ref().map(|name| self.namespace.jurisdiction(name)).transpose()?;
        let (namespace, options) = (within.as_ref().unwrap_or(&self.namespace), Object::new());
        if let Some(region) = region {
            Reflect::set(&options, &"locationHint".into(), &region.into())?;
        }
        namespace.get(&namespace.id_from_name(name)?, &options)
    }

    /// The runner's answer or its own error. The outer error means that no runner was reached.
    async fn post(&self, name: &str, region: Option<&str>, message: &str) -> Result<Result<String, String>, JsValue> {
        let init = RequestInit::new();
        init.set_method("POST");
        init.set_body(&message.into());
        let sent = self.stub(name, region)?.send(URL, &init)?;
        let response: Response = JsFuture::from(Promise::resolve(&sent)).await?.dyn_into()?;
        if !response.headers().has(MARK)? {
            return Err("the object that answered is not d1q's runner".into());
        }
        let body = js::text(&JsFuture::from(response.text()?).await?);
        Ok(if response.ok() { Ok(body) } else { Err(body) })
    }
}

impl Runners for Objects {
    fn ask<'a>(&'a self, name: &'a str, message: &'a str) -> LocalBoxFuture<'a, Result<String, String>> {
        self.post(name, None, message).map(|answer| answer.unwrap_or_else(unreached)).boxed_local()
    }

    fn ask_in<'a>(
        &'a self,
        name: &'a str,
        region: &'a str,
        message: &'a str,
    ) -> LocalBoxFuture<'a, Result<String, String>> {
        self.post(name, Some(region), message).map(|answer| answer.unwrap_or_else(unreached)).boxed_local()
    }
}

fn unreached(thrown: JsValue) -> Result<String, String> {
    Err(format!("no runner was reached ({}). {FIX}", js::error_text(thrown)))
}
