use futures::{FutureExt, future::LocalBoxFuture};
use worker::{
    D1Database, D1PreparedStatement,
    js_sys::{Array, JSON, Promise, Uint8Array},
    wasm_bindgen::{self, prelude::*},
    wasm_bindgen_futures::JsFuture,
    worker_sys::types::D1PreparedStatement as Prepared,
};

use super::{js, meter};
use crate::{
    db::{Database, Reply, Statement, Value},
    store::runners,
};

const RECENT_TEXTS: usize = 16;
/// wasm-bindgen copies text one character at a time, and from this length on an encoder is quicker.
const LONG_TEXT: u32 = 1000;
/// Any other hint would fail every request to a runner.
const LOCATION_HINTS: [&str; 9] = ["wnam", "enam", "sam", "weur", "eeur", "apac", "oc", "afr", "me"];

#[wasm_bindgen(wasm_bindgen = wasm_bindgen)]
extern "C" {
    #[derive(Clone, Debug)]
    type Binding;
    #[wasm_bindgen(method, catch)]
    fn prepare(this: &Binding, sql: &str) -> Result<Prepared, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn batch(this: &Binding, statements: &Array) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = withSession)]
    fn with_session(this: &Binding, start: &str) -> Result<Binding, JsValue>;
    #[wasm_bindgen(method, catch, js_name = getBookmark)]
    fn bookmark(this: &Binding) -> Result<JsValue, JsValue>;

    type TextEncoder;
    #[wasm_bindgen(constructor)]
    fn new() -> TextEncoder;
    #[wasm_bindgen(method)]
    fn encode(this: &TextEncoder, text: &JsValue) -> Vec<u8>;

    type Answer;
    #[wasm_bindgen(method, getter, catch)]
    fn results(this: &Answer) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, getter, catch)]
    fn meta(this: &Answer) -> Result<Meta, JsValue>;

    type Meta;
    #[wasm_bindgen(method, getter, catch)]
    fn rows_read(this: &Meta) -> Result<f64, JsValue>;
    #[wasm_bindgen(method, getter, catch)]
    fn rows_written(this: &Meta) -> Result<f64, JsValue>;
    #[wasm_bindgen(method, getter, catch)]
    fn duration(this: &Meta) -> Result<f64, JsValue>;
    #[wasm_bindgen(method, getter, catch)]
    fn served_by_region(this: &Meta) -> Result<JsValue, JsValue>;
}

/// A D1 binding or session, as a [`Database`].
#[derive(Clone, Debug)]
pub struct D1(Binding);

impl D1 {
    /// Wraps anything that has D1's `prepare` and `batch`.
    pub fn new(binding: impl Into<JsValue>) -> Self {
        let binding = binding.into();
        meter::watch_database(&binding);
        Self(binding.unchecked_into())
    }

    async fn send(&self, statements: &[Statement]) -> Result<Reply, JsValue> {
        // D1 refuses an empty batch.
        if statements.is_empty() {
            return Ok(Reply::default());
        }
        let sent = self.0.batch(&self.prepare_all(statements)?)?;
        let answers: Array = JsFuture::from(Promise::resolve(&sent)).await?.dyn_into()?;
        let mut reply = Reply::default();
        for (place, statement) in (0..).zip(statements) {
            let answer: Answer = answers.get(place).unchecked_into();
            let meta = answer.meta()?;
            reply.rows_read = reply.rows_read.saturating_add(meta.rows_read()? as u64);
            let written = meta.rows_written()? as u64;
            reply.rows_written = reply.rows_written.saturating_add(written);
            reply.rows_written_by.push(written);
            // `max` turns the NaN of a missing figure into 0.
            reply.duration_ms += meta.duration()?.max(0.0);
            if statement.wants_rows() {
                reply.rows.push(json_of(&answer.results()?)?);
            }
        }
        Ok(reply)
    }

    async fn send_in_session(&self, statements: &[Statement], start: &str) -> Result<Reply, JsValue> {
        let session = Self(self.0.with_session(start)?);
        let reply = session.send(statements).await?;
        Ok(Reply { bookmark: session.0.bookmark()?.as_string(), ..reply })
    }

    async fn ask_region(&self) -> Result<Option<String>, JsValue> {
        let sent = self.0.batch(&self.prepare_all(&[runners::locate()])?)?;
        let answers: Array = JsFuture::from(Promise::resolve(&sent)).await?.dyn_into()?;
        let region = answers.get(0).unchecked_into::<Answer>().meta()?.served_by_region()?.as_string();
        Ok(region.map(|region| region.to_ascii_lowercase()).filter(|hint| LOCATION_HINTS.contains(&hint.as_str())))
    }

    /// Effects repeat a few texts, and each is copied out of wasm once.
    fn prepare_all(&self, statements: &[Statement]) -> Result<Array, JsValue> {
        let (batch, mut known) = (Array::new(), Vec::<(&str, Prepared)>::new());
        for statement in statements {
            let prepared = match known.iter().rev().take(RECENT_TEXTS).find(|(text, _)| *text == statement.sql()) {
                Some((_, prepared)) => prepared.clone(),
                None => {
                    let prepared = self.0.prepare(statement.sql())?;
                    known.push((statement.sql(), prepared.clone()));
                    prepared
                }
            };
            batch.push(&bind(&prepared, statement.params())?.into());
        }
        Ok(batch)
    }
}

impl Database for D1 {
    fn batch<'a>(&'a self, statements: &'a [Statement]) -> LocalBoxFuture<'a, Result<Reply, String>> {
        self.send(statements).map(|reply| reply.map_err(js::error_text)).boxed_local()
    }

    fn batch_in_session<'a>(
        &'a self,
        statements: &'a [Statement],
        start: &'a str,
    ) -> LocalBoxFuture<'a, Result<Reply, String>> {
        self.send_in_session(statements, start).map(|reply| reply.map_err(js::error_text)).boxed_local()
    }

    fn region(&self) -> LocalBoxFuture<'_, Result<Option<String>, String>> {
        self.ask_region().map(|region| region.map_err(js::error_text)).boxed_local()
    }
}

impl Statement {
    /// This statement for the caller's own `db.batch(..)`.
    ///
    /// # Errors
    /// If D1 could not run it as meant, or it has [`expect_changes`](Self::expect_changes), which a plain batch
    /// cannot enforce.
    pub fn prepare(&self, db: &D1Database) -> worker::Result<D1PreparedStatement> {
        if self.expected_changes().is_some() {
            return Err("d1q: a plain batch cannot enforce expect_changes; use `once`".into());
        }
        self.check().map_err(|problem| format!("d1q: {problem}"))?;
        let binding: &Binding = db.unchecked_ref();
        let bound = binding.prepare(self.sql()).and_then(|prepared| bind(&prepared, self.params()));
        Ok(bound.map_err(js::error_text)?.into())
    }
}

fn json_of(value: &JsValue) -> Result<String, JsValue> {
    let json = JSON::stringify(value)?;
    let is_long = json.is_string() && json.length() >= LONG_TEXT;
    Ok(if is_long { encoded(&json) } else { json.as_string() }.unwrap_or_default())
}

#[inline(never)]
fn encoded(text: &JsValue) -> Option<String> {
    String::from_utf8(TextEncoder::new().encode(text)).ok()
}

fn bind(prepared: &Prepared, params: &[Value]) -> Result<Prepared, JsValue> {
    if params.is_empty() {
        return Ok(prepared.clone());
    }
    prepared.bind(params.iter().map(to_js).collect::<Result<_, _>>()?)
}

fn to_js(value: &Value) -> Result<JsValue, JsValue> {
    match value {
        Value::Null => Ok(JsValue::NULL),
        Value::Number(number) => Ok(JsValue::from_f64(*number)),
        Value::Text(text) => Ok(JsValue::from_str(text)),
        Value::Blob(bytes) => Ok(Uint8Array::from(&**bytes).buffer().into()),
        // D1's own word for it, so that it counts as a rejection.
        Value::Unbindable(why) => Err(format!("D1_TYPE_ERROR: {why}").into()),
    }
}
