//! Makes each invocation of a load, and enters it in the diary.

use std::rc::Rc;

use d1q::{
    Queue, Statement,
    db::{Database, Reply},
};
use futures::{FutureExt, future::LocalBoxFuture};

use super::{
    diary::{Computing, Diary, Invocation},
    handler,
};
use crate::{
    subrequests::{Binding, Subrequests},
    support::{Deployment, Namespace, OnEnd, Server, Worker},
};

#[derive(Clone)]
pub struct Invoker {
    pub diary: Rc<Diary>,
    pub servers: Vec<Rc<Server>>,
    pub deployment: Rc<Deployment>,
}

pub fn database_name(place: usize) -> String {
    format!("DB_{place}")
}

impl Invoker {
    pub fn begin(&self, is_wake: bool, runner: Option<&str>, runners: Option<&Rc<Namespace>>) -> (Queue, OnEnd) {
        let (diary, runner) = (self.diary.clone(), runner.map(Into::into));
        let (invocation, began_at) = (diary.invocations.borrow().len(), diary.clock.now());
        let subrequests = Subrequests::new(diary.mix.plan);
        diary.invocations.borrow_mut().push(Invocation {
            is_wake,
            runner,
            began_at,
            ended_at: None,
            subrequests: subrequests.clone(),
            computing: Computing::default(),
            met_the_outage: false,
            error: None,
        });
        let mut queue = self.queue(invocation, &subrequests);
        if let Some(runners) = runners {
            queue = runners.bind(queue, move || subrequests.count(1, 0));
        }
        let on_end = move |result: Result<(), _>| {
            let seen = &mut diary.invocations.borrow_mut()[invocation];
            (seen.ended_at, seen.error) = (Some(diary.clock.now()), result.err());
        };
        (queue, Box::new(on_end))
    }

    fn queue(&self, invocation: usize, subrequests: &Rc<Subrequests>) -> Queue {
        let diary = &self.diary;
        let link = |server: &Rc<Server>| Rc::new(Link { diary: diary.clone(), invocation, server: server.clone() });
        let bind = |server| {
            Rc::new(Binding { subrequests: subrequests.clone(), database: link(server), clock: diary.clock.clone() })
        };
        let named = self.servers.iter().enumerate().map(|(place, it)| (database_name(place).into(), bind(it) as _));
        let queue = Queue::across(named.collect(), self.deployment.host(), self.deployment.settings()).unwrap();
        diary.mix.kinds.iter().fold(queue, |queue, kind| {
            let diary = diary.clone();
            queue.handle(kind.declared(), move |job| handler::work(diary.clone(), invocation, job))
        })
    }
}

impl Worker for Invoker {
    /// A request or a dispatcher starts no job, so it has no place in the diary.
    fn for_request(&self) -> Queue {
        self.queue(usize::MAX, &Subrequests::new(self.diary.mix.plan))
    }

    fn for_alarm(&self, runner: &str, namespace: &Rc<Namespace>) -> (Queue, OnEnd) {
        self.begin(false, Some(runner), Some(namespace))
    }
}

/// One invocation's way to one database.
struct Link {
    diary: Rc<Diary>,
    invocation: usize,
    server: Rc<Server>,
}

impl Database for Link {
    fn batch<'a>(&'a self, statements: &'a [Statement]) -> LocalBoxFuture<'a, Result<Reply, String>> {
        let Self { diary, invocation, server } = self;
        let outage = diary.mix.outage.as_ref().filter(|outage| outage.span.contains(&diary.clock.now()));
        let mut cold_ms = 0;
        if let Some(seen) = diary.invocations.borrow_mut().get_mut(*invocation) {
            seen.computing.since_last_call_ms = 0;
            seen.met_the_outage |= outage.is_some();
            cold_ms = if seen.subrequests.calls.get() == 1 { diary.mix.cold_ms } else { 0 };
        }
        let call = async move {
            diary.clock.sleep(cold_ms).await;
            if let Some(outage) = outage {
                diary.clock.sleep(2 * diary.mix.latency_ms).await;
                return Err(outage.error.into());
            }
            server.call(*invocation, statements).await
        };
        call.boxed_local()
    }
}
