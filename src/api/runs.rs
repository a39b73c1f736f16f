//! The ways to start a run.

use std::collections::BTreeSet;

use super::Queue;
use crate::{
    driver::{
        DatabaseContext, around, log,
        tick::{Invocation, Served, pause, tick},
        wakes::Booking,
    },
    engine::wakes::gathered_at,
    meter::{Caller, caller},
    model::{Error, Instant, Report, Source, alert::AlertRoutes},
};

impl Queue {
    /// Runs due jobs until there are none, or the time or the budget is spent. Call it from the cron trigger.
    /// With runners, it asks one of them and returns an empty report.
    pub async fn tick(&self) -> Result<Report, Error> {
        self.serve(Source::Cron, &Invocation::new(self.runtime.now())).await
    }

    /// As [`tick`](Self::tick), but within the 30 seconds that a Worker has after a response.
    pub async fn run_briefly(&self) -> Result<Report, Error> {
        self.serve(Source::Wake, &Invocation::new(self.runtime.now())).await
    }

    /// What a wake must keep alive: a brief run now, and one when jobs that wait for others fall due, unless runners
    /// keep that time. Each logs its failure. `None` if other wakes are about to make them.
    pub(crate) fn wake_work(&self) -> Option<impl Future<Output = ()> + use<>> {
        let invocation = Invocation::new(self.runtime.now());
        let gathering = self.handlers.iter().filter(|handler| handler.kind.wakes && self.runners.is_none());
        let later = gathering.filter_map(|handler| gathered_at(handler.kind.max_wait_ms()?, invocation.began_at));
        let moments: BTreeSet<_> = later.chain([Instant::LONG_AGO]).collect();
        let book = |earliest| Booking::make(self.wake_key(earliest), earliest, &*self.runtime);
        let bookings = Vec::from_iter(moments.into_iter().filter_map(book));
        let queue = self.clone().in_handler(self.is_used_by_handler());
        (!bookings.is_empty()).then_some(async move {
            for booking in bookings {
                if let Err(error) = booking.keep(&*queue.runtime, queue.serve(Source::Wake, &invocation)).await {
                    log::problem(&*queue.runtime, "wake_failed", &[("error", &error.to_string())]);
                }
            }
        })
    }

    fn is_used_by_handler(&self) -> bool {
        self.is_in_handler || matches!(caller(), Caller::Handler(_))
    }

    /// A queue that has no identity shares its runs with no other.
    fn wake_key(&self, earliest: Instant) -> String {
        let identity = self.identity.as_deref().map_or_else(|| self.runtime.random().to_string(), Into::into);
        let kinds: Vec<_> = self.handlers.iter().map(|handler| &handler.kind).collect();
        format!("{identity} {} {kinds:?} {:?} {earliest:?}", self.database(), self.settings)
    }

    /// What would fail every tick before it reached the database.
    pub(crate) fn check_for_ticks(&self) -> Result<(), Error> {
        self.check()?;
        self.contexts().first().map_or(Ok(()), DatabaseContext::check)
    }

    async fn serve(&self, source: Source, invocation: &Invocation) -> Result<Report, Error> {
        if self.settings.paused {
            pause(&self.contexts(), source).await;
            return Ok(Report::default());
        }
        self.check()?;
        if self.settings.has_self_binding && self.runners.is_none() && source == Source::Cron {
            let step = "D1Q_SELF no longer starts further runs: remove it, and add runners with `d1q init --runners`";
            log::problem(&*self.runtime, "upgrade_needed", &[("step", step)]);
        }
        let databases = self.contexts();
        let Served { total, mut failures } = tick(&databases, source, invocation).await?;
        match self.label() {
            Some(_) if !failures.is_empty() => Err(Error::InDatabases(failures)),
            _ => failures.pop().map_or(Ok(total), |(_, error)| Err(error)),
        }
    }

    fn contexts(&self) -> Vec<DatabaseContext> {
        if self.spans_databases() {
            self.in_each_database().iter().map(Self::context).collect()
        } else {
            vec![self.context()]
        }
    }

    /// This queue as a run sees it. It must be in one database.
    pub(crate) fn context(&self) -> DatabaseContext {
        let (url, kind) = (self.settings.alert_url.clone(), self.alert_kind.clone());
        let wrappers = || self.wrappers.iter().rev();
        let wrap_on_failure = |inner| wrappers().fold(inner, around::on_failure);
        DatabaseContext {
            name: self.name.clone(),
            identity: self.identity.clone(),
            version: self.version.clone(),
            is_in_handler: self.is_used_by_handler(),
            db: self.db.clone(),
            runtime: self.runtime.clone(),
            runners: self.runners.clone(),
            settings: self.settings.clone(),
            handlers: self.handlers.iter().map(|inner| wrappers().fold(inner.clone(), around::handler)).collect(),
            failure_handlers: self.failure_handlers.iter().cloned().map(wrap_on_failure).collect(),
            state: self.state.clone(),
            logs_handler_errors: self.wrappers.is_empty() && !self.handlers_log_errors,
            alerts: AlertRoutes { url, kind, database: self.label().map(Into::into) },
            declaration: if self.schedules.is_empty() { None } else { self.declaration() },
        }
    }
}
