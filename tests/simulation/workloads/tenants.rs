//! An application with a queue for each tenant, and so many that claims go by the directory of lanes.

use std::rc::Rc;

use d1q::NewJob;
use fastrand::Rng;

use super::{
    Workload,
    handler::{Act, INSIDE, OUTSIDE, Payload},
    jobs::Jobs,
    queues::apply,
};
use crate::{chance::pick, idle, queue_edits::Edit, storm::Scene};

const QUEUES: &[&str] = &["tenant 1", "tenant 1", "tenant 2", "user 3"];
const ROWS: &[&str] = &["tenant *", "Tenant *", "t*", "tenant 1", "TENANT 2", "user 3"];

pub struct Tenants {
    jobs: Rc<Jobs>,
    /// With the fewest, a kind goes in and out of having many lanes. The most take several ticks to survey.
    idle_queues: u32,
    /// What holds the tenants back at first.
    first: (Edit, &'static str),
}

impl Tenants {
    pub fn new(jobs: Rc<Jobs>, random: &mut Rng) -> Self {
        let edit = pick(random, &[Edit::TogglePause, Edit::MaxRunning, Edit::Rate]);
        Self { jobs, idle_queues: pick(random, &[19, 21, 70, 70]), first: (edit, pick(random, &ROWS[..4])) }
    }

    /// Lifts the first hold, if it is still there, in any of the ways that SQL has.
    fn resume(&self, scene: &mut Scene) -> bool {
        let (edit, name) = self.first;
        let row = scene.witness.record().state.queues.rows.get(&name.to_lowercase()).copied();
        let is_held = row.is_some_and(|row| row.is_paused() || !matches!(edit, Edit::TogglePause));
        if is_held {
            let edit = pick(&mut scene.random, &[edit, edit, Edit::Delete, Edit::Replace, Edit::Rename]);
            apply(scene, edit, name, true);
        }
        is_held
    }
}

impl Workload for Tenants {
    fn begin(&self, scene: &mut Scene) {
        let payload = serde_json::to_string(&Payload::new(Act::Succeed, 0)).unwrap();
        let kind = pick(&mut scene.random, &[INSIDE, OUTSIDE]);
        scene.write("directory: seeds with idle queues", &idle::add_queues(self.idle_queues, kind, &payload));
        apply(scene, self.first.0, self.first.1, false);
        self.jobs.enqueue(scene, 2);
    }

    fn act(&self, scene: &mut Scene) {
        if scene.random.bool() && self.resume(scene) {
            return;
        }
        let random = &mut scene.random;
        let (edit, name) = (pick(random, Edit::ALL), pick(random, ROWS));
        let lifts = random.u32(..4) == 0;
        apply(scene, edit, name, lifts);
    }

    fn interrupt_calm(&self, scene: &mut Scene) -> bool {
        self.resume(scene)
    }

    fn adorn(&self, job: NewJob, random: &mut Rng) -> NewJob {
        if random.u32(..4) > 0 { job.queue(pick(random, QUEUES)) } else { job }
    }
}
