//! Decides the fate of each call.

use std::{cell::Cell, rc::Rc};

use fastrand::Rng;

use crate::{
    chance::pick,
    record::{Record, Setup},
    storm::Scene,
    support::{Call, Delivery, errors},
    workloads::once::DEPOSIT,
};

/// A batch that holds this SQL always fails with an error that has no code, as some mistakes do on D1.
pub const UNSENDABLE: &str = "SELECT 'unsendable'";

pub struct Weather {
    faults_in_100: u32,
    /// Whether all errors are of the sort that a replay mends.
    is_mild: bool,
    pub outage_until: Rc<Cell<u64>>,
}

impl Weather {
    pub fn fair() -> Self {
        Self { faults_in_100: 0, is_mild: true, outage_until: Rc::default() }
    }

    pub fn any(random: &mut Rng) -> Self {
        Self { faults_in_100: pick(random, &[0, 8, 20, 45]), is_mild: random.u32(..3) == 0, ..Self::fair() }
    }

    fn delivery(&self, call: &Call, random: &mut Rng, setup: Setup, now: u64) -> Delivery {
        // A copy that outlasts its request is what makes `once` hard, and chance alone seldom brings one.
        let is_deposit = call.statements.iter().any(|statement| statement.sql() == DEPOSIT);
        if is_deposit && self.faults_in_100 > 0 && random.u32(..4) == 0 {
            return Delivery::Late { error: self.error(random), after_ms: random.u64(..setup.latency_ms * 40) };
        }
        let is_out = now < self.outage_until.get();
        if !is_out && random.u32(..100) >= self.faults_in_100 {
            return Delivery::Normal;
        }
        let error = self.error(random);
        let mut delay = || {
            let most_ms = pick(random, &[setup.latency_ms * 4, 200, setup.lease_ms * 2]);
            random.u64(..most_ms)
        };
        let (there_ms, back_ms) = (delay(), delay());
        match random.u32(..if self.is_mild { 30 } else { 40 }) {
            _ if is_out => Delivery::Dropped(error),
            0..8 => Delivery::Dropped(error),
            8..19 => Delivery::ReplyLost(error),
            19..30 => Delivery::Late { error, after_ms: there_ms },
            30..36 => Delivery::Slow { there_ms, back_ms },
            36..38 => Delivery::KillsCaller,
            38 => Delivery::Unanswered,
            _ => Delivery::Dropped(pick(random, errors::REFUSED)),
        }
    }

    fn error(&self, random: &mut Rng) -> &'static str {
        let classes =
            [errors::TRANSIENT, errors::TRANSIENT, errors::STRAINED, errors::TOO_LARGE, &[errors::NEVER_SEEN]];
        let class = if self.is_mild { errors::TRANSIENT } else { pick(random, &classes) };
        pick(random, class)
    }
}

/// Puts every later call under `weather`.
pub fn connect(scene: &mut Scene, weather: Weather) {
    let (witness, mut random) = (scene.witness.clone(), scene.random.fork());
    scene.world.on_call(move |call| {
        let mut record = witness.record();
        record.count("calls");
        if call.statements.iter().any(|statement| statement.sql() == UNSENDABLE) {
            record.run_mut(call.host).trouble.unsendable_batches += 1;
            record.run_mut(call.host).failing_since.get_or_insert(call.sent_at);
            witness.tell(|| format!("run {}'s call {} is unsendable", call.host, call.number));
            return Delivery::Dropped(errors::NEVER_SEEN);
        }
        let delivery = match record.runs.get(&call.host).is_some_and(|run| run.is_isolated) {
            true => Delivery::Dropped(errors::TRANSIENT[0]),
            false => weather.delivery(call, &mut random, record.setup, record.now),
        };
        if delivery != Delivery::Normal {
            witness.tell(|| format!("run {}'s call {} will be {delivery:?}", call.host, call.number));
            note(&mut record, call.host, call.number, delivery);
        }
        delivery
    });
}

fn note(record: &mut Record, run: usize, call: usize, delivery: Delivery) {
    record.count(match delivery {
        Delivery::Dropped(error) if errors::REFUSED.contains(&error) => "faults: calls refused",
        Delivery::Dropped(_) => "faults: calls dropped",
        Delivery::ReplyLost(_) => "faults: replies lost",
        Delivery::Late { .. } => "faults: calls that landed late",
        Delivery::Unanswered => "faults: calls never answered",
        Delivery::KillsCaller => "faults: kills",
        Delivery::Slow { .. } | Delivery::Normal => "faults: slow calls",
    });
    let (now, run) = (record.now, record.run_mut(run));
    match delivery {
        Delivery::Slow { .. } | Delivery::Normal => return run.trouble.was_delayed = true,
        Delivery::Unanswered | Delivery::KillsCaller => run.trouble.was_cut_off = true,
        Delivery::Dropped(error) | Delivery::ReplyLost(error) | Delivery::Late { error, .. } => match error {
            _ if errors::REFUSED.contains(&error) => run.trouble.was_cut_off = true,
            _ if errors::TRANSIENT.contains(&error) => run.trouble.transient_errors += 1,
            _ => run.trouble.suspicious_errors += 1,
        },
    }
    run.failing_since.get_or_insert(now);
    run.unheard.push(call);
}
