//! Counts the jobs in a job's line and groups.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{find, job_id, no_job};
use crate::{
    Queue,
    admin::{
        Answer, Response, calls,
        response::{self, Count},
    },
    store::{Batch, Query, query},
};

/// Where each count stops.
const CAP: u64 = 100;

#[derive(Deserialize)]
struct Counted {
    relation: String,
    part: String,
    jobs: u64,
}

/// By `line`, `group` or `after_group`, the count of each part.
#[derive(Default, Serialize)]
#[cfg_attr(
    test,
    derive(ts_rs::TS),
    ts(type = r#"Partial<Record<"line" | "group" | "after_group", Record<string, Count>>>"#)
)]
pub struct Relatives(BTreeMap<String, BTreeMap<String, Count>>);

pub async fn count(queue: &Queue, id: &str) -> Answer {
    let id = job_id(id)?;
    let mut batch = Batch::default();
    let job = batch.read(find(id));
    let counts = batch.read(Query::<Counted>::from(query!(count_relatives, id, rows = CAP + 1)));
    let reply = calls::read(queue, &batch).await?;
    job.optional(&reply)?.ok_or_else(no_job)?;
    let mut relations = Relatives::default();
    for Counted { relation, part, jobs } in counts.all(&reply)? {
        relations.0.entry(relation).or_default().insert(part, response::count(jobs, CAP));
    }
    Ok(Response::json(200, &relations))
}
