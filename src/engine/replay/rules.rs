//! What a step's row becomes when it begins, and when an attempt at its work ends.

use std::collections::BTreeSet;

use super::{
    order::Order,
    step::{Change, Step, StepPhase},
};
use crate::{
    model::{
        Backoff, Claimed, Done, Failure, MAX_DELAY_MS, Outcome, alert, limits, millis,
        step::{Sort, StepId, StepName, StepState},
    },
    text,
};

/// What an undo may set besides its kind, its payload and its meta.
const UNDO_COLUMNS: [&str; 4] = ["queue", "priority", "max_attempts", "timeout_ms"];

/// What a job's steps take from its kind and its run.
#[derive(Clone, Copy, Debug)]
pub struct StepDefaults {
    pub timeout_ms: u64,
    /// How long the job may stay in its run for something that its handler only might be awaiting.
    pub longest_silence_ms: u64,
    pub backoff: Backoff,
    pub database_only: bool,
    /// How many children one commit may call.
    pub most_children: usize,
    /// Whether the job may stay in its run while it waits for children.
    pub may_rest: bool,
}

pub struct Rules {
    pub job: Claimed,
    pub defaults: StepDefaults,
    /// Names the job and its round, for its steps' keys.
    pub round: String,
    jitter: fastrand::Rng,
}

impl Rules {
    pub fn new(job: Claimed, defaults: StepDefaults, seed: u64) -> Self {
        let round = StepName::round(&job.idempotency_key, &job.kind, job.extras.rounds);
        Self { job, defaults, round, jitter: fastrand::Rng::with_seed(seed) }
    }

    /// For a step that has no row, or one that has been reopened.
    pub fn open(&self, step: &mut Step) {
        let waiting = Change::to(StepState::Waiting);
        let change = match &step.order {
            Order::Do { .. } => {
                (step.row.attempts, step.phase) = (0, StepPhase::Ready);
                return;
            }
            Order::Race(_) | Order::Map(_) => return step.phase = StepPhase::Undecided,
            Order::Sleep(ms) => Change { wakes_in_ms: Some(MAX_DELAY_MS.min(*ms)), ..waiting },
            Order::SleepUntil(moment) => Change { wakes_at: Some(*moment), ..waiting },
            Order::Event { event_type, timeout_ms } => Change {
                event_type: Some(event_type.as_deref().unwrap_or(&step.row.name.name).trim().into()),
                wakes_in_ms: timeout_ms.map(|ms| ms.min(MAX_DELAY_MS)),
                ..waiting
            },
            Order::Call(child) if child.key() == Some(&self.job.idempotency_key) => {
                failed("its child has the job's own idempotency_key, so the job would wait for itself")
            }
            Order::Call(child) => {
                let child =
                    child.clone().or_key(|| [alert::key_prefix(&self.job), &step.row.key(&self.round)].concat());
                step.row.attempts = step.row.attempts.saturating_add(1);
                Change { child_key: child.key().map(Into::into), work: Some(Done::new().enqueue(child)), ..waiting }
            }
        };
        step.phase = StepPhase::Unwritten(change);
    }

    fn max_attempts(&self, step: &Step) -> u32 {
        match step.order {
            Order::Do { max_attempts, .. } => max_attempts.unwrap_or(self.job.max_attempts),
            _ => 1,
        }
    }

    /// Whether starting its work twice could do something twice that its owner allowed once.
    pub fn runs_only_once(&self, step: &Step) -> bool {
        self.max_attempts(step) <= 1 && !self.defaults.database_only
    }

    pub fn is_marked(&self, step: &Step) -> bool {
        self.runs_only_once(step) || matches!(step.order, Order::Do { undo: Some(_), .. }) && !step.row.has_undo
    }

    /// What must be written before the step's work starts.
    pub fn mark(&self, step: &Step) -> Option<Change> {
        let Order::Do { undo, .. } = &step.order else { return None };
        // With the id, a later job under the same key has undos of its own.
        let key =
            || format!("{}undo:{}:{}", alert::key_prefix(&self.job), self.job.ticket.job_id, step.row.key(&self.round));
        self.is_marked(step).then(|| Change {
            undo: undo.clone().filter(|_| !step.row.has_undo).map(|undo| undo.or_key(key).into()),
            is_repeatable: !self.runs_only_once(step),
            ..Change::to(StepState::Started)
        })
    }

    /// The row by which a person can settle a step that has ended its job `unknown`. One that runs only once has its mark.
    pub fn record_doubt(&self, step: &Step) -> Option<Change> {
        (step.row.sort == Sort::Do && !self.runs_only_once(step)).then(|| Change::to(StepState::Reopened))
    }

    /// What to write for an attempt that `step.row` has counted, or else the failure that ends the job.
    pub fn conclude(&mut self, step: &Step, outcome: Outcome, cause: Option<String>) -> Result<Change, Failure> {
        let has_attempts_left = step.row.attempts < self.max_attempts(step);
        match outcome.and_then(succeeded) {
            Ok(change) => Ok(Change { has_attempts_left, ..change }),
            Err(Failure::Retry { error, after }) if has_attempts_left => {
                let own = if let Order::Do { backoff, .. } = step.order { backoff } else { None };
                let (backoff, failures) = (own.unwrap_or(self.defaults.backoff), step.row.attempts.saturating_sub(1));
                let delay_ms = after.map_or_else(|| backoff.wait_ms(failures, self.jitter.u64(..)), millis);
                Ok(Change {
                    state: StepState::Waiting,
                    wakes_in_ms: Some(delay_ms.min(MAX_DELAY_MS)),
                    ..failed(&error)
                })
            }
            Err(Failure::Retry { error, .. } | Failure::Fatal(error)) => {
                Ok(Change { value: cause.filter(|cause| cause.len() <= limits::CAUSE_BYTES), ..failed(&error) })
            }
            Err(Failure::Unknown(error)) => Err(Failure::Unknown(step.row.name.error(&error))),
        }
    }
}

/// Why a handler may not begin this step, if it may not.
pub fn defect(id: StepId, name: &str, order: &Order) -> Option<String> {
    let check = |what: &str, text: &str| {
        let most = limits::STEP_NAME_BYTES;
        (text.is_empty() || text.len() > most || text.contains('\0'))
            .then(|| format!("{what} must be 1 to {most} bytes, with no NUL"))
    };
    check("its name", name).or_else(|| match order {
        _ if id as usize > limits::STEPS => {
            Some(format!("a job may have at most {} steps: go on in a child, or after a checkpoint", limits::STEPS))
        }
        Order::Event { event_type, .. } => check("its event's type", event_type.as_deref()?.trim()),
        Order::Do { max_attempts: Some(0), .. } => Some("max_attempts must be at least 1".into()),
        Order::Do { undo, .. } => {
            let column = undo.as_ref()?.columns.keys().find(|column| !UNDO_COLUMNS.contains(&column.as_str()))?;
            Some(format!("an undo cannot have {column}, since d1q decides when it runs and under which key"))
        }
        Order::Call(child) => child.column("unique_key").map(|_| {
            "a called child cannot have a unique_key, since a repeat would be dropped: share it by an idempotency_key".into()
        }),
        Order::Race(keys) if keys.is_empty() => Some("a race needs at least one branch".into()),
        Order::Race(keys) | Order::Map(keys) => defect_of_keys(keys),
        _ => None,
    })
}

fn defect_of_keys(keys: &[String]) -> Option<String> {
    let (mut seen, most) = (BTreeSet::new(), limits::BRANCH_KEY_BYTES);
    let key = keys.iter().find(|key| key.len() > most || !seen.insert(key.as_str()))?;
    Some(if key.len() > most {
        format!("the key of a branch must be at most {most} bytes")
    } else {
        format!("two of its branches have the key {}, so they would get each other's values", text::json(key))
    })
}

/// For a wait that has taken an event which its handler cannot use.
pub fn passed_over(problem: &str) -> Change {
    Change { state: StepState::Waiting, ..failed(&format!("an event was passed over: {problem}")) }
}

fn failed(error: &str) -> Change {
    Change { error: Some(text::storable(error, limits::ERROR_BYTES)), ..Change::to(StepState::Failed) }
}

fn succeeded(mut done: Done) -> Result<Change, Failure> {
    let value = done.result.take();
    done.refusal.take().map_or(Ok(()), |error| Err(Failure::Fatal(error)))?;
    if done.checkpoint.is_some() || done.defect.is_some() {
        return Err(Failure::fatal("a step cannot commit a checkpoint: return it from the handler"));
    }
    if value.as_ref().is_some_and(|value| value.len() > limits::STEP_VALUE_BYTES) {
        return Err(Failure::Fatal(limits::step_value_error()));
    }
    Ok(Change { value, work: Some(done).filter(Done::writes), ..Change::to(StepState::Succeeded) })
}
