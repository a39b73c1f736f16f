//! Kinds that a `JobKind` names. Its doctests show what does not compile.

use std::time::Duration;

use d1q::{
    Done, Failure, Job, JobFailure, JobKind, Kind, NewJob, Schedule, TypedDone, TypedOutcome, sql, testing::TestJob,
};
use futures::executor::block_on;
use serde::{Deserialize, Serialize};

use crate::{
    jobs::{count, sleep, text},
    support::World,
};

#[derive(Deserialize, Serialize)]
struct Halve {
    n: u32,
}

impl JobKind for Halve {
    const NAME: &str = "halve";
    type Output = u32;

    fn configure(kind: Kind) -> Kind {
        kind.timeout(Duration::from_secs(1))
    }
}

fn half(job: &Job<Halve>) -> TypedOutcome<Halve> {
    match job.payload.n % 2 {
        0 => Ok(TypedDone::new(&(job.payload.n / 2))),
        _ => Err(Failure::fatal("odd")),
    }
}

fn world_with(numbers: &[u32]) -> World {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").sql("CREATE TABLE notes (note NUMERIC)");
    for &n in numbers {
        world.enqueue(NewJob::of(&Halve { n }).max_attempts(1));
    }
    world
}

fn endings(world: &World) -> serde_json::Value {
    world.value("SELECT group_concat(coalesce(result, error)) FROM (SELECT * FROM d1q_jobs ORDER BY id)")
}

#[test]
fn a_typed_handler_commits_its_result_effects_and_children() {
    let world = world_with(&[4]);
    world.register(|queue| {
        queue.register(async |job: Job<Halve>| {
            let note = sql("INSERT INTO notes VALUES (?)").bind(job.payload.n);
            Ok(half(&job)?.with(note).enqueue(NewJob::of(&Halve { n: job.payload.n / 2 })))
        })
    });
    world.tick().unwrap();

    assert_eq!((text(&world, 1, "kind"), endings(&world)), ("halve".into(), "2,1,odd".into()));
    assert_eq!(world.value("SELECT group_concat(note) FROM notes"), "4,2");
}

#[test]
fn a_kind_runs_with_the_options_of_its_type() {
    let world = world_with(&[2]);
    world.register(|queue| {
        queue.register(async |job: Job<Halve>| {
            job.sleep(Duration::from_secs(2)).await;
            half(&job)
        })
    });
    world.tick().unwrap();

    assert!(text(&world, 1, "error").contains("timed out"), "{}", world.job(1));
}

#[test]
fn a_typed_batch_gives_each_job_its_outcome() {
    let world = world_with(&[2, 3, 8]);
    world.register(|queue| {
        queue.register_batch(10, async |jobs: Vec<Job<Halve>>| Vec::from_iter(jobs.iter().map(half)))
    });
    world.tick().unwrap();

    assert_eq!(endings(&world), "1,odd,4");
}

#[test]
fn a_typed_batch_gives_one_outcome_for_all() {
    async fn sum(jobs: Vec<Job<Halve>>) -> TypedOutcome<Halve> {
        Ok(TypedDone::new(&jobs.iter().map(|job| job.payload.n).sum()).with(sql("INSERT INTO notes VALUES (1)")))
    }
    let world = world_with(&[2, 3]);
    world.register(|queue| queue.register_batch(10, sum));
    world.tick().unwrap();

    assert_eq!((endings(&world), world.value("SELECT count(*) FROM notes")), ("5,5".into(), 1.into()));
}

#[test]
fn a_typed_failure_handler_gets_the_payload_and_the_error() {
    let world = world_with(&[2, 3]);
    world.register(|queue| {
        queue.register(async |job: Job<Halve>| half(&job)).register_on_failure(
            async |job: Job<Halve>, failure: JobFailure| {
                let note = format!("{} is {}", job.payload.n, failure.error);
                Ok(Done::new().with(sql("INSERT INTO notes VALUES (?)").bind(note)))
            },
        )
    });
    world.tick().unwrap();

    assert_eq!(
        (world.value("SELECT group_concat(note) FROM notes"), count(&world, "failed")),
        ("3 is odd".into(), 1.into())
    );
}

#[test]
fn a_typed_schedule_makes_jobs_of_its_payloads_kind() {
    let world = world_with(&[]);
    world.register(|queue| {
        queue.register(async |job: Job<Halve>| half(&job)).schedule(Schedule::of("often", "* * * * *", &Halve { n: 6 }))
    });
    world.tick().unwrap();
    world.advance(60_000);
    world.tick().unwrap();

    assert_eq!(endings(&world), "3");
}

#[test]
fn a_result_is_read_with_its_kinds_type_and_only_from_that_kind() {
    let world = world_with(&[4]);
    world.register(|queue| queue.register(async |job: Job<Halve>| half(&job)));
    world.enqueue(sleep(0));
    world.tick().unwrap();
    let output = |id: i64| world.block_on(async move |queue| queue.get(id).await.unwrap().unwrap().output::<Halve>());

    assert_eq!(output(1).unwrap(), Some(2));
    assert_eq!(output(2).unwrap_err().to_string(), r#"job 2 is of kind "sleep", not "halve""#);
}

#[test]
fn a_step_that_calls_a_typed_kind_gets_its_output_or_its_failure() {
    let world = world_with(&[]);
    world.register(|queue| queue.register(async |job: Job<Halve>| half(&job)));
    world.handle("quarter", async |job: Job<Halve>| {
        let n = job.step("half").call_of(&job.payload).await?;
        Ok(Done::new().result(&job.step("half").call_of(&Halve { n }).await?))
    });
    let [even, odd] = [12, 6].map(|n| world.enqueue(NewJob::new("quarter", &Halve { n })));
    world.tick().unwrap();

    assert_eq!(text(&world, even, "result"), "3");
    assert!(text(&world, odd, "error").contains("odd"), "{}", world.job(odd));
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
struct Nightly;

impl JobKind for Nightly {
    const NAME: &str = "nightly";
    type Output = ();

    fn configure(kind: Kind) -> Kind {
        kind.queue("night").max_attempts(2).timeout(Duration::from_secs(7))
    }
}

#[test]
fn a_unit_struct_is_scheduled_enqueued_and_read_back() {
    let world = world_with(&[]);
    world.register(|queue| {
        let queue = queue.register(async |_: Job<Nightly>| Ok(TypedDone::empty()));
        queue.schedule(Schedule::of("often", "* * * * *", &Nightly))
    });
    let id = world.enqueue(NewJob::of(&Nightly));
    world.tick().unwrap();
    world.advance(60_000);
    world.tick().unwrap();

    assert_eq!((count(&world, "succeeded"), text(&world, id, "payload")), (2.into(), "{}".into()));
    let record = world.block_on(async move |queue| queue.get(id).await.unwrap().unwrap());
    assert_eq!((record.payload::<Nightly>().unwrap(), record.output::<Nightly>().unwrap()), (Nightly, Some(())));
}

#[test]
fn a_null_that_is_no_unit_struct_is_still_refused() {
    let error = World::new().query(d1q::enqueue(NewJob::new("a", &None::<Halve>))).unwrap_err();

    assert!(error.contains("payload must be a JSON object"), "{error}");
}

#[test]
fn a_test_job_has_the_defaults_of_its_kind() {
    let job: Job<Nightly> = TestJob::of(&Nightly).build().unwrap();

    assert_eq!((job.kind(), job.queue(), job.max_attempts()), ("nightly", "night", 2));
    assert_eq!(job.time_left(), Duration::from_secs(7));
}

#[test]
fn a_typed_batch_is_tested_alone() {
    let jobs = [2, 3].map(|n| TestJob::of(&Halve { n }));
    let handler = async |jobs: Vec<Job<Halve>>| Vec::from_iter(jobs.iter().map(half));

    let commits = block_on(TestJob::run_typed_batch(jobs, handler));

    let results = Vec::from_iter(commits.into_iter().map(|commit| commit.map(|commit| commit.result)));
    assert_eq!(results, [Ok(Some(1.into())), Err(Failure::fatal("odd"))]);
}

#[test]
fn typed_steps_need_no_type_named() {
    async fn nightly(job: Job<Nightly>) -> TypedOutcome<Nightly> {
        let note = |n: u32| sql("INSERT INTO notes VALUES (?)").bind(n);
        let half = job.step("half").call_with(&Halve { n: 8 }, |child| child.priority(3)).await?;
        let more = job.step("more").commit_typed(async |_| Ok(TypedDone::new(&(half + 1)).with(note(half)))).await?;
        job.step("note").execute(async |_| Ok(Done::new().result(&"ignored").with(note(more)))).await?;
        Ok(Done::new().result(&"dropped").into())
    }
    let job = TestJob::of(&Nightly).child_of(|child: Halve| Ok(child.n / 2));
    let steps = job.steps();

    let commit = block_on(job.run_typed(nightly)).unwrap();

    let [half, more, note] = &steps.all()[..] else { panic!("{steps:?}") };
    assert_eq!((commit.result, &half.children[0].columns["priority"]), (Some(().into()), &3.into()));
    assert_eq!([more, note].map(|step| step.effects[0].params()), [[4.into()], [5.into()]]);
}
