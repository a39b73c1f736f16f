//! The deterministic simulator: `docs/simulation.md` is its manual.

/// Fails a checker with a message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}

#[path = "../support/mod.rs"]
mod support;

mod backlog;
mod calls;
mod chance;
mod chaos;
mod checkers;
mod flow;
mod idle;
mod invocation;
mod invoker;
mod limits;
mod load;
mod queue_edits;
mod record;
mod requests;
mod rewinds;
mod sightings;
mod state;
mod steps;
mod storm;
mod story;
mod subrequests;
mod sweep;
mod undos;
mod witness;
mod workloads;
mod world_tests;

use backlog::Backlogs;
use load::Loads;
use storm::Storms;
use sweep::{Scenario, sweep};

#[test]
fn every_promise_holds_in_storms() {
    sweep::<Storms>();
}

#[test]
fn every_promise_holds_in_loads() {
    sweep::<Loads>();
}

#[test]
fn every_promise_holds_in_backlogs() {
    sweep::<Backlogs>();
}

#[test]
fn a_seed_tells_the_same_story_alone_as_after_other_seeds() {
    fn compare<S: Scenario>(seeds: u64) {
        let reused = S::new();
        for seed in 0..seeds {
            let story = S::new().run(seed, true).story;
            assert!(!story.is_empty());
            assert_eq!(reused.run(seed, true).story, story, "{} seed {seed}", S::NAME);
        }
    }
    compare::<Storms>(5);
    compare::<Loads>(2);
}
