//! An application that enqueues jobs, good and bad.

use std::{rc::Rc, time::Duration};

use d1q::{NewJob, Queue, enqueue_all};
use fastrand::Rng;

use super::{
    Workload,
    handler::{self, Act, INSIDE, OUTSIDE, Payload, UNHANDLED},
};
use crate::{
    chance::{pick, some_of},
    record::Setup,
    requests::Requests,
    storm::Scene,
    witness::Witness,
};

pub struct Jobs {
    acts: Vec<Act>,
    /// Whether handlers ignore their stop.
    are_deaf: bool,
    tries: &'static [u32],
}

impl Jobs {
    pub fn new(random: &mut Rng) -> Self {
        use Act::*;
        let common = some_of(random, 2, &[Succeed, Increment, Increment, EnqueueChild, RetryOnce]);
        let bad = some_of(random, 5, &[BadSql, BreakConstraint, RetryAlways, Fail, AdmitUnknown, Hang]);
        // These take dozens of calls each.
        let costly = some_of(random, 12, &[Unsendable, KillRun]);
        let paged = some_of(random, 6, &[Page, PageWithChild]);
        let are_deaf = random.u32(..4) == 0;
        let stopped = if are_deaf { vec![Hang] } else { vec![] };
        // Some seeds dwell on jobs with one attempt, so that users' edits find them running.
        let tries = if random.u32(..6) == 0 { &[1][..] } else { &[1, 2, 2, 3] };
        Self { acts: [vec![Write, Write], common, bad, costly, paged, stopped].concat(), are_deaf, tries }
    }

    pub fn any_job(&self, scene: &mut Scene) -> NewJob {
        let lease_ms = scene.setup.lease_ms;
        let random = &mut scene.random;
        let most_ms = pick(random, &[0, 0, 20, lease_ms / 4, lease_ms * 3 / 2]);
        let payload = Payload::new(pick(random, &self.acts), random.u64(..=most_ms));
        let overrun_ms = if payload.act == Act::Hang { random.u64(..lease_ms * 5) } else { 0 };
        let payload = Payload { deaf_ms: self.are_deaf.then_some(payload.ms + overrun_ms), ..payload };
        let payload = if scene.setup.has_on_failure { Self::with_on_failure(payload, random) } else { payload };
        let payload = Payload { requests: any_requests(random, scene.setup), ..payload };
        let kind = if random.u32(..30) == 0 { UNHANDLED } else { pick(random, &[OUTSIDE, OUTSIDE, INSIDE]) };
        let job = NewJob::new(kind, &payload).max_attempts(pick(random, self.tries));
        let job = match random.u32(..10) {
            0 => job.delay(Duration::from_millis(random.u64(..lease_ms))),
            1 => job.priority(1),
            2 => job.queue("other"),
            _ => job,
        };
        scene.adorn(job)
    }

    /// More of these jobs fail, so that it has work to do.
    fn with_on_failure(payload: Payload, random: &mut Rng) -> Payload {
        use Act::*;
        let on_failure = (random.u32(..3) == 0).then(|| pick(random, &[RetryAlways, BadSql, Hang, KillRun]));
        Payload { act: pick(random, &[payload.act, payload.act, Fail]), on_failure, ..payload }
    }

    pub fn enqueue(&self, scene: &mut Scene, count: usize) {
        let jobs: Vec<_> = (0..count).map(|_| self.any_job(scene)).collect();
        scene.enqueue("users: enqueues", count, &enqueue_all(jobs));
    }
}

/// None if the seed's kind declares them. Some are too many for any run, and some only for one on Free.
pub fn any_requests(random: &mut Rng, setup: Setup) -> Option<Requests> {
    let (calls, fetches) = (pick(random, &[0, 2, 2, 30, 30, 500, 940, 1100]), pick(random, &[0, 0, 2, 12, 30, 50, 60]));
    setup.outside.declared.is_none().then(|| Requests::any(random, calls, fetches, setup.lease_ms / 2))
}

impl Workload for Jobs {
    fn begin(&self, scene: &mut Scene) {
        // Now and then, more jobs that fetch than one Free run can take.
        let count = if scene.random.u32(..50) == 0 { 25 } else { scene.random.usize(1..=4) };
        self.enqueue(scene, count);
    }

    fn act(&self, scene: &mut Scene) {
        let count = scene.random.usize(1..=2);
        self.enqueue(scene, count);
    }

    fn register(&self, queue: Queue, witness: &Rc<Witness>, run: usize) -> Queue {
        handler::register(queue, witness, run)
    }
}
