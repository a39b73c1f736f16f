//! All that a run can be waiting for.

use std::task::{Context, Poll};

use futures::{FutureExt, future::LocalBoxFuture};

use super::{DatabaseContext, attempts::Attempts, runner::Inbox};
use crate::{
    engine::Event,
    meter::{Caller, Meter},
    model::Instant,
};

pub struct Waiting<'a> {
    database: &'a DatabaseContext,
    pub attempts: Attempts<'a>,
    /// The batch in flight, and requests to other runners.
    calls: Vec<LocalBoxFuture<'a, Event>>,
    inbox: Option<&'a Inbox>,
    /// With the last version of it that the run has seen.
    meter: (&'a Meter, u64),
    timer: Option<(Instant, LocalBoxFuture<'static, ()>)>,
}

impl<'a> Waiting<'a> {
    pub fn new(
        database: &'a DatabaseContext,
        inbox: Option<&'a Inbox>,
        meter: &'a Meter,
        works_until: Instant,
    ) -> Self {
        Self {
            database,
            attempts: Attempts::new(database, works_until),
            calls: Vec::new(),
            inbox,
            meter: (meter, meter.version()),
            timer: None,
        }
    }

    pub fn add(&mut self, call: LocalBoxFuture<'a, Event>) {
        self.calls.push(call);
    }

    /// The timer is replaced only to ring sooner, since ringing early costs just a turn of the loop.
    pub fn set_timer(&mut self, moment: Instant) {
        if self.timer.as_ref().is_none_or(|(rings_at, _)| moment < *rings_at) {
            let runtime = &self.database.runtime;
            self.timer = Some((moment, runtime.sleep((moment - runtime.now()).max(1))));
        }
    }

    /// Adds what has happened, which is nothing if only the timer has rung or the meter has changed.
    pub fn poll(&mut self, context: &mut Context, events: &mut Vec<Event>) -> Poll<()> {
        if !self.attempts.is_empty() {
            self.attempts.poll(context, events);
        }
        Caller::Run.during(|| {
            self.calls.retain_mut(|call| call.poll_unpin(context).map(|event| events.push(event)).is_pending())
        });
        if let Some(inbox) = self.inbox {
            inbox.waker.register(context.waker());
            events.extend(inbox.request.take().map(Event::Asked));
        }
        let (meter, seen) = &mut self.meter;
        let is_unchanged = meter.poll_change(*seen, context).map(|version| *seen = version).is_pending();
        if events.is_empty()
            && is_unchanged
            && self.timer.take_if(|(_, timer)| timer.poll_unpin(context).is_ready()).is_none()
        {
            return Poll::Pending;
        }
        Poll::Ready(())
    }
}
