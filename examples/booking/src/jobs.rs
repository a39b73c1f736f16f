//! A route that enqueues a job and wakes the queue.

use axum::{
    extract::{Path, State},
    http::StatusCode,
};
use d1q::{NewJob, enqueue, sql};

use crate::{App, Result, confirmation::Confirmation, queue};

#[worker::send]
pub async fn confirm_again(State(app): State<App>, Path(seat): Path<u32>) -> Result<StatusCode> {
    let db = app.env.d1("DB")?;
    let find = sql("SELECT id AS seat, owner FROM seats WHERE id = ? AND owner IS NOT NULL").bind(seat);
    let Some(confirmation) = find.prepare(&db)?.first::<Confirmation>(None).await? else {
        return Ok(StatusCode::NOT_FOUND);
    };
    enqueue(NewJob::of(&confirmation)).prepare(&db)?.run().await?;
    queue(&app.env)?.wake(&app.context);
    Ok(StatusCode::ACCEPTED)
}
