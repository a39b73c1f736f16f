//! What a run has yet to write, and how much of it goes in the next batch.

use std::collections::BTreeSet;

use super::{
    bisection::Bisection,
    held::{Held, Lease},
    settlement::Settlement,
};
use crate::{
    db::Statement,
    model::{AlertedJob, Instant, Return, Ticket, Verdict, step::Afterwards},
    sorted,
};

/// Verdicts with effects may have this much, and so may those without. They share a parameter of 2,000,000 bytes.
const VERDICT_BYTES: usize = 800_000;
/// What each takes there for its ticket and its timing.
const TICKET_BYTES: usize = 100;
const EFFECT_BYTES: usize = 4_000_000;
const EFFECT_STATEMENTS: usize = 2000;
/// Handlers can make results and effects faster than D1 takes them, so past this no more start.
const FULL_BYTES: usize = 2 * EFFECT_BYTES;

/// How many of each list a batch carries, from the front. Lists only grow while a batch is in flight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    pub plain: usize,
    pub effectful: usize,
    pub returned: usize,
}

impl Load {
    pub fn without(self, part: Self) -> Self {
        Self {
            plain: self.plain.saturating_sub(part.plain),
            effectful: self.effectful.saturating_sub(part.effectful),
            returned: self.returned.saturating_sub(part.returned),
        }
    }

    /// How many verdicts it has.
    pub fn settled(self) -> usize {
        self.plain.saturating_add(self.effectful)
    }

    /// The rows that writing it is billed, for a batch whose reply cannot be asked.
    pub fn estimated_writes(self) -> usize {
        self.settled().saturating_add(self.returned).saturating_mul(3).saturating_add(2)
    }
}

struct Effectful {
    settlement: Settlement,
    /// Written in place of the settlement, once its effects are known to fail after those ahead of it.
    blame: Option<Verdict>,
}

/// One job in a batch.
pub struct Item<'a> {
    pub held: &'a Held,
    pub verdict: &'a Verdict,
    pub effects: &'a [Statement],
    pub despite_edits: bool,
}

impl Item<'_> {
    pub fn to_alert(&self) -> Option<AlertedJob> {
        let (state, error) = self.verdict.bad_end()?;
        AlertedJob::of(&self.held.job, state.name(), error)
    }
}

pub struct Outbox {
    plain: Vec<Settlement>,
    effectful: Vec<Effectful>,
    returned: Vec<(Ticket, Return)>,
    /// The lease and the queue of each of those.
    returned_claims: Vec<(Lease, String)>,
    bytes: usize,
    pub bisection: Bisection,
    /// When it must go, even with no other reason for a batch.
    due_at: Option<Instant>,
}

impl Outbox {
    pub fn new() -> Self {
        let (plain, effectful, returned, returned_claims) = Default::default();
        Self { plain, effectful, returned, returned_claims, bytes: 0, bisection: Bisection::new(), due_at: None }
    }

    pub fn push(&mut self, settlement: Settlement, due_at: Instant) {
        self.send_by(due_at);
        self.bytes = self.bytes.saturating_add(settlement.bytes());
        if settlement.effects.is_empty() && !settlement.is_tied {
            self.plain.push(settlement);
        } else {
            self.effectful.push(Effectful { settlement, blame: None });
        }
    }

    pub fn give_back(&mut self, held: &Held, why: Return) {
        self.give_back_claim(held.ticket().clone(), held.lease, held.job.queue.to_string(), why);
    }

    pub fn give_back_claim(&mut self, ticket: Ticket, lease: Lease, queue: String, why: Return) {
        self.returned_claims.push((lease, queue));
        self.returned.push((ticket, why));
        self.send_by(Instant::LONG_AGO);
    }

    pub fn give_back_unstarted(&mut self, held: &Held) {
        self.give_back(held, held.unstarted());
    }

    pub fn send_by(&mut self, moment: Instant) {
        self.due_at = Some(self.due_at.map_or(moment, |sooner| sooner.min(moment)));
    }

    pub fn due_at(&self) -> Option<Instant> {
        self.due_at
    }

    /// What does not go with `load` follows it at once.
    pub fn sent(&mut self, load: Load) {
        self.due_at = (load != self.whole()).then_some(Instant::LONG_AGO);
    }

    pub fn whole(&self) -> Load {
        Load { plain: self.plain.len(), effectful: self.effectful.len(), returned: self.returned.len() }
    }

    pub fn is_empty(&self) -> bool {
        self.whole() == Load::default()
    }

    /// What it holds of results and effects.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= FULL_BYTES
    }

    fn recount(&mut self) {
        let settlements = self.effectful.iter().map(|job| &job.settlement).chain(&self.plain);
        self.bytes = settlements.map(Settlement::bytes).fold(0, usize::saturating_add);
    }

    /// As much as fits in one batch: at most `jobs` without effects and `effects` with them.
    #[inline(never)]
    pub fn next_load(&self, jobs: usize, effects: usize) -> Load {
        let mut effectful = effects.min(self.bisection.window);
        if let (true, Some(blamed)) =
            (self.bisection.stops_at_blame && effects > 0, self.effectful.iter().rposition(|job| job.blame.is_some()))
        {
            effectful = blamed.saturating_add(1);
        }
        let settlements = || self.effectful.iter().take(effectful).map(|job| &job.settlement);
        let effectful = fitting(settlements().map(Settlement::ticket_bytes), VERDICT_BYTES)
            .min(fitting(settlements().map(Settlement::effect_bytes), EFFECT_BYTES))
            .min(fitting(settlements().map(|job| job.effects.len()), EFFECT_STATEMENTS));
        let effectful = if effectful == 0 { 0 } else { self.end_of_group(effectful) };
        let plain = fitting(self.plain.iter().take(jobs).map(Settlement::ticket_bytes), VERDICT_BYTES);
        Load { plain, effectful, returned: self.returned.len() }
    }

    /// The first place from `place` on that does not cut jobs off from the effects that they share.
    fn end_of_group(&self, place: usize) -> usize {
        place.saturating_add(self.effectful.iter().skip(place).take_while(|job| job.settlement.is_tied).count())
    }

    /// The jobs of `load`, those with effects first.
    pub fn items(&self, load: Load) -> impl Iterator<Item = Item<'_>> {
        let effectful = self.effectful.iter().take(load.effectful).map(|Effectful { settlement, blame }| match blame {
            Some(verdict) => Item { verdict, effects: &[], ..settlement.item() },
            None => settlement.item(),
        });
        effectful.chain(self.plain.iter().take(load.plain).map(Settlement::item))
    }

    /// The queues in which the jobs of `load` were claimed.
    pub fn queues(&self, load: Load) -> BTreeSet<&str> {
        let returned = self.returned_claims.iter().take(load.returned).map(|(_, queue)| &**queue);
        sorted::collect(self.items(load).map(|item| &*item.held.job.queue).chain(returned))
    }

    /// Whether `load` leaves every job where it is, and so can make no other startable.
    #[inline(never)]
    pub fn is_only_steps(&self, load: Load) -> bool {
        load.returned == 0 && self.items(load).all(|item| item.verdict.keeps_claim() && item.effects.is_empty())
    }

    pub fn has_unstarted(&self) -> bool {
        self.returned.iter().any(|(_, why)| matches!(why, Return::Again | Return::Refund))
    }

    /// Whether `load` leaves a job that could go on at once.
    pub fn gives_back(&self, load: Load) -> bool {
        let is_handed_back =
            |item: Item| matches!(item.verdict, Verdict::Steps { afterwards: Afterwards::HandBack, .. });
        load.returned > 0 || self.items(load).any(is_handed_back)
    }

    /// The jobs that are not in `load`.
    pub fn left_behind(&self, load: Load) -> impl Iterator<Item = &Held> {
        let effectful = self.effectful.iter().skip(load.effectful).map(|job| &job.settlement);
        effectful.chain(self.plain.iter().skip(load.plain)).map(|settlement| &settlement.held)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Held> {
        let effectful = self.effectful.iter_mut().map(|job| &mut job.settlement);
        effectful.chain(&mut self.plain).map(|settlement| &mut settlement.held)
    }

    pub fn returned(&self, load: Load) -> &[(Ticket, Return)] {
        self.returned.get(..load.returned).unwrap_or_default()
    }

    pub fn returned_leases(&self) -> impl Iterator<Item = &Lease> {
        self.returned_claims.iter().map(|(lease, _)| lease)
    }

    pub fn committed(&mut self, load: Load) {
        self.plain.drain(..load.plain.min(self.plain.len()));
        self.effectful.drain(..load.effectful.min(self.effectful.len()));
        self.returned_claims.drain(..load.returned.min(self.returned_claims.len()));
        self.returned.drain(..load.returned.min(self.returned.len()));
        self.recount();
        self.bisection.committed(load.effectful > 0 || self.effectful.is_empty());
    }

    /// Fails the job at `place` among those with effects, and those that share them. `verdict` is told how many they are.
    pub fn blame(&mut self, place: usize, mut verdict: impl FnMut(&Settlement, usize) -> Verdict) {
        self.pardon_from(place);
        let jobs = self.end_of_group(place.saturating_add(1)).saturating_sub(place);
        for job in self.effectful.iter_mut().skip(place).take(jobs) {
            job.blame = Some(verdict(&job.settlement, jobs));
            self.bisection.blamed();
        }
    }

    /// Sends fewer effects at a time, after `load` drew `error`. If they were one job's, gives its place and how many
    /// times in a row it has drawn this error.
    pub fn narrow(&mut self, load: Load, error: &str) -> Option<(usize, u32)> {
        let first = self.items(load).position(|item| !item.effects.is_empty())?;
        let suspects = self.items(load).filter(|item| !item.effects.is_empty()).count();
        self.pardon_from(first);
        Some((first, self.bisection.narrow(first, suspects, error)?))
    }

    /// Drops the verdicts of the jobs that `unwanted` picks, and of those that share effects with one, and gives them.
    pub fn remove(&mut self, unwanted: impl Fn(&Held) -> bool) -> Vec<Settlement> {
        let groups = self.effectful.chunk_by(|_, next| next.settlement.is_tied);
        let spoilt = groups.filter(|group| group.iter().any(|job| unwanted(&job.settlement.held)));
        let spoilt: BTreeSet<_> = sorted::collect(spoilt.flatten().map(|job| job.settlement.held.id));
        let unwanted = |held: &Held| unwanted(held) || spoilt.contains(&held.id);
        if let Some(first) = self.effectful.iter().position(|job| unwanted(&job.settlement.held)) {
            self.pardon_from(first);
            self.bisection.forget_strikes();
        }
        let effectful = self.effectful.extract_if(.., |job| unwanted(&job.settlement.held)).map(|job| job.settlement);
        let removed = effectful.chain(self.plain.extract_if(.., |job| unwanted(&job.held))).collect();
        self.recount();
        removed
    }

    /// The jobs whose effects might yet spoil a batch. Those ahead of a job that has been blamed cannot.
    pub fn untried_effects(&self) -> impl Iterator<Item = &Held> {
        self.effectful.iter().rev().take_while(|job| job.blame.is_none()).map(|job| &job.settlement.held)
    }

    /// A conflict may have been caused by effects ahead of it that will now not commit.
    fn pardon_from(&mut self, place: usize) {
        self.effectful.iter_mut().skip(place).for_each(|job| job.blame = None);
        self.bisection.stops_at_blame = false;
    }
}

impl Settlement {
    fn bytes(&self) -> usize {
        self.verdict.bytes().saturating_add(self.effect_bytes())
    }

    /// The size of its ticket, with the verdict.
    fn ticket_bytes(&self) -> usize {
        self.verdict.bytes().saturating_add(TICKET_BYTES)
    }

    fn item(&self) -> Item<'_> {
        Item { held: &self.held, verdict: &self.verdict, effects: &self.effects, despite_edits: self.despite_edits }
    }
}

/// How many of `sizes` fit in `limit`. The first always does.
fn fitting(sizes: impl Iterator<Item = usize>, limit: usize) -> usize {
    let mut total = 0_usize;
    let fits = |(place, size): &(usize, usize)| {
        total = total.saturating_add(*size);
        *place == 0 || total <= limit
    };
    sizes.enumerate().take_while(fits).count()
}
