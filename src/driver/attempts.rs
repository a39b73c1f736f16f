//! The handlers that are at work.

use std::{
    future::{pending, poll_fn, ready},
    rc::Rc,
    task::{Context, Poll},
};

use futures::{
    FutureExt,
    future::{LocalBoxFuture, join_all},
};

use super::{
    Site,
    job::{Attempt, Link},
    steps::Supervisor,
};
use crate::{
    engine::{Event, Exit, HoldId, Start, replay::StepDefaults},
    model::{Failure, JobFailure, Outcome, Outcomes, step::StepReply},
};

pub struct Attempts<'a> {
    site: &'a Site,
    working: Vec<Working>,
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
    works_until: u64,
    has_waited: bool,
    /// One for each of its jobs. They are dropped when the handler finishes by itself.
    links: Vec<(HoldId, Rc<Link>)>,
}

impl<'a> Attempts<'a> {
    pub fn new(site: &'a Site) -> Self {
        Self { site, working: Vec::new(), stopping: Vec::new() }
    }

    /// Starts a handler. One that does not wait for anything finishes here.
    pub async fn start(&mut self, start: Start, events: &mut Vec<Event>) {
        let mut working = self.begin(start);
        let is_at_work = poll_fn(|context| {
            let is_at_work = working.poll(context, events);
            if working.is_starting() { Poll::Pending } else { Poll::Ready(is_at_work) }
        });
        if is_at_work.await {
            working.has_waited = true;
            self.working.push(working);
        }
    }

    #[inline(never)]
    fn begin(&self, Start { id, kind, jobs, deadline, timeout_ms, works_until }: Start) -> Working {
        let step_defaults =
            self.site.handlers.get(kind).filter(|handler| handler.kind.batch_size == 1).map(|handler| {
                let backoff_ms = handler.kind.backoff_ms.unwrap_or(self.site.settings.backoff_ms);
                StepDefaults { timeout_ms, backoff_ms, database_only: handler.kind.database_only }
            });
        let (mut attempts, mut links) = (Vec::with_capacity(jobs.len()), Vec::with_capacity(jobs.len()));
        for (id, claimed) in jobs {
            let (database, runtime) = (self.site.name.clone(), self.site.runtime.clone());
            let link = Rc::new(Link::new(step_defaults.filter(|_| claimed.extras.ending.is_none())));
            links.push((id, link.clone()));
            attempts.push(Attempt { claimed, database, deadline, link, runtime });
        }
        let no_handler = || ready(Outcome::Err(Failure::retry("its kind has no handler")).into()).boxed_local();
        let handler = self.call(kind, attempts).unwrap_or_else(no_handler);
        Working { id, handler, supervisor: None, links, timeout_ms, works_until, has_waited: false }
    }

    /// Calls the kind's handler, or its `on_failure` if that is what the job is held for.
    fn call(&self, kind: usize, mut attempts: Vec<Attempt>) -> Option<LocalBoxFuture<'static, Outcomes>> {
        let handler = self.site.handlers.get(kind)?;
        let Some(ending) = &attempts.first()?.claimed.extras.ending else { return Some((handler.start)(attempts)) };
        let failure = JobFailure { state: ending.state.name(), error: ending.error.clone() };
        Some((self.site.on_failure(&handler.kind)?.start)(attempts.pop()?, failure).map(Outcomes::from).boxed_local())
    }

    #[inline(never)]
    pub fn resume(&mut self, id: HoldId, reply: StepReply) {
        let Some(working) = self.working.iter().find(|working| working.id == id) else { return };
        let deadline = self.site.runtime.now_ms().saturating_add(working.timeout_ms).min(working.works_until);
        working.links.iter().for_each(|(_, link)| link.deadline_after_step.set(Some(deadline)));
        if let Some(supervisor) = &working.supervisor {
            supervisor.reply(reply);
        }
    }

    /// Drops a handler's future. It has stopped at once, unless it has left work going.
    #[inline(never)]
    pub fn stop(&mut self, id: HoldId) -> Option<Event> {
        let working = self.working.extract_if(.., |working| working.id == id).next();
        let links = working.iter().flat_map(|working| &working.links);
        let left_going: Vec<_> = links.filter_map(|(_, link)| link.take_unstoppable()).collect();
        if left_going.is_empty() {
            return Some(Event::Stopped(id));
        }
        self.stopping.push((id, join_all(left_going).map(drop).boxed_local()));
        None
    }

    pub fn is_empty(&self) -> bool {
        self.working.is_empty() && self.stopping.is_empty()
    }

    /// Adds what has finished, stopped or been reported since the last time.
    #[inline(never)]
    pub fn poll(&mut self, context: &mut Context, events: &mut Vec<Event>) {
        self.working.retain_mut(|working| working.poll(context, events));
        let stopped = self.stopping.extract_if(.., |(_, work)| work.poll_unpin(context).is_ready());
        events.extend(stopped.map(|(id, _)| Event::Stopped(id)));
    }
}

impl Working {
    /// Gives whether it is still at work.
    fn poll(&mut self, context: &mut Context, events: &mut Vec<Event>) -> bool {
        let polled = self.poll_handler(context);
        let requests = self.supervisor.iter().flat_map(Supervisor::take_requests);
        events.extend(requests.map(|request| Event::Stepped(self.id, request)));
        for (id, link) in &self.links {
            link.waker.register(context.waker());
            events.extend(link.progress.take().map(|json| Event::Progressed(*id, json)));
        }
        let Poll::Ready(exit) = polled else { return true };
        self.links.clear();
        events.push(Event::Exited { id: self.id, exit, has_waited: self.has_waited });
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
