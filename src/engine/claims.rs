//! When a run claims, and how much of what.

use super::{
    Setup,
    budget::Budget,
    jobs::{Expected, Held, Jobs, Load, RECORD_BYTES},
};
use crate::{
    model::{Claimed, Kind, Source},
    store::claim::{Ask, ByName, Granted},
};

/// A claim can go over its bytes by one job, whose payload, checkpoint and `meta` may be this large.
const LARGEST_JOB_BYTES: usize = 1_105_000;
/// What a runner asks for before it knows the size of its jobs.
const FEWEST_BYTES: usize = 64_000;
/// Batches of steps can follow each other without a pause, so they carry a claim that is not due only this often.
const BETWEEN_STEPS_MS: u64 = 1000;

/// How much more a run can take on.
#[derive(Clone, Copy, Default)]
pub struct ClaimCapacity {
    pub jobs: usize,
    pub bytes: usize,
    /// Whether so many jobs like the last ones would fit in those bytes.
    expects_to_fit: bool,
    /// How many of its jobs may come from limited queues: for slots, and ahead of them.
    limited_for_slots: usize,
    limited_ahead: usize,
    /// How long after the claim is sent those that are ahead may start.
    ahead_ms: u64,
    /// How many of its jobs a slot is expected to take.
    per_slot: usize,
    /// Whether the slots will run short if the claim waits for another reason to send.
    pub is_urgent: bool,
    /// The claim is only for this kind, to fill a batch.
    pub fills: Option<usize>,
    /// Other runners in the isolate hold so much that the claim has to wait.
    pub lacks_memory: bool,
}

pub struct Claims {
    /// By the kind's place in the run's list: whether this run may still start its jobs.
    startable: Vec<bool>,
    /// When to ask for jobs, short of asking in a batch that is sent anyway. `None` once there seem to be no more.
    look_at: Option<u64>,
    /// When the last claim was answered.
    granted_at: u64,
    /// Whether the last claim got all that it asked for, or jobs have been given back since.
    left_jobs: bool,
    /// How many kinds the last claim asked for. It says nothing of those that had to wait.
    kinds_asked: usize,
    /// The queue whose turn came last.
    last_queue: Option<String>,
    /// Whether the last jobs claimed were all from limited queues, which are claimed less far ahead.
    only_limited: bool,
    /// The mean size of those jobs.
    job_bytes: usize,
    /// How many jobs a slot takes, if the last claim got only jobs of one batch handler. Otherwise it is 1.
    per_slot: usize,
    /// The kinds whose batches have had a claim of their own since the last claim for all kinds.
    filled: Vec<usize>,
}

impl Claims {
    pub fn new(kinds: &[Kind], source: Source) -> Self {
        let startable = kinds.iter().map(|kind| kind.wakes || source != Source::Wake).collect();
        Self {
            startable,
            look_at: Some(0),
            granted_at: 0,
            left_jobs: false,
            kinds_asked: 0,
            last_queue: None,
            only_limited: false,
            job_bytes: 0,
            per_slot: 1,
            filled: Vec::new(),
        }
    }

    /// When to look for jobs, now that a claim could ask for so many `kinds`.
    pub fn look_at(&self, kinds: usize) -> Option<u64> {
        if kinds > self.kinds_asked { Some(0) } else { self.look_at }
    }

    pub fn has_just_looked(&self, now: u64) -> bool {
        now < self.granted_at.saturating_add(BETWEEN_STEPS_MS)
    }

    pub fn last_queue(&self) -> Option<&str> {
        self.last_queue.as_deref()
    }

    /// Something has happened that may have made jobs startable.
    pub fn look_now(&mut self) {
        self.look_at = Some(0);
    }

    pub fn jobs_went_back(&mut self) {
        self.left_jobs = true;
    }

    pub fn give_up_kind(&mut self, kind: usize) {
        if let Some(startable) = self.startable.get_mut(kind) {
            *startable = false;
        }
    }

    /// What another claim is likely to bring soon.
    pub fn expected(&self, jobs: &Jobs, budget: &Budget, now: u64) -> Expected {
        let more = self.left_jobs && budget.allows_new_work_before(budget.time.claims_until, now);
        Expected { jobs: more, batch_of: self.to_fill(jobs).filter(|_| more).map(|held| held.cost.kind) }
    }

    /// A claim cannot know that it will meet a batch handler's jobs, so a second one gets the rest of their batch.
    fn to_fill<'a>(&self, jobs: &'a Jobs) -> Option<&'a Held> {
        jobs.prefetched.unfilled_batch().filter(|held| self.left_jobs && !self.filled.contains(&held.cost.kind))
    }

    /// Whether there seem to be more jobs that a new budget could start.
    pub fn has_backlog(&self) -> bool {
        self.left_jobs || self.has_given_up_a_kind()
    }

    pub fn has_given_up_a_kind(&self) -> bool {
        self.startable.contains(&false)
    }

    pub fn left_jobs(&self) -> bool {
        self.left_jobs
    }

    /// Whether a claim is owed that the run has not been able to make.
    pub fn wanted_to_look(&self, now: u64) -> bool {
        self.look_at.is_some_and(|moment| moment <= now)
    }

    /// The kinds that a claim should look for now.
    pub fn kinds<'a>(
        &'a self,
        setup: &'a Setup,
        jobs: &Jobs,
        budget: &'a Budget,
        now: u64,
    ) -> impl Iterator<Item = &'a Kind> {
        let is_stuck = jobs.slots.connections_stuck_since(jobs.pace.lately(now));
        let kinds = setup.kinds.iter().zip(&self.startable).enumerate();
        kinds
            .filter(move |(place, (kind, startable))| {
                **startable && !(is_stuck && kind.fetches > 0) && !budget.writes.must_wait(*place)
            })
            .map(|(_, (kind, _))| kind)
    }

    /// The capacity for a claim in the batch that carries `load`.
    pub fn capacity(&self, jobs: &Jobs, budget: &Budget, load: Load, now: u64) -> ClaimCapacity {
        let unsent = jobs.outbox.whole().without(load);
        let bytes = room_in_bytes(jobs, budget);
        if unsent.effectful > 0 || bytes == 0 || jobs.unfinished().any(Held::is_suspect) {
            return ClaimCapacity::default();
        }
        let lately = jobs.pace.lately(now);
        let (free, moving) = jobs.slots.free_and_moving_since(lately);
        let limited_ahead = jobs.pace.limited_lookahead(moving);
        let ahead = if self.only_limited { limited_ahead } else { jobs.pace.lookahead(moving) };
        let ahead = if load.effectful > 0 { ahead.min(jobs.pace.batch_effects()) } else { ahead };
        let to_fill = self.to_fill(jobs).filter(|_| free > 0);
        let per_slot = to_fill.map_or(self.per_slot, |held| held.batch_size);
        let slots = match to_fill {
            // The last claim met only this kind, so every free slot is likely to be for it.
            Some(held) if self.per_slot > 1 && held.needs_connection() => {
                jobs.slots.free_connections().clamp(1, free.max(1))
            }
            Some(_) if self.per_slot > 1 => free,
            Some(_) => 1,
            None => free.saturating_add(ahead),
        };
        let target = slots.saturating_mul(per_slot).min(jobs.pace.batch_jobs().max(per_slot));
        let waiting =
            jobs.prefetched.iter().filter(|held| to_fill.is_none_or(|first| first.shares_batch_with(held))).count();
        let wanted =
            target.saturating_sub(waiting).saturating_sub(unsent.plain).min(budget.jobs_affordable(waiting, per_slot));
        let in_isolate = room_in_isolate(jobs);
        let wanted = in_isolate.map_or(wanted, |bytes| wanted.min((bytes / RECORD_BYTES).max(per_slot)));

        // A limited queue's allowance is spent by the claim, so its jobs are claimed only if they will start at once.
        let just_seated = jobs.slots.iter().filter(|slot| slot.taken_at >= lately).flat_map(|slot| &slot.jobs);
        let limited = just_seated.chain(jobs.prefetched.iter()).filter(|held| held.job.extras.limited).count();
        let for_slots = moving.saturating_mul(per_slot);
        let is_urgent = wanted > 0 && (waiting <= target / 2 || to_fill.is_some());
        let bytes = in_isolate.map_or(bytes, |room| bytes.min(room).min(self.expected_bytes(wanted)));
        ClaimCapacity {
            jobs: wanted,
            bytes,
            expects_to_fit: self.job_bytes.saturating_mul(wanted) <= bytes,
            limited_for_slots: for_slots.saturating_sub(limited),
            limited_ahead: limited_ahead
                .saturating_mul(per_slot)
                .saturating_sub(limited.saturating_sub(for_slots))
                .min(wanted),
            ahead_ms: jobs.pace.horizon_ms(),
            per_slot,
            fills: to_fill.map(|held| held.cost.kind),
            is_urgent,
            lacks_memory: bytes == 0,
        }
    }

    /// What a claim asks for is lost to the other runners until it is answered, so it asks for no more than it expects.
    fn expected_bytes(&self, wanted: usize) -> usize {
        self.job_bytes.saturating_mul(wanted).saturating_mul(2).max(FEWEST_BYTES)
    }

    /// Takes in a claim that filled a batch of `kind`.
    pub fn filled(&mut self, kind: usize) {
        self.filled.push(kind);
    }

    /// The last claim's `jobs` are of `kinds`.
    pub fn expect_more_like(&mut self, jobs: &[Claimed], kinds: &[(usize, &Kind)]) {
        if let (Some((first, kind)), Some(last)) = (kinds.first(), jobs.last()) {
            self.last_queue = Some(last.queue.to_string());
            self.only_limited = jobs.iter().all(|job| job.extras.limited);
            let are_alike = kinds.iter().all(|(place, _)| place == first);
            let are_batched = are_alike && !jobs.iter().any(|job| job.extras.joins_no_batch());
            self.per_slot = if are_batched { kind.batch_size } else { 1 };
        }
    }

    /// Takes in a claim that `asked` for jobs of so many `kinds`. If it got less, the next look is at `poll_at`.
    pub fn granted(&mut self, granted: &Granted, asked: ClaimCapacity, kinds: usize, poll_at: Option<u64>, now: u64) {
        (self.kinds_asked, self.granted_at) = (kinds, now);
        self.filled.clear();
        let bytes = granted.jobs.iter().map(|job| job.bytes()).fold(0, usize::saturating_add);
        self.left_jobs = granted.jobs.len() >= asked.jobs || bytes >= asked.bytes;
        self.job_bytes = bytes.checked_div(granted.jobs.len()).unwrap_or(self.job_bytes);
        self.look_at = if self.left_jobs { Some(0) } else { poll_at };
    }
}

impl ClaimCapacity {
    /// The most that a claim of this capacity can add to what the run holds.
    pub fn most_bytes(self) -> usize {
        self.bytes.saturating_add(LARGEST_JOB_BYTES).saturating_add(self.jobs.saturating_mul(RECORD_BYTES))
    }

    /// For each job that it got, in their order, the moment from which its queue's limit no longer lets it start.
    pub fn start_deadlines(self, jobs: &[Claimed], sent_at: u64) -> Vec<u64> {
        let mut limited = 0_usize;
        let deadline = |job: &Claimed| {
            limited = limited.saturating_add(job.extras.limited.into());
            let is_ahead = job.extras.limited && limited > self.limited_for_slots;
            if is_ahead { sent_at.saturating_add(self.ahead_ms) } else { u64::MAX }
        };
        jobs.iter().map(deadline).collect()
    }

    /// The claim that fills this capacity, as far as the jobs in hand and the time decide it.
    pub fn ask(self, kinds: &[&Kind], jobs: &Jobs, budget: &Budget, now: u64) -> Ask<'static> {
        let (slots_held, slow_queues) =
            if budget.jobs_started() > 0 { self.turns(jobs, now) } else { Default::default() };
        let time_left_ms = budget.time.short_time_left(now);
        let timeouts =
            kinds.iter().filter(|kind| !kind.database_only).map(|kind| (kind.name.as_str(), kind.timeout_ms));
        Ask {
            kinds: kinds.iter().map(|kind| kind.name.clone()).collect(),
            jobs: self.jobs,
            bytes: self.bytes,
            expects_to_fit: self.expects_to_fit,
            limited_jobs: self.limited_for_slots.saturating_add(self.limited_ahead),
            limited_ahead: self.limited_ahead,
            ahead_ms: self.ahead_ms,
            slots_held,
            slow_queues,
            time_left_ms,
            timeouts: time_left_ms.map(|_| timeouts.collect()).unwrap_or_default(),
            daily_writes: budget.writes.allowance().daily_writes,
            ..Ask::default()
        }
    }

    /// The slots that each queue holds, and the most to take from each that is slow.
    #[inline(never)]
    fn turns(self, jobs: &Jobs, now: u64) -> (ByName, ByName) {
        let name = |queue| jobs.fairness.name(queue);
        let waiting_in = |queue| jobs.prefetched.iter().filter(|held| held.queue == queue).count();
        let room_for =
            |queue| jobs.slots.free().max(1).saturating_mul(self.per_slot).saturating_sub(waiting_in(queue)) as u64;
        let slots_held = jobs.slots.iter().map(|slot| (name(slot.queue), jobs.fairness.slots(slot.queue) as u64));
        let slow = jobs.fairness.slow_queues(now).map(|queue| (name(queue), room_for(queue)));
        (slots_held.collect(), slow.collect())
    }
}

fn room_in_bytes(jobs: &Jobs, budget: &Budget) -> usize {
    let unstarted = jobs.prefetched.iter().map(|held| held.cost.bytes).fold(0, usize::saturating_add);
    let held = jobs.slots.jobs().map(|held| held.cost.bytes).fold(unstarted, usize::saturating_add);
    jobs.most_bytes.saturating_sub(held).min(budget.bytes_affordable(unstarted))
}

/// For a runner, what it and the others in its isolate leave for a claim.
fn room_in_isolate(jobs: &Jobs) -> Option<usize> {
    Some(jobs.isolate_allows?.saturating_sub(jobs.held_bytes()).saturating_sub(LARGEST_JOB_BYTES))
}
