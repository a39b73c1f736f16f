//! Reserves seats with requests that are safe to repeat, and confirms each reservation from a job.

mod confirmation;
mod error;
mod jobs;
mod mailer;
mod reservations;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use axum::{Router, response::Response, routing::post};
use d1q::{Queue, admin::Admin, classified};
use tower_service::Service;
use worker::{Context, Env, HttpRequest, ScheduleContext, ScheduledEvent, event};

use crate::{error::Result, mailer::Mailer};

/// A `Queue` is not `Send`, so the state holds what one is made from.
#[derive(Clone)]
struct App {
    env: Env,
    context: Arc<Context>,
}

#[event(start)]
fn start() {
    console_error_panic_hook::set_once();
}

d1q::fetch!(fetch);

async fn fetch(request: HttpRequest, env: Env, context: Context) -> worker::Result<Response> {
    let context = Arc::new(context);
    let mut router = Router::new()
        .route("/reservations", post(reservations::reserve).get(reservations::look_up))
        .route("/seats/{seat}/confirmation", post(jobs::confirm_again))
        .nest_service("/admin/jobs", Admin::new(&env).into_service(queue, &env, context.clone()))
        .with_state(App { env, context });
    Ok(router.call(request).await?)
}

d1q::scheduled!(tick);

async fn tick(_: ScheduledEvent, env: Env, _: ScheduleContext) -> worker::Result<()> {
    queue(&env)?.tick().await?;
    Ok(())
}

fn queue(env: &Env) -> worker::Result<Queue> {
    Ok(with_handlers(Queue::new(env)?, Mailer::new(env)))
}

/// Apart from `queue`, so that a test can give it another database and another mailer.
fn with_handlers(queue: Queue, mailer: Mailer) -> Queue {
    queue.with_state(mailer).register(classified(confirmation::send))
}
