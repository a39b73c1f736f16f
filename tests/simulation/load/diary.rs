//! What the invocations and handlers of a load did, as the simulator saw it.

use std::{cell::RefCell, rc::Rc};

use d1q::Error;

use super::{
    mix::{KindOfJob, Mix},
    steps::StepStart,
    tenants::Tenancy,
};
use crate::{
    invocation,
    requests::{Refusal, Tab},
    subrequests::Subrequests,
    support::{Clock, Executor},
};

pub struct Diary {
    pub mix: Mix,
    pub clock: Rc<Clock>,
    pub executor: Rc<Executor>,
    pub invocations: RefCell<Vec<Invocation>>,
    pub starts: RefCell<Vec<Start>>,
    pub steps: RefCell<Vec<StepStart>>,
    /// Of each batch that did work: when the database had done with it, and how long that took.
    pub batches: RefCell<Vec<(u64, f64)>>,
    pub tenancy: RefCell<Tenancy>,
}

#[derive(Debug)]
pub struct Invocation {
    pub is_wake: bool,
    /// The runner whose alarm it is.
    pub runner: Option<String>,
    pub began_at: u64,
    pub ended_at: Option<u64>,
    pub subrequests: Rc<Subrequests>,
    pub computing: Computing,
    pub met_the_outage: bool,
    pub error: Option<Error>,
}

/// The CPU time of an invocation's handlers.
#[derive(Debug, Default)]
pub struct Computing {
    pub total_ms: u64,
    pub since_last_call_ms: u64,
    pub most_between_calls_ms: u64,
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
    pub tab: Rc<Tab>,
}

impl Invocation {
    pub fn works_until(&self) -> u64 {
        self.began_at + invocation::working_ms(self.is_wake)
    }

    /// A run that holds no job may give up during an outage. One that does is caught by what becomes of its jobs.
    pub fn unexplained_error(&self) -> Option<&Error> {
        self.error.as_ref().filter(|_| !self.met_the_outage)
    }
}

impl Diary {
    pub fn kind_of(&self, job: usize) -> &KindOfJob {
        &self.mix.kinds[self.mix.jobs[job].kind]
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

    /// The gravest refusal of a request that the start at `place` made, in its steps or not.
    pub fn refusal_of(&self, place: usize) -> Option<Refusal> {
        let of_steps =
            self.steps.borrow().iter().filter(|it| it.start == place).filter_map(|it| it.tab.refusal()).max();
        of_steps.max(self.starts.borrow()[place].tab.refusal())
    }

    /// That of each start of `job` that met one.
    pub fn refusals_of_job(&self, job: usize) -> Vec<Refusal> {
        let starts = self.starts.borrow();
        (0..starts.len()).filter(|place| starts[*place].job == job).filter_map(|place| self.refusal_of(place)).collect()
    }
}
