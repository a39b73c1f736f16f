//! Carries out what a runner decides: it keeps its storage and its alarm in step, and makes its runs.

use std::cell::{Cell, RefCell};

use futures::{future::LocalBoxFuture, task::AtomicWaker};

use super::{
    DatabaseContext,
    payloads::PayloadAccount,
    requests::ask,
    run::{Quota, RunHost, run},
};
use crate::{
    engine::{
        Limits, Seat, Timetable,
        runner::{Handling, RunStatus, RunnerState, Stored},
    },
    model::{Error, Instant, Reason, RunRequest, RunnerAnswer, RunnerMessage, Source},
    text,
};

/// What a runner needs of its Durable Object's storage. No other request may be delivered while a call is open.
pub trait RunnerStorage {
    /// What was last saved.
    fn load(&self) -> LocalBoxFuture<'_, Result<Option<String>, String>>;
    /// Keeps one short text.
    fn save<'a>(&'a self, text: &'a str) -> LocalBoxFuture<'a, Result<(), String>>;
    /// When the alarm will ring, in Unix milliseconds.
    fn alarm(&self) -> LocalBoxFuture<'_, Result<Option<u64>, String>>;
    /// Replaces the alarm.
    fn set_alarm(&self, at: u64) -> LocalBoxFuture<'_, Result<(), String>>;
}

/// How requests reach a live run, and how it says what it can take.
#[derive(Default)]
pub struct Inbox {
    pub request: Cell<Option<RunRequest>>,
    pub waker: AtomicWaker,
    /// `None` between runs.
    pub status: Cell<Option<RunStatus>>,
    /// The latest that the run's invocation can last.
    alive_until: Cell<Instant>,
}

impl Inbox {
    /// How the run stands. One that was terminated has left its last status behind, and reads no more requests.
    fn live_run(&self, now: Instant) -> Option<RunStatus> {
        if now > self.alive_until.get() {
            self.status.set(None);
        }
        let has_unread_tick = self.request.get().is_some_and(|request| request.reason == Reason::Tick);
        self.status.get().map(|run| RunStatus { owes_tick: run.owes_tick || has_unread_tick, ..run })
    }

    fn deliver(&self, request: RunRequest) {
        self.request.set(RunRequest::merge(self.request.take(), Some(request)));
        self.waker.wake();
    }
}

pub struct RunnerDriver {
    storage: Box<dyn RunnerStorage>,
    /// `None` until the storage has been read.
    state: RefCell<Option<RunnerState>>,
    saved: RefCell<Stored>,
    inbox: Inbox,
}

impl RunnerDriver {
    pub fn new(storage: Box<dyn RunnerStorage>) -> Self {
        Self { storage, state: RefCell::default(), saved: RefCell::default(), inbox: Inbox::default() }
    }

    /// The database that it serves, if it has ever been asked.
    pub async fn database(&self) -> Result<Option<String>, Error> {
        self.change(|state| Some(state.stored.database.clone()).filter(|name| !name.is_empty())).await
    }

    pub async fn asked(&self, database: &DatabaseContext, message: &RunnerMessage) -> Result<RunnerAnswer, Error> {
        // The storage is read first, so that nothing else happens between the decision and what follows it.
        self.change(|state| (state.stored.database, state.stored.number) = (message.database.clone(), message.number))
            .await?;
        let now = database.runtime.now();
        let request = RunRequest { reason: message.reason, at: now + message.in_ms };
        let live = self.inbox.live_run(now);
        match self.change(|state| state.asked(request, live, database.settings.max_runs, now)).await? {
            Handling::Refuse(answer) => return Ok(answer),
            Handling::Forward(next) => match ask(database, next, request).await {
                // It will be seen to when the long job is over, if the asker cannot do so sooner.
                answer @ RunnerAnswer::Broken(_) => return self.keep(database, request).await.map(|()| answer),
                answer => return Ok(answer),
            },
            Handling::Deliver => self.inbox.deliver(request),
            Handling::Keep => {}
        }
        self.store(database).await?;
        self.change(|state| match state.answer(live.is_some(), now) {
            RunnerAnswer::Taken if request.reason == Reason::Tick && live.is_none() && state.is_untried() => {
                RunnerAnswer::Untried
            }
            answer => answer,
        })
        .await
    }

    /// Makes one run. If it fails, the runtime rings the alarm again.
    pub async fn alarm(&self, database: &DatabaseContext) -> Result<(), Error> {
        let now = database.runtime.now();
        let (request, number) = self.change(|state| (state.begin(now), state.stored.number)).await?;
        let seat = Seat { number, runners: database.settings.max_runs, daily_ms: database.settings.daily_runner_ms };
        database.check()?;
        let limits = Limits::of_runner(database.settings.plan);
        // One call is kept for the request that may follow the run.
        let meter = &limits.meter(1);
        let quota = Quota {
            source: Source::Runner,
            invoked_at: now,
            run_ms: database.settings.run_ms,
            limits,
            meter,
            later_runs: 0,
        };
        let (.., life_ms) = Timetable::spans(quota.source);
        self.inbox.alive_until.set(now + life_ms);
        self.inbox.deliver(request);
        let ended = run(database, quota, RunHost::Runner(seat, &self.inbox, PayloadAccount::open())).await;
        self.inbox.status.set(None);
        let unread = self.inbox.request.take();
        let for_first = self.change(|state| {
            unread.into_iter().for_each(|request| state.keep(request));
            state.end(ended.outcome)
        });
        let for_first = for_first.await?;
        self.store(database).await?;
        if let Some(request) = for_first
            && matches!(ask(database, 0, request).await, RunnerAnswer::Broken(_))
        {
            self.keep(database, request).await?;
        }
        ended.report.map(drop)
    }

    async fn keep(&self, database: &DatabaseContext, request: RunRequest) -> Result<(), Error> {
        self.change(|state| state.keep(request)).await?;
        self.store(database).await
    }

    /// Saves what has changed, and sets the alarm unless a run is alive, whose end will do so.
    async fn store(&self, database: &DatabaseContext) -> Result<(), Error> {
        let stored = self.change(|state| state.stored.clone()).await?;
        if self.saved.replace(stored.clone()) != stored {
            self.storage.save(&text::json(&stored)).await.map_err(Error::Runner)?;
        }
        if self.inbox.status.get().is_none() {
            let set = self.storage.alarm().await.map_err(Error::Runner)?.map(Instant::from_unix_ms);
            if let Some(at) = self.change(|state| state.alarm(set, database.runtime.now())).await? {
                self.storage.set_alarm(at.unix_ms()).await.map_err(Error::Runner)?;
            }
        }
        Ok(())
    }

    async fn change<T>(&self, change: impl FnOnce(&mut RunnerState) -> T) -> Result<T, Error> {
        if self.state.borrow().is_none() {
            let text = self.storage.load().await.map_err(Error::Runner)?;
            self.saved.replace(text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default());
        }
        Ok(change(self.state.borrow_mut().get_or_insert_with(|| RunnerState::new(self.saved.borrow().clone()))))
    }
}
