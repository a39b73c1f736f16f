//! What a step's row becomes when it begins, and when an attempt at its work ends.

use super::step::{Change, Order, Step, StepPhase};
use crate::{
    model::{
        Claimed, Done, Failure, MAX_BACKOFF_MS, MAX_DELAY_MS, Outcome, alert, backoff_ms, limits, millis,
        step::StepState,
    },
    text,
};

/// What a job's steps take from its kind and its run.
#[derive(Clone, Copy, Debug)]
pub struct StepDefaults {
    pub timeout_ms: u64,
    pub backoff_ms: u64,
    pub database_only: bool,
    /// How many children one commit may call.
    pub most_children: usize,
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
        let round = text::json(&(&job.idempotency_key, job.kind.to_ascii_lowercase(), job.extras.rounds));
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
            Order::Sleep(ms) => Change { wakes_in_ms: Some(MAX_DELAY_MS.min(*ms)), ..waiting },
            Order::SleepUntil(moment) => Change { wakes_at: Some(*moment), ..waiting },
            Order::Event { event_type, timeout_ms } => Change {
                event_type: Some(event_type.as_deref().unwrap_or(&step.row.name).trim().into()),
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

    /// What to write for an attempt that `step.row` has counted, or else the failure that ends the job.
    pub fn conclude(&mut self, step: &Step, outcome: Outcome) -> Result<Change, Failure> {
        let has_attempts_left = step.row.attempts < self.max_attempts(step);
        match outcome.and_then(succeeded) {
            Ok(change) => Ok(Change { has_attempts_left, ..change }),
            Err(Failure::Retry { error, after }) if has_attempts_left => {
                let first_ms = if let Order::Do { backoff_ms, .. } = step.order { backoff_ms } else { None };
                let (first_ms, failures) =
                    (first_ms.unwrap_or(self.defaults.backoff_ms), step.row.attempts.saturating_sub(1));
                let delay_ms =
                    after.map_or_else(|| backoff_ms(first_ms, failures, MAX_BACKOFF_MS, self.jitter.u64(..)), millis);
                Ok(Change {
                    state: StepState::Waiting,
                    wakes_in_ms: Some(delay_ms.min(MAX_DELAY_MS)),
                    ..failed(&error)
                })
            }
            Err(Failure::Retry { error, .. } | Failure::Fatal(error)) => Ok(failed(&error)),
            Err(Failure::Unknown(error)) => Err(Failure::Unknown(step_error(&step.row.name, &error))),
        }
    }
}

/// What a job's error says of its step's. `reopen_steps.sql` looks for it.
pub fn step_error(name: &str, error: &str) -> String {
    format!("step {}: {error}", text::json(&name))
}

/// Why a handler may not begin this step, if it may not.
pub fn defect(name: &str, order: &Order) -> Option<String> {
    let is_bad = |text: &str| text.is_empty() || text.len() > limits::STEP_NAME_BYTES || text.contains('\0');
    let problem = match order {
        _ if is_bad(name) => "its name",
        Order::Event { event_type: Some(event_type), .. } if is_bad(event_type.trim()) => "its event's type",
        Order::Do { max_attempts: Some(0), .. } => return Some(step_error(name, "max_attempts must be at least 1")),
        _ => return None,
    };
    let most = limits::STEP_NAME_BYTES;
    Some(step_error(text::cut(name, most), &format!("{problem} must be 1 to {most} bytes, with no NUL")))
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
