//! What a job gets that its caller did not give: its kind's defaults, and meta.

use std::{cell::Cell, time::Duration};

use chrono::DateTime;
use d1q::{Done, Job, Kind, NewJob, Operation, Schedule, Written};
use serde_json::{Value, json};

use crate::{
    jobs::{job, parsed},
    support::World,
};

const MINUTE: Duration = Duration::from_secs(60);
const COLUMNS: &str = "SELECT queue, priority, max_attempts, expires_at - coalesce(slot, due_at) AS life FROM d1q_jobs";

fn with_code_kind() -> World {
    let world = World::new();
    let kind = Kind::new("code").queue("sms").priority(5).max_attempts(1).expires_in(MINUTE);
    world.handle(kind, async |_: Job<Value>| Ok(Done::new()));
    world
}

fn usual() -> Value {
    json!({ "queue": "sms", "priority": 5, "max_attempts": 1, "life": 60_000 })
}

#[test]
fn a_job_has_its_kinds_defaults_where_it_names_no_value_of_its_own() {
    let world = with_code_kind();
    let own = job("code").queue("default").priority(0).max_attempts(2).expires_in(2 * MINUTE);
    let jobs = [job("CODE"), job("code").delay(60 * MINUTE), own, job("other")];
    world.sqlite.batch(&world.queue().enqueue_all(jobs)).unwrap();
    let own = json!({ "queue": "default", "priority": 0, "max_attempts": 2, "life": 120_000 });
    let plain = json!({ "queue": "default", "priority": 0, "max_attempts": 20, "life": null });
    assert_eq!(world.sql(COLUMNS), [usual(), usual(), own, plain]);
}

#[test]
fn a_typed_job_or_schedule_brings_its_kinds_defaults_with_it() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Code {}
    impl d1q::JobKind for Code {
        const NAME: &str = "code";
        type Output = ();
        fn configure(kind: Kind) -> Kind {
            kind.queue("sms").priority(5).max_attempts(1).expires_in(MINUTE)
        }
    }
    let world = World::new();
    world.enqueue(NewJob::of(&Code {}));
    world.query(d1q::set_schedule(Schedule::of("daily", "@daily", &Code {})).unwrap()).unwrap();
    assert_eq!((world.sql(COLUMNS), world.value("SELECT queue FROM d1q_schedules")), (vec![usual()], json!("sms")));
}

#[test]
fn children_and_scheduled_jobs_have_their_kinds_defaults() {
    let world = with_code_kind();
    world.handle("parent", async |_: Job<Value>| Ok(Done::new().enqueue(job("code"))));
    world.register(|queue| queue.schedule(Schedule::new("often", "* * * * *", "code", &json!({}))));
    world.enqueue(job("parent"));
    world.tick().unwrap();
    world.advance(60_000);
    world.tick().unwrap();
    assert_eq!(world.sql(&format!("{COLUMNS} WHERE kind = 'code'")), [usual(), usual()]);
}

#[test]
fn a_default_that_no_job_could_have_fails_the_tick_by_name() {
    let world = World::new();
    world.handle(Kind::new("code").max_attempts(0), async |_: Job<Value>| Ok(Done::new()));
    assert!(world.tick().unwrap_err().to_string().contains("max_attempts of kind \"code\""));
}

#[test]
fn an_expiry_at_either_end_of_time_means_what_it_says() {
    let world = World::new();
    let sleep = || NewJob::new("sleep", &json!({ "ms": 0 }));
    world.enqueue(sleep().expires_in(Duration::MAX));
    world.enqueue(sleep().expires_at(DateTime::<chrono::Utc>::MAX_UTC));
    world.enqueue(sleep().run_at(DateTime::UNIX_EPOCH).expires_in(MINUTE));
    world.enqueue(sleep().expires_at(DateTime::UNIX_EPOCH));
    world.tick().unwrap();
    assert_eq!(world.value("SELECT group_concat(state) FROM d1q_jobs"), "succeeded,succeeded,succeeded,cancelled");
}

#[test]
fn children_inherit_meta_and_their_own_fields_go_over_it() {
    let world = World::new();
    world.register(|queue| queue.with_meta(|| json!({ "trace": "t", "user": 1 })));
    let own = || job("child").meta(&json!({ "user": null, "part": 2 }));
    world.handle("parent", move |_: Job<Value>| async move { Ok(Done::new().enqueue(job("child")).enqueue(own())) });
    world.query(world.queue().enqueue(job("parent").meta(&json!({ "user": 7 })))).unwrap();
    world.tick().unwrap();
    let (inherited, merged) = (json!({ "trace": "t", "user": 7 }), json!({ "trace": "t", "user": null, "part": 2 }));
    assert_eq!([1, 2, 3].map(|id| parsed(&world, id, "meta")), [inherited.clone(), inherited, merged]);
}

#[test]
fn the_children_of_a_whole_batch_inherit_only_a_meta_that_all_its_jobs_have() {
    for (traces, inherited) in [(["a", "a"], json!(r#"{"trace":"a"}"#)), (["a", "b"], json!(null))] {
        let world = World::new();
        let handler = async |_: Vec<Job<Value>>| -> d1q::Outcome { Ok(Done::new().enqueue(job("child"))) };
        world.register(move |queue| queue.handle_batch("all", 2, handler));
        traces.iter().for_each(|trace| _ = world.enqueue(job("all").meta(&json!({ "trace": trace }))));
        world.tick().unwrap();
        assert_eq!(world.value("SELECT meta FROM d1q_jobs WHERE kind = 'child'"), inherited);
    }
}

#[test]
fn meta_that_is_no_small_object_refuses_the_enqueue() {
    for meta in [json!("trace"), json!({ "trace": "t".repeat(4000) })] {
        let (world, current) = (World::new(), meta.clone());
        let through_queue = world.queue().with_meta(move || current.clone()).enqueue(job("a"));
        for statement in [d1q::enqueue(job("a").meta(&meta)), through_queue] {
            let written = world.once(Operation::new("id").with(statement));
            assert!(format!("{written:?}").contains("meta must be a JSON object of at most 4000 bytes"));
        }
    }
}

#[test]
fn once_compares_neither_meta_nor_defaults_however_long_the_list() {
    let world = World::new();
    let repeats = Cell::new(0);
    let once = |kind: Kind, meta: Value, priority: i32| {
        let trace = repeats.replace(repeats.get() + 1);
        let queue = world
            .queue()
            .handle(kind, async |_: Job<Value>| Ok(Done::new()))
            .with_meta(move || json!({ "trace": trace }));
        let one = NewJob::new("code", &json!({ "text": "x".repeat(1000) })).meta(&meta).priority(priority);
        let statements = queue.enqueue_all(vec![one.clone(); 2500]).into_iter().chain([queue.enqueue(one)]);
        let operation = statements.fold(Operation::new("id"), Operation::with);
        world.once(operation)
    };
    assert!(matches!(once(Kind::new("code"), json!(null), 1), Written::Applied(_)));
    assert!(matches!(
        once(Kind::new("code").queue("sms"), json!({ "a": "b".repeat(200) }), 1),
        Written::AlreadyApplied(_)
    ));
    assert_eq!(once(Kind::new("code"), json!(null), 2), Written::Conflict);
}

#[test]
fn many_jobs_with_the_largest_meta_of_their_own_are_all_enqueued() {
    let world = World::new();
    let jobs = (0..2000).map(|n| job("a").meta(&json!({ "n": n, "pad": "\"".repeat(1980) })));
    world.sqlite.batch(&d1q::enqueue_all(jobs)).unwrap();
    assert_eq!(world.value("SELECT count(*) FROM d1q_jobs WHERE meta ->> 'n' = id - 1"), 2000);
}
