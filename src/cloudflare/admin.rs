//! [`Admin`] on `worker`'s requests and responses.

use worker::{
    Context, Env, Headers, Request, Response, Result,
    wasm_bindgen::{self, prelude::*},
};

use super::js;
use crate::{
    Error, Queue,
    admin::{self, Admin},
};

// `Request::url` would link a second URL parser, with its Unicode tables.
#[wasm_bindgen(wasm_bindgen = wasm_bindgen)]
extern "C" {
    #[wasm_bindgen(js_name = URL)]
    type Address;
    #[wasm_bindgen(constructor, catch, js_class = URL)]
    fn new(url: &str) -> std::result::Result<Address, JsValue>;
    #[wasm_bindgen(method, getter)]
    fn host(this: &Address) -> String;
    #[wasm_bindgen(method, getter)]
    fn search(this: &Address) -> String;
}

impl Admin {
    /// Routes that need the `D1Q_ADMIN_TOKEN` of `env`. Without one, only `/health` tells anything.
    pub fn new(env: &Env) -> Self {
        Self::with_token(&js::binding(env, "D1Q_ADMIN_TOKEN").as_ref().and_then(js::scalar).unwrap_or_default())
    }

    /// Answers a request about `queue`, which needs its handlers so that it can be woken and can name unhandled kinds.
    pub async fn serve(&self, queue: &Queue, request: Request, context: &Context) -> Result<Response> {
        for_worker(self.respond_and_wake(queue, &self.read(request).await?, context).await)
    }

    pub(super) async fn respond_and_wake(
        &self,
        queue: &Queue,
        request: &admin::Request,
        context: &Context,
    ) -> admin::Response {
        let response = self.respond(queue, request).await;
        if response.wakes {
            // The route has refused a name that is not known.
            admin::databases::chosen(queue, request).iter().for_each(|queue| queue.wake(context));
        }
        response
    }

    /// Answers a request when [`Queue::new`] has failed, so that the dashboard can name the bad variable.
    pub async fn serve_without_queue(&self, error: &Error, request: Request) -> Result<Response> {
        for_worker(self.respond_without_queue(error, &self.read(request).await?).await)
    }

    async fn read(&self, mut request: Request) -> Result<admin::Request> {
        let url = Address::new(&request.inner().url())?;
        let mut plain = admin::Request {
            // `Request::method` takes a method that it does not know for GET.
            method: request.inner().method(),
            path: request.path(),
            query: url.search().trim_start_matches('?').into(),
            headers: request.headers().entries().chain([("host".into(), url.host())]).collect(),
            body: String::new(),
        };
        if self.wants_body(&plain) {
            plain.body = request.text().await?;
        }
        Ok(plain)
    }
}

fn for_worker(response: admin::Response) -> Result<Response> {
    let headers = Headers::new();
    response.headers.iter().try_for_each(|(name, value)| headers.set(name, value))?;
    Ok(Response::builder().with_status(response.status).with_headers(headers).fixed(response.body.into()))
}
