/// What becomes of one call on its way to D1 and back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Normal,
    /// It lands and is answered, with this much more time on the way there and on the way back.
    Slow {
        there_ms: u64,
        back_ms: u64,
    },
    /// It never lands, and the caller gets this error.
    Dropped(&'static str),
    /// It lands, and the caller gets this error.
    ReplyLost(&'static str),
    /// The caller gets `error`, and it lands `after_ms` later.
    Late {
        error: &'static str,
        after_ms: u64,
    },
    /// It lands, and the caller never hears.
    Unanswered,
    /// It lands, and the caller dies in place of reading the reply.
    KillsCaller,
}

/// D1's error texts, by what they say about a write.
pub mod errors {
    pub const CONNECTION_LOST: &str = "D1_ERROR: Network connection lost.";
    pub const STORAGE_TIMEOUT: &str =
        "D1_ERROR: D1 DB storage operation exceeded timeout which caused object to be reset.";
    pub const OVERLOADED: &str = "D1_ERROR: D1 DB is overloaded. Requests queued for too long.";
    pub const RESPONSE_TOO_LARGE: &str = "D1_ERROR: The query exceeded the maximum response size.";
    pub const NEVER_SEEN: &str = "D1_ERROR: something that no list of errors holds";
    pub const DATABASE_FULL: &str = "D1_ERROR: Exceeded maximum DB size";
    pub const QUOTA_SPENT: &str = "D1_ERROR: Your account has exceeded D1's free tier daily row write limit.";

    /// Nothing is known, and the same call may work next time.
    pub const TRANSIENT: &[&str] = &[
        CONNECTION_LOST,
        "D1_ERROR: D1 DB reset because its code was updated.",
        "D1_ERROR: Internal error in D1 DB storage caused object to be reset.",
        "D1_ERROR: Cannot resolve D1 DB due to transient issue on remote node.",
        "Can't read from request stream because client disconnected.",
        "D1_ERROR: Replica disconnected from primary.",
        "internal error; reference = 0123456789",
    ];
    /// Nothing is known, and the database is struggling.
    pub const STRAINED: &[&str] = &[
        STORAGE_TIMEOUT,
        OVERLOADED,
        "D1_ERROR: D1 DB's isolate exceeded its memory limit and was reset.",
        "D1_ERROR: D1 DB exceeded its CPU time limit and was reset.",
        "D1_ERROR: Currently processing a long-running export.",
    ];
    /// Nothing is known, and the same call will not work.
    pub const TOO_LARGE: &[&str] =
        &[RESPONSE_TOO_LARGE, "D1_ERROR: Serialized RPC arguments or return values are limited to 32MiB"];
    /// It was not applied, so these go only with [`Dropped`](super::Delivery::Dropped).
    pub const REFUSED: &[&str] = &[DATABASE_FULL, QUOTA_SPENT, "Too many API requests by single worker invocation."];
}
