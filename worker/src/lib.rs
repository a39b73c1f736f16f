//! The standalone Worker: the built-in kinds on a cron trigger.

use d1q::Queue;
use worker::{Env, Result, ScheduleContext, ScheduledEvent, event};

#[event(start)]
fn start() {
    console_error_panic_hook::set_once();
}

d1q::scheduled!(tick);

async fn tick(_: ScheduledEvent, env: Env, _: ScheduleContext) -> Result<()> {
    Queue::new(&env)?.with_builtin_kinds(&env).tick().await?;
    Ok(())
}
