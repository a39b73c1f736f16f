//! Reservations and their jobs on SQLite, with no Worker.

use std::{cell::RefCell, rc::Rc};

use d1q::{
    JobRecord, JobState, Queue, Rejection, Written,
    kinds::http::{FetchError, Request, Response, Transport},
    sql,
    sqlite::Sqlite,
};
use futures::{FutureExt, StreamExt, executor::block_on, future::LocalBoxFuture, stream};
use serde_json::{Value, json};

use crate::{mailer::Mailer, reservations::Reservation, with_handlers};

/// Answers with each of its statuses in turn, and then with 200.
#[derive(Default)]
struct FakeMailer {
    statuses: Vec<u16>,
    requests: RefCell<Vec<Request>>,
}

impl Transport for FakeMailer {
    fn secret(&self, _: &str) -> Option<String> {
        None
    }

    fn fetch<'a>(&'a self, request: &'a Request) -> LocalBoxFuture<'a, Result<Response, FetchError>> {
        let status = self.statuses.get(self.requests.borrow().len()).copied().unwrap_or(200);
        self.requests.borrow_mut().push(request.clone());
        let response = Response { status, retry_after: None, location: None, body: stream::empty().boxed_local() };
        std::future::ready(Ok(response)).boxed_local()
    }
}

struct Booking {
    db: Sqlite,
    queue: Queue,
    mailer: Rc<FakeMailer>,
}

impl Booking {
    fn new(statuses: &[u16], secret: Option<&str>) -> Self {
        let db = Sqlite::new().unwrap();
        db.migrate(include_str!("../migrations/0001_seats.sql")).unwrap();
        let mailer = Rc::new(FakeMailer { statuses: statuses.into(), ..FakeMailer::default() });
        let url = Some("https://mail.example".into());
        let client = Mailer { url, secret: secret.map(Into::into), transport: mailer.clone() };
        Self { queue: with_handlers(db.queue().unwrap(), client), db, mailer }
    }

    fn reserve(&self, id: &str, owner: &str) -> Written {
        block_on(self.queue.once(&Reservation { seat: 7, owner: owner.into(), version: 0 }.operation(id)))
    }

    fn confirmation(&self, id: &str) -> JobRecord {
        block_on(self.queue.get(format!("confirm:{id}"))).unwrap().unwrap()
    }

    fn seat(&self) -> Value {
        self.db.query(sql("SELECT owner, confirmed FROM seats WHERE id = 7")).unwrap().remove(0)
    }
}

#[test]
fn a_reservation_is_confirmed_under_one_key_once_the_mailer_is_up() {
    let booking = Booking::new(&[503, 503], None);
    assert!(matches!(booking.reserve("a", "ada"), Written::Applied(_)));

    let report = block_on(booking.queue.drain()).unwrap();

    assert_eq!((report.retried, report.succeeded), (2, 1));
    assert_eq!(booking.seat(), json!({ "owner": "ada", "confirmed": 1 }));
    let requests = booking.mailer.requests.take();
    assert_eq!(Vec::from_iter(requests.iter().map(|request| &request.headers["idempotency-key"])), ["confirm:a"; 3]);
}

#[test]
fn a_repeat_and_a_rival_send_no_second_mail() {
    let booking = Booking::new(&[], None);

    assert!(matches!(booking.reserve("a", "ada"), Written::Applied(_)));
    assert!(matches!(booking.reserve("a", "ada"), Written::AlreadyApplied(_)));
    assert!(matches!(booking.reserve("b", "bob"), Written::Rejected(Rejection::LostRace(_))));
    block_on(booking.queue.drain()).unwrap();

    assert_eq!((booking.seat()["owner"].as_str(), booking.mailer.requests.take().len()), (Some("ada"), 1));
}

#[test]
fn a_mail_that_can_never_be_sent_fails_at_once() {
    for (owner, statuses, error) in [(" ", &[][..], "the mail has no recipient"), ("ada", &[404], "404")] {
        let booking = Booking::new(statuses, None);
        assert!(matches!(booking.reserve("a", owner), Written::Applied(_)));

        block_on(booking.queue.drain()).unwrap();

        let job = booking.confirmation("a");
        assert_eq!((job.state, job.attempts, &booking.seat()["confirmed"]), (JobState::Failed, 1, &json!(0)));
        assert!(job.error.unwrap().contains(error));
    }
}

#[test]
fn a_bad_secret_makes_the_job_wait_and_says_why() {
    let booking = Booking::new(&[], Some("not base64!"));
    assert!(matches!(booking.reserve("a", "ada"), Written::Applied(_)));

    block_on(booking.queue.drain_for(std::time::Duration::from_secs(300))).unwrap();

    let job = booking.confirmation("a");
    assert_eq!((job.state, job.attempts), (JobState::Pending, 1));
    let error = "MAIL_SECRET cannot sign the mail: a signing secret must be whsec_ followed by base64";
    assert_eq!(job.error.as_deref(), Some(error));
}
