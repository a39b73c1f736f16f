//! What the dashboard and the metrics both show of the whole queue, read in one call.

use serde::{Deserialize, Serialize};

use super::{
    COUNT_CAP,
    activity::{self, Activity},
    claims::{self, Held},
    counts::{self, Found},
};
use crate::{
    Error, Queue,
    admin::{
        calls,
        health::{DEFAULT_MAX_LAG_MS, Health, Readings},
    },
    db::Reply,
    store::{Batch, query},
};

const BAD_SCHEDULES_CAP: u64 = 100;

pub struct Snapshot {
    pub health: Health,
    pub found: Found,
    pub held: Vec<Held>,
    pub totals: Totals,
    pub oldest_due_ms: Option<u64>,
    pub unhandled_kinds: Vec<String>,
    pub bad_schedules: u64,
    pub activity: Activity,
}

/// Since the database was made.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Totals {
    pub succeeded: u64,
    pub retried: u64,
    pub failed: u64,
    pub unknown: u64,
    pub reclaimed: u64,
    pub lost_leases: u64,
    pub uncertain_writes: u64,
    #[serde(skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    pub written_today: u64,
}

#[derive(Deserialize)]
struct Oldest {
    since: Option<u64>,
}

#[derive(Deserialize)]
struct Count {
    found: u64,
}

#[derive(Deserialize)]
struct ReadyKind {
    kind: String,
}

impl Snapshot {
    /// Counts ready jobs up to [`COUNT_CAP`], and the others up to `cap`.
    pub async fn read(queue: &Queue, cap: u64) -> Result<Self, Error> {
        Ok(Self::read_after(Batch::default(), queue, cap).await?.0)
    }

    /// Shares one call with the queries of `batch`.
    pub(super) async fn read_after(mut batch: Batch, queue: &Queue, cap: u64) -> Result<(Self, Reply), Error> {
        let readings = Readings::add_to(&mut batch, queue, DEFAULT_MAX_LAG_MS);
        let (found, held) = (batch.read(counts::find(COUNT_CAP, cap)), batch.read(claims::held(queue)));
        let totals = batch.read(query!(totals).into());
        let oldest = batch.read::<Oldest>(query!(oldest).into());
        let kinds = batch.read::<ReadyKind>(query!(kinds).into());
        let bad_schedules = batch.read::<Count>(query!(bad_schedules, cap = BAD_SCHEDULES_CAP).into());
        let runs = batch.read(activity::runs());
        let reply = calls::read(queue, &batch).await?;

        let mut health = readings.health(&reply)?;
        if queue.settings.paused {
            health.status = "paused";
        }
        let kinds = kinds.all(&reply)?.into_iter().map(|ready| ready.kind);
        let snapshot = Self {
            found: found.only(&reply)?,
            held: claims::seat(held.all(&reply)?, queue),
            totals: totals.optional(&reply)?.unwrap_or_default(),
            oldest_due_ms: oldest.only(&reply)?.since.map(|since| health.now.saturating_sub(since)),
            unhandled_kinds: kinds.filter(|kind| queue.handler(kind).is_none()).collect(),
            bad_schedules: bad_schedules.only(&reply)?.found,
            activity: Activity { newest_first: runs.all(&reply)?, now: health.now },
            health,
        };
        Ok((snapshot, reply))
    }
}
