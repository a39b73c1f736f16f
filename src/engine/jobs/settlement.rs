//! Turns what happened to an attempt into what is written.

use std::iter::repeat_n;

use super::held::Held;
use crate::{
    db::Statement,
    model::{
        Backoff, Death, Done, Ending, Expiry, Failure, MAX_DELAY_MS, NewJob, Outcome, PendingEnd, StopCause, Verdict,
        alert, limits, meta, millis,
        step::{Afterwards, StepCommit},
    },
    store::{enqueue_all_under, steps, undos},
    text,
};

const MAX_CRASHES: i64 = 6;
const TIED_BYTES: usize = 300_000;
const EXPIRED: &str = "expired before it could start";
const BAD_EXPIRY: &str = "expires_at must be Unix seconds or milliseconds from 2001 on, or an ISO 8601 date";

/// A verdict and the effects that commit with it.
pub struct Settlement {
    pub held: Held,
    pub verdict: Verdict,
    pub effects: Vec<Statement>,
    /// The verdict stands even if the job has been edited since it was claimed.
    pub despite_edits: bool,
    /// It commits with the effects of the settlement before it, or not at all.
    pub is_tied: bool,
}

impl Settlement {
    pub fn of(held: Held, outcome: Outcome, delays: &mut RetryDelays) -> Self {
        match outcome.and_then(|done| commit(&held, done, 1, held.job.extras.sound_meta()).map_err(Failure::Fatal)) {
            Ok((verdict, effects)) => Self { effects, ..Self::plain(verdict, held) },
            Err(failure) => Self::plain(verdict_on(&held, failure, 1, delays), held),
        }
    }

    /// For jobs that have one outcome between them. The first carries its effects.
    pub fn of_shared(jobs: Vec<Held>, outcome: Outcome, delays: &mut RetryDelays, mut take: impl FnMut(Self)) {
        let Some(first) = jobs.first() else { return };
        let tied = if outcome.as_ref().is_ok_and(Done::writes) { jobs.len() } else { 1 };
        // One job's trace would mislead on the children of all.
        let meta = first
            .job
            .extras
            .sound_meta()
            .filter(|_| jobs.iter().all(|held| held.job.extras.meta == first.job.extras.meta));
        match outcome.and_then(|done| commit(first, done, tied, meta).map_err(Failure::Fatal)) {
            Ok((verdict, mut effects)) => {
                for (verdict, held) in repeat_n(verdict, jobs.len()).zip(jobs) {
                    let effects = std::mem::take(&mut effects);
                    take(Self { is_tied: tied > 1 && effects.is_empty(), effects, ..Self::plain(verdict, held) });
                }
            }
            Err(failure) => jobs.into_iter().for_each(|held| take(Self::of(held, Err(failure.clone()), delays))),
        }
    }

    pub fn of_steps(
        held: Held,
        StepCommit { batch, work, undos, given_up, rewind }: StepCommit,
        afterwards: Afterwards,
    ) -> Result<Self, Failure> {
        let (job, meta) = (held.ticket().job_id, held.job.extras.sound_meta());
        let (mut effects, mut children) = (Vec::from_iter(undos::store(job, undos, meta)), Vec::new());
        for (key, done) in work {
            effects.extend(done.effects);
            children.extend(keyed(&held, done.children, |place| format!("{place}:{key}")));
        }
        let mut effects = statements_of(effects, children, meta).map_err(Failure::Fatal)?;
        effects.extend(steps::link(job, &batch));
        effects.extend(steps::give_up_calls(job, &given_up.calls).chain(undos::enqueue_given_up(
            job,
            &given_up.undos,
            rewind.is_some(),
        )));
        effects.extend(rewind.into_iter().flat_map(|rewind| undos::rewind(job, rewind)));
        Ok(Self { effects, ..Self::plain(Verdict::Steps { batch, afterwards }, held) })
    }

    pub fn of_timeout(held: Held, after_ms: u64, delays: &mut RetryDelays) -> Self {
        let error = format!("timed out after {after_ms} ms");
        let failure = if held.is_unrepeatable { Failure::Unknown(error) } else { Failure::retry(error) };
        Self::of(held, Err(failure), delays)
    }

    /// For a job that has had its one start, and whose outcome cannot be written.
    pub fn of_only_start(held: Held, cause: Option<StopCause>) -> Self {
        let what = match cause {
            Some(cause @ (StopCause::Short(_) | StopCause::EffectsUntried)) => format!("it was {}", cause.text()),
            _ => "it started, and then it was edited or its run died or lost it".into(),
        };
        let error = what + ", so whether it took effect is not known";
        Self { despite_edits: true, ..Self::plain(end(&held, Ending::Unknown, error, true), held) }
    }

    /// For a job whose `on_failure` the end of the invocation has stopped.
    pub fn of_stopped_on_failure(held: Held, ending: PendingEnd) -> Self {
        Self::plain(Verdict::AwaitOnFailure { ending, was_interrupted: true }, held)
    }

    /// The verdict on a job that is not to be started, if it is one. Otherwise it gives the job back.
    pub fn without_start(held: Held, delays: &mut RetryDelays) -> Result<Self, Held> {
        let extras = &held.job.extras;
        let verdict = match (held.ending(), &extras.expires_in_ms) {
            (Some(ending), _) if !held.has_on_failure => ended(ending, None),
            (Some(ending), _) if extras.died != Death::None => ended(ending, Some("its run died while it ran")),
            (Some(_), _) => return Err(held),
            _ if extras.died != Death::None && held.is_unrepeatable => return Ok(Self::of_only_start(held, None)),
            _ if extras.died != Death::None => after_death(&held, delays),
            _ if extras.is_cancelled_above => end(&held, Ending::Cancelled, Ending::WITH_ITS_PARENT.into(), false),
            (_, Some(Expiry::Unreadable(_))) => end(&held, Ending::Failed, BAD_EXPIRY.into(), false),
            // Its followers would take a cancelled member for one that nobody wants any more.
            (_, Some(Expiry::InMs(..=0))) if extras.member => end(&held, Ending::Failed, EXPIRED.into(), false),
            (_, Some(Expiry::InMs(..=0))) => end(&held, Ending::Cancelled, EXPIRED.into(), false),
            _ if extras.meta.is_some() && extras.sound_meta().is_none() => {
                end(&held, Ending::Failed, meta::error(), false)
            }
            _ => return Err(held),
        };
        Ok(Self::plain(verdict, held))
    }

    pub fn plain(verdict: Verdict, held: Held) -> Self {
        Self { held, verdict, effects: Vec::new(), despite_edits: false, is_tied: false }
    }

    pub fn effect_bytes(&self) -> usize {
        bytes_of(&self.effects)
    }
}

/// The delays before retries. Their jitter comes from a seed, so the engine stays deterministic.
pub struct RetryDelays {
    usual: Backoff,
    jitter: fastrand::Rng,
}

impl RetryDelays {
    pub fn new(usual_first_ms: u64, seed: u64) -> Self {
        Self { usual: Backoff::doubling(usual_first_ms), jitter: fastrand::Rng::with_seed(seed) }
    }

    fn delay_ms(&mut self, own: Option<Backoff>, failures: u32) -> u64 {
        own.unwrap_or(self.usual).wait_ms(failures, self.jitter.u64(..))
    }
}

/// `tied` is how many jobs must have their verdicts in the same statement.
pub fn verdict_on(held: &Held, failure: Failure, tied: usize, delays: &mut RetryDelays) -> Verdict {
    let attempts = held.attempts();
    let (state, error) = match failure {
        Failure::Retry { error, after }
            if attempts.saturating_add(1) < held.job.max_attempts && held.ending().is_none() =>
        {
            let delay_ms = after.map_or_else(|| delays.delay_ms(held.backoff, attempts), millis);
            return Verdict::Retry { error: storable(&error, tied), delay_ms: delay_ms.min(MAX_DELAY_MS) };
        }
        Failure::Retry { error, .. } | Failure::Fatal(error) => (Ending::Failed, error),
        Failure::Unknown(error) => (Ending::Unknown, error),
    };
    match held.ending() {
        Some(ending) => ended(ending, Some(&error)),
        None => end(held, state, storable(&error, tied), true),
    }
}

/// Ends a job, after its kind's `on_failure` if that is called for.
fn end(held: &Held, state: Ending, error: String, spends_attempt: bool) -> Verdict {
    if held.has_on_failure && state != Ending::Cancelled {
        let ending = PendingEnd { state, error, spends_attempt, version: None };
        return Verdict::AwaitOnFailure { ending, was_interrupted: false };
    }
    Verdict::End { state, error, spends_attempt }
}

/// Ends a job whose `on_failure` has had its turn, and has perhaps failed too.
fn ended(PendingEnd { state, error, spends_attempt, .. }: &PendingEnd, then: Option<&str>) -> Verdict {
    let both =
        |then| storable(&format!("{}; then onFailure failed: {then}", text::cut(error, limits::ERROR_BYTES / 2)), 1);
    Verdict::End { state: *state, error: then.map_or_else(|| error.clone(), both), spends_attempt: *spends_attempt }
}

/// For a job that was reclaimed after its last run had marked it as started.
fn after_death(held: &Held, delays: &mut RetryDelays) -> Verdict {
    let crashes = held.job.extras.crashes.saturating_add(1);
    if crashes >= MAX_CRASHES {
        let error = format!("given up: {crashes} runs died while it ran, and the cause is not known");
        return end(held, Ending::Failed, error, false);
    }
    let delay_ms = delays.delay_ms(None, held.job.extras.crashes.try_into().unwrap_or(0));
    Verdict::CountCrash { error: "its run died while it ran".into(), delay_ms }
}

/// The children inherit `meta`.
fn commit(held: &Held, done: Done, tied: usize, meta: Option<&str>) -> Result<(Verdict, Vec<Statement>), String> {
    let writes = done.writes();
    let Done { result, checkpoint, delay, effects, children, defect, .. } = done;
    if let Some(defect) = defect {
        return Err(defect);
    }
    let effects = if writes { statements_of(effects, keyed_by_parent(held, children), meta)? } else { effects };
    if let Some(ending) = held.ending() {
        return Ok((ended(ending, None), effects));
    }
    let verdict = match checkpoint {
        None => Verdict::Succeed { result: result.map(|result| fit_result(result, tied)) },
        Some(position) if position.len() > share_of(limits::CHECKPOINT_BYTES, tied) => {
            let most = share_of(limits::CHECKPOINT_BYTES, tied);
            let shared = || format!("a checkpoint that {tied} jobs share with effects must be at most {most} bytes");
            return Err(if most < limits::CHECKPOINT_BYTES { shared() } else { limits::checkpoint_error() });
        }
        Some(position) => Verdict::Checkpoint { position, delay_ms: millis(delay).min(MAX_DELAY_MS) },
    };
    Ok((verdict, effects))
}

fn keyed_by_parent(held: &Held, children: Vec<NewJob>) -> Vec<NewJob> {
    let (parent, step) = (&held.job.idempotency_key, held.job.extras.steps);
    // A job can be revived after its `on_failure`, whose children must not take the keys of later ones.
    let failure = held.ending().and_then(|ending| ending.version);
    let step = failure.map_or_else(|| step.to_string(), |version| format!("{step} failure {version}"));
    keyed(held, children, |place| format!("{step}:{place}:{parent}")).collect()
}

/// Ids do not survive a restore, so a child that has no key gets one from its `origin`.
fn keyed(held: &Held, children: Vec<NewJob>, origin: impl Fn(usize) -> String) -> impl Iterator<Item = NewJob> {
    let key = move |place| [alert::key_prefix(&held.job), &text::digest(&origin(place))].concat();
    children.into_iter().enumerate().map(move |(place, child)| child.or_key(|| key(place)))
}

fn statements_of(
    mut effects: Vec<Statement>,
    children: Vec<NewJob>,
    meta: Option<&str>,
) -> Result<Vec<Statement>, String> {
    effects.extend(enqueue_all_under(children, meta));
    Statement::check_all(&effects)?;
    if bytes_of(&effects) > limits::EFFECT_BYTES {
        return Err(limits::effects_error());
    }
    Ok(effects)
}

fn bytes_of(statements: &[Statement]) -> usize {
    statements.iter().map(Statement::bytes).fold(0, usize::saturating_add)
}

/// The work is done, so a result that is too long is cut, and stays JSON.
fn fit_result(result: String, tied: usize) -> String {
    let most = share_of(limits::RESULT_BYTES, tied);
    if result.len() <= most {
        return result;
    }
    limits::cut_result(text::cut(&result, most / 2), result.len())
}

fn storable(error: &str, tied: usize) -> String {
    text::storable(error, share_of(limits::ERROR_BYTES, tied))
}

/// `limit`, or less where the copies for `tied` jobs would not fit in one parameter.
fn share_of(limit: usize, tied: usize) -> usize {
    limit.min(TIED_BYTES.checked_div(tied).unwrap_or(limit))
}
