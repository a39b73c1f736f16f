//! Writes that are safe to repeat.

use d1q::{Operation, Receipt, Rejection, Written};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use worker::js_sys::Promise;

use crate::{
    enqueue::{Implied, JobToEnqueue},
    host::Host,
    json::{self, Maybe, Verbatim},
    statement::Sql,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Write {
    id: String,
    statements: Vec<Sql>,
    enqueue: Vec<JobToEnqueue>,
    implied: Implied,
    result: Option<Verbatim>,
    result_from: Option<Sql>,
    bookmark: Option<String>,
}

impl From<Write> for Operation {
    fn from(write: Write) -> Self {
        let jobs = write.implied.enqueue_all(write.enqueue);
        (write.statements.into_iter().map(Into::into).chain(jobs).fold(Self::new(write.id), Self::with))
            .maybe(write.result.as_ref(), Self::result)
            .maybe(write.result_from.map(Into::into), Self::result_from)
            .maybe(write.bookmark, Self::after)
    }
}

#[wasm_bindgen]
pub fn once(host: &Host, write: &str) -> Result<Promise, JsError> {
    let (queue, operation) = (host.single_queue()?, json::read::<Write>(write)?.into());
    Ok(host.promise(async move { Ok(describe(queue.once(&operation).await)) }))
}

#[wasm_bindgen(js_name = lookUp)]
pub fn look_up(host: &Host, id: String) -> Result<Promise, JsError> {
    let queue = host.single_queue()?;
    Ok(host.promise(async move { Ok(queue.look_up(&id).await?.map(receipt)) }))
}

fn describe(written: Written) -> Value {
    match written {
        Written::Applied(applied) => json!({ "status": "applied", "receipt": receipt(applied) }),
        Written::AlreadyApplied(applied) => json!({ "status": "alreadyApplied", "receipt": receipt(applied) }),
        Written::Conflict => json!({ "status": "conflict" }),
        Written::Rejected(Rejection::LostRace(error)) => json!({ "status": "lostRace", "error": error }),
        Written::Rejected(Rejection::Refused(error)) => json!({ "status": "refused", "error": error }),
        Written::Unknown(error) => json!({ "status": "unknown", "error": error }),
    }
}

fn receipt(receipt: Receipt) -> Value {
    json!({ "json": receipt.json, "appliedAt": receipt.applied_at, "bookmark": receipt.bookmark })
}
