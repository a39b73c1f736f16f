//! Jobs in lines and groups, and people who move them from one to another.

use d1q::{NewJob, enqueue};
use fastrand::Rng;

use super::{
    Workload,
    handler::{Act, INSIDE, Payload},
    users::Users,
};
use crate::{chance::pick, storm::Scene};

const EDIT: &str = "users: edits of links";

pub struct Lines(Users);

impl Lines {
    pub fn new(random: &mut Rng) -> Self {
        let edits = [
            (EDIT, "UPDATE d1q_jobs SET serial_key = NULL WHERE id = ?"),
            (EDIT, "UPDATE d1q_jobs SET serial_key = iif(serial_key = 'a', 'b', 'a') WHERE id = ?"),
        ];
        Self(Users::with_some_of(random, &edits))
    }
}

impl Workload for Lines {
    fn act(&self, scene: &mut Scene) {
        if scene.random.u32(..3) == 0 { tailgate(scene) } else { self.0.act(scene) }
    }

    fn adorn(&self, job: NewJob, random: &mut Rng) -> NewJob {
        match pick(random, &[Some("a"), Some("a"), Some("b"), None]) {
            Some(key) => job.serial_key(key),
            None => job,
        }
    }
}

/// A job joins a line whose head waits to retry, or was cancelled as it ran. Chance alone seldom brings either.
fn tailgate(scene: &mut Scene) {
    let join = |scene: &mut Scene, act, ms| {
        let job = NewJob::new(INSIDE, &Payload::new(act, ms)).serial_key("c").max_attempts(2).priority(2);
        scene.enqueue("users: enqueues", 1, &[enqueue(job)]);
        scene.start_any_run();
    };
    let cancels = scene.random.bool();
    let (act, ms) = if cancels { (Act::Succeed, scene.setup.lease_ms) } else { (Act::RetryAlways, 0) };
    join(scene, act, ms);
    let head = *scene.witness.record().state.jobs.keys().last().unwrap();
    scene.world.advance(scene.setup.latency_ms * 4);
    if cancels {
        scene.cancel(head);
    }
    join(scene, Act::Succeed, 0);
}

pub struct Groups(Users);

impl Groups {
    pub fn new(random: &mut Rng) -> Self {
        // The schema refuses a job that follows its own group. Longer cycles get through, and rightly wait for ever.
        let edits = [
            (EDIT, "UPDATE OR IGNORE d1q_jobs SET group_key = iif(group_key IS NULL, 'g', NULL) WHERE id = ?"),
            (EDIT, "UPDATE OR IGNORE d1q_jobs SET after_group = iif(after_group IS NULL, 'g', NULL) WHERE id = ?"),
            (EDIT, "UPDATE d1q_jobs SET despite_failures = NOT despite_failures WHERE id = ?"),
        ];
        Self(Users::with_some_of(random, &edits))
    }
}

impl Workload for Groups {
    fn act(&self, scene: &mut Scene) {
        self.0.act(scene);
    }

    fn adorn(&self, job: NewJob, random: &mut Rng) -> NewJob {
        match random.u32(..8) {
            0..4 => job.group_key("g"),
            4 => job.after_group("g"),
            5 => job.after_group("g").despite_failures(),
            6 => job.after_group("g").group_key("h"),
            _ => job.after_group("h"),
        }
    }
}
