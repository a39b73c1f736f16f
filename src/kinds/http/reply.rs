//! What a response means for its job.

use std::{
    pin::pin,
    time::{Duration, UNIX_EPOCH},
};

use futures::{StreamExt, stream::LocalBoxStream};
use serde::Serialize;

use super::{Response, webhook::Delivery};
use crate::{Done, Failure, Outcome, text};

const RESULT_BODY_BYTES: usize = 2048;
const ERROR_BODY_BYTES: usize = 256;
const BODY_WAIT_MS: u64 = 2000;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Serialize)]
struct Receipt<'a> {
    status: u16,
    body: &'a str,
}

pub(super) async fn judge(response: Response, delivery: &Delivery<'_>, secrets: &[String]) -> Outcome {
    let Response { status, retry_after, body } = response;
    if matches!(status, 200..=299) {
        let body = excerpt(body, RESULT_BODY_BYTES, delivery, secrets).await;
        return Ok(Done::new().result(&Receipt { status, body: &body }));
    }
    let said = excerpt(body, ERROR_BODY_BYTES, delivery, secrets).await.replace(char::is_control, " ");
    let error = match (status, said.trim()) {
        (300..=399, _) => format!("HTTP {status}: redirects are not followed"),
        (_, "") => format!("HTTP {status}"),
        (_, said) => format!("HTTP {status}: {said}"),
    };
    if !matches!(status, 408 | 429 | 500..=599) {
        return Err(Failure::Fatal(error));
    }
    Err(Failure::Retry { error, after: retry_after.and_then(|header| delay(&header, delivery.runtime.now_ms())) })
}

/// The start of a body. The status has already decided the job, so a slow body must not run it into its timeout.
async fn excerpt(
    body: LocalBoxStream<'static, Vec<u8>>,
    max_bytes: usize,
    delivery: &Delivery<'_>,
    secrets: &[String],
) -> String {
    // Enough past the cut to recognise a character or a secret that straddles it.
    let wanted = max_bytes.saturating_add(secrets.iter().map(String::len).fold(size_of::<char>(), usize::max));
    let time_left = delivery.deadline.saturating_sub(delivery.runtime.now_ms());
    let mut chunks = pin!(body.take_until(delivery.runtime.sleep(BODY_WAIT_MS.min(time_left / 2))));
    let mut bytes = Vec::new();
    while bytes.len() < wanted
        && let Some(chunk) = chunks.next().await
    {
        bytes.extend(chunk);
    }
    bytes.truncate(wanted);
    text::cut(&mask(String::from_utf8_lossy(&bytes).into_owned(), secrets), max_bytes).into()
}

/// Keeps the length, so that masking cannot pull half a secret from beyond a cut to before it.
pub(super) fn mask(text: String, secrets: &[String]) -> String {
    secrets.iter().fold(text, |text, secret| text.replace(secret, &"*".repeat(secret.len())))
}

/// Reads `Retry-After`, as seconds or as a date. No wait at all is left to the backoff, which spares the attempts.
fn delay(header: &str, now_ms: u64) -> Option<Duration> {
    let header = header.trim();
    let asked = match header.parse::<f64>() {
        Ok(seconds) => Duration::from_millis((seconds * 1000.0) as u64),
        Err(_) => {
            let moment = httpdate::parse_http_date(header).ok()?.duration_since(UNIX_EPOCH).ok()?;
            moment.saturating_sub(Duration::from_millis(now_ms))
        }
    };
    (!asked.is_zero()).then(|| asked.min(MAX_RETRY_AFTER))
}
