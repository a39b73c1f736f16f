//! One queue on several databases.

use std::{cell::Cell, rc::Rc, time::Duration};

use d1q::{
    Done, Error, Job, Kind, NewJob, Operation, Queue, Rejection, Report, Schedule, Settings, Statement, Written,
    admin::{Admin, Request, Response},
    db::{Database, Reply},
    enqueue,
};
use futures::{FutureExt, future::LocalBoxFuture};
use serde_json::{Value as Json, json};

use crate::{
    jobs::{count, insert, statements},
    support::{Clock, World, errors},
};

const PAID: &[(&str, &str)] = &[("D1Q_PLAN", "paid")];

#[derive(Clone, Copy)]
enum State {
    Up,
    Down,
    Hung,
}

/// Another world's database, on the clock of the world that runs the queue.
struct Shard {
    world: World,
    clock: Rc<Clock>,
    state: Cell<State>,
    calls: Cell<u32>,
}

impl Database for Shard {
    fn batch<'a>(&'a self, statements: &'a [Statement]) -> LocalBoxFuture<'a, Result<Reply, String>> {
        self.calls.set(self.calls.get() + 1);
        let answer = async {
            self.clock.sleep(2).await;
            self.world.advance(self.clock.now() - self.world.now());
            match self.state.get() {
                State::Up => self.world.sqlite.batch(statements),
                State::Down => Err(errors::CONNECTION_LOST.into()),
                State::Hung => std::future::pending().await,
            }
        };
        answer.boxed_local()
    }
}

/// A queue on `DB_A`, `DB_B` and so on, whose kind `work` fetches for `ms` and answers with its database.
struct Spread {
    world: World,
    shards: Vec<Rc<Shard>>,
    queue: Queue,
    /// How many handlers are at work, and the most there have been.
    fetching: Rc<Cell<(u32, u32)>>,
}

impl Spread {
    fn new(databases: u8, variables: &[(&str, &str)]) -> Self {
        let world = World::new();
        let shard = |_| {
            Rc::new(Shard { world: World::new(), clock: world.clock.clone(), state: State::Up.into(), calls: 0.into() })
        };
        let shards: Vec<_> = (0..databases).map(shard).collect();
        let named = ('A'..).zip(&shards).map(|(letter, shard)| (format!("DB_{letter}").into(), shard.clone() as _));
        let variable =
            |asked: &str| variables.iter().find(|(name, _)| *name == asked).map(|(_, value)| value.to_string());
        let fetching = Rc::new(Cell::new((0, 0)));
        let gauge = fetching.clone();
        let work = move |job: Job<Json>| {
            let gauge = gauge.clone();
            async move {
                gauge.update(|(now, most)| (now + 1, most.max(now + 1)));
                job.sleep(Duration::from_millis(job.payload["ms"].as_u64().unwrap())).await;
                gauge.update(|(now, most)| (now - 1, most));
                Ok(Done::new().result(&job.database()))
            }
        };
        let queue = Queue::across(named.collect(), world.host(), Settings::read(variable).unwrap()).unwrap();
        Self { world, shards, queue: queue.with_sql_kind().handle(Kind::new("work"), work), fetching }
    }

    fn fill(&self, jobs: u32, ms: u32) {
        for shard in &self.shards {
            insert(&shard.world, jobs, "kind, payload", &format!("'work', json_object('ms', {ms})"));
        }
    }

    fn tick(&self) -> Result<Report, Error> {
        let queue = self.queue.clone();
        self.world.block_on(async move |_| queue.tick().await)
    }

    fn succeeded(&self) -> Vec<u64> {
        self.shards.iter().map(|shard| count(&shard.world, "succeeded").as_u64().unwrap()).collect()
    }

    fn send(&self, method: &str, path: &str, query: &str) -> Response {
        let request = Request { method: method.into(), path: path.into(), query: query.into(), ..Request::default() };
        let queue = self.queue.clone();
        self.world.block_on(async move |_| Admin::behind_own_authentication().respond(&queue, &request).await)
    }
}

#[test]
fn keys_go_where_the_documented_hash_says() {
    let Spread { queue, .. } = Spread::new(4, PAID);
    let homes: Vec<_> = (0..8).map(|n| queue.for_key(&format!("customer-{n}")).database().to_owned()).collect();
    assert_eq!(homes, ["DB_A", "DB_B", "DB_A", "DB_C", "DB_D", "DB_A", "DB_A", "DB_C"]);
}

#[test]
fn a_new_database_takes_its_share_of_keys_and_no_others_move() {
    let (four, five) = (Spread::new(4, PAID).queue, Spread::new(5, PAID).queue);
    let homes = (0..1000).map(|n| [&four, &five].map(|queue| queue.for_key(&n.to_string()).database().to_owned()));
    let moved: Vec<_> = homes.filter(|[before, after]| before != after).collect();
    assert!(moved.iter().all(|[_, after]| after == "DB_E"));
    assert!((150..250).contains(&moved.len()), "{}", moved.len());
}

#[test]
fn a_failing_and_a_hung_database_hold_up_no_other_and_the_tick_names_both() {
    let spread = Spread::new(4, PAID);
    spread.fill(20, 10);
    spread.shards[0].state.set(State::Hung);
    spread.shards[2].state.set(State::Down);
    let queue = spread.queue.clone();
    let tick = spread.world.spawn(async move { queue.tick().await });
    spread.world.advance(2000);
    assert_eq!(spread.succeeded(), [0, 20, 0, 20]);
    assert_eq!(spread.shards[3].world.job(1)["result"], "\"DB_D\"");

    let Some(Err(Error::InDatabases(failures))) = spread.world.finish(&tick) else { panic!("the tick did not fail") };
    assert_eq!(failures.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["DB_C", "DB_A"]);
    assert_eq!(spread.world.logged("unknown_write")[0]["database"], "DB_C");
}

#[test]
fn runs_leave_two_connections_free_until_only_one_is_left() {
    let spread = Spread::new(6, PAID);
    spread.fill(2000, 50);
    spread.tick().unwrap();
    assert!(spread.succeeded().iter().all(|jobs| *jobs > 50), "{:?}", spread.succeeded());
    assert!(spread.shards.iter().map(|shard| shard.calls.get()).sum::<u32>() <= 1000);
    assert!(spread.fetching.get().1 <= 5);

    let spread = Spread::new(4, PAID);
    spread.fill(10, 50);
    insert(&spread.shards[1].world, 100, "kind, payload", "'work', '{\"ms\": 50}'");
    let queue = spread.queue.clone();
    let tick = spread.world.spawn(async move { queue.tick().await });
    spread.world.advance(400);
    assert_eq!(spread.fetching.get().1, 4);
    assert_eq!(spread.world.finish(&tick).unwrap().unwrap().succeeded, 140);
    assert_eq!(spread.fetching.get().1, 5);
}

#[test]
fn on_free_databases_take_turns_within_the_limits_of_one() {
    let alone = Spread::new(1, &[]);
    alone.fill(200, 10);
    let most_jobs = alone.tick().unwrap().succeeded;

    let spread = Spread::new(7, &[]);
    spread.fill(200, 10);
    for _ in 0..2 {
        let report = spread.tick().unwrap();
        assert!(report.succeeded <= most_jobs && report.calls + report.succeeded <= 50, "{report:?}");
        spread.world.advance(60_000);
    }
    assert!(!spread.succeeded().contains(&0), "{:?}", spread.succeeded());
    assert!(spread.send("GET", "/metrics", "").body.contains("d1q_rows_written_allowance{database=\"DB_G\"} 7142\n"));
}

#[test]
fn on_free_databases_share_the_payload_that_one_may_claim() {
    let spread = Spread::new(4, &[]);
    for shard in &spread.shards {
        insert(&shard.world, 5, "kind, payload", "'work', json_object('ms', 0, 'text', hex(zeroblob(15000)))");
    }
    spread.tick().unwrap();
    assert_eq!(spread.succeeded(), [1; 4]);
}

#[test]
fn a_quarter_of_the_free_budget_is_enough_to_find_a_bad_effect() {
    for bad in 0..5 {
        let spread = Spread::new(4, &[]);
        let world = &spread.shards[0].world;
        world.sql("CREATE TABLE notes (n INTEGER NOT NULL)");
        for place in 0..5 {
            let n = (place != bad).then_some(place);
            world.enqueue(statements(json!([{ "sql": "INSERT INTO notes VALUES (?)", "params": [n] }])));
        }
        for _ in 0..3 {
            spread.tick().unwrap();
        }
        assert_eq!((count(world, "succeeded"), count(world, "failed")), (json!(4), json!(1)), "job {bad}");
    }
}

#[test]
fn a_declared_schedule_lives_in_the_first_database_unless_it_asks_for_all() {
    let mut spread = Spread::new(3, PAID);
    let schedule = |name| Schedule::new(name, "* * * * *", "work", &json!({ "ms": 1 }));
    spread.queue = spread.queue.clone().schedule(schedule("once")).schedule(schedule("each").in_every_database());
    spread.tick().unwrap();
    spread.world.advance(60_000);
    spread.tick().unwrap();
    assert_eq!(spread.succeeded(), [2, 1, 1]);
}

#[test]
fn health_and_metrics_answer_for_all_though_one_hangs() {
    let spread = Spread::new(3, PAID);
    spread.tick().unwrap();
    assert_eq!(spread.send("GET", "/health", "").status, 200);
    spread.shards[1].state.set(State::Hung);
    assert_eq!(spread.send("GET", "/health", "").status, 503);
    assert_eq!(spread.send("GET", "/health", "database=DB_C").status, 200);
    let samples =
        [("A", 1), ("B", 0), ("C", 1)].map(|(name, n)| format!("d1q_healthy{{database=\"DB_{name}\"}} {n}\n"));
    assert!(spread.send("GET", "/metrics", "").body.contains(&samples.concat()));
}

#[test]
fn a_change_must_name_its_database_and_touches_no_other() {
    let spread = Spread::new(2, PAID);
    spread.fill(1, 1);
    let cancel = |query| spread.send("POST", "/api/jobs/1/cancel", query).status;
    assert_eq!(["", "database=DB_X", "database=DB_B"].map(cancel), [400, 400, 200]);
    assert_eq!([0, 1].map(|place| spread.shards[place].world.job(1)["state"].clone()), ["pending", "cancelled"]);
}

#[test]
fn routes_for_one_database_refuse_a_change_that_names_another() {
    let mut spread = Spread::new(2, PAID);
    spread.fill(1, 1);
    spread.queue = spread.queue.in_database("DB_A").unwrap();
    let cancel = |query| spread.send("POST", "/api/jobs/1/cancel", query).status;
    assert_eq!(cancel("database=DB_B"), 400);
    assert_eq!([0, 1].map(|place| spread.shards[place].world.job(1)["state"].clone()), ["pending", "pending"]);
    assert_eq!(cancel("database=DB_A"), 200);
}

#[test]
fn once_and_its_look_up_touch_no_database_until_one_is_chosen() {
    let spread = Spread::new(2, PAID);
    let write = |queue: Queue| {
        let operation = Operation::new("a").with(enqueue(NewJob::new("work", &json!({}))));
        spread.world.block_on(async move |_| (queue.once(&operation).await, queue.look_up("a").await))
    };
    let unchosen = write(spread.queue.clone());
    assert!(
        matches!(unchosen, (Written::Rejected(Rejection::Refused(_)), Err(Error::Configuration(_)))),
        "{unchosen:?}"
    );
    assert_eq!([0, 1].map(|place| spread.shards[place].calls.get()), [0, 0]);
    assert!(spread.queue.in_database(spread.queue.database()).is_err());

    assert!(matches!(write(spread.queue.in_database("DB_B").unwrap()), (Written::Applied(_), Ok(Some(_)))));
    assert_eq!([0, 1].map(|place| count(&spread.shards[place].world, "pending")), [0, 1]);
    let applied = |query| spread.send("GET", "/api/operations/a", query).body.contains("\"applied\":true");
    assert_eq!(["", "database=DB_B"].map(applied), [false, true]);
    assert_eq!(spread.send("GET", "/api/operations/a", "").status, 200);
}

#[test]
fn databases_take_turns_when_the_tick_cannot_pay_for_a_job_in_each() {
    for (databases, calls, fetches) in [(4, 4, 0), (4, 300, 1), (3, 940, 0), (6, 940, 0), (4, 0, 20), (7, 8, 50)] {
        let mut spread = Spread::new(databases, &[]);
        let dear = Kind::new("dear").calls(calls).fetches(fetches);
        spread.queue = spread.queue.clone().handle(dear, |_: Job<Json>| async { Ok(Done::new()) });
        spread.shards.iter().for_each(|shard| insert(&shard.world, 2, "kind, max_attempts", "'dear', 1"));

        for _ in 0..2 * databases {
            let report = spread.tick().unwrap();
            let spent = (report.calls + report.succeeded * u64::from(calls), report.succeeded * u64::from(fetches));
            assert!(spent.0 <= 1000 && spent.1 <= 50, "{calls} calls, {fetches} fetches: {report:?}");
            spread.world.advance(60_000 - spread.world.now() % 60_000);
        }

        assert_eq!(spread.succeeded(), vec![2; databases.into()], "{calls} calls, {fetches} fetches");
    }
}
