//! The handler of every kind in a load.

use std::{rc::Rc, time::Duration};

use d1q::{Done, Failure, Job, Outcome, meter::Destination};
use futures::future::try_join;
use serde::{Deserialize, Serialize};

use super::{
    diary::{Diary, Start},
    mix::Habit,
    steps,
};
use crate::{
    invocation,
    requests::{Client, Tab},
};

#[derive(Serialize, Deserialize)]
pub struct Payload {
    pub job: usize,
}

/// Notes when a handler returns, or leaves its run to wait.
struct Seat<'a>(&'a Diary, usize);

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        let start = &mut self.0.starts.borrow_mut()[self.1];
        if start.stopped_at.is_none() {
            start.busy_until = self.0.clock.now();
        }
    }
}

pub async fn work(diary: Rc<Diary>, invocation: usize, job: Job<Payload>) -> Outcome {
    let (number, at, place) = (job.payload.job, diary.clock.now(), diary.starts.borrow().len());
    let (work, tab) = (&diary.mix.jobs[number], Rc::<Tab>::default());
    let ms = if diary.starts.borrow().iter().any(|start| start.job == number) { work.ms.1 } else { work.ms.0 };
    let (slots_taken, busy_until) = (diary.slots_taken(invocation, number), u64::MAX);
    let start = Start { job: number, invocation, at, stopped_at: None, busy_until, slots_taken, tab: tab.clone() };
    diary.starts.borrow_mut().push(start);
    let _seat = Seat(&diary, place);
    if let Some(stages) = work.stages {
        return steps::work(&diary, place, &job, stages).await;
    }

    let (is_deaf, watcher) = (diary.kind_of(number).is_deaf, diary.clone());
    if is_deaf {
        job.keep_slot_until(diary.clock.sleep(ms));
    }
    job.on_stop(move || {
        let (start, now) = (&mut watcher.starts.borrow_mut()[place], watcher.clock.now());
        let (returns_at, works_until) =
            (if is_deaf { at + ms } else { now }, watcher.invocations.borrow()[invocation].works_until());
        start.stopped_at = Some(now);
        start.busy_until = invocation::counted_until(now, returns_at, works_until).max(now);
    });
    toil(&diary, invocation, &job, ms, &tab).await.map(|()| Done::new())
}

/// The work of one attempt or step, which takes `ms`, or as long as its requests do.
pub async fn toil(diary: &Diary, invocation: usize, job: &Job<Payload>, ms: u64, tab: &Tab) -> Result<(), Failure> {
    let subrequests = &diary.invocations.borrow()[invocation].subrequests.clone();
    let wait = async {
        job.sleep(Duration::from_millis(ms)).await;
        Ok(())
    };
    match diary.kind_of(job.payload.job).habit {
        Habit::Declares { calls, fetches } => {
            subrequests.count(calls, fetches);
            let _connection = (fetches > 0).then(|| subrequests.join_line(Destination::Fetch));
            wait.await
        }
        Habit::Requests { .. } => {
            let client = Client { account: job.account(), tab, subrequests, executor: &diary.executor };
            let made = diary.mix.jobs[job.payload.job].requests.make(client);
            if ms == 0 { made.await } else { try_join(made, wait).await.map(drop) }
        }
        Habit::Computes { .. } => {
            diary.executor.compute(ms);
            let computing = &mut diary.invocations.borrow_mut()[invocation].computing;
            computing.total_ms += ms;
            computing.since_last_call_ms += ms;
            computing.most_between_calls_ms = computing.most_between_calls_ms.max(computing.since_last_call_ms);
            Ok(())
        }
    }
}
