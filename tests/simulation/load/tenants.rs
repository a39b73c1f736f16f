//! Loads whose jobs are in a queue for each tenant, under patterns and rows that an operator edits meanwhile.

use std::{collections::BTreeSet, rc::Rc};

use d1q::sql;
use fastrand::Rng;

use super::{
    checkers::Row,
    diary::{Diary, Start},
};
use crate::{
    chance::pick,
    checkers::Verdict,
    limits::{Limits, Period, Queues},
    queue_edits::Edit,
    support::{MINUTE_MS, Server},
};

const ROWS: &[&str] = &["tenant *", "tenant *", "T*", "tenant 1*", "tenant 0", "TENANT 1"];
const PERIODS_MS: &[u64] = &[200, 5000, 70_000];
const EDITS: u64 = 12;

/// What the rows and the claims have been, in the first database.
#[derive(Default)]
pub struct Tenancy {
    queues: Queues,
    pub claims: Vec<Claim>,
    /// The job and the token of each.
    seen: BTreeSet<(i64, i64)>,
}

#[derive(Debug)]
pub struct Claim {
    job: usize,
    token: i64,
    at: u64,
    queue: String,
    pub limits: Limits,
    period: Period,
}

pub fn queue_of(tenant: usize) -> String {
    format!("tenant {tenant}")
}

/// Notes each claim of a tenant's job, with the limits that it was made under.
pub fn watch(server: &Server, diary: Rc<Diary>) {
    const CLAIMS: &str = "SELECT payload ->> 'job', claim_token, queue FROM d1q_claims WHERE queue GLOB 'tenant *'";
    let sqlite = server.sqlite.clone();
    server.after_batch(move |_, _| {
        let (tenancy, at) = (&mut *diary.tenancy.borrow_mut(), diary.clock.now());
        let claims: Vec<(i64, i64, String)> = sqlite.select(CLAIMS, |row| row.try_into());
        for (job, token, queue) in claims.into_iter().filter(|(job, token, _)| tenancy.seen.insert((*job, *token))) {
            let (limits, period) = (tenancy.queues.limits(&queue), tenancy.queues.charge(&queue, (job, token), at));
            tenancy.claims.push(Claim { job: job as usize, token, at, queue, limits, period });
        }
    });
}

/// Limits all the tenants at once, edits their rows for some minutes, and then lifts every pause.
pub async fn operate(server: Rc<Server>, diary: Rc<Diary>, mut random: Rng) {
    let write = |statements: &[_]| {
        server.sqlite.batch(statements).unwrap();
        let queues = &mut diary.tenancy.borrow_mut().queues;
        *queues = queues.next(&server.sqlite, diary.clock.now());
    };
    let first = pick(&mut random, &[Edit::MaxRunning, Edit::Rate]);
    write(&first.statements(ROWS[0], false, PERIODS_MS, &mut random));
    for _ in 0..EDITS {
        diary.clock.sleep(random.u64(..MINUTE_MS / 2)).await;
        let (edit, name) = (pick(&mut random, Edit::ALL), pick(&mut random, ROWS));
        diary.tenancy.borrow_mut().queues.expect(edit, name);
        write(&edit.statements(name, random.u32(..4) == 0, PERIODS_MS, &mut random));
    }
    write(&[sql("UPDATE d1q_queues SET paused = 0 WHERE name LIKE 't%'")]);
}

pub fn tenants_keep_to_their_limits(diary: &Diary, _: &[Row]) -> Verdict {
    let (starts, claims) = (diary.starts.borrow(), &diary.tenancy.borrow().claims);
    let paused = claims.iter().find(|claim| claim.limits.is_paused());
    require!(paused.is_none(), "{paused:?} is from a paused queue");
    let claim_of = |start: &Start| claims.iter().rfind(|claim| claim.job == start.job && claim.at <= start.at);
    let started = Vec::from_iter(starts.iter().filter_map(|start| Some((start, claim_of(start)?))));
    for (start, claim) in &started {
        let in_queue = || started.iter().filter(|(_, other)| other.queue == claim.queue);
        // A limit binds the jobs claimed under it. Of several limits, the last claim has kept to one.
        let running = in_queue().filter(|(other, _)| (other.at..other.busy_until).contains(&start.at));
        let limits = Vec::from_iter(running.filter_map(|(_, other)| other.limits.max_running));
        let (count, most) = (limits.len(), limits.iter().max().copied().unwrap_or(0));
        require!(count <= most as usize, "{count} jobs were running as {start:?} began, under {claim:?}");

        let count = in_queue().filter(|(_, it)| claim.period.claims.contains(&(it.job as i64, it.token))).count();
        let is_within = claim.limits.rate.is_none_or(|(most, _)| count <= most as usize);
        require!(is_within, "{count} jobs started in the period of {claim:?}");
    }
    Ok(())
}
