//! Only the holder of the current claim writes, and only to the job that it was handed.

use serde_json::json;

use crate::jobs::{count, job, sleep, with_notes};

#[test]
fn a_run_that_lost_its_lease_commits_no_effects_while_the_new_owner_works() {
    let world = with_notes(5000);
    world.set("D1Q_LEASE_MS", 1000);
    world.enqueue(job("note"));
    let first = world.spawn_tick();
    world.advance(100);
    world.stall(&first, 6000);
    world.advance(3000);
    let second = world.spawn_tick();
    assert_eq!(world.finish(&first).unwrap().unwrap().lost_leases, 1);
    assert_eq!(world.finish(&second).unwrap().unwrap().succeeded, 1);
    assert_eq!(world.value("SELECT token FROM notes"), 2);
}

#[test]
fn a_claim_with_another_token_or_another_owner_is_not_ours() {
    for edit in ["claim_token = claim_token + 1", "claimed_by = 'another.1'"] {
        let world = with_notes(1000);
        world.enqueue(job("note"));
        let run = world.spawn_tick();
        world.advance(500);
        world.sql(&format!("UPDATE d1q_claims SET {edit}"));
        assert_eq!(world.finish(&run).unwrap().unwrap().lost_leases, 1, "{edit}");
        assert_eq!(world.value("SELECT count(*) FROM notes"), 0, "{edit}");
    }
}

#[test]
fn a_job_that_is_cancelled_deleted_or_edited_as_it_runs_commits_nothing_and_its_neighbour_does() {
    for change in [
        "UPDATE d1q_jobs SET state = 'cancelled'",
        "DELETE FROM d1q_jobs",
        "UPDATE d1q_jobs SET kind = 'other'",
        "UPDATE d1q_jobs SET run_at = '2099-01-01'",
    ] {
        let world = with_notes(1000);
        let id = world.enqueue(job("note"));
        world.enqueue(job("note"));
        let run = world.spawn_tick();
        world.advance(500);
        world.sql(&format!("{change} WHERE id = {id}"));
        world.finish(&run).unwrap().unwrap();
        assert_eq!([world.value("SELECT count(*) FROM notes"), count(&world, "succeeded")], [1, 1], "{change}");
        assert_eq!(world.value("SELECT count(*) FROM d1q_claims"), 0, "{change}");
    }
}

#[test]
fn a_job_whose_payload_is_edited_as_it_runs_succeeds_only_on_the_new_one() {
    let world = with_notes(1000);
    let id = world.enqueue(job("note"));
    let run = world.spawn_tick();
    world.advance(500);
    world.sql(r#"UPDATE d1q_jobs SET payload = '{"new": 1}'"#);
    world.finish(&run).unwrap().unwrap();
    world.tick().unwrap();
    assert_eq!(world.sql("SELECT * FROM notes"), [json!({ "token": 2, "payload": r#"{"new": 1}"# })]);
    assert_eq!(world.job(id)["attempts"], 1);
}

#[test]
fn heartbeats_keep_a_job_from_other_runs_until_one_finds_it_cancelled() {
    let world = with_notes(0);
    world.set("D1Q_PLAN", "paid").set("D1Q_LEASE_MS", 1000);
    world.enqueue(sleep(60_000));
    let run = world.spawn_tick();
    world.advance(5000);
    assert_eq!(world.tick().unwrap().claimed, 0);
    world.sql("UPDATE d1q_jobs SET state = 'cancelled'");
    world.advance(1000);
    assert!(run.has_ended());
}
