//! Promise 6: a run keeps to its plan's limits. The worlds here are too small to show that its cost is flat.

use d1q::Plan;

use super::Verdict;
use crate::record::{Attempt, Event, Record};

pub fn runs_keep_to_their_plan(event: &Event, record: &Record) -> Verdict {
    let id = match *event {
        Event::Landed { run, .. } | Event::Started(&Attempt { run, .. }) | Event::Returned { run, .. } => run,
        Event::Enqueued { .. } | Event::Answered(_) | Event::AtRest => return Ok(()),
    };
    let run = &record.runs[&id];
    let (calls, fetches) = if run.plan == Plan::Free { (50, 50) } else { (1000, 10_000) };
    require!(run.calls <= calls && run.fetches <= fetches, "run {id} has overspent: {run:?}");
    require!(record.running_in(id).count() <= run.concurrency, "run {id} has more than {} jobs going", run.concurrency);

    let life_ms = if run.is_wake { 30_000 } else { 900_000 };
    let is_in_time = record.now <= run.began_at + life_ms;
    require!(is_in_time || !run.is_alive || run.trouble.was_delayed, "run {id} has outlived its invocation");
    Ok(())
}
