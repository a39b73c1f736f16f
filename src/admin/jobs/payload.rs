//! Corrects a job's payload.

use serde::de::IgnoredAny;

use super::{change::change_as_seen, wrong_state};
use crate::{
    Queue,
    admin::{Answer, Problem, Request},
    model::limits::PAYLOAD_BYTES,
    store::edit,
};

/// In a JSON string, one byte can take six, and there may be two payloads.
const BODY_BYTES: usize = 12 * PAYLOAD_BYTES + 1000;

pub async fn correct(queue: &Queue, request: &Request, id: &str) -> Answer {
    request.fields_up_to(BODY_BYTES)?.only(&["payload", "replaces"])?;
    let (payload, replaces) = (read(request)?, exact_text(request, "replaces")?);
    change_as_seen(queue, request, id, &|job, seen| match seen.state {
        "succeeded" => Err(wrong_state("the payload of a succeeded job cannot be changed".into())),
        // Plain SQL changes a payload without moving the version.
        _ if replaces.as_ref().is_some_and(|text| *text != job.details.payload) => {
            Err(Problem::new(412, "changed", "the job has changed: it now has another payload"))
        }
        _ => Ok(edit::correct_payload(seen, &payload).into()),
    })
    .await
}

/// The exact text of a payload, whether it was sent in a string or as itself.
fn exact_text(request: &Request, name: &str) -> Result<Option<String>, Problem> {
    let sent = request.exact_field(name)?.filter(|sent| *sent != "null");
    Ok(sent.map(|sent| serde_json::from_str(sent).unwrap_or_else(|_| sent.to_owned())))
}

fn read(request: &Request) -> Result<String, Problem> {
    let payload = exact_text(request, "payload")?.ok_or_else(|| Problem::invalid("payload is required"))?;
    if payload.len() > PAYLOAD_BYTES {
        return Err(Problem::invalid("payload must be at most 1,000,000 bytes"));
    }
    match serde_json::from_str::<IgnoredAny>(&payload) {
        Ok(_) => Ok(payload),
        Err(cause) => Err(Problem::invalid(format!("payload must be a JSON object: {cause}"))),
    }
}
