//! Puts a change of state into words, for the replay of one seed.

use crate::{
    state::{Progress, State},
    support::START_MS,
};

pub fn changes(before: &State, after: &State) -> String {
    let mut parts = Vec::new();
    for (id, job) in after.jobs.iter().filter(|(id, _)| !before.jobs.contains_key(id)) {
        parts.push(format!("job {id} is new: {} {}, {} attempts", job.kind, job.payload, job.max_attempts));
    }
    for (id, job) in &after.jobs {
        let (old, new) = (before.jobs.get(id).map(|old| (&old.queue, &old.links)), (&job.queue, &job.links));
        parts.extend((old != Some(new)).then(|| format!("job {id} is in {new:?}")));
    }
    parts.extend((after.queues.rows != before.queues.rows).then(|| format!("queues are {:?}", after.queues.rows)));
    parts.extend(after.pages.iter().skip(before.pages.len()).map(|page| format!("page {page:?}")));
    parts.extend(after.deposits.iter().skip(before.deposits.len()).map(|deposit| format!("{deposit:?}")));
    parts.extend(before.jobs.keys().filter(|id| !after.jobs.contains_key(id)).map(|id| format!("job {id} is gone")));
    for (id, job) in
        after.jobs.iter().filter(|(id, job)| before.jobs.get(id).is_some_and(|old| old.progress != job.progress))
    {
        let Progress { state, attempts, error, due_at, .. } = &job.progress;
        let due_at = due_at - START_MS as i64;
        parts.push(format!("job {id} is {state} after {attempts} attempts, due at {due_at}, error {error:?}"));
    }
    let (old, new) = (&before.stepping, &after.stepping);
    parts.extend(new.steps.iter().filter(|(key, it)| old.steps.get(key) != Some(it)).map(|step| format!("{step:?}")));
    parts.extend(new.undos.iter().filter(|(key, it)| old.undos.get(key) != Some(it)).map(|undo| format!("{undo:?}")));
    parts.extend(new.events.iter().filter(|(id, it)| old.events.get(id) != Some(it)).map(|event| format!("{event:?}")));
    for (id, old) in &before.claims {
        match after.claims.get(id) {
            None => parts.push(format!("claim {id} ends")),
            Some(new) if new.is_same_as(old) && new != old => parts.push(format!("claim {id} is renewed")),
            Some(new) if new.operation.is_empty() && new != old => parts.push(format!("claim {id} is abandoned")),
            Some(_) => {}
        }
    }
    parts.extend(after.claimed_since(before).map(|(id, claim)| format!("claim {id} has token {}", claim.token)));
    parts.extend((after.effects != before.effects).then(|| format!("effects are {:?}", after.effects)));
    parts.join("; ")
}
