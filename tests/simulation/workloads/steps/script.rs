//! What a job with steps is to do. It is in the job's payload.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::{
    chance::{pick, some_of},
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
    },
    Sleep(u64),
    Event {
        event_type: usize,
        timeout_ms: Option<u64>,
    },
    Call(Vec<Part>),
    InTurn(Vec<Part>),
    /// The first failure drops the others.
    Together(Vec<Part>),
    /// The first to end drops the others.
    Race(Vec<Part>),
    Catch(Box<Part>),
}

/// What the scripts of one seed are made of.
pub struct Author {
    acts: Vec<Act>,
    sorts: Vec<Sort>,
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
}

impl Author {
    pub fn new(random: &mut Rng, lease_ms: u64) -> Self {
        use {Act::*, Sort::*};
        let common = some_of(random, 2, &[Succeed, EnqueueChild, RetryOnce]);
        let bad = some_of(random, 5, &[BadSql, RetryAlways, Fail, AdmitUnknown, Hang]);
        let costly = some_of(random, 15, &[Unsendable, KillRun]);
        let sorts = some_of(random, 2, &[Work, Sleep, Event, Event, Call, InTurn, Together, Together, Race, Catch]);
        Self {
            acts: [vec![Write, Write], common, bad, costly].concat(),
            sorts: [vec![Work], sorts].concat(),
            shares_names: random.u32(..3) == 0,
            lease_ms,
        }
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
            Sort::Work => Part::Work { act: pick(random, &self.acts), ms, tries: pick(random, &[1, 2, 2, 3]) },
            Sort::Sleep => Part::Sleep(pick(random, &[ms, ms, ms, LONG_MS])),
            Sort::Event => {
                let timeout_ms = pick(random, &[None, Some(ms), Some(LONG_MS)]);
                Part::Event { event_type: random.usize(..EVENT_TYPES.len()), timeout_ms }
            }
            _ if depth == 0 => self.part(random, 0),
            Sort::Call => Part::Call(self.parts(random, 0..=2, depth - 1)),
            Sort::InTurn => Part::InTurn(self.parts(random, 2..=2, depth - 1)),
            Sort::Together => Part::Together(self.parts(random, 2..=3, depth - 1)),
            // The event may come after its wait has lost. Chance alone seldom brings that.
            Sort::Race if random.u32(..3) == 0 => {
                let race = Part::Race(vec![Part::Event { event_type: 0, timeout_ms: None }, Part::Sleep(ms)]);
                Part::InTurn(vec![race, Part::Sleep(LONG_MS)])
            }
            Sort::Race => Part::Race(self.parts(random, 2..=2, depth - 1)),
            Sort::Catch => Part::Catch(self.part(random, depth - 1).into()),
        }
    }
}
