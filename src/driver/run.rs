//! The loop of one run.

use std::future::poll_fn;

use futures::FutureExt;

use super::{
    DatabaseContext,
    fleet::{Mailbox, REQUEST_TIMEOUT_MS},
    isolate::MemoryAccount,
    log,
    runtime::within,
    waiting::Waiting,
};
use crate::{
    db::Fault,
    engine::{Action, Event, Limits, Run, Seat, Setup, Standing, Timetable},
    meter::Meter,
    model::{Error, Instant, KindDefaults, Report, Source},
    store::{ledger, schema},
};

async fn drive(
    run: &mut Run,
    database: &DatabaseContext,
    host: &RunHost<'_>,
    meter: &Meter,
    time: Timetable,
) -> Result<(), Error> {
    let mut waiting = Waiting::new(database, host.runner(), meter, time.works_until);
    let mut events = Vec::from_iter(host.news(database));
    host.runner().into_iter().for_each(|(mailbox, _)| mailbox.take_orders(database.runtime.now(), &mut events));
    loop {
        let now = database.runtime.now();
        events.drain(..).for_each(|event| run.handle(event, now));
        match run.poll(now) {
            Action::Send(statements) => {
                waiting.await_reply(async move { database.db.batch(&statements).await }.boxed_local())
            }
            Action::Start(start) => waiting.attempts.start(start, &mut events).await,
            Action::Resume(id, reply) => waiting.attempts.resume(id, reply, &mut events),
            Action::Stop(id) => waiting.attempts.stop(id, &mut events),
            Action::Log(notice) => log::notice(&*database.runtime, &notice),
            Action::WaitUntil(moment) => {
                host.publish(run, now);
                waiting.set_timer(moment);
                poll_fn(|context| waiting.poll(context, &mut events)).await;
                events.extend(host.news(database));
            }
            Action::End(ending) => return ending,
        }
    }
}

/// What makes a run.
pub enum RunHost<'a> {
    /// A tick or a wake, with the reason why no runner has taken this run if runners are broken.
    Tick(Option<String>),
    Runner(Seat, &'a Mailbox, MemoryAccount),
}

impl<'a> RunHost<'a> {
    fn runner(&self) -> Option<(&'a Mailbox, &MemoryAccount)> {
        if let Self::Runner(_, mailbox, account) = self { Some((mailbox, account)) } else { None }
    }

    fn news(&self, database: &DatabaseContext) -> Option<Event> {
        self.runner().map(|(_, account)| Event::IsolateAllows(account.allowance(database.runtime.now())))
    }

    /// Tells the others how the run stands, before it lets them go on.
    fn publish(&self, run: &Run, now: Instant) {
        if let Some((mailbox, account)) = self.runner() {
            mailbox.publish(run.standing(now));
            account.hold(run.bytes_in_use(), run.unwritten_bytes(), run.alive_until());
        }
    }
}

/// What one run may use of its invocation.
#[derive(Clone, Copy)]
pub struct Quota<'a> {
    pub source: Source,
    pub invoked_at: Instant,
    /// How long to claim for.
    pub run_ms: u64,
    pub limits: Limits,
    pub meter: &'a Meter,
    /// How many runs the invocation has yet to begin.
    pub later_runs: usize,
}

pub struct Ended {
    pub report: Result<Report, Error>,
    pub standing: Standing,
}

/// Makes one run, and logs it.
pub async fn run(database: &DatabaseContext, id: String, quota: Quota<'_>, host: RunHost<'_>) -> Ended {
    let (runtime, settings) = (database.runtime.clone(), database.settings.clone());
    let (alerts, declaration) = (database.alerts.clone(), database.declaration.clone());
    let began_at = runtime.now();
    let (seat, runner_error) = match &host {
        RunHost::Tick(error) => (None, error.clone()),
        RunHost::Runner(seat, ..) => (Some(seat.clone()), None),
    };
    let kinds = database.kinds();
    let defaults = KindDefaults::of(&kinds);
    let Quota { source, invoked_at, run_ms, limits, meter, later_runs } = quota;
    let time = Timetable::new(source, invoked_at, run_ms, began_at);
    let setup = Setup {
        id: id.clone(),
        source,
        time,
        limits,
        later_runs,
        settings,
        kinds,
        defaults,
        alerts,
        declaration,
        seat,
        runner_error,
    };
    let mut run = Run::new(setup, meter.clone(), runtime.random(), began_at);
    let ending = match drive(&mut run, database, &host, meter, time).await {
        Ok(()) => {
            log::run(&*runtime, &id, source, began_at, &run, None);
            Ok(())
        }
        Err(error) => Err(failed(database, &mut run, (&id, source, began_at), error).boxed_local().await),
    };
    Ended { standing: run.standing(runtime.now()), report: ending.map(|()| run.report()) }
}

/// Finds out what it can of the error that has ended `run`, and leaves word of it.
async fn failed(
    database: &DatabaseContext,
    run: &mut Run,
    (id, source, began_at): (&str, Source, Instant),
    error: Error,
) -> Error {
    let runtime = &*database.runtime;
    let error = match error {
        Error::Database(cause) if run.report().claimed == 0 => schema::explain(&*database.db, cause).await,
        error => error,
    };
    if let Error::UnknownWrite { operation, cause } = &error {
        log::problem(runtime, "unknown_write", &[("operation", operation), ("error", cause)]);
    }
    log::run(runtime, id, source, began_at, run, Some(&error));
    // D1 may still take one small write, from which the dashboard can say what went wrong.
    if let Error::Database(cause) = &error
        && Fault::of(cause) != Fault::Spent
        && run.pay_for_last_call(runtime.now())
    {
        let record = [ledger::record_error(id, source, &error.to_string())];
        within(runtime, REQUEST_TIMEOUT_MS, async { database.db.batch(&record).await }.boxed_local()).await;
    }
    error
}
