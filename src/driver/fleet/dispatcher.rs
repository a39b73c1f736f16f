//! Carries out what the dispatcher decides.

use std::cell::RefCell;

use futures::{
    FutureExt,
    future::{join_all, join3},
};

use super::{
    of_another_queue,
    requests::{Address, send},
    storage::{Storage, Stored},
};
use crate::{
    driver::{DatabaseContext, log, runtime::within},
    fleet::{Answer, Build, Dispatcher, Duties, Message, Order, Refutations, Report, Request, Round},
    model::Error,
    store::{Batch, runners, schema},
};

/// The next round waits for this one, so a runner or a database that hangs holds wakes up for no longer.
const ROUND_MS: u64 = 1500;
/// Less than the tick or the wake waits for the dispatcher.
const PROBE_MS: u64 = 3000;

pub struct DispatcherDriver {
    dispatcher: RefCell<Dispatcher>,
    refuted: RefCell<Refutations>,
}

impl DispatcherDriver {
    pub fn new(mut dispatcher: Dispatcher, database: &DatabaseContext) -> Self {
        dispatcher.started(&database.build(), database.runtime.now());
        Self { dispatcher: dispatcher.into(), refuted: RefCell::default() }
    }

    pub async fn requested(
        &self,
        database: &DatabaseContext,
        storage: &Storage,
        request: Request,
    ) -> Result<Answer, Error> {
        if let Some(build) = &request.build {
            self.adopt_if_deployed(database, build).await;
        }
        let anonymous = Duties { identity: request.identity.clone(), ..Duties::default() };
        let asker = request.build.as_ref().map_or(&anonymous, |build| &build.duties);
        let runners = self.dispatcher.borrow().build().clone();
        let is_other_version = request.build.as_ref().is_some_and(|build| build.version != runners.version);
        let answer = match runners.duties.shortfall(asker) {
            // A deploy may have yet to reach new objects, or this may be a last wake from before one.
            Some(_) if is_other_version && asker.identity == runners.duties.identity => Answer::Full,
            Some(shortfall) => of_another_queue(&shortfall),
            None => self.dispatcher.borrow_mut().requested(&request, database.runtime.now()),
        };
        self.store(database, storage).await.map(|()| answer)
    }

    pub async fn reported(
        &self,
        database: &DatabaseContext,
        storage: &Storage,
        report: Report,
    ) -> Result<Answer, Error> {
        let answer = self.dispatcher.borrow_mut().reported(report, database.runtime.now());
        self.store(database, storage).await.map(|()| answer)
    }

    /// Every request of the round leaves before anything is awaited. After that, a deeper request may have come in.
    pub async fn alarm(&self, database: &DatabaseContext, storage: &Storage) -> Result<(), Error> {
        let Round { orders, locates, surveys } = self.dispatcher.borrow_mut().round(database.runtime.now());
        let orders = join_all(orders.into_iter().map(|order| self.give(database, order)));
        let region = async { if locates { Some(self.region(database).await) } else { None } };
        let (_, (), region) = join3(orders, self.survey(database, surveys), region).await;
        match region {
            Some(Ok(region)) => self.dispatcher.borrow_mut().located(region),
            Some(Err(error)) if !self.dispatcher.borrow().has_region() => return Err(Error::Database(error)),
            _ => {}
        }
        self.store(database, storage).await
    }

    /// This object may itself have old code, so only one that starts now can tell a deploy from another Worker.
    async fn adopt_if_deployed(&self, database: &DatabaseContext, build: &Build) {
        if self.dispatcher.borrow().build() == build {
            return;
        }
        let digest = build.digest();
        if self.refuted.borrow().contains(&digest, database.runtime.now()) {
            return;
        }
        match send::<String>(database, Address::Probe(&digest), Message::Probe, PROBE_MS).await {
            Ok(newest) if newest == digest => self.dispatcher.borrow_mut().adopt(build, database.runtime.now()),
            Ok(_) => self.refuted.borrow_mut().add(digest, database.runtime.now()),
            Err(_) => {}
        }
    }

    async fn give(&self, database: &DatabaseContext, order: Order) {
        let status = send(database, Address::Runner(&order.place), Message::Order(order.clone()), ROUND_MS).await;
        if let Err(error) = &status {
            log::problem(
                &*database.runtime,
                "runner_failed",
                &[("error", &format!("runner {}: {error}", order.place.number))],
            );
        }
        self.dispatcher.borrow_mut().answered(&order, status.ok(), database.runtime.now());
    }

    async fn survey(&self, database: &DatabaseContext, most: Option<usize>) {
        let Some(most) = most else { return };
        let mut batch = Batch::default();
        let kinds = self.dispatcher.borrow().build().duties.kinds.clone();
        let rows = runners::survey(&mut batch, &kinds, most, database.settings.daily_writes());
        let read = async { rows.read(&schema::send(&*database.db, &batch).await?) };
        let survey = within(&*database.runtime, ROUND_MS, read.boxed_local()).await.and_then(Result::ok);
        self.dispatcher.borrow_mut().surveyed(survey, most, database.runtime.now());
    }

    /// No order can go before the first answer, so that one is worth waiting for.
    async fn region(&self, database: &DatabaseContext) -> Result<Option<String>, String> {
        let ms = if self.dispatcher.borrow().has_region() { ROUND_MS } else { super::REQUEST_TIMEOUT_MS };
        let region = within(&*database.runtime, ms, database.db.region()).await;
        region.unwrap_or_else(|| Err(format!("no answer came in {ms} ms")))
    }

    async fn store(&self, database: &DatabaseContext, storage: &Storage) -> Result<(), Error> {
        let now = database.runtime.now();
        let text = Storage::text_of(&Stored::Dispatcher(database.name.to_string(), &self.dispatcher.borrow()));
        let alarm_at = self.dispatcher.borrow().next_round_at(now);
        storage.store(text, alarm_at, now).await
    }
}
