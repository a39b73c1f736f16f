//! What an application reads of one job.

use serde::Deserialize;

use super::{Query, flag, query};
use crate::{
    db::Statement,
    model::{JobRecord, JobRef},
};

#[derive(Deserialize)]
pub struct Found {
    #[serde(deserialize_with = "flag")]
    pub is_pending: bool,
}

#[derive(Deserialize)]
pub struct Holder {
    pub id: i64,
    pub key: String,
    pub age_ms: i64,
}

pub fn find_added(key: &str, unique_key: Option<&str>) -> Query<Holder> {
    query!(find_added, key, unique_key).into()
}

pub fn find_job(job: &JobRef) -> Query<Found> {
    query!(find_job, id = job.id(), key = job.key()).into()
}

pub fn read_job(job: &JobRef, even_if_pending: bool) -> Query<JobRecord> {
    query!(read_job, id = job.id(), key = job.key(), even_if_pending).into()
}

pub fn job_id(key: &str) -> Statement {
    query!(job_id, key)
}
