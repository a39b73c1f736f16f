//! Numbers a run's batches, and finds out what became of each.
//!
//! Each batch advances the run's row in `d1q_runs`, or aborts. After an error that proves nothing, a *close* takes the
//! batch's number if it is still free, and reads who has it.

use super::{Setup, batch::Decision, retries::RetryPolicy};
use crate::{
    db::{Fault, Reply, Statement},
    model::{Error, Instant, OperationId, Origin, StoredReport},
    store::{
        self, Batch, Rereads, Rows,
        ledger::{self, Entry, Position},
        prune, schema, statistics,
    },
};

/// A run that holds jobs goes on for longer.
const CLOSE_TRIES: u32 = 8;
const UNSEEN_CALLS: &str =
    "the invocation has made calls that d1q cannot see: if a handler makes them, declare its kind's `calls`";

#[must_use]
pub enum Fate {
    Applied(Reply),
    /// It was applied but its reply was lost. This one has the rows that could be read again.
    Recovered(Reply),
    /// It was not applied, and now cannot be.
    NotApplied {
        fault: Fault,
        error: String,
    },
    /// It was stopped before it could scan a table, and the cause is gone.
    Deferred,
    /// It was a wake's first, and was stopped before it wrote anything, because the day's writes are spent.
    DayIsSpent,
}

enum LedgerState {
    Idle,
    /// A batch is in flight.
    Sent,
    /// The close goes at this moment, after so many tries.
    WillClose {
        at: Instant,
        tries: u32,
        error: String,
    },
    Closing {
        tries: u32,
        position: Rows<Position>,
    },
    /// Repairs go one call at a time, last first, outside the ledger since they can be repeated. The run then goes on,
    /// or fails with the error.
    Repairing {
        calls: Vec<Vec<Statement>>,
        is_sent: bool,
        then: Option<Error>,
    },
}

pub struct Ledger {
    run: String,
    origin: Origin,
    position: Position,
    state: LedgerState,
    /// Of the batch whose fate is open.
    rereads: Rereads,
    alive_ms: u64,
    first_error: String,
    /// How much to prune, and how old, to make room in a full database.
    pruning: (usize, u64),
    has_forgotten_statistics: bool,
    pub uncertain_writes: u64,
    daily_writes: Option<u64>,
}

impl Ledger {
    pub fn new(Setup { id, source, limits, settings, seat, runner_error, .. }: &Setup) -> Self {
        Self {
            run: id.clone(),
            origin: Origin {
                source: *source,
                runner: seat.as_ref().map(|seat| seat.number),
                runner_error: runner_error.clone(),
            },
            position: Position::default(),
            state: LedgerState::Idle,
            rereads: Rereads::default(),
            alive_ms: 0,
            first_error: String::new(),
            pruning: (limits.slices().upkeep_rows, settings.keep_ms),
            has_forgotten_statistics: false,
            uncertain_writes: 0,
            daily_writes: settings.daily_writes,
        }
    }

    /// The id of the batch whose fate is open, or else of the next.
    pub fn operation(&self) -> OperationId {
        OperationId::new(&self.run, self.entry().seq())
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.state, LedgerState::Idle)
    }

    /// The start of the next batch. It `probes` for bad statistics only if there are calls to deal with them. A run that
    /// `only_polls` has no reason to leave a row in the ledger once the day's writes are spent.
    pub fn begin(&self, alive_ms: u64, ends_run: bool, report: &StoredReport, probes: bool, only_polls: bool) -> Batch {
        let (mut batch, operation) = (Batch::default(), self.operation());
        batch.extend((self.position.seq == self.position.voided).then(schema::require_latest));
        let daily_writes = self.daily_writes.filter(|_| only_polls && self.position.seq == 0);
        batch.extend(daily_writes.map(|daily_writes| ledger::require_writes(daily_writes, operation.label("spent"))));
        batch.extend((probes && !self.has_forgotten_statistics).then(|| statistics::probe(operation.label("scans"))));
        batch.extend(Entry { alive_ms, ..self.entry() }.advance(ends_run, report, operation.label("behind")));
        batch
    }

    pub fn send(&mut self, batch: Batch, alive_ms: u64) -> Vec<Statement> {
        let (statements, rereads) = batch.into_parts();
        (self.state, self.rereads, self.alive_ms) = (LedgerState::Sent, rereads, alive_ms);
        statements
    }

    /// The call that the open batch needs next, or how long to wait for that.
    pub fn follow_up(&mut self, has_calls: bool, now: Instant) -> Result<Decision<Vec<Statement>>, Error> {
        if matches!(self.state, LedgerState::Sent) {
            Ok(Decision::WaitUntil(Instant::NEVER))
        } else {
            self.recover(has_calls, now)
        }
    }

    #[inline(never)]
    fn recover(&mut self, has_calls: bool, now: Instant) -> Result<Decision<Vec<Statement>>, Error> {
        match &mut self.state {
            LedgerState::WillClose { error, .. } if !has_calls => {
                let cause = std::mem::take(error);
                Err(self.unknown(cause))
            }
            LedgerState::WillClose { at, .. } if now < *at => Ok(Decision::WaitUntil(*at)),
            LedgerState::WillClose { tries, .. } => {
                let (tries, mut batch) = (*tries, Batch::default());
                batch.push(self.entry().close());
                self.state = LedgerState::Closing { tries, position: batch.read(ledger::position(&self.run)) };
                self.rereads.add_to(&mut batch);
                Ok(Decision::Send(batch.into_parts().0))
            }
            LedgerState::Repairing { is_sent: false, then: Some(error), .. } if !has_calls => Err(error.clone()),
            LedgerState::Repairing { calls, is_sent: is_sent @ false, .. } => {
                *is_sent = true;
                Ok(Decision::Send(calls.pop().unwrap_or_default()))
            }
            _ => Ok(Decision::WaitUntil(Instant::NEVER)),
        }
    }

    /// Takes the answer to the last call, and gives the open batch's fate once that is known.
    pub fn answered(
        &mut self,
        answer: Result<Reply, String>,
        retries: &mut RetryPolicy,
        now: Instant,
    ) -> Result<Option<Fate>, Error> {
        match answer {
            Ok(reply) if matches!(self.state, LedgerState::Sent) => {
                (self.position, self.state) = (self.if_applied(), LedgerState::Idle);
                Ok(Some(Fate::Applied(reply)))
            }
            answer => self.answered_in_trouble(answer, retries, now),
        }
    }

    #[inline(never)]
    fn answered_in_trouble(
        &mut self,
        answer: Result<Reply, String>,
        retries: &mut RetryPolicy,
        now: Instant,
    ) -> Result<Option<Fate>, Error> {
        match (std::mem::replace(&mut self.state, LedgerState::Idle), answer) {
            (LedgerState::Sent, Err(error)) => self.failed(error, retries, now),
            (LedgerState::Closing { position, .. }, Ok(reply)) => self.closed(&position, reply).map(Some),
            (LedgerState::Closing { tries, .. }, Err(error)) => {
                self.close_later(tries.saturating_add(1), error, retries, now)
            }
            (LedgerState::Repairing { calls, then, .. }, Ok(_)) if !calls.is_empty() => self.repair(calls, then),
            // If the statistics could not be dropped, a slow batch is better than none.
            (LedgerState::Repairing { then, .. }, _) => then.map_or(Ok(Some(Fate::Deferred)), Err),
            (LedgerState::Idle | LedgerState::Sent | LedgerState::WillClose { .. }, _) => {
                Err(Error::Database("an answer came to no call".into()))
            }
        }
    }

    #[inline(never)]
    pub fn unknown(&self, cause: String) -> Error {
        Error::UnknownWrite { operation: self.operation().as_str().into(), cause }
    }

    fn failed(&mut self, error: String, retries: &mut RetryPolicy, now: Instant) -> Result<Option<Fate>, Error> {
        let raised = |name| store::raised(&error, &self.operation().label(name)).is_some();
        match Fault::of(&error) {
            fault if fault.leaves_outcome_unknown() => {
                self.uncertain_writes = self.uncertain_writes.saturating_add(1);
                self.close_later(0, error, retries, now)
            }
            Fault::Rejected if raised("behind") => Err(Error::Restored),
            Fault::Rejected if raised("spent") => Ok(Some(Fate::DayIsSpent)),
            Fault::Rejected if raised("scans") => {
                self.has_forgotten_statistics = true;
                self.repair(vec![statistics::forget().into()], None)
            }
            Fault::Rejected => Ok(Some(Fate::NotApplied { fault: Fault::Rejected, error })),
            // A full database refuses even the ledger's row, but takes deletes.
            Fault::Full => {
                let (rows, keep_ms) = self.pruning;
                let deletes = [&prune::delete_expired(rows, keep_ms)[..], &[prune::old_runs(rows)]].concat();
                let passes =
                    [&[prune::pass_followed(rows, keep_ms)], &prune::pass_the_rest(rows, keep_ms)[..]].concat();
                self.repair(vec![passes, deletes], Some(Error::Database(error)))
            }
            Fault::Spent if error.contains("Too many") => Err(Error::Database(format!("{error} ({UNSEEN_CALLS})"))),
            _ => Err(Error::Database(error)),
        }
    }

    fn repair(&mut self, calls: Vec<Vec<Statement>>, then: Option<Error>) -> Result<Option<Fate>, Error> {
        self.state = LedgerState::Repairing { calls, is_sent: false, then };
        Ok(None)
    }

    fn close_later(
        &mut self,
        tries: u32,
        error: String,
        retries: &mut RetryPolicy,
        now: Instant,
    ) -> Result<Option<Fate>, Error> {
        let fault = Fault::of(&error);
        let pause_ms = retries.pause_ms(fault, tries, CLOSE_TRIES, now).filter(|_| fault.leaves_outcome_unknown());
        let Some(pause_ms) = pause_ms else { return Err(self.unknown(error)) };
        let pause_ms = if tries > 0 || fault == Fault::Overloaded { pause_ms } else { 0 };
        if tries == 0 {
            self.first_error.clone_from(&error);
        }
        self.state = LedgerState::WillClose { at: now + pause_ms, tries, error };
        Ok(None)
    }

    fn closed(&mut self, position: &Rows<Position>, reply: Reply) -> Result<Fate, Error> {
        let if_voided = Position { seq: self.entry().seq(), voided: self.entry().seq() };
        let found = position.optional(&reply)?.filter(|found| [self.if_applied(), if_voided].contains(found));
        self.position = found.ok_or(Error::Restored)?;
        if self.position != if_voided {
            return Ok(Fate::Recovered(self.rereads.stand_in(reply)));
        }
        let error = std::mem::take(&mut self.first_error);
        Ok(Fate::NotApplied { fault: Fault::of(&error), error })
    }

    fn entry(&self) -> Entry<'_> {
        Entry { run: &self.run, origin: &self.origin, after: self.position, alive_ms: self.alive_ms }
    }

    fn if_applied(&self) -> Position {
        Position { seq: self.entry().seq(), ..self.position }
    }
}
