//! A run: one batch after another settles, renews and claims, while handlers work.

mod attempts;
mod batch;
mod budget;
pub(crate) mod further;
mod held;
mod ledger;
mod outbox;
mod pace;
mod planner;
mod report;
mod schedules;
mod settlement;
mod share;
mod slots;
mod tick;

use std::{future::poll_fn, task::Poll};

use futures::{FutureExt, future::LocalBoxFuture};

use crate::{Error, Queue};
use attempts::Attempts;
pub(crate) use budget::Source;
use ledger::{Ledger, Sent};
use planner::Planner;
pub use report::Report;
use share::Share;
pub(crate) use tick::tick;

/// How a run left its database.
struct Ended {
    report: Report,
    /// Whether there seem to be more jobs that a new budget could start.
    has_backlog: bool,
}

async fn run(queue: &Queue, share: &Share) -> Result<Ended, Error> {
    let ledger = Ledger::new(queue, share);
    let mut planner = Planner::new(queue, share)?;
    let ending = work(queue, &ledger, &mut planner).await;
    let report = planner.report(&ledger);
    report::log_run(&*queue.runtime, &ledger, &report, ending.as_ref().err());
    ending.map(|()| Ended { report, has_backlog: planner.has_backlog() })
}

async fn work(queue: &Queue, ledger: &Ledger<'_>, planner: &mut Planner<'_>) -> Result<(), Error> {
    let now = || queue.runtime.now_ms();
    let mut attempts = Attempts::new(queue);
    let mut alarm = Alarm::default();
    let mut call: Option<LocalBoxFuture<Result<Sent, Error>>> = None;
    while !planner.has_ended() {
        planner.expire(now(), ledger)?;
        attempts.drop_stopped();
        while let Some(job) = planner.next_to_start(now(), ledger) {
            if let Some(finished) = attempts.start(job).await {
                planner.finished(finished, now());
            }
        }
        if call.is_none() {
            call = planner.next_batch(now(), ledger).map(|batch| ledger.send(batch).boxed_local());
        }
        alarm.set(queue, planner.next_deadline(now(), call.is_some()));

        let answer = poll_fn(|context| {
            let any_finished = attempts.poll(context, |finished| planner.finished(finished, now()));
            match call.as_mut().map(|call| call.poll_unpin(context)) {
                Some(Poll::Ready(answer)) => Poll::Ready(Some(answer)),
                _ if any_finished || alarm.has_rung(context) => Poll::Ready(None),
                _ => Poll::Pending,
            }
        });
        if let Some(answer) = answer.await {
            call = None;
            planner.answered(answer?, now())?;
        }
    }
    Ok(())
}

/// The run's one timer. It is replaced only to ring sooner, since ringing early costs just a turn of the loop.
#[derive(Default)]
struct Alarm(Option<(u64, LocalBoxFuture<'static, ()>)>);

impl Alarm {
    fn set(&mut self, queue: &Queue, moment: u64) {
        if self.0.as_ref().is_none_or(|(rings_at, _)| moment < *rings_at) {
            self.0 = Some((moment, queue.runtime.sleep(moment.saturating_sub(queue.runtime.now_ms()).max(1))));
        }
    }

    fn has_rung(&mut self, context: &mut std::task::Context) -> bool {
        self.0.take_if(|(_, timer)| timer.poll_unpin(context).is_ready()).is_some()
    }
}
