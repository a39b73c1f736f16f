//! Lost replies, dead runs and restores, one story at a time.

#[path = "../support/mod.rs"]
mod support;

mod dead_runs;
mod on_failure;
mod once;
mod uncertain_writes;

use std::{cell::RefCell, rc::Rc, time::Duration};

use d1q::{Done, Job, Kind, NewJob, sql};
use serde_json::{Value as Json, json};
use support::World;

const THE_CLAIM: &str = "RETURNING claim_token";

/// The ids of the jobs that have started, in order.
type Starts = Rc<RefCell<Vec<i64>>>;

/// A Paid world whose `work` jobs wait `ms`, then kill their run if they say `poison`, or else add a row to `effects`.
fn world() -> (World, Starts) {
    let (world, starts) = (World::new(), Starts::default());
    world.set("D1Q_PLAN", "paid").set("D1Q_LEASE_MS", 10_000).sql("CREATE TABLE effects (job INTEGER)");
    let seen = starts.clone();
    world.handle(Kind::new("work").calls(0), move |job: Job<Json>| {
        seen.borrow_mut().push(job.id());
        async move {
            job.sleep(Duration::from_millis(job.payload["ms"].as_u64().unwrap_or(1))).await;
            if job.payload["poison"] == true {
                support::die();
            }
            Ok(Done::new().with(sql("INSERT INTO effects VALUES (?)").bind(job.id())))
        }
    });
    (world, starts)
}

fn work() -> NewJob {
    NewJob::new("work", &json!({}))
}

fn effects(world: &World) -> Vec<i64> {
    world.sql("SELECT job FROM effects ORDER BY job").iter().map(|row| row["job"].as_i64().unwrap()).collect()
}
