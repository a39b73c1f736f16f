//! People with a SQL console.

use d1q::sql;
use fastrand::Rng;

use super::Workload;
use crate::{chance::some_of, storm::Scene};

const REVIVE: (&str, &str) = ("users: revivals", "UPDATE d1q_jobs SET state = 'pending' WHERE id = ?");

/// What each is counted as, and its SQL.
const EDITS: &[(&str, &str)] = &[
    ("users: cancels", "UPDATE d1q_jobs SET state = 'cancelled' WHERE id = ?"),
    ("users: deletes", "DELETE FROM d1q_jobs WHERE id = ?"),
    ("users: edits", "UPDATE d1q_jobs SET payload = json_set(payload, '$.edit', hex(randomblob(4))) WHERE id = ?"),
    (
        "users: edits",
        "UPDATE OR IGNORE d1q_jobs SET run_at = max(due_at, unixepoch('subsec') * 1000) + 200 WHERE id = ?",
    ),
    ("users: edits", "UPDATE d1q_jobs SET queue = iif(queue = 'other', 'default', 'other') WHERE id = ?"),
    ("users: edits", "UPDATE d1q_jobs SET kind = iif(kind = 'inside', 'outside', 'inside') WHERE id = ?"),
    REVIVE,
    REVIVE,
];

pub struct Users {
    edits: Vec<(&'static str, &'static str)>,
}

impl Users {
    pub fn new(random: &mut Rng) -> Self {
        Self::with_some_of(random, EDITS)
    }

    pub fn with_some_of(random: &mut Rng, edits: &[(&'static str, &'static str)]) -> Self {
        Self { edits: some_of(random, 2, edits) }
    }
}

impl Workload for Users {
    fn act(&self, scene: &mut Scene) {
        let Some(&(what, edit)) = scene.random.choice(&self.edits) else { return };
        let revives = (what, edit) == REVIVE;
        let mut record = scene.witness.record();
        let aims_at_claimed = !revives && !record.state.claims.is_empty() && scene.random.u32(..4) > 0;
        let targets: Vec<_> =
            (record.state.jobs.iter())
                .filter(|(id, job)| {
                    if revives { !job.is("pending") } else { !aims_at_claimed || record.state.claims.contains_key(id) }
                })
                .map(|(id, job)| (*id, job.key.clone()))
                .collect();
        let Some((id, key)) = scene.random.choice(targets) else { return };
        record.touched_at.insert(id, scene.world.now());
        *record.extra_starts.entry(key).or_default() += usize::from(revives);
        record.kind_edits += usize::from(edit.contains("SET kind"));
        record.moved.extend((edit.contains("SET queue") || edit.contains("SET kind")).then_some(id));
        drop(record);
        scene.write(what, &[sql(edit).bind(id)]);
    }
}
