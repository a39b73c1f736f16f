//! A cron run's work on schedules. One batch reads a slice of them, and the next fires it and reads another.

use std::collections::VecDeque;

use super::{Action, Notice, Setup, scheduler::Slices};
use crate::{
    db::Reply,
    model::{AlertedSchedule, Calendar, Error},
    store::{
        Batch, Rows,
        schedule::{self, Declaration, Firing, Rejected, Rejection, Taken, Waking},
    },
};

/// A job with its two index entries, and the schedule with its one.
const WRITES_PER_ROW: usize = 5;
/// To claim and settle the job that a row makes. `waking.sql` counts on the sum of the two.
const WRITES_PER_JOB: usize = 5;

pub struct Schedules {
    /// Until the first batch has committed.
    declaration: Option<Declaration>,
    signature: Option<String>,
    has_read: bool,
    slice_rows: usize,
    slices_left: u32,
    /// The jobs of the slices read so far.
    jobs: usize,
    firings: Vec<Firing>,
    rejections: Vec<Rejection>,
}

/// What one batch does about schedules.
#[derive(Clone, Copy, Default)]
pub struct ScheduleWork {
    pub fires: bool,
    reads: bool,
}

/// The handles to what one batch reads of schedules.
#[derive(Default)]
pub struct ScheduleRows {
    taken: Option<Rows<Taken>>,
    waking: Option<Rows<Waking>>,
    rejected: Option<Rows<Rejected>>,
}

impl ScheduleRows {
    /// Adds one for each schedule that the batch rejected, and each declared name whose row belongs to someone else.
    pub fn add_notices(&self, reply: &Reply, actions: &mut VecDeque<Action>) -> Result<(), Error> {
        if self.rejected.is_none() && self.taken.is_none() { Ok(()) } else { self.read_notices(reply, actions) }
    }

    #[inline(never)]
    fn read_notices(&self, reply: &Reply, actions: &mut VecDeque<Action>) -> Result<(), Error> {
        let rejected = self.rejected.as_ref().map_or(Ok(Vec::new()), |rows| rows.all(reply))?;
        let rejected = rejected.into_iter().map(|Rejected { name, error }| Notice::ScheduleRejected { name, error });
        let taken = self.taken.as_ref().map_or(Ok(Vec::new()), |rows| rows.all(reply))?;
        let taken = taken.into_iter().map(|Taken { name }| Notice::ScheduleTaken { name });
        actions.extend(rejected.chain(taken).map(Action::Log));
        Ok(())
    }
}

impl Schedules {
    pub fn new(slices: Slices) -> Self {
        Self {
            signature: None,
            declaration: None,
            has_read: false,
            slice_rows: slices.schedule_rows,
            slices_left: 0,
            jobs: 0,
            firings: Vec::new(),
            rejections: Vec::new(),
        }
    }

    /// A tick has come, and they are to be declared and read.
    pub fn begin_tick(&mut self, declaration: Option<Declaration>, slices: Slices) {
        self.signature = declaration.as_ref().map(|all| all.signature.clone());
        (self.declaration, self.has_read, self.slices_left) = (declaration, false, slices.schedule_slices);
    }

    /// A slice that has been read is fired even once the run has stopped claiming, if it has calls to spare.
    pub fn work(&self, is_open: bool, has_calls: bool) -> ScheduleWork {
        let fires = has_calls && self.estimated_writes() > 0;
        ScheduleWork { fires, reads: is_open && self.slices_left > 0 && (fires || !self.has_read) }
    }

    /// Of firing the slice in hand.
    pub fn estimated_writes(&self) -> usize {
        self.firings.len().saturating_add(self.rejections.len()).saturating_mul(WRITES_PER_ROW)
    }

    pub fn add_to(&self, batch: &mut Batch, work: ScheduleWork, daily_writes: u64, setup: &Setup) -> ScheduleRows {
        if let Some(all) = &self.declaration {
            all.declare(batch, daily_writes);
        }
        if work.reads && !self.has_read {
            batch.push(schedule::drop_undeclared(self.signature.as_deref()));
        }
        let rejected = if work.fires { self.fire(batch, setup) } else { None };
        // The day's total does not yet hold what this batch writes.
        let allowance = daily_writes.saturating_sub(self.estimated_writes() as u64);
        let taken = self.declaration.as_ref().map(|all| all.taken(batch, allowance));
        // Firing must leave enough to run what it has fired.
        let unpromised = allowance.saturating_sub(self.jobs.saturating_mul(WRITES_PER_JOB) as u64);
        let waking = work.reads.then(|| {
            let signature = self.signature.as_deref();
            batch.push(schedule::normalise_next_at(unpromised, self.slice_rows, signature));
            batch.read_repeatable(schedule::waking(unpromised, self.slice_rows, signature))
        });
        ScheduleRows { taken, waking, rejected }
    }

    #[inline(never)]
    fn fire(&self, batch: &mut Batch, setup: &Setup) -> Option<Rows<Rejected>> {
        batch.extend(schedule::fire(&self.firings, &setup.defaults));
        let bad = self.rejections.iter().map(|bad| AlertedSchedule::new(&bad.name, &bad.error));
        schedule::reject(batch, &self.rejections, &setup.alerts.about_schedules(&setup.id, bad))
    }

    pub fn committed(&mut self, work: ScheduleWork, rows: &ScheduleRows, reply: &Reply) -> Result<(), Error> {
        self.declaration = None;
        if work.fires {
            (self.firings, self.rejections) = Default::default();
        }
        if let Some(rows) = &rows.waking {
            (self.has_read, self.slices_left) = (true, self.slices_left.saturating_sub(1));
            rows.all(reply)?.into_iter().for_each(|waking| self.plan(waking));
            self.jobs = self.jobs.saturating_add(self.firings.iter().filter(|firing| firing.slot.is_some()).count());
        }
        Ok(())
    }

    #[inline(never)]
    fn plan(&mut self, waking: Waking) {
        match slot_and_next(&waking) {
            Ok((slot, next_at)) => self.firings.push(Firing { row: waking.row, slot, next_at }),
            Err(error) => {
                let Waking { row, name, next_at_hex, .. } = waking;
                self.rejections.push(Rejection { row, name, next_at_hex, error });
            }
        }
    }
}

/// The latest slot that is owed a job, if any is, and the new `next_at`.
fn slot_and_next(waking: &Waking) -> Result<(Option<i64>, i64), String> {
    if let Some(defect) = &waking.defect {
        return Err(defect.clone());
    }
    let calendar = Calendar::new(&waking.cron, &waking.timezone, waking.now)?;
    let next = calendar.next()?;
    Ok(match waking.next_at {
        Some(given) if given > waking.now => (None, given),
        Some(due) => (calendar.latest().max(Some(due)), next),
        None => (calendar.latest().filter(|slot| *slot > waking.since), next),
    })
}
