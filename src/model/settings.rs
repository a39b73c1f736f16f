use std::{fmt::Display, ops::RangeInclusive};

use super::Error;

const HOUR_MS: u64 = 3_600_000;
const DAY_MS: u64 = 24 * HOUR_MS;
/// Half of Free's 13,000 GB-s a day, at the 128 MB that an active Durable Object counts as.
const FREE_RUNNER_MS: u64 = 50_000_000;
/// `/health` makes a call to each.
pub(crate) const MOST_DATABASES: usize = 50;

/// The Workers plan, whose limits a run keeps to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plan {
    /// Workers Free.
    Free,
    /// Workers Paid.
    Paid,
}

/// The `D1Q_` variables, checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub(crate) plan: Plan,
    pub(crate) daily_writes: Option<u64>,
    /// In thousandths.
    pub(crate) database_share: u32,
    pub(crate) concurrency: usize,
    pub(crate) lease_ms: u64,
    pub(crate) backoff_ms: u64,
    pub(crate) keep_ms: u64,
    pub(crate) run_ms: u64,
    pub(crate) poll_ms: u64,
    pub(crate) max_runs: u32,
    /// How long runners may be at work in a day.
    pub(crate) daily_runner_ms: Option<u64>,
    /// In lower case. Cloudflare knows which there are.
    pub(crate) jurisdiction: Option<String>,
    /// `D1Q_SELF` is bound, which no longer does anything.
    pub(crate) has_self_binding: bool,
    pub(crate) paused: bool,
    pub(crate) alert_url: Option<String>,
}

impl Settings {
    /// Reads each variable through `variable`. Case and surrounding spaces do not matter, and empty means unset.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self, Error> {
        let variables = Variables(&variable);
        let plans = [("free", Plan::Free), ("paid", Plan::Paid)];
        let plan = variables.word("D1Q_PLAN", "free or paid", &plans)?.unwrap_or(Plan::Free);
        let switch = [("true", true), ("false", false), ("1", true), ("0", false), ("yes", true), ("no", false)];
        Ok(Self {
            plan,
            daily_writes: variables.number("D1Q_DAILY_WRITES", 1..=1 << 50)?.or((plan == Plan::Free).then_some(50_000)),
            database_share: variables.thousandths("D1Q_DATABASE_SHARE")?.unwrap_or(330),
            concurrency: variables.number("D1Q_CONCURRENCY", 1..=1000)?.unwrap_or(5) as usize,
            lease_ms: variables.number("D1Q_LEASE_MS", 200..=HOUR_MS)?.unwrap_or(120_000),
            backoff_ms: variables.number("D1Q_BACKOFF_MS", 0..=6 * HOUR_MS)?.unwrap_or(15_000),
            keep_ms: variables.number("D1Q_KEEP_MS", 0..=36_500 * DAY_MS)?.unwrap_or(7 * DAY_MS),
            run_ms: variables.number("D1Q_RUN_MS", 1..=900_000)?.unwrap_or(55_000),
            poll_ms: variables.number("D1Q_POLL_MS", 0..=900_000)?.unwrap_or(0),
            max_runs: variables.number("D1Q_MAX_RUNS", 1..=500)?.unwrap_or(if plan == Plan::Free { 4 } else { 32 })
                as u32,
            daily_runner_ms: (plan == Plan::Free).then_some(FREE_RUNNER_MS),
            jurisdiction: variables.text("D1Q_JURISDICTION").map(|name| name.to_ascii_lowercase()),
            has_self_binding: variable("D1Q_SELF").is_some(),
            paused: variables.word("D1Q_PAUSED", "true or false", &switch)?.unwrap_or(false),
            alert_url: variables.url("D1Q_ALERT_URL")?,
        })
    }

    /// The day's allowance of writes, as a number that D1 can bind.
    pub(crate) fn daily_writes(&self) -> u64 {
        self.daily_writes.unwrap_or(1 << 50)
    }
}

/// The names in `D1Q_DATABASES`. One that came twice would be served twice.
#[inline(never)]
pub(crate) fn database_names(list: &str) -> Result<Vec<&str>, Error> {
    let mut names = Vec::new();
    for name in list.split([',', ' ', '\t', '\r', '\n']).filter(|name| !name.is_empty()) {
        let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-$".contains(&byte));
        if !is_name || names.contains(&name) || names.len() >= MOST_DATABASES {
            let expected = format!("up to {MOST_DATABASES} different binding names, with commas between them");
            return Err(Error::Configuration(format!("D1Q_DATABASES must be {expected}, not {list:?}")));
        }
        names.push(name);
    }
    Ok(names)
}

#[inline(never)]
fn parsed<T>(name: &str, value: &str, expected: &dyn Display, parse: &dyn Fn(&str) -> Option<T>) -> Result<T, Error> {
    parse(value).ok_or_else(|| Error::Configuration(format!("{name} must be {expected}, not {value:?}")))
}

#[inline(never)]
fn is_url(text: &str) -> bool {
    let (scheme, rest) = text.split_once("://").unwrap_or_default();
    ["http", "https"].contains(&&*scheme.to_ascii_lowercase()) && !rest.is_empty() && !rest.contains(' ')
}

struct Variables<'a>(&'a dyn Fn(&str) -> Option<String>);

impl Variables<'_> {
    fn text(&self, name: &str) -> Option<String> {
        self.0(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    fn parsed<T>(
        &self,
        name: &str,
        expected: impl Display,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        self.text(name).map(|value| parsed(name, &value, &expected, &parse)).transpose()
    }

    fn word<T: Copy>(&self, name: &str, expected: &str, words: &[(&str, T)]) -> Result<Option<T>, Error> {
        self.parsed(name, expected, |value| {
            words.iter().find(|(word, _)| value.eq_ignore_ascii_case(word)).map(|(_, meaning)| *meaning)
        })
    }

    /// A URL is often a secret, so the error does not quote it.
    fn url(&self, name: &str) -> Result<Option<String>, Error> {
        match self.text(name) {
            Some(url) if !is_url(&url) => {
                Err(Error::Configuration(format!("{name} must be an https:// or http:// URL")))
            }
            url => Ok(url),
        }
    }

    /// A fraction as people write one: `0.5`, `.5`, `0,5` or `50%`.
    fn thousandths(&self, name: &str) -> Result<Option<u32>, Error> {
        self.parsed(name, "a fraction from 0.01 to 1", |value| {
            let (number, scale) = value.strip_suffix('%').map_or((value, 1000.0), |percent| (percent.trim(), 10.0));
            let thousandths = number.replace(',', ".").parse::<f64>().ok()? * scale;
            (10.0..=1000.0).contains(&thousandths).then_some(thousandths.round() as u32)
        })
    }

    fn number(&self, name: &str, range: RangeInclusive<u64>) -> Result<Option<u64>, Error> {
        let expected = format_args!("a whole number from {} to {}", range.start(), range.end());
        self.parsed(name, expected, |value| whole_number(value).filter(|number| range.contains(number)))
    }
}

/// Digits, perhaps in groups of three: `120000`, `120,000` or `120_000`.
pub(crate) fn whole_number(text: &str) -> Option<u64> {
    let groups = || text.split([',', '_', ' ']);
    groups().skip(1).all(|group| group.len() == 3).then(|| groups().collect::<String>().parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, value: &str) -> Result<Settings, Error> {
        Settings::read(|asked| (asked == name).then(|| value.to_owned()))
    }

    #[test]
    fn values_are_read_as_people_type_them() {
        assert_eq!(read("D1Q_PLAN", " Paid").unwrap().plan, Plan::Paid);
        assert!(read("D1Q_PAUSED", "TRUE\n").unwrap().paused);
        assert_eq!(read("D1Q_LEASE_MS", "").unwrap().lease_ms, 120_000);
        for spelling in ["60000", " 60,000 ", "60_000", "+60000"] {
            assert_eq!(read("D1Q_LEASE_MS", spelling).unwrap().lease_ms, 60_000, "{spelling}");
        }
    }

    #[test]
    fn a_share_is_a_fraction_or_a_percentage() {
        for spelling in ["0.5", ".5", "0,5", "50%", " 50 % "] {
            assert_eq!(read("D1Q_DATABASE_SHARE", spelling).unwrap().database_share, 500, "{spelling}");
        }
        for bad in ["0", "50", "NaN", "half"] {
            assert!(read("D1Q_DATABASE_SHARE", bad).unwrap_err().to_string().contains("D1Q_DATABASE_SHARE"), "{bad}");
        }
    }

    #[test]
    fn a_bad_value_is_refused_by_name() {
        let bad = [("D1Q_PLAN", "pro"), ("D1Q_CONCURRENCY", "0"), ("D1Q_LEASE_MS", "120"), ("D1Q_RUN_MS", "1,5")];
        for (name, value) in bad.into_iter().chain([("D1Q_KEEP_MS", "60.000"), ("D1Q_PAUSED", "maybe")]) {
            assert!(read(name, value).unwrap_err().to_string().contains(name), "{name} = {value}");
        }
    }

    #[test]
    fn a_list_of_databases_is_read_as_typed_and_names_each_once() {
        assert_eq!(database_names(" DB_A, DB_B,DB_C\n").unwrap(), ["DB_A", "DB_B", "DB_C"]);
        for bad in ["DB_A, DB_A", "DB_A; DB_B", "[object Object]"] {
            assert!(database_names(bad).unwrap_err().to_string().contains("D1Q_DATABASES"), "{bad}");
        }
    }

    #[test]
    fn only_free_has_a_daily_allowance_by_default() {
        assert_eq!(read("D1Q_PLAN", "free").unwrap().daily_writes, Some(50_000));
        assert_eq!(read("D1Q_PLAN", "paid").unwrap().daily_writes, None);
    }
}
