//! Steps through lost calls, refused effects, dead runs, edits and restores.

use crate::{
    jobs::job,
    stepping::*,
    support::{
        Delivery,
        errors::{CONNECTION_LOST, STORAGE_TIMEOUT},
    },
};

#[test]
fn a_steps_effects_commit_once_whichever_call_fails_or_kills_the_run() {
    let late = Delivery::Late { error: CONNECTION_LOST, after_ms: 50 };
    for fault in [Delivery::ReplyLost(CONNECTION_LOST), Delivery::Dropped(CONNECTION_LOST), late, Delivery::KillsCaller]
    {
        for call in 0..6 {
            let (world, _) = flow(async |job, _| {
                let mut sum = 0;
                for n in 1..=3 {
                    sum += job.step("add").commit::<i64, _>(async |_| Ok(effect(n))).await?;
                }
                result(sum)
            });
            let id = start(&world);
            world.script(std::iter::repeat_n(Delivery::Normal, call).chain([fault]));
            world.finish(&world.spawn_tick());
            world.heal();
            finish(&world);
            assert_eq!(ending(&world, id), "succeeded: 6", "{fault:?} at {call}");
        }
    }
}

#[test]
fn a_job_that_is_cancelled_or_edited_in_a_step_commits_nothing_of_it() {
    for edit in ["state = 'cancelled'", "payload = '{\"a\":1}', run_at = '2040-01-01'"] {
        let (world, trace) = flow(async |job, trace| {
            job.step("slow").commit::<i64, _>(async |_| (job.sleep(SECOND).await, Ok(effect(1))).1).await?;
            result(trace.add("went on"))
        });
        start(&world);
        let tick = world.spawn_tick();
        world.advance(500);
        world.sql(&format!("UPDATE d1q_jobs SET {edit}"));
        world.finish(&tick).unwrap().unwrap();
        assert_eq!(world.value("SELECT (SELECT count(*) FROM effects) + (SELECT count(*) FROM d1q_steps)"), 0);
        assert_eq!(trace.count("went on"), 0);
    }
}

#[test]
fn a_one_attempt_job_that_is_edited_while_its_run_stalls_ends_unknown_without_its_step() {
    let (world, trace) = flow(async |job, trace| {
        trace.add("started");
        let step = job.step("slow").max_attempts(2).timeout(600 * SECOND);
        result(step.commit::<i64, _>(async |_| (job.sleep(SECOND).await, Ok(effect(1))).1).await?)
    });
    // A job in a serial line is stopped when its lease lapses, which here is just as its step ends.
    let id = world.enqueue(job("flow").max_attempts(1).serial_key("line"));
    let tick = world.spawn_tick();
    world.advance(500);
    world.stall(&tick, 200_000);
    world.sql("UPDATE d1q_jobs SET payload = '{\"a\":1}'");
    world.finish(&tick).unwrap().unwrap();
    finish(&world);
    assert_eq!(world.value("SELECT (SELECT count(*) FROM effects) + (SELECT count(*) FROM d1q_steps)"), 0);
    assert_eq!((&world.job(id)["state"], trace.count("started")), (&"unknown".into(), 1));
}

#[test]
fn a_step_whose_effects_are_refused_fails_alone_and_its_neighbours_commit() {
    let (world, _) = flow(async |job, _| {
        let insert = |n| job.step(format!("insert {n}")).commit::<i64, _>(move |_| async move { Ok(effect(n)) });
        let outcomes = futures::future::join_all((1..=4).map(insert)).await;
        result(Vec::from_iter(outcomes.iter().map(|outcome| format!("{outcome:?}").contains("UNIQUE"))))
    });
    world.sql("INSERT INTO effects VALUES (3)");
    let id = start(&world);
    finish(&world);
    assert_eq!(ending(&world, id), "succeeded: [false,false,true,false]");
    assert_eq!(world.value("SELECT count(*) FROM effects"), 4);
}

#[test]
fn a_step_whose_effects_never_land_fails_even_if_finding_that_out_takes_longer_than_a_lease() {
    let (world, _) =
        flow(async |job, _| result(job.step("slow").max_attempts(2).commit::<i64, _>(async |_| Ok(effect(1))).await?));
    world.set("D1Q_LEASE_MS", 1500).on_call(|call| {
        if call.mentions("INTO effects") { Delivery::Dropped(STORAGE_TIMEOUT) } else { Delivery::Normal }
    });
    // A job in a line is stopped when its lease lapses.
    let id = world.enqueue(job("flow").serial_key("line"));
    assert_eq!(world.tick().unwrap().lost_leases, 0);
    finish(&world);
    let ending = ending(&world, id);
    assert!(ending.starts_with("failed") && ending.contains("its effects were not applied"), "{ending}");
}

#[test]
fn a_one_attempt_step_that_is_cut_off_ends_its_job_unknown_and_is_not_started_again() {
    for is_killed in [true, false] {
        let (world, trace) = flow(async |job, trace| {
            let work = async |_| Ok((trace.add("charge"), job.sleep(HOUR).await).0);
            result(job.step("charge").max_attempts(1).timeout(10 * SECOND).run(work).await.is_ok())
        });
        let id = start(&world);
        let tick = world.spawn_tick();
        world.advance(1000);
        if is_killed {
            tick.kill();
        }
        world.advance(60_000);
        finish(&world);
        assert!(ending(&world, id).starts_with(r#"unknown: step "charge": "#), "{}", ending(&world, id));
        assert_eq!(trace.count("charge"), 1);
    }
}

#[test]
fn steps_stand_even_if_the_claim_that_wrote_them_is_deleted_by_hand() {
    let (world, trace) = flow(async |job, trace| {
        trace.step(&job, "first").await?;
        job.sleep(10 * SECOND).await;
        result(())
    });
    let id = start(&world);
    let tick = world.spawn_tick();
    world.advance(1000);
    tick.kill();
    world.sql("DELETE FROM d1q_claims");
    finish(&world);
    assert_eq!((ending(&world, id), trace.count("first")), ("succeeded: null".into(), 1));
}

#[test]
fn after_a_restore_later_steps_run_again_under_the_same_keys() {
    let (world, trace) = flow(async |job, trace| {
        for _ in 0..3 {
            job.step("call").run(async |attempt| Ok((trace.add(attempt.key), job.sleep(SECOND).await).0)).await?;
        }
        result(())
    });
    start(&world);
    let tick = world.spawn_tick();
    world.advance(1500);
    let snapshot = world.snapshot();
    world.advance(1000);
    world.restore(&snapshot);
    assert_eq!(world.finish(&tick), Some(Err(d1q::Error::Restored)));
    finish(&world);
    let keys = trace.all();
    assert_eq!((keys.len(), &keys[1..3]), (5, &keys[3..]));
}
