//! The database as the checkers see it.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    flow::{Blocker, Links},
    idle,
    limits::{Limits, Period, Queues},
    steps,
    support::Sqlite,
    undos::{Undoes, Undone},
    workloads::{
        once::{Deposit, read_deposits},
        schedules::{ScheduleRow, read_schedules},
    },
};

/// The application's own tables.
pub const SCHEMA: &str = "
    CREATE TABLE effects (attempt INTEGER NOT NULL);
    CREATE TABLE step_effects (work INTEGER NOT NULL);
    CREATE TABLE failures (attempt INTEGER NOT NULL);
    CREATE TABLE pages (job TEXT NOT NULL, page INTEGER NOT NULL);
    CREATE TABLE deposits (id TEXT NOT NULL, amount INTEGER NOT NULL);
    CREATE TABLE till (is_open INTEGER NOT NULL);
    INSERT INTO till VALUES (1);
    CREATE TABLE counter (version INTEGER NOT NULL);
    INSERT INTO counter VALUES (0);";

/// Rows, and what the simulator saw of how they came to be. A restore rewinds both.
#[derive(Clone, Debug, Default)]
pub struct State {
    pub jobs: BTreeMap<i64, JobRow>,
    pub claims: BTreeMap<i64, Claim>,
    /// The attempt behind each row of `effects`, oldest first.
    pub effects: Vec<usize>,
    /// The same for `failures`, which `on_failure` writes.
    pub failures: Vec<usize>,
    pub stepping: steps::Rows,
    pub counter: i64,
    /// The key of a job and a page of its work, oldest first.
    pub pages: Vec<(String, u32)>,
    pub deposits: Vec<Deposit>,
    pub schedules: Vec<ScheduleRow>,
    pub queues: Queues,
    pub has_directory: bool,
    /// The claimed jobs that have had a blocker ever since their claim.
    pub held_up: BTreeMap<i64, Blocker>,
    /// The claimed jobs that have been below a cancelled one ever since their claim.
    pub doomed: BTreeSet<i64>,
    pub reprieved: BTreeSet<i64>,
    /// By the key of the work that was undone.
    pub undone: BTreeMap<String, Undone>,
    /// A job that is being pruned a slice at a time. Nothing can name it, so it is not among `jobs`.
    pub half_pruned: Option<i64>,
    /// By job id, when it first left `pending` after its last claim.
    pub ended_at: BTreeMap<i64, u64>,
    /// The idempotency key of the last job that was enqueued with a `debounce_key`.
    pub last_debounced: Option<String>,
    /// The children that the last write both failed and, for their parents' calls, retried: as they were in between.
    failed_in_passing: BTreeMap<i64, JobRow>,
    /// By job id.
    pub highest_token: BTreeMap<i64, i64>,
    /// By run, the number of its last call that changed a job or a claim.
    pub last_write: BTreeMap<usize, usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobRow {
    pub key: String,
    pub kind: String,
    pub payload: String,
    /// Whether its handler has steps.
    pub has_script: bool,
    /// Steps that were written in another round no longer count.
    pub round: String,
    pub undoes: Option<Undoes>,
    pub retry_from: Option<String>,
    pub max_attempts: i64,
    pub queue: String,
    pub links: Links,
    pub crashes: i64,
    pub history: String,
    pub expires_at: Option<i64>,
    /// The `progress` column: an attempt's number, and its step.
    pub reported: Option<(usize, u64)>,
    /// While it waits for `on_failure`: the state that it will have, and the attempts that it will spend.
    pub pending_end: Option<(String, i64)>,
    pub progress: Progress,
}

/// The columns that a run may write only under the job's claim.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    pub state: String,
    pub attempts: i64,
    pub due_at: i64,
    pub result: Option<String>,
    pub error: Option<String>,
    pub checkpoint: Option<String>,
    pub version: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub token: i64,
    pub lease_until: i64,
    pub operation: String,
    /// The line in which it keeps a place.
    pub line: Option<String>,
    /// Taken from who sent the batch that made the claim, and not from its row. `None` once it is abandoned.
    pub holder: Option<Holder>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub run: usize,
    /// When the claim landed.
    pub job: JobRow,
    pub limits: Limits,
    pub period: Period,
}

impl JobRow {
    pub fn is(&self, state: &str) -> bool {
        self.progress.state == state
    }

    pub fn error_has(&self, text: &str) -> bool {
        self.progress.error.as_ref().is_some_and(|error| error.contains(text))
    }

    /// The row as it will be once `on_failure` has had its turn.
    pub fn as_decided(&self) -> Self {
        let mut row = self.clone();
        if let Some((state, spent)) = row.pending_end.take() {
            (row.progress.state, row.progress.attempts) = (state, row.progress.attempts + spent);
        }
        row
    }

    pub fn has_expired(&self) -> bool {
        !self.is("pending") && self.progress.error.as_ref().is_some_and(|error| error.starts_with("expired"))
    }

    pub fn was_given_up(&self) -> bool {
        self.is("failed") && self.progress.error.as_ref().is_some_and(|error| error.starts_with("given up"))
    }

    pub fn was_in_a_circle(&self) -> bool {
        self.progress.error.as_ref().is_some_and(|error| error.starts_with("the call would wait for ever"))
    }

    /// Whether its parent has been cancelled or has gone on without it, or their circle has been broken.
    pub fn was_cancelled_for_its_parent(&self, old: &Self) -> bool {
        self.is("cancelled") && !old.is("cancelled") && (self.error_has("its parent") || self.was_in_a_circle())
    }

    /// Whether a verdict has been written since `old`. A job with steps also changes when it is woken, when a step
    /// clears its failures, and when its parent is cancelled or calls it again.
    fn is_settled_since(&self, old: &Self) -> bool {
        let moves = self.progress.version - old.progress.version;
        old.progress != self.progress && (!self.has_script || moves > i64::from(self.was_cancelled_for_its_parent(old)))
    }

    /// The last line of its history, or null.
    fn last_line(&self) -> serde_json::Value {
        serde_json::from_str::<Vec<_>>(&self.history).unwrap().pop().unwrap_or_default()
    }

    /// Whether the last line of its history says that an invocation had to stop it.
    pub fn was_just_interrupted(&self) -> bool {
        self.last_line()["interrupted"] == true
    }

    /// Whether that line says what its next attempt needs of calls and fetches.
    pub fn has_needs(&self) -> bool {
        self.last_line()["needs"].is_object()
    }

    /// Whether it was cancelled when it may have taken effect.
    pub fn is_in_doubt(&self) -> bool {
        self.is("cancelled")
            && (self.last_line()["in_doubt"] == true || self.max_attempts == 1 && self.progress.attempts > 0)
    }

    pub fn is_suspect(&self) -> bool {
        self.crashes > 0
    }

    /// Whether it was waiting for `on_failure` until its last change.
    pub fn had_pending_end(&self) -> bool {
        self.last_line()["ending"]["version"] == self.progress.version - 1
    }

    /// Whether both rows ask for the same work.
    pub fn asks_same_as(&self, other: &Self) -> bool {
        (&self.key, &self.kind, &self.payload, self.progress.due_at)
            == (&other.key, &other.kind, &other.payload, other.progress.due_at)
    }
}

impl Claim {
    pub fn run(&self) -> Option<usize> {
        self.holder.as_ref().map(|holder| holder.run)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.token == other.token && self.operation == other.operation
    }
}

impl State {
    /// The state after a write by `run`, or else by a user.
    pub fn next(&self, sqlite: &Sqlite, run: Option<usize>, now: u64, has_steps: bool) -> Self {
        let (mut jobs, mut claims) = (read_jobs(sqlite), read_claims(sqlite));
        let half_pruned = jobs.extract_if(.., |_, job| job.kind == "d1q: pruned").last().map(|(id, _)| id);
        for (id, claim) in &mut claims {
            claim.holder = match self.claims.get(id) {
                Some(old) if old.is_same_as(claim) => old.holder.clone(),
                _ if claim.operation.is_empty() => None,
                _ => run.zip(jobs.get(id).cloned()).map(|(run, job)| Holder {
                    run,
                    job,
                    limits: Limits::default(),
                    period: Period::default(),
                }),
            };
        }
        let mut highest_token = self.highest_token.clone();
        highest_token.extend(claims.iter().map(|(id, claim)| (*id, claim.token)));
        let effects = sqlite.select("SELECT attempt FROM effects", |row| Ok(row.get::<_, i64>(0)? as usize));
        let counter = sqlite.select("SELECT version FROM counter", |row| row.get(0))[0];
        let mut next = Self {
            jobs,
            claims,
            effects,
            failures: sqlite.select("SELECT attempt FROM failures", |row| Ok(row.get::<_, i64>(0)? as usize)),
            stepping: if has_steps { steps::Rows::read(sqlite) } else { steps::Rows::default() },
            counter,
            highest_token,
            last_write: self.last_write.clone(),
            pages: sqlite.select("SELECT job, page FROM pages", |row| Ok((row.get(0)?, row.get(1)?))),
            deposits: read_deposits(sqlite, &self.deposits, run, now),
            schedules: read_schedules(sqlite),
            queues: self.queues.next(sqlite, now),
            has_directory: idle::has_used_the_directory(sqlite),
            held_up: BTreeMap::new(),
            doomed: BTreeSet::new(),
            reprieved: BTreeSet::new(),
            undone: BTreeMap::new(),
            half_pruned,
            ended_at: BTreeMap::new(),
            failed_in_passing: BTreeMap::new(),
            last_debounced: self.last_debounced.clone(),
        };
        next.failed_in_passing = next.failures_in_passing(self);
        next.follow_reprieves(self);
        next.follow_claims(self, now);
        next.undone = next.follow_undos(self, run.is_none());
        next.ended_at = next.endings(self, now);
        next
    }

    fn failures_in_passing(&self, before: &Self) -> BTreeMap<i64, JobRow> {
        // A call that is made again was waiting already, so it shows only by the claim on its job.
        let calls =
            self.stepping.steps.iter().filter(|((id, _), step)| step.is("waiting") && before.claims.contains_key(id));
        let called = Vec::from_iter(calls.filter_map(|(_, step)| step.child_key.as_ref()));
        let children = self.jobs.iter().filter(|(_, job)| called.contains(&&job.key) && job.is("pending"));
        let as_failed = |(id, new): (&i64, &JobRow)| {
            let old = before.jobs.get(id).filter(|old| new.is_settled_since(old) && new.pending_end.is_none())?;
            // Any other verdict with an error leaves an attempt or a crash counted.
            let has_failed = old.pending_end.is_some()
                || new.history != old.history && new.last_line()["error"] == *new.progress.error.as_ref()?;
            let attempts =
                if old.pending_end.is_some() { old.as_decided().progress.attempts } else { old.progress.attempts + 1 };
            let progress =
                Progress { state: "failed".into(), attempts, due_at: old.progress.due_at, ..new.progress.clone() };
            (has_failed && (new.progress.attempts, new.crashes) == (0, 0))
                .then(|| (*id, JobRow { progress, ..new.clone() }))
        };
        children.filter_map(as_failed).collect()
    }

    fn endings(&self, before: &Self, now: u64) -> BTreeMap<i64, u64> {
        let mut ended_at = before.ended_at.clone();
        for (id, _) in self.claimed_since(before) {
            ended_at.remove(&id);
        }
        for (id, _) in self.jobs.iter().filter(|(_, job)| !job.is("pending")) {
            ended_at.entry(*id).or_insert(now);
        }
        ended_at
    }

    /// Whether anything differs that takes a claim to write.
    pub fn has_moved_from(&self, before: &Self) -> bool {
        self.claims != before.claims
            || self.effects != before.effects
            || self.stepping.steps.iter().any(|(key, step)| before.stepping.steps.get(key) != Some(step))
            || self.settled_since(before).next().is_some()
    }

    /// The id, old row and new row of each job whose [`Progress`] has changed.
    pub fn settled_since<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = (i64, &'a JobRow, &'a JobRow)> {
        let pairs = self
            .jobs
            .iter()
            .filter_map(|(id, new)| Some((*id, before.jobs.get(id)?, self.failed_in_passing.get(id).unwrap_or(new))));
        pairs.filter(|(_, old, new)| new.is_settled_since(old))
    }

    /// The claims that were made since `before`.
    pub fn claimed_since<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = (i64, &'a Claim)> {
        let is_new = |id, claim| !before.claims.get(&id).is_some_and(|old| old.is_same_as(claim));
        let claims = self.claims.iter().map(|(id, claim)| (*id, claim));
        claims.filter(move |(id, claim)| !claim.operation.is_empty() && is_new(*id, claim))
    }
}

fn read_jobs(sqlite: &Sqlite) -> BTreeMap<i64, JobRow> {
    const JOBS: &str = "
        SELECT id, idempotency_key, kind, payload, max_attempts, queue, crashes,
          state, attempts, due_at, result, error, checkpoint, version, serial_key, group_key, after_group, despite_failures,
          history, CAST(expires_at AS INTEGER), progress,
          iif(history ->> '$[#-1].ending.version' = version, history ->> '$[#-1].ending.state', NULL),
          history ->> '$[#-1].ending.spends_attempt',
          payload -> 'script' NOT NULL, rounds || ' ' || kind, undoes, retry_from";
    let rows = sqlite.select(&format!("{JOBS} FROM {}", idle::ALL_OTHER_JOBS), |row| {
        let progress = Progress {
            state: row.get(7)?,
            attempts: row.get(8)?,
            due_at: row.get(9)?,
            result: row.get(10)?,
            error: row.get(11)?,
            checkpoint: row.get(12)?,
            version: row.get(13)?,
        };
        let job = JobRow {
            key: row.get(1)?,
            kind: row.get(2)?,
            payload: row.get(3)?,
            has_script: row.get(23)?,
            round: row.get(24)?,
            undoes: row.get::<_, Option<String>>(25)?.map(|json| serde_json::from_str(&json).unwrap()),
            retry_from: row.get(26)?,
            max_attempts: row.get(4)?,
            queue: row.get(5)?,
            links: Links {
                serial_key: row.get(14)?,
                group_key: row.get(15)?,
                after_group: row.get(16)?,
                despite_failures: row.get(17)?,
            },
            crashes: row.get(6)?,
            history: row.get(18)?,
            expires_at: row.get(19)?,
            reported: row.get::<_, Option<String>>(20)?.map(|json| serde_json::from_str(&json).unwrap()),
            pending_end: Option::zip(row.get(21)?, row.get(22)?),
            progress,
        };
        Ok((row.get(0)?, job))
    });
    rows.into_iter().collect()
}

fn read_claims(sqlite: &Sqlite) -> BTreeMap<i64, Claim> {
    // One that its runner has found to be a dead run's is nobody's.
    const CLAIMS: &str = "
        SELECT job_id, claim_token, lease_until, iif(claimed_by GLOB '*.[0-9]*', claimed_by, ''), serial_key
        FROM d1q_claims";
    let rows = sqlite.select(CLAIMS, |row| {
        Ok((
            row.get(0)?,
            Claim {
                token: row.get(1)?,
                lease_until: row.get(2)?,
                operation: row.get(3)?,
                line: row.get(4)?,
                holder: None,
            },
        ))
    });
    rows.into_iter().collect()
}
