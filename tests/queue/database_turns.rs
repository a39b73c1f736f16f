//! A database that always has costly jobs does not keep a tick's calls from the others.

use std::rc::Rc;

use d1q::{
    Done, Kind, NewJob, Queue, Statement,
    db::{Database, Reply},
    enqueue_all,
};
use futures::{FutureExt, future::LocalBoxFuture};
use serde_json::json;

use crate::{
    stepping::{AnyJob, Trace},
    support::{MINUTE_MS, Server, Sqlite, World},
};

const DATABASES: [&str; 3] = ["DB_A", "DB_B", "DB_C"];

struct Backlog(Rc<Server>);

impl Database for Backlog {
    fn batch<'a>(&'a self, statements: &'a [Statement]) -> LocalBoxFuture<'a, Result<Reply, String>> {
        self.0.call(0, statements).boxed_local()
    }
}

#[test]
fn each_database_goes_first_in_its_turn_though_none_runs_out_of_jobs() {
    let (world, trace) = (World::new(), Trace::default());
    let backlogs = DATABASES.map(|name| {
        let server = world.another_server(Sqlite::migrated());
        server.execute(&enqueue_all((0..10).map(|_| NewJob::new("dear", &json!({}))))).unwrap();
        (name.into(), Rc::new(Backlog(server)) as _)
    });
    let seen = trace.clone();
    let queue = Queue::across(backlogs.into(), world.host(), world.deployment.settings()).unwrap();
    let queue = queue.handle(Kind::new("dear").calls(900), move |job: AnyJob| {
        seen.add(job.database());
        async { Ok(Done::new()) }
    });

    for _ in DATABASES {
        let queue = queue.clone();
        world.block_on(async move |_| queue.tick().await).unwrap();
        world.advance(MINUTE_MS - world.now() % MINUTE_MS);
    }

    assert_eq!(DATABASES.map(|name| trace.count(name)), [1, 1, 1]);
}
