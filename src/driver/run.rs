//! The loop of one run.

use std::future::poll_fn;

use futures::FutureExt;

use super::{
    Site, log,
    payloads::PayloadAccount,
    requests::{PATIENCE_MS, ask},
    runner::Inbox,
    runtime::within,
    tick::ActiveRuns,
    waiting::Waiting,
};
use crate::{
    db::Fault,
    engine::{Action, Event, Run, RunQuota, Seat, Setup, runner::Parting},
    model::{Error, KindDefaults, Report, Source, run_id},
    store::{ledger, schema},
};

async fn drive(run: &mut Run, site: &Site, company: &Company<'_>) -> Result<(), Error> {
    let mut waiting = Waiting::new(site, company.inbox());
    let mut events = vec![company.news(site)];
    events.extend(company.inbox().and_then(|inbox| inbox.need.take()).map(Event::Asked));
    loop {
        let now = site.runtime.now_ms();
        events.drain(..).for_each(|event| run.handle(event, now));
        match run.poll(now) {
            Action::Send(statements) => {
                waiting.add(async move { Event::Answered(site.db.batch(&statements).await) }.boxed_local())
            }
            Action::Ask(runner, need) => {
                waiting.add(ask(site, runner, need).map(move |answer| Event::Replied(runner, answer)).boxed_local())
            }
            Action::Start(start) => waiting.attempts.start(start, &mut events).await,
            Action::Resume(id, reply) => waiting.attempts.resume(id, reply),
            Action::Stop(id) => events.extend(waiting.attempts.stop(id)),
            Action::Log(notice) => log::notice(&*site.runtime, &notice),
            Action::WaitUntil(moment) => {
                company.publish(run);
                waiting.set_timer(moment);
                poll_fn(|context| waiting.poll(context, &mut events)).await;
                events.push(company.news(site));
            }
            Action::End(ending) => return ending,
        }
    }
}

/// Who shares a run's invocation or isolate.
pub enum Company<'a> {
    /// The tick's other runs, and why no runner has taken this one if runners are broken.
    Tick(&'a ActiveRuns, Option<String>),
    Runner(Seat, &'a Inbox, PayloadAccount),
}

impl<'a> Company<'a> {
    fn inbox(&self) -> Option<&'a Inbox> {
        if let Self::Runner(_, inbox, _) = self { Some(inbox) } else { None }
    }

    fn news(&self, site: &Site) -> Event {
        match self {
            Self::Tick(active, _) => Event::ActiveRuns(active.count()),
            Self::Runner(.., account) => Event::IsolateAllows(account.allowance(site.runtime.now_ms())),
        }
    }

    /// Tells the others how the run stands, before it lets them go on.
    fn publish(&self, run: &Run) {
        if let Self::Runner(_, inbox, account) = self {
            inbox.status.set(Some(run.status()));
            account.hold(run.bytes_in_use(), run.alive_until());
        }
    }
}

pub struct Ended {
    pub outcome: Result<Report, Error>,
    pub parting: Parting,
}

/// Makes one run, and logs it.
pub async fn run(site: &Site, quota: RunQuota, company: Company<'_>) -> Ended {
    let (runtime, settings) = (site.runtime.clone(), site.settings.clone());
    let (alerts, declaration) = (site.alerts.clone(), site.declaration.clone());
    let began_at = runtime.now_ms();
    let id = run_id(began_at, runtime.random());
    let (seat, runner_error) = match &company {
        Company::Tick(_, error) => (None, error.clone()),
        Company::Runner(seat, ..) => (Some(*seat), None),
    };
    let kinds = site.kinds();
    let defaults = KindDefaults::of(&kinds);
    let setup = Setup { id: id.clone(), quota, settings, kinds, defaults, alerts, declaration, seat, runner_error };
    let mut run = Run::new(setup, runtime.random(), began_at);
    let ending = match drive(&mut run, site, &company).await {
        Ok(()) => {
            log::run(&*runtime, &id, quota.source, began_at, &run.report(), None);
            Ok(())
        }
        Err(error) => Err(failed(site, &run, (&id, quota.source, began_at), error).boxed_local().await),
    };
    let parting = seat.map(|_| run.parting(ending.as_ref().err(), runtime.now_ms())).unwrap_or_default();
    Ended { parting, outcome: ending.map(|()| run.report()) }
}

/// Finds out what it can of the error that has ended `run`, and leaves word of it.
async fn failed(site: &Site, run: &Run, (id, source, began_at): (&str, Source, u64), error: Error) -> Error {
    let runtime = &*site.runtime;
    let error = match error {
        Error::Database(cause) if run.report().claimed == 0 => schema::explain(&*site.db, cause).await,
        error => error,
    };
    if let Error::UnknownWrite { operation, cause } = &error {
        log::problem(runtime, "unknown_write", &[("operation", operation), ("error", cause)]);
    }
    log::run(runtime, id, source, began_at, &run.report(), Some(&error));
    // D1 may still take one small write, from which the dashboard can say what went wrong.
    if let Error::Database(cause) = &error
        && Fault::of(cause) != Fault::Spent
        && run.has_spare_call(runtime.now_ms())
    {
        let record = [ledger::record_error(id, source, &error.to_string())];
        within(runtime, PATIENCE_MS, async { site.db.batch(&record).await }.boxed_local()).await;
    }
    error
}
