//! Carries out what a runner decides: it makes its runs, and reports on them.

use std::{
    cell::{Cell, RefCell},
    future::poll_fn,
    pin::pin,
    task::{Context, Poll},
};

use futures::{
    future::{Either, select},
    task::AtomicWaker,
};

use super::{
    requests::{Address, REQUEST_TIMEOUT_MS, send},
    storage::{Storage, Stored},
};
use crate::{
    driver::{
        DatabaseContext,
        isolate::MemoryAccount,
        run::{Quota, RunHost, run},
    },
    engine::{Event, Limits, Seat, Standing, Timetable},
    fleet::{Message, Order, Report, Runner, RunnerRecord, Status},
    meter::{CALLS_KEPT, Meter},
    model::{Error, Instant, Source},
};

/// How orders reach a live run, and how it says where it stands.
pub struct Mailbox {
    runner: RefCell<Runner>,
    run: AtomicWaker,
    reports: AtomicWaker,
    /// When the task that sends reports will next look.
    reports_at: Cell<Instant>,
}

impl Mailbox {
    pub fn take_orders(&self, now: Instant, events: &mut Vec<Event>) {
        let (tasks, must_close) = self.runner.borrow_mut().take_orders(now);
        events.extend(tasks.map(Event::Asked).into_iter().chain(must_close.then_some(Event::Close)));
    }

    pub fn wake_at_next_order(&self, context: &Context) {
        self.run.register(context.waker());
    }

    pub fn publish(&self, standing: Standing) {
        if self.runner.borrow_mut().observe(standing).is_some_and(|at| at < self.reports_at.get()) {
            self.reports.wake();
        }
    }
}

pub struct RunnerDriver(Mailbox);

impl RunnerDriver {
    pub fn new(record: RunnerRecord, database: &DatabaseContext) -> Self {
        let (run, reports, reports_at) = Default::default();
        Self(Mailbox { runner: Runner::new(record, database.runtime.now()).into(), run, reports, reports_at })
    }

    pub async fn ordered(&self, database: &DatabaseContext, storage: &Storage, order: Order) -> Result<Status, Error> {
        let status = self.0.runner.borrow_mut().ordered(order, &database.build(), database.runtime.now());
        self.0.run.wake();
        self.store(database, storage).await.map(|()| status)
    }

    /// Makes one run.
    pub async fn alarm(&self, database: &DatabaseContext, storage: &Storage) -> Result<(), Error> {
        let (settings, now, id) = (&database.settings, database.runtime.now(), database.new_run_id());
        // Removing the binding turns runners off.
        if settings.paused || database.runners.is_none() {
            return Ok(());
        }
        database.check()?;
        let (.., life_ms) = Timetable::spans(Source::Runner);
        let dead_runs = self.0.runner.borrow_mut().begin(&id, database.version.as_deref(), now + life_ms);
        let Some(dead_runs) = dead_runs else { return Ok(()) };
        let number = self.0.runner.borrow().record.place.number;
        let seat = Seat { number, runners: settings.max_runs, daily_ms: settings.daily_runner_ms, dead_runs };
        let limits = Limits::of_runner(settings.plan);
        // One call is kept for the last report.
        let meter = &limits.meter(1);
        let quota =
            Quota { source: Source::Runner, invoked_at: now, run_ms: settings.run_ms, limits, meter, later_runs: 0 };
        let (ending, standing) = match self.store(database, storage).await {
            Ok(()) => {
                let run = run(database, id, quota, RunHost::Runner(seat, &self.0, MemoryAccount::open()));
                let (Either::Left((ended, _)) | Either::Right((ended, _))) =
                    select(pin!(run), pin!(self.keep_reporting(database, meter))).await;
                (ended.report.map(drop), ended.standing)
            }
            Err(error) => (Err(error), Standing::default()),
        };
        let report = self.0.runner.borrow_mut().end(standing, ending.as_ref().err(), database.runtime.now());
        self.send(database, report).await;
        self.store(database, storage).await?;
        ending
    }

    async fn keep_reporting<Never>(&self, database: &DatabaseContext, meter: &Meter) -> Never {
        let Mailbox { runner, reports, reports_at, .. } = &self.0;
        loop {
            // What is left below that is for heartbeats and results.
            let next_at = || runner.borrow().next_report_at().filter(|_| meter.free().calls > CALLS_KEPT / 2);
            let (due_at, now) = (next_at().unwrap_or(Instant::NEVER), database.runtime.now());
            reports_at.set(due_at);
            if now >= due_at && meter.take_call() {
                let report = runner.borrow_mut().report(now);
                self.send(database, report).await;
                continue;
            }
            let is_sooner = poll_fn(|context| {
                reports.register(context.waker());
                if next_at().is_some_and(|at| at < due_at) { Poll::Ready(()) } else { Poll::Pending }
            });
            // No invocation lasts an hour.
            select(is_sooner, database.runtime.sleep((due_at - now).clamp(1, 3_600_000))).await;
        }
    }

    async fn send(&self, database: &DatabaseContext, report: Report) {
        let answer = send(database, Address::Dispatcher, Message::Report(report.clone()), REQUEST_TIMEOUT_MS).await;
        self.0.runner.borrow_mut().reported(&report, answer.ok(), database.runtime.now());
    }

    async fn store(&self, database: &DatabaseContext, storage: &Storage) -> Result<(), Error> {
        let now = database.runtime.now();
        let text = Storage::text_of(&Stored::Runner(database.name.to_string(), &self.0.runner.borrow().record));
        let alarm_at = self.0.runner.borrow().next_run_at(now);
        storage.store(text, alarm_at, now).await
    }
}
