//! People who cancel and retry jobs that have undos and children, and an application that closes circles of waits.

use std::time::Duration;

use d1q::{NewJob, cancel, enqueue, retry, retry_from, sql};

use super::{
    Workload,
    handler::{Act, INSIDE, Payload},
    steps::script::{Link, Part, Script},
};
use crate::{chance::pick, state::JobRow, storm::Scene};

pub struct Sagas;

/// Notes that a user is about to change one of the jobs that `is_wanted` picks.
fn choose(scene: &mut Scene, is_wanted: impl Fn(&JobRow) -> bool) -> Option<i64> {
    let mut record = scene.witness.record();
    let jobs = record.state.jobs.iter().filter(|(_, job)| is_wanted(job));
    let (id, job) = scene.random.choice(Vec::from_iter(jobs)).map(|(id, job)| (*id, job.clone()))?;
    record.touched_at.insert(id, scene.world.now());
    *record.extra_starts.entry(job.key.clone()).or_default() += usize::from(!job.is("pending"));
    Some(id)
}

fn cancel_one(scene: &mut Scene) {
    let Some(id) = choose(scene, |job| job.has_script && job.is("pending")) else { return };
    let by_sql = sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = ?").bind(id);
    let statement = pick(&mut scene.random, &[cancel(id), by_sql]);
    scene.write("users: cancels", &[statement]);
}

fn retry_one(scene: &mut Scene) {
    let has_ended_badly = |job: &JobRow| !job.is("pending") && !job.is("succeeded");
    let Some(id) = choose(scene, |job| (job.has_script || job.undoes.is_some()) && has_ended_badly(job)) else {
        return;
    };
    let names = Vec::from_iter(scene.witness.record().state.steps_of(id).map(|(name, _)| name.0.clone()));
    // The first part of a path names a race or a map, and the last a step.
    let parts = names.iter().flat_map(|name| [name.split('/').next(), name.split('/').next_back()]).flatten();
    let names = Vec::from_iter(parts.filter_map(|part| part.split('"').find(|it| !it.is_empty())));
    let from = scene.random.choice(names).filter(|_| scene.random.bool());
    let by_sql = sql("UPDATE d1q_jobs SET state = 'pending', retry_from = ? WHERE id = ?").bind(from).bind(id);
    let statement = pick(&mut scene.random, &[from.map_or_else(|| retry(id), |from| retry_from(id, from)), by_sql]);
    scene.write(if from.is_some() { "users: retries from a step" } else { "users: revivals" }, &[statement]);
}

/// A child waits for a group, and a job then joins that group which waits for the child's caller.
fn close_circle(scene: &mut Scene) {
    let member = || NewJob::new(INSIDE, &Payload::new(Act::Succeed, 0)).group_key("h");
    let gate = member().delay(Duration::from_millis(scene.setup.lease_ms));
    let call = Part::Call(Vec::new(), Some(Link::After("h".into())));
    let caller = NewJob::new(INSIDE, &Payload::of_script(Script { parts: vec![call], shares_names: false }));
    let (caller, closer) = match scene.random.bool() {
        true => (caller.serial_key("c"), member().serial_key("c")),
        false => (caller.group_key("c"), member().after_group("c")),
    };
    scene.enqueue("users: enqueues", 2, &[enqueue(gate), enqueue(caller)]);
    scene.start_any_run();
    scene.world.advance(scene.setup.latency_ms * 12);
    scene.enqueue("users: enqueues", 1, &[enqueue(closer)]);
}

impl Workload for Sagas {
    fn act(&self, scene: &mut Scene) {
        match scene.random.u32(..12) {
            0 => close_circle(scene),
            1..6 => cancel_one(scene),
            // The retry races with upkeep, and with the run that holds the job.
            6..8 => {
                cancel_one(scene);
                let ms = scene.some_time(scene.setup.lease_ms);
                scene.world.advance(ms);
                retry_one(scene);
            }
            _ => retry_one(scene),
        }
    }

    fn interrupt_calm(&self, scene: &mut Scene) {
        if scene.random.u32(..3) == 0 { cancel_one(scene) } else { retry_one(scene) }
    }
}
