//! The route that starts a run.

use serde_json::json;

use super::{Answer, Problem, Response};
use crate::Queue;

pub fn respond(queue: &Queue) -> Answer {
    if queue.settings.paused {
        return Err(Problem::new(409, "paused", "D1Q_PAUSED is true, so no run can start"));
    }
    Ok(Response { wakes: true, ..Response::json(202, &json!({ "status": "waking" })) })
}
