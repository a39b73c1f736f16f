//! Makes its own request, which only `Job::signal` can abort.

use d1q::{Done, Job, Outcome};
use serde::Deserialize;
use worker::Fetch;

#[derive(Deserialize)]
pub struct Target {
    url: String,
}

pub async fn run(job: Job<Target>) -> Outcome {
    let response = Fetch::Url(job.payload.url.parse()?).send_with_signal(&job.signal()).await?;
    Ok(Done::new().result(&response.status_code()))
}
