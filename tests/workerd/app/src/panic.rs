//! Kills its run.

use d1q::{Job, Outcome};
use serde::de::IgnoredAny;

pub async fn run(job: Job<IgnoredAny>) -> Outcome {
    panic!("job {} panics on purpose", job.id())
}
