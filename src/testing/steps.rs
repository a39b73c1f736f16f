//! Stands in for the run and the database, so that a test can run a handler's steps through the real replay.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    future::{pending, poll_fn},
    rc::Rc,
    task::Poll,
};

use futures::{FutureExt, future::LocalBoxFuture};
use serde_json::Value as Json;

use super::{Child, Commit};
use crate::{
    Failure, Level, Outcomes, Runtime, Statement,
    driver::steps::{Steps, Supervisor},
    engine::{
        Exit,
        replay::{StepDefaults, step_error},
    },
    model::{
        Claimed, Outcome,
        step::{Answer, Sort, StepCommit, StepReply, StepRequest, StepState, StepWrite, StoredStep},
    },
};

/// A step that a [`TestJob`](super::TestJob) has begun.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TestStep {
    /// Its name.
    pub name: String,
    /// How often its work ran, or its child was called.
    pub attempts: u32,
    /// Its value, its event's payload or its child's result.
    pub value: Option<Json>,
    /// Its last error, unless it has succeeded.
    pub error: Option<String>,
    /// What would commit with it.
    pub effects: Vec<Statement>,
    /// The jobs that it would enqueue or call.
    pub children: Vec<Child>,
}

/// The steps of a [`TestJob`](super::TestJob).
#[derive(Clone, Debug, Default)]
pub struct StepLog(Rc<RefCell<BTreeMap<u32, Row>>>);

impl StepLog {
    /// In the order in which they ended, or began to wait.
    pub fn all(&self) -> Vec<TestStep> {
        self.0.borrow().values().map(|row| row.shown.clone()).collect()
    }
}

/// Gives a child's result, or the error with which it fails. `None` is a child that never ends.
pub(super) type Children = Box<dyn Fn(&Child) -> Option<Result<Json, String>>>;

/// What a test has in store for a job's waits.
#[derive(Default)]
pub(super) struct Supplies {
    /// Types and payloads. One that has been taken is `None`.
    pub events: Vec<Option<(String, String)>>,
    pub children: Vec<Children>,
    pub log: StepLog,
    pub clock: Rc<StepClock>,
}

impl std::fmt::Debug for Supplies {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.events.fmt(formatter)
    }
}

#[derive(Debug)]
struct Row {
    written: StepWrite,
    wakes_at: Option<u64>,
    event_type: Option<String>,
    child_outcome: Option<Result<Json, String>>,
    shown: TestStep,
}

impl Supplies {
    pub fn steps_of(&self, job: Claimed) -> Steps {
        // With no timeout, a handler that is silent is taken at once to be waiting.
        let defaults =
            StepDefaults { timeout_ms: 0, backoff_ms: 1000, database_only: false, most_children: usize::MAX };
        Steps::new(job, defaults, self.clock.clone(), Default::default())
    }

    /// Runs `handler` to its end. Whenever its job would wait, time skips ahead.
    pub async fn run(mut self, steps: Steps, handler: LocalBoxFuture<'_, Outcomes>) -> Outcome {
        let mut supervisor = Supervisor::new(steps, handler);
        let mut has_looked = false;
        poll_fn(|context| {
            loop {
                let (polled, requests) = (supervisor.poll(context), supervisor.take_requests());
                match polled {
                    Poll::Ready(Exit::Finished(outcomes)) => {
                        return Poll::Ready(outcomes.into_each(1).pop().unwrap_or(Ok(Default::default())));
                    }
                    Poll::Ready(Exit::Parked(..)) if has_looked && !self.skip_ahead() => {
                        return Poll::Ready(Err(self.stuck()));
                    }
                    Poll::Ready(Exit::Parked(..)) => {
                        has_looked = true;
                        supervisor.look_again();
                    }
                    Poll::Pending if requests.is_empty() => return Poll::Pending,
                    Poll::Pending => {}
                }
                for request in requests {
                    match request {
                        StepRequest::Permit { step, .. } => {
                            supervisor.reply(StepReply::Permitted { step, timeout_ms: 0 })
                        }
                        StepRequest::Commit(commit) => {
                            has_looked &= commit.batch.writes.is_empty();
                            supervisor.reply(
                                self.commit(commit, &supervisor).map_or_else(StepReply::Refused, StepReply::Committed),
                            );
                        }
                        StepRequest::Began(_) | StepRequest::Ended(_) => {}
                    }
                }
            }
        })
        .await
    }

    fn commit(&mut self, commit: StepCommit, supervisor: &Supervisor) -> Result<Vec<StoredStep>, Failure> {
        let work = commit.work.into_iter().map(|(key, done)| Ok((key, Commit::try_from(done)?)));
        let mut work = work.collect::<Result<BTreeMap<_, _>, Failure>>()?;
        for write in commit.batch.writes {
            let work = work.remove(&supervisor.key_of(&write.name, write.nth));
            self.write(write, work);
        }
        let rows = self.log.0.borrow();
        Ok(commit.batch.reads.into_iter().flat_map(|seqs| rows.range(seqs)).map(|(_, row)| self.read(row)).collect())
    }

    fn write(&mut self, written: StepWrite, work: Option<Commit>) {
        let mut rows = self.log.0.borrow_mut();
        let old = written.old_seq.and_then(|seq| rows.remove(&seq));
        let (event_type, mut child_outcome, mut shown) =
            old.map(|row| (row.event_type, row.child_outcome, row.shown)).unwrap_or_default();
        if let Some(Commit { effects, children, .. }) = work {
            let called = children.first().filter(|_| written.sort == Sort::Call);
            child_outcome = called.and_then(|child| self.children.iter().find_map(|answer| answer(child)));
            (shown.effects, shown.children) = (effects, children);
        }
        let event = written.event_id.and_then(|id| self.events.get_mut(usize::try_from(id).ok()?)?.take());
        let json = event.map(|(_, payload)| payload).or_else(|| written.value.clone());
        let result =
            || child_outcome.clone()?.ok().filter(|result| written.state == StepState::Succeeded && !result.is_null());
        shown.value = json.and_then(|json| serde_json::from_str(&json).ok()).or_else(result);
        (shown.name, shown.attempts, shown.error) = (written.name.clone(), written.attempts, written.error.clone());
        let wakes_at = written.wakes_in_ms.map(|ms| self.clock.now_ms().saturating_add(ms));
        let wakes_at = wakes_at.or(written.wakes_at.map(|moment| moment.try_into().unwrap_or(0)));
        let event_type = written.event_type.clone().or(event_type);
        rows.insert(written.seq, Row { written, wakes_at, event_type, child_outcome, shown });
    }

    fn read(&self, Row { written, wakes_at, event_type, child_outcome, shown }: &Row) -> StoredStep {
        let answer = |event_id, error| Answer { event_id, came_in_ms: -1, bytes: 0, error };
        let is_wanted = |event: &Option<(String, String)>| {
            event
                .as_ref()
                .zip(event_type.as_ref())
                .is_some_and(|((given, _), wanted)| given.eq_ignore_ascii_case(wanted))
        };
        let of_event = self.events.iter().position(is_wanted).map(|id| answer(id.try_into().ok(), None));
        let failure =
            |outcome: &Result<Json, String>| outcome.as_ref().err().map(|error| format!("its child failed: {error}"));
        let StepWrite { seq, nth, sort, state, attempts, .. } = *written;
        StoredStep {
            seq,
            name: written.name.clone(),
            nth,
            sort,
            state,
            attempts,
            error: written.error.clone(),
            wakes_in_ms: wakes_at.map(|moment| moment.cast_signed().saturating_sub_unsigned(self.clock.now_ms())),
            answer: of_event.or_else(|| child_outcome.as_ref().map(|outcome| answer(None, failure(outcome)))),
            value: shown.value.as_ref().map(Json::to_string),
        }
    }

    /// Moves the clock to the next moment at which a wait ends, if there is one.
    fn skip_ahead(&self) -> bool {
        let rows = self.log.0.borrow();
        let next = rows.values().filter_map(|row| row.wakes_at).filter(|moment| *moment > self.clock.now_ms()).min();
        next.inspect(|moment| self.clock.0.set(*moment)).is_some()
    }

    fn stuck(&self) -> Failure {
        let rows = self.log.0.borrow();
        let open = rows.values().rev().find(|row| row.written.state == StepState::Waiting);
        let name = open.map_or("", |row| &row.written.name);
        Failure::Fatal(step_error(name, "it would wait for ever: give the test its event, or its child's result"))
    }
}

/// It moves only when the job would wait, so no sleep or timeout overtakes a step that is at work.
#[derive(Default)]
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
