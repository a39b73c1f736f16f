//! The handler that follows a script, and records what its steps do and are told.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
    time::Duration,
};

use d1q::{Branch, Done, Failure, Job, NewJob, Outcome, Step, StepAttempt, sql};
use futures::{
    FutureExt,
    future::{LocalBoxFuture, select_all, try_join_all},
};

use super::script::{EVENT_TYPES, Link, Part, Script};
use crate::{
    chaos::network::UNSENDABLE,
    record::{Ending, Event, Writes},
    steps::{Play, StepName, Told, Work, prefix_of},
    witness::{Started, Witness},
    workloads::handler::{Act, INSIDE, Payload, charge, request},
};

struct Player<'a> {
    witness: &'a Rc<Witness>,
    job: &'a Job<Payload>,
    script: &'a Script,
    attempt: usize,
    started: Cell<Option<Started>>,
    works_outside: bool,
    counts: RefCell<BTreeMap<String, u32>>,
}

/// The branch that a part is in, and how the names of its steps begin.
#[derive(Clone, Default)]
struct Scope(Option<Branch>, String);

impl Scope {
    fn within(group: &StepName, key: usize, branch: Branch) -> Self {
        Self(Some(branch), format!("{}\"{key}\"/", prefix_of(group)))
    }
}

/// Notes when a step's work is over, however that comes.
struct Going<'a>(&'a Witness, usize);

impl Drop for Going<'_> {
    fn drop(&mut self) {
        self.0.record().works[self.1].is_going = false;
    }
}

pub async fn play(witness: &Rc<Witness>, job: &Job<Payload>, started: Started, works_outside: bool) -> Outcome {
    let (script, attempt) = (job.payload.script.as_ref().unwrap(), started.number);
    witness.record().plays.insert(attempt, Play::default());
    let (started, counts) = (Some(started).into(), RefCell::default());
    let player = Player { witness, job, script, attempt, started, works_outside, counts };
    let outcome = player.part(&Part::InTurn(script.parts.clone()), String::new(), Scope::default()).await;
    player.end(if outcome.is_ok() { Ending::Done(Writes::default()) } else { Ending::Fatal });
    outcome.map(|()| Done::new().result(&attempt))
}

impl Player<'_> {
    fn end(&self, ending: Ending) {
        self.started.take().unwrap().end(ending);
    }

    /// `path` is its place in the script.
    fn part<'a>(&'a self, part: &'a Part, path: String, scope: Scope) -> LocalBoxFuture<'a, Result<(), Failure>> {
        let play = async move {
            let each = |parts: &'a [Part]| {
                Vec::from_iter(
                    parts
                        .iter()
                        .enumerate()
                        .map(|(place, part)| self.part(part, format!("{path}.{place}"), scope.clone())),
                )
            };
            let outcome = match part {
                Part::InTurn(parts) => {
                    for part in each(parts) {
                        part.await?;
                    }
                    Ok(())
                }
                Part::Together(parts) => try_join_all(each(parts)).await.map(drop),
                Part::Race(parts) => select_all(each(parts)).await.0,
                Part::Catch(part) => self.part(part, path.clone(), scope.clone()).await.or(Ok(())),
                Part::Contest(parts) => self.contest(parts, &path, self.name(part, &path, &scope)).await,
                Part::Map(parts, concurrency) => {
                    let (name, step) = self.name(part, &path, &scope);
                    let each =
                        |(key, part), it| self.part(part, format!("{path}.{key}"), Scope::within(&name, key, it));
                    step.concurrency(*concurrency).map(parts.iter().enumerate(), |(key, _)| *key, each).await.map(drop)
                }
                step => self.step(step, &path, &scope).await,
            };
            self.witness.record().go_past(self.attempt, &path);
            outcome
        };
        play.boxed_local()
    }

    async fn contest(&self, parts: &[Part], path: &str, (name, step): (StepName, Step)) -> Result<(), Failure> {
        let mut race = step.race();
        for (key, part) in parts.iter().enumerate() {
            let name = &name;
            let run = move |it| self.part(part, format!("{path}.{key}"), Scope::within(name, key, it)).map(Ok);
            race = race.branch(key.to_string(), run);
        }
        let won = race.await?;
        self.tell(Told { path: path.into(), name, result: Ok(won.winner.parse().ok()) });
        won.value
    }

    async fn step(&self, part: &Part, path: &str, scope: &Scope) -> Result<(), Failure> {
        let (name, step) = self.name(part, path, scope);
        self.witness.record().plays.get_mut(&self.attempt).unwrap().awaited.insert(path.into(), name.clone());
        let result = match *part {
            Part::Work { tries, undo, .. } => {
                let work = |attempt| self.work(&name, path, attempt, part);
                let undo = undo.map(|(act, ms)| NewJob::new(self.job.kind(), &Payload::new(act, ms)).max_attempts(2));
                let step = undo.into_iter().fold(step, Step::undo);
                step.max_attempts(tries).commit(work).await.map(Some)
            }
            Part::Sleep(ms) => step.sleep(Duration::from_millis(ms)).await.map(|()| None),
            Part::Event { event_type, timeout_ms } => {
                let step = step.event_type(EVENT_TYPES[event_type]);
                timeout_ms.map(Duration::from_millis).into_iter().fold(step, Step::timeout).wait_for_event().await
            }
            Part::Call(ref parts, ref link) => {
                let payload = Payload::of_script(Script { parts: parts.clone(), ..self.script.clone() });
                let payload = Payload { requests: self.job.payload.requests, ..payload };
                let child = NewJob::new(self.job.kind(), &payload).max_attempts(2);
                let child = match link {
                    Some(Link::Line(key)) => child.serial_key(key),
                    Some(Link::Member(key)) => child.group_key(key),
                    Some(Link::After(key)) => child.after_group(key),
                    None => child,
                };
                step.call(child).await.map(Some)
            }
            _ => unreachable!(),
        };
        self.tell(Told { path: path.into(), name, result: result.clone().map_err(|error| format!("{error:?}")) });
        result.map(drop)
    }

    fn tell(&self, told: Told) {
        self.witness.tell(|| format!("attempt {} is {told:?}", self.attempt));
        self.witness.record().plays.get_mut(&self.attempt).unwrap().told.push(told.clone());
        self.witness.check(&Event::Told { attempt: self.attempt, told: &told });
    }

    fn name(&self, part: &Part, path: &str, Scope(branch, prefix): &Scope) -> (StepName, Step) {
        let sort = match part {
            Part::Work { .. } => "work",
            Part::Sleep(_) => "sleep",
            Part::Event { .. } => "event",
            Part::Contest(_) => "race",
            Part::Map(..) => "map",
            _ => "call",
        };
        let name = if self.script.shares_names { sort.into() } else { format!("{sort}{path}") };
        let step = branch.as_ref().map_or_else(|| self.job.step(&name), |branch| branch.step(&name));
        let name = format!("{prefix}{name}");
        let nth = *self.counts.borrow_mut().entry(name.clone()).and_modify(|nth| *nth += 1).or_default();
        ((name, nth), step)
    }

    async fn work(&self, name: &StepName, path: &str, step: StepAttempt, part: &Part) -> Outcome {
        let Part::Work { act, ms, tries, undo } = *part else { unreachable!() };
        let number = self.begin_work(name, path, step.key, act, self.works_outside && tries == 1, undo.is_some());
        let _going = Going(self.witness, number);
        let tab = self.witness.record().works[number].tab.clone();
        request(self.witness, self.job, self.attempt, Some(tab)).await?;
        if ms > 0 {
            self.job.sleep(Duration::from_millis(ms)).await;
        }
        let (plain, error) = (Done::new().result(&number), format!("work {number} says so"));
        let done = plain.clone().with(sql("INSERT INTO step_effects VALUES (?)").bind(number));
        let outcome = match act {
            Act::Hang => std::future::pending().await,
            Act::KillRun => self.started.take().unwrap().kill_run(),
            Act::Succeed => Ok(plain),
            Act::EnqueueChild => {
                let child = Payload::of_script(Script { parts: Vec::new(), shares_names: false });
                Ok(done.enqueue(NewJob::new(INSIDE, &Payload { parent: Some(number.to_string()), ..child })))
            }
            Act::BadSql => Ok(done.with(sql("DELETE FROM overloaded"))),
            Act::Unsendable => Ok(done.with(sql(UNSENDABLE))),
            Act::RetryOnce if step.attempt == 1 => Err(Failure::retry_after(Duration::ZERO, error)),
            Act::RetryAlways => Err(Failure::retry(error)),
            Act::Fail => Err(Failure::fatal(error)),
            Act::AdmitUnknown => Err(Failure::unknown(error)),
            _ => Ok(done),
        };
        self.witness.record().works[number].has_ended = true;
        outcome
    }

    fn begin_work(
        &self,
        name: &StepName,
        path: &str,
        key: String,
        act: Act,
        runs_only_once: bool,
        has_undo: bool,
    ) -> usize {
        let (mut record, attempt) = (self.witness.record(), self.attempt);
        // The job's start has paid for its first step.
        if self.works_outside && record.works.iter().any(|work| work.attempt == attempt) {
            let run = record.attempts[attempt].run;
            charge(&record, run);
        }
        let (number, name, path, started_at) = (record.works.len(), name.clone(), path.into(), record.now);
        let work = Work {
            attempt,
            name,
            path,
            key,
            act,
            runs_only_once,
            has_undo,
            started_at,
            tab: Rc::default(),
            has_ended: false,
            is_going: true,
        };
        record.works.push(work.clone());
        record.count("steps started");
        drop(record);
        self.witness.tell(|| format!("work {number} starts: {work:?}"));
        self.witness.check(&Event::Worked(&work));
        number
    }
}
