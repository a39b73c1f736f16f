//! An application whose jobs are worth doing only for a while.

use d1q::sql;

use super::Workload;
use crate::storm::Scene;

/// A claim does not notice a new `expires_at`, so jobs that are claimed keep theirs.
const SET: &str = "
    UPDATE d1q_jobs SET expires_at = ?
    WHERE id = ? AND state = 'pending' AND expires_at IS NULL AND id NOT IN (SELECT job_id FROM d1q_claims)";

pub struct Expiry;

impl Workload for Expiry {
    fn begin(&self, scene: &mut Scene) {
        self.act(scene);
    }

    fn act(&self, scene: &mut Scene) {
        let within_ms = 1 + scene.some_time(scene.setup.lease_ms * 3);
        let ids: Vec<_> = scene.witness.record().state.jobs.keys().copied().collect();
        for id in ids {
            if scene.random.u32(..3) > 0 {
                let moment = scene.world.now() + scene.random.u64(..within_ms);
                scene.write("users: expiries", &[sql(SET).bind(moment).bind(id)]);
            }
        }
        if scene.random.bool() {
            scene.start_any_run();
        }
    }
}
