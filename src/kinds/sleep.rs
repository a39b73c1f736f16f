use std::time::Duration;

use serde::Deserialize;

use super::misfit;
use crate::{Done, Job, Kind, Outcome, Queue};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Payload {
    /// A float, because `json_object('ms', ?)` writes a bound 5 as `5.0`.
    ms: f64,
}

impl Queue {
    /// Registers `sleep`, which waits for its payload's `ms`.
    pub fn with_sleep_kind(self) -> Self {
        self.handle(Kind::new("sleep").fetches(0).calls(0), sleep)
    }
}

async fn sleep(job: Job<Payload>) -> Outcome {
    let ms = job.payload.ms;
    if ms < 0.0 {
        return Err(misfit("ms: must not be negative"));
    }
    if ms > 0.0 {
        job.sleep(Duration::from_millis(ms.ceil() as u64)).await;
    }
    Ok(Done::new())
}
