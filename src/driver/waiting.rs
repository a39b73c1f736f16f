//! All that a run can be waiting for.

use std::task::{Context, Poll};

use futures::{FutureExt, future::LocalBoxFuture};

use super::{Site, attempts::Attempts, runner::Inbox};
use crate::engine::Event;

pub struct Waiting<'a> {
    site: &'a Site,
    pub attempts: Attempts<'a>,
    /// The batch in flight, and requests to other runners.
    calls: Vec<LocalBoxFuture<'a, Event>>,
    inbox: Option<&'a Inbox>,
    timer: Option<(u64, LocalBoxFuture<'static, ()>)>,
}

impl<'a> Waiting<'a> {
    pub fn new(site: &'a Site, inbox: Option<&'a Inbox>) -> Self {
        Self { site, attempts: Attempts::new(site), calls: Vec::new(), inbox, timer: None }
    }

    pub fn add(&mut self, call: LocalBoxFuture<'a, Event>) {
        self.calls.push(call);
    }

    /// The timer is replaced only to ring sooner, since ringing early costs just a turn of the loop.
    pub fn set_timer(&mut self, moment: u64) {
        if self.timer.as_ref().is_none_or(|(rings_at, _)| moment < *rings_at) {
            let runtime = &self.site.runtime;
            self.timer = Some((moment, runtime.sleep(moment.saturating_sub(runtime.now_ms()).max(1))));
        }
    }

    /// Adds what has happened, which is nothing if only the timer has rung.
    pub fn poll(&mut self, context: &mut Context, events: &mut Vec<Event>) -> Poll<()> {
        if !self.attempts.is_empty() {
            self.attempts.poll(context, events);
        }
        self.calls.retain_mut(|call| call.poll_unpin(context).map(|event| events.push(event)).is_pending());
        if let Some(inbox) = self.inbox {
            inbox.waker.register(context.waker());
            events.extend(inbox.need.take().map(Event::Asked));
        }
        if events.is_empty() && self.timer.take_if(|(_, timer)| timer.poll_unpin(context).is_ready()).is_none() {
            return Poll::Pending;
        }
        Poll::Ready(())
    }
}
