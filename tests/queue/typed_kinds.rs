//! Kinds that a `JobKind` names. Its doctests show what does not compile.

use std::time::Duration;

use d1q::{Done, Failure, Job, JobFailure, JobKind, Kind, NewJob, Schedule, TypedDone, TypedOutcome, sql};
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
