use super::{query, tickets};
use crate::{
    db::Statement,
    model::{Return, StopCause, Ticket},
};

/// Gives a queue's period back what it was charged for these jobs, which never started.
pub fn refund_rate(unstarted: &[&Ticket]) -> impl Iterator<Item = Statement> + use<> {
    let refund = |tickets: String| [query!(refund_rate, tickets = &tickets), query!(refund_pattern_rate, tickets)];
    tickets::bare(unstarted).into_iter().flat_map(refund)
}

/// Deletes the claims of jobs that go back with no verdict.
pub fn release(returned: &[(Ticket, Return)]) -> impl Iterator<Item = Statement> + use<> {
    let those = |wanted: fn(Return) -> bool| -> Vec<&Ticket> {
        returned.iter().filter(|(_, why)| wanted(*why)).map(|(ticket, _)| ticket).collect()
    };
    let stopped = returned.iter().filter_map(|(ticket, why)| match why {
        Return::Stopped(cause) => Some((ticket, (cause.text(), *cause == StopCause::InvocationEnded, cause.needs()))),
        _ => None,
    });
    let unused = those(|why| matches!(why, Return::Refund | Return::Blocked));
    let all = tickets::bare(&those(|_| true));
    let statements = [
        tickets::with_data(stopped).map(|tickets| query!(record_stop, tickets)),
        tickets::bare(&those(|why| why == Return::Abandon)).map(|tickets| query!(abandon, tickets)),
        tickets::bare(&those(|why| why == Return::Blocked)).map(|tickets| query!(reexamine, tickets)),
        all.as_deref().map(|tickets| query!(hand_back, tickets)),
        all.map(|tickets| query!(release, tickets)),
    ];
    refund_rate(&unused).chain(statements.into_iter().flatten())
}
