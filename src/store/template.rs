//! Loads `.sql` files. `{name}` in one stands for `fragments/name.sql`, so that the fence, say, is written once.

macro_rules! fragments {
    ($($name:literal),*) => { &[$((concat!("{", $name, "}"), include_str!(concat!("fragments/", $name, ".sql")))),*] };
}

/// A fragment may use those after it.
const FRAGMENTS: &[(&str, &str)] = fragments![
    "at_hand",
    "lane_verdict",
    "lagging",
    "runnable",
    "runnable_since",
    "seen",
    "wanted_pending",
    "wanted_ready",
    "running",
    "paused",
    "wanted",
    "ready_kinds",
    "live_claims",
    "expired",
    "reach",
    "young",
    "pruned_to",
    "held",
    "owned",
    "due",
    "changed",
    "orphans",
    "handed_out",
    "recorded",
    "settled",
    "awaited",
    "renewable",
    "free",
    "blocker",
    "ours",
    "our_schedule",
    "as_read",
    "unchanged",
    "writes_left",
    "now"
];

/// Fills in the fragments and drops comments and indentation, which would be sent with every call.
pub(crate) fn expand(template: &str) -> String {
    let filled = FRAGMENTS.iter().fold(template.to_owned(), |sql, (name, text)| sql.replace(name, text.trim_end()));
    let code = filled.lines().map(|line| line.split_once("--").map_or(line, |(code, _)| code).trim());
    code.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The statement in a `.sql` file beside the caller, expanded once.
macro_rules! query {
    ($file:literal) => {{
        static SQL: std::sync::LazyLock<String> =
            std::sync::LazyLock::new(|| $crate::store::expand(include_str!($file)));
        $crate::sql(SQL.as_str())
    }};
}
pub(crate) use query;
