//! The route that starts a run.

use serde::Serialize;

use super::{Answer, Problem, Request, Response, calls};
use crate::{Queue, store::Batch};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Waking {
    status: &'static str,
}

pub async fn respond(queue: &Queue, request: &Request) -> Answer {
    if queue.settings.paused {
        return Err(Problem::new(409, "paused", "D1Q_PAUSED is true, so no run can start"));
    }
    // The run begins after the answer, so only its log would say that it could not. Asking costs a call to D1.
    if request.parameters().switch("check")?.unwrap_or_default() {
        queue.check_for_ticks().map_err(|error| Problem::new(503, "settings", error.to_string()))?;
        for queue in queue.in_each_database() {
            calls::read(&queue, &Batch::default()).await?;
        }
    }
    Ok(Response { wakes: true, ..Response::json(202, &Waking { status: "waking" }) })
}
