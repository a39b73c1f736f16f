//! Says which fault is switched on. `npm run faults` adds this module to its copy of the crate.

use std::{borrow::Cow, sync::LazyLock};

static ACTIVE: LazyLock<Option<usize>> = LazyLock::new(|| std::env::var("D1Q_FAULT").ok()?.parse().ok());

/// The name is there for the compiler's errors to show.
pub(crate) fn is_on(number: usize, _name: &str) -> bool {
    *ACTIVE == Some(number)
}

/// Turns `/*<7*/original/*7|replacement|7*/` into its replacement, if fault 7 is on.
pub fn in_sql(sql: &str) -> Cow<'_, str> {
    static MARKS: LazyLock<Option<[String; 3]>> =
        LazyLock::new(|| ACTIVE.map(|n| [format!("/*<{n}*/"), format!("/*{n}|"), format!("|{n}*/")]));
    let Some([open, middle, close]) = MARKS.as_ref().filter(|[open, ..]| sql.contains(open)) else { return sql.into() };
    let mut parts = sql.split(open);
    let before = parts.next().unwrap_or_default().to_owned();
    let rest = parts.filter_map(|part| Some(part.split_once(middle)?.1.replacen(close, " ", 1)));
    rest.fold(before, |sql, part| sql + " " + &part).into()
}
