//! Turns a table of dollars into cents, a page at a time. A row that was changed twice would be wrong.

use d1q::{Done, Job, Kind, Outcome, Queue, sql};
use serde::{Deserialize, de::IgnoredAny};
use worker::{Env, Result, ScheduleContext, ScheduledEvent, event};

#[event(start)]
fn start() {
    console_error_panic_hook::set_once();
}

d1q::scheduled!(tick);

async fn tick(_: ScheduledEvent, env: Env, _: ScheduleContext) -> Result<()> {
    let kind = Kind::new("to_cents").database_only();
    Queue::new(&env)?.handle(kind, move |job| convert_page(job, env.clone())).tick().await?;
    Ok(())
}

#[derive(Deserialize)]
struct EndOfPage {
    id: Option<i64>,
}

/// The page and the position commit together, so a run can die anywhere.
async fn convert_page(job: Job<IgnoredAny>, env: Env) -> Outcome {
    let after: i64 = job.checkpoint()?.unwrap_or(0);
    let query = sql(include_str!("end_of_page.sql")).bind(after).prepare(&env.d1("DB")?)?;
    Ok(match query.first::<EndOfPage>(None).await?.and_then(|end| end.id) {
        Some(last) => Done::continue_from(&last).with(sql(include_str!("to_cents.sql")).bind(after).bind(last)),
        None => Done::new(),
    })
}
