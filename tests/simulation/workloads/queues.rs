//! An operator who pauses and limits queues.

use d1q::sql;
use fastrand::Rng;

use super::Workload;
use crate::simulation::{Scene, pick, some_of};

#[derive(Clone, Copy)]
enum Edit {
    TogglePause,
    MaxRunning,
    Rate,
    Delete,
}

pub struct Queues {
    edits: Vec<Edit>,
}

impl Queues {
    pub fn new(random: &mut Rng) -> Self {
        use Edit::*;
        let first = pick(random, &[TogglePause, MaxRunning, Rate]);
        Self { edits: [vec![first], some_of(random, 3, &[TogglePause, MaxRunning, Rate, Delete])].concat() }
    }
}

impl Workload for Queues {
    fn begin(&self, scene: &mut Scene) {
        if !matches!(self.edits[0], Edit::TogglePause) {
            apply(scene, self.edits[0], "default", false);
        }
    }

    fn act(&self, scene: &mut Scene) {
        let random = &mut scene.random;
        let (edit, queue) = (pick(random, &self.edits), pick(random, &["default", "default", "default", "other"]));
        let lifts = random.u32(..4) == 0;
        apply(scene, edit, queue, lifts);
    }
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
