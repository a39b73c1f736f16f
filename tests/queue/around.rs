//! `Queue::around`.

use std::{cell::RefCell, future::ready, rc::Rc};

use d1q::{Done, Failure, Job, Outcome};
use serde_json::{Value as Json, json};

use crate::{jobs::job, support::World};

#[test]
fn around_wraps_each_batch_and_each_on_failure_with_the_first_added_outermost() {
    let (world, seen) = (World::new(), Rc::new(RefCell::new(Vec::new())));
    for name in ["outer", "inner"] {
        let seen = seen.clone();
        world.register(move |queue| {
            let seen = seen.clone();
            queue.around(async move |jobs, next| {
                let outcomes = next.await;
                seen.borrow_mut().push((name, jobs.len(), outcomes.failures().cloned().collect::<Vec<_>>()));
                outcomes
            })
        });
    }
    world.register(|queue| {
        let mail = |_: Vec<Job<Json>>| ready(vec![Ok(Done::new()), Err(Failure::fatal("bounced"))]);
        queue.handle_batch("mail", 2, mail).on_failure("mail", |_: Job<Json>, _| ready(Err(Failure::fatal("too"))))
    });
    let [_, bounced] = [(); 2].map(|()| world.enqueue(job("mail")));

    world.block_on(async |queue| queue.drain().await).unwrap();

    let saw = |name, jobs, error| (name, jobs, vec![Failure::fatal(error)]);
    let expected =
        [saw("inner", 2, "bounced"), saw("outer", 2, "bounced"), saw("inner", 1, "too"), saw("outer", 1, "too")];
    assert_eq!(seen.take(), expected);
    assert_eq!(world.job(bounced)["error"], json!("bounced; then onFailure failed: too"));
}

#[test]
fn a_handler_does_not_start_unless_around_awaits_it() {
    let world = World::new();
    world.handle("mail", |_: Job<Json>| -> std::future::Ready<Outcome> { panic!("it started") });
    world.register(|queue| queue.around(|_, _| ready(Outcome::Err(Failure::fatal("closed")))));
    let id = world.enqueue(job("mail"));

    world.tick().unwrap();

    assert_eq!(world.job(id)["error"], json!("closed"));
}
