//! A tick: one run for each database, and further runs where one leaves a backlog.

use std::cell::{Cell, RefCell};

use futures::{FutureExt, future::join_all};

use super::{
    Report, Source, further,
    share::{RUNS_AT_ONCE, Share},
};
use crate::{Error, Queue};

/// A run that began later would have no time to claim.
const LATEST_START_MS: u64 = 840_000;
const LATEST_WAKE_MS: u64 = 15_000;

struct Tick<'a> {
    queue: &'a Queue,
    share: Share,
    began_at: u64,
    further_runs: Cell<u32>,
    /// The databases that have yet to be served, last first.
    waiting: RefCell<Vec<Queue>>,
    total: Cell<Report>,
    failures: RefCell<Vec<(String, Error)>>,
}

pub(crate) async fn tick(queue: &Queue, source: Source) -> Result<Report, Error> {
    if queue.settings.paused {
        return Ok(Report::default());
    }
    let began_at = queue.runtime.now_ms();
    let waiting = whose_turn(queue, began_at);
    let tick = Tick {
        queue,
        share: Share::equal(&queue.settings, source, waiting.len()),
        began_at,
        further_runs: if source == Source::Cron { further::allowed(queue)? } else { 0 }.into(),
        waiting: waiting.into(),
        total: Cell::default(),
        failures: RefCell::default(),
    };
    join_all((0..RUNS_AT_ONCE).map(|_| tick.serve_those_waiting().boxed_local())).await;
    let mut failures = tick.failures.take();
    match queue.label() {
        Some(_) if !failures.is_empty() => Err(Error::InDatabases(failures)),
        _ => failures.pop().map_or(Ok(tick.total.get()), |(_, error)| Err(error)),
    }
}

/// The databases that this invocation has the calls for. Each minute begins where the last one ended.
fn whose_turn(queue: &Queue, now: u64) -> Vec<Queue> {
    let all = queue.in_each_database();
    let served = Share::most_databases(&queue.settings).min(all.len());
    let step = if served < all.len() { served } else { 1 };
    let first = ((now / 60_000) as usize).checked_rem(all.len()).unwrap_or(0).saturating_mul(step);
    let mut turn: Vec<_> = all.iter().cycle().skip(first).take(served).cloned().collect();
    turn.reverse();
    turn
}

impl Tick<'_> {
    async fn serve_those_waiting(&self) {
        while let Some(queue) = self.next() {
            if let Err(error) = self.serve(&queue).await {
                self.failures.borrow_mut().push((queue.database().into(), error));
            }
            self.share.crowd.leave();
        }
    }

    fn next(&self) -> Option<Queue> {
        let latest_ms = if self.share.source == Source::Wake { LATEST_WAKE_MS } else { LATEST_START_MS };
        self.waiting.borrow_mut().pop().filter(|_| self.age_ms() < latest_ms)
    }

    /// Each further run takes the place of the last, so together they need no more connections or memory than one.
    async fn serve(&self, queue: &Queue) -> Result<(), Error> {
        let mut share = Share { late_ms: self.age_ms(), ..self.share.clone() };
        let claims_until = share.late_ms.saturating_add(share.run_ms).min(LATEST_START_MS);
        let mut ended = super::run(queue, &share).await?;
        loop {
            self.total.set(self.total.get().plus(&ended.report));
            let started = ended.report.claimed.saturating_sub(ended.report.handed_back);
            // The count of jobs stands in for CPU time, which a further run does not renew.
            share.limits.jobs = share.limits.jobs.saturating_sub(started as usize);
            share.late_ms = self.age_ms();
            share.run_ms = claims_until.saturating_sub(share.late_ms);
            let is_worthwhile = ended.has_backlog && started > 0 && share.limits.jobs > 0 && share.run_ms > 0;
            let (true, Some(left)) = (is_worthwhile, self.further_runs.get().checked_sub(1)) else { return Ok(()) };
            self.further_runs.set(left);
            ended = further::start(queue, &share).await?;
        }
    }

    fn age_ms(&self) -> u64 {
        self.queue.runtime.now_ms().saturating_sub(self.began_at)
    }
}
