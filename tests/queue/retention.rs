//! Which jobs are pruned, and when.

use std::time::Duration;

use d1q::{Operation, enqueue_all};

use crate::{
    jobs::{count, job, sleep},
    support::{DAY_MS, Delivery, World, errors},
};

fn ids(world: &World) -> Vec<i64> {
    world.sql("SELECT id FROM d1q_jobs ORDER BY id").iter().map(|row| row["id"].as_i64().unwrap()).collect()
}

/// A Paid world in which `jobs` jobs have succeeded.
fn after_successes(jobs: usize) -> World {
    let world = World::new();
    world.sqlite.batch(&enqueue_all((0..jobs).map(|_| sleep(0)))).unwrap();
    world.set("D1Q_PLAN", "paid").tick().unwrap();
    world
}

#[test]
fn successes_and_cancellations_go_after_a_week_however_late_they_ended_and_the_rest_stay() {
    let world = World::new();
    let late = world.enqueue(sleep(0).delay(Duration::from_millis(9 * DAY_MS)));
    let (failed, unhandled) = (world.enqueue(job("sleep")), world.enqueue(job("not_deployed")));
    let (prompt, cancelled) = (world.enqueue(sleep(0)), world.enqueue(job("not_deployed")));
    world.sql(&format!("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = {cancelled}"));
    let mut kept = Vec::new();

    for days in [0, 6, 2, 2, 6, 2] {
        world.advance(days * DAY_MS);
        world.tick().unwrap();
        kept.push(ids(&world));
    }

    let all = vec![late, failed, unhandled, prompt, cancelled];
    let (with_late, last) = (all[..3].to_vec(), vec![failed, unhandled]);
    assert_eq!(kept, [all.clone(), all, with_late.clone(), with_late.clone(), with_late, last]);
}

#[test]
fn a_success_that_is_run_again_is_kept_from_its_second_end_and_then_goes() {
    let world = after_successes(1);
    world.sql("UPDATE d1q_jobs SET state = 'pending', run_at = unixepoch() + 8 * 86400");

    for (days, jobs) in [(0, 1), (7, 1), (2, 1), (6, 1), (2, 0)] {
        world.advance(days * DAY_MS + 1);
        world.tick().unwrap();
        assert_eq!(ids(&world).len(), jobs);
    }
}

#[test]
fn a_wide_gap_in_the_ids_does_not_hold_pruning_up() {
    let world = after_successes(1);
    world.sql("INSERT INTO d1q_jobs (id, kind, payload) VALUES (1e12, 'sleep', '{\"ms\": 0}')");
    world.tick().unwrap();
    world.advance(8 * DAY_MS);

    world.tick().unwrap();

    assert_eq!(ids(&world), [0; 0]);
}

#[test]
fn pruning_outpaces_the_free_plans_jobs_in_bounded_slices() {
    let world = after_successes(3000);
    world.advance(8 * DAY_MS);

    world.set("D1Q_PLAN", "free").tick().unwrap();

    assert_eq!(count(&world, "succeeded"), 2000);
}

#[test]
fn members_are_kept_for_as_long_as_a_job_follows_their_group() {
    let world = World::new();
    let member = world.enqueue(sleep(0).group_key("import"));
    let follower = world.enqueue(sleep(0).after_group("import").delay(Duration::from_millis(10 * DAY_MS)));
    world.enqueue(sleep(0).group_key("other"));

    for (days, expected) in [(0, 3), (8, 2), (1, 2)] {
        world.advance(days * DAY_MS);
        assert!(world.tick().unwrap().calls <= 4);
        assert_eq!(ids(&world).len(), expected);
    }
    assert_eq!(ids(&world), [member, follower]);
    for days in [2, 8] {
        world.advance(days * DAY_MS);
        world.tick().unwrap();
    }
    assert_eq!(ids(&world), [0; 0]);
}

#[test]
fn a_success_that_is_put_in_a_group_by_hand_is_kept_while_a_job_follows_it() {
    let world = after_successes(1);
    world.sql("UPDATE d1q_jobs SET group_key = 'import'");
    let follower = world.enqueue(sleep(0).after_group("import").delay(Duration::from_millis(10 * DAY_MS)));

    for (days, kept) in [(8, vec![1, follower]), (3, vec![1, follower]), (8, vec![])] {
        world.advance(days * DAY_MS);
        world.tick().unwrap();
        assert_eq!(ids(&world), kept);
    }
}

#[test]
fn operations_go_after_a_week_and_the_ledger_after_a_day() {
    let world = after_successes(0);
    let _ = world.once(Operation::new("id"));
    let counts = || (world.value("SELECT count(*) FROM d1q_operations"), world.value("SELECT count(*) FROM d1q_runs"));

    for (hours, operations, runs) in [(23, 1, 2), (2, 1, 2), (7 * 24, 0, 1)] {
        world.advance(hours * 3_600_000);
        world.tick().unwrap();
        assert_eq!(counts(), (operations.into(), runs.into()));
    }
}

#[test]
fn pruning_still_lands_when_every_write_that_adds_data_is_refused() {
    let world = after_successes(10);
    world.advance(8 * DAY_MS);
    world.on_call(|call| {
        let adds = call.mentions("INSERT") || call.mentions("UPDATE");
        if adds { Delivery::Dropped(errors::DATABASE_FULL) } else { Delivery::Normal }
    });

    assert!(world.tick().unwrap_err().to_string().contains("Exceeded maximum DB size"));
    assert_eq!(ids(&world), [0; 0]);
}
