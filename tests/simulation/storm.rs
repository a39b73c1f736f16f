//! Storms: a few jobs, a phase of faults, then a calm one in which all must finish.

use std::rc::Rc;

use d1q::{NewJob, Plan, Queue, Statement, sql};
use fastrand::Rng;

use crate::{
    chance::pick,
    chaos::{Chaos, network},
    invoker::{Invoker, Life, Variables},
    record::{Event, Outside, RunRecord, Setup},
    state,
    support::{DAY_MS, Namespace, Snapshot, Sqlite, Task, World},
    sweep::{Finding, Scenario},
    witness::Witness,
    workloads::{self, Workload},
};

/// Longer than any invocation, lease or delay of a seed.
pub const LONG_WAIT_MS: u64 = 1_200_000;
/// A job that kills its run takes about a dozen.
const MOST_CALM_TICKS: usize = 150;

pub struct Storms {
    sqlite: Rc<Sqlite>,
    empty: Snapshot,
}

impl Scenario for Storms {
    const NAME: &str = "storms";
    const EVERY: u64 = 1;
    const BY_DEFAULT: u64 = 300;

    fn new() -> Self {
        let sqlite = Sqlite::migrated();
        sqlite.connection.execute_batch(state::SCHEMA).unwrap();
        Self { empty: sqlite.snapshot(), sqlite }
    }

    fn run(&self, seed: u64, tells_story: bool) -> Finding {
        self.sqlite.restore(&self.empty);
        let mut scene = Scene::new(self.sqlite.clone(), seed, tells_story);
        scene.storm();
        scene.calm();
        let witness = scene.witness.clone();
        drop(scene);
        let story = witness.story.as_ref().map(|story| story.take()).unwrap_or_default();
        Finding { violation: witness.violation.take(), tally: std::mem::take(&mut witness.record().tally), story }
    }
}

/// All that a workload or a fault can act on.
pub struct Scene {
    pub world: World,
    pub witness: Rc<Witness>,
    pub random: Rng,
    pub setup: Setup,
    pub runners: Option<Rc<Namespace>>,
    invoker: Rc<Invoker>,
    /// Apart from those of runners.
    runs: Vec<(usize, Rc<Task>)>,
    workloads: Vec<Rc<dyn Workload>>,
}

impl Scene {
    fn new(sqlite: Rc<Sqlite>, seed: u64, tells_story: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let world = World::on(sqlite.clone(), random.u64(..));
        let has_steps = random.u32(..4) == 0;
        let setup = Setup {
            has_steps,
            has_sagas: has_steps && random.bool(),
            lease_ms: pick(&mut random, &[400, 1000, 3000, 12_000, 30_000]),
            latency_ms: pick(&mut random, &[1, 5, 30]),
            backoff_ms: pick(&mut random, &[0, 100, 2000]),
            keep_ms: pick(&mut random, &[500, DAY_MS, DAY_MS]),
            daily_writes: (random.u32(..12) == 0).then(|| random.u64(12..60)),
            polls: random.u32(..8) == 0,
            runners: (random.u32(..4) == 0).then(|| pick(&mut random, &[1, 2, 4])),
            batch_size: if has_steps { 1 } else { pick(&mut random, &[1, 1, 1, 1, 2, 10]) },
            has_on_failure: random.u32(..4) == 0,
            reports_progress: random.u32(..4) == 0,
            outside: Outside {
                declared: (random.u32(..3) > 0)
                    .then(|| (pick(&mut random, &[0, 1, 1, 1, 4, 20, 400]), pick(&mut random, &[0, 1, 1, 1, 7, 45]))),
                wakes: random.u32(..6) > 0,
            },
            row_ms: pick(&mut random, &[0.0, 0.0, 0.0, 0.2]),
            share: pick(&mut random, &[0.01, 0.03, 0.33]),
        };
        world.set("D1Q_LEASE_MS", setup.lease_ms).set("D1Q_BACKOFF_MS", setup.backoff_ms);
        world.set("D1Q_KEEP_MS", setup.keep_ms).server.latency_ms.set(setup.latency_ms);
        world.set("D1Q_DATABASE_SHARE", setup.share).server.row_ms.set(setup.row_ms);
        if let Some(rows) = setup.daily_writes {
            world.set("D1Q_DAILY_WRITES", rows);
        }

        let witness = Witness::new(sqlite, world.executor.clone(), setup, tells_story);
        witness.tell(|| format!("{setup:?}"));
        let observer = witness.clone();
        world.after_batch(move |call, answer| match answer {
            Ok(reply) => {
                observer.record().bill(reply);
                observer.landed(call);
            }
            Err(error) => observer.tell(|| format!("run {}'s call {} is rejected: {error}", call.host, call.number)),
        });
        let workloads = workloads::all(&mut random, setup);
        let invoker = Rc::new(Invoker {
            deployment: world.deployment.clone(),
            witness: witness.clone(),
            workloads: workloads.clone(),
            variables: None.into(),
            alarm_runs: Vec::new().into(),
        });
        let runners = setup.runners.map(|most| {
            world.set("D1Q_MAX_RUNS", most);
            world.deployment.knows_version.set(random.u32(..4) > 0);
            let runners = Namespace::new(world.executor.clone(), invoker.clone());
            runners.defer_deploys_of(&world.deployment);
            runners
        });
        Self { world, witness, random, setup, runners, invoker, runs: Vec::new(), workloads }
    }

    fn storm(&mut self) {
        let mut chaos = Chaos::new(self);
        self.workloads.clone().iter().for_each(|workload| workload.begin(self));
        chaos.bookmark(self);
        for _ in 0..self.random.usize(6..20) {
            match self.random.u32(..10) {
                _ if self.live_runs().next().is_none() && self.random.bool() => self.start_any_run(),
                0..2 => self.start_any_run(),
                2..6 => pick(&mut self.random, &self.workloads).act(self),
                _ => chaos.strike(self),
            }
            let ms = self.some_time(self.setup.lease_ms * 3 / 4);
            self.advance(ms);
        }
    }

    /// Faults stop, dead runs stay dead, and one tick follows another.
    fn calm(&mut self) {
        self.witness.tell(|| "faults stop".into());
        self.world.heal();
        self.runners.iter().for_each(|runners| runners.heal());
        network::connect(self, network::Weather::fair());
        self.workloads.clone().iter().for_each(|workload| workload.end(self));
        for ticks in 0..MOST_CALM_TICKS {
            self.advance(if self.setup.daily_writes.is_some() { DAY_MS } else { LONG_WAIT_MS });
            if let Some(runners) = self.runners.as_ref().filter(|_| ticks > 0) {
                self.witness.check(&Event::LongAfterTick { deepest: runners.deepest.get() });
            }
            let has_acted = (1..=2).contains(&ticks) && self.workloads.clone().iter().any(|it| it.interrupt_calm(self));
            if self.witness.violation.borrow().is_some()
                || !has_acted && !workloads::is_work_left(&self.witness.record())
            {
                break;
            }
            let plan = pick(&mut self.random, &[Plan::Free, Plan::Paid]);
            self.start_run(plan, false, 0);
        }
        // If the ticks ran out, the last has yet to end.
        self.advance(LONG_WAIT_MS);
        self.witness.check(&Event::AtRest);
    }

    /// It stops at a violation, which may be that runners spin.
    fn advance(&self, ms: u64) {
        let until = self.world.now() + ms;
        if !self.world.executor.run_until(until, || self.witness.violation.borrow().is_some()) {
            self.world.clock.jump_to(until);
        }
    }

    pub fn start_any_run(&mut self) {
        let plan = pick(&mut self.random, &[Plan::Free, Plan::Paid]);
        let (is_wake, skew_ms) = (self.random.u32(..4) == 0, pick(&mut self.random, &[0, 0, 600_000, -600_000]));
        self.start_run(plan, is_wake, skew_ms);
    }

    fn start_run(&mut self, plan: Plan, is_wake: bool, skew_ms: i64) {
        let concurrency = pick(&mut self.random, &[1, 2, 5, 50]);
        let polls = self.setup.polls && self.random.bool();
        let poll_ms = if polls { self.setup.lease_ms / 6 } else { 0 };
        self.world.set("D1Q_PLAN", format!("{plan:?}")).set("D1Q_CONCURRENCY", concurrency);
        self.world.set("D1Q_POLL_MS", poll_ms);
        let run_ms = if polls || self.random.u32(..5) == 0 { self.setup.lease_ms } else { 55_000 };
        self.world.set("D1Q_RUN_MS", run_ms);

        let host = self.world.host();
        host.skew_ms.set(skew_ms);
        if skew_ms != 0 {
            self.witness.record().count("faults: skewed clocks");
        }
        self.invoker.variables.set(Some(Variables { plan, concurrency, run_ms, poll_ms }));
        let (queue, life) = self.invoker.begin(host, is_wake, None, self.runners.as_ref());
        let id = life.run;
        let run = self.world.spawn(async move {
            life.end(&if is_wake { queue.run_briefly().await } else { queue.tick().await });
        });
        self.runs.push((id, run.task));
    }

    /// An invocation that serves a request. It is recorded as a run, so that it meets the same faults.
    pub fn start_request<F: Future<Output = ()> + 'static>(&mut self, serve: impl FnOnce(Queue, usize) -> F) {
        let host = self.world.host();
        let (id, witness) = (host.id, self.witness.clone());
        witness.record().runs.insert(id, RunRecord::new(self.world.now()));
        let (work, life) = (serve(self.world.queue_on(host), id), Life { witness, run: id });
        let run = self.world.spawn(async move {
            work.await;
            drop(life);
        });
        self.runs.push((id, run.task));
    }

    /// Gives a job the columns of this seed's features.
    pub fn adorn(&mut self, job: NewJob) -> NewJob {
        self.workloads.iter().fold(job, |job, workload| workload.adorn(job, &mut self.random))
    }

    pub fn live_runs(&self) -> impl Iterator<Item = (usize, Rc<Task>)> {
        let mut runs = self.runs.clone();
        if let Some(runners) = &self.runners {
            let (ids, alarms) = (self.invoker.alarm_runs.borrow(), runners.alarms.borrow());
            runs.extend(ids.iter().zip(alarms.iter()).map(|(id, alarm)| (*id, alarm.task.clone())));
        }
        runs.into_iter().filter(|(_, task)| !task.has_ended())
    }

    /// Up to `most_ms`, and often within a few round trips, where the races are.
    pub fn some_time(&mut self, most_ms: u64) -> u64 {
        let most_ms = if self.random.bool() { most_ms } else { self.setup.latency_ms * 6 };
        self.random.u64(..=most_ms)
    }

    /// A [`write`](Self::write) that should add `count` jobs.
    pub fn enqueue(&self, what: &'static str, count: usize, statements: &[Statement]) {
        let before = self.witness.record().state.clone();
        self.write(what, statements);
        self.witness.check(&Event::Enqueued { count, before: &before });
        (0..count).for_each(|_| self.witness.record().count("jobs enqueued"));
    }

    pub fn cancel(&self, job: i64) {
        self.witness.record().touched_at.insert(job, self.world.now());
        self.write("users: cancels", &[sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = ?").bind(job)]);
    }

    /// A batch of the application's own. It is counted as `what`.
    pub fn write(&self, what: &'static str, statements: &[Statement]) {
        self.world.sqlite.batch(statements).unwrap();
        self.witness.reread(None, || format!("{what} {:?}", statements[0].params().last()));
        self.witness.record().count(what);
    }
}
