//! Loads: no fault but a short outage, and many jobs, costly kinds, several databases, a tick each minute and steady wakes.

mod checkers;
mod diary;
mod handler;
mod invoker;
mod mix;
mod requests;
mod runners;
mod share;
mod steps;
mod tenants;

use std::{cell::OnceCell, rc::Rc, time::Duration};

use d1q::{NewJob, Plan, enqueue_all};
use fastrand::Rng;

use self::{
    checkers::Row,
    diary::Diary,
    handler::Payload,
    invoker::Invoker,
    mix::{MOST_DATABASES, Mix, Work},
};
use crate::{
    idle, invocation,
    limits::Limits,
    requests::Refusal,
    support::{MINUTE_MS, Namespace, START_MS, Server, Snapshot, Sqlite, World},
    sweep::{Finding, Scenario},
};

const IDLE_QUEUES: u32 = 40;
const MINUTES_OF_WAKES: u64 = 2;
/// Longer than an invocation and a turn for each database.
const MOST_IDLE_MS: u64 = 30 * MINUTE_MS;
/// A job that is started this often is going nowhere.
const MOST_STARTS_EACH: usize = 6;

pub struct Loads([OnceCell<(Rc<Sqlite>, Snapshot)>; MOST_DATABASES]);

impl Scenario for Loads {
    const NAME: &str = "loads";
    const EVERY: u64 = 50;
    const BY_DEFAULT: u64 = 60;

    fn new() -> Self {
        Self(Default::default())
    }

    fn run(&self, seed: u64, tells_story: bool) -> Finding {
        let random = &mut Rng::with_seed(seed);
        let mix = Mix::any(random);
        let load = Load::new((0..mix.databases).map(|place| self.emptied(place)).collect(), mix, seed);
        load.add_queues(random.fork());
        load.enqueue();
        load.serve();
        let (diary, rows) = (&load.diary, load.rows());
        let (invocations, starts) = (diary.invocations.borrow(), diary.starts.borrow());
        let count = |count: usize| count as u64;
        let refused = |how| count((0..starts.len()).filter(|place| diary.refusal_of(*place) == Some(how)).count());
        let is_limited = |claim: &&tenants::Claim| claim.limits != Limits::default();
        let tally = [
            ("runs", count(invocations.len())),
            ("runs by runners", count(invocations.iter().filter(|it| it.runner.is_some()).count())),
            ("delays held to a second", count(runners::unhindered(diary).count())),
            ("woken jobs held to two seconds", count(runners::woken(diary).count())),
            ("attempts started", count(starts.len())),
            ("steps started", count(diary.steps.borrow().len())),
            ("attempts stopped", count(starts.iter().filter(|start| start.stopped_at.is_some()).count())),
            ("attempts that ran short", refused(Refusal::Short)),
            ("attempts that were greedy", refused(Refusal::Greedy)),
            ("runs that met an outage", count(invocations.iter().filter(|it| it.met_the_outage).count())),
            ("seconds computed", invocations.iter().map(|it| it.computing.total_ms).sum::<u64>() / 1000),
            ("jobs succeeded", count(rows.iter().filter(|row| row.state == "succeeded").count())),
            ("claims under a tenant's limit", count(diary.tenancy.borrow().claims.iter().filter(is_limited).count())),
            ("seeds that used the directory", idle::has_used_the_directory(&load.servers[0].sqlite).into()),
            ("seeds with a refused kind", load.has_failed().into()),
        ];
        let story = if tells_story { load.story() } else { Vec::new() };
        Finding { violation: checkers::violation(diary, &rows), tally: tally.into(), story }
    }
}

impl Loads {
    fn emptied(&self, place: usize) -> Rc<Sqlite> {
        let (sqlite, empty) = self.0[place].get_or_init(|| {
            let sqlite = Sqlite::migrated();
            (sqlite.clone(), sqlite.snapshot())
        });
        sqlite.restore(empty);
        sqlite.clone()
    }
}

struct Load {
    world: World,
    servers: Vec<Rc<Server>>,
    diary: Rc<Diary>,
    invoker: Invoker,
    runners: Option<Rc<Namespace>>,
}

impl Load {
    fn new(databases: Vec<Rc<Sqlite>>, mix: Mix, seed: u64) -> Self {
        let world = World::on(databases[0].clone(), seed);
        world.set("D1Q_PLAN", format!("{:?}", mix.plan)).set("D1Q_CONCURRENCY", mix.concurrency);
        world.set("D1Q_LEASE_MS", mix.lease_ms).set("D1Q_BACKOFF_MS", 1000).set("D1Q_DATABASE_SHARE", mix.share);
        if mix.plan == Plan::Free {
            // Hours of heartbeats on a short lease can spend one database's part of the day, which storms cover.
            world.set("D1Q_DAILY_WRITES", 10_000_000);
        }
        let servers: Vec<_> = databases.into_iter().map(|sqlite| world.another_server(sqlite)).collect();
        for server in &servers {
            server.latency_ms.set(mix.latency_ms);
            server.row_ms.set(mix.row_ms);
        }
        let (invocations, starts, steps, batches, tenancy) = Default::default();
        let diary = Rc::new(Diary {
            mix,
            clock: world.clock.clone(),
            executor: world.executor.clone(),
            invocations,
            starts,
            steps,
            batches,
            tenancy,
        });
        if diary.mix.row_ms > 0.0 {
            share::watch(&servers[0], diary.clone());
        }
        let invoker = Invoker { diary: diary.clone(), servers: servers.clone(), deployment: world.deployment.clone() };
        let runners = diary.mix.runners.map(|most| {
            world.set("D1Q_MAX_RUNS", most);
            Namespace::new(world.executor.clone(), invoker.clone())
        });
        Self { world, servers, diary, invoker, runners }
    }

    fn add_queues(&self, random: Rng) {
        let (server, mix) = (&self.servers[0], &self.diary.mix);
        if mix.has_idle_queues {
            server.execute(&idle::add_queues(IDLE_QUEUES, &mix.kinds[0].name, "{}")).unwrap();
        }
        if mix.tenants.is_some() {
            tenants::watch(server, self.diary.clone());
            self.world.spawn(tenants::operate(server.clone(), self.diary.clone(), random));
        }
    }

    fn enqueue(&self) {
        let mix = &self.diary.mix;
        for (place, server) in self.servers.iter().enumerate() {
            let jobs =
                mix.jobs.iter().enumerate().filter(|(_, work)| work.database == place && work.woken_after_ms.is_none());
            server.execute(&enqueue_all(jobs.map(|(job, _)| self.new_job(job)))).unwrap();
        }
        for (job, after_ms) in mix.jobs.iter().enumerate().filter_map(|(job, work)| Some((job, work.woken_after_ms?))) {
            let (new_job, server) = (self.new_job(job).queue(&format!("woken {job}")), self.servers[0].clone());
            let (invoker, runners, clock) = (self.invoker.clone(), self.runners.clone(), self.world.clock.clone());
            self.world.spawn(async move {
                clock.sleep(after_ms).await;
                server.execute(&enqueue_all([new_job])).unwrap();
                let (queue, on_end) = invoker.begin(true, None, runners.as_ref());
                on_end(queue.run_briefly().await.map(drop));
            });
        }
    }

    fn new_job(&self, job: usize) -> NewJob {
        let (mix, work) = (&self.diary.mix, &self.diary.mix.jobs[job]);
        let queue = mix.tenant_of(job).map_or("default".into(), tenants::queue_of);
        let job =
            NewJob::new(&mix.kinds[work.kind].name, &Payload { job }).queue(&queue).max_attempts(work.max_attempts);
        if work.delay_ms > 0 { job.delay(Duration::from_millis(work.delay_ms)) } else { job }
    }

    /// Goes on until every job has ended, a tick has failed, or nothing is coming of it.
    fn serve(&self) {
        let (world, mix) = (&self.world, &self.diary.mix);
        for minute in 0.. {
            // The first tick comes second, so that wakes meet the jobs first.
            let wake_every_ms = mix.wake_every_ms.filter(|_| minute < MINUTES_OF_WAKES);
            let next_minute = world.now() + MINUTE_MS;
            while let Some(ms) = wake_every_ms.filter(|ms| world.now() + ms <= next_minute) {
                self.invoke(true);
                world.advance(ms);
            }
            world.advance(next_minute.saturating_sub(world.now()));
            let starts = self.diary.starts.borrow();
            let is_stuck = world.now() > starts.last().map_or(START_MS, |start| start.at) + MOST_IDLE_MS
                || starts.len() > MOST_STARTS_EACH * mix.jobs.iter().map(Work::pieces).sum::<usize>();
            let has_ended = |row: &&Row| row.state != "pending";
            if is_stuck || self.has_failed() || self.rows().iter().filter(has_ended).count() == mix.jobs.len() {
                break;
            }
            self.invoke(false);
        }
        world.advance(invocation::life_ms(false));
    }

    fn invoke(&self, is_wake: bool) {
        let (queue, on_end) = self.invoker.begin(is_wake, None, self.runners.as_ref());
        self.world.spawn(async move {
            on_end(if is_wake { queue.run_briefly().await } else { queue.tick().await }.map(drop));
        });
    }

    fn has_failed(&self) -> bool {
        self.diary.invocations.borrow().iter().any(|invocation| invocation.unexplained_error().is_some())
    }

    /// In the order of [`Mix::jobs`].
    fn rows(&self) -> Vec<Row> {
        let mut rows: Vec<_> = self.servers.iter().flat_map(|server| Row::all(&server.sqlite)).collect();
        rows.sort_by_key(|row| row.job);
        rows
    }

    fn story(&self) -> Vec<String> {
        let mut story = vec![format!("{:?}", self.diary.mix)];
        story.extend(self.diary.invocations.borrow().iter().enumerate().map(|it| format!("{it:?}")));
        story.extend(self.diary.starts.borrow().iter().map(|start| format!("{start:?}")));
        story.extend(self.diary.tenancy.borrow().claims.iter().map(|claim| format!("{claim:?}")));
        story.extend(self.diary.steps.borrow().iter().map(|step| format!("{step:?}")));
        story.push(format!("batches that did work ended at, and had taken: {:?}", self.diary.batches.borrow()));
        story.extend(self.rows().iter().map(|row| format!("{row:?}")));
        story
    }
}
