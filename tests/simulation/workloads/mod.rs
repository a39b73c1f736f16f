//! What the application and its users do. A feature of the queue joins the simulator here and in `checkers`.

mod batches;
pub mod debounce;
mod expiry;
pub mod handler;
mod jobs;
mod links;
mod on_failure;
pub mod once;
mod queues;
mod sagas;
pub mod schedules;
pub mod steps;
mod tenants;
mod users;

use std::rc::Rc;

use d1q::{NewJob, Queue};
use fastrand::Rng;

use crate::{
    record::{Record, Setup},
    state::State,
    storm::Scene,
    witness::Witness,
};

pub trait Workload {
    /// Before the first run.
    fn begin(&self, _scene: &mut Scene) {}

    /// One step, at some moment of the storm.
    fn act(&self, scene: &mut Scene);

    /// When faults stop. A source of endless work ends here.
    fn end(&self, _scene: &mut Scene) {}

    /// After each of the first two ticks of the calm, when jobs have got further than a storm lets them. Gives
    /// whether it did anything.
    fn interrupt_calm(&self, _scene: &mut Scene) -> bool {
        false
    }

    /// Sets columns of a job that any workload is about to enqueue.
    fn adorn(&self, job: NewJob, _random: &mut Rng) -> NewJob {
        job
    }

    /// Adds handlers to the queue of `run`.
    fn register(&self, queue: Queue, _witness: &Rc<Witness>, _run: usize) -> Queue {
        queue
    }
}

pub fn all(random: &mut Rng, setup: Setup) -> Vec<Rc<dyn Workload>> {
    let jobs = Rc::new(jobs::Jobs::new(random));
    let mut all: Vec<Rc<dyn Workload>> = vec![jobs.clone(), Rc::new(users::Users::new(random))];
    let features: [(u32, Rc<dyn Workload>); _] = [
        (3, Rc::new(queues::Queues::new(jobs.clone(), random))),
        (4, Rc::new(links::Lines::new(random))),
        (4, Rc::new(links::Groups::new(random))),
        (8, Rc::new(debounce::Debounce::new(jobs.clone()))),
        (5, Rc::new(expiry::Expiry)),
        (6, Rc::new(once::Once)),
        (5, Rc::new(schedules::Schedules)),
    ];
    all.extend(features.into_iter().filter(|(one_in, _)| random.u32(..*one_in) == 0).map(|(_, feature)| feature));
    if setup.batch_size > 1 && random.bool() {
        all.push(Rc::new(batches::Spoiler));
    }
    if setup.has_steps {
        // Listed twice, it takes more of the storm.
        let steps = Rc::new(steps::Steps::new(random, setup));
        all.extend([steps.clone(), steps as Rc<dyn Workload>]);
    }
    if random.u32(..5) == 0 {
        all.push(Rc::new(tenants::Tenants::new(jobs, random)));
    }
    if setup.has_sagas {
        all.push(Rc::new(sagas::Sagas));
    }
    all
}

/// Whether the calm phase must finish this job.
pub fn is_runnable(state: &State, id: i64) -> bool {
    let job = &state.jobs[&id];
    job.is("pending")
        && job.kind != handler::UNHANDLED
        && !state.limits(&job.queue).is_paused()
        && state.blocker(id).is_none()
        && !state.has_due_undos(id)
        && !state.is_rightly_asleep(id)
}

/// Whether a run with room has no reason to leave this job.
pub fn is_claimable(state: &State, id: i64, now: u64) -> bool {
    is_runnable(state, id) && state.jobs[&id].progress.due_at <= now as i64 && !state.may_be_taken_up(id, now)
}

pub fn is_work_left(record: &Record) -> bool {
    record.state.jobs.keys().any(|id| is_runnable(&record.state, *id))
        || record.overdue_job().is_some()
        || record.state.job_owed_undos().is_some()
        || record.state.call_in_a_circle(record.now).is_some()
}
