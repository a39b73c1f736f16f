//! Joins the meter to the interceptor, which wraps `fetch` and the bindings. `js/src/meter` is the other side.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    future::poll_fn,
    panic::AssertUnwindSafe,
    pin::pin,
};

use futures::{
    FutureExt,
    future::{AbortHandle, abortable},
};
use worker::{
    js_sys::{Object, Reflect},
    wasm_bindgen::{self, prelude::*},
    wasm_bindgen_futures::future_to_promise,
};

use crate::meter::{self, Account, Caller, Connection, Destination};

from_interceptor! {
    fn attach(meter: &Object);
    #[wasm_bindgen(catch, js_name = interceptEnv)]
    fn intercept_env(env: &JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(catch, js_name = interceptBinding)]
    fn intercept_binding(binding: &JsValue) -> Result<(), JsValue>;
}

enum Request {
    Held(AbortHandle),
    Sent { _connection: Connection },
}

thread_local! {
    static IS_ATTACHED: Cell<bool> = const { Cell::new(false) };
    /// By the ids that the interceptor gives them.
    static REQUESTS: RefCell<BTreeMap<u32, Request>> = const { RefCell::new(BTreeMap::new()) };
    static PAYER: Cell<Option<Account>> = const { Cell::new(None) };
}

/// Meters what handlers do with the bindings in `env`. It comes before the application's code where it can, since a
/// `KvStore` keeps the methods that it finds.
pub(super) fn watch_env(env: &JsValue) {
    // What cannot be wrapped works as it did, unseen.
    let _ = intercept_env(env);
}

/// Meters what handlers do with a queue's database, and with `fetch`.
pub(super) fn watch_database(binding: &JsValue) {
    if !IS_ATTACHED.replace(true) {
        attach(&new_meter());
    }
    let _ = intercept_binding(binding);
}

/// Charges to `account` the requests of a future that a JavaScript handler has started, which no run polls.
pub async fn charged_to<T>(account: Option<Account>, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    poll_fn(|context| {
        let outer = PAYER.replace(account);
        let polled = work.as_mut().poll(context);
        PAYER.set(outer);
        polled
    })
    .await
}

/// Closures, because an export would become a method of the application's entrypoint.
fn new_meter() -> Object {
    let count = |account, destination| refusal(Account::from_number(account).count(destination_of(destination)));
    let note_wait = |account| Account::from_number(account).note_wait();
    let methods = [
        ("caller", Closure::<dyn Fn() -> JsValue>::new(caller).into_js_value()),
        ("request", Closure::<dyn Fn(f64, u32, u32) -> JsValue>::new(request).into_js_value()),
        ("release", Closure::<dyn Fn(u32)>::new(release).into_js_value()),
        ("count", Closure::<dyn Fn(f64, u32) -> JsValue>::new(count).into_js_value()),
        ("noteWait", Closure::<dyn Fn(f64)>::new(note_wait).into_js_value()),
    ];
    let meter = Object::new();
    for (name, method) in methods {
        let _ = Reflect::set(&meter, &name.into(), &method);
    }
    meter
}

fn caller() -> JsValue {
    match meter::caller() {
        Caller::Run => JsValue::NULL,
        Caller::Handler(account) => account.to_number().into(),
        Caller::Unknown => PAYER.get().map(Account::to_number).into(),
    }
}

fn request(account: f64, destination: u32, id: u32) -> JsValue {
    let keep = move |request| drop(REQUESTS.with_borrow_mut(|requests| requests.insert(id, request)));
    let answer = move |granted: Result<_, _>| refusal(granted.map(|_connection| keep(Request::Sent { _connection })));
    let mut turn = Box::pin(Account::from_number(account).request(destination_of(destination)));
    if let Some(granted) = (&mut turn).now_or_never() {
        return answer(granted);
    }
    let (turn, handle) = abortable(turn);
    keep(Request::Held(handle));
    future_to_promise(AssertUnwindSafe(turn.map(move |granted| Ok(granted.map(answer).unwrap_or_default())))).into()
}

fn release(id: u32) {
    if let Some(Request::Held(handle)) = REQUESTS.with_borrow_mut(|requests| requests.remove(&id)) {
        handle.abort();
    }
}

fn refusal(answer: Result<(), String>) -> JsValue {
    answer.err().into()
}

fn destination_of(number: u32) -> Destination {
    match number {
        0 => Destination::Query,
        1 => Destination::Service,
        _ => Destination::Fetch,
    }
}
