//! The jobs of a load that have steps, and what must be true of those.

use std::{rc::Rc, time::Duration};

use d1q::{Done, Job, Outcome};
use futures::future::try_join_all;

use super::{
    checkers::Row,
    diary::Diary,
    handler::{Payload, toil},
    mix::{Habit, Stages},
};
use crate::{checkers::Verdict, invocation::CONNECTIONS, requests::Tab};

/// One start of a step's work.
#[derive(Debug)]
pub struct StepStart {
    pub job: usize,
    key: String,
    invocation: usize,
    pub at: u64,
    pub ends_at: u64,
    has_returned: bool,
    /// The place of its handler's start in the diary.
    pub start: usize,
    pub slots_taken: usize,
    pub tab: Rc<Tab>,
}

/// Notes when a step's work is over, however that comes.
struct Going<'a>(&'a Diary, usize);

impl Drop for Going<'_> {
    fn drop(&mut self) {
        self.0.steps.borrow_mut()[self.1].ends_at = self.0.clock.now();
    }
}

pub async fn work(diary: &Diary, start: usize, job: &Job<Payload>, stages: Stages) -> Outcome {
    let (number, invocation) = (job.payload.job, diary.starts.borrow()[start].invocation);
    let work = async |attempt: d1q::StepAttempt| {
        let (at, key, slots_taken) = (diary.clock.now(), attempt.key, diary.slots_taken(invocation, number));
        let (place, tab) = (diary.steps.borrow().len(), Rc::<Tab>::default());
        let step = StepStart {
            job: number,
            key,
            invocation,
            at,
            ends_at: u64::MAX,
            has_returned: false,
            start,
            slots_taken,
            tab: tab.clone(),
        };
        diary.steps.borrow_mut().push(step);
        let _going = Going(diary, place);
        let outcome = toil(diary, invocation, job, stages.ms, &tab).await;
        diary.steps.borrow_mut()[place].has_returned = true;
        outcome.map(|()| "x".repeat(stages.value_bytes))
    };
    for stage in 0..stages.count {
        try_join_all((0..stages.width).map(|_| job.step("work").run(&work))).await?;
        if let (0, Some(ms)) = (stage, stages.sleep_ms) {
            job.step("pause").sleep(Duration::from_millis(ms)).await?;
        }
    }
    Ok(Done::new())
}

/// A step is stopped only by the end of its invocation, and then has more attempts than one, or by a refusal of its own
/// job's request. Only then does it repeat, and never if it has one attempt.
pub fn healthy_steps_run_once(diary: &Diary, rows: &[Row]) -> Verdict {
    let (steps, invocations) = (diary.steps.borrow(), diary.invocations.borrow());
    for (place, step) in steps.iter().enumerate() {
        let may_repeat = diary.mix.jobs[step.job].max_attempts > 1;
        let was_cut = step.ends_at >= invocations[step.invocation].works_until();
        require!(!was_cut || may_repeat, "{step:?} has one attempt, and too little time");
        let was_refused = step.tab.refusal().is_some() || !step.has_returned && diary.refusal_of(step.start).is_some();
        require!(was_cut || was_refused || step.has_returned, "{step:?} was stopped");
        let again = steps[place + 1..].iter().find(|later| later.key == step.key);
        require!(may_repeat && (was_cut || was_refused) || again.is_none(), "{step:?} was repeated as {again:?}");
    }
    for row in rows.iter().filter(|row| row.state != "pending") {
        let Some(stages) = diary.mix.jobs[row.job].stages else { continue };
        let is_done = |step: &&StepStart| step.job == row.job && step.has_returned && step.tab.refusal().is_none();
        let done = steps.iter().filter(is_done).count();
        let is_earned = match row.state.as_str() {
            "succeeded" => done >= stages.count * stages.width,
            // This is for `requests.rs`.
            _ => !diary.refusals_of_job(row.job).is_empty(),
        };
        require!(is_earned, "{row:?} after {done} steps");
    }
    Ok(())
}

/// For steps whose fetches d1q cannot see, and so cannot hold back.
pub fn steps_keep_to_the_connections(diary: &Diary, _: &[Row]) -> Verdict {
    let steps = diary.steps.borrow();
    let fetching =
        || steps.iter().filter(|step| matches!(diary.kind_of(step.job).habit, Habit::Declares { fetches: 1.., .. }));
    for step in fetching() {
        let open = fetching().filter(|it| it.invocation == step.invocation && (it.at..it.ends_at).contains(&step.at));
        require!(open.count() <= CONNECTIONS, "{step:?} began with every connection taken");
    }
    Ok(())
}
