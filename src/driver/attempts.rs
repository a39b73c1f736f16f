//! The handlers that are at work.

use std::{
    collections::BTreeMap,
    future::{pending, poll_fn, ready},
    rc::Rc,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use futures::{
    FutureExt,
    future::{LocalBoxFuture, join_all},
};

use super::{
    DatabaseContext,
    error_log::ErrorLog,
    handler::Handler,
    isolate::MemoryAccount,
    job::{Attempt, Link},
    steps::Supervisor,
    woken::Woken,
};
use crate::{
    engine::{Event, Exit, HoldId, Start, replay::StepDefaults},
    meter::{Account, Caller},
    model::{
        Backoff, Failure, Instant, JobFailure, Outcome, Outcomes, Plan,
        step::{StepReply, StepRequest},
    },
    store::upkeep::Allowance,
};

pub struct Attempts<'a> {
    database: &'a DatabaseContext,
    works_until: Instant,
    is_runner: bool,
    working: BTreeMap<HoldId, Working>,
    woken: Arc<Woken>,
    errors: ErrorLog,
    /// Some that have been woken wait for the isolate's runs to write what they have.
    are_held: bool,
    /// What stopped handlers have left going.
    stopping: Vec<(HoldId, LocalBoxFuture<'static, ()>)>,
}

/// Dropping one stops it.
struct Working {
    id: HoldId,
    handler: LocalBoxFuture<'static, Outcomes>,
    /// Takes the handler over once it has begun a step.
    supervisor: Option<Supervisor<'static>>,
    timeout_ms: u64,
    account: Account,
    waker: Waker,
    /// One for each of its jobs. They are dropped when the handler finishes by itself.
    links: Vec<(HoldId, Rc<Link>)>,
}

impl<'a> Attempts<'a> {
    pub fn new(database: &'a DatabaseContext, works_until: Instant, is_runner: bool) -> Self {
        Self {
            database,
            works_until,
            is_runner,
            working: BTreeMap::new(),
            woken: Arc::default(),
            errors: ErrorLog::default(),
            are_held: false,
            stopping: Vec::new(),
        }
    }

    /// Starts a handler. One that does not wait for anything finishes here.
    pub async fn start(&mut self, start: Start, events: &mut Vec<Event>) {
        let mut working = self.begin(start);
        let is_at_work = poll_fn(|context| {
            self.woken.take(working.id, context);
            let is_at_work = working.poll(events);
            if working.is_starting() { Poll::Pending } else { Poll::Ready(is_at_work) }
        });
        if is_at_work.await {
            // A handler with steps waits for its run, and each step's work says for itself whether it has waited.
            if working.supervisor.is_none() {
                working.account.note_wait();
            }
            self.working.insert(working.id, working);
        }
    }

    #[inline(never)]
    fn begin(&self, Start { id, kind, jobs, account, deadline, timeout_ms }: Start) -> Working {
        let step_defaults =
            self.database.handlers.get(kind).filter(|handler| handler.kind.batch_size == 1).map(|handler| {
                let backoff = handler.kind.backoff.unwrap_or(Backoff::doubling(self.database.settings.backoff_ms));
                let most_children = Allowance::of(&self.database.settings).most_children();
                // A tick on Free has too few batches to poll with, and a limited queue has no slot to spare.
                let may_poll = self.is_runner || self.database.settings.plan == Plan::Paid;
                let may_rest = may_poll && jobs.iter().all(|(_, job)| !job.extras.limited && !job.extras.is_suspect());
                StepDefaults {
                    timeout_ms,
                    longest_silence_ms: timeout_ms / 2,
                    backoff,
                    database_only: handler.kind.database_only,
                    most_children,
                    may_rest,
                }
            });
        let (mut attempts, mut links) = (Vec::with_capacity(jobs.len()), Vec::with_capacity(jobs.len()));
        for (id, claimed) in jobs {
            let (database, runtime) = (self.database.name.clone(), self.database.runtime.clone());
            let link = Rc::new(Link::new(step_defaults.filter(|_| claimed.extras.ending.is_none()), account));
            links.push((id, link.clone()));
            let (state, errors) = (self.database.state.clone(), self.errors.clone());
            attempts.push(Attempt { claimed, database, deadline, link, runtime, state, errors });
        }
        let no_handler = || ready(Outcome::Err(Failure::retry("its kind has no handler")).into()).boxed_local();
        let handler = Caller::Handler(account).during(|| self.call(kind, attempts)).unwrap_or_else(no_handler);
        Working { id, handler, supervisor: None, links, timeout_ms, account, waker: self.woken.waker(id) }
    }

    /// Calls the kind's handler, or its `on_failure` if that is what the job is held for.
    fn call(&self, kind: usize, mut attempts: Vec<Attempt>) -> Option<LocalBoxFuture<'static, Outcomes>> {
        let handler = self.database.handlers.get(kind)?;
        let Some(ending) = &attempts.first()?.claimed.extras.ending else {
            return Some(self.call_logged(handler, attempts));
        };
        let failure = JobFailure { state: ending.state.name(), error: ending.error.clone() };
        Some(
            (self.database.on_failure(&handler.kind)?.start)(attempts.pop()?, failure)
                .map(Outcomes::from)
                .boxed_local(),
        )
    }

    fn call_logged(&self, handler: &Handler, attempts: Vec<Attempt>) -> LocalBoxFuture<'static, Outcomes> {
        if !self.database.logs_handler_errors {
            return (handler.start)(attempts);
        }
        let jobs: Vec<_> = attempts.iter().map(|attempt| attempt.claimed.clone()).collect();
        let (errors, runtime) = (self.errors.clone(), self.database.runtime.clone());
        (handler.start)(attempts)
            .inspect(move |outcomes| errors.handler_ended(&*runtime, &jobs, outcomes))
            .boxed_local()
    }

    #[inline(never)]
    pub fn resume(&mut self, id: HoldId, reply: StepReply, events: &mut Vec<Event>) {
        let Some(working) = self.working.get_mut(&id) else { return };
        let deadline = (self.database.runtime.now() + working.timeout_ms).min(self.works_until);
        working.links.iter().for_each(|(_, link)| link.deadline_after_step.set(Some(deadline)));
        let Some(supervisor) = &working.supervisor else { return };
        // Work that has timed out is dropped at once, since another job may be about to have its slot.
        let stops_work = matches!(reply, StepReply::TimedOut { .. });
        supervisor.reply(reply);
        if !stops_work {
            self.woken.add(id);
        } else if !working.poll(events) {
            self.working.remove(&id);
        }
    }

    /// Drops a handler's future. It has stopped at once, unless it has left work going.
    #[inline(never)]
    pub fn stop(&mut self, id: HoldId, events: &mut Vec<Event>) {
        let working = self.working.remove(&id);
        let unwritten = working.as_ref().and_then(|working| working.supervisor.as_ref()?.cut_off());
        events.extend(unwritten.map(|commit| Event::Stepped(id, StepRequest::Commit(commit))));
        let links = working.iter().flat_map(|working| &working.links);
        let left_going: Vec<_> = links.filter_map(|(_, link)| link.take_unstoppable()).collect();
        if left_going.is_empty() {
            return events.push(Event::Stopped(id));
        }
        self.stopping.push((id, join_all(left_going).map(drop).boxed_local()));
    }

    pub fn is_empty(&self) -> bool {
        self.working.is_empty() && self.stopping.is_empty()
    }

    pub fn are_held(&self) -> bool {
        self.are_held
    }

    /// Adds what has finished, stopped or been reported since the last time. A runner's handlers go on only while their
    /// isolate has `memory` for what they may return, which stays outside wasm until they are polled.
    #[inline(never)]
    pub fn poll(&mut self, context: &mut Context, events: &mut Vec<Event>, memory: Option<&MemoryAccount>) {
        let memory = memory.map(|account| (account, self.database.runtime.now()));
        let room = memory.map_or(usize::MAX, |(account, now)| account.room_to_write(now));
        let (mut taken, mut are_held) = (0, false);
        for id in self.woken.take_all(context) {
            let Some(working) = self.working.get_mut(&id) else { continue };
            let seen = events.len();
            if taken >= room {
                are_held = true;
                self.woken.add(id);
            } else if !working.poll(events) {
                self.working.remove(&id);
            }
            taken = events
                .iter()
                .skip(seen)
                .filter(|_| memory.is_some())
                .map(Event::bytes)
                .fold(taken, usize::saturating_add);
        }
        memory.filter(|_| taken > 0).into_iter().for_each(|(account, now)| account.add_unwritten(taken, now));
        if std::mem::replace(&mut self.are_held, are_held) != are_held {
            events.push(Event::HandlersHeld(are_held));
        }
        let stopped = self.stopping.extract_if(.., |(_, work)| work.poll_unpin(context).is_ready());
        events.extend(stopped.map(|(id, _)| Event::Stopped(id)));
    }
}

impl Working {
    /// Gives whether it is still at work.
    fn poll(&mut self, events: &mut Vec<Event>) -> bool {
        let waker = self.waker.clone();
        let polled = Caller::Handler(self.account).during(|| self.poll_handler(&mut Context::from_waker(&waker)));
        let requests = self.supervisor.iter().flat_map(Supervisor::take_requests);
        events.extend(requests.map(|request| Event::Stepped(self.id, request)));
        for (id, link) in &self.links {
            link.waker.register(&waker);
            events.extend(link.progress.take().map(|json| Event::Progressed(*id, json)));
        }
        let Poll::Ready(exit) = polled else { return true };
        self.links.clear();
        events.push(Event::Exited(self.id, exit));
        false
    }

    fn is_starting(&self) -> bool {
        self.links.iter().any(|(_, link)| link.is_starting.get())
    }

    fn poll_handler(&mut self, context: &mut Context) -> Poll<Exit> {
        if let Some(supervisor) = &mut self.supervisor {
            return supervisor.poll(context);
        }
        let polled = self.handler.poll_unpin(context);
        let steps = self.links.first().and_then(|(_, link)| link.steps.get());
        let (Poll::Pending, Some(steps)) = (&polled, steps) else { return polled.map(Exit::Finished) };
        let handler = std::mem::replace(&mut self.handler, pending().boxed_local());
        self.supervisor.insert(Supervisor::new(steps.clone(), handler)).poll(context)
    }
}

impl Drop for Working {
    fn drop(&mut self) {
        self.links.iter().for_each(|(_, link)| link.stop());
    }
}
