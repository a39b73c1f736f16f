//! Asking a runner for a run.

use futures::{FutureExt, future::LocalBoxFuture};

use super::{DatabaseContext, runtime::within};
use crate::{
    model::{RunRequest, RunnerAnswer, RunnerMessage},
    text,
};

/// A runner answers at once, even in the middle of a run. This leaves a wake the time to make the run itself.
pub const PATIENCE_MS: u64 = 5000;

/// The way to a queue's runners. In a Worker, it is the Durable Object binding `D1Q_RUNNERS`.
pub trait Runners {
    /// Gives `message` to [`Runner::asked`](crate::Runner::asked) of the runner called `name`, and gives its answer.
    fn ask<'a>(&'a self, name: &'a str, message: &'a str) -> LocalBoxFuture<'a, Result<String, String>>;
}

pub async fn ask(database: &DatabaseContext, number: u32, request: RunRequest) -> RunnerAnswer {
    let Some(runners) = &database.runners else { return RunnerAnswer::Broken("D1Q_RUNNERS is not bound".into()) };
    let message = RunnerMessage {
        database: database.name.to_string(),
        number,
        asker: database.duties(),
        reason: request.reason,
        in_ms: request.at - database.runtime.now(),
    };
    let (name, message) = (format!("{}/{number}", database.name), text::json(&message));
    let answer = within(&*database.runtime, PATIENCE_MS, runners.ask(&name, &message).boxed_local()).await;
    let not_ours = |_| "the class bound to D1Q_RUNNERS is not d1q's runner".to_owned();
    let answer = answer.unwrap_or_else(|| Err(format!("no answer came in {PATIENCE_MS} ms")));
    let answer = answer.and_then(|json| serde_json::from_str(&json).map_err(not_ours));
    answer.unwrap_or_else(|error| RunnerAnswer::Broken(text::cut(&error, 1000).into()))
}
