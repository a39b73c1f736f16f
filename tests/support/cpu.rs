use std::{cell::Cell, rc::Rc};

use super::Clock;

/// One invocation's processor. As on Cloudflare, its clock stands still while it computes.
pub struct Cpu {
    clock: Rc<Clock>,
    used_ms: Cell<u64>,
    /// How far its clock is behind the world's.
    lag_ms: Cell<u64>,
}

impl Cpu {
    pub(super) fn new(clock: Rc<Clock>) -> Rc<Self> {
        Rc::new(Self { clock, used_ms: 0.into(), lag_ms: 0.into() })
    }

    pub fn used_ms(&self) -> u64 {
        self.used_ms.get()
    }

    pub(super) fn now(&self) -> u64 {
        self.clock.now() - self.lag_ms.get()
    }

    /// The world has one thread, so everything else waits meanwhile, as in one isolate.
    pub(super) fn compute(&self, ms: u64) {
        self.clock.jump_to(self.clock.now() + ms);
        self.used_ms.update(|used| used + ms);
        self.lag_ms.update(|lag| lag + ms);
    }

    /// I/O has completed, which puts its clock right.
    pub fn catch_up(&self) {
        self.lag_ms.set(0);
    }

    /// A timer moves its clock only to the timer's own time.
    pub(super) fn sleep(self: Rc<Self>, ms: u64) -> impl Future<Output = ()> {
        let rings_at = self.now().saturating_add(ms);
        let timer = self.clock.sleep(rings_at.saturating_sub(self.clock.now()));
        async move {
            timer.await;
            self.lag_ms.update(|lag| lag.min(self.clock.now() - rings_at));
        }
    }
}
