//! Makes each invocation of a storm, and opens its record.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use d1q::{Plan, Queue, Report, db::Database};
use serde_json::Value as Json;

use crate::{
    record::RunRecord,
    subrequests::{Binding, Subrequests},
    support::{Deployment, Host, Namespace, OnEnd, Worker},
    witness::Witness,
    workloads::Workload,
};

/// The variables that change from run to run.
#[derive(Clone, Copy, Debug)]
pub struct Variables {
    pub plan: Plan,
    pub concurrency: usize,
    pub run_ms: u64,
    pub poll_ms: u64,
}

pub struct Invoker {
    pub deployment: Rc<Deployment>,
    pub witness: Rc<Witness>,
    pub workloads: Vec<Rc<dyn Workload>>,
    /// As they were last deployed.
    pub variables: Cell<Option<Variables>>,
    /// The run of each of the namespace's alarms, in order.
    pub alarm_runs: RefCell<Vec<usize>>,
}

impl Invoker {
    pub fn begin(
        &self,
        host: Rc<Host>,
        is_wake: bool,
        runner: Option<&str>,
        runners: Option<&Rc<Namespace>>,
    ) -> (Queue, Life) {
        let (id, witness, variables) = (host.id, self.witness.clone(), self.variables.get().unwrap());
        let Variables { plan, concurrency, run_ms, poll_ms } = variables;
        let skew_ms = host.skew_ms.get();
        witness.tell(|| format!("run {id} begins: {variables:?}, wake {is_wake}, runner {runner:?}, skew {skew_ms}"));
        let (fresh, runner) = (RunRecord::new(witness.record().now), runner.map(Into::into));
        let subrequests = Subrequests::new(plan);
        let run = RunRecord {
            plan,
            is_wake,
            runner,
            concurrency,
            run_ms,
            poll_ms,
            subrequests: subrequests.clone(),
            ..fresh
        };
        witness.record().runs.insert(id, run);
        witness.record().count("runs");
        let database = Rc::new(Binding {
            subrequests: subrequests.clone(),
            database: host.clone(),
            clock: witness.executor.clock.clone(),
        });
        let (mut queue, life) = (self.queue_through(database, host), Life { witness, run: id });
        if let Some(runners) = runners {
            queue = runners.bind(queue, move || subrequests.count(1, 0));
        }
        (queue, life)
    }

    fn queue_through(&self, database: Rc<dyn Database>, host: Rc<Host>) -> Queue {
        let id = host.id;
        let register = |queue, workload: &Rc<dyn Workload>| workload.register(queue, &self.witness, id);
        self.workloads.iter().fold(self.deployment.queue_through(database, host), register)
    }
}

impl Worker for Rc<Invoker> {
    fn for_request(&self) -> Queue {
        let host = self.deployment.host();
        self.queue_through(host.clone(), host)
    }

    /// It is recorded as a run, so that its reads meet the same faults.
    fn for_dispatchers_alarm(&self) -> (Queue, OnEnd) {
        let (host, witness) = (self.deployment.host(), self.witness.clone());
        let run = RunRecord::new(witness.record().now);
        witness.record().runs.insert(host.id, run);
        witness.record().count("rounds of dispatchers");
        let life = Life { witness, run: host.id };
        (self.queue_through(host.clone(), host), Box::new(move |_| drop(life)))
    }

    fn for_alarm(&self, runner: &str, namespace: &Rc<Namespace>) -> (Queue, OnEnd) {
        let host = self.deployment.host();
        self.alarm_runs.borrow_mut().push(host.id);
        self.witness.record().count("runs by runners");
        let (queue, life) = self.begin(host.clone(), false, Some(runner), Some(namespace));
        (queue, Box::new(move |result| life.end_alarm(result, &host)))
    }
}

/// An alarm returns nothing, so its counts come from its log line.
fn logged_report(host: &Host) -> Report {
    let line: Json = serde_json::from_str(&host.last_line.borrow()).unwrap();
    let mut report = Report::default();
    [report.succeeded, report.retried, report.continued, report.failed, report.unknown, report.expired] =
        ["succeeded", "retried", "continued", "failed", "unknown", "expired"].map(|name| line[name].as_u64().unwrap());
    report
}

/// Records the end of a run, however it comes.
pub struct Life {
    pub witness: Rc<Witness>,
    pub run: usize,
}

impl Life {
    pub fn end(self, result: &Result<Report, d1q::Error>) {
        // A tick or a wake that a runner has taken makes no run, even if it has checked the schema.
        let is_runner = self.witness.record().runs[&self.run].runner.is_some();
        if is_runner || !result.as_ref().is_ok_and(|report| report.calls == 0) {
            self.witness.returned(self.run, result);
        }
    }

    /// A runner that is held makes no run.
    fn end_alarm(self, result: Result<(), d1q::Error>, host: &Host) {
        if result.is_err() || !host.last_line.borrow().is_empty() {
            self.end(&result.map(|()| logged_report(host)));
        }
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        self.witness.record().run_mut(self.run).is_alive = false;
    }
}
