//! What a seed fixes: the settings, the kinds and the jobs.

use std::{ops::Range, time::Duration};

use d1q::{Kind, Plan};
use fastrand::Rng;

use crate::{
    chance::pick,
    invocation,
    requests::Requests,
    support::{MINUTE_MS, START_MS, errors},
};

#[derive(Debug)]
pub struct Mix {
    pub plan: Plan,
    pub databases: usize,
    pub concurrency: usize,
    pub lease_ms: u64,
    pub latency_ms: u64,
    /// How much longer an invocation's first call takes.
    pub cold_ms: u64,
    /// The time between wakes, in the first minutes.
    pub wake_every_ms: Option<u64>,
    /// How long the database works on a row. Only where this is not 0 does its share bind.
    pub row_ms: f64,
    pub share: f64,
    /// `D1Q_MAX_RUNS`, if it has runners.
    pub runners: Option<usize>,
    pub outage: Option<Outage>,
    /// Whether the first database has so many paused queues that claims go by the directory of lanes.
    pub has_idle_queues: bool,
    /// Among how many tenants its jobs are divided, if it has any.
    pub tenants: Option<usize>,
    pub kinds: Vec<KindOfJob>,
    pub jobs: Vec<Work>,
}

/// Every call that is sent meanwhile is dropped.
#[derive(Debug)]
pub struct Outage {
    pub span: Range<u64>,
    pub error: &'static str,
}

/// What the jobs of a kind spend their time on.
#[derive(Clone, Copy, Debug)]
pub enum Habit {
    /// So many requests, which d1q cannot see.
    Declares { calls: u32, fetches: u32 },
    /// Most make up to so many, in sight of the meter.
    Requests { calls: u32, fetches: u32 },
    /// Up to so much CPU time, and no wait.
    Computes { ms: u64 },
}

#[derive(Debug)]
pub struct KindOfJob {
    pub name: String,
    pub habit: Habit,
    pub timeout_ms: u64,
    pub wakes: bool,
    /// Its handler goes on after it is stopped.
    pub is_deaf: bool,
}

/// One job. Its place in [`Mix::jobs`] is its payload.
#[derive(Debug)]
pub struct Work {
    pub kind: usize,
    pub database: usize,
    /// How long its first start takes, and how long any other does.
    pub ms: (u64, u64),
    /// Those that the meter sees, of each attempt or step.
    pub requests: Requests,
    pub max_attempts: u32,
    pub delay_ms: u64,
    /// It is not there from the start. It is enqueued so much later, in a queue of its own and with a wake.
    pub woken_after_ms: Option<u64>,
    /// If it has steps, which then take the place of `ms`.
    pub stages: Option<Stages>,
}

/// `count` times in turn, `width` steps together.
#[derive(Clone, Copy, Debug)]
pub struct Stages {
    pub count: usize,
    pub width: usize,
    /// How long each step takes, which is within its timeout.
    pub ms: u64,
    /// Of each step's value.
    pub value_bytes: usize,
    /// After the first stage.
    pub sleep_ms: Option<u64>,
}

impl Stages {
    /// A job's steps may have only so many bytes.
    fn within_limit(self) -> Self {
        if self.value_bytes > 0 { Self { count: 5, width: 2, ..self } } else { self }
    }
}

impl Work {
    fn woken(after_ms: u64) -> Self {
        let (requests, woken_after_ms) = (Requests::default(), Some(after_ms));
        Self {
            kind: 0,
            database: 0,
            ms: (10, 10),
            requests,
            max_attempts: 2,
            delay_ms: 0,
            woken_after_ms,
            stages: None,
        }
    }

    pub fn pieces(&self) -> usize {
        self.stages.map_or(1, |stages| stages.count * stages.width)
    }
}

/// What a load dwells on.
#[derive(Clone, Copy, PartialEq)]
enum Theme {
    Any,
    /// A backlog of quick, cheap jobs, which is what keeps a database busy.
    Strain,
    /// Kinds that declare nothing.
    Requests,
    /// One job that makes as many requests as an attempt may, or one more.
    Solitude,
    Computing,
    Outage,
    /// Runners that hold long, wide and large jobs, and quick ones that are woken beside those.
    Crowd,
}

impl Mix {
    pub fn any(random: &mut Rng) -> Self {
        use Theme::*;
        let theme = pick(
            random,
            &[Any, Any, Any, Any, Any, Strain, Requests, Requests, Requests, Solitude, Computing, Outage, Crowd, Crowd],
        );
        let runners = (theme == Crowd || random.u32(..3) == 0).then(|| pick(random, &[1, 2, 4, 32]));
        // A tick on Free has no CPU to speak of.
        let needs_paid = matches!(theme, Strain | Computing) && runners.is_none();
        let plan = if needs_paid { Plan::Paid } else { pick(random, &[Plan::Free, Plan::Paid]) };
        let databases =
            if matches!(theme, Strain | Solitude | Crowd) { 1 } else { pick(random, &[1, 1, 1, 2, 3, MOST_DATABASES]) };
        let kinds = Vec::from_iter((0..random.usize(1..=3)).map(|place| KindOfJob::any(random, place, plan, theme)));
        let longest_ms = match theme {
            Strain => 0,
            Crowd => pick(random, &[3000, 130_000, 280_000]),
            Requests | Solitude => pick(random, &[0, 50, 3000]),
            _ => pick(random, &[50, 3000, 45_000, 45_000, 130_000]),
        };
        let count = match theme {
            Strain | Computing => 400,
            Solitude => 1,
            Requests => pick(random, &[3, 10, 30]),
            _ => pick(random, &[3, 10, 30, 80]),
        };
        let has_delays = runners.is_some() && matches!(theme, Any | Requests | Crowd);
        let has_steps = theme == Crowd || random.u32(..3) == 0;
        let work = |job| {
            let kind = random.usize(..kinds.len());
            let ms = match kinds[kind].habit {
                Habit::Computes { ms } => random.u64(ms / 2..=ms),
                _ => random.u64(..=longest_ms),
            };
            let stages = (has_steps && random.usize(..count) < 10).then(|| Stages {
                count: pick(random, &[1, 2, 3, 8]),
                width: pick(random, &[1, 1, 2, 8]),
                ms: ms % kinds[kind].timeout_ms,
                value_bytes: if theme == Crowd && job == 0 && random.u32(..4) == 0 { 450_000 } else { 0 },
                sleep_ms: pick(random, &[None, Some(500), Some(70_000)]),
            });
            Work {
                kind,
                stages: stages.map(Stages::within_limit),
                woken_after_ms: None,
                requests: kinds[kind].habit.any_requests(random, plan, theme),
                database: random.usize(..databases),
                // Now and then, more than even a tick can wait for.
                ms: (if theme == Any && random.u32(..150) == 0 { 1_000_000 } else { ms }, ms),
                max_attempts: pick(random, &[1, 2, 2]),
                // After the first tick, which is how runners hear of it.
                delay_ms: if has_delays && random.u32(..4) == 0 { random.u64(70_000..400_000) } else { 0 },
            }
        };
        let mut jobs: Vec<_> = (0..count).map(work).collect();
        if theme == Crowd {
            jobs.extend((0..20).map(|nth| Work::woken(MINUTE_MS + nth * 45_000 + random.u64(..40_000))));
        }
        let lease_ms = pick(random, &[10_000, 60_000, 60_000]);
        Self {
            jobs,
            plan,
            databases,
            concurrency: pick(random, &[1, 5, 20, 100]),
            lease_ms,
            latency_ms: pick(random, &[1, 30]),
            wake_every_ms: pick(random, &[None, Some(3000), Some(11_000)]).and_then(|ms| match theme {
                // A wake ends sooner than an outage may.
                Outage => None,
                // The world has one thread, so wakes that overlap would keep each other from ending in time.
                Computing => Some(invocation::life_ms(true)),
                _ => Some(ms),
            }),
            row_ms: if theme == Strain { pick(random, &[2.0, 5.0]) } else { 0.0 },
            share: pick(random, &[0.1, 0.33]),
            outage: (theme == Outage).then(|| self::Outage::any(random, longest_ms, lease_ms)),
            cold_ms: if theme == Computing { pick(random, &[0, 2000]) } else { 0 },
            has_idle_queues: random.u32(..3) == 0,
            tenants: (matches!(theme, Any | Requests) && random.u32(..3) == 0).then(|| pick(random, &[2, 12, 30])),
            runners,
            kinds,
        }
    }

    /// A delayed job has none, since no limit may keep it from starting on time.
    pub fn tenant_of(&self, job: usize) -> Option<usize> {
        let work = &self.jobs[job];
        self.tenants.filter(|_| work.database == 0 && work.delay_ms == 0).map(|tenants| job % tenants)
    }
}

pub const MOST_DATABASES: usize = 6;

impl Outage {
    /// It comes while the first tick's jobs run. A lease may be a quarter spent by then, and it ends within the rest.
    fn any(random: &mut Rng, job_ms: u64, lease_ms: u64) -> Self {
        let from = START_MS + MINUTE_MS + random.u64(..=2 * job_ms);
        let errors = pick(random, &[errors::TRANSIENT, errors::STRAINED]);
        Self { span: from..from + random.u64(..lease_ms * 7 / 10), error: pick(random, errors) }
    }
}

impl KindOfJob {
    fn any(random: &mut Rng, place: usize, plan: Plan, theme: Theme) -> Self {
        let (all_calls, all_fetches) = invocation::calls_and_fetches(plan);
        let mut part_of = |all: u32| {
            let most = pick(random, &[0, 1, 1, 3, all / 10, all / 3, all + 1]);
            random.u32(most / 2..=most)
        };
        let (calls, fetches) = (part_of(all_calls), part_of(all_fetches));
        let habit = match theme {
            Theme::Strain => Habit::Declares { calls: 0, fetches: 0 },
            Theme::Crowd => Habit::Declares { calls: calls.min(30), fetches: pick(random, &[0, 1, 1, 3]) },
            Theme::Computing => Habit::Computes { ms: pick(random, &[2, 40, 150, 150]) },
            // Ten thousand fetches take too long to simulate for more than one job.
            Theme::Requests if random.u32(..5) > 0 => Habit::Requests { calls, fetches: fetches.min(60) },
            Theme::Solitude => Habit::Requests { calls, fetches },
            _ => Habit::Declares { calls, fetches },
        };
        // Requests may wait for their connections, so only a long timeout is sure to be enough.
        let timeouts = &[2000, 20_000, 300_000, 300_000, 3_600_000]
            [if matches!(habit, Habit::Requests { .. }) || theme == Theme::Crowd { 2 } else { 0 }..];
        Self {
            name: format!("kind-{place}"),
            habit,
            timeout_ms: pick(random, timeouts),
            wakes: theme == Theme::Crowd || random.u32(..4) > 0,
            is_deaf: random.u32(..3) == 0,
        }
    }

    pub fn declared(&self) -> Kind {
        let kind = Kind::new(&self.name).timeout(Duration::from_millis(self.timeout_ms));
        let kind = match self.habit {
            Habit::Declares { calls, fetches } => kind.calls(calls).fetches(fetches),
            Habit::Requests { .. } | Habit::Computes { .. } => kind,
        };
        if self.wakes { kind } else { kind.without_wake() }
    }
}

impl Habit {
    fn any_requests(self, random: &mut Rng, plan: Plan, theme: Theme) -> Requests {
        let Self::Requests { calls, fetches } = self else { return Requests::default() };
        let (most_calls, most_fetches) = invocation::most_for_an_attempt(plan);
        if theme == Theme::Solitude {
            let (queries, fetches) =
                (most_calls + pick(random, &[0, 0, 1]), pick(random, &[0, 0, most_fetches, most_fetches + 1]));
            return Requests { queries, services: 0, fetches, ..Requests::any(random, queries, fetches, 60_000) };
        }
        // Now and then, a job is nothing like the others of its kind.
        let (calls, fetches) = match random.u32(..25) {
            0 => (most_calls + 100, fetches),
            1 => (calls, 60),
            2 => (0, 0),
            _ => (calls, fetches),
        };
        Requests::any(random, calls, fetches, 10_000)
    }
}
