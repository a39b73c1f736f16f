//! Reading JavaScript values without throwing.

use worker::{
    Env, js_sys,
    wasm_bindgen::{self, prelude::*},
};

#[wasm_bindgen(wasm_bindgen = wasm_bindgen)]
extern "C" {
    #[wasm_bindgen(catch, js_name = String)]
    fn spell(value: &JsValue) -> Result<String, JsValue>;
}

/// Whatever the environment holds under `name`.
pub(super) fn binding(env: &Env, name: &str) -> Option<JsValue> {
    js_sys::Reflect::get(env, &name.into()).ok().filter(|value| !value.is_null_or_undefined())
}

/// A value as text, since TOML's numbers and booleans arrive as such.
pub(super) fn text(value: &JsValue) -> String {
    spell(value).unwrap_or_else(|_| "an unreadable value".into())
}

/// As [`text`], but not for an object, whose text anyone could guess.
pub(super) fn scalar(value: &JsValue) -> Option<String> {
    (value.is_string() || value.as_f64().is_some()).then(|| text(value))
}

/// An error's message, and its cause if that adds anything.
pub(super) fn error_text(thrown: JsValue) -> String {
    let outer = message(&thrown);
    let cause = thrown.dyn_ref().map(js_sys::Error::cause).filter(|cause| !cause.is_null_or_undefined());
    match cause.as_ref().map(message) {
        Some(cause) if !outer.contains(&cause) => format!("{outer}: {cause}"),
        _ => outer,
    }
}

fn message(thrown: &JsValue) -> String {
    thrown.dyn_ref::<js_sys::Error>().map_or_else(|| text(thrown), |error| text(&error.message()))
}
