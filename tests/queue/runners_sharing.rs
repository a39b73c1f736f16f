//! What runners must share: the database's time and an isolate's memory.

use d1q::enqueue_all;

use crate::{
    jobs::{count, sleep},
    support::World,
};

#[test]
fn a_runner_that_is_far_over_its_share_does_not_keep_itself_there_by_looking() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_DATABASE_SHARE", 0.05).set("D1Q_CONCURRENCY", 100).bind_runners();
    world.server.row_ms.set(5.0);
    world.sqlite.batch(&enqueue_all(vec![sleep(0); 200])).unwrap();
    world.tick().unwrap();
    world.advance(20 * 60_000);
    assert_eq!(count(&world, "succeeded"), 200);
}

#[test]
fn nor_do_the_runners_that_were_called_in_before_the_database_grew_slow() {
    let world = World::new();
    world.set("D1Q_PLAN", "paid").set("D1Q_DATABASE_SHARE", 0.02).set("D1Q_CONCURRENCY", 1);
    let runners = world.bind_runners();
    let jobs = (0..40).map(|n| sleep(if n < 32 { 10_000 } else { 0 }).max_attempts(1));
    world.sqlite.batch(&enqueue_all(jobs)).unwrap();
    world.tick().unwrap();
    world.advance(5000);
    assert_eq!(runners.names().len(), 32);

    world.server.row_ms.set(20.0);
    for _ in 0..30 {
        world.advance(60_000);
        world.tick().unwrap();
    }
    assert_eq!(count(&world, "succeeded"), 40);
}

#[test]
fn nor_do_wakes_whose_looks_alone_take_more_than_the_share() {
    for has_runners in [false, true] {
        let world = World::new();
        world.set("D1Q_PLAN", "paid").set("D1Q_DATABASE_SHARE", 0.05).set("D1Q_CONCURRENCY", 100);
        let _runners = has_runners.then(|| world.bind_runners());
        world.server.row_ms.set(5.0);
        for second in 0..900 {
            if second == 300 {
                world.sqlite.batch(&enqueue_all(vec![sleep(0); 200])).unwrap();
            }
            let queue = world.queue();
            world.spawn(async move { if second % 60 == 0 { queue.tick().await } else { queue.run_briefly().await } });
            world.advance(1000);
        }
        assert_eq!(count(&world, "succeeded"), 200, "with runners: {has_runners}");
    }
}

#[test]
fn the_runners_of_many_databases_hold_few_enough_small_jobs_for_one_isolate() {
    // Worlds on one thread are one isolate. Each stops with the jobs that its runner has claimed ahead.
    let worlds = [(); 8].map(|()| World::new());
    let held = worlds.each_ref().map(|world| {
        world.set("D1Q_PLAN", "paid").set("D1Q_DATABASE_SHARE", 1).set("D1Q_MAX_RUNS", 1).bind_runners();
        world.sqlite.batch(&enqueue_all((0..5200).map(|n| sleep(if n < 170 { 0 } else { 900 })))).unwrap();
        world.tick().unwrap();
        world.advance(100);
        world.value("SELECT count(*) FROM d1q_claims").as_u64().unwrap()
    });
    assert!(held[0] == 5000 && held.iter().sum::<u64>() <= 30_000, "{held:?}");
}
