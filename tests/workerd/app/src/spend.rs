//! Makes the requests that its payload asks for, and declares none of them.

use d1q::{Done, Job, Outcome};
use serde::Deserialize;
use worker::{Env, Fetch, KvStore};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Order {
    url: String,
    queries: u32,
    reads: u32,
    fetches: u32,
    at_once: u32,
}

/// `kv` was made before the queue.
pub async fn run(job: Job<Order>, env: Env, kv: Option<KvStore>) -> Outcome {
    let Order { url, queries, reads, fetches, at_once } = &job.payload;
    let db = env.d1("DB")?;
    for _ in 0..*queries {
        db.prepare("SELECT 1").run().await?;
    }
    for kv in (0..*reads).filter_map(|_| kv.as_ref()) {
        kv.get("key").text().await?;
    }
    let visit = async || Fetch::Url(url.parse()?).send().await?.text().await;
    for _ in 0..*fetches {
        visit().await?;
    }
    futures::future::try_join_all((0..*at_once).map(|_| visit())).await?;
    Ok(Done::new())
}
