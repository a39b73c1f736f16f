//! All that a run can be waiting for.

use std::task::{Context, Poll};

use futures::{FutureExt, future::LocalBoxFuture};

use super::{DatabaseContext, attempts::Attempts, fleet::Mailbox, isolate::MemoryAccount};
use crate::{
    db::Reply,
    engine::Event,
    meter::{Caller, Meter},
    model::Instant,
};

/// How soon handlers that wait for memory are tried again. Nothing that objects share may hold a waker.
const MEMORY_POLL_MS: u64 = 10;

pub struct Waiting<'a> {
    database: &'a DatabaseContext,
    pub attempts: Attempts<'a>,
    batch: Option<LocalBoxFuture<'a, Result<Reply, String>>>,
    runner: Option<(&'a Mailbox, &'a MemoryAccount)>,
    /// With the last version of it that the run has seen.
    meter: (&'a Meter, u64),
    timer: Option<(Instant, LocalBoxFuture<'static, ()>)>,
}

impl<'a> Waiting<'a> {
    pub fn new(
        database: &'a DatabaseContext,
        runner: Option<(&'a Mailbox, &'a MemoryAccount)>,
        meter: &'a Meter,
        works_until: Instant,
    ) -> Self {
        Self {
            database,
            attempts: Attempts::new(database, works_until, runner.is_some()),
            batch: None,
            runner,
            meter: (meter, meter.version()),
            timer: None,
        }
    }

    pub fn await_reply(&mut self, batch: LocalBoxFuture<'a, Result<Reply, String>>) {
        self.batch = Some(batch);
    }

    /// The timer is replaced only to ring sooner, since ringing early costs just a turn of the loop.
    pub fn set_timer(&mut self, moment: Instant) {
        let runtime = &self.database.runtime;
        let moment = if self.attempts.are_held() { moment.min(runtime.now() + MEMORY_POLL_MS) } else { moment };
        if self.timer.as_ref().is_none_or(|(rings_at, _)| moment < *rings_at) {
            self.timer = Some((moment, runtime.sleep((moment - runtime.now()).max(1))));
        }
    }

    /// Adds what has happened, which is nothing if only the timer has rung or the meter has changed.
    pub fn poll(&mut self, context: &mut Context, events: &mut Vec<Event>) -> Poll<()> {
        if !self.attempts.is_empty() || self.attempts.are_held() {
            self.attempts.poll(context, events, self.runner.map(|(_, account)| account));
        }
        if let Some(Poll::Ready(answer)) = Caller::Run.during(|| Some(self.batch.as_mut()?.poll_unpin(context))) {
            self.batch = None;
            events.push(Event::Answered(answer));
        }
        if let Some((mailbox, _)) = self.runner {
            mailbox.wake_at_next_order(context);
            mailbox.take_orders(self.database.runtime.now(), events);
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
