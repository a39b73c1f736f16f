//! A tick or a wake: one run for each database, made here unless a runner takes it.

use std::cell::{Cell, OnceCell, RefCell};

use futures::{FutureExt, future::join_all};

use super::{
    DatabaseContext,
    fleet::{REQUEST_TIMEOUT_MS, request},
    log,
    run::{Quota, RunHost, run},
    runtime::within,
};
use crate::{
    engine::{Limits, RUNS_AT_ONCE, Timetable, can_begin_run},
    fleet::Answer,
    meter::Meter,
    model::{Error, Instant, Report, Source},
    store::{Batch, schema},
};

/// One to check the schema's version, and at most two to find out which migration is missing.
const SCHEMA_CHECK_CALLS: usize = 3;

/// The sum of a tick's runs, and the databases that failed, by name.
#[derive(Default)]
pub struct Served {
    pub total: Report,
    pub failures: Vec<(String, Error)>,
}

/// A database that this invocation must serve itself, and what is wrong with its runners, if anything.
type Unserved<'a> = (&'a DatabaseContext, Option<String>);

struct Tick<'a> {
    quota: Quota<'a>,
    /// How many databases it has yet to finish with.
    unfinished: Cell<usize>,
    /// The databases that have yet to be served, last first.
    waiting: RefCell<Vec<Unserved<'a>>>,
    served: RefCell<Served>,
}

/// The time and the limits that the ticks of one invocation share.
pub struct Invocation {
    pub began_at: Instant,
    meter: OnceCell<Meter>,
}

impl Invocation {
    pub fn new(began_at: Instant) -> Self {
        Self { began_at, meter: OnceCell::new() }
    }
}

pub async fn tick(databases: &[DatabaseContext], source: Source, invocation: &Invocation) -> Result<Served, Error> {
    let Some(first) = databases.first() else { return Ok(Served::default()) };
    let (settings, now) = (&first.settings, first.runtime.now());
    first.check()?;
    let calls = Cell::new(0);
    let unserved: Vec<_> = if first.runners.is_some() {
        offer_all(databases, source, &calls).boxed_local().await
    } else {
        databases.iter().map(|database| (database, None)).collect()
    };
    let limits = Limits::of(settings.plan);
    let waiting = match unserved.len() {
        0 | 1 => unserved,
        databases => whose_turn(&unserved, limits.databases_served(databases), now),
    };
    let (runs, meter) = (waiting.len(), invocation.meter.get_or_init(|| limits.meter(calls.get())));
    meter.set_runs(runs.min(RUNS_AT_ONCE));
    // Those that wait for a place still get their part of the time.
    let run_ms = settings.run_ms.checked_div(runs.div_ceil(RUNS_AT_ONCE) as u64).unwrap_or(0).max(1);
    let invoked_at = invocation.began_at;
    let quota = Quota { source, invoked_at, run_ms, limits: limits.divided(runs), meter, later_runs: 0 };
    let tick = Tick { quota, unfinished: runs.into(), waiting: waiting.into(), served: RefCell::default() };
    let serve = || tick.serve_those_waiting().boxed_local();
    if databases.len() == 1 {
        serve().await;
    } else {
        async { join_all((0..RUNS_AT_ONCE).map(|_| serve())).await }.boxed_local().await;
    }
    Ok(tick.served.take())
}

/// Tells runners of `D1Q_PAUSED`, since those at work keep the variables that they began with.
pub async fn pause(databases: &[DatabaseContext], source: Source) {
    let with_runners = databases.iter().filter(|database| database.runners.is_some());
    join_all(with_runners.map(|database| request(database, source == Source::Cron))).boxed_local().await;
}

async fn offer_all<'a>(databases: &'a [DatabaseContext], source: Source, calls: &Cell<usize>) -> Vec<Unserved<'a>> {
    join_all(databases.iter().map(|database| offer(database, source, calls))).await.into_iter().flatten().collect()
}

/// Offers the run to the database's dispatcher, and adds what that takes to `calls`.
async fn offer<'a>(database: &'a DatabaseContext, source: Source, calls: &Cell<usize>) -> Option<Unserved<'a>> {
    let spend = |more| calls.set(calls.get().saturating_add(more));
    spend(1);
    match request(database, source == Source::Cron).await {
        Answer::Taken => None,
        Answer::Untried => {
            spend(SCHEMA_CHECK_CALLS);
            // The tick's own run then fails, and names the migration.
            lacks_a_migration(database).await.then_some((database, None))
        }
        Answer::Full => Some((database, None)),
        Answer::Broken(error) => {
            log::problem(&*database.runtime, "runner_failed", &[("error", &error)]);
            Some((database, Some(error)))
        }
    }
}

/// Any other trouble with the database is left to the runner.
async fn lacks_a_migration(database: &DatabaseContext) -> bool {
    let check = async { schema::send(&*database.db, &Batch::default()).await }.boxed_local();
    matches!(within(&*database.runtime, REQUEST_TIMEOUT_MS, check).await, Some(Err(Error::SchemaBehind(_))))
}

/// The `served` databases whose turn it is, last first. Each minute begins where the last one ended. The one that goes
/// first can have the most calls and fetches, so that changes too.
#[inline(never)]
fn whose_turn<T: Clone>(all: &[T], served: usize, now: Instant) -> Vec<T> {
    let minute = (now.unix_ms() / 60_000) as usize;
    let first = minute.checked_rem(all.len()).unwrap_or(0).saturating_mul(served);
    let mut turn: Vec<_> = all.iter().cycle().skip(first).take(served).cloned().collect();
    let round = if served < all.len() { minute.checked_div(all.len()).unwrap_or(0) } else { minute };
    turn.rotate_left(round.checked_rem(served).unwrap_or(0));
    turn.reverse();
    turn
}

impl Tick<'_> {
    async fn serve_those_waiting(&self) {
        while let Some((database, runner_error)) = self.next() {
            let quota = Quota { later_runs: self.unfinished.get().saturating_sub(RUNS_AT_ONCE), ..self.quota };
            let outcome = run(database, database.new_run_id(), quota, RunHost::Tick(runner_error)).await.report;
            let mut served = self.served.borrow_mut();
            match outcome {
                Ok(report) => served.total = served.total.plus(&report),
                Err(error) => served.failures.push((database.name.to_string(), error)),
            }
            self.unfinished.update(|runs| runs.saturating_sub(1));
            self.quota.meter.set_runs(self.unfinished.get().min(RUNS_AT_ONCE));
        }
    }

    /// A run that began after the last moment for claiming, or with no calls for a job, would be of no use.
    fn next(&self) -> Option<Unserved<'_>> {
        let (last_claim_ms, ..) = Timetable::spans(self.quota.source);
        let is_in_time = |database: &DatabaseContext| database.runtime.now() < self.quota.invoked_at + last_claim_ms;
        self.waiting.borrow_mut().pop_if(|(database, _)| is_in_time(database) && can_begin_run(self.quota.meter))
    }
}
