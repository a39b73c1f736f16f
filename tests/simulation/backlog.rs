//! Cost follows the jobs that run: the same ticks, beside a backlog and beside one four times its size, cost the same.

use std::{cell::Cell, rc::Rc};

use d1q::sql;
use fastrand::Rng;

use crate::{
    chance::pick,
    support::{Snapshot, Sqlite, World},
    sweep::{Finding, Scenario},
};

/// More than a slice of upkeep on Free, and than the admissions that `DAILY_WRITES` allows ahead of the jobs.
const SMALL: u32 = 600;
const LARGE: u32 = 4 * SMALL;
const DAILY_WRITES: u32 = 10_000;
const TICKS: u32 = 4;
/// A job that comes due is read once, in case it should overtake. These first ticks do that, so their reads are free.
const SEARCHING_TICKS: usize = 2;
/// A search that meets a flood of urgent jobs leaves the rest to one later tick, which may read this much for each.
const READS_TO_SEARCH_A_JOB: u64 = 8;
/// A tick's own cost is about that of this many jobs.
const JOBS_TO_A_TICK: u64 = 5;
/// The larger backlog may cost this many times as much for each job, since its ticks need not go the same way.
const MOST_GROWTH: f64 = 1.3;

/// What the backlog's jobs set, as columns and values in terms of `n`, and what comes before them.
#[derive(Clone, Copy, Debug)]
struct Shape {
    columns: &'static str,
    values: &'static str,
    first: &'static str,
}

const fn shape(columns: &'static str, values: &'static str, first: &'static str) -> Shape {
    Shape { columns, values, first }
}

const NOTHING: &str = "SELECT 1";
const PAUSE: &str = "INSERT INTO d1q_queues (name, paused) VALUES ('held', 1)";
const ONE_AT_A_TIME: &str = "INSERT INTO d1q_queues (name, max_running) VALUES ('held', 1)";
const TWO_A_DAY: &str = "INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('held', 2, 86400000)";
const LATE_HEAD: &str = "INSERT INTO d1q_jobs (kind, serial_key, run_at) VALUES ('sleep', 'line', '2030-01-01')";
const LATE_MEMBER: &str = "INSERT INTO d1q_jobs (kind, group_key, run_at) VALUES ('sleep', 'g', '2030-01-01')";
const FAILED_MEMBER: &str = "INSERT INTO d1q_jobs (kind, group_key, state) VALUES ('sleep', 'g', 'failed')";
const FOLLOWER: &str = "INSERT INTO d1q_jobs (kind, after_group) VALUES ('sleep', 'g')";

const SHAPES: &[Shape] = &[
    shape("kind", "'sleep'", NOTHING),
    shape("kind", "'unhandled'", NOTHING),
    shape("kind, run_at", "'sleep', unixepoch() + 86400 + n", NOTHING),
    shape("kind, run_at", "'sleep', unixepoch() + 30", NOTHING),
    shape("kind, queue", "'sleep', 'held'", PAUSE),
    shape("kind, queue, serial_key", "'sleep', 'held', 'line ' || n", PAUSE),
    shape("kind, queue", "'sleep', 'held'", ONE_AT_A_TIME),
    shape("kind, queue", "'sleep', 'held'", TWO_A_DAY),
    shape("kind, serial_key", "'sleep', 'line'", NOTHING),
    shape("kind, serial_key", "'sleep', 'line'", LATE_HEAD),
    shape("kind, serial_key", "'sleep', 'line ' || (n % 7)", NOTHING),
    shape("kind, serial_key", "'sleep', 'line ' || n", NOTHING),
    shape("kind, serial_key", "'unhandled', 'line ' || (n / 2)", NOTHING),
    shape("kind, after_group", "'sleep', 'g'", LATE_MEMBER),
    shape("kind, after_group", "'sleep', 'g'", FAILED_MEMBER),
    shape("kind, group_key", "'sleep', 'g'", FOLLOWER),
    shape("kind, group_key, after_group", "'sleep', 'g' || (n + 1), 'g' || n", NOTHING),
];

const PRIORITIES: &[&str] = &["0", "0", "1", "-1", "n % 3", "n", "-n"];

pub struct Backlogs {
    sqlite: Rc<Sqlite>,
    empty: Snapshot,
}

#[derive(Debug)]
struct Backlog {
    shape: Shape,
    priority: &'static str,
    plan: &'static str,
    concurrency: u32,
    /// Whether the runs are from `wake`.
    wakes: bool,
}

#[derive(Debug)]
struct Cost {
    jobs: u64,
    /// By each tick after those that search, fewest first.
    rows_read: Vec<u64>,
    rows_written: u64,
}

impl Scenario for Backlogs {
    const NAME: &str = "backlogs";
    const EVERY: u64 = 500;
    const BY_DEFAULT: u64 = 16;

    fn new() -> Self {
        let sqlite = Sqlite::migrated();
        Self { empty: sqlite.snapshot(), sqlite }
    }

    fn run(&self, seed: u64, tells_story: bool) -> Finding {
        let random = &mut Rng::with_seed(seed);
        let backlog = Backlog {
            // In turn, so that few seeds cover them all.
            shape: SHAPES[(seed / Self::EVERY) as usize % SHAPES.len()],
            priority: pick(random, PRIORITIES),
            plan: pick(random, &["free", "paid"]),
            concurrency: pick(random, &[1, 5, 20]),
            wakes: random.u32(..4) == 0,
        };
        let (small, large) = (self.measure(&backlog, SMALL, seed), self.measure(&backlog, LARGE, seed));
        let account = format!("{backlog:?} costs {small:?} with {SMALL} jobs, and {large:?} with {LARGE}");
        let each = |rows: u64, cost: &Cost| rows as f64 / (cost.jobs + u64::from(TICKS) * JOBS_TO_A_TICK) as f64;
        let grows = |of_small, of_large| each(of_large, &large) > each(of_small, &small) * MOST_GROWTH;
        let sum = |cost: &Cost| cost.rows_read.iter().sum::<u64>();
        let searching = u64::from(LARGE) * READS_TO_SEARCH_A_JOB;
        let violation = (grows(small.rows_written, large.rows_written)
            || grows(small.rows_read[0], large.rows_read[0])
            || grows(sum(&small), sum(&large).saturating_sub(searching)))
        .then(|| format!("[cost_follows_the_jobs_that_run] {account}"));
        let tally = [("jobs succeeded", small.jobs + large.jobs)].into();
        Finding { violation, tally, story: tells_story.then_some(account).into_iter().collect() }
    }
}

impl Backlogs {
    fn measure(&self, backlog: &Backlog, size: u32, seed: u64) -> Cost {
        self.sqlite.restore(&self.empty);
        let world = World::on(self.sqlite.clone(), seed);
        world.register(|queue| queue.with_sleep_kind());
        world.set("D1Q_PLAN", backlog.plan).set("D1Q_CONCURRENCY", backlog.concurrency);
        // Without an allowance, a backlog is admitted whole, once.
        world.set("D1Q_DAILY_WRITES", DAILY_WRITES).set("D1Q_RUN_MS", 1000);
        let fill = |count: u32, columns: &str, values: &str| {
            let insert = format!(
                "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
                INSERT INTO d1q_jobs (payload, {columns}) SELECT '{{\"ms\": 400}}', {values} FROM numbers"
            );
            world.query(sql(insert).bind(count)).unwrap();
        };
        let Shape { columns, values, first } = backlog.shape;
        world.sql(first);
        fill(size, &format!("{columns}, priority"), &format!("{values}, {}", backlog.priority));

        let rows = Rc::new(Cell::new((0, 0)));
        let bill = rows.clone();
        world.after_batch(move |_, answer| {
            let reply = answer.as_ref().unwrap();
            bill.update(|(read, written)| (read + reply.rows_read, written + reply.rows_written));
        });
        let (mut jobs, mut rows_read) = (0, Vec::new());
        for _ in 0..TICKS {
            fill(2, "kind", "'sleep'");
            jobs += if backlog.wakes { world.wake() } else { world.tick() }.unwrap().succeeded;
            world.advance(60_000);
            rows_read.push(rows.replace((0, rows.get().1)).0);
        }
        rows_read.drain(..SEARCHING_TICKS);
        rows_read.sort();
        Cost { jobs, rows_read, rows_written: rows.get().1 }
    }
}
