//! The jobs of a load that have steps, and what must be true of those.

use std::{rc::Rc, time::Duration};

use d1q::{Done, Failure, Job, Outcome};
use futures::future::try_join_all;

use super::{
    checkers::Row,
    diary::{Diary, Payload},
    mix::Stages,
};
use crate::checkers::Verdict;

/// The runtime's limit on connections that wait for headers.
const CONNECTIONS: usize = 6;

/// One start of a step's work.
#[derive(Debug)]
pub struct StepStart {
    job: usize,
    key: String,
    invocation: usize,
    at: u64,
    pub ends_at: u64,
    /// The place of its handler's start in the diary.
    pub start: usize,
    pub slots_taken: usize,
}

/// Notes when a handler leaves its slot, which it does without a word when it waits.
struct Seat(Rc<Diary>, usize);

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.starts.borrow_mut()[self.1].busy_until = self.0.clock.now();
    }
}

pub async fn work(diary: Rc<Diary>, invocation: usize, job: Job<Payload>, stages: Stages) -> Outcome {
    let (number, start) = (job.payload.job, diary.starts.borrow().len());
    let kind = diary.kind_of(number);
    diary.begin(invocation, number, u64::MAX);
    let _seat = Seat(diary.clone(), start);
    let work = async |attempt: d1q::StepAttempt| {
        diary.charge(invocation, kind.calls, kind.fetches);
        let (at, key, slots_taken) = (diary.clock.now(), attempt.key, diary.slots_taken(invocation, number));
        let ends_at = at + stages.ms;
        diary.steps.borrow_mut().push(StepStart { job: number, key, invocation, at, ends_at, start, slots_taken });
        job.sleep(Duration::from_millis(stages.ms)).await;
        Ok::<_, Failure>(())
    };
    for stage in 0..stages.count {
        try_join_all((0..stages.width).map(|_| job.step("work").run(&work))).await?;
        if let (0, Some(ms)) = (stage, stages.sleep_ms) {
            job.step("pause").sleep(Duration::from_millis(ms)).await?;
        }
    }
    Ok(Done::new())
}

/// Only the end of its invocation stops a step, which then has more attempts than one, and only then does it repeat.
pub fn healthy_steps_run_once(diary: &Diary, rows: &[Row]) -> Verdict {
    let (steps, starts, invocations) = (diary.steps.borrow(), diary.starts.borrow(), diary.invocations.borrow());
    for (place, step) in steps.iter().enumerate() {
        let was_cut = step.ends_at >= invocations[step.invocation].works_until();
        require!(
            !was_cut || diary.mix.jobs[step.job].max_attempts > 1,
            "{step:?} has one attempt, and too little time"
        );
        require!(was_cut || starts[step.start].busy_until >= step.ends_at, "{step:?} was stopped");
        let again = steps[place + 1..].iter().find(|later| later.key == step.key);
        require!(was_cut || again.is_none(), "{step:?} was repeated as {again:?}");
    }
    for row in rows.iter().filter(|row| row.state != "pending") {
        let Some(stages) = diary.mix.jobs[row.job].stages else { continue };
        let done = steps.iter().filter(|step| step.job == row.job).count();
        require!(row.state == "succeeded" && done >= stages.count * stages.width, "{row:?} after {done} steps");
    }
    Ok(())
}

pub fn steps_keep_to_the_connections(diary: &Diary, _: &[Row]) -> Verdict {
    let steps = diary.steps.borrow();
    let fetching = || steps.iter().filter(|step| diary.kind_of(step.job).fetches > 0);
    for step in fetching() {
        let open = fetching().filter(|it| it.invocation == step.invocation && (it.at..it.ends_at).contains(&step.at));
        require!(open.count() <= CONNECTIONS, "{step:?} began with every connection taken");
    }
    Ok(())
}
