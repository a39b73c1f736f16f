//! What the invocations and handlers of a load did, as the simulator saw it.

use std::{cell::RefCell, rc::Rc, time::Duration};

use d1q::{
    Done, Error, Job, Outcome, Statement,
    db::{Database, Reply},
};
use futures::{FutureExt, future::LocalBoxFuture};
use serde::{Deserialize, Serialize};

use super::{
    mix::Mix,
    steps::{self, StepStart},
};
use crate::{
    invocation,
    support::{Clock, Server},
};

pub struct Diary {
    pub mix: Mix,
    pub clock: Rc<Clock>,
    pub invocations: RefCell<Vec<Invocation>>,
    pub starts: RefCell<Vec<Start>>,
    pub steps: RefCell<Vec<StepStart>>,
    /// When each reply came, and how long the database had worked on it.
    pub batches: RefCell<Vec<(u64, f64)>>,
}

#[derive(Debug, Default)]
pub struct Invocation {
    pub is_wake: bool,
    /// The runner whose alarm it is.
    pub runner: Option<String>,
    pub began_at: u64,
    pub ended_at: Option<u64>,
    pub calls: u32,
    pub fetches: u32,
    pub error: Option<Error>,
}

#[derive(Debug)]
pub struct Start {
    pub job: usize,
    pub invocation: usize,
    pub at: u64,
    pub stopped_at: Option<u64>,
    /// Until when its handler goes on.
    pub busy_until: u64,
    /// How many of its run's slots other work had as it began.
    pub slots_taken: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Payload {
    pub job: usize,
}

impl Invocation {
    pub fn works_until(&self) -> u64 {
        self.began_at + invocation::working_ms(self.is_wake)
    }
}

impl Diary {
    /// The handler of every kind.
    pub async fn work(self: Rc<Self>, invocation: usize, job: Job<Payload>) -> Outcome {
        let (number, now) = (job.payload.job, self.clock.now());
        let (work, place) = (&self.mix.jobs[number], self.starts.borrow().len());
        if let Some(stages) = work.stages {
            return steps::work(self, invocation, job, stages).await;
        }
        let kind = &self.mix.kinds[work.kind];
        let ms = if self.starts.borrow().iter().any(|start| start.job == number) { work.ms.1 } else { work.ms.0 };
        let works_until = self.charge(invocation, kind.calls, kind.fetches);
        self.begin(invocation, number, now + ms);

        let (diary, returns_at) = (self.clone(), if kind.is_deaf { now + ms } else { now });
        if kind.is_deaf {
            job.keep_slot_until(self.clock.sleep(ms));
        }
        job.on_stop(move || {
            let (start, now) = (&mut diary.starts.borrow_mut()[place], diary.clock.now());
            start.stopped_at = Some(now);
            start.busy_until = invocation::counted_until(now, returns_at, works_until).max(now);
        });
        job.sleep(Duration::from_millis(ms)).await;
        Ok(Done::new())
    }

    pub fn begin(&self, invocation: usize, job: usize, busy_until: u64) {
        let (at, slots_taken) = (self.clock.now(), self.slots_taken(invocation, job));
        self.starts.borrow_mut().push(Start { job, invocation, at, stopped_at: None, busy_until, slots_taken });
    }

    /// By the other jobs of the run that has `job`. One with steps takes a slot only while a step is at work.
    pub fn slots_taken(&self, invocation: usize, job: usize) -> usize {
        let (now, jobs, steps) = (self.clock.now(), &self.mix.jobs, self.steps.borrow());
        let is_at_work = |(place, other): &(usize, &Start)| {
            other.busy_until > now
                && (other.invocation, jobs[other.job].database) == (invocation, jobs[job].database)
                && other.job != job
                && (jobs[other.job].stages.is_none() || steps.iter().any(|it| it.start == *place && it.ends_at > now))
        };
        self.starts.borrow().iter().enumerate().filter(is_at_work).count()
    }

    /// Gives the end of the invocation's working time.
    pub fn charge(&self, invocation: usize, calls: u32, fetches: u32) -> u64 {
        let invocation = &mut self.invocations.borrow_mut()[invocation];
        invocation.calls += calls;
        invocation.fetches += fetches;
        invocation.works_until()
    }
}

/// One invocation's way to one database.
pub struct Link {
    pub diary: Rc<Diary>,
    pub invocation: usize,
    pub server: Rc<Server>,
}

impl Database for Link {
    fn batch<'a>(&'a self, statements: &'a [Statement]) -> LocalBoxFuture<'a, Result<Reply, String>> {
        self.diary.charge(self.invocation, 1, 0);
        let call = async {
            let reply = self.server.call(self.invocation, statements).await?;
            self.diary.batches.borrow_mut().push((self.diary.clock.now(), reply.duration_ms));
            Ok(reply)
        };
        call.boxed_local()
    }
}
