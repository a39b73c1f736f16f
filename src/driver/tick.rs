//! A tick or a wake: one run for each database, made here unless a runner takes it.

use std::cell::{Cell, RefCell};

use futures::{FutureExt, future::join_all};

use super::{
    Site, log,
    requests::{PATIENCE_MS, ask},
    run::{Company, run},
    runtime::within,
};
use crate::{
    engine::{Limits, RUNS_AT_ONCE, RunQuota, Timetable},
    model::{Error, Need, Reason, Report, RunnerAnswer, Source},
    store::{Batch, schema},
};

/// One to check the schema's version, and at most two to find out which migration is missing.
const SCHEMA_CHECK_CALLS: usize = 3;

/// How many databases a tick has yet to finish with. It only falls, so no run ever has more than its share.
pub struct ActiveRuns(Cell<usize>);

impl ActiveRuns {
    pub fn count(&self) -> usize {
        self.0.get().clamp(1, RUNS_AT_ONCE)
    }

    fn leave(&self) {
        self.0.set(self.0.get().saturating_sub(1));
    }
}

/// The sum of a tick's runs, and the databases that failed, by name.
#[derive(Default)]
pub struct Served {
    pub total: Report,
    pub failures: Vec<(String, Error)>,
}

/// A database that this invocation must serve itself, and what is wrong with its runners, if anything.
type Unserved<'a> = (&'a Site, Option<String>);

struct Tick<'a> {
    quota: RunQuota,
    invoked_at: u64,
    active: ActiveRuns,
    /// The databases that have yet to be served, last first.
    waiting: RefCell<Vec<Unserved<'a>>>,
    served: RefCell<Served>,
}

/// Serves `sites`, in an invocation that began `late_ms` ago.
pub async fn tick(sites: &[Site], source: Source, late_ms: u64) -> Result<Served, Error> {
    let Some(first) = sites.first() else { return Ok(Served::default()) };
    let (settings, kinds, now) = (&first.settings, first.kinds(), first.runtime.now_ms());
    first.check()?;
    let calls = Cell::new(0);
    let unserved: Vec<_> = if first.runners.is_some() {
        offer_all(sites, source, &calls).boxed_local().await
    } else {
        sites.iter().map(|site| (site, None)).collect()
    };
    let limits = Limits::of(settings.plan).less_calls(calls.get());
    let waiting = match unserved.len() {
        0 | 1 => unserved,
        databases => whose_turn(&unserved, limits.databases_served(&kinds, databases), now),
    };
    let tick = Tick {
        quota: RunQuota::equal(settings, limits, source, waiting.len()),
        invoked_at: now.saturating_sub(late_ms),
        active: ActiveRuns(waiting.len().into()),
        waiting: waiting.into(),
        served: RefCell::default(),
    };
    let serve = || tick.serve_those_waiting().boxed_local();
    if sites.len() == 1 {
        serve().await;
    } else {
        async { join_all((0..RUNS_AT_ONCE).map(|_| serve())).await }.boxed_local().await;
    }
    Ok(tick.served.take())
}

async fn offer_all<'a>(sites: &'a [Site], source: Source, calls: &Cell<usize>) -> Vec<Unserved<'a>> {
    join_all(sites.iter().map(|site| offer(site, source, calls))).await.into_iter().flatten().collect()
}

/// Offers the run to the database's first runner, and adds what that takes to `calls`.
async fn offer<'a>(site: &'a Site, source: Source, calls: &Cell<usize>) -> Option<Unserved<'a>> {
    let reason = if source == Source::Cron { Reason::Tick } else { Reason::Wake };
    let spend = |more| calls.set(calls.get().saturating_add(more));
    spend(1);
    match ask(site, 0, Need { reason, at: 0 }).await {
        RunnerAnswer::Taken => None,
        RunnerAnswer::Untried => {
            spend(SCHEMA_CHECK_CALLS);
            // The tick's own run then fails, and names the migration.
            lacks_a_migration(site).await.then_some((site, None))
        }
        RunnerAnswer::Full | RunnerAnswer::Resting => Some((site, None)),
        RunnerAnswer::Broken(error) => {
            log::problem(&*site.runtime, "runner_failed", &[("error", &error)]);
            Some((site, Some(error)))
        }
    }
}

/// Any other trouble with the database is left to the runner.
async fn lacks_a_migration(site: &Site) -> bool {
    let check = async { schema::send(&*site.db, &Batch::default()).await }.boxed_local();
    matches!(within(&*site.runtime, PATIENCE_MS, check).await, Some(Err(Error::SchemaBehind(_))))
}

/// The `served` databases whose turn it is, last first. Each minute begins where the last one ended.
#[inline(never)]
fn whose_turn<T: Clone>(all: &[T], served: usize, now: u64) -> Vec<T> {
    let step = if served < all.len() { served } else { 1 };
    let first = ((now / 60_000) as usize).checked_rem(all.len()).unwrap_or(0).saturating_mul(step);
    let mut turn: Vec<_> = all.iter().cycle().skip(first).take(served).cloned().collect();
    turn.reverse();
    turn
}

impl Tick<'_> {
    async fn serve_those_waiting(&self) {
        while let Some((site, runner_error)) = self.next() {
            let quota = RunQuota { late_ms: self.age_ms(site), ..self.quota };
            let outcome = run(site, quota, Company::Tick(&self.active, runner_error)).await.outcome;
            let mut served = self.served.borrow_mut();
            match outcome {
                Ok(report) => served.total = served.total.plus(&report),
                Err(error) => served.failures.push((site.name.to_string(), error)),
            }
            self.active.leave();
        }
    }

    /// A run that began after the last moment for claiming would be of no use.
    fn next(&self) -> Option<Unserved<'_>> {
        let (last_claim_ms, ..) = Timetable::spans(self.quota.source);
        self.waiting.borrow_mut().pop().filter(|(site, _)| self.age_ms(site) < last_claim_ms)
    }

    fn age_ms(&self, site: &Site) -> u64 {
        site.runtime.now_ms().saturating_sub(self.invoked_at)
    }
}
