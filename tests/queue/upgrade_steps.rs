//! What release 0.2.0 stored: jobs in the middle of their steps, and with an `onFailure` to come.

use d1q::{Done, Failure, JobFailure, Kind, MIGRATIONS, Migration, NewEvent, Outcome, send_event, sql};

use crate::{
    jobs::job,
    stepping::{AnyJob, HOUR, SECOND, Trace, ending, finish, result},
    support::{MINUTE_MS, Sqlite, World},
};

const MIGRATIONS_OF_THE_RELEASE: usize = 12;

fn migrate(world: &World, migrations: &[Migration]) {
    migrations.iter().for_each(|migration| world.sqlite.connection.execute_batch(migration.sql).unwrap());
}

fn effect(job: &AnyJob, what: &str) -> Done {
    Done::new().with(sql("INSERT INTO effects VALUES (?, ?)").bind(job.id()).bind(what))
}

/// A step that commits an effect, and gives its key.
async fn commit(job: &AnyJob, trace: &Trace, name: &str) -> Result<String, Failure> {
    let step = job.step(name).commit(async |attempt| {
        trace.add(format!("{} {name} {}", job.id(), attempt.key));
        Ok(effect(job, name).result(&attempt.key))
    });
    step.await
}

async fn order(order: AnyJob, trace: Trace) -> Outcome {
    let reservation = commit(&order, &trace, "reserve").await?;
    let mut answer = 0;
    match order.payload["then"].as_str().unwrap_or_default() {
        "sleep" => order.step("pause").sleep(HOUR).await?,
        "wait" => answer = order.step("approval").wait_for_event().await?.unwrap_or_default(),
        "call" => {
            answer += order.step("quote").call::<u8>(job("quote").delay(HOUR)).await?;
            answer += order.step("quote").call::<u8>(job("quote")).await?;
        }
        "charge" => {
            let work = async |_| Ok((trace.add("charge"), order.sleep(5 * SECOND).await).0);
            order.step("charge").max_attempts(1).run(work).await?;
        }
        "linger" => order.sleep(40 * SECOND).await,
        "fail" => return Err(Failure::fatal("out of stock")),
        _ => {}
    }
    commit(&order, &trace, "ship").await?;
    Ok(effect(&order, "done").result(&(reservation, answer)).enqueue(job("mail")))
}

async fn apologise(failed: AnyJob, JobFailure { state, .. }: JobFailure) -> Outcome {
    Ok(effect(&failed, state).enqueue(job("mail")))
}

/// The handlers with which the rows were written.
fn deploy(world: &World) -> Trace {
    let trace = Trace::default();
    // A Free run can pay for only one step of a large order, and then hands it back.
    for kind in [Kind::new("order"), Kind::new("large order").calls(34)] {
        let trace = trace.clone();
        world.handle(kind, move |job| order(job, trace.clone()));
    }
    world.handle("quote", async |_: AnyJob| result(21)).handle("mail", async |_: AnyJob| result(()));
    let quick = |name| Kind::new(name).calls(0).fetches(0);
    world.handle(quick("note"), async |job: AnyJob| Ok(effect(&job, "done")));
    world.handle(quick("refuse"), async |_: AnyJob| Err(Failure::fatal("refused")));
    world.register(|queue| queue.on_failure("order", apologise).on_failure("refuse", apologise));
    trace
}

/// The clock is left half a minute after the last run died, so its lease still stands.
fn upgraded() -> (World, Trace) {
    let world = World::on(Sqlite::empty(), 0);
    let (released, later) = MIGRATIONS.split_at(MIGRATIONS_OF_THE_RELEASE);
    migrate(&world, released);
    world.sqlite.connection.execute_batch(include_str!("release_0_2_0.sql")).unwrap();
    migrate(&world, later);
    world.advance(2 * MINUTE_MS);
    let trace = deploy(&world);
    (world, trace)
}

fn approve(world: &World) {
    world.query(send_event(NewEvent::new("awaits an event", "approval", &7))).unwrap();
}

fn finished(plan: &str) -> (World, Trace) {
    let (world, trace) = upgraded();
    approve(world.set("D1Q_PLAN", plan));
    finish(&world);
    (world, trace)
}

fn texts(world: &World, query: &str) -> Vec<String> {
    world.sqlite.select(query, |row| row.get(0))
}

#[test]
fn the_jobs_that_release_0_2_0_left_finish_and_each_effect_commits_once() {
    let cut_off = "it has one attempt, which began and was cut off, so whether it took effect is not known";
    let jobs = [
        (1, r#"succeeded: ["0ff49280cfd000d477ae7315a0633bf5",0]"#, "reserve ship done"),
        (2, r#"succeeded: ["f75d3cc780a4f4016acef83f1334caf0",7]"#, "reserve ship done"),
        (3, r#"succeeded: ["153848f9d28814eafd4a11c135ccc49b",42]"#, "reserve ship done"),
        (5, r#"succeeded: ["5185e08f4d84320649215f78c8786d38",0]"#, "reserve ship done"),
        (6, r#"succeeded: ["830dc942073882fdddece14e9d83aaa8",0]"#, "reserve ship done"),
        (7, "failed: out of stock", "reserve failed"),
        (11, "succeeded: ", "done"),
        (55, "failed: refused", "failed"),
        (95, &format!(r#"unknown: step "charge": {cut_off}"#), "reserve unknown"),
    ];
    for plan in ["free", "paid"] {
        let (world, _) = finished(plan);
        for (id, end, effects) in jobs {
            let job = world.job(id);
            let context = format!("{} on {plan}", job["idempotency_key"]);
            let committed = texts(&world, &format!("SELECT what FROM effects WHERE job = {id} ORDER BY rowid"));
            assert_eq!((&*ending(&world, id), &*committed.join(" ")), (end, effects), "{context}");
            assert_eq!(job["attempts"], 1, "{context}");
        }
        assert_eq!(world.value("SELECT count(*) FROM d1q_claims"), 0);
    }
}

/// The keys are those with which 0.2.0 itself went on to finish these jobs.
#[test]
fn only_the_steps_that_were_to_come_run_and_they_and_the_children_have_the_keys_of_release_0_2_0() {
    let (world, trace) = finished("free");

    let mut work = trace.all();
    work.sort();
    assert_eq!(
        work,
        [
            "1 ship ac7f1a8ed352d8d64b971072d6edf62f",
            "2 ship bd703924d9e35854f8c6f6a7ff344be2",
            "3 ship d06bf292b9410e8cf006a22644c10dc7",
            "5 ship 367e4c218407c7dc59492d2674a08904",
            "6 ship ea3613301b7406cf47301cfd530cacb3",
        ]
    );
    assert_eq!(
        texts(&world, "SELECT kind || ' ' || idempotency_key FROM d1q_jobs WHERE kind IN ('mail', 'quote') ORDER BY 1"),
        [
            "mail 06e6b669da321ee1e804d28b9caed657",
            "mail 0cfd4f6c7e14f2b40fe403afe022ef15",
            "mail 5b7f062b7a7968a0d71bb63ce49d7afa",
            "mail 68e1550b8b9c2390b1d1d5714ada9e88",
            "mail 7ed3785a659645bcb58d30b792d1ea4f",
            "mail 8cf074178c6d351932e431a81db36e57",
            "mail b939c8039dcb72d24ac61808071a3d3c",
            "mail fd6cd61578dfdbbc29b375d812f4fbb2",
            "quote 41f0e7f21540e0d836e597905090d71a",
            "quote a2dbc8c9ea4f3755a5ef75e9afbdc44f",
        ]
    );
}

#[test]
fn the_waits_that_release_0_2_0_began_do_not_end_early() {
    let (world, _) = upgraded();

    for _ in 0..10 {
        world.tick().unwrap();
        world.advance(MINUTE_MS);
    }

    assert_eq!(
        texts(&world, "SELECT idempotency_key FROM d1q_jobs WHERE state = 'pending' AND kind <> 'quote' ORDER BY id"),
        ["asleep", "awaits an event", "awaits a child"]
    );
}

#[test]
fn a_job_that_a_wake_of_release_0_2_0_interrupted_is_left_to_a_tick() {
    let (world, _) = upgraded();
    let before = world.job(6);

    (0..5).for_each(|_| assert!(world.wake().is_ok()));

    assert_eq!((&world.job(6)["history"], &world.job(6)["state"]), (&before["history"], &before["state"]));
}
