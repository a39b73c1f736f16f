//! A row of `d1q_queues` whose name ends in `*` limits each queue that it matches.

use d1q::{QueueChange, set_queue};
use serde_json::json;

use crate::{
    jobs::{count, insert},
    support::{MINUTE_MS, World},
    tenants::paused_crowd,
};

/// Each test runs with few lanes, and with so many that the directory leads the claim.
fn worlds() -> [World; 2] {
    let few = World::new();
    few.set("D1Q_PLAN", "paid");
    [few, paused_crowd(30)]
}

fn fill(world: &World, queues: &[&str], jobs: u32, ms: u32) {
    for queue in queues {
        insert(world, jobs, "kind, payload, queue", &format!(r#"'sleep', '{{"ms": {ms}}}', '{queue}'"#));
    }
}

fn succeeded<const N: usize>(world: &World, queues: [&str; N]) -> [i64; N] {
    let count = |queue| format!("SELECT count(*) FROM d1q_jobs WHERE queue = '{queue}' AND state = 'succeeded'");
    queues.map(|queue| world.value(&count(queue)).as_i64().unwrap())
}

fn after_a_tick<const N: usize>(world: &World, queues: [&str; N]) -> [i64; N] {
    world.tick().unwrap();
    succeeded(world, queues)
}

#[test]
fn each_queue_has_its_own_rate_from_the_most_specific_row_that_sets_one() {
    for world in &worlds() {
        let queues = ["t-a", "T-B", "t-gold-1", "t-gold-2", "t-", "t", "other"];
        world.sql(
            "INSERT INTO d1q_queues (name, rate_limit, rate_period_ms)
            VALUES ('t-*', 2, 3600000), ('t-gold-*', 4, 3600000), ('t-gold-2', 1, 3600000)",
        );
        world.sql("INSERT INTO d1q_queues (name, max_running) VALUES ('t-a', 9)");
        fill(world, &queues, 6, 0);
        assert_eq!(after_a_tick(world, queues), [2, 2, 4, 1, 2, 6, 6]);
        assert_eq!(after_a_tick(world, queues), [2, 2, 4, 1, 2, 6, 6]);

        world.query(set_queue("t-*", QueueChange::new().rate_limit(3))).unwrap();
        assert_eq!(after_a_tick(world, queues), [3, 3, 4, 1, 3, 6, 6]);
        world.advance(60 * MINUTE_MS);
        assert_eq!(after_a_tick(world, queues), [6, 6, 6, 2, 6, 6, 6]);
    }
}

#[test]
fn only_the_last_star_is_special() {
    for world in &worlds() {
        let queues = ["a%b-1", "axb-1", "c_1", "cx1", "d?1", "dx1", "e*f", "exf", "[g]1", "g1"];
        world.sql(
            "INSERT INTO d1q_queues (name, paused) VALUES ('a%b*', 1), ('c_*', 1), ('d?*', 1), ('e*f', 1), ('[g]*', 1)",
        );
        fill(world, &queues, 1, 0);
        assert_eq!(after_a_tick(world, queues), [0, 1, 0, 1, 0, 1, 0, 1, 0, 1]);
    }
}

#[test]
fn a_queue_is_paused_if_any_matching_row_is() {
    for world in &worlds() {
        let queues = ["t-a", "t-b", "other"];
        world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('*', 1), ('t-*', 1), ('t-a', 0), ('t-b', 1)");
        fill(world, &queues, 1, 0);
        assert_eq!(after_a_tick(world, queues), [0, 0, 0]);
        world.sql("DELETE FROM d1q_queues WHERE name = '*'");
        assert_eq!(after_a_tick(world, queues), [0, 0, 1]);
        world.sql("UPDATE d1q_queues SET paused = 0 WHERE name = 't-*'");
        assert_eq!(after_a_tick(world, queues), [1, 0, 1]);
    }
}

#[test]
fn pausing_and_resuming_one_tenant_lifts_none_of_its_limits_and_forgets_nothing_that_it_spent() {
    for world in &worlds() {
        world.sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('t-*', 2, 3600000)");
        fill(world, &["t-a"], 6, 0);
        assert_eq!(after_a_tick(world, ["t-a"]), [2]);
        for paused in [true, false] {
            world.query(set_queue("t-a", QueueChange::new().paused(paused))).unwrap();
            assert_eq!(after_a_tick(world, ["t-a"]), [2]);
        }
    }
}

#[test]
fn each_queue_runs_as_many_at_once_as_the_pattern_allows() {
    for world in &worlds() {
        world
            .set("D1Q_CONCURRENCY", 20)
            .sql("INSERT INTO d1q_queues (name, max_running) VALUES ('t-*', 2), ('t-c', 1)");
        fill(world, &["t-a", "t-b", "t-c"], 4, 5000);
        let runs = [world.spawn_tick(), world.spawn_tick()];
        world.advance(6000);
        assert_eq!(succeeded(world, ["t-a", "t-b", "t-c"]), [2, 2, 1]);
        runs.iter().for_each(|run| drop(world.finish(run)));
        assert_eq!(count(world, "succeeded"), json!(12));
    }
}

#[test]
fn a_job_that_is_handed_back_unstarted_gives_back_its_share_of_the_rate() {
    for world in &worlds() {
        world.set("D1Q_CONCURRENCY", 1);
        world.sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('t-*', 40, 3600000)");
        fill(world, &["t-a"], 20, 0);
        fill(world, &["t-a"], 30, 3000);
        let reports = [(); 3].map(|()| world.tick().unwrap());
        assert!(reports.iter().any(|report| report.handed_back > 0));
        assert_eq!(succeeded(world, ["t-a"]), [40]);
    }
}

#[test]
fn the_periods_of_queues_that_have_gone_quiet_are_pruned() {
    let world = &World::new();
    world.sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('t-*', 2, 3600000)");
    fill(world, &["t-a", "t-b"], 1, 0);
    world.tick().unwrap();
    assert_eq!(world.value("SELECT count(*) FROM d1q_periods"), 2);
    world.advance(48 * 60 * MINUTE_MS);
    world.tick().unwrap();
    assert_eq!(world.value("SELECT count(*) FROM d1q_periods"), 0);
}

#[test]
fn a_drain_skips_the_periods_of_a_pattern() {
    let world = &World::new();
    world.sql("INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES ('t-*', 1, 3600000)");
    insert(world, 60, "kind, payload, queue", r#"'sleep', '{"ms": 0}', 't-' || (i % 30)"#);
    world.block_on(async |queue| queue.drain().await).unwrap();
    assert_eq!(count(world, "succeeded"), json!(60));
}
