use futures::{FutureExt, future::LocalBoxFuture};
use worker::{
    js_sys::{Date, Function, Math, Promise},
    wasm_bindgen::{self, prelude::*},
    wasm_bindgen_futures::JsFuture,
    web_sys::console,
};

use crate::{Level, Runtime};

#[wasm_bindgen(wasm_bindgen = wasm_bindgen)]
extern "C" {
    #[wasm_bindgen(catch, js_name = setTimeout)]
    fn set_timeout(callback: &Function, ms: i32) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = clearTimeout)]
    fn clear_timeout(id: &JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(catch, js_namespace = crypto, js_name = getRandomValues)]
    fn fill_randomly(bytes: &mut [u8]) -> Result<(), JsValue>;
}

/// The Workers runtime's clock, timers, randomness and console.
#[derive(Clone, Copy, Debug, Default)]
pub struct Workers;

impl Runtime for Workers {
    fn now_ms(&self) -> u64 {
        Date::now() as u64
    }

    fn sleep(&self, ms: u64) -> LocalBoxFuture<'static, ()> {
        // `worker::Delay` wakes only the first task that polled it, and wraps around above `i32::MAX`.
        let mut timer = None;
        let rung = JsFuture::from(Promise::new(&mut |ring, _| timer = Some(Timer::start(ring, ms))));
        rung.map(move |_| drop(timer)).boxed_local()
    }

    fn random(&self) -> u64 {
        let mut bytes = [0; 8];
        fill_randomly(&mut bytes).map_or_else(|_| Math::random().to_bits(), |()| u64::from_le_bytes(bytes))
    }

    fn log(&self, level: Level, line: &str) {
        match level {
            Level::Info => console::log_1(&line.into()),
            Level::Error => console::error_1(&line.into()),
        }
    }
}

/// A `setTimeout` that is cleared when dropped.
struct Timer {
    id: JsValue,
    ring: Function,
}

impl Timer {
    fn start(ring: Function, ms: u64) -> Self {
        // If the runtime has no timer to give, waking early is better than never.
        let id = set_timeout(&ring, ms.try_into().unwrap_or(i32::MAX)).or_else(|_| ring.call0(&JsValue::NULL));
        Self { id: id.unwrap_or_default(), ring }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        let _ = clear_timeout(&self.id);
        // A `JsFuture` frees its closures only when its promise settles.
        let _ = self.ring.call0(&JsValue::NULL);
    }
}
