//! The engine by itself: the tests play the database, the handlers and the clock.

use serde_json::{Value as Json, json};

use super::*;
use crate::model::{Kind, Settings, alert::AlertRoutes};
use crate::{
    db::{Reply, Statement},
    model::{Done, Source, at},
    store::statements,
};

struct Bench {
    run: Run,
    now: u64,
    /// The batch in flight.
    batch: Option<Vec<Statement>>,
    batches: usize,
    started: Vec<(HoldId, i64)>,
    stopped: Vec<HoldId>,
    has_ended: bool,
    /// What the next replies say.
    duration_ms: f64,
    renews: bool,
    has_jobs: bool,
}

impl Bench {
    /// A run whose first claim is on its way.
    fn new(source: Source, kind: Kind, variables: &[(&str, &str)]) -> Self {
        let mut bench = Self::at_first_batch(source, kind, variables);
        if source == Source::Cron {
            bench.answer(&[]);
        }
        bench
    }

    fn at_first_batch(source: Source, kind: Kind, variables: &[(&str, &str)]) -> Self {
        let variable =
            |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).into());
        let settings = Settings::read(variable).unwrap();
        let limits = Limits::of(settings.plan);
        let setup = Setup {
            defaults: Default::default(),
            id: "run".into(),
            source,
            time: Timetable::new(source, at(0), settings.run_ms, at(0)),
            limits,
            later_runs: 0,
            settings,
            kinds: vec![kind],
            alerts: AlertRoutes::default(),
            declaration: None,
            seat: None,
            runner_error: None,
        };
        let (batch, batches, started, stopped, has_ended) = Default::default();
        let run = Run::new(setup, limits.meter(0), 1, at(0));
        let mut bench = Self {
            run,
            now: 0,
            batch,
            batches,
            started,
            stopped,
            has_ended,
            duration_ms: 0.0,
            renews: true,
            has_jobs: true,
        };
        bench.poll();
        bench
    }

    /// Takes actions until the engine waits, and gives the moment that it waits for.
    fn poll(&mut self) -> u64 {
        while !self.has_ended {
            match self.run.poll(at(self.now)) {
                Action::Send(batch) => (self.batch, self.batches) = (Some(batch), self.batches + 1),
                Action::Start(start) => self.started.push((start.id, start.jobs[0].1.ticket.job_id)),
                Action::Stop(id) => self.stopped.push(id),
                Action::Log(_) | Action::Resume(..) => {}
                Action::WaitUntil(moment) => return moment.unix_ms(),
                Action::End(ending) => self.has_ended = ending.map(|()| true).unwrap(),
            }
        }
        u64::MAX
    }

    fn event(&mut self, event: Event) {
        self.run.handle(event, at(self.now));
        self.poll();
    }

    fn sends(&self, sql: &str) -> bool {
        self.batch.iter().flatten().any(|statement| statement.sql() == sql)
    }

    /// Applies the batch in flight. Its claim, if it has one, gets a job in each of `queues`.
    fn answer(&mut self, queues: &[&str]) {
        let rows = |statement: &Statement| match statement.sql() {
            statements::claim::SQL => (0..).zip(queues).map(|(place, queue)| self.claim(place, queue)).collect(),
            statements::renew::SQL if self.renews => {
                self.started.iter().map(|(_, id)| json!({ "job_id": id, "claim_token": 1 })).collect()
            }
            statements::remaining_work::SQL => json!([{
                "writes_left": 50_000, "spare_writes": 0, "admissions_left": 0, "busy_for_ms": 0,
                "changed": 0, "unnoticed": 0, "may_have_circles": 0, "unadmitted": 0, "unsearched": 0, "has_unclaimed": 1, "expired": 0,
                "has_many_lanes": 0, "any_to_survey": u8::from(self.has_jobs),
            }]),
            _ => json!([]),
        };
        let wanted = self.batch.as_ref().unwrap().iter().filter(|statement| statement.wants_rows());
        let rows = wanted.map(|statement| rows(statement).to_string()).collect();
        self.batch = None;
        self.event(Event::Answered(Ok(Reply { rows, duration_ms: self.duration_ms, ..Reply::default() })));
    }

    fn claim(&self, place: usize, queue: &str) -> Json {
        let details = json!([place, "work", queue, "key", 0, 20, null]).to_string();
        json!({ "job_id": self.batches * 100 + place, "claim_token": 1, "payload": "{}", "details": details })
    }

    fn finish(&mut self, start: usize) {
        let exit = Exit::Finished(Ok(Done::new()).into());
        self.event(Event::Exited(self.started[start].0, exit));
    }

    /// Lets time pass, applying each batch at once.
    fn pass(&mut self, ms: u64) {
        let until = self.now + ms;
        while !self.has_ended && (self.now < until || self.batch.is_some()) {
            match self.batch {
                Some(_) => self.answer(&[]),
                None => self.now = self.poll().min(until),
            }
            self.poll();
        }
    }
}

fn work() -> Kind {
    Kind::new("work").calls(0).fetches(0)
}

#[test]
fn an_idle_tick_sends_no_claim_and_ends_with_its_second_batch() {
    let mut bench = Bench::at_first_batch(Source::Cron, work(), &[]);
    bench.has_jobs = false;
    assert!(!bench.sends(statements::claim::SQL));
    bench.answer(&[]);
    assert!(!bench.sends(statements::claim::SQL));
    bench.pass(1);
    assert_eq!((bench.has_ended, bench.batches), (true, 2));
}

#[test]
fn a_wake_does_not_claim_a_kind_that_is_kept_from_wakes() {
    assert!(Bench::new(Source::Wake, work(), &[]).sends(statements::claim::SQL));
    assert!(!Bench::new(Source::Wake, work().without_wake(), &[]).sends(statements::claim::SQL));
}

#[test]
fn a_job_that_a_heartbeat_does_not_find_is_stopped_and_goes_back_only_when_its_handler_returns() {
    let mut bench = Bench::new(Source::Cron, work(), &[("D1Q_LEASE_MS", "4000")]);
    bench.answer(&["a"]);
    bench.renews = false;
    bench.pass(10_000);
    assert_eq!((&bench.stopped[..], bench.run.report().handed_back), (&[bench.started[0].0][..], 0));

    bench.event(Event::Stopped(bench.stopped[0]));
    assert!(bench.sends(statements::hand_back::SQL));
}

#[test]
fn the_calls_of_one_run_see_fifty_jobs_out_however_short_the_lease_and_however_they_finish() {
    let mut bench = Bench::new(Source::Cron, work(), &[("D1Q_CONCURRENCY", "50"), ("D1Q_LEASE_MS", "200")]);
    bench.answer(&["a"; 50]);
    for start in 0..50 {
        bench.pass(5000);
        bench.finish(start);
    }
    bench.pass(1);
    assert_eq!((bench.has_ended, bench.stopped.len(), bench.run.report().succeeded), (true, 0, 50));
    assert!(bench.batches <= 998, "{} batches leave no calls for a close", bench.batches);
}

#[test]
fn a_job_is_not_started_with_the_calls_that_its_neighbours_need() {
    let mut bench = Bench::new(Source::Cron, work().calls(400), &[("D1Q_PLAN", "paid")]);
    bench.answer(&["a"; 3]);
    assert_eq!(bench.started.len(), 2);
}

#[test]
fn a_free_slot_goes_to_the_queue_that_holds_fewest() {
    let mut bench = Bench::new(Source::Cron, work(), &[("D1Q_CONCURRENCY", "3")]);
    bench.answer(&["a", "a", "a", "b"]);
    assert_eq!(bench.started.iter().map(|(_, id)| id % 100).collect::<Vec<_>>(), [0, 3, 1]);
}

#[test]
fn after_a_long_batch_results_go_at_once_and_the_next_claim_waits() {
    let mut bench = Bench::new(Source::Cron, work(), &[("D1Q_CONCURRENCY", "1")]);
    bench.duration_ms = 1000.0;
    bench.answer(&["a"]);
    bench.duration_ms = 0.0;
    bench.finish(0);
    assert!(bench.sends(statements::succeed::SQL) && !bench.sends(statements::claim::SQL));
}

#[test]
fn a_run_that_waits_long_for_its_share_still_shows_that_it_is_alive() {
    let mut bench = Bench::new(Source::Cron, work(), &[("D1Q_CONCURRENCY", "1"), ("D1Q_LEASE_MS", "4000")]);
    bench.duration_ms = 5000.0;
    bench.answer(&["a"]);
    bench.finish(0);
    bench.answer(&[]);
    bench.now = bench.poll();
    bench.poll();
    assert!(bench.now == 2000 && bench.sends(statements::advance::SQL) && !bench.sends(statements::claim::SQL));
}

#[test]
fn an_error_that_proves_nothing_is_followed_by_a_close_and_not_by_the_batch_again() {
    let mut bench = Bench::at_first_batch(Source::Wake, work(), &[]);
    bench.event(Event::Answered(Err("Network connection lost".into())));
    assert!(bench.sends(statements::close_first::SQL) && !bench.sends(statements::claim::SQL));
    assert_eq!(bench.run.report().uncertain_writes, 1);
}
