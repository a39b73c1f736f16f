use std::{borrow::Cow, collections::BTreeMap, rc::Rc};

use serde::Deserialize;

use super::{
    Batch, Rows,
    directory::{self, Front},
    query,
};
use crate::{
    db::Reply,
    model::{ClaimExtras, Claimed, ClaimedRow, Error, OperationId, Ticket},
    sorted, text,
};

/// What a run asks for.
#[derive(Default)]
pub struct Ask<'a> {
    pub kinds: Vec<String>,
    pub jobs: usize,
    pub bytes: usize,
    /// Whether `jobs` like the last ones would fit in `bytes`. If not, it would be a waste to read so many.
    pub expects_to_fit: bool,
    /// How many of `jobs` may come from queues that have a limit.
    pub limited_jobs: usize,
    /// How many of those have no slot yet, and how soon they must start.
    pub limited_ahead: usize,
    pub ahead_ms: u64,
    /// How many jobs the run can ever have running together.
    pub most_at_once: usize,
    /// How many of the run's slots each queue holds.
    pub slots_held: ByName,
    /// The most to take from each queue whose jobs could not start soon.
    pub slow_queues: ByName,
    /// It takes only jobs above this priority, or at it if their queues hold at least two fewer slots than so many.
    pub to_outrank: Option<(i32, usize)>,
    /// Given by a run that is too short for some jobs.
    pub time_left_ms: Option<u64>,
    pub is_wake: bool,
    /// The timeouts of the kinds whose one-attempt jobs must not be cut short.
    pub timeouts: ByName,
    pub last_queue: Option<&'a str>,
    /// How many lanes of each kind to read, if the directory is to choose them.
    pub lanes: Option<usize>,
    /// What this batch has paid for its results' time. The claim takes nothing if runs were over their share without it.
    pub prepaid_ms: Option<f64>,
    /// What it pays for each job that it gets.
    pub price: ClaimPrice,
    pub daily_writes: u64,
    pub lease_ms: u64,
}

/// A number for each of some queues or kinds. SQL looks one up without reading a row.
pub struct ByName(String);

impl Default for ByName {
    fn default() -> Self {
        Self("{}".into())
    }
}

impl<'a> FromIterator<(&'a str, u64)> for ByName {
    /// In hex, any name is a valid JSON path.
    #[inline(never)]
    fn from_iter<I: IntoIterator<Item = (&'a str, u64)>>(entries: I) -> Self {
        let key = |name: &str| format!("x{}", hex::encode_upper(name.to_ascii_lowercase()));
        let numbers: BTreeMap<_, _> = sorted::collect(entries.into_iter().map(|(name, number)| (key(name), number)));
        Self(text::json(&numbers))
    }
}

/// Adds the claim to `batch`.
pub fn claim(batch: &mut Batch, ask: &Ask, operation: &OperationId) -> Claim {
    let Ask { jobs, bytes, limited_jobs, time_left_ms, last_queue, prepaid_ms, daily_writes, lease_ms, .. } = *ask;
    let kinds = &text::json(&ask.kinds);
    let (slots_held, slow_queues) = (ask.slots_held.0.as_str(), ask.slow_queues.0.as_str());
    let front = ask.lanes.map(|lanes| Front { kinds, last_queue, lanes, slots_held, slow_queues });
    batch.extend(front.into_iter().flat_map(|front| directory::choose(front, jobs)));
    let claim = query!(
        claim,
        uses_directory = front.is_some(),
        jobs,
        bytes,
        expects_to_fit = ask.expects_to_fit,
        limited_jobs,
        limited_ahead = ask.limited_ahead,
        ahead_ms = ask.ahead_ms,
        most_at_once = ask.most_at_once,
        time_left_ms,
        is_wake = ask.is_wake,
        last_queue,
        prepaid_ms,
        daily_writes,
        lease_ms,
        kinds,
        slots_held,
        slow_queues,
        to_outrank = ask.to_outrank.map(|rank| text::json(&rank)),
        timeouts = &ask.timeouts.0,
        run = operation.run(),
        operation = operation.as_str(),
    );
    let rows = batch.read_or(claim.into(), query!(claimed_by, operation = operation.as_str()).into());
    let ClaimPrice { per_job_ms, per_job_part } = ask.price;
    if per_job_ms + per_job_part > 0.0 {
        batch.push(query!(prepay, per_job_ms, per_job_part, slow_ms = ClaimPrice::SLOW_MS));
    }
    batch.push(query!(spend_rate, operation = operation.as_str(), from_pattern = false));
    batch.push(query!(spend_pattern_rate, operation = operation.as_str(), from_pattern = true));
    batch.extend(front.into_iter().flat_map(directory::correct));
    Claim { rows, operation: operation.as_str().into() }
}

/// What each job that a claim gets pays into the database's share: a time, or a part of what first claims have taken.
#[derive(Clone, Copy, Default)]
pub struct ClaimPrice {
    pub per_job_ms: f64,
    pub per_job_part: f64,
}

impl ClaimPrice {
    /// First claims that are quicker than this are not worth a row written by every run.
    const SLOW_MS: f64 = 100.0;

    pub fn paid_per_job_ms(self, first_claim_ms: f64) -> f64 {
        self.per_job_ms + if first_claim_ms >= Self::SLOW_MS { self.per_job_part * first_claim_ms } else { 0.0 }
    }
}

/// The handle to what a claim got.
pub struct Claim {
    rows: Rows<Row>,
    operation: Rc<str>,
}

#[derive(Default)]
pub struct Granted {
    /// In the order in which they should start.
    pub jobs: Vec<Claimed>,
    /// Claims on jobs that were changed or paused before the run heard of them, with their queues.
    pub stale: Vec<(Ticket, String)>,
}

impl Granted {
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty() && self.stale.is_empty()
    }
}

#[derive(Deserialize)]
struct Row {
    job_id: i64,
    claim_token: i64,
    payload: String,
    details: Option<String>,
    #[serde(default)]
    queue: String,
}

#[derive(Deserialize)]
struct Details<'a>(
    u32,
    #[serde(borrow)] Cow<'a, str>,
    #[serde(borrow)] Cow<'a, str>,
    String,
    u32,
    u32,
    Option<Rc<ClaimExtras>>,
);

impl Claim {
    pub fn read(&self, reply: &Reply) -> Result<Granted, Error> {
        let rows = self.rows.all(reply)?;
        if rows.is_empty() { Ok(Granted::default()) } else { self.granted(rows) }
    }

    #[inline(never)]
    fn granted(&self, rows: Vec<Row>) -> Result<Granted, Error> {
        let (mut placed, mut stale) = (Vec::<(u32, Claimed)>::with_capacity(rows.len()), Vec::new());
        let no_extras = Rc::new(ClaimExtras::default());
        for row in rows {
            let ticket = Ticket { job_id: row.job_id, token: row.claim_token, claimed_by: self.operation.clone() };
            let Some(details) = row.details else {
                stale.push((ticket, row.queue));
                continue;
            };
            let Details(place, kind, queue, idempotency_key, attempts, max_attempts, extras) =
                serde_json::from_str(&details)
                    .map_err(|error| Error::Database(format!("job {} is unreadable: {error}", ticket.job_id)))?;
            let last = placed.last().map(|(_, job)| job);
            let (kind, queue) = (shared(&kind, last.map(|job| &job.kind)), shared(&queue, last.map(|job| &job.queue)));
            let (payload, extras) =
                (text::escape_line_breaks(row.payload), extras.unwrap_or_else(|| no_extras.clone()));
            let job = ClaimedRow { ticket, kind, queue, idempotency_key, attempts, max_attempts, payload, extras };
            placed.push((place, Claimed::from(job)));
        }
        // RETURNING promises no order.
        placed.sort_unstable_by_key(|(place, _)| *place);
        Ok(Granted { jobs: placed.into_iter().map(|(_, job)| job).collect(), stale })
    }
}

/// Neighbours in a claim are mostly of one kind and queue, and need only one copy of each name.
fn shared(name: &str, last: Option<&Rc<str>>) -> Rc<str> {
    last.filter(|last| ***last == *name).map_or_else(|| name.into(), Rc::clone)
}
