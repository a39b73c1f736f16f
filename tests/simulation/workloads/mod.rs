//! What the application and its users do. A feature of the queue joins the simulator here and in `checkers`.

pub mod handler;
mod jobs;
mod users;

use std::rc::Rc;

use d1q::Queue;
use fastrand::Rng;

use crate::{
    simulation::Scene,
    state::{JobRow, State},
    witness::Witness,
};

pub trait Workload {
    /// Before the first run.
    fn begin(&self, _scene: &mut Scene) {}

    /// One step, at some moment of the storm.
    fn act(&self, scene: &mut Scene);

    /// Adds handlers to the queue of `run`.
    fn register(&self, queue: Queue, _witness: &Rc<Witness>, _run: usize) -> Queue {
        queue
    }
}

pub fn all(random: &mut Rng) -> Vec<Rc<dyn Workload>> {
    vec![Rc::new(jobs::Jobs::new(random)), Rc::new(users::Users::new(random))]
}

/// Whether the calm phase must finish this job.
pub fn is_runnable(job: &JobRow) -> bool {
    job.is("pending") && job.kind != handler::UNHANDLED
}

pub fn is_any_runnable(state: &State) -> bool {
    state.jobs.values().any(is_runnable)
}
