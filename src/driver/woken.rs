//! Which handlers have been woken, so that a run with a thousand of them polls only those.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
    task::{Context, Wake, Waker},
};

use futures::task::AtomicWaker;

use crate::engine::HoldId;

#[derive(Default)]
pub struct Woken {
    ids: Mutex<BTreeSet<HoldId>>,
    run: AtomicWaker,
}

struct HandlerWaker(HoldId, Arc<Woken>);

impl Wake for HandlerWaker {
    fn wake(self: Arc<Self>) {
        self.1.add(self.0);
        self.1.run.wake();
    }
}

impl Woken {
    pub fn waker(self: &Arc<Self>, id: HoldId) -> Waker {
        Arc::new(HandlerWaker(id, self.clone())).into()
    }

    /// For when the run has woken it, and so needs no waking itself.
    pub fn add(&self, id: HoldId) {
        self.change(|ids| ids.insert(id));
    }

    /// This one is about to be polled, by the task of `context`.
    pub fn take(&self, id: HoldId, context: &Context) {
        self.run.register(context.waker());
        self.change(|ids| ids.remove(&id));
    }

    /// As [`take`](Self::take), for all that have been woken.
    pub fn take_all(&self, context: &Context) -> BTreeSet<HoldId> {
        self.run.register(context.waker());
        self.change(std::mem::take)
    }

    fn change<T: Default>(&self, change: impl FnOnce(&mut BTreeSet<HoldId>) -> T) -> T {
        self.ids.lock().map(|mut ids| change(&mut ids)).unwrap_or_default()
    }
}
