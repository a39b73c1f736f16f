//! Which jobs are pruned, and when.

use std::time::Duration;

use d1q::{Operation, enqueue_all};

use crate::{
    jobs::{count, insert, job, sleep},
    support::{DAY_MS, Delivery, HOUR_MS, MINUTE_MS, World, errors},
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

    assert_eq!(count(&world, "succeeded"), 1500);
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

    for (days, kept) in [(8, vec![1, follower]), (1, vec![1, follower]), (2, vec![follower]), (8, vec![])] {
        world.advance(days * DAY_MS);
        world.tick().unwrap();
        assert_eq!(ids(&world), kept);
    }
}

/// Adds jobs that have just ended in `state`, all in the same millisecond. `group` is SQL.
fn add_ended(world: &World, jobs: u32, state: &str, group: &str) {
    insert(world, jobs, "kind, state, finished_at, group_key", &format!("'a', '{state}', {}, {group}", world.now()));
}

/// Adds a job that follows `group` and stays pending, because a member has failed.
fn add_blocked_follower(world: &World, group: &str) -> i64 {
    add_ended(world, 1, "failed", &format!("'{group}'"));
    world.enqueue(sleep(0).after_group(group))
}

/// The rows that `ticks` ticks read and write, with `gap_ms` before each.
fn cost_of_ticks(world: &World, ticks: u32, gap_ms: u64) -> (u64, u64) {
    (0..ticks).fold((0, 0), |(read, written), _| {
        world.advance(gap_ms);
        let report = world.tick().unwrap();
        (read + report.rows_read, written + report.rows_written)
    })
}

#[test]
fn a_large_group_whose_follower_is_blocked_is_kept_for_a_few_writes_and_then_pruned() {
    for (state, plan) in [("succeeded", "free"), ("cancelled", "free"), ("succeeded", "paid")] {
        let costs = |members| {
            let world = World::new();
            world.set("D1Q_PLAN", plan);
            add_ended(&world, members, state, "'import'");
            add_blocked_follower(&world, "import");
            world.tick().unwrap();
            world.advance(7 * DAY_MS);
            let (expiry, idle) = (cost_of_ticks(&world, 15, MINUTE_MS), cost_of_ticks(&world, 10, MINUTE_MS));
            let next_week = cost_of_ticks(&world, 8 * 24, HOUR_MS);
            (world, [expiry, idle, next_week])
        };
        let ((_, usual), (world, cost)) = (costs(1), costs(10_000));
        let context = format!("{state} on {plan}, read and written: {cost:?}, against {usual:?} for one member");
        let [expiry, idle, next_week] = cost;

        assert_eq!(count(&world, state), 10_000);
        assert!(expiry.1 <= usual[0].1 + 100 && idle.1 <= usual[1].1 && next_week.1 <= usual[2].1 + 100, "{context}");
        assert!(idle.0 <= usual[1].0 + 100, "{context}");
        assert!(next_week.0 <= usual[2].0 + 200_000 && expiry.0 < 450_000, "{context}");

        world.sql("DELETE FROM d1q_jobs WHERE state = 'pending'");
        cost_of_ticks(&world, 12, MINUTE_MS);
        assert_eq!(count(&world, state), 0, "{state} on {plan}");
    }
}

#[test]
fn jobs_that_expire_among_and_behind_followed_members_are_pruned() {
    let world = World::new();
    for state in ["succeeded", "cancelled"] {
        add_ended(&world, 1500, state, "iif(i % 3, 'import', NULL)");
    }
    add_blocked_follower(&world, "import");
    world.advance(HOUR_MS / 2);
    add_ended(&world, 10, "cancelled", "'other'");
    world.enqueue(sleep(0));
    world.tick().unwrap();
    world.advance(7 * DAY_MS - HOUR_MS / 2);

    for (gap_ms, kept) in [(MINUTE_MS, [1001, 1010]), (10 * MINUTE_MS, [1000, 1000])] {
        cost_of_ticks(&world, 4, gap_ms);
        assert_eq!([count(&world, "succeeded"), count(&world, "cancelled")], kept);
    }
    assert_eq!(world.value("SELECT count(*) FROM d1q_jobs WHERE group_key = 'import'"), 2001);
}

#[test]
fn members_that_are_let_go_behind_others_that_are_still_followed_go_with_the_next_sweep() {
    for (members, keep_ms, wait_ms) in [(10, MINUTE_MS, HOUR_MS), (10_000, 7 * DAY_MS, 7 * DAY_MS)] {
        for release in ["state = 'cancelled' WHERE after_group = 'b'", "group_key = NULL WHERE group_key = 'b'"] {
            let world = World::new();
            world.set("D1Q_KEEP_MS", keep_ms);
            add_ended(&world, members, "succeeded", "'a'");
            add_ended(&world, 5, "succeeded", "'b'");
            add_blocked_follower(&world, "a");
            world.enqueue(sleep(0).after_group("b").delay(Duration::from_millis(100 * DAY_MS)));
            world.advance(8 * DAY_MS);
            cost_of_ticks(&world, 3, MINUTE_MS);
            assert_eq!(count(&world, "succeeded"), members + 5);

            world.sql(&format!("UPDATE d1q_jobs SET {release}"));
            world.advance(wait_ms);
            cost_of_ticks(&world, 4, MINUTE_MS);

            assert_eq!(count(&world, "succeeded"), members, "{release}");
        }
    }
}

#[test]
fn jobs_behind_more_followed_members_than_an_hours_ticks_can_pass_are_pruned() {
    let world = World::new();
    world.set("D1Q_KEEP_MS", MINUTE_MS);
    add_ended(&world, 40_000, "succeeded", "iif(i > 39990, NULL, 'import')");
    add_blocked_follower(&world, "import");

    cost_of_ticks(&world, 6, 2 * HOUR_MS);

    assert_eq!(world.value("SELECT count(*) FROM d1q_jobs WHERE group_key IS NULL AND state = 'succeeded'"), 0);
}

#[test]
fn a_longer_keep_ms_holds_for_members_that_had_expired_under_the_shorter() {
    let world = World::new();
    add_ended(&world, 3, "succeeded", "'import'");
    add_ended(&world, 3, "succeeded", "NULL");
    add_blocked_follower(&world, "import");
    cost_of_ticks(&world, 1, 8 * DAY_MS);
    assert_eq!(count(&world, "succeeded"), 3);

    world.set("D1Q_KEEP_MS", 30 * DAY_MS).sql("DELETE FROM d1q_jobs WHERE state = 'pending'");
    world.sql("INSERT INTO d1q_rejections VALUES ('calls for a slice', 1, 0)");
    cost_of_ticks(&world, 2, MINUTE_MS);

    assert_eq!((count(&world, "succeeded"), world.value("SELECT count(*) FROM d1q_rejections")), (3.into(), 0.into()));
}

#[test]
fn members_that_release_0_2_0_has_put_off_are_still_kept_and_then_pruned() {
    let world = World::new();
    add_ended(&world, 10, "succeeded", "'import'");
    add_blocked_follower(&world, "import");
    cost_of_ticks(&world, 1, 8 * DAY_MS);
    world.sql(&format!("UPDATE d1q_jobs SET kept_at = {} WHERE id <= 5", world.now() + HOUR_MS));
    cost_of_ticks(&world, 1, 8 * DAY_MS);
    assert_eq!(count(&world, "succeeded"), 10);

    world.sql("DELETE FROM d1q_jobs WHERE state = 'pending'");
    cost_of_ticks(&world, 1, MINUTE_MS);

    assert_eq!(count(&world, "succeeded"), 0);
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
