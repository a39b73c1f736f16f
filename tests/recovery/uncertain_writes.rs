//! A run finds out what became of a batch that drew an error.

use d1q::{Error, NewJob};
use serde_json::json;

use crate::{
    effects,
    support::{Delivery, errors},
    work, world,
};

#[test]
fn any_fault_at_any_call_is_settled_in_the_same_tick() {
    let texts = [errors::CONNECTION_LOST, errors::STORAGE_TIMEOUT, errors::NEVER_SEEN];
    let late = |error| [1, 3, 40].map(|after_ms| Delivery::Late { error, after_ms });
    for fault in
        texts.iter().flat_map(|text| [Delivery::Dropped(text), Delivery::ReplyLost(text)].into_iter().chain(late(text)))
    {
        for call in 1..=5 {
            let (world, starts) = world();
            let ids: Vec<_> = (0..8).map(|_| world.enqueue(work())).collect();
            world.on_call(move |sent| if sent.number == call { fault } else { Delivery::Normal });

            let report = world.tick().unwrap();
            world.advance(1000);

            let context = format!("{fault:?} at call {call}");
            assert_eq!((report.succeeded, report.uncertain_writes), (8, 1), "{context}");
            assert_eq!((&effects(&world), &*starts.borrow()), (&ids, &ids), "{context}");
            assert_eq!(world.value("SELECT count(*) FROM d1q_claims"), 0, "{context}");
        }
    }
}

#[test]
fn a_close_that_lands_late_does_not_move_the_ledger_back() {
    let (world, _) = world();
    let id = world.enqueue(NewJob::new("work", &json!({"ms": 6000})));
    let late = Delivery::Late { error: errors::CONNECTION_LOST, after_ms: 2900 };
    world.script([Delivery::Normal, Delivery::Normal, Delivery::Dropped(errors::CONNECTION_LOST), late]);

    world.tick().unwrap();

    assert_eq!(effects(&world), [id]);
}

#[test]
fn a_write_that_cannot_be_looked_up_is_logged_and_fails_the_tick() {
    let (world, _) = world();
    let id = world.enqueue(work());
    world.on_call(|call| if call.number <= 2 { Delivery::Normal } else { Delivery::Dropped(errors::CONNECTION_LOST) });

    let Err(Error::UnknownWrite { operation, .. }) = world.tick() else { panic!("the tick did not admit it") };

    assert_eq!(world.logged("unknown_write")[0]["operation"], operation);
    assert!(world.calls().len() <= 20, "{} calls", world.calls().len());
    world.heal();
    world.advance(10_000);
    world.tick().unwrap();
    assert_eq!(effects(&world), [id]);
}

#[test]
fn a_call_that_is_never_answered_is_logged_before_the_invocation_ends() {
    let (world, _) = world();
    world.script([Delivery::Unanswered]);
    let began = world.now();

    assert!(matches!(world.wake(), Err(Error::UnknownWrite { .. })));
    assert!(world.now() - began < 30_000);
}

#[test]
fn an_overloaded_database_is_left_alone_and_then_asked_for_less() {
    let (world, _) = world();
    world.set("D1Q_CONCURRENCY", 200).set("D1Q_DATABASE_SHARE", 1);
    (0..200).for_each(|_| _ = world.enqueue(NewJob::new("sleep", &json!({"ms": 5000}))));
    world.script([Delivery::Dropped(errors::OVERLOADED)]);
    let _run = world.spawn_tick();

    world.advance_until(|| world.value("SELECT count(*) FROM d1q_claims") != 0);

    assert_eq!(world.value("SELECT count(*) FROM d1q_claims"), 100);
    let calls = world.calls();
    assert!(calls[1].sent_at - calls[0].sent_at > 150 && calls[2].sent_at - calls[1].sent_at > 150);
}

#[test]
fn a_spent_quota_is_not_tried_again() {
    let (world, _) = world();
    world.script([Delivery::Dropped(errors::QUOTA_SPENT)]);

    assert!(world.tick().unwrap_err().to_string().contains("daily row write limit"));
    assert_eq!(world.calls().len(), 1);
}

#[test]
fn effects_that_always_draw_an_unknown_error_spend_an_attempt_and_harm_no_neighbour() {
    for error in [errors::NEVER_SEEN, errors::STORAGE_TIMEOUT, errors::RESPONSE_TOO_LARGE] {
        let (world, _) = world();
        let mut ids: Vec<_> = (0..6).map(|_| world.enqueue(work())).collect();
        let culprit = world.enqueue(NewJob::new("sql", &json!({"statements": [{"sql": "SELECT 'cursed'"}]})));
        ids.push(world.enqueue(work()));
        world.on_call(move |call| if call.mentions("cursed") { Delivery::Dropped(error) } else { Delivery::Normal });

        world.tick().unwrap();
        world.tick().unwrap();

        assert_eq!(effects(&world), ids, "{error}");
        assert!(world.job(culprit)["error"].as_str().unwrap().contains(error));
        assert_eq!(world.value("SELECT count(*) FROM d1q_jobs WHERE history <> '[]'"), 1, "{error}");
    }
}

#[test]
fn a_run_from_before_a_restore_writes_nothing_after_it_though_its_token_matches() {
    let (world, starts) = world();
    let id = world.enqueue(NewJob::new("work", &json!({"ms": 1000})));
    let before = world.snapshot();
    let survivor = world.spawn_tick();
    world.advance(500);
    world.restore(&before);
    let successor = world.spawn_tick();
    world.advance(100);
    assert_eq!(world.value("SELECT claim_token FROM d1q_claims"), 1);

    assert_eq!(world.finish(&survivor), Some(Err(Error::Restored)));
    assert_eq!(effects(&world), [0; 0]);
    world.finish(&successor).unwrap().unwrap();
    assert_eq!((effects(&world), starts.borrow().len()), (vec![id], 2));
}

#[test]
fn a_run_whose_clock_is_ten_minutes_ahead_reclaims_nothing_and_starts_nothing_early() {
    let (world, starts) = world();
    let running = world.enqueue(NewJob::new("work", &json!({"ms": 5000})));
    world.enqueue(work().delay(std::time::Duration::from_secs(300)));
    let _owner = world.spawn_tick();
    world.advance(100);
    let host = world.host();
    host.skew_ms.set(600_000);
    let hasty = world.queue_on(host);

    let report = world.finish(&world.spawn(async move { hasty.tick().await })).unwrap().unwrap();

    assert_eq!((report.claimed, &*starts.borrow()), (0, &vec![running]));
}

#[test]
fn a_job_that_enqueues_itself_for_ever_starves_no_other_and_its_tick_ends() {
    let (world, _) = world();
    world.set("D1Q_CONCURRENCY", 1).set("D1Q_PLAN", "free");
    let again = || NewJob::new("again", &json!({}));
    world.handle("again", move |_: d1q::Job<serde_json::Value>| async move { Ok(d1q::Done::new().enqueue(again())) });
    world.enqueue(again());
    let other = world.enqueue(work());

    let report = world.tick().unwrap();

    assert_eq!(effects(&world), [other]);
    assert!(report.calls <= 50 && report.rows_written < 500, "{report:?}");
}

#[test]
fn a_claim_that_was_taken_over_before_it_was_read_back_is_not_mistaken_for_an_empty_queue() {
    let (world, _) = world();
    world.set("D1Q_LEASE_MS", 1000).enqueue(work());
    world.fault_once(crate::THE_CLAIM, Delivery::ReplyLost(errors::CONNECTION_LOST));
    let slow = world.spawn_tick();
    world.advance_until(|| world.value("SELECT count(*) FROM d1q_claims") == 1);
    world.stall(&slow, 10_000);
    world.advance(2000);
    assert_eq!(world.tick().unwrap().reclaimed, 1);
    world.enqueue(work());

    assert_eq!(world.finish(&slow).unwrap().unwrap().succeeded, 1);
}
