use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    pin::Pin,
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    task::{Context, Poll, Waker},
};

/// 2027-01-15T08:00:00Z.
pub const START_MS: u64 = 1_800_000_000_000;

pub const MINUTE_MS: u64 = 60_000;
pub const HOUR_MS: u64 = 60 * MINUTE_MS;
pub const DAY_MS: u64 = 24 * HOUR_MS;

/// When a timer rings, then its place among those set for that moment.
type TimerKey = (u64, u64);

/// Virtual time. It moves only when the executor has nothing left to poll.
pub struct Clock {
    /// Atomic because SQLite's functions must be `Send`.
    now: Arc<AtomicU64>,
    timers: RefCell<BTreeMap<TimerKey, Waker>>,
    timers_set: Cell<u64>,
}

impl Clock {
    pub fn new(now: Arc<AtomicU64>) -> Rc<Self> {
        now.store(START_MS, Relaxed);
        Rc::new(Self { now, timers: RefCell::default(), timers_set: Cell::default() })
    }

    pub fn now(&self) -> u64 {
        self.now.load(Relaxed)
    }

    pub fn sleep(self: &Rc<Self>, ms: u64) -> Sleep {
        let place = self.timers_set.replace(self.timers_set.get() + 1);
        Sleep { clock: self.clone(), key: (self.now().saturating_add(ms), place) }
    }

    /// Jumps to the first timer that is set for `limit` or sooner and rings it. Says whether there was one.
    pub(super) fn ring_next(&self, limit: u64) -> bool {
        let mut timers = self.timers.borrow_mut();
        let Some(timer) = timers.first_entry().filter(|timer| timer.key().0 <= limit) else { return false };
        self.jump_to(timer.key().0);
        timer.remove().wake();
        true
    }

    pub fn jump_to(&self, moment: u64) {
        self.now.fetch_max(moment, Relaxed);
    }
}

pub struct Sleep {
    clock: Rc<Clock>,
    key: TimerKey,
}

impl Future for Sleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<()> {
        if self.clock.now() >= self.key.0 {
            return Poll::Ready(());
        }
        self.clock.timers.borrow_mut().insert(self.key, context.waker().clone());
        Poll::Pending
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        self.clock.timers.borrow_mut().remove(&self.key);
    }
}
