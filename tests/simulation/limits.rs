//! Each queue's pause, limits and period, worked out from the columns that users write and the claims that were seen.

use std::collections::BTreeMap;

use crate::{queue_edits::Edit, support::Sqlite};

/// Of a row of `d1q_queues`, or of a queue under all the rows that match it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    pub paused_at: Option<u64>,
    pub max_running: Option<u32>,
    /// So many starts in so many milliseconds.
    pub rate: Option<(u32, u32)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Period {
    began_at: u64,
    /// Under the rate of its last claim.
    ends_at: u64,
    /// The job and the token of each claim that counts against it.
    pub claims: Vec<(i64, i64)>,
}

/// All names are in lower case.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Queues {
    pub rows: BTreeMap<String, Limits>,
    /// By queue, the latest period under a rate of its own. It goes when the queue's row does.
    own_periods: BTreeMap<String, Period>,
    /// By queue, the latest under a pattern's rate.
    pattern_periods: BTreeMap<String, Period>,
}

impl Limits {
    pub fn is_paused(&self) -> bool {
        self.paused_at.is_some()
    }
}

impl Queues {
    /// Before an edit. The rows alone cannot show that one was replaced.
    pub fn expect(&mut self, edit: Edit, name: &str) {
        if edit == Edit::Replace {
            self.own_periods.remove(&name.to_ascii_lowercase());
        }
    }

    /// After a write.
    pub fn next(&self, sqlite: &Sqlite, now: u64) -> Self {
        const ROWS: &str = "SELECT lower(name), paused, max_running, rate_limit, rate_period_ms FROM d1q_queues";
        let rows = BTreeMap::from_iter(sqlite.select(ROWS, |row| {
            let name: String = row.get(0)?;
            let since = self.rows.get(&name).and_then(|old| old.paused_at).unwrap_or(now);
            let (paused_at, rate) = (row.get::<_, bool>(1)?.then_some(since), Option::zip(row.get(3)?, row.get(4)?));
            Ok((name, Limits { paused_at, max_running: row.get(2)?, rate }))
        }));
        let mut next = Self { rows, ..self.clone() };
        next.own_periods.retain(|queue, _| next.rows.contains_key(queue));
        if !next.pattern_periods.is_empty() {
            // A period that is over may be pruned, and then no longer rate can bring it back.
            let kept: Vec<String> = sqlite.select("SELECT lower(queue) FROM d1q_periods", |row| row.get(0));
            next.pattern_periods.retain(|queue, period| now < period.ends_at || kept.contains(queue));
        }
        next
    }

    pub fn limits(&self, queue: &str) -> Limits {
        let queue = queue.to_ascii_lowercase();
        let specificity = |name: &str| match name.strip_suffix('*') {
            Some(prefix) => queue.starts_with(prefix).then_some(prefix.len()),
            None => (name == queue).then_some(usize::MAX),
        };
        let matching = || self.rows.iter().filter_map(|(name, row)| Some((specificity(name)?, row)));
        Limits {
            paused_at: matching().filter_map(|(_, row)| row.paused_at).min(),
            max_running: matching().filter_map(|(rank, row)| Some((rank, row.max_running?))).max().map(|it| it.1),
            rate: matching().filter_map(|(rank, row)| Some((rank, row.rate?))).max().map(|it| it.1),
        }
    }

    /// Counts a claim against its queue's rate, if it has one, and gives the period with that claim in it.
    pub fn charge(&mut self, queue: &str, claim: (i64, i64), now: u64) -> Period {
        let Some((_, ms)) = self.limits(queue).rate else { return Period::default() };
        let queue = queue.to_ascii_lowercase();
        let period = if self.rows.get(&queue).is_some_and(|row| row.rate.is_some()) {
            let own = self.own_periods.entry(queue.clone()).or_default();
            if let Some(carried) = self.pattern_periods.get(&queue).filter(|it| it.began_at > own.began_at) {
                *own = carried.clone();
            }
            own
        } else {
            self.pattern_periods.entry(queue).or_default()
        };
        if period.began_at + u64::from(ms) <= now {
            *period = Period { began_at: now, ..Period::default() };
        }
        period.ends_at = period.began_at + u64::from(ms);
        period.claims.push(claim);
        period.clone()
    }
}
