//! An operator who pauses and limits queues, by their own rows and by patterns.

use std::rc::Rc;

use d1q::{NewJob, enqueue_all};
use fastrand::Rng;

use super::{
    Workload,
    handler::{Act, INSIDE, Payload},
    jobs::Jobs,
};
use crate::{
    chance::{pick, some_of},
    queue_edits::Edit,
    storm::Scene,
};

pub struct Queues {
    jobs: Rc<Jobs>,
    edits: Vec<Edit>,
    has_patterns: bool,
}

impl Queues {
    pub fn new(jobs: Rc<Jobs>, random: &mut Rng) -> Self {
        use Edit::*;
        let first = pick(random, &[TogglePause, MaxRunning, Rate]);
        let edits = [vec![first], some_of(random, 3, Edit::ALL)].concat();
        Self { jobs, edits, has_patterns: random.bool() }
    }

    /// The name of a row that applies to `queue`.
    fn row_for(&self, queue: &str, random: &mut Rng) -> String {
        if !self.has_patterns {
            return queue.into();
        }
        let prefix = &queue[..3];
        pick(
            random,
            &[queue.into(), format!("{queue}*"), format!("{prefix}*"), prefix.to_uppercase() + "*", "*".into()],
        )
    }
}

impl Workload for Queues {
    fn begin(&self, scene: &mut Scene) {
        // Limits bind, and jobs wait for a slot, only behind a backlog.
        self.jobs.enqueue(scene, 3);
        if !matches!(self.edits[0], Edit::TogglePause) {
            let name = self.row_for("default", &mut scene.random);
            apply(scene, self.edits[0], &name, false);
        }
    }

    fn act(&self, scene: &mut Scene) {
        let random = &mut scene.random;
        let (edit, queue) = (pick(random, &self.edits), pick(random, &["default", "default", "default", "other"]));
        let (name, lifts) = (self.row_for(queue, random), random.u32(..4) == 0);
        if matches!(edit, Edit::TogglePause) && random.bool() && !scene.witness.record().state.limits(queue).is_paused()
        {
            rush(scene, queue);
        }
        apply(scene, edit, &name, lifts);
    }
}

/// Quick jobs lead a run to claim ahead, and slow ones then keep those waiting into a pause.
fn rush(scene: &mut Scene, queue: &str) {
    let job = |ms| NewJob::new(INSIDE, &Payload::new(Act::Succeed, ms)).queue(queue).priority(2);
    let jobs = [0, 0, 1500, 1500, 0].map(job);
    scene.enqueue("users: enqueues", jobs.len(), &enqueue_all(jobs));
    scene.start_any_run();
    let round_trips = scene.random.u64(1..=4);
    scene.world.advance(round_trips * 2 * scene.setup.latency_ms);
}

/// Edits the row called `name`, which it adds if need be.
pub fn apply(scene: &mut Scene, edit: Edit, name: &str, lifts: bool) {
    let lease_ms = scene.setup.lease_ms;
    let statements = edit.statements(name, lifts, &[200, lease_ms, lease_ms * 3], &mut scene.random);
    scene.witness.record().state.queues.expect(edit, name);
    scene.write(if name.ends_with('*') { "users: edits of patterns" } else { "users: edits of queues" }, &statements);
}
