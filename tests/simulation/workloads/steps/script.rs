//! What a job with steps is to do. It is in the job's payload.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::{
    chance::{pick, some_of},
    record::Setup,
    workloads::handler::Act,
};

pub const EVENT_TYPES: [&str; 2] = ["a", "b"];
/// Longer than a storm, so that only a wake can end such a wait early.
pub const LONG_MS: u64 = 900_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Script {
    pub parts: Vec<Part>,
    /// Steps of one sort have one name, so only the order in which they begin tells them apart.
    pub shares_names: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Part {
    Work {
        act: Act,
        ms: u64,
        tries: u32,
        /// What its undo does, and for how long.
        undo: Option<(Act, u64)>,
    },
    Sleep(u64),
    Event {
        event_type: usize,
        timeout_ms: Option<u64>,
    },
    Call(Vec<Part>, Option<Link>),
    InTurn(Vec<Part>),
    /// The first failure drops the others.
    Together(Vec<Part>),
    /// The first to end drops the others.
    Race(Vec<Part>),
    Catch(Box<Part>),
    /// `Step::race`, with a branch for each part.
    Contest(Vec<Part>),
    /// `Step::map`, with so many parts under way at once.
    Map(Vec<Part>, usize),
}

/// What a child shares with the jobs of `links.rs`, and with other children.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Link {
    Line(String),
    Member(String),
    After(String),
}

/// What the scripts of one seed are made of.
pub struct Author {
    acts: Vec<Act>,
    sorts: Vec<Sort>,
    undos: Vec<Option<Act>>,
    links: Vec<Option<Link>>,
    shares_names: bool,
    lease_ms: u64,
}

#[derive(Clone, Copy)]
enum Sort {
    Work,
    Sleep,
    Event,
    Call,
    InTurn,
    Together,
    Race,
    Catch,
    Contest,
    Map,
}

impl Author {
    pub fn new(random: &mut Rng, setup: Setup) -> Self {
        use {Act::*, Sort::*};
        let common = some_of(random, 2, &[Succeed, EnqueueChild, RetryOnce]);
        let bad = some_of(random, 5, &[BadSql, RetryAlways, Fail, AdmitUnknown, Hang]);
        let costly = some_of(random, 15, &[Unsendable, KillRun]);
        let sorts = some_of(random, 2, &[Work, Sleep, Event, Event, Call, InTurn, Together, Together, Race, Catch]);
        let author = Self {
            acts: [vec![Write, Write], common, bad, costly].concat(),
            sorts: [vec![Work], sorts].concat(),
            undos: vec![None],
            links: vec![None],
            shares_names: random.u32(..3) == 0,
            lease_ms: setup.lease_ms,
        };
        if setup.has_sagas { author.with_sagas(random) } else { author }
    }

    fn with_sagas(mut self, random: &mut Rng) -> Self {
        use {Act::*, Sort::*};
        self.acts.extend(some_of(random, 2, &[Fail]));
        self.sorts.extend([vec![Work], some_of(random, 2, &[Contest, Contest, Map, Call])].concat());
        let undos = [vec![Write, Write, Succeed], some_of(random, 4, &[RetryOnce, Fail, AdmitUnknown])].concat();
        self.undos.extend(undos.into_iter().map(Some));
        let links = [Link::Line("a".into()), Link::Member("g".into()), Link::After("g".into())];
        self.links.extend(some_of(random, 2, &links).into_iter().map(Some));
        self
    }

    pub fn script(&self, random: &mut Rng) -> Script {
        Script { parts: self.parts(random, 1..=4, 2), shares_names: self.shares_names }
    }

    fn parts(&self, random: &mut Rng, count: std::ops::RangeInclusive<usize>, depth: u32) -> Vec<Part> {
        (0..random.usize(count)).map(|_| self.part(random, depth)).collect()
    }

    fn part(&self, random: &mut Rng, depth: u32) -> Part {
        let most_ms = pick(random, &[0, 20, self.lease_ms / 4, self.lease_ms * 3 / 2]);
        let ms = random.u64(..=most_ms);
        match pick(random, &self.sorts) {
            Sort::Work => {
                let undo = pick(random, &self.undos).map(|act| (act, pick(random, &[0, 20, self.lease_ms / 4])));
                Part::Work { act: pick(random, &self.acts), ms, tries: pick(random, &[1, 2, 2, 3]), undo }
            }
            Sort::Sleep => Part::Sleep(pick(random, &[ms, ms, ms, LONG_MS])),
            Sort::Event => {
                let timeout_ms = pick(random, &[None, Some(ms), Some(LONG_MS)]);
                Part::Event { event_type: random.usize(..EVENT_TYPES.len()), timeout_ms }
            }
            _ if depth == 0 => self.part(random, 0),
            Sort::Call => Part::Call(self.parts(random, 0..=2, depth - 1), pick(random, &self.links)),
            Sort::InTurn => Part::InTurn(self.parts(random, 2..=2, depth - 1)),
            Sort::Together => Part::Together(self.parts(random, 2..=3, depth - 1)),
            // The event may come after its wait has lost. Chance alone seldom brings that.
            Sort::Race if random.u32(..3) == 0 => {
                let race = Part::Race(vec![Part::Event { event_type: 0, timeout_ms: None }, Part::Sleep(ms)]);
                Part::InTurn(vec![race, Part::Sleep(LONG_MS)])
            }
            Sort::Race => Part::Race(self.parts(random, 2..=2, depth - 1)),
            Sort::Contest => Part::Contest(self.parts(random, 2..=3, depth - 1)),
            Sort::Map => Part::Map(self.parts(random, 1..=3, depth - 1), random.usize(1..=3)),
            Sort::Catch => Part::Catch(self.part(random, depth - 1).into()),
        }
    }
}
