//! Effects commit exactly once, with their result, and a one-attempt job starts at most once.

use std::collections::BTreeMap;

use super::Verdict;
use crate::{
    record::{Attempt, Ending, Event, Record, Role, Writes},
    state::{JobRow, State},
    workloads::{
        handler::{Act, PAGES, Payload},
        schedules::origin,
    },
};

/// The attempts whose jobs have succeeded, or moved their checkpoints, since `before`.
fn successes<'a>(record: &'a Record, before: &State, run: usize) -> Result<Vec<(&'a Attempt, &'a Writes)>, String> {
    let succeeded = record
        .state
        .settled_since(before)
        .filter(|(_, old, new)| new.is("succeeded") || new.progress.checkpoint != old.progress.checkpoint);
    let explain = |(id, _, new): (i64, &JobRow, &JobRow)| match record.attempt_under_claim(before, id, run) {
        Some(attempt @ Attempt { ending: Ending::Done(writes), .. })
            if bears_its_mark(new, attempt, writes) && new.payload == attempt.payload =>
        {
            Ok((attempt, writes))
        }
        attempt => Err(format!("job {id} succeeded as {new:?}, but the attempt under its claim is {attempt:?}")),
    };
    succeeded.map(explain).collect()
}

fn bears_its_mark(job: &JobRow, attempt: &Attempt, writes: &Writes) -> bool {
    match writes.page {
        Some(page) => job.progress.checkpoint == Some((page + 1).to_string()),
        None => {
            job.progress.result == Some(if writes.are_shared { attempt.slot() } else { attempt.number }.to_string())
        }
    }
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
        let parents: Vec<_> = successes.iter().flat_map(|(_, writes)| &writes.children).collect();
        let added = record.state.jobs.iter().filter(|(id, _)| !before.jobs.contains_key(id));
        for (id, child) in
            added.filter(|(_, job)| origin(&job.key).is_none() && !job.has_script && job.undoes.is_none())
        {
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

/// A job's pages are those before its checkpoint, and it succeeds only with all of them.
pub fn pages_commit_once_and_in_order(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { before, .. } = event else { return Ok(()) };
    for (id, _, job) in record.state.settled_since(before) {
        let pages: Vec<_> =
            record.state.pages.iter().filter(|(key, _)| *key == job.key).map(|(_, page)| *page).collect();
        let done = job.progress.checkpoint.as_ref().map_or(0, |position| position.parse().unwrap());
        require!(pages.iter().copied().eq(0..done), "job {id} has pages {pages:?} at checkpoint {done}");
        let is_paged =
            matches!(serde_json::from_str(&job.payload), Ok(Payload { act: Act::Page | Act::PageWithChild, .. }));
        require!(!(is_paged && job.is("succeeded")) || done == PAGES, "job {id} succeeded with pages {pages:?}");
    }
    Ok(())
}

/// No edit buys another start, not even to a kind that could be repeated. Each page has a start of its own.
pub fn one_attempt_starts_once(event: &Event, record: &Record) -> Verdict {
    let Event::Started(attempt @ Attempt { role: Role::First | Role::Joins(_), .. }) = event else { return Ok(()) };
    let is_same_work = |other: &&Attempt| (&other.key, other.pages_done) == (&attempt.key, attempt.pages_done);
    let earlier = record.attempts[..attempt.number].iter().filter(is_same_work);
    let starts = 1 + earlier.filter(|other| other.is_unrepeatable).count();
    let allowed = 1 + record.restores + record.extra_starts.get(&attempt.key).unwrap_or(&0);
    require!(starts <= allowed, "one-attempt job {} has started {starts} times", attempt.job);
    Ok(())
}

fn sorted<T: Ord + Clone>(items: &[T]) -> Vec<T> {
    let mut items = items.to_vec();
    items.sort();
    items
}
