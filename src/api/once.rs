//! Makes any write of the application safe to repeat.

use serde::{Serialize, de::DeserializeOwned};

use super::Queue;
use crate::{
    db::{FIRST_PRIMARY, Fault, Reply, Statement},
    driver::runtime::pause,
    model::Error,
    store::{
        self, Batch, Rows,
        operation::{self, Known},
        schema,
    },
};

const MAX_ID_BYTES: usize = 1000;
const SENDS: u32 = 5;

/// Statements to commit at most once under an id. See [`Queue::once`].
///
/// ```
/// use d1q::{Operation, Queue, Written, sql};
///
/// async fn top_up(queue: &Queue, request_key: &str) -> bool {
///     let credit = sql("UPDATE users SET credit = credit + 5 WHERE id = 7").expect_changes(1);
///     let operation = Operation::new(format!("top-up:{request_key}")).with(credit);
///     matches!(queue.once(&operation).await, Written::Applied(_) | Written::AlreadyApplied(_))
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use = "pass it to `Queue::once`"]
pub struct Operation {
    id: String,
    statements: Vec<Statement>,
    store_result: Result<Option<Statement>, String>,
    bookmark: Option<String>,
}

impl Operation {
    /// `id` must be the same each time the caller means the same write: a request's `Idempotency-Key`, say.
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), statements: Vec::new(), store_result: Ok(None), bookmark: None }
    }

    /// Adds a statement. [`enqueue`](crate::enqueue) gives one too.
    pub fn with(mut self, statement: Statement) -> Self {
        self.statements.push(statement.without_rows());
        self
    }

    /// Stores a value, which every call with this id gets back.
    pub fn result(mut self, value: &impl Serialize) -> Self {
        let json = crate::model::json::encode("result", value);
        self.store_result = json.map(|json| Some(operation::store_value(&self.id, &json)));
        self
    }

    /// Stores what a SELECT of one value gives after the statements have run. Use `json_object` for several.
    pub fn result_from(mut self, select: Statement) -> Self {
        self.store_result = Ok(Some(operation::store_selected(&self.id, &select)));
        self
    }

    /// Continues the D1 session that gave this bookmark.
    pub fn after(mut self, bookmark: impl Into<String>) -> Self {
        self.bookmark = Some(bookmark.into()).filter(|bookmark| !bookmark.trim().is_empty());
        self
    }

    fn check(&self) -> Result<(), String> {
        if self.id.is_empty() || self.id.len() > MAX_ID_BYTES {
            return Err(format!("an operation id must be 1 to {MAX_ID_BYTES} bytes"));
        }
        if let Some(store_result) = self.store_result.as_ref()? {
            store_result.check().map_err(|problem| format!("result: {problem}"))?;
        }
        Statement::check_all(&self.statements)
    }

    /// The result is left out, so that a repeat may offer another and still get the first.
    fn fingerprint(&self) -> String {
        operation::fingerprint(&self.statements)
    }
}

/// What became of an [`Operation`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "the write may not have been applied"]
pub enum Written {
    /// This call committed it.
    Applied(Receipt),
    /// An earlier call committed it, and this one changed nothing.
    AlreadyApplied(Receipt),
    /// The id has been used for other statements. Nothing was written.
    Conflict,
    /// No copy sent so far has committed or ever will. The id may be used again.
    Rejected(Rejection),
    /// It may have committed, or may yet. Call again with the same id, or [look it up](Queue::look_up).
    Unknown(String),
}

/// Why an [`Operation`] was rejected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// An `expect_changes` did not hold: with a version column, another writer came first.
    LostRace(String),
    /// D1 refused a statement, or could not have run it as meant.
    Refused(String),
}

/// The record of an operation that was applied.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Receipt {
    /// The stored result, as JSON.
    pub json: String,
    /// When it was applied, in Unix milliseconds.
    pub applied_at: i64,
    /// A D1 session that starts from this bookmark sees the write.
    pub bookmark: Option<String>,
}

impl Receipt {
    /// The stored result.
    pub fn result<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(&self.json)
    }
}

impl Queue {
    /// Commits the operation's statements in one batch, at most once for as long as `D1Q_KEEP_MS`, and finds out
    /// whether they committed even if D1's reply is lost. With several databases, it is refused until one is
    /// [chosen](Self::for_key).
    pub async fn once(&self, operation: &Operation) -> Written {
        if let Err(problem) = self.check_chosen().map_err(|error| error.to_string()).and_then(|()| operation.check()) {
            return Written::Rejected(Rejection::Refused(problem));
        }
        let call =
            Call { operation, fingerprint: operation.fingerprint(), name: format!("{:016x}", self.runtime.random()) };
        let session = operation.bookmark.as_deref().unwrap_or(FIRST_PRIMARY);
        let (mut epoch, mut copy_in_doubt, mut error) = (0, false, String::new());
        for sends in 0..SENDS {
            let (batch, known) = call.batch(epoch);
            error = match self.db.batch_in_session(batch.statements(), session).await {
                Ok(reply) => return Record::read(&known, reply).map_or_else(unknown, |record| call.answer(record)),
                Err(error) => error,
            };
            let fault = Fault::of(&error);
            copy_in_doubt |= fault.leaves_outcome_unknown();
            let is_outdated = store::raised(&error, &call.label("outdated")).is_some();
            // An earlier call's copy may still be on its way, so a rejection is final only once it is recorded.
            let is_final = !copy_in_doubt && !is_outdated;
            let rejection = if copy_in_doubt {
                Some(operation::reject_repeat(&operation.id, &call.name))
            } else {
                is_final.then(|| operation::reject(&operation.id))
            };
            let record = match self.reconcile(&operation.id, rejection).await {
                Ok(record) if record.receipt.is_some() => return call.answer(record),
                Ok(record) => record,
                Err(cause @ Error::SchemaBehind(_)) if is_final => {
                    return Written::Rejected(Rejection::Refused(cause.to_string()));
                }
                Err(cause) => return Written::Unknown(format!("{error}; then {cause}")),
            };
            epoch = record.known.epoch;
            match fault {
                _ if is_final => return Written::Rejected(self.rejection(&call, error).await),
                _ if is_outdated => {}
                Fault::Transient => pause(&*self.runtime, fault, sends).await,
                _ => break,
            }
        }
        Written::Unknown(call.conflict(&error).unwrap_or(error))
    }

    /// The record of an operation, read from the primary. `None` means not applied so far: a copy may yet commit.
    pub async fn look_up(&self, operation_id: &str) -> Result<Option<Receipt>, Error> {
        self.check_chosen()?;
        Ok(self.reconcile(operation_id, None).await?.receipt)
    }

    async fn rejection(&self, call: &Call<'_>, error: String) -> Rejection {
        if let Some(conflict) = call.conflict(&error) {
            return Rejection::LostRace(conflict);
        }
        Rejection::Refused(match schema::explain(&*self.db, error).await {
            Error::Database(error) => error,
            behind => behind.to_string(),
        })
    }

    /// A bookmark cannot cover a write whose reply was lost, so this always starts from the primary. It accepts an old
    /// schema, under which an earlier release may have applied the operation.
    async fn reconcile(&self, id: &str, rejection: Option<Statement>) -> Result<Record, Error> {
        let mut batch = Batch::default();
        batch.extend(rejection);
        let known = batch.read(operation::look_up(id));
        Record::read(&known, self.send_until_answered(&batch).await?.0)
    }
}

fn unknown(error: Error) -> Written {
    Written::Unknown(error.to_string())
}

struct Record {
    known: Known,
    receipt: Option<Receipt>,
}

impl Record {
    fn read(known: &Rows<Known>, reply: Reply) -> Result<Self, Error> {
        let mut known = known.only(&reply)?;
        let json = known.result.take().unwrap_or_else(|| "null".into());
        let receipt = known.created_at.map(|applied_at| Receipt { json, applied_at, bookmark: reply.bookmark });
        Ok(Self { known, receipt })
    }
}

/// One call to `once`, all of whose copies bear its name.
struct Call<'a> {
    operation: &'a Operation,
    fingerprint: String,
    name: String,
}

impl Call<'_> {
    fn label(&self, what: &str) -> String {
        format!("d1q {} {what} ", self.name)
    }

    fn batch(&self, epoch: u64) -> (Batch, Rows<Known>) {
        let Operation { id, statements, store_result, .. } = self.operation;
        let mut batch = Batch::default();
        batch.push(schema::require_latest());
        batch.extend(operation::record(id, &self.fingerprint, &self.name, epoch, self.label("outdated")));
        batch.extend(store::guarded(statements, &self.label("conflict")));
        batch.extend(store_result.iter().flatten().cloned());
        let known = batch.read(operation::look_up(id));
        (batch, known)
    }

    fn answer(&self, Record { known, receipt }: Record) -> Written {
        match receipt {
            None => Written::Unknown("the operation's own statements removed its record".into()),
            Some(_) if known.fingerprint.as_ref() != Some(&self.fingerprint) => Written::Conflict,
            Some(receipt) if known.call.as_ref() == Some(&self.name) => Written::Applied(receipt),
            Some(receipt) => Written::AlreadyApplied(receipt),
        }
    }

    fn conflict(&self, error: &str) -> Option<String> {
        store::raised(error, &self.label("conflict")).and_then(store::conflict)
    }
}
