//! A database and a clock for native tests, with the feature `sqlite`.
//!
//! [`Sqlite`] runs d1q's own SQL, and your effects, under `cargo test` and on any executor.
//!
//! ```
//! use d1q::{Done, Job, NewJob, Outcome, enqueue, sql, sqlite::Sqlite};
//! use serde_json::{Value, json};
//!
//! async fn welcome(job: Job<Value>) -> Outcome {
//!     Ok(Done::new().with(sql("UPDATE users SET credit = 5 WHERE id = ?").bind(job.payload["user"].as_i64())))
//! }
//!
//! let db = Sqlite::new()?;
//! db.migrate("CREATE TABLE users (id INTEGER PRIMARY KEY, credit INTEGER)")?;
//! db.execute(&[sql("INSERT INTO users (id) VALUES (7)"), enqueue(NewJob::new("welcome", &json!({ "user": 7 })))])?;
//!
//! let report = futures::executor::block_on(db.queue()?.handle("welcome", welcome).drain())?;
//!
//! assert_eq!(report.succeeded, 1);
//! assert_eq!(db.query::<Value>(sql("SELECT credit FROM users"))?, [json!({ "credit": 5 })]);
//! # Ok::<(), d1q::Error>(())
//! ```

mod batch;
mod connection;
mod host;

use std::{future::ready, rc::Rc, time::Duration};

use futures::{FutureExt, future::LocalBoxFuture};
use rusqlite::Connection;
use serde::de::DeserializeOwned;

use crate::{
    Error, MIGRATIONS, Queue, Settings, Statement,
    db::{Database, Reply},
    text,
};
use batch::d1_text;
use host::{Clock, Host};

/// An in-memory database that answers as D1 does, with D1's limits and the text of its errors. Clones share it.
///
/// Its bill differs: `rows_written` leaves out index entries, and `rows_read` is an estimate.
#[derive(Clone, Debug)]
pub struct Sqlite {
    connection: Rc<Connection>,
    host: Rc<Host>,
}

impl Sqlite {
    /// A database with d1q's [`MIGRATIONS`] applied.
    pub fn new() -> Result<Self, Error> {
        let sqlite = Self::empty()?;
        MIGRATIONS.iter().try_for_each(|migration| sqlite.migrate(migration.sql))?;
        Ok(sqlite)
    }

    /// A database with no tables.
    pub fn empty() -> Result<Self, Error> {
        let (connection, clock) = (connection::open().map_err(refused)?, Clock::default());
        let sqlite = Self { connection: connection.into(), host: Host::new(clock.clone()).into() };
        sqlite.read_time_from(move || clock.now_ms())?;
        Ok(sqlite)
    }

    /// Runs a script of any number of statements, such as one of your own migrations.
    pub fn migrate(&self, script: &str) -> Result<(), Error> {
        self.connection.execute_batch(script).map_err(refused)
    }

    /// A queue on this database and its clock, with the default settings and no handlers.
    pub fn queue(&self) -> Result<Queue, Error> {
        self.queue_with(&[])
    }

    /// As [`queue`](Self::queue), with `D1Q_` variables, such as `("D1Q_PLAN", "paid")`.
    pub fn queue_with(&self, variables: &[(&str, &str)]) -> Result<Queue, Error> {
        let variable = |wanted: &str| variables.iter().find(|(name, _)| *name == wanted).map(|(_, it)| (*it).into());
        Ok(Queue::on(Rc::new(self.clone()), self.host.clone(), Settings::read(variable)?))
    }

    /// Runs the statements as one transaction, as D1's `batch` does. It refuses those that
    /// [`Statement::prepare`] would.
    pub fn execute(&self, statements: &[Statement]) -> Result<Reply, Error> {
        if statements.iter().any(|statement| statement.expected_changes().is_some()) {
            return Err(Error::Invalid("a plain batch cannot enforce expect_changes; use `once`".into()));
        }
        Statement::check_all(statements).map_err(Error::Invalid)?;
        batch::run(&self.connection, statements).map_err(Error::Database)
    }

    /// The rows of one statement, each as a struct of its columns or as a `serde_json::Value`.
    pub fn query<T: DeserializeOwned>(&self, statement: Statement) -> Result<Vec<T>, Error> {
        let rows = self.execute(&[statement.with_rows()])?.rows.concat();
        text::parse(&rows).map_err(|problem| Error::Database(format!("a row does not fit its type: {problem}")))
    }

    /// Puts the clock forward, for the queue and for SQL's `unixepoch()`, so that schedules fall due. The clock
    /// otherwise keeps real time.
    pub fn advance(&self, time: Duration) {
        self.host.clock.advance(time);
    }

    /// The lines that its queues have logged, oldest first.
    pub fn log(&self) -> Vec<serde_json::Value> {
        self.host.lines()
    }

    #[doc(hidden)]
    pub fn connection(&self) -> Rc<Connection> {
        self.connection.clone()
    }

    /// For a simulation, which has a clock of its own.
    #[doc(hidden)]
    pub fn read_time_from(&self, now_ms: impl Fn() -> u64 + Clone + Send + 'static) -> Result<(), Error> {
        connection::replace_unixepoch(&self.connection, now_ms).map_err(refused)
    }
}

impl Database for Sqlite {
    fn batch<'a>(&'a self, statements: &'a [Statement]) -> LocalBoxFuture<'a, Result<Reply, String>> {
        ready(batch::run(&self.connection, statements)).boxed_local()
    }
}

fn refused(error: rusqlite::Error) -> Error {
    Error::Database(d1_text(error))
}
