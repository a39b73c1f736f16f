//! Steps and events as the checkers see them: their rows, and what handlers did and were told.

use std::{collections::BTreeMap, rc::Rc};

use crate::{
    record::Record,
    requests::Tab,
    state::{JobRow, State},
    support::Sqlite,
    undos::UndoRow,
    workloads::handler::Act,
};

/// Where a job that waits with no timeout has its `run_at`.
const LAST_MOMENT: i64 = 253_402_300_799_999;

/// Its branch's path and its own name, with how many steps of that name began before it there.
pub type StepName = (String, u32);

/// How the names of the steps in a race or a map begin.
pub fn prefix_of((name, nth): &StepName) -> String {
    let (outer, own) = name.split_at(name.rfind('/').map_or(0, |place| place + 1));
    if *nth == 0 { format!("{outer}\"{own}\"/") } else { format!("{outer}\"{own}\"#{nth}/") }
}

/// Which branch of `group` a step is in, if any.
pub fn branch_in(group: &StepName, step: &StepName) -> Option<usize> {
    step.0.strip_prefix(&prefix_of(group))?.split('"').nth(1)?.parse().ok()
}

/// The steps of one attempt at a job.
#[derive(Default)]
pub struct Play {
    pub told: Vec<Told>,
    /// By their place in the script, those that the handler has begun and not gone past.
    pub awaited: BTreeMap<String, StepName>,
}

/// A result that a handler was given.
#[derive(Clone, Debug, PartialEq)]
pub struct Told {
    pub path: String,
    pub name: StepName,
    pub result: Result<Option<usize>, String>,
}

/// One attempt at a step's work. Its place in [`Record::works`] is its value, and signs its effects.
#[derive(Clone, Debug)]
pub struct Work {
    /// At its job.
    pub attempt: usize,
    pub name: StepName,
    pub path: String,
    pub key: String,
    pub act: Act,
    pub runs_only_once: bool,
    pub has_undo: bool,
    pub started_at: u64,
    pub tab: Rc<Tab>,
    /// It has returned, or its handler has gone past it.
    pub has_ended: bool,
    /// Its future has neither returned nor been dropped.
    pub is_going: bool,
}

impl Record {
    /// The handler no longer waits for anything within the part at `path`.
    pub fn go_past(&mut self, attempt: usize, path: &str) {
        self.plays.get_mut(&attempt).unwrap().awaited.retain(|place, _| !place.starts_with(path));
        let within = self.works.iter_mut().filter(|work| work.attempt == attempt && work.path.starts_with(path));
        within.for_each(|work| work.has_ended = true);
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    /// By job id and name.
    pub steps: BTreeMap<(i64, StepName), StepRow>,
    pub seqs: BTreeMap<(i64, StepName), u32>,
    /// Apart from the steps, since it takes no claim to change these.
    pub undos: BTreeMap<(i64, StepName), UndoRow>,
    /// Each job that waits for a child, and that child.
    pub calls: Vec<(i64, i64)>,
    pub events: BTreeMap<i64, EventRow>,
    /// The work behind each row of `step_effects`, oldest first.
    pub effects: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StepRow {
    pub sort: String,
    pub state: String,
    pub round: String,
    pub rewinds: u32,
    pub wakes_at: Option<i64>,
    pub event_type: Option<String>,
    pub child_key: Option<String>,
    pub value: Option<usize>,
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EventRow {
    pub job_key: String,
    pub event_type: String,
    pub payload: usize,
    pub created_at: i64,
    pub is_taken: bool,
}

impl StepRow {
    pub fn is(&self, state: &str) -> bool {
        self.state == state
    }
}

impl Rows {
    pub fn read(sqlite: &Sqlite) -> Self {
        const STEPS: &str = "
            SELECT job_id, coalesce(branch || '/', '') || name, nth, iif(name GLOB 'race*', 'race', sort), state, round,
              wakes_at, event_type, iif(sort = 'call', child_key, NULL),
              iif(state = 'succeeded', CAST(trim(value, '\"') AS INTEGER), NULL), iif(state = 'failed', error, NULL),
              rewinds, seq, iif(state = 'waiting', child_id, NULL), undo_state, undo ->> 'step_key', child_key, undo_callers
            FROM d1q_steps WHERE (SELECT kind FROM d1q_jobs WHERE id = job_id) IS NOT 'd1q: pruned'";
        const EVENTS: &str =
            "SELECT id, job_key, lower(type), CAST(payload AS INTEGER), created_at, taken_at NOT NULL FROM d1q_events";
        let read = sqlite.select(STEPS, |row| {
            let step = StepRow {
                sort: row.get(3)?,
                state: row.get(4)?,
                round: row.get(5)?,
                rewinds: row.get(11)?,
                wakes_at: row.get(6)?,
                event_type: row.get(7)?,
                child_key: row.get(8)?,
                value: row.get::<_, Option<u32>>(9)?.map(|value| value as usize),
                error: row.get(10)?,
            };
            let (seq, child, work_key, job_key) = (row.get(12)?, row.get(13)?, row.get(15)?, row.get(16)?);
            let callers = row.get::<_, Option<String>>(17)?.map_or(Vec::new(), |it| serde_json::from_str(&it).unwrap());
            let undo = row.get::<_, Option<_>>(14)?.map(|state| UndoRow { state, seq, work_key, job_key, callers });
            Ok(((row.get(0)?, (row.get(1)?, row.get(2)?)), step, seq, child, undo))
        });
        let events = sqlite.select(EVENTS, |row| {
            let (job_key, event_type, payload) = (row.get(1)?, row.get(2)?, row.get::<_, u32>(3)? as usize);
            Ok((row.get(0)?, EventRow { job_key, event_type, payload, created_at: row.get(4)?, is_taken: row.get(5)? }))
        });
        let effects = sqlite.select("SELECT work FROM step_effects", |row| Ok(row.get::<_, u32>(0)? as usize));
        let mut rows = Self { events: events.into_iter().collect(), effects, ..Self::default() };
        for (key, step, seq, child, undo) in read {
            let key: (i64, StepName) = key;
            rows.calls.extend(Some(key.0).zip(child));
            rows.undos.extend(undo.map(|undo| (key.clone(), undo)));
            rows.seqs.insert(key.clone(), seq);
            assert!(rows.steps.insert(key, step).is_none(), "a step has two rows");
        }
        rows
    }
}

impl State {
    /// Those of the job's present round.
    pub fn steps_of(&self, id: i64) -> impl Iterator<Item = (&StepName, &StepRow)> {
        let of_job = self.stepping.steps.iter().filter(move |((job, _), _)| *job == id);
        of_job.filter(move |(_, step)| step.round == self.jobs[&id].round).map(|((_, name), step)| (name, step))
    }

    pub fn step(&self, id: i64, name: &StepName) -> Option<&StepRow> {
        self.steps_of(id).find(|(other, _)| *other == name).map(|(_, step)| step)
    }

    /// Whether a step of job `id` is in a branch that has lost a race.
    pub fn has_lost(&self, id: i64, name: &StepName) -> bool {
        let mut decided = self.steps_of(id).filter(|(_, step)| step.sort == "race" && step.is("succeeded"));
        decided.any(|(race, step)| branch_in(race, name).is_some_and(|key| Some(key) != step.value))
    }

    /// The job's id, name and row of each step that has come to `state` since `before`.
    pub fn steps_newly<'a>(
        &'a self,
        state: &'a str,
        before: &'a Self,
    ) -> impl Iterator<Item = (i64, &'a StepName, &'a StepRow)> {
        let was = move |key, step: &StepRow| {
            before.stepping.steps.get(key).is_some_and(|old: &StepRow| old.is(state) && old.round == step.round)
        };
        let changed = self.stepping.steps.iter().filter(move |(key, step)| step.is(state) && !was(*key, step));
        changed.map(|((id, name), step)| (*id, name, step))
    }

    /// The oldest unused event that this step of job `id` could take.
    pub fn next_event(&self, id: i64, step: &StepRow) -> Option<&EventRow> {
        let is_for_it = |event: &&EventRow| {
            event.job_key == self.jobs[&id].key && Some(&event.event_type) == step.event_type.as_ref()
        };
        self.stepping.events.values().filter(is_for_it).find(|event| !event.is_taken)
    }

    pub fn child_of(&self, step: &StepRow) -> Option<&JobRow> {
        self.jobs.values().find(|job| Some(&job.key) == step.child_key.as_ref())
    }

    /// Whether the event or the child's end that this step waits for has come.
    pub fn is_answered(&self, id: i64, step: &StepRow) -> bool {
        self.next_event(id, step).is_some()
            || step.sort == "call" && !self.child_of(step).is_some_and(|it| it.is("pending"))
    }

    /// Whether a job waits for steps, none of which can end yet or has a time to. An edit of its kind does not wake it,
    /// so those of an earlier round count too.
    pub fn is_rightly_asleep(&self, id: i64) -> bool {
        let steps = || self.stepping.steps.iter().filter(|((job, _), _)| *job == id).map(|(_, step)| step);
        let waits = || steps().filter(|step| step.is("waiting"));
        self.jobs[&id].progress.due_at == LAST_MOMENT
            && waits().next().is_some()
            && waits().all(|step| step.wakes_at.is_none() && !self.is_answered(id, step))
    }
}
