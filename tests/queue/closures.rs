//! The ways in which a handler gets at what it needs: captures, and the queue's state.

use std::cell::Cell;

use d1q::{Done, Failure, Job, Outcome, testing::TestJob};
use futures::executor::block_on;
use serde_json::json;

use crate::{
    jobs::{job, text},
    support::World,
};

/// It is not `Clone`.
struct Client(String);

impl Client {
    fn new(name: &str) -> Self {
        Self(name.into())
    }

    async fn name(&self) -> String {
        self.0.clone()
    }
}

#[test]
fn every_sort_of_handler_may_be_an_async_move_closure() {
    let world = World::new();
    world.register(|queue| {
        let [one, batch, failure] = ["one", "batch", "failure"].map(Client::new);
        queue
            .handle("one", async move |_: Job<()>| Err(Failure::fatal(one.name().await)))
            .on_failure("one", async move |_: Job<()>, _| Err(Failure::fatal(failure.name().await)))
            .handle_batch("batch", 2, async move |_: Vec<Job<()>>| Outcome::Ok(Done::new().result(&batch.name().await)))
    });
    let [one, batch] = ["one", "batch"].map(|kind| world.enqueue(job(kind)));

    world.block_on(async |queue| queue.drain().await).unwrap();

    assert_eq!(text(&world, one, "error"), "one; then onFailure failed: failure");
    assert_eq!(text(&world, batch, "result"), r#""batch""#);
}

#[test]
fn the_work_of_a_step_may_be_an_async_move_closure_that_changes_what_it_holds() {
    let outer = Client::new("outer");
    let handler = async move |job: Job<()>| {
        let (run, each, mut calls) = (Client::new("run"), Client::new("each"), 0);
        let counted = job.step("run").run(async move |attempt| {
            calls += 1;
            Ok((run.name().await, calls, attempt.attempt))
        });
        let counted = counted.await?;
        let work = async move |n, it: d1q::Branch| it.step("one").run(async |_| Ok((each.name().await, n))).await;
        let mapped = job.step("map").map([7], |n| *n, work).await?;
        Ok(Done::new().result(&(outer.name().await, counted, mapped)))
    };

    let commit = block_on(TestJob::new(&()).run(handler)).unwrap();

    assert_eq!(commit.result, Some(json!(["outer", ["run", 1, 1], [["each", 7]]])));
}

#[test]
fn handlers_share_the_last_state_of_each_type_whenever_it_was_given() {
    async fn count(job: Job<()>) -> Outcome {
        let calls = job.state::<Cell<u32>>()?;
        calls.update(|calls| calls + 1);
        Ok(Done::new().result(&(job.state::<Client>()?.name().await, calls.get())))
    }
    let world = World::new();
    world.register(|queue| {
        let queue = queue.with_state(Client::new("old")).handle("a", count).handle("b", count);
        queue.with_state(Cell::new(0_u32)).with_state(Client::new("new"))
    });
    let ids = ["a", "b"].map(|kind| world.enqueue(job(kind)));

    world.tick().unwrap();

    assert_eq!(ids.map(|id| text(&world, id, "result")), [r#"["new",1]"#, r#"["new",2]"#]);
}

#[test]
fn state_that_was_never_given_is_a_retry_that_names_its_type() {
    let job: Job<()> = TestJob::new(&()).state(7_u32).build().unwrap();

    assert_eq!(job.state::<u32>(), Ok(&7));
    let error = "the queue has no state of type u64: give it one with `with_state`";
    assert_eq!(job.state::<u64>(), Err(Failure::retry(error)));
}
