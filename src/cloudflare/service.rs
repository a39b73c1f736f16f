//! [`Admin`] as a tower `Service`.

use std::{
    convert::Infallible,
    fmt::{self, Display},
    sync::Arc,
    task::{self, Poll},
};

use axum::{
    BoxError,
    body::{Body, Bytes, HttpBody, to_bytes},
    extract::OriginalUri,
    http::{HeaderName, HeaderValue, Request, Response, StatusCode, request::Parts},
};
use futures::{FutureExt, future::BoxFuture};
use tower_service::Service;
use worker::{Context, Env, send::SendFuture};

use crate::{
    Error, Queue,
    admin::{self, Admin},
};

/// Above what any route takes, so that each can name its own limit.
const MAX_BODY_BYTES: usize = 8_000_000;

type MakeQueue = dyn Fn() -> Result<Queue, Error> + Send + Sync;

/// The dashboard and its API, from [`Admin::into_service`].
#[derive(Clone)]
#[must_use]
pub struct AdminService {
    admin: Admin,
    /// A `Queue` is not `Send`, as a router's services must be.
    queue: Arc<MakeQueue>,
    context: Arc<Context>,
}

impl fmt::Debug for AdminService {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("AdminService").field("admin", &self.admin).finish_non_exhaustive()
    }
}

impl Admin {
    /// These routes as a tower `Service`, with the feature `axum`. It finds where it is nested, so it needs no
    /// [`at`](Self::at). It calls `queue` for each request, and if that fails the dashboard shows why.
    ///
    /// ```no_run
    /// use d1q::{Queue, admin::Admin};
    /// use worker::{Context, Env, Result};
    ///
    /// fn queue(env: &Env) -> Result<Queue> {
    ///     Ok(Queue::new(env)?.with_builtin_kinds(env))
    /// }
    ///
    /// fn router(env: &Env, context: Context) -> axum::Router {
    ///     axum::Router::new().nest_service("/admin/jobs", Admin::new(env).into_service(queue, env, context))
    /// }
    /// ```
    pub fn into_service<E: Display>(
        self,
        queue: impl Fn(&Env) -> Result<Queue, E> + Send + Sync + 'static,
        env: &Env,
        context: impl Into<Arc<Context>>,
    ) -> AdminService {
        let env = env.clone();
        // The cause is usually d1q's own error, inside `worker`'s.
        let refusal = |cause: E| Error::Configuration(cause.to_string().trim_start_matches("d1q: ").into());
        AdminService { admin: self, queue: Arc::new(move || queue(&env).map_err(refusal)), context: context.into() }
    }
}

impl<B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static> Service<Request<B>> for AdminService {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut task::Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        // A Worker has one thread.
        SendFuture::new(self.clone().respond(request.map(Body::new))).map(|response| Ok(for_axum(response))).boxed()
    }
}

impl AdminService {
    async fn respond(self, request: Request<Body>) -> admin::Response {
        let (parts, body) = request.into_parts();
        let mut plain = without_body(&parts);
        let admin = self.admin.or_at(nesting(&plain.path, parts.uri.path()));
        if admin.wants_body(&plain) {
            match to_bytes(body, MAX_BODY_BYTES).await {
                Ok(bytes) => plain.body = String::from_utf8_lossy(&bytes).into(),
                Err(cause) => return admin::Response::unreadable_body(&cause),
            }
        }
        match (self.queue)() {
            Ok(queue) => admin.respond_and_wake(&queue, &plain, &self.context).await,
            Err(error) => admin.respond_without_queue(&error, &plain).await,
        }
    }
}

/// The part of `path` that routers took off it to leave `rest`. Where they take all of it, they leave a slash.
fn nesting<'a>(path: &'a str, rest: &str) -> &'a str {
    path.strip_suffix(rest).unwrap_or(path)
}

fn without_body(parts: &Parts) -> admin::Request {
    let uri = parts.extensions.get().map_or(&parts.uri, |OriginalUri(uri)| uri);
    let headers = parts.headers.iter();
    let headers = headers.map(|(name, value)| (name.as_str().into(), String::from_utf8_lossy(value.as_bytes()).into()));
    admin::Request {
        method: parts.method.as_str().into(),
        path: uri.path().into(),
        query: uri.query().unwrap_or_default().into(),
        headers: headers.chain(uri.authority().map(|host| ("host".into(), host.as_str().into()))).collect(),
        body: String::new(),
    }
}

fn for_axum(plain: admin::Response) -> Response<Body> {
    let mut response = Response::new(Body::from(plain.body));
    *response.status_mut() = StatusCode::from_u16(plain.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let header = |(name, value): (&str, String)| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
    response.headers_mut().extend(plain.headers.into_iter().filter_map(header));
    response
}
