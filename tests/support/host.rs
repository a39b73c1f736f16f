use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use d1q::{
    Level, Runtime, Statement,
    db::{Database, Reply},
};
use futures::{FutureExt, future::LocalBoxFuture};

use super::Server;

pub type Log = RefCell<Vec<(Level, String)>>;

/// One invocation's view of the world: both the [`Runtime`] and the [`Database`] of its queue.
pub struct Host {
    /// Its place among the world's hosts, from 0.
    pub id: usize,
    /// How far its clock is ahead of the database's.
    pub skew_ms: Cell<i64>,
    /// The last line that it logged.
    pub last_line: RefCell<String>,
    pub(super) server: Rc<Server>,
    pub(super) random: RefCell<fastrand::Rng>,
    pub(super) log: Rc<Log>,
}

impl Runtime for Host {
    fn now_ms(&self) -> u64 {
        self.server.executor.cpu().now().saturating_add_signed(self.skew_ms.get())
    }

    fn sleep(&self, ms: u64) -> LocalBoxFuture<'static, ()> {
        self.server.executor.cpu().sleep(ms).boxed_local()
    }

    fn random(&self) -> u64 {
        self.random.borrow_mut().u64(..)
    }

    fn log(&self, level: Level, line: &str) {
        self.last_line.replace(line.into());
        self.log.borrow_mut().push((level, line.into()));
    }
}

impl Database for Host {
    fn batch<'a>(&'a self, statements: &'a [Statement]) -> LocalBoxFuture<'a, Result<Reply, String>> {
        self.server.call(self.id, statements).boxed_local()
    }
}
