//! What runs are doing with the jobs that they hold. Starting a job writes nothing, so this is worked out from claims.

use serde::{Deserialize, Serialize};

use crate::{
    Queue,
    store::{Query, flag, query},
};

/// A job that has been held for longer may be hanging.
const LONG_MS: u64 = 60_000;

/// The jobs of one kind that one run holds.
#[derive(Deserialize)]
pub struct Held {
    run: String,
    runner: Option<u32>,
    pub kind: Option<String>,
    jobs: u64,
    pub long_jobs: u64,
    pub held_ms: u64,
    /// The run is over, or has not renewed their leases in time.
    #[serde(deserialize_with = "flag")]
    is_stranded: bool,
    /// How many of them the run has slots for.
    #[serde(skip)]
    pub at_work: u64,
}

/// The jobs that runs hold.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Claims {
    /// As many as live runs have slots for.
    pub at_work: u64,
    /// Live runs hold these too, with no slot for them.
    pub ahead: u64,
    /// Their runs have died or gone silent.
    pub stranded: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct BusyRunner {
    runner: u32,
    /// All that its live runs hold.
    jobs: u64,
    at_work: u64,
}

pub fn held(queue: &Queue) -> Query<Held> {
    query!(held_jobs, long_ms = LONG_MS, lease_ms = queue.settings.lease_ms).into()
}

/// Gives each live run's slots to its jobs, the oldest first.
pub fn seat(mut held: Vec<Held>, queue: &Queue) -> Vec<Held> {
    for of_run in held.chunk_by_mut(|one, next| one.run == next.run) {
        let mut slots = queue.settings.concurrency as u64;
        let is_unseated = |held: &&mut Held| !held.is_stranded && held.at_work == 0;
        while let Some(oldest) = of_run.iter_mut().filter(is_unseated).max_by_key(|held| held.held_ms) {
            let handler = oldest.kind.as_deref().and_then(|kind| queue.handler(kind));
            let batch_size = handler.map_or(1, |handler| handler.kind.batch_size.max(1)) as u64;
            oldest.at_work = oldest.jobs.min(slots.saturating_mul(batch_size));
            if oldest.at_work == 0 {
                break;
            }
            slots = slots.saturating_sub(oldest.at_work.div_ceil(batch_size));
        }
    }
    held
}

impl Claims {
    pub fn of(held: &[Held]) -> Self {
        let mut claims = Self::default();
        for held in held {
            let rest = if held.is_stranded { &mut claims.stranded } else { &mut claims.ahead };
            *rest = rest.saturating_add(held.jobs.saturating_sub(held.at_work));
            claims.at_work = claims.at_work.saturating_add(held.at_work);
        }
        claims
    }

    pub fn of_live_runs(self) -> u64 {
        self.at_work.saturating_add(self.ahead)
    }
}

/// In the order of their numbers.
pub fn busy_runners(held: &[Held]) -> Vec<BusyRunner> {
    let mut busy = Vec::<BusyRunner>::new();
    for held in held.iter().filter(|held| !held.is_stranded) {
        let Some(runner) = held.runner else { continue };
        let place = busy.partition_point(|known| known.runner < runner);
        match busy.get_mut(place).filter(|known| known.runner == runner) {
            Some(known) => {
                known.jobs = known.jobs.saturating_add(held.jobs);
                known.at_work = known.at_work.saturating_add(held.at_work);
            }
            None => busy.insert(place, BusyRunner { runner, jobs: held.jobs, at_work: held.at_work }),
        }
    }
    busy
}
