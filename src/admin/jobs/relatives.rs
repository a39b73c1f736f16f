//! Counts the jobs in a job's line and groups.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::{job_id, no_job};
use crate::{
    Queue,
    admin::{
        Answer, Response,
        calls::{self, Row},
        response,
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

pub async fn count(queue: &Queue, id: &str) -> Answer {
    let id = job_id(id)?;
    let mut batch = Batch::default();
    let job = batch.read(Query::<IgnoredAny>::from(query!(job_state, id)));
    let counts = batch.read(Query::<Counted>::from(query!(count_relatives, id, rows = CAP + 1)));
    let reply = calls::read(queue, &batch).await?;
    job.optional(&reply)?.ok_or_else(no_job)?;
    let mut relations = BTreeMap::<String, Row>::new();
    for Counted { relation, part, jobs } in counts.all(&reply)? {
        relations.entry(relation).or_default().insert(part, response::count(jobs, CAP).into());
    }
    Ok(Response::json(200, &json!(relations)))
}
