//! An application that enqueues under one `debounce_key` again and again.

use std::{cell::Cell, rc::Rc};

use d1q::{enqueue, sql};

use super::{Workload, jobs::Jobs};
use crate::storm::Scene;

const KEY_PREFIX: &str = "debounced-";

pub struct Debounce {
    jobs: Rc<Jobs>,
    sent: Cell<usize>,
}

impl Debounce {
    pub fn new(jobs: Rc<Jobs>) -> Self {
        Self { jobs, sent: 0.into() }
    }
}

pub fn is_debounced(idempotency_key: &str) -> bool {
    idempotency_key.starts_with(KEY_PREFIX)
}

impl Workload for Debounce {
    fn begin(&self, scene: &mut Scene) {
        self.act(scene);
    }

    fn act(&self, scene: &mut Scene) {
        let key = format!("{KEY_PREFIX}{}", self.sent.replace(self.sent.get() + 1));
        let job = self.jobs.any_job(scene).debounce_key("only");
        // The checkers know a job by its key, which a debounced job cannot be given as it is enqueued.
        let label = sql("UPDATE d1q_jobs SET idempotency_key = ? WHERE id = last_insert_rowid()").bind(key.as_str());
        let mut record = scene.witness.record();
        if let Some((&id, _)) = record.state.jobs.iter().find(|(_, job)| is_debounced(&job.key)) {
            record.touched_at.insert(id, scene.world.now());
        }
        record.state.last_debounced = Some(key);
        drop(record);
        scene.enqueue("users: debounced enqueues", 1, &[enqueue(job), label]);
    }
}
