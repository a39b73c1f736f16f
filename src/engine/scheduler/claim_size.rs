//! How many jobs a claim asks for: enough to keep the slots busy, and no more than can start within a second.

use super::{memory::Memory, sizer::BatchSizer};
use crate::{
    engine::jobs::{Held, Jobs, Load, MOST_SUSPENDED, RECORD_BYTES, Rank},
    model::{Claimed, Instant, Kind},
};

/// What a runner asks for before it knows the size of its jobs.
const FEWEST_BYTES: usize = 64_000;
/// Each bad effect costs a few calls, so once there has been one, a run claims little more than it can search through.
const FEWEST_WHILE_SEARCHING: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Usual,
    /// It is only for this kind, to fill a batch.
    Fills(usize),
    /// It is for the spare slot, and so only for queues that hold none. It may stand in for a usual claim.
    Spare { is_the_only: bool },
    /// It is only for jobs that outrank a handler which is between two steps.
    Rivals(Rank),
}

/// How much more a run can take on.
#[derive(Clone, Copy, Default)]
pub struct ClaimSize {
    pub jobs: usize,
    pub bytes: usize,
    /// Whether so many jobs like the last ones would fit in those bytes.
    pub expects_to_fit: bool,
    /// How many of its jobs may come from limited queues: for slots, and ahead of them.
    pub limited_for_slots: usize,
    pub limited_ahead: usize,
    /// How long after the claim is sent those that are ahead may start.
    pub ahead_ms: u64,
    /// How many of its jobs a slot is expected to take.
    pub per_slot: usize,
    /// Whether the slots will run short if the claim waits for another reason to send.
    pub is_urgent: bool,
    pub purpose: Purpose,
    /// Other runners in the isolate hold so much that the claim has to wait.
    pub lacks_memory: bool,
}

impl ClaimSize {
    pub fn is_for_rivals(self) -> bool {
        matches!(self.purpose, Purpose::Rivals(_))
    }

    /// The most that it can add to what the run holds.
    pub fn most_bytes(self) -> usize {
        if self.jobs == 0 { 0 } else { Memory::of_claim(self.jobs, self.bytes) }
    }

    /// For each job that it got, in their order, the moment from which its queue's limit no longer lets it start.
    pub fn start_deadlines(self, jobs: &[Claimed], sent_at: Instant) -> Vec<Instant> {
        let mut limited = 0_usize;
        let deadline = |job: &Claimed| {
            limited = limited.saturating_add(job.extras.limited.into());
            let is_ahead = job.extras.limited && limited > self.limited_for_slots;
            if is_ahead { sent_at + self.ahead_ms } else { Instant::NEVER }
        };
        jobs.iter().map(deadline).collect()
    }
}

/// What the rest of the scheduler allows a claim.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// Handlers, of which one may take several jobs.
    pub handlers: usize,
    /// Those that the CPU can get through within the horizon.
    pub computable: usize,
    pub jobs: usize,
    pub bytes: usize,
    pub memory: Memory,
    pub has_backlog: bool,
    /// Whether the last job that took a slot is of a kind that needs a connection.
    pub needs_connections: bool,
}

/// What the next claim is likely to bring, going by the last.
pub struct Forecast {
    /// Whether its jobs were all from limited queues, which are claimed less far ahead.
    only_limited: bool,
    job_bytes: usize,
    /// How many jobs a slot takes, if it got only jobs of one batch handler. Otherwise it is 1.
    per_slot: usize,
    /// The kinds whose batches have had a claim of their own since the last claim for all kinds.
    filled: Vec<usize>,
}

impl Forecast {
    pub fn new() -> Self {
        Self { only_limited: false, job_bytes: 0, per_slot: 1, filled: Vec::new() }
    }

    /// A claim of size `asked` got `jobs`, which are of `kinds`. Gives whether that was all that it asked for.
    pub fn learn(&mut self, asked: ClaimSize, jobs: &[Claimed], kinds: &[(usize, &Kind)]) -> bool {
        let bytes = jobs.iter().map(|job| job.bytes()).fold(0, usize::saturating_add);
        if let Purpose::Fills(kind) = asked.purpose {
            self.filled.push(kind);
            return true;
        }
        self.filled.clear();
        if let Some((first, kind)) = kinds.first() {
            let are_alike = kinds.iter().all(|(place, _)| place == first);
            let are_batched = are_alike && !jobs.iter().any(|job| job.extras.joins_no_batch());
            self.per_slot = if are_batched { kind.batch_size } else { 1 };
            self.only_limited = jobs.iter().all(|job| job.extras.limited);
            self.job_bytes = bytes.checked_div(jobs.len()).unwrap_or(0);
        }
        jobs.len() >= asked.jobs || bytes >= asked.bytes
    }

    /// A claim cannot know that it will meet a batch handler's jobs, so a second one gets the rest of their batch.
    pub fn batch_to_fill<'a>(&self, jobs: &'a Jobs) -> Option<&'a Held> {
        jobs.prefetched.unfilled_batch().filter(|held| !self.filled.contains(&held.kind))
    }

    /// For a claim in the batch that carries `load`.
    pub fn size(&self, jobs: &Jobs, load: Load, sizer: &BatchSizer, bounds: Bounds, now: Instant) -> ClaimSize {
        let unsent = jobs.outbox.whole().without(load);
        let unstarted_bytes = jobs.prefetched.iter().map(|held| held.bytes).fold(0, usize::saturating_add);
        let bytes = bounds.memory.room_for_payloads(jobs).min(bounds.bytes.saturating_sub(unstarted_bytes));
        // A runner would only hold up jobs that another could start.
        let is_cramped = bounds.memory.isolate_allows.is_some() && !bounds.memory.has_room_for_steps(jobs);
        if unsent.effectful > 0 || bytes == 0 || is_cramped || jobs.unfinished().any(Held::is_suspect) {
            return ClaimSize::default();
        }
        let recently = now - sizer.horizon_ms();
        let (free, moving) = jobs.slots.free_and_moving_since(recently, bounds.needs_connections);
        let limited_ahead = sizer.limited_lookahead(moving);
        let ahead = if self.only_limited { limited_ahead } else { sizer.lookahead(moving) };
        let to_fill = self.batch_to_fill(jobs).filter(|_| bounds.has_backlog && free > 0);
        let slots = match to_fill {
            // The last claim met only this kind, so every free slot is likely to be for it.
            Some(_) if self.per_slot > 1 => free,
            Some(_) => 1,
            None => free.saturating_add(ahead.min(bounds.computable)),
        };
        let per_slot = to_fill.map_or(self.per_slot, |held| held.batch_size);
        let target = slots.saturating_mul(per_slot).min(most_in_hand(jobs, sizer).max(per_slot));
        let waiting = match to_fill {
            Some(first) => jobs.prefetched.iter().filter(|held| first.shares_batch_with(held)).count(),
            None => jobs.prefetched.iter().len().saturating_add(jobs.suspended.len()),
        };
        let affordable = bounds.handlers.saturating_mul(per_slot).min(bounds.jobs);
        let wanted = target.saturating_sub(unsent.plain).min(affordable).saturating_sub(waiting);
        let in_isolate = bounds.memory.room_in_isolate(jobs);
        let wanted = in_isolate.map_or(wanted, |bytes| wanted.min((bytes / RECORD_BYTES).max(per_slot)));
        // What a claim asks for is lost to the other runners until it is answered, so it asks for no more than it expects.
        let expected_bytes = self.job_bytes.saturating_mul(wanted);
        let bytes =
            in_isolate.map_or(bytes, |room| bytes.min(room).min(expected_bytes.saturating_mul(2).max(FEWEST_BYTES)));

        // A limited queue's allowance is spent by the claim, so its jobs are claimed only if they will start at once.
        let just_seated =
            jobs.slots.iter().filter(|seated| seated.seated_at >= recently).flat_map(|seated| &seated.jobs);
        let limited = just_seated.chain(jobs.prefetched.iter()).filter(|held| held.job.extras.limited).count();
        let for_slots = moving.saturating_mul(per_slot);
        let limited_ahead = limited_ahead.saturating_mul(per_slot).saturating_sub(limited.saturating_sub(for_slots));
        ClaimSize {
            jobs: wanted,
            bytes,
            expects_to_fit: expected_bytes <= bytes,
            limited_for_slots: for_slots.saturating_sub(limited),
            limited_ahead: limited_ahead.min(wanted),
            ahead_ms: sizer.horizon_ms(),
            per_slot,
            purpose: to_fill.map_or(Purpose::Usual, |held| Purpose::Fills(held.kind)),
            is_urgent: wanted > 0 && (waiting <= target / 2 || to_fill.is_some()),
            lacks_memory: bytes == 0,
        }
    }
}

/// The most jobs that may be waiting for a slot.
fn most_in_hand(jobs: &Jobs, sizer: &BatchSizer) -> usize {
    let most = sizer.most_claimed().min(jobs.outbox.bisection.window.max(FEWEST_WHILE_SEARCHING));
    if jobs.suspended.len() > 0 { most.min(MOST_SUSPENDED) } else { most }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        engine::Timetable,
        model::{Settings, Source, at},
    };

    const NO_BOUNDS: Bounds = Bounds {
        handlers: usize::MAX,
        computable: usize::MAX,
        jobs: usize::MAX,
        bytes: usize::MAX,
        memory: Memory { runs: 1, isolate_allows: None },
        has_backlog: true,
        needs_connections: false,
    };

    /// For five free slots, after `finished` jobs that each took `job_ms`.
    fn size(finished: usize, job_ms: u64, bounds: Bounds) -> ClaimSize {
        let jobs = Jobs::new(&Settings::read(|_| None).unwrap(), Timetable::new(Source::Cron, at(0), 55_000, at(0)), 0);
        let mut sizer = BatchSizer::new();
        (0..finished).for_each(|_| sizer.slot_was_held(job_ms, true, false));
        Forecast::new().size(&jobs, Load::default(), &sizer, bounds, at(1000))
    }

    #[test]
    fn a_claim_is_for_the_free_slots_and_what_they_will_get_through_soon() {
        let asked =
            [(0, 0), (5, 0), (1000, 0), (1000, 50), (1000, 2000)].map(|(jobs, ms)| size(jobs, ms, NO_BOUNDS).jobs);
        assert_eq!(asked, [5, 165, 5000, 35, 5]);
    }

    #[test]
    fn a_claim_is_for_no_more_than_the_budget_and_the_cpu_allow() {
        let bounds = [
            Bounds { handlers: 3, ..NO_BOUNDS },
            Bounds { computable: 30, ..NO_BOUNDS },
            Bounds { bytes: 0, ..NO_BOUNDS },
        ];
        assert_eq!(bounds.map(|bounds| size(1000, 0, bounds).jobs), [3, 35, 0]);
    }

    #[test]
    fn a_runner_waits_while_the_others_in_its_isolate_hold_its_memory() {
        let bounds = |bytes| Bounds { memory: Memory { runs: 1, isolate_allows: Some(bytes) }, ..NO_BOUNDS };
        assert_eq!([1_000_000, 2_000_000].map(|bytes| size(0, 0, bounds(bytes)).lacks_memory), [true, false]);
    }
}
