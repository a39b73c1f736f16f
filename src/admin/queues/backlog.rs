//! How many jobs wait in each queue, as far as they were counted.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{super::calls, Problem};
use crate::{
    Queue,
    store::{Batch, Query, query},
};

/// How many jobs are read from each of the five places where those that are not ready wait.
pub const SAMPLE: u64 = 250;
/// Keeps an exact count well within the 30 seconds that D1 allows.
const MOST: u64 = 1_000_000;

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Ready,
    Scheduled,
    Blocked,
}

/// A range of an index.
#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum Source {
    Ready,
    Due,
    Changed,
    Scheduled,
    Awaiting,
    Blocked,
}

impl Part {
    fn sources(self) -> &'static [Source] {
        match self {
            Self::Ready => &[Source::Ready, Source::Due, Source::Changed],
            Self::Scheduled => &[Source::Scheduled],
            Self::Blocked => &[Source::Due, Source::Awaiting, Source::Blocked],
        }
    }
}

#[derive(Deserialize)]
struct Tally {
    source: Source,
    queue: String,
    /// `None` for jobs that are running or have ended.
    part: Option<Part>,
    seen: u64,
}

#[derive(Deserialize)]
struct Scale {
    jobs_at_most: u64,
    may_miss_kinds: u8,
}

pub struct Backlog {
    /// By the queue's name in lower case, which sorts as the column does.
    queues: BTreeMap<String, Vec<Tally>>,
    cut_short: Vec<Source>,
    /// If not, it leaves out the ready index, which is counted queue by queue.
    pub is_exact: bool,
    pub jobs_at_most: u64,
}

impl Backlog {
    /// Reads `sample` jobs from each place, or with `None` every pending job.
    pub async fn read(queue: &Queue, sample: Option<u64>) -> Result<Self, Problem> {
        let is_exact = sample.is_none();
        let (cap, ready_cap) = sample.map_or((MOST, MOST), |sample| (sample, 0));
        let mut batch = Batch::default();
        let tallies = batch.read(Query::<Tally>::from(query!(tally_backlog, ready_cap, due_cap = cap, cap)));
        let scale = batch.read(Query::<Scale>::from(query!(backlog_scale)));
        let reply = calls::read(queue, &batch).await?;
        let (tallies, scale) = (tallies.all(&reply)?, scale.only(&reply)?);

        let seen = |source| tallies.iter().filter(|tally| tally.source == source).map(|tally| tally.seen).sum::<u64>();
        let sources = [Part::Ready, Part::Scheduled, Part::Blocked].into_iter().flat_map(Part::sources);
        let mut cut_short: Vec<_> = sources.copied().filter(|source| seen(*source) >= cap).collect();
        if !is_exact && scale.may_miss_kinds == 1 {
            cut_short.push(Source::Ready);
        }
        let mut queues = BTreeMap::<_, Vec<_>>::new();
        for tally in tallies.into_iter().filter(|tally| tally.part.is_some()) {
            queues.entry(tally.queue.to_ascii_lowercase()).or_default().push(tally);
        }
        Ok(Self { queues, cut_short, is_exact, jobs_at_most: scale.jobs_at_most })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.queues.values().filter_map(|tallies| Some(tallies.first()?.queue.as_str()))
    }

    pub fn count(&self, name: &str, part: Part) -> u64 {
        let tallies = self.queues.get(&name.to_ascii_lowercase()).into_iter().flatten();
        tallies.filter(|tally| tally.part == Some(part)).map(|tally| tally.seen).sum()
    }

    /// Whether any queue may have more jobs in `part` than were counted.
    pub fn may_have_more(&self, part: Part) -> bool {
        part.sources().iter().any(|source| self.cut_short.contains(source))
    }

    /// Whether every queue that has a pending job is known.
    pub fn is_complete(&self) -> bool {
        self.cut_short.is_empty()
    }
}
