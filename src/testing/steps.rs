//! Stands in for the run, so that a test can take a handler's steps through the real replay.
//!
//! Once a step has ended and the handler has shown what it does next, the job is handed back and replayed.

use std::{
    cell::Cell,
    collections::BTreeSet,
    future::{pending, poll_fn},
    rc::Rc,
    task::{Context, Poll},
};

use futures::{FutureExt, future::LocalBoxFuture};

use super::tables::Tables;
use crate::{
    Failure, Level, Outcomes, Runtime,
    driver::steps::{Steps, Supervisor},
    engine::{
        Exit,
        replay::{Counts, StepDefaults},
    },
    model::{
        Backoff, Claimed, Outcome,
        step::{Afterwards, Journal, StepCommit, StepId, StepName, StepReply, StepRequest, StepState, StoredStep},
    },
};

/// A replay takes as long as all the steps before it, so after so many a job is replayed only at its end.
const MOST_REPLAYS: u32 = 100;
const CURE: &str = "The code between steps must begin the same steps each time, so put what can change inside a step, \
    and take only its value out";
const STUCK: &str = "it would wait for ever: give the test its event, or its child's result";

#[derive(Debug, Default)]
pub(super) struct TestRun {
    pub tables: Tables,
    pub clock: Rc<StepClock>,
    replays: u32,
    /// The steps that the handler had begun when it was last stopped.
    begun: Counts,
    /// It had then got to its end.
    has_returned: bool,
}

/// One pass through the handler.
struct Pass<'a> {
    supervisor: Supervisor<'a>,
    at_work: BTreeSet<StepId>,
    has_ended_step: bool,
    /// Its waits have been read since anything was written.
    has_reread: bool,
}

impl TestRun {
    pub fn journal(&self) -> Option<Journal> {
        self.tables.journal()
    }

    pub fn steps_of(&self, job: Claimed) -> Steps {
        // The clock stands still, so a handler that is silent must be taken at once to be waiting.
        let defaults = StepDefaults {
            timeout_ms: u64::MAX,
            longest_silence_ms: 0,
            backoff: Backoff::doubling(1000),
            database_only: false,
            most_children: usize::MAX,
            may_rest: false,
        };
        Steps::new(job, defaults, self.clock.clone(), Default::default(), Default::default())
    }

    /// Gives the job's outcome, or `None` if it is to be replayed. Whenever the job would wait, time skips ahead.
    pub async fn pass(&mut self, steps: Steps, handler: LocalBoxFuture<'_, Outcomes>) -> Option<Outcome> {
        let supervisor = Supervisor::new(steps, handler);
        let mut pass = Pass { supervisor, at_work: BTreeSet::new(), has_ended_step: false, has_reread: false };
        let outcome = poll_fn(|context| self.poll(&mut pass, context)).await;
        if let Some(missing) = pass.supervisor.first_missing(&self.begun) {
            return Some(Err(Failure::Fatal(
                missing.error(&format!("the handler began it, and a replay did not. {CURE}")),
            )));
        }
        let mut counts = pass.supervisor.counts();
        counts.retain(|name, count| self.has_returned && self.begun.get(name) != Some(count));
        if let Some((branch, name)) = counts.into_keys().find(|(branch, _)| branch.path().is_empty()) {
            return Some(Err(Failure::Fatal(
                StepName { branch, name, nth: 0 }.error(&format!("a replay began it, and the handler had not. {CURE}")),
            )));
        }
        self.has_returned = outcome.is_some();
        (self.begun, self.replays) = (pass.supervisor.counts(), self.replays.saturating_add(1));
        outcome.filter(|outcome| outcome.is_err() || !pass.has_ended_step)
    }

    fn poll(&mut self, pass: &mut Pass, context: &mut Context) -> Poll<Option<Outcome>> {
        loop {
            let (polled, requests) = (pass.supervisor.poll(context), pass.supervisor.take_requests());
            match polled {
                Poll::Ready(Exit::Finished(outcomes)) => {
                    return Poll::Ready(Some(outcomes.into_each(1).pop().unwrap_or(Ok(Default::default()))));
                }
                Poll::Ready(Exit::Parked(commit, Afterwards::HandBack)) => {
                    return Poll::Ready(self.commit(commit, pass).err().map(Err));
                }
                Poll::Ready(Exit::Parked(..)) if pass.has_reread && !self.skip_ahead() => {
                    let error = self.tables.last_wait().map_or_else(|| STUCK.into(), |name| name.error(STUCK));
                    return Poll::Ready(Some(Err(Failure::Fatal(error))));
                }
                Poll::Ready(Exit::Parked(..)) => {
                    pass.has_reread = true;
                    pass.supervisor.reread_waits();
                }
                Poll::Pending if requests.is_empty() => return Poll::Pending,
                Poll::Pending => {}
            }
            self.serve(requests, pass);
        }
    }

    fn serve(&mut self, requests: Vec<StepRequest>, pass: &mut Pass) {
        let replays = pass.has_ended_step
            && pass.at_work.is_empty()
            && self.replays < MOST_REPLAYS
            && pass.supervisor.first_missing(&self.begun).is_none();
        for request in requests {
            match request {
                StepRequest::Permit { .. } if replays => {}
                StepRequest::Permit { step, .. } => {
                    pass.at_work.insert(step);
                    pass.supervisor.reply(StepReply::Permitted { step, timeout_ms: 0 });
                }
                StepRequest::Commit(commit) => {
                    let reply = self.commit(commit, pass).map_or_else(StepReply::Refused, StepReply::Committed);
                    pass.supervisor.reply(reply);
                }
                StepRequest::Ended(step) => drop(pass.at_work.remove(&step)),
                StepRequest::Began(_) | StepRequest::Rest => {}
            }
        }
        if replays {
            pass.supervisor.reply(StepReply::Leave);
        }
    }

    fn commit(&mut self, mut commit: StepCommit, pass: &mut Pass) -> Result<Vec<StoredStep>, Failure> {
        // The row of a step in doubt is only for an operator.
        commit.batch.writes.retain(|write| write.state != StepState::Reopened);
        let writes = &commit.batch.writes;
        pass.has_reread &= writes.is_empty();
        pass.has_ended_step |=
            writes.iter().any(|write| matches!(write.state, StepState::Succeeded | StepState::Failed));
        self.tables.commit(commit, |name| pass.supervisor.key_of(name), self.clock.now_ms())
    }

    /// Moves the clock to the next moment at which a wait ends, if there is one.
    fn skip_ahead(&self) -> bool {
        self.tables.next_wake(self.clock.now_ms()).inspect(|moment| self.clock.0.set(*moment)).is_some()
    }
}

/// It moves only when the job would wait, so no sleep or timeout overtakes a step that is at work.
#[derive(Debug, Default)]
pub(super) struct StepClock(pub Cell<u64>);

impl Runtime for StepClock {
    fn now_ms(&self) -> u64 {
        self.0.get()
    }

    fn sleep(&self, _: u64) -> LocalBoxFuture<'static, ()> {
        pending().boxed_local()
    }

    fn random(&self) -> u64 {
        0
    }

    fn log(&self, _: Level, _: &str) {}
}
