//! How long a job that only waits stays in its run, and when it polls for what has come meanwhile.

use super::{order::Interest, rules::StepDefaults, step::Step};
use crate::model::{Failure, Instant, step::Sort};

/// How long a handler may be silent after a result or a response, with a wait still open, before it is taken to be
/// waiting for that. It may instead have left the wait behind, and be busy outside any step.
const SILENCE_MS: u64 = 1000;
/// How long a job stays for something that it races against a wait and that d1q cannot see, such as a timer.
const RACING_MS: u64 = 30_000;
/// How often a handler that is busy beside a wait is checked on.
const CHECK_GAP_MS: u64 = 100;
/// A replay reads every step, so a job that has heard of many children stays for the next: so long for each beyond the
/// first few, up to a limit. Otherwise a long map would read its steps again for each of its children.
const REST_PER_CHILD_MS: u64 = 25;
const FEW_CHILDREN: u64 = 20;
const LONGEST_REST_MS: u64 = 10_000;
/// It then polls so many times in as long as its last child took, with gaps in this range.
const POLLS_PER_CHILD: u64 = 50;
const REST_GAP_MS: (u64, u64) = (30, 1000);

pub enum Stay {
    /// The job leaves its run to wait.
    No,
    /// The handler may be busy. Ask again at this moment.
    Until(Instant),
    PollNow,
    /// The job gives up its slot, and polls at this moment.
    Rest(Instant),
    Fail(Failure),
}

#[derive(Default)]
pub struct Patience {
    pub result_at: Instant,
    /// The handler has been given a result since it last began a step.
    pub may_have_moved_on: bool,
    children: u64,
    last_child_ms: u64,
    /// When this attempt last wrote the end of a call.
    child_at: Option<Instant>,
    busy_at: Option<Instant>,
    polled_at: Instant,
}

impl Patience {
    pub fn handed_over(&mut self, step: &Step, now: Instant) {
        (self.result_at, self.may_have_moved_on) = (now, true);
        if step.row.sort == Sort::Call {
            (self.children, self.last_child_ms) = (self.children.saturating_add(1), now - step.began_at);
        }
    }

    pub fn committed(&mut self, has_ended_call: bool, now: Instant) {
        (self.polled_at, self.child_at) = (now, has_ended_call.then_some(now).or(self.child_at));
    }

    /// `waits` are the steps that the handler awaits. It `is_busy` if it is known to await something else too.
    pub fn stay(&mut self, waits: &[&Step], is_busy: bool, defaults: &StepDefaults, now: Instant) -> Stay {
        let Some(first) = waits.first() else { return Stay::No };
        let idle_since = waits.iter().map(|step| step.began_at).fold(self.result_at, Instant::max);
        if is_busy && now >= idle_since + defaults.timeout_ms {
            let error = "something that is no step was awaited beside this wait, and has outlasted the job's timeout: put it in a step";
            return Stay::Fail(Failure::Retry { error: first.row.name.error(error), after: None });
        }
        self.busy_at = is_busy.then_some(now).or(self.busy_at);
        let after = |moment: Instant, ms: u64| moment + ms.min(defaults.longest_silence_ms);
        let has_more_than_calls = waits.iter().any(|step| step.row.sort != Sort::Call);
        let busy_until = [
            (self.may_have_moved_on && has_more_than_calls).then(|| after(self.result_at, SILENCE_MS)),
            is_busy.then_some(now + CHECK_GAP_MS),
            self.busy_at.map(|at| after(at, SILENCE_MS)),
            waits.iter().any(|step| step.interest == Interest::Racing).then(|| after(idle_since, RACING_MS)),
        ];
        if let Some(moment) = busy_until.into_iter().flatten().filter(|moment| now < *moment).min() {
            let poll_at = self.polled_at + SILENCE_MS;
            return if now >= poll_at { Stay::PollNow } else { Stay::Until(moment.min(poll_at)) };
        }
        let rest_ms = self.children.saturating_sub(FEW_CHILDREN).saturating_mul(REST_PER_CHILD_MS).min(LONGEST_REST_MS);
        match self.child_at {
            Some(at)
                if defaults.may_rest && now < at + rest_ms && waits.iter().any(|step| step.row.sort == Sort::Call) =>
            {
                Stay::Rest(
                    now + (self.last_child_ms.max(now - at) / POLLS_PER_CHILD).clamp(REST_GAP_MS.0, REST_GAP_MS.1),
                )
            }
            _ => Stay::No,
        }
    }
}
