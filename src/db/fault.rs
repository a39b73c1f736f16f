/// What the text of a D1 error says about the write that caused it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Not applied, and never will be unchanged.
    Rejected,
    /// Not applied: the database is full. Deletes still work.
    Full,
    /// Not applied: a quota or a limit on calls is spent.
    Spent,
    /// Unknown. Find out, then replay with backoff.
    Transient,
    /// Unknown. Find out, then slow down and send less.
    Overloaded,
    /// Unknown. Find out, and never resend unchanged.
    TooLarge,
    /// Unknown, since the text is new to us.
    Unrecognised,
}

/// The first match wins. Rejections come first, because their text can quote a user's table name or value.
pub(crate) const TEXTS: &[(Fault, &[&str])] = &[
    (
        Fault::Rejected,
        &[
            "SQLITE_CONSTRAINT",
            "SQLITE_ERROR",
            "SQLITE_TOOBIG",
            "SQLITE_AUTH",
            "SQLITE_MISMATCH",
            "D1_TYPE_ERROR",
            "Wrong number of parameter bindings",
            "To execute a transaction",
            "only the last statement can have parameters",
            "SQL code did not contain a statement",
            "No SQL statements detected",
        ],
    ),
    (Fault::Full, &["Exceeded maximum DB size", "maximum account storage limit"]),
    // The last is how the meter refuses a handler's call.
    (Fault::Spent, &["free tier daily row", "Too many API requests", "Too many subrequests", " calls, because "]),
    (Fault::TooLarge, &["limited to 32MiB", "exceeded the maximum response size"]),
    (
        Fault::Overloaded,
        &[
            "storage operation exceeded timeout",
            "overloaded",
            "exceeded its memory limit",
            "exceeded its CPU time limit",
            "processing a long-running",
        ],
    ),
    (
        Fault::Transient,
        &[
            "Network connection lost",
            "reset because its code was updated",
            "storage caused object to be reset",
            "transient issue on remote node",
            "client disconnected",
            "Replica disconnected from primary",
            "internal error",
        ],
    ),
];

impl Fault {
    /// Classifies an error's text, with or without its `D1_` prefix.
    pub fn of(message: &str) -> Self {
        let known = TEXTS.iter().find(|(_, texts)| texts.iter().any(|text| message.contains(text)));
        known.map_or(Self::Unrecognised, |(fault, _)| *fault)
    }

    /// Whether the write may have committed, or may yet.
    pub fn leaves_outcome_unknown(self) -> bool {
        !matches!(self, Self::Rejected | Self::Full | Self::Spent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_named_like_an_outage_is_still_a_rejection() {
        assert_eq!(Fault::of("D1_ERROR: no such table: overloaded: SQLITE_ERROR"), Fault::Rejected);
        assert_eq!(Fault::of("D1 DB is overloaded. Requests queued for too long."), Fault::Overloaded);
    }

    #[test]
    fn a_batch_with_no_sql_is_a_rejection() {
        assert_eq!(Fault::of("D1_ERROR: No SQL statements detected."), Fault::Rejected);
    }

    #[test]
    fn new_text_proves_nothing() {
        assert!(Fault::of("the moon is in the wrong house").leaves_outcome_unknown());
    }
}
