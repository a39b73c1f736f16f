//! Steps that are undone when their job ends badly.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc};

use d1q::{Done, Failure, Kind, NewJob, cancel, retry};
use futures::future::try_join;
use serde_json::{Value, json};

use crate::{
    admin::get,
    jobs::{count, job, text},
    stepping::*,
    support::World,
};

/// An order that reserves, charges and ships. Each step and each undo leaves its name and the step's key.
pub struct Shop {
    pub world: World,
    trace: Trace,
    /// What fails, by the word that it leaves.
    pub down: Rc<RefCell<BTreeSet<&'static str>>>,
}

impl Shop {
    pub fn new(payload: Value, down: &[&'static str]) -> Self {
        let down = Rc::new(RefCell::new(BTreeSet::from_iter(down.iter().copied())));
        let seen = down.clone();
        let (world, trace) = flow(async move |job, trace| {
            for what in ["reserve", "charge", "pack", "ship"] {
                let work = async |attempt: d1q::StepAttempt| {
                    trace.add(format!("{what} {}", attempt.key));
                    job.sleep(job.payload[what].as_u64().unwrap_or(0) as u32 * SECOND).await;
                    match job.payload["doubt"] == what {
                        true if trace.all().len() < 4 => Err(Failure::unknown("no reply")),
                        _ if seen.borrow().contains(what) => Err(Failure::fatal("refused")),
                        _ => Ok(what.to_owned()),
                    }
                };
                match what {
                    "pack" if job.payload["waits"] == true => drop(job.step(what).wait_for_event::<()>().await?),
                    "pack" => {}
                    "ship" => drop(job.step(what).run(work).await?),
                    _ => drop(job.step(what).undo(NewJob::new("undo", &json!({ "what": what }))).run(work).await?),
                }
            }
            result(())
        });
        let (seen, noted) = (down.clone(), trace.clone());
        world.handle("undo", move |job: AnyJob| {
            let (seen, trace) = (seen.clone(), noted.clone());
            async move {
                let (undoes, word) = (job.undoes()?, format!("undo-{}", job.payload["what"].as_str().unwrap()));
                assert_eq!((undoes.job.id, &*undoes.job.key, &*undoes.step), (1, "key", &word[5..]));
                trace.add(format!("{word} {} {:?}", undoes.key, undoes.value::<String>()?));
                job.sleep(SECOND).await;
                if seen.borrow().contains(&*word) { Err(Failure::fatal("refused")) } else { result(()) }
            }
        });
        world.enqueue(NewJob::new("flow", &payload).idempotency_key("key"));
        Self { world, trace, down }
    }

    pub fn field(&self, place: usize) -> Vec<String> {
        self.trace.all().iter().map(|line| line.split(' ').nth(place).unwrap_or_default().into()).collect()
    }

    pub fn words(&self) -> String {
        self.field(0).join(" ")
    }

    pub fn settle(&self) {
        (0..4).for_each(|_| tick_after(&self.world, 60 * SECOND));
    }
}

#[test]
fn a_job_that_fails_undoes_its_steps_last_first_with_their_keys_and_values() {
    for plan in ["paid", "free"] {
        let shop = Shop::new(json!({}), &["ship"]);
        shop.world.set("D1Q_PLAN", plan);
        shop.settle();
        assert_eq!(shop.words(), "reserve charge ship undo-charge undo-reserve");
        let keys = shop.field(1);
        assert_eq!([&keys[3], &keys[4]], [&keys[1], &keys[0]]);
        assert_eq!(shop.field(2)[3..], [r#"Some("charge")"#, r#"Some("reserve")"#]);
        let times = shop.world.sql("SELECT last_attempt ->> 0 AS at FROM d1q_jobs WHERE id > 1");
        assert!(times[1]["at"].as_u64().unwrap() >= times[0]["at"].as_u64().unwrap() + 1000, "they overlapped");
    }
}

#[test]
fn a_step_that_failed_is_undone_with_no_value() {
    let shop = Shop::new(json!({}), &["charge"]);
    shop.settle();
    assert_eq!((&*shop.words(), &*shop.field(2)[2]), ("reserve charge undo-charge undo-reserve", "None"));
}

#[test]
fn success_and_deletion_drop_the_undos() {
    let shop = Shop::new(json!({}), &[]);
    shop.settle();
    shop.world.sql("UPDATE d1q_jobs SET state = 'failed'");
    shop.settle();
    assert_eq!(shop.words(), "reserve charge ship");

    let shop = Shop::new(json!({ "waits": true }), &[]);
    shop.settle();
    shop.world.sql("DELETE FROM d1q_jobs");
    shop.settle();
    assert_eq!(shop.words(), "reserve charge");
}

#[test]
fn a_checkpoint_drops_the_undos_of_its_round() {
    let (world, _) = flow(async |job, _| {
        if job.checkpoint::<u8>()?.is_some() {
            return Err(Failure::fatal("the second round fails"));
        }
        job.step("a").undo(crate::jobs::sleep(0)).run(async |_| Ok(())).await?;
        Ok(Done::continue_from(&1))
    });
    start(&world);
    finish(&world);
    tick_after(&world, HOUR);
    assert_eq!(world.value("SELECT count(*) FROM d1q_jobs"), 1);
    assert_eq!(world.value("SELECT count(*) FROM d1q_jobs WHERE stage = 'changed'"), 0);
}

#[test]
fn every_way_to_cancel_undoes_a_waiting_job() {
    let by_hand = ["state = 'cancelled'", "state = 'failed', finished_at = 1"];
    for statement in by_hand.map(|set| d1q::sql(format!("UPDATE d1q_jobs SET {set}"))).into_iter().chain([cancel(1)]) {
        let shop = Shop::new(json!({ "waits": true }), &[]);
        shop.settle();
        shop.world.query(statement).unwrap();
        shop.settle();
        assert_eq!(shop.words(), "reserve charge undo-charge undo-reserve");
    }
}

#[test]
fn no_undo_starts_while_a_run_holds_the_job() {
    let shop = Shop::new(json!({ "charge": 600 }), &[]);
    shop.world.set("D1Q_LEASE_MS", 200_000);
    let first = shop.world.spawn_tick();
    shop.world.advance(5000);
    shop.world.stall(&first, 100_000);
    shop.world.sql("UPDATE d1q_jobs SET state = 'cancelled', finished_at = 1");
    shop.world.tick().unwrap();
    assert_eq!(shop.words(), "reserve charge");
    first.kill();
    (0..2).for_each(|_| shop.settle());
    assert_eq!((&*shop.words(), &*shop.field(2)[2]), ("reserve charge undo-charge undo-reserve", "None"));
}

#[test]
fn a_step_whose_run_died_runs_again_under_its_key_and_keeps_one_undo() {
    let shop = Shop::new(json!({ "charge": 10 }), &["ship"]);
    let first = shop.world.spawn_tick();
    shop.world.advance(5000);
    first.kill();
    (0..3).for_each(|_| shop.settle());
    assert_eq!(shop.words(), "reserve charge charge ship undo-charge undo-reserve");
    assert_eq!(shop.field(1)[1], shop.field(1)[2]);
}

#[test]
fn an_unknown_job_waits_for_a_person() {
    let shop = Shop::new(json!({ "doubt": "ship" }), &[]);
    shop.settle();
    assert_eq!((&*shop.words(), count(&shop.world, "unknown")), ("reserve charge ship", 1.into()));
    shop.world.query(cancel(1)).unwrap();
    shop.settle();
    assert_eq!(shop.words(), "reserve charge ship undo-charge undo-reserve");
}

#[test]
fn a_retry_waits_until_every_undo_has_succeeded_and_says_why() {
    for statement in [retry(1), d1q::sql("UPDATE d1q_jobs SET state = 'pending' WHERE id = 1")] {
        let shop = Shop::new(json!({}), &["ship", "undo-charge"]);
        shop.settle();
        shop.down.borrow_mut().clear();
        shop.world.query(statement).unwrap();
        let version = shop.world.job(1)["version"].clone();
        shop.settle();
        assert_eq!(shop.world.job(1)["version"], version, "its handler has run");
        let shown = get(&shop.world, "/api/jobs/1");
        assert_eq!((&shown["waiting_reason"], &shown["blocked_by"]), (&json!("undoing"), &json!(2)));
        assert_eq!(get(&shop.world, "/api/jobs/2")["undoes"]["step"], "charge");
        assert_eq!(shop.world.tick().unwrap().claimed, 0);

        shop.world.query(cancel(2)).unwrap();
        (0..3).for_each(|_| tick_after(&shop.world, 24 * 8 * HOUR));
        assert_eq!(shop.words(), "reserve charge ship undo-charge undo-reserve", "a cancelled undo has not succeeded");

        shop.world.query(retry(2)).unwrap();
        shop.settle();
        assert_eq!(shop.words(), "reserve charge ship undo-charge undo-reserve undo-charge reserve charge ship");
        assert_eq!(BTreeSet::from_iter(shop.field(1)).len(), 6, "each step has a new key");
    }
}

#[test]
fn a_job_that_is_undone_twice_has_each_of_its_charges_refunded() {
    let shop = Shop::new(json!({}), &["ship"]);
    shop.settle();
    shop.world.query(retry(1)).unwrap();
    shop.settle();
    assert_eq!(shop.words(), ["reserve charge ship undo-charge undo-reserve"; 2].join(" "));
    let keys = shop.field(1);
    assert!(keys[8] == keys[6] && keys[8] != keys[3]);
}

#[test]
fn a_cancelled_job_is_pruned_only_after_its_undos() {
    let shop = Shop::new(json!({ "waits": true }), &["undo-charge"]);
    shop.settle();
    shop.world.query(cancel(1)).unwrap();
    (0..3).for_each(|_| tick_after(&shop.world, 24 * 8 * HOUR));
    assert_eq!(text(&shop.world, 1, "state"), "cancelled");
    shop.world.query(cancel(2)).unwrap();
    (0..4).for_each(|_| tick_after(&shop.world, 24 * 8 * HOUR));
    assert_eq!(shop.world.value("SELECT count(*) FROM d1q_jobs"), 0);
}

#[test]
fn an_undo_outlives_a_deploy_that_removes_its_step_and_has_its_kinds_defaults_and_its_jobs_meta() {
    let (world, trace) = flow(async |job, trace| {
        if trace.count("deployed") == 0 {
            job.step("a")
                .undo(NewJob::new("back", &json!({})).priority(3))
                .run(async |_| Ok("\"\n".repeat(249_000)))
                .await?;
        }
        job.step("pause").sleep(HOUR).await?;
        Err(Failure::fatal("no"))
    });
    world.handle(Kind::new("back").queue("slow"), async |job: AnyJob| {
        result(job.undoes()?.value::<String>()?.map(|it| it.len()))
    });
    world.enqueue(job("flow").meta(&json!({ "trace": 7 })));
    world.tick().unwrap();
    trace.add("deployed");
    (0..2).for_each(|_| tick_after(&world, HOUR));
    let undo = world.job(2);
    assert_eq!(ending(&world, 2), "succeeded: 498000");
    assert_eq!(
        [&undo["queue"], &undo["priority"], &undo["meta"]],
        [&json!("slow"), &json!(3), &json!(r#"{"trace":7}"#)]
    );
}

#[test]
fn an_undo_that_could_not_be_enqueued_fails_its_step_before_the_work_starts() {
    for (undo, cause) in [
        (job("undo").queue(" a"), "no space around them"),
        (job("undo").queue("42.0"), "the kind and the queue"),
        (job("undo").max_attempts(0), "attempts"),
        (NewJob::new("undo", &[1]), "must be a JSON object"),
        (NewJob::new("undo", &json!({ "text": "a".repeat(100_000) })), "at most 100,000 bytes"),
        (job("undo").serial_key("k"), "an undo cannot have serial_key"),
    ] {
        let (world, trace) = flow(async move |job, trace| {
            let work = job.step("a").undo(undo.clone()).run(async |_| Ok(trace.add("a")));
            result(try_join(work, job.step("b").undo(crate::jobs::sleep(0)).run(async |_| Ok(()))).await?)
        });
        start(&world);
        finish(&world);
        assert!(
            ending(&world, 1).starts_with(r#"failed: step "a""#) && ending(&world, 1).contains(cause),
            "{}",
            ending(&world, 1)
        );
        assert_eq!(trace.count("a"), 0);
    }
}

#[test]
fn thousands_of_undos_run_in_order_on_free() {
    let (world, trace) = flow(async |job, _| {
        for n in 0..1200 {
            job.step("a").undo(NewJob::new("back", &json!({ "n": n }))).run(async |_| Ok(())).await?;
        }
        job.step("never").wait_for_event::<()>().await?;
        result(())
    });
    let noted = trace.clone();
    world.handle("back", move |job: AnyJob| std::future::ready(result(noted.add(&job.payload["n"]))));
    start(&world);
    (0..5).for_each(|_| tick_after(&world, HOUR));
    world.set("D1Q_PLAN", "free").query(cancel(1)).unwrap();
    (0..4).for_each(|_| tick_after(&world, 24 * HOUR));
    world.set("D1Q_PLAN", "paid");
    finish(&world);
    assert_eq!(trace.all(), Vec::from_iter((0..1200).rev().map(|n| n.to_string())));
}

#[test]
fn a_later_job_under_the_same_key_has_undos_of_its_own() {
    let (world, _) = flow(async |job, _| {
        job.step("a").undo(crate::jobs::sleep(0)).run(async |_| Ok(())).await?;
        Err(Failure::fatal("no"))
    });
    for undos in [1, 2] {
        start(&world);
        (0..2).for_each(|_| tick_after(&world, HOUR));
        world.sql("DELETE FROM d1q_jobs WHERE kind = 'flow'");
        assert_eq!(count(&world, "succeeded"), undos);
    }
}

#[test]
fn a_job_that_is_retried_while_its_undos_are_due_is_undone_and_then_runs() {
    let shop = Shop::new(json!({ "charge": 20 }), &[]);
    let first = shop.world.spawn_tick();
    shop.world.advance(5000);
    first.kill();
    for state in ["cancelled", "pending"] {
        shop.world
            .sql(&format!("UPDATE d1q_jobs SET state = '{state}', finished_at = iif(state = 'pending', 1, NULL)"));
        shop.world.tick().unwrap();
    }
    (0..2).for_each(|_| shop.settle());
    assert_eq!(shop.words(), "reserve charge undo-charge undo-reserve reserve charge ship");
}
