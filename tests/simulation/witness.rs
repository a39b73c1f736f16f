//! Keeps the record, and shows each event to the checkers.

use std::{
    cell::{RefCell, RefMut},
    rc::Rc,
};

use d1q::{Error, Job, Report};

use crate::{
    checkers::{self, Checker},
    invocation,
    record::{Attempt, Ending, Event, Record, Role, Setup},
    requests::Refusal,
    sightings,
    state::{JobRow, State},
    story,
    support::{Call, Clock, Executor, START_MS, Sqlite, die},
    undos::{Owner, Undoes},
};

pub struct Witness {
    pub sqlite: Rc<Sqlite>,
    pub executor: Rc<Executor>,
    clock: Rc<Clock>,
    record: RefCell<Record>,
    checkers: RefCell<Vec<(&'static str, Checker)>>,
    /// The first one, since those after it may only be its echoes.
    pub violation: RefCell<Option<String>>,
    pub story: Option<RefCell<Vec<String>>>,
}

impl Witness {
    pub fn new(sqlite: Rc<Sqlite>, executor: Rc<Executor>, setup: Setup, tells_story: bool) -> Rc<Self> {
        let (record, checkers) = (Record::new(setup).into(), checkers::all().into());
        Rc::new(Self {
            sqlite,
            clock: executor.clock.clone(),
            executor,
            record,
            checkers,
            violation: None.into(),
            story: tells_story.then(RefCell::default),
        })
    }

    pub fn record(&self) -> RefMut<'_, Record> {
        let mut record = self.record.borrow_mut();
        record.now = self.clock.now();
        record
    }

    pub fn tell(&self, line: impl FnOnce() -> String) {
        if let (Some(story), None) = (&self.story, &*self.violation.borrow()) {
            story.borrow_mut().push(format!("{:>8}  {}", self.clock.now() - START_MS, line()));
        }
    }

    pub fn check(&self, event: &Event) {
        let record = self.record();
        for (name, checker) in self.checkers.borrow_mut().iter_mut() {
            if let Err(problem) = checker(event, &record) {
                self.violation
                    .borrow_mut()
                    .get_or_insert(format!("[{name}] at {} ms, {problem}", record.now - START_MS));
            }
        }
    }

    /// Reads the database again after a write, and gives the state before it.
    pub fn reread(&self, run: Option<usize>, writer: impl FnOnce() -> String) -> State {
        let mut record = self.record();
        let after = record.state.next(&self.sqlite, run, record.now, record.setup.has_steps);
        self.tell(|| format!("{}: {}", writer(), story::changes(&record.state, &after)));
        std::mem::replace(&mut record.state, after)
    }

    pub fn landed(&self, call: &Call) {
        let before = self.reread(Some(call.host), || format!("run {}'s call {} lands", call.host, call.number));
        self.note_cancelled_children(&before);
        self.check(&Event::Landed { run: call.host, call: call.number, before: &before });

        let mut record = self.record();
        if record.state.has_moved_from(&before) {
            record.state.last_write.insert(call.host, call.number);
            let run = record.run_mut(call.host);
            run.failing_since.take_if(|_| !run.unheard.contains(&call.number));
        }
        let mut counted: Vec<_> =
            record.state.settled_since(&before).map(|(_, old, job)| ending_name(old, job)).collect();
        let reclaims = record
            .state
            .claimed_since(&before)
            .filter(|(id, _)| before.claims.get(id).is_some_and(|old| old.run() != Some(call.host)));
        counted.extend(reclaims.map(|_| "jobs reclaimed"));
        counted.extend(record.state.steps_newly("succeeded", &before).map(|(.., step)| match step.sort.as_str() {
            "event" if step.value.is_some() => "steps that took an event",
            "call" => "steps that got a child's result",
            "race" => "sagas: races decided",
            _ => "steps that worked, slept or timed out",
        }));
        let claims = record.state.claimed_since(&before).filter(|_| record.state.has_directory);
        counted.extend(claims.map(|_| "directory: jobs claimed once it was built"));
        counted.extend((record.state.has_directory && !before.has_directory).then_some("directory: times built"));
        counted.extend(sightings::of_sagas(&record.state, &before));
        counted.into_iter().for_each(|what| record.count(what));
    }

    /// To the run that holds such a job, it is as if a user had cancelled it.
    fn note_cancelled_children(&self, before: &State) {
        let Record { state, touched_at, now, .. } = &mut *self.record();
        let was_cancelled =
            |id, job: &JobRow| before.jobs.get(id).is_some_and(|old| job.was_cancelled_for_its_parent(old));
        touched_at.extend(state.jobs.iter().filter(|(id, job)| was_cancelled(*id, job)).map(|(id, _)| (*id, *now)));
    }

    pub fn returned(&self, run: usize, result: &Result<Report, Error>) {
        self.tell(|| format!("run {run} returns {result:?}"));
        self.record().run_mut(run).has_returned = result.is_ok();
        self.check(&Event::Returned { run, result });
        self.record().count(match result {
            Ok(_) => "runs that ended well",
            Err(Error::Restored) => "runs ended by a restore",
            Err(Error::UnknownWrite { .. }) => "runs ended by an unknown write",
            Err(_) => "runs ended by another error",
        });
    }

    /// Every handler calls this first, and keeps the answer until it is done.
    pub fn started<P>(self: &Rc<Self>, run: usize, job: &Job<P>, works_outside: bool, role: Role) -> Started {
        let mut record = self.record();
        let claim = record.state.claims.get(&job.id()).filter(|claim| claim.token == job.claim_token());
        let has_script = job.raw_payload().contains("\"script\"");
        let attempt = Attempt {
            number: record.attempts.len(),
            role,
            run,
            job: job.id(),
            key: job.idempotency_key().into(),
            token: job.claim_token(),
            payload: job.raw_payload().into(),
            queue: job.queue().into(),
            pages_done: job.checkpoint().unwrap().unwrap_or(0),
            claim: claim.and_then(|claim| claim.holder.clone()).filter(|holder| holder.run == run),
            restores_before: record.restores,
            rewinds_before: record.rewinds(),
            went_back: record.state.rewinds_of(job.id()),
            has_script,
            undoes: job.undoes().ok().map(|it| Undoes {
                job: Owner { id: it.job.id },
                value: it.value().unwrap(),
                key: it.key,
            }),
            started_at: record.now,
            is_unrepeatable: works_outside && job.max_attempts() == 1 && role != Role::OnFailure && !has_script,
            tab: if let Role::Joins(first) = role { record.attempts[first].tab.clone() } else { Rc::default() },
            ending: Ending::Running,
            lingers_until: 0,
        };
        record.attempts.push(attempt.clone());
        record.count("attempts started");
        drop(record);
        self.tell(|| format!("run {run} starts job {} as attempt {} ({role:?})", attempt.job, attempt.number));
        self.check(&Event::Started(&attempt));
        let deadline = attempt.started_at + job.time_left().as_millis() as u64;
        Started { witness: self.clone(), number: attempt.number, deadline, returns_at: 0, ending: None }
    }
}

fn ending_name(old: &JobRow, job: &JobRow) -> &'static str {
    match job.progress.state.as_str() {
        "succeeded" => "jobs succeeded",
        _ if job.pending_end.is_some() => "ends put off for onFailure",
        _ if job.has_expired() => "jobs expired",
        _ if job.was_given_up() => "jobs given up",
        "failed" => "jobs failed",
        "unknown" => "jobs ended unknown",
        _ if job.progress.checkpoint != old.progress.checkpoint => "checkpoints committed",
        _ if job.has_script && job.history == old.history => "jobs put to sleep or handed back between steps",
        _ => "jobs retried",
    }
}

/// An attempt in progress. Dropping it records how it ended.
pub struct Started {
    witness: Rc<Witness>,
    pub number: usize,
    deadline: u64,
    returns_at: u64,
    ending: Option<Ending>,
}

impl Started {
    /// Goes on for `ms` from now, even if it is stopped.
    pub fn ignore_stop<P>(&mut self, job: &Job<P>, ms: u64) {
        self.returns_at = self.witness.clock.now() + ms;
        job.keep_slot_until(self.witness.clock.sleep(ms));
    }

    pub fn end(mut self, ending: Ending) {
        self.ending = Some(ending);
    }

    pub fn kill_run(self) -> ! {
        self.witness.record().count("faults: runs killed by a job");
        self.end(Ending::KilledItsRun);
        die()
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let timed_out = self.witness.clock.now() >= self.deadline;
        let ending = self.ending.take().unwrap_or(Ending::Stopped { timed_out });
        self.witness.tell(|| format!("attempt {} ends: {ending:?}", self.number));
        let mut record = self.witness.record();
        match record.refusal_of(&record.attempts[self.number]) {
            Some(Refusal::Short) => record.count("attempts that ran short"),
            Some(Refusal::Greedy) => record.count("attempts that were greedy"),
            None => {}
        }
        record.attempts[self.number].ending = ending.clone();
        if let Ending::Stopped { .. } = ending {
            let (now, works_until) = (record.now, record.runs[&record.attempts[self.number].run].works_until());
            let attempt = &mut record.attempts[self.number];
            attempt.lingers_until = invocation::counted_until(now, self.returns_at, works_until);
            let attempt = attempt.clone();
            record.count(if attempt.lingers_until > now { "attempts stopped in vain" } else { "attempts stopped" });
            drop(record);
            self.witness.check(&Event::Stopped(&attempt));
        }
    }
}
