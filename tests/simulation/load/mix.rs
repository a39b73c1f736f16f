//! What a seed fixes: the settings, the kinds and the jobs.

use std::time::Duration;

use d1q::{Kind, Plan};
use fastrand::Rng;

use crate::{chance::pick, invocation};

#[derive(Debug)]
pub struct Mix {
    pub plan: Plan,
    pub databases: usize,
    pub concurrency: usize,
    pub lease_ms: u64,
    pub latency_ms: u64,
    /// The time between wakes, in the first minutes.
    pub wake_every_ms: Option<u64>,
    /// How long the database works on a row. Only where this is not 0 does its share bind.
    pub row_ms: f64,
    pub share: f64,
    /// `D1Q_MAX_RUNS`, if it has runners.
    pub runners: Option<usize>,
    pub kinds: Vec<KindOfJob>,
    pub jobs: Vec<Work>,
}

#[derive(Debug)]
pub struct KindOfJob {
    pub name: String,
    pub calls: u32,
    pub fetches: u32,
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
    pub max_attempts: u32,
    pub delay_ms: u64,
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
    /// After the first stage.
    pub sleep_ms: Option<u64>,
}

impl Work {
    pub fn pieces(&self) -> usize {
        self.stages.map_or(1, |stages| stages.count * stages.width)
    }
}

impl Mix {
    pub fn any(random: &mut Rng) -> Self {
        let plan = pick(random, &[Plan::Free, Plan::Paid]);
        // A backlog of quick, cheap jobs is what keeps a database busy.
        let is_strained = random.u32(..8) == 0;
        let databases = if is_strained { 1 } else { pick(random, &[1, 1, 1, 2, 3, MOST_DATABASES]) };
        let plan = if is_strained { Plan::Paid } else { plan };
        let kinds = (0..random.usize(1..=3)).map(|place| KindOfJob::any(random, place, plan));
        let cheapen = |kind| if is_strained { KindOfJob { calls: 0, fetches: 0, ..kind } } else { kind };
        let kinds: Vec<_> = kinds.map(cheapen).collect();
        let longest_ms = if is_strained { 0 } else { pick(random, &[50, 3000, 45_000, 45_000, 130_000]) };
        let count = if is_strained { 400 } else { pick(random, &[3, 10, 30, 80]) };
        let runners = (random.u32(..3) == 0).then(|| pick(random, &[1, 2, 4, 32]));
        let has_delays = runners.is_some() && !is_strained;
        let has_steps = random.u32(..3) == 0;
        let work = |_| {
            let ms = random.u64(..=longest_ms);
            let kind = random.usize(..kinds.len());
            let stages = (has_steps && random.usize(..count) < 10).then(|| Stages {
                count: pick(random, &[1, 2, 3, 8]),
                width: pick(random, &[1, 1, 2, 8]),
                ms: ms % kinds[kind].timeout_ms,
                sleep_ms: pick(random, &[None, Some(500), Some(70_000)]),
            });
            Work {
                kind,
                stages,
                database: random.usize(..databases),
                // Now and then, more than even a tick can wait for.
                ms: (if !is_strained && random.u32(..150) == 0 { 1_000_000 } else { ms }, ms),
                max_attempts: pick(random, &[1, 2, 2]),
                // After the first tick, which is how runners hear of it.
                delay_ms: if has_delays && random.u32(..4) == 0 { random.u64(70_000..400_000) } else { 0 },
            }
        };
        Self {
            jobs: (0..count).map(work).collect(),
            plan,
            databases,
            concurrency: pick(random, &[1, 5, 20, 100]),
            lease_ms: pick(random, &[10_000, 60_000, 60_000]),
            latency_ms: pick(random, &[1, 30]),
            wake_every_ms: pick(random, &[None, Some(3000), Some(11_000)]),
            row_ms: if is_strained { pick(random, &[2.0, 5.0]) } else { 0.0 },
            share: pick(random, &[0.1, 0.33]),
            runners,
            kinds,
        }
    }
}

pub const MOST_DATABASES: usize = 6;

impl KindOfJob {
    fn any(random: &mut Rng, place: usize, plan: Plan) -> Self {
        let (all_calls, all_fetches) = invocation::calls_and_fetches(plan);
        let mut part_of = |all: u32| {
            let most = pick(random, &[0, 1, 1, 3, all / 10, all / 3, all + 1]);
            random.u32(most / 2..=most)
        };
        Self {
            name: format!("kind-{place}"),
            calls: part_of(all_calls),
            fetches: part_of(all_fetches),
            timeout_ms: pick(random, &[2000, 20_000, 300_000, 300_000, 3_600_000]),
            wakes: random.u32(..4) > 0,
            is_deaf: random.u32(..3) == 0,
        }
    }

    pub fn declared(&self) -> Kind {
        let kind = Kind::new(&self.name).calls(self.calls).fetches(self.fetches);
        let kind = kind.timeout(Duration::from_millis(self.timeout_ms));
        if self.wakes { kind } else { kind.without_wake() }
    }
}
