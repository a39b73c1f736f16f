//! The deterministic simulator.

#[path = "../support/mod.rs"]
mod support;

mod world_tests;
