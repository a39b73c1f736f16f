//! `once` through dropped, late and repeated calls.

use d1q::{Operation, Rejection, Written, enqueue, sql};
use serde_json::{Value as Json, json};

use crate::{
    support::{Delivery, World, errors},
    work,
};

const LOST: &str = errors::CONNECTION_LOST;

fn theatre() -> World {
    let world = World::new();
    world.sql("CREATE TABLE seats (owner TEXT, version INTEGER)");
    world.sql("INSERT INTO seats VALUES (NULL, 1)");
    world
}

fn reserve(owner: &str) -> Operation {
    Operation::new("request-1")
        .with(sql("UPDATE seats SET owner = ?, version = version + 1 WHERE version = 1").bind(owner).expect_changes(1))
        .with(enqueue(work()))
        .result_from(sql("SELECT json_object('version', version) FROM seats WHERE owner = ?1; ").bind(owner))
}

fn jobs(world: &World) -> Json {
    world.value("SELECT count(*) FROM d1q_jobs")
}

#[test]
fn a_repeat_gets_the_first_result_and_other_statements_get_a_conflict() {
    let world = theatre();

    let Written::Applied(receipt) = world.once(reserve("ada")) else { panic!("it was not applied") };

    assert_eq!(receipt.result::<Json>().unwrap(), json!({"version": 2}));
    assert_eq!(world.once(reserve("ada")), Written::AlreadyApplied(receipt));
    assert_eq!(world.once(reserve("bob")), Written::Conflict);
    assert_eq!(jobs(&world), 1);
}

#[test]
fn a_result_is_always_json() {
    let results =
        [("'text'", json!("text")), ("'[open'", json!("[open")), ("7", json!(7)), ("1 WHERE 0 -- none", json!(null))];
    for (select, expected) in results {
        let operation = Operation::new("id").result_from(sql(format!("SELECT {select}")));
        let Written::Applied(receipt) = theatre().once(operation) else { panic!("{select} was not applied") };
        assert_eq!(receipt.result::<Json>().unwrap(), expected);
    }
}

#[test]
fn a_dropped_late_or_unanswered_copy_is_applied_exactly_once() {
    let late = [1, 10, 500].map(|after_ms| Delivery::Late { error: LOST, after_ms });
    for fault in late.into_iter().chain([Delivery::Dropped(LOST), Delivery::ReplyLost(LOST)]) {
        let world = theatre();
        world.script([fault]);

        assert!(matches!(world.once(reserve("ada")), Written::Applied(_)), "{fault:?}");
        world.advance(1000);

        assert_eq!(jobs(&world), 1, "{fault:?}");
    }
}

#[test]
fn after_a_storage_timeout_it_reads_but_does_not_replay() {
    let world = theatre();
    world.script([Delivery::Late { error: errors::STORAGE_TIMEOUT, after_ms: 5000 }]);

    assert!(matches!(world.once(reserve("ada")), Written::Unknown(_)));

    assert_eq!(world.calls().len(), 2);
    world.advance(5000);
    assert!(world.block_on(async |queue| queue.look_up("request-1").await).unwrap().is_some());
}

#[test]
fn a_rejected_replay_is_not_called_rejected_while_the_first_copy_may_land() {
    let world = theatre();
    world.sql("UPDATE seats SET version = 0");
    world.script([Delivery::Late { error: LOST, after_ms: 5000 }]);

    assert!(matches!(world.once(reserve("ada")), Written::Unknown(_)));

    world.sql("UPDATE seats SET version = 1");
    world.advance(5000);
    assert!(matches!(world.once(reserve("ada")), Written::AlreadyApplied(_)));
}

#[test]
fn after_rejected_not_even_an_earlier_calls_copy_can_land_but_a_later_call_can() {
    let world = theatre();
    world.sql("UPDATE seats SET version = 0");
    world.script([Delivery::Late { error: errors::STORAGE_TIMEOUT, after_ms: 5000 }]);
    assert!(matches!(world.once(reserve("ada")), Written::Unknown(_)));

    assert_eq!(
        world.once(reserve("ada")),
        Written::Rejected(Rejection::LostRace("conflict: statements[0] changed 0 rows, not 1".into()))
    );
    world.sql("UPDATE seats SET version = 1");
    world.advance(5000);

    assert_eq!(jobs(&world), 0);
    assert!(matches!(world.once(reserve("bob")), Written::Applied(_)));
}

#[test]
fn an_outage_is_answered_unknown_after_a_few_calls() {
    let world = theatre();
    world.on_call(|_| Delivery::Dropped(LOST));

    assert!(matches!(world.once(reserve("ada")), Written::Unknown(_)));
    assert_eq!(world.calls().len(), 5);
}

#[test]
fn what_d1_could_not_bind_is_rejected_without_a_call() {
    let world = theatre();

    let written = world.once(Operation::new("id").with(sql("SELECT ?").bind(u64::MAX)));

    assert!(matches!(written, Written::Rejected(Rejection::Refused(why)) if why.contains("statements[0]: params[0]")));
    assert!(world.calls().is_empty());
}

#[test]
fn a_copy_in_doubt_cannot_land_once_the_record_that_answered_for_it_is_pruned() {
    let note = |text| Operation::new("id").with(enqueue(work().group_key(text)));
    for repeat in ["first", "other"] {
        let world = World::new();
        assert!(matches!(world.once(note("first")), Written::Applied(_)));
        world.script([Delivery::Late { error: LOST, after_ms: 5000 }]);
        assert!(matches!(world.once(note(repeat)), Written::AlreadyApplied(_) | Written::Conflict));

        world.sql("DELETE FROM d1q_operations");
        world.advance(5000);

        assert_eq!(jobs(&world), 1, "{repeat}");
        assert!(matches!(world.once(note("later")), Written::Applied(_)));
    }
}

#[test]
fn a_rejection_shuts_out_a_copy_that_named_one_since_pruned() {
    let world = theatre();
    world.sql("UPDATE seats SET version = 0");
    assert!(matches!(world.once(reserve("ada")), Written::Rejected(_)));
    // The first copy learns of that rejection, a read follows, and the second copy names it.
    let late = Delivery::Late { error: errors::STORAGE_TIMEOUT, after_ms: 5000 };
    world.script([Delivery::Normal, Delivery::Normal, late]);
    assert!(matches!(world.once(reserve("ada")), Written::Unknown(_)));
    world.sql("DELETE FROM d1q_rejections");

    assert!(matches!(world.once(reserve("ada")), Written::Rejected(_)));
    world.sql("UPDATE seats SET version = 1");
    world.advance(5000);

    assert_eq!(jobs(&world), 0);
}
