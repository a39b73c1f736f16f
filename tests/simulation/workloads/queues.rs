//! An operator who pauses and limits queues.

use std::rc::Rc;

use d1q::{NewJob, enqueue_all, sql};
use fastrand::Rng;

use super::{
    Workload,
    handler::{Act, INSIDE, Payload},
    jobs::Jobs,
};
use crate::{
    chance::{pick, some_of},
    storm::Scene,
};

#[derive(Clone, Copy)]
enum Edit {
    TogglePause,
    MaxRunning,
    Rate,
    Delete,
}

pub struct Queues {
    jobs: Rc<Jobs>,
    edits: Vec<Edit>,
}

impl Queues {
    pub fn new(jobs: Rc<Jobs>, random: &mut Rng) -> Self {
        use Edit::*;
        let first = pick(random, &[TogglePause, MaxRunning, Rate]);
        Self { jobs, edits: [vec![first], some_of(random, 3, &[TogglePause, MaxRunning, Rate, Delete])].concat() }
    }
}

impl Workload for Queues {
    fn begin(&self, scene: &mut Scene) {
        // Limits bind, and jobs wait for a slot, only behind a backlog.
        self.jobs.enqueue(scene, 3);
        if !matches!(self.edits[0], Edit::TogglePause) {
            apply(scene, self.edits[0], "default", false);
        }
    }

    fn act(&self, scene: &mut Scene) {
        let random = &mut scene.random;
        let (edit, queue) = (pick(random, &self.edits), pick(random, &["default", "default", "default", "other"]));
        let lifts = random.u32(..4) == 0;
        if matches!(edit, Edit::TogglePause) && random.bool() && !scene.witness.record().state.limits(queue).paused {
            rush(scene, queue);
        }
        apply(scene, edit, queue, lifts);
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

fn apply(scene: &mut Scene, edit: Edit, queue: &str, lifts: bool) {
    let limit = (!lifts).then(|| scene.random.u32(1..=2));
    let statement = match edit {
        Edit::TogglePause => {
            scene.witness.record().pause_toggled_at.insert(queue.into(), scene.world.now());
            sql("UPDATE d1q_queues SET paused = NOT paused WHERE name = ?")
        }
        Edit::MaxRunning => sql("UPDATE d1q_queues SET max_running = ? WHERE name = ?").bind(limit),
        Edit::Rate => sql("UPDATE d1q_queues SET rate_limit = ?, rate_period_ms = ? WHERE name = ?")
            .bind(limit)
            .bind(pick(&mut scene.random, &[200, scene.setup.lease_ms, scene.setup.lease_ms * 3])),
        Edit::Delete => sql("DELETE FROM d1q_queues WHERE name = ?"),
    };
    let add_row = sql("INSERT INTO d1q_queues (name) VALUES (?) ON CONFLICT DO NOTHING").bind(queue);
    scene.write("users: edits of queues", &[add_row, statement.bind(queue)]);
}
