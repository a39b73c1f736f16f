//! A Worker for the tests that need a handler of their own. Each kind has a file.

mod checkout;
mod event;
mod fetch;
mod panic;
mod samples;
mod spend;

use d1q::{Operation, Queue, admin::Admin, sql};
use worker::{Context, Env, Request, Response, Result, ScheduleContext, ScheduledEvent, event};

#[event(start)]
fn start() {
    console_error_panic_hook::set_once();
}

d1q::scheduled!(tick);

async fn tick(_: ScheduledEvent, env: Env, _: ScheduleContext) -> Result<()> {
    queue(&env)?.tick().await?;
    Ok(())
}

d1q::fetch!(serve);

async fn serve(request: Request, env: Env, context: Context) -> Result<Response> {
    let queue = queue(&env)?;
    match request.path().as_str() {
        "/once" => Response::ok(format!("{:?}", queue.once(&Operation::new("id").with(sql("SELECT 1"))).await)),
        "/samples" => Response::ok(format!("{:?}", queue.once(&samples::enqueue(queue.clone())).await)),
        "/wake" => {
            queue.wake(&context);
            Response::empty()
        }
        "/panic" => panic!("a request panics on purpose"),
        "/error" => Err("a request fails on purpose".into()),
        _ => Admin::new(&env).serve(&queue, request, &context).await,
    }
}

d1q::runner!(D1qRunner, queue);

fn queue(env: &Env) -> Result<Queue> {
    let (spender, kv) = (env.clone(), env.kv("KV").ok());
    let queue = Queue::new(env)?.with_builtin_kinds(env).handle("fetch", fetch::run).handle("panic", panic::run);
    let queue = queue.handle("spend", move |job| spend::run(job, spender.clone(), kv.clone()));
    let env = env.clone();
    Ok(queue.handle("checkout", checkout::run).handle("event", move |job| event::run(job, env.clone())))
}
