//! Promise 3: effects commit exactly once, with their result, and a one-attempt job starts at most once.

use std::collections::BTreeMap;

use super::Verdict;
use crate::{
    record::{Attempt, Ending, Event, Record, Writes},
    state::{JobRow, State},
    workloads::handler::Payload,
};

/// The attempts whose jobs have succeeded since `before`.
fn successes<'a>(record: &'a Record, before: &State, run: usize) -> Result<Vec<(&'a Attempt, &'a Writes)>, String> {
    let succeeded = record.state.settled_since(before).filter(|(_, _, new)| new.is("succeeded"));
    let explain = |(id, _, new): (i64, &JobRow, &JobRow)| match record.attempt_under_claim(before, id, run) {
        Some(attempt @ Attempt { ending: Ending::Done(writes), .. })
            if new.progress.result == Some(attempt.number.to_string()) && new.payload == attempt.payload =>
        {
            Ok((attempt, writes))
        }
        attempt => Err(format!("job {id} succeeded as {new:?}, but the attempt under its claim is {attempt:?}")),
    };
    succeeded.map(explain).collect()
}

pub fn effects_commit_with_their_result(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { run, before, .. } = event else { return Ok(()) };
    let successes = successes(record, before, *run)?;
    let expected: Vec<_> =
        successes.iter().flat_map(|(attempt, writes)| vec![attempt.number; writes.effects]).collect();
    let added = &record.state.effects[before.effects.len()..];
    require!(sorted(added) == sorted(&expected), "run {run} wrote the effects of attempts {added:?}, not {expected:?}");
    require!(!added.iter().any(|attempt| before.effects.contains(attempt)), "one of {added:?} committed twice");

    let found: Vec<_> = successes.iter().filter_map(|(_, writes)| writes.counter).collect();
    let (from, to) = (before.counter, record.state.counter);
    require!(sorted(&found).into_iter().eq(from..to), "the counter went from {from} to {to} for updates of {found:?}");
    Ok(())
}

pub fn children_commit_with_their_parent() -> impl FnMut(&Event, &Record) -> Verdict {
    let mut child_keys = BTreeMap::new();
    move |event, record| {
        let Event::Landed { run, before, .. } = event else { return Ok(()) };
        let successes = successes(record, before, *run)?;
        let parents: Vec<_> =
            successes.iter().filter(|(_, writes)| writes.has_child).map(|(job, _)| &job.key).collect();
        for (id, child) in record.state.jobs.iter().filter(|(id, _)| !before.jobs.contains_key(id)) {
            let parent = serde_json::from_str::<Payload>(&child.payload).unwrap().parent.unwrap_or_default();
            require!(parents.contains(&&parent), "job {id} was enqueued by a parent that did not succeed");
            let first_key = child_keys.entry(parent).or_insert_with(|| child.key.clone());
            require!(*first_key == child.key, "job {id} has another key than when its parent last ran");
        }
        for parent in parents {
            let mut jobs = before.jobs.values().chain(record.state.jobs.values());
            require!(jobs.any(|job| Some(&job.key) == child_keys.get(parent)), "{parent} succeeded without its child");
        }
        Ok(())
    }
}

pub fn one_attempt_starts_once(event: &Event, record: &Record) -> Verdict {
    let Event::Started(attempt) = event else { return Ok(()) };
    let starts = record.attempts.iter().filter(|other| other.key == attempt.key && other.is_unrepeatable).count();
    let allowed = 1 + record.restores + record.extra_starts.get(&attempt.key).unwrap_or(&0);
    require!(starts <= allowed, "one-attempt job {} has started {starts} times", attempt.job);
    Ok(())
}

fn sorted<T: Ord + Clone>(items: &[T]) -> Vec<T> {
    let mut items = items.to_vec();
    items.sort();
    items
}
