//! The routes that reserve a seat.

use axum::{
    body::Bytes,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{AppendHeaders, IntoResponse, Response},
};
use d1q::{Operation, Receipt, Rejection, Written, enqueue, sql};
use serde::Deserialize;
use serde_json::json;
use worker::console_error;

use crate::{App, Result, confirmation::Confirmation, queue};

const BOOKMARK: &str = "X-D1-Bookmark";
const MAX_TEXT_BYTES: usize = 255;
const NEEDS_KEY: &str = "send an Idempotency-Key of 1 to 255 bytes";

const TAKE_SEAT: &str =
    "UPDATE seats SET owner = ?, version = version + 1 WHERE id = ? AND version = ? AND owner IS NULL";
const DESCRIBE_SEAT: &str =
    "SELECT json_object('seat', id, 'owner', owner, 'version', version) FROM seats WHERE id = ?";

#[derive(Deserialize)]
pub struct Reservation {
    pub seat: u32,
    pub owner: String,
    /// The seat's version when the client saw it free.
    pub version: u32,
}

impl Reservation {
    /// Holds no clock and nothing random: a repeat must build the same statements, or it is a conflict.
    pub fn operation(self, id: &str) -> Operation {
        let Self { seat, owner, version } = self;
        Operation::new(id)
            .with(sql(TAKE_SEAT).bind(&owner).bind(seat).bind(version).expect_changes(1))
            .with(enqueue(Confirmation { seat, owner }.job(id)))
            .result_from(sql(DESCRIBE_SEAT).bind(seat))
    }
}

#[worker::send]
pub async fn reserve(State(app): State<App>, headers: HeaderMap, body: Bytes) -> Result<Response> {
    let Some(id) = operation_id(&headers) else { return Ok(problem(StatusCode::BAD_REQUEST, NEEDS_KEY)) };
    let reservation = match serde_json::from_slice::<Reservation>(&body) {
        Ok(reservation) if fits(&reservation.owner) => reservation,
        Ok(_) => return Ok(problem(StatusCode::BAD_REQUEST, "owner must be 1 to 255 bytes")),
        Err(error) => return Ok(problem(StatusCode::BAD_REQUEST, &error.to_string())),
    };
    let bookmark = header(&headers, BOOKMARK).unwrap_or_default();

    let queue = queue(&app.env)?;
    Ok(match queue.once(&reservation.operation(&id).after(bookmark)).await {
        Written::Applied(receipt) => {
            queue.wake(&app.context);
            reserved(StatusCode::CREATED, receipt)
        }
        Written::AlreadyApplied(receipt) => {
            // The request that applied it may have ended without knowing so.
            queue.wake(&app.context);
            reserved(StatusCode::OK, receipt)
        }
        Written::Conflict => {
            problem(StatusCode::UNPROCESSABLE_ENTITY, "this Idempotency-Key was used for another reservation")
        }
        Written::Rejected(Rejection::LostRace(_)) => {
            problem(StatusCode::CONFLICT, "that seat is not free at that version")
        }
        Written::Rejected(Rejection::Refused(why)) => {
            console_error!("{id} was rejected: {why}");
            problem(StatusCode::INTERNAL_SERVER_ERROR, "the seat was not reserved")
        }
        Written::Unknown(why) => unknown(&id, &why),
    })
}

#[worker::send]
pub async fn look_up(State(app): State<App>, headers: HeaderMap) -> Result<Response> {
    let Some(id) = operation_id(&headers) else { return Ok(problem(StatusCode::BAD_REQUEST, NEEDS_KEY)) };
    Ok(match queue(&app.env)?.look_up(&id).await {
        Ok(Some(receipt)) => reserved(StatusCode::OK, receipt),
        Ok(None) => problem(StatusCode::NOT_FOUND, "not reserved so far; a request that is under way may yet succeed"),
        Err(error) => unknown(&id, &error.to_string()),
    })
}

/// With accounts, put the caller's id in it too, so that nobody can read another's result.
fn operation_id(headers: &HeaderMap) -> Option<String> {
    header(headers, "Idempotency-Key").filter(|key| fits(key)).map(|key| format!("reserve:{key}"))
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    str::from_utf8(headers.get(name)?.as_bytes()).ok()
}

fn fits(text: &str) -> bool {
    (1..=MAX_TEXT_BYTES).contains(&text.len())
}

fn reserved(status: StatusCode, receipt: Receipt) -> Response {
    let bookmark = receipt.bookmark.map(|bookmark| (BOOKMARK, bookmark));
    (AppendHeaders(bookmark), json_response(status, receipt.json)).into_response()
}

fn unknown(id: &str, why: &str) -> Response {
    console_error!("the outcome of {id} is unknown: {why}");
    let advice = "the outcome is unknown; ask again with the same Idempotency-Key";
    ([("Retry-After", "1")], problem(StatusCode::SERVICE_UNAVAILABLE, advice)).into_response()
}

fn problem(status: StatusCode, error: &str) -> Response {
    json_response(status, json!({ "error": error }).to_string())
}

fn json_response(status: StatusCode, json: String) -> Response {
    // The key is in a header, so a cache would give one caller's answer to the next.
    (status, [("Content-Type", "application/json"), ("Cache-Control", "no-store")], json).into_response()
}
