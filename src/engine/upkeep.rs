//! A run's work besides jobs: admitting, pruning and firing schedules, a slice at a time.
//!
//! Under a daily allowance, a flood of waiting jobs is admitted only a little ahead of the jobs that start. A search
//! reads on through it for jobs that should not wait.

use super::{
    Setup,
    scheduler::{Grant, Mode, Slices},
    schedules::{ScheduleRows, ScheduleWork, Schedules},
};
use crate::{
    model::Instant,
    store::{
        Batch, prune,
        schedule::Declaration,
        steps, undos,
        upkeep::{self, RemainingWork, Slice},
    },
};

/// A fresh poll admits this many waiting jobs, and any batch this many edits, whatever the allowance says.
const FEWEST_ADMISSIONS: usize = 3;
const FEWEST_EDITS: usize = 10;
/// How many waiting jobs one search reads, and how many searches a run makes at most.
const SEARCH_WINDOW: usize = 10_000;
const SEARCHES: u32 = 8;

/// The upkeep of one batch.
#[derive(Clone, Copy, Default)]
pub struct UpkeepWork {
    /// What is done once for each tick.
    pub opens_tick: bool,
    /// It is the run's first poll for jobs, or one that was asked for.
    is_fresh_poll: bool,
    pub admits: bool,
    /// It only reads whether there is anything to admit or to claim. Most ticks find nothing, and those statements are long.
    pub only_peeks: bool,
    pub uses_directory: bool,
    searches: bool,
    breaks_circles: bool,
    /// How many rows each statement of pruning may delete. It is 0 if there is none.
    pruning_rows: usize,
    pub schedules: ScheduleWork,
}

impl UpkeepWork {
    /// Whether it is reason enough for a batch.
    pub fn any(&self) -> bool {
        self.opens_tick || self.admits || self.breaks_circles || self.pruning_rows > 0 || self.schedules.fires
    }

    /// A fresh poll admits jobs whether or not there are any.
    pub fn is_more_than_a_poll(&self) -> bool {
        self.admits && !self.is_fresh_poll
            || self.searches
            || self.breaks_circles
            || self.pruning_rows > 0
            || self.schedules.fires
    }
}

/// The jobs that a batch ends, for which others may be waiting.
#[derive(Clone, Copy, Default)]
pub struct EndedLinks {
    /// How many are in a line or a group, or have gained a blocker themselves.
    pub jobs: usize,
    /// One is another job's child, or may be waiting for its own undos.
    pub concern_steps: bool,
}

/// How far the run has got with the last tick that asked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tick {
    NoneOwed,
    Asked {
        at: Instant,
    },
    Opening,
    /// Its first batch has only peeked, and found jobs.
    Peeked,
}

pub struct Upkeep {
    pub schedules: Schedules,
    /// From the last batch that was applied, once the run has polled.
    remaining: Option<RemainingWork>,
    tick: Tick,
    /// When the last tick that this run has taken up asked.
    ticked_at: Option<Instant>,
    slices: Slices,
    daily_writes: Option<u64>,
    slices_left: u32,
    searches_left: u32,
    /// Each tick searches once for circles of waits.
    owes_circles: bool,
    /// The last batch that admitted was a fresh poll. Events and undos that it found get a batch however few writes are left.
    has_just_polled: bool,
    /// Once it has met many lanes, the run keeps to the directory.
    uses_directory: bool,
    /// Jobs that the last batch admitted from a flood, and the jobs started by then, which `d1q_totals` has heard of.
    unreported_admissions: u64,
    reported_starts: u64,
}

impl Upkeep {
    pub fn new(setup: &Setup) -> Self {
        let (slices, daily_writes) = (setup.limits.slices(), setup.settings.daily_writes);
        Self {
            schedules: Schedules::new(slices),
            slices,
            daily_writes,
            remaining: None,
            tick: Tick::NoneOwed,
            ticked_at: None,
            slices_left: slices.upkeep_slices,
            searches_left: if daily_writes.is_some() { SEARCHES } else { 0 },
            owes_circles: false,
            has_just_polled: false,
            uses_directory: false,
            unreported_admissions: 0,
            reported_starts: 0,
        }
    }

    pub fn expect_tick(&mut self, now: Instant) {
        if self.tick == Tick::NoneOwed {
            self.tick = Tick::Asked { at: now };
        }
    }

    /// Takes up a tick that has asked. No batch may be in flight, since its reply would be read as the tick's.
    pub fn take_up_tick(&mut self, declaration: Option<&Declaration>, grant: &Grant) {
        if let (Tick::Asked { at }, true) = (self.tick, grant.allows_upkeep) {
            (self.tick, self.ticked_at) = (Tick::Opening, Some(at));
            // A runner's run serves many ticks, and each brings its own slices.
            (self.slices_left, self.owes_circles) = (self.slices.upkeep_slices, true);
            self.schedules.begin_tick(declaration.cloned(), self.slices);
        }
    }

    pub fn owes_tick(&self) -> bool {
        self.tick != Tick::NoneOwed
    }

    pub fn ticked_at(&self) -> Option<Instant> {
        self.ticked_at
    }

    /// Whether the run has yet to make its first poll.
    pub fn is_first(&self) -> bool {
        self.remaining.is_none()
    }

    /// Whether the run has not been asked to do anything but poll for jobs.
    pub fn only_polls(&self) -> bool {
        self.tick == Tick::NoneOwed
    }

    /// What is waiting and has been granted. The batch `polls` if a runner was asked to.
    pub fn work(&self, grant: &Grant, polls: bool) -> UpkeepWork {
        let (is_open, opens_tick) = (grant.allows_upkeep, matches!(self.tick, Tick::Opening | Tick::Peeked));
        let schedules = self.schedules.work(is_open, grant.mode != Mode::Closing);
        let Some(remaining) = &self.remaining else {
            let only_peeks = self.tick == Tick::Opening;
            return UpkeepWork { opens_tick, is_fresh_poll: true, admits: true, only_peeks, schedules, ..self.none() };
        };
        let has_slice = is_open && self.slices_left > 0;
        let searches = is_open && self.searches_left > 0 && remaining.unsearched;
        let prunes = has_slice && self.ticked_at.is_some() && remaining.expired;
        UpkeepWork {
            opens_tick: is_open && opens_tick,
            is_fresh_poll: polls,
            admits: polls || searches || has_slice && self.has_jobs_to_admit(grant.starts),
            searches,
            breaks_circles: is_open && self.owes_circles && remaining.may_have_circles,
            pruning_rows: if prunes { grant.pruning_rows } else { 0 },
            schedules,
            ..self.none()
        }
    }

    /// For a batch that takes on no new work.
    pub fn none(&self) -> UpkeepWork {
        UpkeepWork { uses_directory: self.uses_directory, ..UpkeepWork::default() }
    }

    /// Whether jobs have come due or been edited, and the day's allowance would let them be admitted.
    pub fn has_jobs_to_admit(&self, starts: u64) -> bool {
        let Some(remaining) = &self.remaining else { return false };
        let may_admit =
            remaining.admissions_left.saturating_add_signed(self.admitted_ahead(starts).saturating_neg()) > 0;
        let may_edit = remaining.spare_writes > 0 || starts > 0 || self.has_just_polled && remaining.writes_left > 0;
        remaining.unadmitted && may_admit || (remaining.changed || remaining.unnoticed) && may_edit
    }

    /// Counts `work` against the run's slices. Admitting that a job's end calls for is not among them.
    pub fn begin(&mut self, work: UpkeepWork) {
        let is_slice = (work.admits || work.pruning_rows > 0) && !work.searches && !work.only_peeks;
        self.slices_left = self.slices_left.saturating_sub(is_slice.into());
        self.searches_left = self.searches_left.saturating_sub(work.searches.into());
    }

    /// Jobs admitted from a flood less jobs started, since the totals last heard.
    pub fn admitted_ahead(&self, starts: u64) -> i64 {
        let started = starts.saturating_sub(self.reported_starts);
        (self.unreported_admissions as i64).saturating_sub_unsigned(started)
    }

    pub fn add_to(&self, batch: &mut Batch, work: UpkeepWork, ended: EndedLinks, setup: &Setup) -> ScheduleRows {
        let keep_ms = setup.settings.keep_ms;
        let (rows, allowance) = (self.slices.upkeep_rows, setup.allowance());
        if work.opens_tick && self.tick != Tick::Peeked {
            batch.extend(upkeep::drop_orphans());
            batch.extend([prune::old_runs(rows), prune::old_periods(rows)]);
        }
        let schedule_rows = self.schedules.add_to(batch, work.schedules, allowance.daily_writes, setup);
        if work.searches {
            batch.push(upkeep::find_overtakers(SEARCH_WINDOW, self.search_rows()));
        }
        batch.extend(work.breaks_circles.then(steps::break_circles));
        if work.admits && !work.only_peeks {
            let fewest = if work.is_fresh_poll { FEWEST_ADMISSIONS } else { 0 };
            let fewest_edits = FEWEST_EDITS.saturating_add(ended.jobs);
            let slice = Slice { rows, fewest, fewest_edits, has_searched: work.searches };
            // Most batches have no use for these statements, and D1 would still parse them.
            if ended.concern_steps
                || self.remaining.as_ref().is_some_and(|remaining| remaining.changed || remaining.unnoticed)
            {
                batch.extend(steps::wake(slice, allowance));
                batch.extend(undos::enqueue_due(slice, allowance));
            }
            batch.extend(upkeep::admit(slice, allowance));
        }
        if let rows @ 1.. = work.pruning_rows {
            batch.push(prune::pass_followed(rows, keep_ms));
            batch.extend(prune::delete_expired(rows, keep_ms));
            batch.extend(prune::pass_the_rest(rows, keep_ms));
        }
        schedule_rows
    }

    /// Takes in what a batch with `work` has left. Gives whether it had no claim that could get the jobs which are
    /// there, because it only peeked, or because it did not know that they need the directory.
    pub fn has_missed_jobs(&mut self, work: UpkeepWork, remaining: &RemainingWork) -> bool {
        self.uses_directory |= remaining.has_many_lanes;
        let has_missed = work.only_peeks && !remaining.is_idle() || self.uses_directory && !work.uses_directory;
        if has_missed && work.only_peeks {
            self.tick = Tick::Peeked;
        }
        has_missed
    }

    /// A batch with `work` has committed. It was sent when `starts` jobs had started.
    pub fn committed(&mut self, work: UpkeepWork, starts: u64, remaining: RemainingWork) {
        if work.opens_tick {
            self.tick = Tick::NoneOwed;
        }
        self.has_just_polled = if work.admits { work.is_fresh_poll } else { self.has_just_polled };
        self.owes_circles &= !work.breaks_circles;
        // A search that found all that it may has met a second flood, which must not be admitted any faster.
        if work.searches && remaining.overtakers >= Some(self.search_rows()) {
            self.searches_left = 0;
        }
        // A slice that leaves nothing waiting was no flood, and costs nothing.
        let was_flood = work.admits && remaining.unadmitted && self.daily_writes.is_some();
        let slice = remaining.admissions_left.min(self.slices.upkeep_rows as u64);
        (self.unreported_admissions, self.reported_starts) = (if was_flood { slice } else { 0 }, starts);
        self.remaining = Some(remaining);
    }

    /// How many jobs one search may find: about as many as a tick can run under the allowance.
    fn search_rows(&self) -> usize {
        let has_spare_writes = self.remaining.as_ref().is_some_and(|remaining| remaining.spare_writes > 0);
        let rows = self.daily_writes.filter(|_| has_spare_writes).map_or(0, |daily_writes| daily_writes / 1000);
        rows.min(self.slices.upkeep_rows as u64).max(10) as usize
    }
}
