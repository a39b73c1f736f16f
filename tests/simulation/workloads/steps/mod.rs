//! An application whose jobs have steps, and that sends them events.

pub mod player;
pub mod script;

use std::cell::Cell;

use d1q::{NewEvent, NewJob, cancel, enqueue, retry, send_event, sql};
use fastrand::Rng;

use self::script::{Author, EVENT_TYPES};
use super::{
    Workload,
    handler::{INSIDE, OUTSIDE, Payload},
    jobs::any_requests,
};
use crate::{chance::pick, record::Setup, storm::Scene};

pub struct Steps {
    author: Author,
    has_operators: bool,
    jobs: Cell<usize>,
    /// Each event has its own payload.
    events: Cell<usize>,
}

impl Steps {
    pub fn new(random: &mut Rng, setup: Setup) -> Self {
        Self { author: Author::new(random, setup), has_operators: random.bool(), jobs: 0.into(), events: 0.into() }
    }

    fn enqueue(&self, scene: &mut Scene) {
        let (key, random) = (key_of(self.jobs.replace(self.jobs.get() + 1)), &mut scene.random);
        let payload = Payload::of_script(self.author.script(random));
        let payload = Payload { requests: any_requests(random, scene.setup), ..payload };
        let job = NewJob::new(pick(random, &[OUTSIDE, OUTSIDE, INSIDE]), &payload).idempotency_key(&key);
        let job = job.max_attempts(pick(random, &[1, 2, 2, 3, 3]));
        let job = scene.adorn(job);
        scene.enqueue("users: enqueues", 1, &[enqueue(job)]);
    }

    /// To any job with steps, or to the next before it exists.
    fn send(&self, scene: &mut Scene) {
        let mut keys = vec![key_of(self.jobs.get())];
        keys.extend(scene.witness.record().state.jobs.values().filter(|job| job.has_script).map(|job| job.key.clone()));
        for _ in 0..scene.random.usize(1..=3) {
            let (key, event_type) = (pick(&mut scene.random, &keys), pick(&mut scene.random, &EVENT_TYPES));
            let payload = self.events.replace(self.events.get() + 1);
            let by_sql = sql("INSERT INTO d1q_events (job_key, type, payload) VALUES (?, upper(?), ?)");
            let by_sql = by_sql.bind(key.as_str()).bind(event_type).bind(payload.to_string());
            let by_api = send_event(NewEvent::new(&key, event_type, &payload));
            let statement = pick(&mut scene.random, &[by_sql, by_api]);
            scene.write("users: events", &[statement]);
        }
    }
}

fn key_of(number: usize) -> String {
    format!("steps-{number}")
}

/// The other users aim at jobs that run. These also meet the ones that wait.
fn operate(scene: &mut Scene) {
    let mut record = scene.witness.record();
    let jobs = record.state.jobs.iter().filter(|(_, job)| job.has_script).map(|(id, job)| (*id, job.clone()));
    let Some((id, job)) = scene.random.choice(Vec::from_iter(jobs)) else { return };
    record.touched_at.insert(id, scene.world.now());
    *record.extra_starts.entry(job.key.clone()).or_default() += usize::from(!job.is("pending"));
    drop(record);
    let set = |state: &str| sql("UPDATE d1q_jobs SET state = ? WHERE id = ?").bind(state).bind(id);
    match scene.random.u32(..6) {
        0..3 if !job.is("pending") => scene.write("users: revivals", &[retry(id)]),
        _ if !job.is("pending") => scene.write("users: revivals", &[set("pending")]),
        0 => scene.write("users: cancels", &[cancel(id)]),
        1 | 4 => scene.write("users: cancels", &[set("cancelled")]),
        2 => scene.write("users: deletes", &[sql("DELETE FROM d1q_jobs WHERE id = ?").bind(id)]),
        3 => scene.write("users: deletes of events", &[sql("DELETE FROM d1q_events WHERE job_key = ?").bind(job.key)]),
        _ => scene.write("users: early wakes", &[retry(id)]),
    }
}

impl Workload for Steps {
    fn begin(&self, scene: &mut Scene) {
        (0..scene.random.usize(1..=2)).for_each(|_| self.enqueue(scene));
    }

    fn act(&self, scene: &mut Scene) {
        match scene.random.u32(..6) {
            0 => self.enqueue(scene),
            1 | 2 if self.has_operators => operate(scene),
            _ => self.send(scene),
        }
    }

    fn end(&self, scene: &mut Scene) {
        self.send(scene);
        (0..2 * usize::from(self.has_operators)).for_each(|_| operate(scene));
    }
}
