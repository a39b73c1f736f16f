//! The deterministic simulator: `docs/simulation.md` is its manual.

#[path = "../support/mod.rs"]
mod support;

mod chaos;
mod checkers;
mod flow;
mod record;
mod simulation;
mod state;
mod story;
mod witness;
mod workloads;
mod world_tests;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::Instant,
};

use record::Tally;
use simulation::Simulator;

const DEFAULT_SEEDS: u64 = 300;
/// One fault shows in many seeds, and the shortest story is the easiest to read.
const MOST_FAILURES: usize = 20;

fn variable(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

#[test]
fn every_promise_holds_under_every_seed() {
    let (from, seeds) = (variable("SIMULATE_FROM").unwrap_or(0), variable("SIMULATE_SEEDS").unwrap_or(DEFAULT_SEEDS));
    let (simulator, began, mut tally) = (Simulator::new(), Instant::now(), Tally::default());
    let mut failures = Vec::new();
    for seed in from..from + seeds {
        let replay = format!("replay it with: npm run simulate -- --from {seed} --seeds 1");
        let ending = catch_unwind(AssertUnwindSafe(|| simulator.run(seed, seeds == 1)))
            .unwrap_or_else(|_| panic!("seed {seed} panicked\n  {replay}"));
        ending.story.iter().for_each(|line| println!("{line}"));
        ending.tally.into_iter().for_each(|(what, count)| *tally.entry(what).or_default() += count);
        failures.extend(ending.violation.map(|violation| format!("seed {seed}: {violation}\n  {replay}")));
        if failures.len() == MOST_FAILURES {
            break;
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    let ms_each = began.elapsed().as_secs_f64() * 1000.0 / seeds as f64;
    println!("\n{seeds} seeds from {from}, no violation, {ms_each:.1} ms a seed");
    tally.iter().for_each(|(what, count)| println!("{count:>12}  {what}"));
}

#[test]
fn a_seed_tells_the_same_story_alone_as_after_other_seeds() {
    let reused = Simulator::new();
    for seed in 0..5 {
        let story = Simulator::new().run(seed, true).story;
        assert!(!story.is_empty());
        assert_eq!(reused.run(seed, true).story, story, "seed {seed}");
    }
}
