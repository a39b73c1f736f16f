//! Verdicts. The fence is checked once for them all, by [`guard`], which must come before them in their batch.

use super::{
    query,
    tickets::{self, Tickets, Timing},
};
use crate::{
    db::Statement,
    model::{PendingEnd, Ticket, Verdict},
};

pub fn accept_edits(edited: &[&Ticket]) -> Option<Statement> {
    Some(query!(accept_edits, tickets = tickets::bare(edited)?))
}

/// Raises `label`, followed by the places of the tickets that are lost, if any is.
pub fn guard(settled: &[&Ticket], label: String) -> Option<Statement> {
    Some(query!(guard, tickets = tickets::bare(settled)?, count = settled.len(), label))
}

pub fn release(settled: &[&Ticket]) -> Option<Statement> {
    Some(query!(release_settled, tickets = tickets::bare(settled)?))
}

/// One statement for each sort of verdict.
pub fn settle<'a>(
    verdicts: impl Iterator<Item = (&'a Ticket, &'a Verdict, Option<Timing>)>,
) -> impl Iterator<Item = Statement> {
    let (mut successes, mut checkpoints, mut retries) = (Tickets::new(), Tickets::new(), Tickets::new());
    let (mut crashes, mut awaiting, mut ends) = (Tickets::new(), Tickets::new(), Tickets::new());
    for (ticket, verdict, timing) in verdicts {
        match verdict {
            Verdict::Succeed { result } => successes.push(ticket, [result], timing),
            Verdict::Checkpoint { position, delay_ms } => checkpoints.push(ticket, (position, delay_ms), timing),
            Verdict::Retry { error, delay_ms } => retries.push(ticket, (error, delay_ms), timing),
            Verdict::CountCrash { error, delay_ms } => crashes.push(ticket, (error, delay_ms), timing),
            Verdict::AwaitOnFailure { ending: PendingEnd { state, error, spends_attempt, .. }, was_interrupted } => {
                awaiting.push(ticket, (error, state.name(), spends_attempt, was_interrupted), timing);
            }
            Verdict::End { state, error, spends_attempt } => {
                ends.push(ticket, (error, state.name(), spends_attempt), timing)
            }
            // See `steps`.
            Verdict::Steps { .. } | Verdict::StepsRefused(_) => {}
        }
    }
    [
        successes.json().map(|tickets| query!(succeed, tickets)),
        checkpoints.json().map(|tickets| query!(checkpoint, tickets)),
        retries.json().map(|tickets| query!(retry, tickets)),
        crashes.json().map(|tickets| query!(count_crash, tickets)),
        awaiting.json().map(|tickets| query!(await_on_failure, tickets)),
        ends.json().map(|tickets| query!(end, tickets)),
    ]
    .into_iter()
    .flatten()
}
