//! Cost follows the jobs that run: the same ticks, beside a backlog and beside one four times its size, cost the same.

mod shapes;

use std::{cell::Cell, rc::Rc};

use d1q::sql;
use fastrand::Rng;

use self::shapes::{SHAPES, Shape};
use crate::{
    chance::pick,
    idle,
    support::{Snapshot, Sqlite, World},
    sweep::{Finding, Scenario},
};

/// More than a slice of upkeep on Free, and than the admissions that `DAILY_WRITES` allows ahead of the jobs.
const SMALL: u32 = 600;
const LARGE: u32 = 4 * SMALL;
const DAILY_WRITES: u32 = 10_000;
/// Building the directory of lanes counts against the day, and would spend most of the usual allowance.
const DAILY_WRITES_WITH_MANY_QUEUES: u32 = 30_000;
const TICKS: usize = 4;
/// So many jobs are enqueued before each tick, in the default queue.
const FRESH_JOBS: u32 = 2;
/// These may read each job of the backlog once, in case it should overtake or to build the directory of lanes.
const FIRST_TICKS: usize = 2;
/// What they may cost for each job of a backlog that is in few queues, and of one that is in many.
const TO_MEET_A_JOB: Rows = Rows { read: 12, written: 0 };
const TO_MEET_A_LANE: Rows = Rows { read: 100, written: 3 };
/// What they may write to admit jobs ahead of their starts, however large the backlog is.
const WRITES_TO_ADMIT: u64 = 400;
/// What they may cost besides, for each job that they run.
const TO_RUN_A_JOB: Rows = Rows { read: 1000, written: 30 };
/// A wake asks the directory for ten lanes a job, since it may have no time for some of the jobs.
const READS_TO_RUN_A_JOB_OF_MANY_QUEUES_IN_A_WAKE: u64 = 4000;
/// A search that meets a flood of urgent jobs leaves the rest to one later tick, which may read this much for each.
const READS_TO_SEARCH_A_JOB: u64 = 8;
/// A tick's own cost is about that of this many jobs.
const JOBS_TO_A_TICK: u64 = 5;
/// The larger backlog may cost this many times as much for each job, since its ticks need not go the same way.
const MOST_GROWTH: f64 = 1.3;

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

#[derive(Clone, Copy, Debug, Default)]
struct Rows {
    read: u64,
    written: u64,
}

/// Of one tick, or of several.
#[derive(Clone, Copy, Debug, Default)]
struct Cost {
    /// Those that succeeded, and [`JOBS_TO_A_TICK`] for each tick.
    jobs: u64,
    rows: Rows,
    /// Fresh jobs that had not succeeded when a tick ended.
    left: u64,
}

type Costs = [Cost; TICKS];

fn total(ticks: &[Cost]) -> Cost {
    let sum = |part: fn(&Cost) -> u64| ticks.iter().map(part).sum();
    let rows = Rows { read: sum(|it| it.rows.read), written: sum(|it| it.rows.written) };
    Cost { jobs: sum(|it| it.jobs), rows, left: sum(|it| it.left) }
}

fn first_ticks_cost_a_fixed_sum_for_each_job(
    &Backlog { shape, wakes, .. }: &Backlog,
    size: u32,
    costs: &Costs,
) -> bool {
    let Cost { jobs, rows, .. } = total(&costs[..FIRST_TICKS]);
    let (to_meet, size) = (if shape.has_many_queues { TO_MEET_A_LANE } else { TO_MEET_A_JOB }, u64::from(size));
    let reads_to_run =
        if wakes && shape.has_many_queues { READS_TO_RUN_A_JOB_OF_MANY_QUEUES_IN_A_WAKE } else { TO_RUN_A_JOB.read };
    rows.read <= size * to_meet.read + jobs * reads_to_run
        && rows.written <= WRITES_TO_ADMIT + size * to_meet.written + jobs * TO_RUN_A_JOB.written
}

fn cost_follows_the_jobs_that_run(shape: Shape, small: &Costs, large: &Costs) -> bool {
    let (small_jobs, large_jobs) = (total(small).jobs as f64, total(large).jobs as f64);
    let is_flat =
        |of_small: u64, of_large: u64| of_large as f64 / large_jobs <= of_small as f64 / small_jobs * MOST_GROWTH;
    // Only the directory may make the first ticks write more.
    let written = |costs: &Costs| total(&costs[if shape.has_many_queues { FIRST_TICKS } else { 0 }..]).rows.written;
    let read = |costs: &Costs| total(&costs[FIRST_TICKS..]).rows.read;
    let least_read = |costs: &Costs| costs[FIRST_TICKS..].iter().map(|it| it.rows.read).min().unwrap();
    let searching = if shape.has_many_queues { 0 } else { u64::from(LARGE) * READS_TO_SEARCH_A_JOB };
    is_flat(written(small), written(large))
        && is_flat(least_read(small), least_read(large))
        && is_flat(read(small), read(large).saturating_sub(searching))
}

impl Scenario for Backlogs {
    const NAME: &str = "backlogs";
    const EVERY: u64 = 500;
    const BY_DEFAULT: u64 = SHAPES.len() as u64;

    fn new() -> Self {
        let sqlite = Sqlite::migrated();
        Self { empty: sqlite.snapshot(), sqlite }
    }

    fn run(&self, seed: u64, tells_story: bool) -> Finding {
        let random = &mut Rng::with_seed(seed);
        // In turn, so that few seeds cover them all.
        let shape = SHAPES[(seed / Self::EVERY) as usize % SHAPES.len()];
        let backlog = Backlog {
            shape,
            priority: shape.priority.unwrap_or(pick(random, PRIORITIES)),
            plan: pick(random, &["free", "paid"]),
            concurrency: pick(random, &[1, 5, 20]),
            wakes: random.u32(..4) == 0,
        };
        let (small, large) = (self.measure(&backlog, SMALL, seed), self.measure(&backlog, LARGE, seed));
        let account = format!("{backlog:?} costs {small:?} with {SMALL} jobs, and {large:?} with {LARGE}");
        let is_bounded = |size, costs| first_ticks_cost_a_fixed_sum_for_each_job(&backlog, size, costs);
        let both = total(&[small, large].concat());
        let promises = [
            ("fresh_jobs_run_beside_the_backlog", !shape.gives_way || both.left == 0),
            ("cost_follows_the_jobs_that_run", cost_follows_the_jobs_that_run(shape, &small, &large)),
            ("first_ticks_cost_a_fixed_sum_for_each_job", is_bounded(SMALL, &small) && is_bounded(LARGE, &large)),
        ];
        let violation = promises.iter().find(|(_, holds)| !holds).map(|(name, _)| format!("[{name}] {account}"));
        let tally = [
            ("jobs succeeded", both.jobs - 2 * TICKS as u64 * JOBS_TO_A_TICK),
            ("seeds that used the directory", idle::has_used_the_directory(&self.sqlite).into()),
        ]
        .into();
        Finding { violation, tally, story: tells_story.then_some(account).into_iter().collect() }
    }
}

impl Backlogs {
    fn measure(&self, backlog: &Backlog, size: u32, seed: u64) -> Costs {
        self.sqlite.restore(&self.empty);
        let world = World::on(self.sqlite.clone(), seed);
        world.register(|queue| queue.with_sleep_kind());
        world.set("D1Q_PLAN", backlog.plan).set("D1Q_CONCURRENCY", backlog.concurrency);
        let Shape { columns, values, first, then, has_many_queues, .. } = backlog.shape;
        // Without an allowance, a backlog is admitted whole, once.
        let allowance = if has_many_queues { DAILY_WRITES_WITH_MANY_QUEUES } else { DAILY_WRITES };
        world.set("D1Q_DAILY_WRITES", allowance).set("D1Q_RUN_MS", 1000);
        let fill = |count: u32, columns: &str, values: &str| {
            let insert = format!(
                "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
                INSERT INTO d1q_jobs (payload, {columns}) SELECT '{{\"ms\": 400}}', {values} FROM numbers"
            );
            world.query(sql(insert).bind(count)).unwrap();
        };
        world.sql(first);
        fill(size, &format!("{columns}, priority"), &format!("{values}, {}", backlog.priority));
        for statement in then {
            world.sql(statement);
        }

        let rows = Rc::new(Cell::new(Rows::default()));
        let bill = rows.clone();
        world.after_batch(move |_, answer| {
            let reply = answer.as_ref().unwrap();
            bill.update(|it| Rows { read: it.read + reply.rows_read, written: it.written + reply.rows_written });
        });
        std::array::from_fn(|_| {
            fill(FRESH_JOBS, "kind", "'sleep'");
            let succeeded = if backlog.wakes { world.wake() } else { world.tick() }.unwrap().succeeded;
            const LEFT: &str = "SELECT count(*) FROM d1q_jobs WHERE queue = 'default' AND state <> 'succeeded'";
            let left = if has_many_queues { self.sqlite.select(LEFT, |row| row.get::<_, u32>(0))[0] } else { 0 };
            world.advance(60_000);
            Cost { jobs: succeeded + JOBS_TO_A_TICK, rows: rows.take(), left: left.into() }
        })
    }
}
