//! The job that tells an owner about their seat.

use std::time::Duration;

use d1q::{Job, JobKind, Kind, NewJob, TypedDone, sql};
use serde::{Deserialize, Serialize};

use crate::mailer::{MailError, Mailer};

#[derive(Deserialize, Serialize)]
pub struct Confirmation {
    pub seat: u32,
    pub owner: String,
}

impl Confirmation {
    /// Keyed by the reservation, so that the mailer sees the same key even if a restore makes it happen twice.
    pub fn job(&self, operation_id: &str) -> NewJob {
        NewJob::of(self).idempotency_key(&format!("confirm:{operation_id}"))
    }
}

impl JobKind for Confirmation {
    const NAME: &str = "confirmation";
    /// The mailer's answer.
    type Output = serde_json::Value;

    fn configure(kind: Kind) -> Kind {
        kind.timeout(Duration::from_secs(20)).calls(0)
    }
}

/// The request may repeat, under one `Idempotency-Key`. The UPDATE commits exactly once, with the job's success.
pub async fn send(job: Job<Confirmation>) -> Result<TypedDone<serde_json::Value>, MailError> {
    let Confirmation { seat, owner } = &job.payload;
    let sent = job.state::<Mailer>()?.send(owner, &job).await?;
    Ok(sent.with(sql("UPDATE seats SET confirmed = 1 WHERE id = ? AND owner = ?").bind(seat).bind(owner)).into())
}
