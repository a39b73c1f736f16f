//! People who cancel and retry jobs that have undos and children, and an application that closes circles of waits.

use std::time::Duration;

use d1q::{NewJob, cancel, enqueue, retry, retry_from, sql};

use super::{
    Workload,
    handler::{Act, INSIDE, Payload},
    steps::script::{Link, Part, Script},
};
use crate::{
    chance::pick,
    record::Setup,
    state::{Claim, JobRow, State},
    storm::Scene,
};

pub struct Sagas;

/// One of the jobs that `is_wanted` picks.
fn choose(scene: &mut Scene, is_wanted: impl Fn(&State, i64, &JobRow) -> bool) -> Option<i64> {
    let state = &scene.witness.record().state;
    let wanted = state.jobs.iter().filter(|(id, job)| is_wanted(state, **id, job));
    scene.random.choice(Vec::from_iter(wanted.map(|(id, _)| *id)))
}

/// Often one that is at work.
fn any_to_cancel(scene: &mut Scene) -> Option<i64> {
    let is_choosy = scene.random.bool();
    let at_work = choose(scene, |state, id, job| is_choosy && job.has_script && state.claims.contains_key(&id));
    at_work.or_else(|| choose(scene, |_, _, job| job.has_script && job.is("pending")))
}

fn any_to_retry(scene: &mut Scene) -> Option<i64> {
    choose(scene, |_, _, job| (job.has_script || job.undoes.is_some()) && !job.is("pending") && !job.is("succeeded"))
}

fn cancel_job(scene: &mut Scene, id: i64) {
    scene.witness.record().touched_at.insert(id, scene.world.now());
    let by_sql = sql("UPDATE d1q_jobs SET state = 'cancelled' WHERE id = ?").bind(id);
    let statement = pick(&mut scene.random, &[cancel(id), by_sql]);
    scene.write("users: cancels", &[statement]);
}

/// The retry races with upkeep, and with the run that holds the job.
fn cancel_and_retry(scene: &mut Scene, id: i64) {
    cancel_job(scene, id);
    if scene.random.bool() {
        scene.start_any_run();
    }
    let ms = scene.some_time(scene.setup.lease_ms);
    scene.world.advance(ms);
    retry_job(scene, id);
}

fn retry_job(scene: &mut Scene, id: i64) {
    let mut record = scene.witness.record();
    let Some(key) = record.state.jobs.get(&id).map(|job| job.key.clone()) else { return };
    record.touched_at.insert(id, scene.world.now());
    *record.extra_starts.entry(key).or_default() += 1;
    drop(record);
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

/// A chain of calls is cancelled at its root or below while it grows. Chance alone seldom brings that.
fn fell_tree(scene: &mut Scene) {
    let work = Part::Work { act: Act::Write, ms: scene.setup.latency_ms, tries: 2, undo: Some((Act::Write, 0)) };
    let leaf = vec![work.clone(), Part::Sleep(scene.some_time(scene.setup.lease_ms)), work.clone()];
    let above = |parts, _| vec![work.clone(), Part::Call(parts, None)];
    let parts = (0..scene.random.usize(1..=3)).fold(leaf, above);
    let root = start(scene, parts);
    scene.world.advance(scene.setup.latency_ms * scene.random.u64(8..60));
    match scene.random.u32(..3) {
        0 => cancel_job(scene, root),
        1 => cancel_and_retry(scene, root),
        _ => choose(scene, |_, id, job| id > root && job.has_script).into_iter().for_each(|id| cancel_job(scene, id)),
    }
}

/// A job is cancelled in a long step, while its run cannot reach the database to hear of that or to renew its lease.
fn outlast_lease(scene: &mut Scene) {
    let Setup { lease_ms, latency_ms, .. } = scene.setup;
    let id = start(scene, vec![Part::Work { act: Act::Hang, ms: 0, tries: 2, undo: Some((Act::Write, 0)) }]);
    scene.world.advance(latency_ms * 12);
    let Some(run) = scene.witness.record().state.claims.get(&id).and_then(Claim::run) else { return };
    scene.witness.record().run_mut(run).is_isolated = true;
    cancel_job(scene, id);
    scene.world.advance(lease_ms);
    scene.start_any_run();
    scene.world.advance(latency_ms * 12);
    scene.witness.record().run_mut(run).is_isolated = false;
}

/// Enqueues a job with these steps, and starts a run.
fn start(scene: &mut Scene, parts: Vec<Part>) -> i64 {
    let job = NewJob::new(INSIDE, &Payload::of_script(Script { parts, shares_names: false }));
    scene.enqueue("users: enqueues", 1, &[enqueue(job)]);
    let id = *scene.witness.record().state.jobs.keys().last().unwrap();
    scene.start_any_run();
    id
}

impl Workload for Sagas {
    fn act(&self, scene: &mut Scene) {
        match scene.random.u32(..12) {
            0 => close_circle(scene),
            1 | 2 => fell_tree(scene),
            3 => outlast_lease(scene),
            4..6 => any_to_cancel(scene).into_iter().for_each(|id| cancel_job(scene, id)),
            6..9 => any_to_cancel(scene).into_iter().for_each(|id| cancel_and_retry(scene, id)),
            _ => any_to_retry(scene).into_iter().for_each(|id| retry_job(scene, id)),
        }
    }

    fn interrupt_calm(&self, scene: &mut Scene) -> bool {
        match scene.random.u32(..3) {
            0 => any_to_cancel(scene).map(|id| cancel_job(scene, id)).is_some(),
            _ => any_to_retry(scene).map(|id| retry_job(scene, id)).is_some(),
        }
    }
}
