//! What steps cost, and steps in a run that is short of calls, time or writes.

use std::{pin::pin, rc::Rc};

use d1q::{Done, Failure, Kind, NewEvent, send_event, sql};
use futures::{
    FutureExt,
    future::{Either, select, try_join, try_join_all},
};

use crate::{jobs::job, stepping::*, support::Delivery};

#[test]
fn one_attempt_steps_get_their_marks_whatever_calls_their_kind_needs() {
    for (calls, width) in [(9, 8), (16, 2), (34, 1)] {
        let (world, trace) = flow_of(Kind::new("flow").calls(calls), async move |job, trace| {
            for _ in 0..2 {
                try_join_all((0..width).map(|_| trace.step(&job, "work"))).await?;
            }
            result(())
        });
        let id = world.set("D1Q_PLAN", "free").enqueue(job("flow").max_attempts(1));
        finish(&world);
        assert_eq!((ending(&world, id), trace.count("work")), ("succeeded: null".into(), 2 * width), "{calls} calls");
    }
}

#[test]
fn jobs_whose_one_attempt_steps_each_need_most_of_a_run_take_turns() {
    let (world, trace) = flow(async |job, trace| {
        job.step("first").sleep(SECOND).await?;
        result(job.step("work").max_attempts(1).run(async |_| Ok::<_, Failure>(trace.add("work"))).await?)
    });
    (0..2).for_each(|_| _ = world.enqueue(job("flow")));
    world.tick().unwrap();
    // The kind's typical step makes 200 calls, and its costliest 900.
    world.sql("UPDATE d1q_totals SET kind_usage = json_object('flow', json_array(200, 0, 900, 0))");

    world.advance(2000);
    let report = world.tick().unwrap();

    // One goes back, and the other goes on with what that leaves.
    assert_eq!((report.claimed, report.succeeded, trace.count("work")), (3, 2, 2));
}

#[test]
fn effects_that_are_refused_as_their_job_is_handed_back_fail_only_their_step() {
    for calls in 0..20 {
        let (world, _) = flow_of(Kind::new("flow").calls(calls), async |job, trace| {
            trace.step(&job, "first").await?;
            let bad = job.step("bad").commit::<(), _>(async |_| Ok(Done::new().with(sql("DELETE FROM nowhere"))));
            result(format!("{:?}", bad.await).contains("no such table"))
        });
        let id = start(world.set("D1Q_PLAN", "free"));
        finish(&world);
        assert_eq!(ending(&world, id), "succeeded: true", "{calls} calls");
    }
}

#[test]
fn a_one_attempt_job_goes_on_if_a_wake_ends_while_it_waits_for_a_step() {
    let (world, trace) = flow_of(Kind::new("flow").timeout(SECOND), async |job, trace| {
        let slow = job.step("slow").max_attempts(2).timeout(60 * SECOND);
        result(slow.run(async |_| Ok((trace.add("slow"), job.sleep(40 * SECOND).await).0)).await?)
    });
    let id = world.enqueue(job("flow").max_attempts(1));
    world.wake().unwrap();
    finish(&world);
    assert_eq!((ending(&world, id), trace.count("slow")), ("succeeded: 2".into(), 2));
}

#[test]
fn a_one_attempt_step_is_not_marked_so_late_that_a_slow_mark_would_outlast_its_wake() {
    let (world, trace) = flow_of(Kind::new("flow").timeout(SECOND), async |job, trace| {
        job.step("slow").timeout(25 * SECOND).run(|_| job.sleep(24 * SECOND).map(Ok)).await?;
        result(job.step("once").max_attempts(1).run(async |_| Ok(trace.add("once"))).await?)
    });
    let (id, slow) = (start(&world), Delivery::Slow { there_ms: 0, back_ms: 2500 });
    world.on_call(move |call| if format!("{:?}", call.statements).contains("once") { slow } else { Delivery::Normal });
    world.wake().unwrap();
    world.heal();
    finish(&world);
    assert_eq!((ending(&world, id), trace.count("once")), ("succeeded: 1".into(), 1));
}

#[test]
fn a_step_that_the_databases_share_would_put_past_the_end_of_a_wake_is_handed_back_at_once() {
    let (world, _) = flow_of(Kind::new("flow").timeout(SECOND), async |job, trace| {
        for _ in 0..2000 {
            trace.step(&job, "work").await?;
        }
        result(())
    });
    world.set("D1Q_DATABASE_SHARE", 0.01).server.row_ms.set(5.0);
    let id = start(&world);
    world.wake().unwrap();
    assert_eq!((ending(&world, id), &world.job(id)["history"]), ("pending: ".into(), &"[]".into()));
}

#[test]
fn a_jobs_steps_stop_at_the_days_allowance_and_go_on_the_next_day() {
    let (world, trace) = flow(async |job, trace| {
        for _ in 0..300 {
            trace.step(&job, "work").await?;
        }
        result(())
    });
    let id = start(world.set("D1Q_DAILY_WRITES", 200));
    (0..3).for_each(|_| tick_after(&world, 60 * SECOND));
    assert!((20..200).contains(&trace.count("work")), "{} steps", trace.count("work"));
    (0..10).for_each(|_| tick_after(&world, 24 * HOUR));
    assert_eq!((ending(&world, id), trace.count("work")), ("succeeded: null".into(), 300));
}

#[test]
fn jobs_whose_starts_spend_the_calls_still_take_their_events() {
    for calls in [8, 10, 13, 20, 34] {
        let (world, _) = flow_of(Kind::new("flow").calls(calls), async |job, _| {
            result(job.step("answer").wait_for_event::<u8>().await?)
        });
        let keys = ["a", "b", "c", "d", "e"];
        world.set("D1Q_PLAN", "free").bind_runners();
        let ids = keys.map(|key| world.enqueue(job("flow").idempotency_key(key)));
        (0..4).for_each(|_| tick_after(&world, 60 * SECOND));
        for key in keys {
            world.query(send_event(NewEvent::new(key, "answer", &7))).unwrap();
        }
        finish(&world);
        assert_eq!(ids.map(|id| ending(&world, id)), ["succeeded: 7"; 5], "{calls} calls");
    }
}

#[test]
fn a_job_that_takes_more_events_than_a_run_has_calls_is_handed_back_and_misses_none() {
    let (world, _) = flow(async |job, _| {
        let mut sum = 0;
        for _ in 0..600 {
            sum += job.step("reply").wait_for_event::<u32>().await?.unwrap();
        }
        result(sum)
    });
    (0..600).for_each(|_| send(&world, "reply", 7));
    let id = start(&world);
    finish(&world);
    assert_eq!(ending(&world, id), "succeeded: 4200");
}

#[test]
fn an_event_that_a_run_had_no_call_to_take_is_not_spent_on_a_wait_that_then_loses_its_race() {
    // Some of these leave a call to find the event, and none to take it.
    for calls in 10..20 {
        let (world, _) = flow_of(Kind::new("flow").calls(calls), async |job, trace| {
            trace.step(&job, "first").await?;
            let work = job.step("work").run(async |_| {
                job.sleep(SECOND).await;
                Ok(())
            });
            let reply = match select(pin!(work), pin!(job.step("reply").wait_for_event::<u8>())).await {
                Either::Left(_) => None,
                Either::Right((reply, _)) => reply?,
            };
            match reply {
                Some(reply) => result(reply),
                None => result(job.step("reply").timeout(HOUR).wait_for_event::<u8>().await?),
            }
        });
        send(world.set("D1Q_PLAN", "free"), "reply", 7);
        let id = start(&world);
        finish(&world);
        assert_eq!(ending(&world, id), "succeeded: 7", "{calls} calls");
    }
}

#[test]
fn a_free_run_hands_a_job_back_between_steps_and_repeats_none() {
    let (world, trace) = flow(async |job, trace| {
        for _ in 0..120 {
            trace.step(&job, "fetch").await?;
        }
        result(())
    });
    world.set("D1Q_PLAN", "free").enqueue(job("flow").max_attempts(2));
    finish(&world);
    assert_eq!((trace.count("fetch"), ending(&world, 1)), (120, "succeeded: null".into()));
    assert!(world.logged("run").iter().all(|run| run["calls"].as_u64() <= Some(50)));
}

#[test]
fn a_run_of_quick_steps_looks_for_new_jobs_each_second_and_not_at_each_step() {
    let (world, trace) = flow_of(Kind::new("flow").calls(0).fetches(0), async |job, trace| {
        for _ in 0..150 {
            trace.step(&job, &format!("of {}", job.id())).await?;
        }
        result(())
    });
    world.on_call(|_| Delivery::Slow { there_ms: 10, back_ms: 10 });
    start(&world);
    let run = world.spawn_tick();
    world.advance(500);
    let claims = || world.calls().iter().filter(|call| call.mentions("INSERT INTO d1q_claims")).count();
    assert!(trace.count("of 1") > 20 && claims() <= 2, "{} claims", claims());
    world.enqueue(job("flow"));
    world.advance(1000);
    assert!(trace.count("of 2") > 0 && !run.has_ended());
}

#[test]
fn the_last_of_5000_steps_costs_what_the_first_did_and_a_resume_reads_them_once() {
    let (world, _) = flow_of(Kind::new("flow").calls(0).fetches(0), async |job, _| {
        for n in 0..5000 {
            job.step("n").run(async |_| Ok(n)).await?;
        }
        result(job.step("last").wait_for_event::<u8>().await?)
    });
    start(&world);
    while world.value("SELECT count(*) FROM d1q_steps") != 5001 {
        world.tick().unwrap();
    }
    let runs = world.logged("run");
    let total = |count: &str| runs.iter().map(|run| run[count].as_u64().unwrap()).sum::<u64>();
    assert!(total("calls") < 5100 && total("rows_written") < 16_000, "{runs:?}");
    send(&world, "last", 7);
    let calls = world.calls().len();
    world.tick().unwrap();
    assert_eq!((ending(&world, 1), world.calls().len() - calls < 8), ("succeeded: 7".into(), true));
}

#[test]
fn steps_that_have_timed_out_are_dropped_before_another_job_has_their_connections() {
    let open = Rc::new(());
    let held = open.clone();
    let (world, _) = flow(async move |job, _| {
        let hang = async |_| {
            let _connection = held.clone();
            std::future::pending::<Result<(), Failure>>().await
        };
        result(try_join_all((0..4).map(|_| job.step("hang").timeout(SECOND / 2).run(&hang))).await?)
    });
    let holders = Rc::strong_count(&open);
    world.handle("next", move |job: AnyJob| {
        let open = Rc::downgrade(&open);
        async move {
            job.sleep(SECOND / 10).await;
            let long = job.step("long").run(async |_| Ok::<_, Failure>(job.sleep(2 * SECOND).map(|()| 0).await));
            let beside = job.step("beside").run(async |_| Ok::<_, Failure>(open.strong_count() - holders));
            result(try_join(long, beside).await?.1)
        }
    });
    let next = world.enqueue(job("next").priority(1));
    world.enqueue(job("flow").max_attempts(1));

    world.tick().unwrap();

    assert_eq!(ending(&world, next), "succeeded: 0");
}
