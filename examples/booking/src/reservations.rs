//! The HTTP routes.

use d1q::{Operation, Receipt, Rejection, Written, enqueue, sql};
use serde::Deserialize;
use serde_json::json;
use worker::{Context, Request, Response, Result, RouteContext, console_error};

use crate::{confirmation::Confirmation, queue};

const BOOKMARK: &str = "X-D1-Bookmark";
const MAX_TEXT_BYTES: usize = 255;
const NEEDS_KEY: &str = "send an Idempotency-Key of 1 to 255 bytes";

const TAKE_SEAT: &str =
    "UPDATE seats SET owner = ?, version = version + 1 WHERE id = ? AND version = ? AND owner IS NULL";
const DESCRIBE_SEAT: &str =
    "SELECT json_object('seat', id, 'owner', owner, 'version', version) FROM seats WHERE id = ?";

#[derive(Deserialize)]
struct Reservation {
    seat: u32,
    owner: String,
    /// The seat's version when the client saw it free.
    version: u32,
}

impl Reservation {
    /// Holds no clock and nothing random: a repeat must build the same statements, or it is a conflict.
    fn operation(self, id: &str) -> Operation {
        let Self { seat, owner, version } = self;
        Operation::new(id)
            .with(sql(TAKE_SEAT).bind(&owner).bind(seat).bind(version).expect_changes(1))
            .with(enqueue(Confirmation { seat, owner }.job(id)))
            .result_from(sql(DESCRIBE_SEAT).bind(seat))
    }
}

pub async fn reserve(mut request: Request, route: RouteContext<Context>) -> Result<Response> {
    let Some(id) = operation_id(&request)? else { return problem(400, NEEDS_KEY) };
    let reservation = match serde_json::from_slice::<Reservation>(&request.bytes().await?) {
        Ok(reservation) if fits(&reservation.owner) => reservation,
        Ok(_) => return problem(400, "owner must be 1 to 255 bytes"),
        Err(error) => return problem(400, &error.to_string()),
    };
    let bookmark = request.headers().get(BOOKMARK)?.unwrap_or_default();

    let queue = queue(&route.env)?;
    match queue.once(&reservation.operation(&id).after(bookmark)).await {
        Written::Applied(receipt) => {
            queue.wake(&route.data);
            reserved(201, receipt)
        }
        Written::AlreadyApplied(receipt) => {
            // The request that applied it may have ended without knowing so.
            queue.wake(&route.data);
            reserved(200, receipt)
        }
        Written::Conflict => problem(422, "this Idempotency-Key was used for another reservation"),
        Written::Rejected(Rejection::LostRace(_)) => problem(409, "that seat is not free at that version"),
        Written::Rejected(Rejection::Refused(why)) => {
            console_error!("{id} was rejected: {why}");
            problem(500, "the seat was not reserved")
        }
        Written::Unknown(why) => unknown(&id, &why),
    }
}

pub async fn look_up(request: Request, route: RouteContext<Context>) -> Result<Response> {
    let Some(id) = operation_id(&request)? else { return problem(400, NEEDS_KEY) };
    match queue(&route.env)?.look_up(&id).await {
        Ok(Some(receipt)) => reserved(200, receipt),
        Ok(None) => problem(404, "not reserved so far; a request that is under way may yet succeed"),
        Err(error) => unknown(&id, &error.to_string()),
    }
}

/// With accounts, put the caller's id in it too, so that nobody can read another's result.
fn operation_id(request: &Request) -> Result<Option<String>> {
    let key = request.headers().get("Idempotency-Key")?;
    Ok(key.filter(|key| fits(key)).map(|key| format!("reserve:{key}")))
}

fn fits(text: &str) -> bool {
    (1..=MAX_TEXT_BYTES).contains(&text.len())
}

fn reserved(status: u16, receipt: Receipt) -> Result<Response> {
    let mut response = Response::builder().with_status(status).with_header("Content-Type", "application/json")?;
    if let Some(bookmark) = &receipt.bookmark {
        response = response.with_header(BOOKMARK, bookmark)?;
    }
    // The key is in a header, so a cache would give one caller's answer to the next.
    Ok(response.with_header("Cache-Control", "no-store")?.fixed(receipt.json.into_bytes()))
}

fn unknown(id: &str, why: &str) -> Result<Response> {
    console_error!("the outcome of {id} is unknown: {why}");
    let mut response = problem(503, "the outcome is unknown; ask again with the same Idempotency-Key")?;
    response.headers_mut().set("Retry-After", "1")?;
    Ok(response)
}

fn problem(status: u16, error: &str) -> Result<Response> {
    Response::builder()
        .with_status(status)
        .with_header("Cache-Control", "no-store")?
        .from_json(&json!({ "error": error }))
}
