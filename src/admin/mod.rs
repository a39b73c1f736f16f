//! Health, metrics, the API and the dashboard, from a plain [`Request`] to a plain [`Response`].
//!
//! In a Worker, use [`Admin::new`] and [`Admin::serve`], or with axum `Admin::into_service`.

mod access;
mod allowance;
mod calls;
mod columns;
mod dashboard;
pub(crate) mod databases;
mod health;
mod jobs;
mod metrics;
mod overview;
mod queues;
mod records;
mod request;
mod response;
mod schedules;
mod search;
mod seen;
#[cfg(test)]
mod typescript;
mod wake;

use crate::{Error, Queue};
use access::Access;
use jobs::Change;
pub use request::Request;
pub use response::Response;
use response::{Answer, Problem};

/// Where the routes are mounted, and who may use them.
///
/// ```no_run
/// use d1q::{Queue, admin::Admin};
/// use worker::{Context, Env, Request, Response, Result};
///
/// async fn fetch(request: Request, env: Env, context: Context) -> Result<Response> {
///     let admin = Admin::new(&env).at("/admin/jobs");
///     if admin.covers(&request.path()) {
///         return admin.serve(&Queue::new(&env)?.with_builtin_kinds(&env), request, &context).await;
///     }
///     Response::ok("the rest of the application")
/// }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Admin {
    access: Access,
    mount: String,
}

/// It leaves out who may use the routes.
impl std::fmt::Debug for Admin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Admin").field("mount", &self.mount).finish_non_exhaustive()
    }
}

impl Admin {
    /// Routes that need `Authorization: Bearer <token>`. An empty token lets nobody in.
    pub fn with_token(token: &str) -> Self {
        Self { access: Access::token(token), mount: String::new() }
    }

    /// Routes that trust every caller, because yours have already been checked. Changes that a browser sends from
    /// another site are still refused.
    pub fn behind_own_authentication() -> Self {
        Self { access: Access::Trusted, mount: String::new() }
    }

    /// Serves the routes under `path`, such as `/admin/jobs`.
    pub fn at(mut self, path: &str) -> Self {
        self.mount = mount(path);
        self
    }

    /// Whether a request's path is under the mount.
    pub fn covers(&self, path: &str) -> bool {
        path == self.mount || self.relative(path).is_some()
    }

    /// Answers a request about `queue`. If the response [`wakes`](Response::wakes), the caller starts a run.
    pub async fn respond(&self, queue: &Queue, request: &Request) -> Response {
        self.route(Ok(queue), request).await.unwrap_or_else(Response::from)
    }

    /// Answers a request when `error` has kept the queue from being built. The dashboard still loads, and those who
    /// may use it are told the cause.
    pub async fn respond_without_queue(&self, error: &Error, request: &Request) -> Response {
        self.route(Err(error), request).await.unwrap_or_else(Response::from)
    }

    /// Lets an adapter leave a stranger's body unread.
    pub(crate) fn wants_body(&self, request: &Request) -> bool {
        !request.only_reads() && self.access.check(request).is_ok()
    }

    /// Serves the routes under `path`, unless they have a mount already.
    #[cfg(feature = "axum")]
    pub(crate) fn or_at(self, path: &str) -> Self {
        if self.mount.is_empty() { self.at(path) } else { self }
    }

    fn relative<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_prefix(&self.mount)?.strip_prefix('/')
    }

    async fn route(&self, queue: Result<&Queue, &Error>, request: &Request) -> Answer {
        if request.path == self.mount {
            // The page's URLs are relative.
            return Ok(Response::redirect(&format!("{}/", self.mount), &request.query));
        }
        let path = self.relative(&request.path).ok_or_else(no_route)?;
        if let Some(file) = dashboard::file(path).filter(|_| request.only_reads()) {
            return Ok(Response::new(200, file.content_type, file.body.into()));
        }
        let parts = request::segments(path);
        let parts: Vec<_> = parts.iter().map(AsRef::as_ref).collect();
        match parts.as_slice() {
            ["health"] if request.only_reads() => match queue {
                Ok(queue) => health::respond(&databases::chosen(queue, request)?, request).await,
                Err(_) => Ok(health::answer("settings")),
            },
            ["api", ..] | ["metrics"] => {
                self.access.check(request)?;
                let queue = queue.map_err(|error| Problem::new(503, "settings", error.to_string()))?;
                private_route(queue, request, &parts).await
            }
            _ => Err(no_route()),
        }
    }
}

async fn private_route(queue: &Queue, request: &Request, path: &[&str]) -> Answer {
    let method = if request.only_reads() { "GET" } else { &request.method };
    if (method, path) == ("GET", &["api", "databases"]) {
        return databases::list(queue);
    }
    let queue = &databases::chosen(queue, request)?;
    // Each database has its own job 7, so a change must say which it means.
    if queue.spans_databases() && !request.only_reads() && path != ["api", "wake"] {
        return Err(Problem::invalid("database is missing: a change must name one of D1Q_DATABASES in the URL"));
    }
    match (method, path) {
        ("GET", ["metrics"]) => metrics::respond(queue).await,
        ("GET", ["api", "overview"]) => overview::respond(queue).await,
        ("GET", ["api", "counts"]) => overview::counts::respond(queue, request).await,
        ("GET", ["api", "kinds"]) => overview::kinds::respond(queue).await,
        ("GET", ["api", "jobs"]) => jobs::list(queue, request).await,
        ("GET", ["api", "jobs", "count"]) => jobs::bulk::count(queue, request).await,
        ("GET", ["api", "jobs", id]) => jobs::show(queue, id).await,
        ("POST", ["api", "jobs", "cancel"]) => jobs::bulk::change(queue, request, Change::Cancel).await,
        ("POST", ["api", "jobs", "retry"]) => jobs::bulk::change(queue, request, Change::Retry).await,
        ("POST", ["api", "jobs", id, "cancel"]) => jobs::change::cancel(queue, request, id).await,
        ("POST", ["api", "jobs", id, "retry"]) => jobs::change::retry(queue, request, id).await,
        ("POST", ["api", "jobs", id, "resolve"]) => jobs::change::resolve(queue, request, id).await,
        ("PATCH", ["api", "jobs", id]) => jobs::payload::correct(queue, request, id).await,
        ("GET", ["api", "jobs", id, "relatives"]) => jobs::relatives::count(queue, id).await,
        ("GET", ["api", "jobs", id, "steps"]) => jobs::steps::list(queue, request, id).await,
        ("GET", ["api", "jobs", id, "steps", seq]) => jobs::steps::show(queue, id, seq).await,
        ("GET", ["api", "jobs", id, "events"]) => jobs::events::list(queue, id).await,
        ("POST", ["api", "jobs", id, "events"]) => jobs::events::send(queue, request, id).await,
        ("GET", ["api", "queues"]) => queues::list(queue, request).await,
        ("GET", ["api", "queues", name]) => queues::show(queue, name).await,
        ("PATCH", ["api", "queues", name]) => queues::change(queue, request, name).await,
        ("DELETE", ["api", "queues", name]) => queues::remove(queue, request, name).await,
        ("GET", ["api", "schedules"]) => schedules::list(queue, request).await,
        ("GET", ["api", "schedules", name]) => schedules::show(queue, name).await,
        ("PATCH", ["api", "schedules", name]) => schedules::change(queue, request, name).await,
        ("POST", ["api", "schedules", name, "run"]) => schedules::run(queue, request, name).await,
        ("GET", ["api", "runs"]) => records::runs(queue, request).await,
        ("GET", ["api", "operations", id]) => records::operation(queue, id).await,
        ("POST", ["api", "wake"]) => wake::respond(queue, request).await,
        _ => Err(no_route()),
    }
}

/// `path` with a slash before each part and none after.
fn mount(path: &str) -> String {
    path.trim().split('/').filter(|part| !part.is_empty()).flat_map(|part| ["/", part]).collect()
}

fn no_route() -> Problem {
    Problem::new(404, "not_found", "no route has this method and path")
}
