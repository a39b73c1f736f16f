//! A Worker for the tests that need a handler of their own. Each kind has a file.

mod event;
mod fetch;
mod panic;

use d1q::Queue;
use worker::{Env, Result, ScheduleContext, ScheduledEvent, event};

#[event(start)]
fn start() {
    console_error_panic_hook::set_once();
}

d1q::scheduled!(tick);

async fn tick(_: ScheduledEvent, env: Env, _: ScheduleContext) -> Result<()> {
    queue(&env)?.tick().await?;
    Ok(())
}

fn queue(env: &Env) -> Result<Queue> {
    let queue = Queue::new(env)?.with_builtin_kinds(env).handle("fetch", fetch::run).handle("panic", panic::run);
    let env = env.clone();
    Ok(queue.handle("event", move |job| event::run(job, env.clone())))
}
